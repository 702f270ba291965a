"""Fits a model on some features, with some sampler, over the study's folds.

This is the one place that owns the folds, the workers and the memo of finished fits, so that no fit
runs twice and every comparison is paired.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.data.cohort import Floats
from reportgen.engine.bench import Bench, Explanation, FoldFit, Spec, fit_split
from reportgen.engine.design import Design
from reportgen.engine.importance import Importance
from reportgen.engine.metrics import Scored, reaches
from reportgen.engine.model import Model
from reportgen.engine.samplers import CannotFit
from reportgen.engine.training import Training
from reportgen.engine.workers import Pending, Workers
from reportgen.progress import Progress
from reportgen.results.workflow import Threshold


@dataclass(frozen=True)
class Evaluation:
    columns: tuple[int, ...]
    scored: Scored
    odds_factors: tuple[float, ...] = ()
    trained_on: tuple[tuple[int, int], ...] = ()
    explanations: tuple[Explanation, ...] = ()
    seconds_per_fit: float = 0

    @cached_property
    def importance(self) -> Importance:
        return Importance.combine(self.explanations, self.columns, self.scored.sample)


def gather(design: Design, by_split: Sequence[np.ndarray]) -> Any:
    """Values for each split's test rows, as repeats × scored rows."""
    whole = np.empty((design.repeats, design.scored[-1] + 1), by_split[0].dtype)
    for split, values in zip(design.splits, by_split, strict=True):
        whole[split.repeat, split.test] = values
    return whole if whole.shape[1] == len(design.scored) else whole[:, design.scored]


