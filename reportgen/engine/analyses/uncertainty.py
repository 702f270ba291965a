"""How risks move under refits and measurement error, and what referring doubtful cases achieves."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from reportgen.data.cohort import Flags, Floats, Integers, Variable
from reportgen.engine.analyses.subgroups import split_into_groups
from reportgen.engine.disclosure import MOST_LEVELS_SHOWN, coarse, rounded
from reportgen.engine.explain.noise import remeasured_risks, stated_errors
from reportgen.engine.explain.probing import BAND, tidy
from reportgen.engine.explain.referral import trace_referral
from reportgen.engine.explain.refits import score_refits
from reportgen.engine.explain.subject import Subject, subject_of
from reportgen.engine.fits import Fits
from reportgen.engine.intervals import Measure, Sample, critical_z, estimate, wilson
from reportgen.engine.metrics import reaches
from reportgen.engine.samplers import CannotFit
from reportgen.results.base import Estimate, Skipped
from reportgen.results.subgroups import FEWEST_TO_JUDGE
from reportgen.results.uncertainty import (
    Movement,
    Noise,
    NoisyInput,
    PatientKind,
    Refits,
    RiskBand,
    Uncertainty,
)

REFIT_ROWS, NOISE_ROWS, NOISE_DRAWS = 5000, 2000, 20
RISK_BANDS, KIND_FEATURES, MOST_KINDS = 20, 4, 5

Part = TypeVar("Part")


def measure_uncertainty(fits: Fits) -> Uncertainty:
    return Uncertainty(
        refits=_attempt(_under_refits, fits),
        noise=_attempt(_under_noise, fits),
        referral=_attempt(trace_referral, fits),
    )


def _attempt(part: Callable[[Fits], Part], fits: Fits) -> Part | Skipped:
    try:
        return part(fits)
    except CannotFit as reason:
        return Skipped(skipped=str(reason))


class _Panel:
    """A sample of the scored patients, with the model's own risks and decisions for them."""

    def __init__(self, subject: Subject, most: int) -> None:
        design = subject.fits.design
        self.chosen = subject.random(19).permutation(len(design.scored)) < most
        self.values = subject.cohort.values[design.scored[self.chosen]]
        part = design.sample.part(self.chosen)
        self.sample = Sample(part.outcome, part.cluster)
        self.risk = subject.model.risk(self.values)
        self.flagged = reaches(self.risk, subject.cut_off)

    def movement(self, risks: Floats, decisions: Flags) -> Movement:
        shifts = np.abs(risks - self.risk)
        return Movement(
            mean_shift=tidy(shifts.mean()),
            large_shift=tidy(np.percentile(shifts, 95), 3),
            flips=self.share(decisions != self.flagged, np.ones(len(self.risk), bool)),
        )

    def share(self, flips: Flags, among: Flags) -> Estimate:
        measure = self.sample.ratio(flips & among, among)
        variance, share = self.variance(measure), measure.value
        return wilson(share, share * (1 - share) / variance if variance > 1e-20 else among.sum())

    def variance(self, measure: Measure) -> float:
        """From the choice of patients, and from the limited number of draws."""
        over_patients = Measure(measure.by_repeat, measure.influence.mean(axis=0, keepdims=True))
        over_draws = measure.by_repeat.var(ddof=1) / len(measure.by_repeat)
        return self.sample.variance(over_patients) + float(over_draws)


def _under_refits(fits: Fits) -> Refits:
    subject = subject_of(fits)
    if isinstance(subject.refits, CannotFit):
        raise CannotFit(str(subject.refits))
    panel = _Panel(subject, REFIT_ROWS)
    risks, decisions = score_refits(subject.refits, panel.values)
    kinds = _kinds(subject, panel, decisions != panel.flagged)
    return Refits(
        count=len(risks),
        rows=len(panel.risk),
        movement=panel.movement(risks, decisions),
        bands=tuple(_band(panel.risk[rows], risks[:, rows]) for rows in _by_risk(panel.risk)),
        kinds_examined=len(kinds),
        kinds=tuple(kinds[:MOST_KINDS]),
    )


def _by_risk(risk: Floats) -> Iterator[Integers]:
    """Crowds of patients at about the same risk. Equal risks stay together."""
    order, start = np.argsort(risk, kind="stable"), 0
    size = max(len(risk) // RISK_BANDS, FEWEST_TO_JUDGE)
    while len(risk) - start >= FEWEST_TO_JUDGE:
        last = risk[order[min(start + size, len(risk)) - 1]]
        end = int(risk[order].searchsorted(last, "right"))
        yield order[start:end]
        start = end


def _band(own: Floats, refitted: Floats) -> RiskBand:
    """Each patient's own range, averaged, so that the crowd's variety does not widen it."""
    low, high = np.percentile(refitted, BAND, axis=0).mean(axis=1)
    return RiskBand(risk=rounded(own.mean(), 2), low=rounded(low, 2), high=rounded(high, 2))


def _kinds(subject: Subject, panel: _Panel, flips: Flags) -> list[PatientKind]:
    cohort = subject.cohort
    leading = subject.used[:KIND_FEATURES]
    variables = [Variable(cohort.features[c], cohort.values[:, c]) for c in leading]
    variables += cohort.subgroups
    groups = [
        (variable.feature, level, rows[panel.chosen])
        for variable in {v.feature.name: v for v in variables}.values()
        for level, rows in split_into_groups(subject.fits, variable, MOST_LEVELS_SHOWN)
        if FEWEST_TO_JUDGE <= rows[panel.chosen].sum() <= len(panel.risk) - FEWEST_TO_JUDGE
    ]
    kinds, ratio, z = [], panel.sample.ratio, critical_z(len(groups))
    for feature, level, rows in groups:
        excess = ratio(flips & rows, rows) - ratio(flips & ~rows, ~rows)
        margin = z * np.sqrt(panel.variance(excess))
        kinds.append(
            PatientKind(
                label=feature.label,
                level=level,
                unit=feature.unit,
                flips=coarse(panel.share(flips, rows)),
                excess=coarse(estimate(excess.value, excess.value - margin, excess.value + margin)),
            )
        )
    return sorted(kinds, key=lambda kind: (not kind.excess.above(0), -(kind.flips.value or 0)))


def _under_noise(fits: Fits) -> Noise:
    subject = subject_of(fits)
    if not (errors := stated_errors(subject)):
        raise CannotFit("The study does not say how precisely any input is measured.")
    panel = _Panel(subject, NOISE_ROWS)

    def movement(chosen: dict[int, float]) -> Movement:
        risks = remeasured_risks(subject, panel.values, chosen, NOISE_DRAWS)
        return panel.movement(risks, reaches(risks, subject.cut_off))

    inputs = [
        NoisyInput(name=subject.features[c].name, error=error, movement=movement({c: error}))
        for c, error in errors.items()
    ]
    inputs.sort(key=lambda one: (-(one.movement.flips.value or 0), -one.movement.mean_shift))
    return Noise(
        draws=NOISE_DRAWS, rows=len(panel.risk), together=movement(errors), inputs=tuple(inputs)
    )
