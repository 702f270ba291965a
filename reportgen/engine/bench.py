"""What a worker holds, and the one fit that nearly every analysis asks of it."""

import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.stats import rankdata

from reportgen.data.cohort import Cohort, Flags, Floats, Integers
from reportgen.engine.design import Design
from reportgen.engine.metrics import reaches, scale_odds
from reportgen.engine.model import Model
from reportgen.engine.recipes import Recipe
from reportgen.engine.samplers import CannotFit
from reportgen.engine.shapley.agnostic import affordable
from reportgen.engine.training import Training
from reportgen.results.ranking import SecondScore
from reportgen.results.workflow import ShapleyMethod
from reportgen.study.schema import SamplerName

# With one split there are no folds to vary over, so the explained rows are resampled instead.
ROW_RESAMPLES = 100
SECOND_SCORE_ROWS = 2000
CACHED_CELLS = 4_000_000


@dataclass(frozen=True)
class Spec:
    """Which refit: the study's model, on these columns, with this sampler."""

    columns: tuple[int, ...]
    sampler: SamplerName = "none"
    training_share: float = 1.0


@dataclass(frozen=True)
class Explanation:
    """One fold's ranking. `strength` and `trend` are replicates × features."""

    method: ShapleyMethod
    second_kind: SecondScore
    background_rows: int
    rows: Integers
    strength: Floats  # the mean absolute Shapley value
    trend: Floats  # its covariance with the feature's rank
    spread: Floats  # its standard deviation
    second: Floats
    values: Floats | None  # rows × features, kept for fits on every feature


@dataclass(frozen=True)
class FoldFit:
    risk: Floats
    flagged: Flags
    odds_factor: float
    trained_on: tuple[int, int]  # events, others
    explanation: Explanation | None
    seconds: float


@dataclass
class Bench:
    cohort: Cohort
    design: Design
    recipe: Recipe | None
    threshold: float | None  # None stands for each training set's own rate
    _prepared: dict[Any, Any] = field(default_factory=dict)
    _samples: dict[Any, Any] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_prepared": {}, "_samples": {}}

    def random(self, *purpose: int) -> np.random.Generator:
        """A generator that depends on the study's seed and the purpose, and on nothing else."""
        return np.random.default_rng([self.cohort.study.validation.seed, *purpose])

    def training(self, split: int, share: float = 1.0) -> Training:
        if prepared := self._prepared.get((split, share)):
            return prepared
        rows = self.design.splits[split].train
        if share < 1:
            rows = self._subsample(rows, share, self.random(1, split))
        if self.cohort.values.size * (len(self._prepared) + 1) > CACHED_CELLS:
            self._prepared = {}
        prepared = Training(self.cohort, rows, self.cohort.study.validation.seed + split)
        self._prepared[split, share] = prepared
        return prepared

    def _subsample(self, rows: Integers, share: float, random: np.random.Generator) -> Integers:
        """Of each outcome alike, and nested: a larger share holds the smaller ones."""
        classes = (random.permutation(rows[self.cohort.outcome[rows] == c]) for c in (False, True))
        return np.sort(np.concatenate([c[: max(round(len(c) * share), 2)] for c in classes]))

    def cut_off(self, model: Model, training: Training) -> float:
        """The threshold on the model's own scale."""
        return float(scale_odds(self.threshold or training.outcome.mean(), model.odds_factor))

    def explain(self, model: Model, split: int) -> Explanation:
        cohort, folds = self.cohort, len(self.design.splits)
        options, seed = cohort.study.shapley, cohort.study.validation.seed + split
        wanted = options.rows * (cohort.study.validation.folds if folds == 1 else 1)
        sizes = wanted, options.background
        if model.method == "agnostic":
            sizes = affordable(options, wanted, len(model.columns), folds)
        rows, background, scoring, ranks, weights = self._explained(split, *sizes)
        values = model.shapley(
            cohort.values[rows], cohort.values[background], seed, options.budget // folds
        )
        kind, second = model.second_score(cohort.values[scoring], cohort.outcome[scoring], seed)
        return Explanation(
            model.method,
            kind,
            len(background),
            rows,
            strength=weights @ np.abs(values),
            trend=weights @ ((values - values.mean(axis=0)) * ranks),
            spread=values.std(axis=0),
            second=second / (second.sum() or 1),
            values=values.astype(np.float32) if len(model.columns) == values.shape[1] else None,
        )

    def _explained(self, split: int, count: int, background_count: int) -> tuple[Any, ...]:
        """The same rows for every fit of a split, so that rankings are paired."""
        key = split, count, background_count
        if key not in self._samples:
            random, parts = self.random(2, split), self.design.splits[split]
            held_out = random.permutation(parts.test)
            # Without a training table, the held-out patients are the only real ones.
            background = random.permutation(parts.train if len(parts.train) else parts.test)
            rows = held_out[:count]
            ranks = rankdata(self.cohort.values[rows], axis=0, nan_policy="omit")
            ranks = np.nan_to_num(ranks - ((~np.isnan(ranks)).sum(axis=0) + 1) / 2)
            ranks /= np.maximum(ranks.std(axis=0), 1e-12)
            weights = np.ones((1, len(rows)))
            if len(self.design.splits) == 1:
                # Balanced: each row is drawn equally often, so the replicates average to the mean.
                draws = random.permutation(np.tile(np.arange(len(rows)), ROW_RESAMPLES))
                resamples = draws.reshape(ROW_RESAMPLES, -1)
                weights = np.array([np.bincount(d, minlength=len(rows)) for d in resamples])
            scoring = held_out[:SECOND_SCORE_ROWS]
            self._samples[key] = (
                rows,
                background[:background_count],
                scoring,
                ranks,
                weights / len(rows),
            )
        return self._samples[key]


def fit_split(
    bench: Bench, split: int, specs: list[Spec], explain: bool
) -> list[FoldFit | CannotFit]:
    fits: list[FoldFit | CannotFit] = []
    for spec in specs:
        try:
            fits.append(_fit(bench, split, spec, explain))
        except CannotFit as reason:
            fits.append(reason)
    return fits


def _fit(bench: Bench, split: int, spec: Spec, explain: bool) -> FoldFit:
    recipe, training = bench.recipe, bench.training(split, spec.training_share)
    assert recipe is not None
    started = time.perf_counter()
    model, outcome = recipe.fit_and_count(training, spec.columns, spec.sampler)
    risk = model.risk(bench.cohort.values[bench.design.splits[split].test])
    return FoldFit(
        risk,
        reaches(risk, bench.cut_off(model, training)),
        model.odds_factor,
        (int(outcome.sum()), int((~outcome).sum())),
        bench.explain(model, split) if explain else None,
        time.perf_counter() - started,
    )
