"""Tests Shapley values and the local linear fit as explanations."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reportgen.data.cohort import Flags, Floats
from reportgen.engine.explain.composites import compose_patients
from reportgen.engine.explain.local import Surroundings
from reportgen.engine.explain.probing import spread_over
from reportgen.engine.explain.subject import Subject, subject_of
from reportgen.engine.explain.values import within_reach
from reportgen.engine.fits import Fits
from reportgen.engine.intervals import Measure, Sample
from reportgen.engine.samplers import CannotFit
from reportgen.results.base import Estimate
from reportgen.results.explanation_quality import ALIKE, ExplanationQuality, Grades

ROWS, OPAQUE_ROWS, MOST_REMOVED = 100, 40, 3
SMALL_CHANGE, SAME = 0.05, 1e-9

# From rows and a seed to rows × features.
Explain = Callable[[Floats, int], Floats]


def grade_explanations(fits: Fits, requested: bool) -> ExplanationQuality:
    if not (requested or fits.cohort.study.explanations.quality):
        raise CannotFit("The study did not ask for the explanations to be tested.")
    subject = subject_of(fits)
    trial, surroundings = set_trial(subject), Surroundings(subject)

    def shapley(rows: Floats, seed: int) -> Floats:
        # A new seed draws a new background, as well as new orders.
        order = subject.random(20, seed).permutation(len(subject.risk))
        redrawn = order[spread_over(subject.risk[order], len(subject.background))]
        return subject.shapley(rows, subject.values[redrawn] if seed else None, seed)

    def lime(rows: Floats, seed: int) -> Floats:
        return np.nan_to_num(surroundings.fit(rows, seed)[0])

    return ExplanationQuality(
        rows=len(trial.rows),
        removed=trial.removed,
        shapley=trial.grade(shapley),
        lime=trial.grade(lime),
    )


def set_trial(subject: Subject) -> "Trial":
    subject.need_used()
    count = OPAQUE_ROWS if subject.model.method == "agnostic" else ROWS
    chosen = subject.random(21).permutation(spread_over(subject.risk, count))
    removed = int(np.clip(len(subject.features) // 3, 1, MOST_REMOVED))
    return Trial(
        subject, subject.values[chosen], subject.risk[chosen], subject.sample(chosen), removed
    )


@dataclass(frozen=True)
class Trial:
    subject: Subject
    rows: Floats
    risk: Floats
    sample: Sample
    removed: int

    def grade(self, explain: Explain) -> Grades:
        sample, values = self.sample, explain(self.rows, 0)
        top = self._removal(np.abs(values))
        at_random = self._removal(self.subject.random(22).random(values.shape))
        again = explain(self.rows[::-1], 0)[::-1]
        # Patients who differ only in what the model ignores are rightly explained alike.
        unlike = np.abs(self.risk - np.roll(self.risk, 1)) > SAME
        told_apart = ~_same(values, np.roll(values, 1, axis=0))
        return Grades(
            top_removed=sample.wald(top, back=lambda change: max(change, 0.0)),
            random_removed=sample.wald(at_random, back=lambda change: max(change, 0.0)),
            fidelity=sample.wald(top - at_random),
            identity=self._share(_same(values, again)),
            separability=sample.wilson(sample.ratio(told_apart & unlike, unlike)),
            small_changes=self._stability(values, explain),
            new_seed=self._share(overlap(values, explain(self.rows, 1))),
            represented=self._represented(values, explain),
        )

    def _share(self, scores: Floats | Flags) -> Estimate:
        return self.sample.wilson(self.sample.ratio(scores))

    def _removal(self, priority: Floats) -> Measure:
        """How far each risk moves once the first features take the background's values."""
        gone = np.argsort(np.argsort(-priority, axis=1, kind="stable"), axis=1) < self.removed
        without = [
            self.subject.model.risk(np.where(mask, self.subject.background, row)).mean()
            for mask, row in zip(gone, self.rows, strict=True)
        ]
        return self.sample.ratio(np.abs(self.risk - without))

    def _stability(self, values: Floats, explain: Explain) -> Estimate:
        numeric = np.array([feature.kind == "numeric" for feature in self.subject.features])
        if not numeric.any():
            return Estimate.absent("no input is a number")
        seen = np.ma.masked_invalid(self.subject.values)
        scale, *limits = (part.filled(0) for part in (seen.std(0), seen.min(0), seen.max(0)))
        nudges = self.subject.random(23).normal(0, SMALL_CHANGE, self.rows.shape) * scale * numeric
        return self._share(overlap(values, explain(within_reach(self.rows, nudges, *limits), 0)))

    def _represented(self, values: Floats, explain: Explain) -> Estimate:
        try:
            examples = explain(compose_patients(self.subject), 0)
        except CannotFit:
            return Estimate.absent("there are no examples")
        return self._share(overlap(values[:, None], examples).max(axis=1) >= ALIKE)


def _same(first: Floats, second: Floats) -> Flags:
    return np.abs(first - second).max(axis=1) <= SAME


def overlap(first: Floats, second: Floats) -> Floats:
    """1 for equal explanations, and 0 for those that credit nothing in the same direction."""
    total = (np.abs(first) + np.abs(second)).sum(axis=-1)
    return (1 - np.abs(first - second).sum(axis=-1) / np.maximum(total, SAME)).clip(0, 1)