class Fits:
    def __init__(
        self,
        bench: Bench,
        workers: Workers,
        progress: Progress,
        fitted: Model | None = None,
        file_hash: str | None = None,
        threshold_source: str = "study",
        explains: bool = True,
    ) -> None:
        self.bench, self.cohort, self.design = bench, bench.cohort, bench.design
        self.workers, self.progress, self.fitted = workers, progress, fitted
        self.file_hash = file_hash
        self.all_columns = tuple(range(len(self.cohort.features)))
        self._threshold_source, self._explains = threshold_source, explains
        self._memo: dict[Spec, Evaluation | CannotFit] = {}
        self._ahead: list[list[Spec]] = []
        self._started_ahead: list[Pending] = []

    def spec(self, columns: Sequence[int] | None = None) -> Spec:
        """The study's model and sampler, on some or all of the features."""
        chosen = self.all_columns if columns is None else tuple(sorted(columns))
        return Spec(chosen, self.cohort.study.model.sampler)

    def need_model(self) -> Model:
        """The one model that the dossier is about: the user's, or the recipe fitted once."""
        if self.model is None:
            raise CannotFit("Only the model's risks were given, not the model itself.")
        return self.model

    def need_refitting(self) -> None:
        if self.cohort.given_risk is not None:
            self.need_model()
        if not len(self.design.training):
            raise CannotFit("The model's training data were not given, so it cannot be rebuilt.")
        if self.bench.recipe is None:
            raise CannotFit("It is not known how the model was trained.")

    @cached_property
    def training(self) -> Training:
        return Training(self.cohort, self.design.training, self.cohort.study.validation.seed)

    @cached_property
    def model(self) -> Model | None:
        if self.fitted or self.bench.recipe is None:
            return self.fitted
        return self.bench.recipe.fit(self.training, sampler=self.spec().sampler)

    @cached_property
    def true_threshold(self) -> float:
        return self.bench.threshold or float(self.training.outcome.mean())

    @cached_property
    def threshold(self) -> Threshold:
        applied = self.bench.cut_off(self.model, self.training) if self.model else None
        return Threshold.model_validate(
            {
                "value": self.true_threshold,
                "source": self._threshold_source,
                "applied": applied or self.true_threshold,
            }
        )

    @cached_property
    def main(self) -> Evaluation:
        """The held-out record of the model that the dossier is about."""
        if self.cohort.given_risk is not None:
            return Evaluation((), self.score(self.cohort.given_risk[self.design.scored]))
        if self.fitted is None:
            return self.one(self.spec(), self._explains)
        scored = self.score(self.fitted.risk(self.cohort.values[self.design.scored]))
        explanations = (self.bench.explain(self.fitted, 0),) if self._explains else ()
        return Evaluation(self.all_columns, scored, explanations=explanations)

    def score(self, risk: Floats) -> Scored:
        """One fixed model's risks for the scored rows."""
        flagged = reaches(risk, self.threshold.applied)
        return Scored(self.design.sample, risk[None], flagged[None], self.true_threshold)

    def one(self, spec: Spec, explain: bool = True) -> Evaluation:
        return self.each([spec], explain)[0]

    def each(self, specs: Sequence[Spec], explain: bool = True) -> list[Evaluation]:
        return [unless_failed(evaluation) for evaluation in self.attempt(specs, explain)]

    def attempt(self, specs: Sequence[Spec], explain: bool = True) -> list[Evaluation | CannotFit]:
        """As `each`, but a refit that cannot be done gives its reason rather than raising it."""
        ahead = [spec for batch in self._ahead for spec in batch]
        if set(specs) & set(ahead):
            while self._start_ahead():
                pass
            self._memo.update(zip(ahead, self._collect(ahead, self._started_ahead), strict=True))
            self._ahead, self._started_ahead = [], []
        wanted = [spec for spec in dict.fromkeys(specs) if not self._has(spec, explain)]
        self._memo.update(
            zip(wanted, self._collect(wanted, self._submit(wanted, explain)), strict=True)
        )
        return [self._memo[spec] for spec in specs]

    def look_ahead(self, batches: Sequence[Sequence[Spec]]) -> None:
        """Refits that will be asked for later, to fill a worker's idle time until then.

        The ladder needs each step before it can start the next, and five folds do not share
        evenly between two workers.
        """
        if self.workers.count > 1 and self.bench.recipe is not None:
            kept = ([spec for spec in batch if spec != self.spec()] for batch in batches)
            self._ahead = [batch for batch in kept if batch]

    def _start_ahead(self) -> bool:
        if len(self._started_ahead) == len(self._ahead) * len(self.design.splits):
            return False
        split, batch = divmod(len(self._started_ahead), len(self._ahead))
        self._started_ahead.append(self.workers.submit(fit_split, split, self._ahead[batch], True))
        return True

    def stream(self, specs: Sequence[Spec], batch: int) -> Iterator[Evaluation]:
        """For more refits than memory could keep. The next batch runs while this one is read."""
        fresh = [spec for spec in specs if not self._has(spec, explain=True)]
        batches = [fresh[start : start + batch] for start in range(0, len(fresh), batch)]

        def run() -> Iterator[Evaluation | CannotFit]:
            pending = self._submit(batches[0], True)
            for current, upcoming in zip(batches, [*batches[1:], []], strict=True):
                running, pending = pending, self._submit(upcoming, True)
                yield from self._collect(current, running)

        results, is_fresh = run(), set(fresh)
        for spec in specs:
            yield unless_failed(next(results) if spec in is_fresh else self._memo[spec])

    def map(self, function: Callable[..., Any], tasks: Sequence[tuple[Any, ...]]) -> list[Any]:
        """`function(bench, *task)` for each task, on the workers. It must be importable."""
        return self._wait([self.workers.submit(function, *task) for task in tasks])

    def _has(self, spec: Spec, explain: bool) -> bool:
        known = self._memo.get(spec)
        if isinstance(known, Evaluation):
            return bool(known.explanations) or not explain
        return known is not None

    def _submit(self, specs: list[Spec], explain: bool) -> list[Pending]:
        """Tasks that hold the specs in order, for one split after another."""
        if not specs:
            return []
        self.need_refitting()
        splits = len(self.design.splits)
        parts = min(len(specs), -(-self.workers.count // splits))
        size = -(-len(specs) // parts)
        pending = [
            self.workers.submit(fit_split, split, specs[start : start + size], explain)
            for split in range(splits)
            for start in range(0, len(specs), size)
        ]
        if all(task.done() for task in self._started_ahead[-1:]):
            for _ in range(self.design.repeats):
                self._start_ahead()
        return pending

    def _wait(self, pending: list[Pending]) -> list[Any]:
        results = []
        for task in pending:
            results.append(task.result())
            self.progress.advance(1 / len(pending))
        return results

    def _collect(self, specs: list[Spec], pending: list[Pending]) -> list[Evaluation | CannotFit]:
        fits = [fit for task in self._wait(pending) for fit in task]
        return [self._assemble(spec, fits[i :: len(specs)]) for i, spec in enumerate(specs)]

    def _assemble(self, spec: Spec, folds: list[Any]) -> Evaluation | CannotFit:
        for fold in folds:
            if not isinstance(fold, FoldFit):
                return fold
        risk = gather(self.design, [fold.risk for fold in folds])
        flagged = gather(self.design, [fold.flagged for fold in folds])
        return Evaluation(
            spec.columns,
            Scored(self.design.sample, risk, flagged, self.true_threshold),
            tuple(fold.odds_factor for fold in folds),
            tuple(fold.trained_on for fold in folds),
            tuple(fold.explanation for fold in folds if fold.explanation),
            float(np.median([fold.seconds for fold in folds])),
        )


def unless_failed(evaluation: Evaluation | CannotFit) -> Evaluation:
    if isinstance(evaluation, CannotFit):
        raise evaluation
    return evaluation
