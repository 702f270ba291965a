"""Shapley values that are true to the data, beside the ordinary ones."""

import numpy as np

from reportgen.data.cohort import Floats, Integers
from reportgen.engine.explain.conditional import Attributions, conditional_shapley
from reportgen.engine.explain.probing import spread_over, tidy
from reportgen.engine.explain.space import NEIGHBOURS
from reportgen.engine.explain.subject import Subject, subject_of
from reportgen.engine.explain.values import association
from reportgen.engine.fits import Fits
from reportgen.engine.intervals import Sample, critical_z
from reportgen.engine.samplers import CannotFit
from reportgen.results.base import Estimate
from reportgen.results.dependence import PLAUSIBLE_SHARE, Dependence, DependentFeature

# Distances say little in more dimensions, so only this many features are conditioned on.
MOST_CONDITIONED, LEADERS_FIRST, WEAKEST_STAND_IN = 10, 6, 0.15
BACKGROUND_ROWS, ORDERS = 100, 4
SMALL_TABLE_ROWS, ROWS_IF_SMALL, ROWS_IF_LARGE = 5000, 50, 150
# A change of rank is reported for a feature with this share of either total.
MATTERS = 0.05


def weigh_dependence(fits: Fits) -> Dependence:
    subject = subject_of(fits)
    if len(subject.features) < 2:
        raise CannotFit("The model has only one input.")
    space = subject.space(choose_conditioned(subject))
    count = ROWS_IF_SMALL if len(subject.known) <= SMALL_TABLE_ROWS else ROWS_IF_LARGE
    explained = spread_over(subject.risk, count)
    background = subject.values[spread_over(subject.risk, BACKGROUND_ROWS)]
    found = conditional_shapley(
        subject.model.risk, subject.values[explained], background, space, ORDERS, subject.random(18)
    )
    rows = subject.rows[explained]
    sample = Sample(subject.cohort.outcome[rows], subject.cohort.cluster[rows])
    implausible = found.remoteness > np.quantile(found.real_remoteness, PLAUSIBLE_SHARE)
    return Dependence(
        features=_compare(subject, space.columns, found, sample),
        implausible=sample.wilson(sample.ratio(implausible.mean(axis=1))),
        explained_rows=len(explained),
        background_rows=len(background),
        reference_rows=len(space.points),
        neighbours=NEIGHBOURS,
        orders=ORDERS,
        effective_background=round(found.effective_rows),
    )


def choose_conditioned(subject: Subject) -> Integers:
    """The model's leading features, and any others that could stand in for them."""
    used = subject.need_used()
    if len(subject.features) <= MOST_CONDITIONED:
        return subject.order
    columns = zip(subject.features, subject.values.T, strict=True)
    ties = np.array([association(feature, values, subject.risk) for feature, values in columns])
    beyond_luck = max(WEAKEST_STAND_IN, critical_z(len(ties)) / np.sqrt(len(subject.risk)))
    stand_ins = [c for c in np.argsort(-ties, kind="stable") if ties[c] >= beyond_luck]
    chosen = dict.fromkeys([*used[:LEADERS_FIRST], *stand_ins, *used])
    return np.array(list(chosen)[:MOST_CONDITIONED])


def _compare(
    subject: Subject, columns: Integers, found: Attributions, sample: Sample
) -> tuple[DependentFeature, ...]:
    plain, true = (np.abs(v[:, : len(columns)]) for v in (found.independent, found.conditional))
    means = np.tile(subject.importance, (2, 1))
    means[:, columns] = plain.mean(axis=0), true.mean(axis=0)
    means = means.round(6)
    ranks = np.array([_ranks(values) for values in means])
    matters = (means >= MATTERS * means.sum(axis=1, keepdims=True)).any(axis=0)
    changes: dict[int, Estimate] = {
        column: sample.wald(sample.ratio(true[:, i] - plain[:, i]))
        for i, column in enumerate(columns)
    }

    def describe(column: int) -> DependentFeature:
        change, moved = changes.get(column), ranks[0, column] != ranks[1, column]
        return DependentFeature(
            name=subject.features[column].name,
            independent=tidy(means[0, column], 6),
            conditional=tidy(means[1, column], 6),
            independent_rank=ranks[0, column],
            conditional_rank=ranks[1, column],
            change=change,
            rank_depends=bool(moved and matters[column] and change and change.excludes(0)),
        )

    return tuple(map(describe, np.argsort(-means[1], kind="stable")))


def _ranks(values: Floats) -> Integers:
    """From 1 for the largest. Ties share a rank."""
    return np.sort(-values).searchsorted(-values) + 1
