"""Effect curves for the leading features, and their strongest interactions."""

from itertools import combinations, islice

import numpy as np

from reportgen.data.cohort import Floats
from reportgen.engine.explain.ale import (
    Axis,
    accumulate,
    interaction_strength,
    lay_axis,
    local_steps,
)
from reportgen.engine.explain.probing import BAND, tidy
from reportgen.engine.explain.refits import patient_counts
from reportgen.engine.explain.subject import Subject, subject_of
from reportgen.engine.explain.values import shown
from reportgen.engine.fits import Fits
from reportgen.engine.intervals import Z95
from reportgen.engine.samplers import CannotFit
from reportgen.results.effects import EffectCurve, Effects, Interaction

MOST_CURVES, MOST_ROWS, MOST_INTERACTIONS, PATIENT_RESAMPLES = 6, 2000, 3, 100
# A curve rises or falls if it goes back by no more than this share of its travel.
WOBBLE, NEGLIGIBLE = 0.1, 1e-5


def trace_effects(fits: Fits) -> Effects:
    subject = subject_of(fits)
    rows, risk = subject.values[:MOST_ROWS], subject.risk[:MOST_ROWS]
    laid = (lay_axis(subject.features[c], c, rows[:, c], risk) for c in subject.need_used())
    axes = list(islice(filter(None, laid), MOST_CURVES))
    if not axes:
        raise CannotFit("Too few patients have a value for the inputs that the model uses.")
    refits = subject.refits
    pairs = [_interaction(subject, rows, *pair) for pair in combinations(axes, 2)]
    strongest = sorted(pairs, key=lambda pair: -pair.strength)[:MOST_INTERACTIONS]
    return Effects(
        curves=tuple(_curve(subject, rows, axis) for axis in axes),
        band="patients" if isinstance(refits, CannotFit) else "refits",
        replicates=PATIENT_RESAMPLES if isinstance(refits, CannotFit) else len(refits),
        rows=len(rows),
        pairs_examined=len(pairs),
        interactions=tuple(pair for pair in strongest if pair.strength),
    )


def _curve(subject: Subject, rows: Floats, axis: Axis) -> EffectCurve:
    feature, steps = subject.features[axis.column], local_steps(subject.model, rows, axis)
    effect, replicates = accumulate(axis, steps), _replicates(subject, rows, axis, steps)
    lows, highs = np.percentile(replicates, BAND, axis=0)
    rise = replicates[:, effect.argmax()] - replicates[:, effect.argmin()]
    points = [
        {"at": shown(feature, at), "effect": tidy(middle), "low": tidy(low), "high": tidy(high)}
        for at, middle, low, high in zip(axis.grid, effect, lows, highs, strict=True)
    ]
    return EffectCurve.model_validate(
        {
            "name": feature.name,
            "points": points,
            "shape": _shape(effect, feature.kind == "categorical"),
            "settled": bool(rise.mean() - Z95 * rise.std(ddof=1) > NEGLIGIBLE),
        }
    )


def _replicates(subject: Subject, rows: Floats, axis: Axis, steps: Floats) -> Floats:
    if not isinstance(subject.refits, CannotFit):
        return np.array(
            [accumulate(axis, local_steps(r.model, rows, axis)) for r in subject.refits]
        )
    cluster = subject.cohort.cluster[subject.rows[: len(rows)]][axis.inside]
    random = subject.random(15, axis.column)
    draws = (patient_counts(cluster, random) for _ in range(PATIENT_RESAMPLES))
    return np.array([accumulate(axis, steps, counts) for counts in draws])


def _shape(effect: Floats, unordered: bool) -> str:
    steps = np.diff(effect)
    travel = np.abs(steps).sum()
    if travel < NEGLIGIBLE:
        return "flat"
    if unordered:
        return "by_category"
    upward = steps.clip(min=0).sum() / travel
    return "rises" if upward >= 1 - WOBBLE else "falls" if upward <= WOBBLE else "turns"


def _interaction(subject: Subject, rows: Floats, first: Axis, second: Axis) -> Interaction:
    strength = interaction_strength(subject.model, rows, first, second)
    return Interaction(
        first=subject.features[first.column].name,
        second=subject.features[second.column].name,
        strength=tidy(strength),
        relative=tidy(strength / (subject.risk.std() or 1), 3),
    )
