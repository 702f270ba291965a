"""Performance measures of held-out risks."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from reportgen.data.cohort import Flags, Floats
from reportgen.engine.intervals import Z95, Measure, Sample, logarithm
from reportgen.results.base import Estimate
from reportgen.results.performance import Headline, Performance

RISK_CLIP = 1e-9
NO_ONE = {"ppv": "no one is flagged", "npv": "everyone is flagged"}


def reaches(risk: Floats, threshold: float | Floats) -> Flags:
    """Whether a risk is at or above the threshold, with room for rounding."""
    return risk >= threshold - 1e-12


def scale_odds(risk: Floats | float, factor: float) -> Floats:
    return np.asarray(risk * factor / (risk * factor + 1 - risk))


def log_odds(risk: Floats) -> Floats:
    return logit(np.clip(risk, RISK_CLIP, 1 - RISK_CLIP))


def auroc(sample: Sample, risk: Floats) -> Measure:
    """The share of pairs put in order, comparing only rows that the same fit has scored."""
    events = sample.outcome
    fold = np.zeros(risk.shape, np.intp) if sample.fold is None else sample.fold
    areas, influence = [], np.zeros(risk.shape)
    for repeat in range(len(risk)):
        # Risks lie in [0, 1], so this sorts by fold and then by risk.
        key = 2 * fold[repeat] + risk[repeat]
        event_fold, other_fold = fold[repeat][events], fold[repeat][~events]
        folds = int(fold[repeat].max(initial=0)) + 1
        n_events = np.bincount(event_fold, minlength=folds)
        n_others = np.bincount(other_fold, minlength=folds)
        if not (pairs := float(n_events @ n_others)):
            return sample.undefined()
        wins = _count_below(key[events], key[~events]) - (n_others.cumsum() - n_others)[event_fold]
        losses = n_events.cumsum()[other_fold] - _count_below(key[~events], key[events])
        area = wins.sum() / pairs
        fold_area = np.bincount(event_fold, wins, folds) / np.maximum(n_events * n_others, 1)
        # Each class carries half of its fold's departure from the whole.
        centre = (fold_area + area) / 2
        for rows, ordered, own_fold, opposite in (
            (events, wins, event_fold, n_others),
            (~events, losses, other_fold, n_events),
        ):
            unbiased = math.sqrt(len(ordered) / max(len(ordered) - 1, 1))
            influence[repeat, rows] = (ordered - (centre * opposite)[own_fold]) * unbiased / pairs
        areas.append(area)
    return Measure(np.array(areas), influence)


def _count_below(values: Floats, reference: Floats) -> Floats:
    """How many of the reference lie below each value, ties counting half."""
    reference, order = np.sort(reference), np.argsort(values)
    ordered, counts = values[order], np.empty(len(values))
    counts[order] = reference.searchsorted(ordered) + reference.searchsorted(ordered, "right")
    return counts / 2


def _last_coefficient(outcome: Flags, design: Floats, offset: Floats | float) -> Measure | None:
    """From an unpenalised logistic fit by Newton's method. None if it does not converge."""
    coefficients = np.zeros(len(design))
    for _ in range(60):
        fitted = expit(coefficients @ design + offset)
        information = (design * (fitted * (1 - fitted))) @ design.T
        if np.linalg.det(information) < 1e-9:
            return None
        inverse = np.linalg.inv(information)
        step = inverse @ (design @ (outcome - fitted))
        largest = np.abs(step).max()
        coefficients += step / max(largest / 2, 1)
        if largest < 1e-8:
            return Measure(coefficients[-1], (inverse[-1] @ design) * (outcome - fitted))
    return None


@dataclass(frozen=True)
class Scored:
    """Held-out risks and decisions, each as repeats × rows."""

    sample: Sample
    risk: Floats
    flagged: Flags
    threshold: float

    def part(self, rows: Flags) -> "Scored":
        sample = self.sample.part(rows)
        return Scored(sample, self.risk[:, rows], self.flagged[:, rows], self.threshold)

    @cached_property
    def auroc(self) -> Measure:
        return auroc(self.sample, self.risk)

    def measure(self, name: str) -> Measure:
        ratio, events, flagged = self.sample.ratio, self.sample.outcome, self.flagged
        match name:
            case "auroc":
                return self.auroc
            case "sensitivity":
                return ratio(flagged & events, events)
            case "specificity":
                return ratio(~flagged & ~events, ~events)
            case "ppv":
                return ratio(flagged & events, flagged)
            case "npv":
                return ratio(~flagged & ~events, ~flagged)
            case "accuracy":
                return ratio(flagged == events)
            case "f1":
                return ratio(flagged & events, (flagged + events.astype(float)) / 2)
            case "brier":
                return ratio((self.risk - events) ** 2)
            case "observed_expected":
                return ratio(events, self.risk)
            case "net_benefit":
                return ratio(flagged * self._benefit)
            case "net_benefit_gain":
                acting_on_all_pays = self._benefit.mean() > 0
                return ratio((flagged - float(acting_on_all_pays)) * self._benefit)
        return self._calibration(slope=name == "calibration_slope")

    def estimate(self, name: str, z: float = Z95) -> Estimate:
        sample, measure = self.sample, self.measure(name)
        match name:
            case "auroc":
                return sample.auroc(measure, z)
            case "observed_expected":
                return sample.wald(logarithm(measure), z, math.exp, "no cases seen or expected")
            case "brier":
                return sample.wald(measure, z, lambda value: max(value, 0.0))
            case "net_benefit" | "net_benefit_gain":
                return sample.wald(measure, z)
            case "calibration_slope" | "calibration_intercept":
                reason = "risks barely vary, or separate the outcomes"
                return sample.wald(
                    measure, z, reason="risks of exactly 0 or 1" if self._clipped else reason
                )
        return sample.wilson(measure, z, NO_ONE.get(name, "only one outcome occurs"))

    @cached_property
    def performance(self) -> Performance:
        return Performance(**{name: self.estimate(name) for name in Performance.model_fields})

    @property
    def headline(self) -> Headline:
        return Headline(**{name: self.estimate(name) for name in Headline.model_fields})

    def gain_over(self, other: "Scored", name: str = "auroc", z: float = Z95) -> Estimate:
        return self.sample.wald(self.measure(name) - other.measure(name), z)

    @property
    def _benefit(self) -> Floats:
        """What acting on each patient is worth, in cases found."""
        return np.where(self.sample.outcome, 1.0, -self.threshold / (1 - self.threshold))

    @cached_property
    def _clipped(self) -> bool:
        """Whether the clipping of certain risks would decide a calibration fit."""
        certain = (self.risk == 0) | (self.risk == 1)
        certain_and_wrong = certain & ((self.risk == 1) != self.sample.outcome)
        return bool(certain_and_wrong.any() or certain.mean() > 0.5)

    def _calibration(self, slope: bool) -> Measure:
        if self._clipped:
            return self.sample.undefined()
        fits = []
        for odds in log_odds(self.risk):
            ones = np.ones((1, len(odds)))
            design, offset = (np.vstack([ones, odds]), 0.0) if slope else (ones, odds)
            fit = _last_coefficient(self.sample.outcome, design, offset)
            if fit is None or (slope and odds.std() < 0.05):
                return self.sample.undefined()
            fits.append(fit)
        return Measure(
            np.array([fit.by_repeat for fit in fits]), np.array([fit.influence for fit in fits])
        )
