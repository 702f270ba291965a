"""95% intervals from each patient's influence on a figure.

Influences add and subtract as the figures do, so one variance formula serves single measures,
paired differences and Shapley shares alike. docs/methods.md gives the coverage.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np
from scipy.special import expit, logit

from reportgen.data.cohort import Flags, Floats, Integers
from reportgen.results.base import Estimate


def critical_z(comparisons: int = 1) -> float:
    """The two-sided 5% point, shared among several comparisons (Bonferroni)."""
    return NormalDist().inv_cdf(1 - 0.025 / max(comparisons, 1))


Z95 = critical_z()
# As for a proportion, the normal approximation wants about ten on the rarer side.
FEWEST_FOR_SYMMETRY = 10


@dataclass(frozen=True)
class Measure:
    """A figure averaged over repeats. It is NaN where it cannot be computed."""

    by_repeat: Floats
    influence: Floats  # repeats × rows
    # For a proportion, the rows in its denominator.
    trials: float = 0

    @property
    def value(self) -> float:
        return float(self.by_repeat.mean())

    def rescaled(self, value: float, slope: float) -> "Measure":
        """A smooth function of the figure, given its value and slope there (the delta method)."""
        return Measure(value + slope * (self.by_repeat - self.value), slope * self.influence)

    def __add__(self, other: "Measure") -> "Measure":
        return Measure(self.by_repeat + other.by_repeat, self.influence + other.influence)

    def __sub__(self, other: "Measure") -> "Measure":
        return Measure(self.by_repeat - other.by_repeat, self.influence - other.influence)

    def __mul__(self, weight: float) -> "Measure":
        return Measure(self.by_repeat * weight, self.influence * weight)


@dataclass(frozen=True)
class Sample:
    """The held-out rows that figures are measured on."""

    outcome: Flags
    cluster: Integers
    # Under cross-validation, each row's fold in each repeat.
    fold: Integers | None = None

    def part(self, rows: Flags) -> "Sample":
        fold = None if self.fold is None else self.fold[:, rows]
        return Sample(self.outcome[rows], self.cluster[rows], fold)

    def undefined(self) -> Measure:
        return Measure(np.array([math.nan]), np.zeros((1, len(self.outcome))))

    def ratio(
        self, numerator: Floats | Flags, denominator: Floats | Flags | None = None
    ) -> Measure:
        """Sum over sum in each repeat; without a denominator, the mean."""
        top = np.atleast_2d(numerator)
        top, bottom = np.broadcast_arrays(top, 1.0 if denominator is None else denominator)
        totals = bottom.sum(axis=1, keepdims=True)
        defined = totals > 0
        if not defined.any():
            return self.undefined()
        totals = np.where(defined, totals, np.inf)
        values = top.sum(axis=1, keepdims=True) / totals
        influence = (top - values * bottom) / totals
        by_repeat = np.where(defined, values, values[defined].mean()).ravel()
        return Measure(by_repeat, influence, float(totals[defined].mean()))

    @cached_property
    def _patients(self) -> tuple[Integers, Integers] | None:
        """Each patient's first row, and each row's patient. None where no one recurs."""
        _, first, patient = np.unique(self.cluster, return_index=True, return_inverse=True)
        return None if len(first) == len(patient) else (first, patient)

    def variance(self, measure: Measure) -> float:
        influence, fold = measure.influence, self.fold
        if self._patients:
            first, patient = self._patients
            influence = np.array([np.bincount(patient, repeat) for repeat in influence])
            fold = None if fold is None else fold[:, first]
        # Repeats are the same patients again: their variances are averaged, never divided.
        sampling = float(np.einsum("ij,ij->", influence, influence)) / len(influence)
        if fold is None or len(influence) != len(fold):
            return sampling
        folds = int(fold.max()) + 1
        if folds < 2:
            return sampling
        totals = np.array([np.bincount(f, i, folds) for f, i in zip(fold, influence, strict=True)])
        between_folds = float((totals**2).sum(axis=1).mean()) * folds**2 / (folds - 1)
        # The model fitted on all rows is one more draw, and strays as the folds' models do.
        between_models = max(0.0, between_folds - folds * sampling)
        if len(fold) > 1:
            # Folds also differ by luck, but repeats only by their models: that caps the estimate.
            between_models = min(between_models, folds * float(measure.by_repeat.var(ddof=1)))
        # Training sets overlap, which correlates the folds' errors.
        return sampling * folds / (folds - 1) + between_models / 2

    def error(self, measure: Measure) -> float:
        return math.sqrt(self.variance(measure))

    def wald(
        self,
        measure: Measure,
        z: float = Z95,
        back: Callable[[float], float] = float,
        reason: str = "too few patients",
    ) -> Estimate:
        """Value ± z standard errors, mapped back to the figure's own scale."""
        if not math.isfinite(measure.value):
            return Estimate.absent(reason)
        margin = z * self.error(measure)
        return estimate(*(back(measure.value + step) for step in (0, -margin, margin)))

    def wilson(
        self, measure: Measure, z: float = Z95, reason: str = "no such patients"
    ) -> Estimate:
        """Wilson's interval, for as many independent trials as would give this variance."""
        share = measure.value
        if not math.isfinite(share):
            return Estimate.absent(reason)
        variance = self.variance(measure)
        trials = measure.trials * (
            len(self._patients[0]) / len(self.cluster) if self._patients else 1
        )
        if variance > 1e-20:
            trials = share * (1 - share) / variance
        return wilson(share, trials, z)

    def auroc(self, measure: Measure, z: float = Z95) -> Estimate:
        """DeLong's interval. It is on the logit scale wherever a symmetric one covers badly."""
        area = measure.value
        if not math.isfinite(area):
            return Estimate.absent("only one outcome occurs")
        fewest = min(self.outcome.sum(), (~self.outcome).sum())
        if not 1e-12 < area < 1 - 1e-12:
            # Perfect separation shows no variance; the smaller class bounds what it proves.
            return wilson(area, fewest, z)
        if self.fold is None and fewest * min(area, 1 - area) >= FEWEST_FOR_SYMMETRY:
            return self.wald(measure, z, back=lambda value: min(max(value, 0.0), 1.0))
        on_logit = measure.rescaled(logit(area), 1 / (area * (1 - area)))
        return self.wald(on_logit, z, back=expit)

    def p_value(self, difference: Measure) -> float | None:
        error = self.error(difference)
        return 2 * NormalDist().cdf(-abs(difference.value) / error) if error > 1e-12 else None


def logarithm(measure: Measure) -> Measure:
    if not measure.value > 0:
        return measure.rescaled(math.nan, 0)
    return measure.rescaled(math.log(measure.value), 1 / measure.value)


def wilson(share: float, trials: float, z: float = Z95) -> Estimate:
    pull = z**2 / max(trials, 1e-9)
    centre = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(max(pull * share * (1 - share), 0) + pull**2 / 4) / (1 + pull)
    return estimate(share, max(centre - margin, 0), min(centre + margin, 1))


def estimate(value: float, low: float, high: float) -> Estimate:
    # Adding zero turns -0.0 into 0.0.
    value, low, high = (round(float(number), 8) + 0.0 for number in (value, low, high))
    return Estimate(value=value, low=low, high=high)
