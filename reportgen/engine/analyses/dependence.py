"""Shapley values that are true to the data, beside the ordinary ones."""

from functools import partial

import numpy as np

from reportgen.data.cohort import Floats, Integers
from reportgen.engine.explain.conditional import NEIGHBOURS, reweight_shapley
from reportgen.engine.explain.plausibility import MOST_COLUMNS, Plausibility
from reportgen.engine.explain.probing import risks_of_variants, spread_over, tidy
from reportgen.engine.explain.subject import Subject, subject_of
from reportgen.engine.explain.values import association
from reportgen.engine.fits import Fits
from reportgen.engine.intervals import Sample, critical_z
from reportgen.engine.samplers import CannotFit
from reportgen.results.base import Estimate
from reportgen.results.dependence import PLAUSIBLE_SHARE, Dependence, DependentFeature

# Distances say little in more dimensions, so only this many features are conditioned on.
MOST_CONDITIONED, LEADERS_FIRST, WEAKEST_STAND_IN = 10, 6, 0.15
BACKGROUND_ROWS, GENERATED_PER_ROW = 100, 60
SMALL_TABLE_ROWS, ROWS_IF_SMALL, ROWS_IF_LARGE = 5000, 50, 150
# A change of rank is reported once the feature's value moves by this share of all importance.
MATTERS = 0.05


def weigh_dependence(fits: Fits) -> Dependence:
    subject = subject_of(fits)
    columns = choose_conditioned(subject)
    if len(columns) < 2:
        raise CannotFit("The model uses one input, and no other goes with it.")
    count = ROWS_IF_SMALL if len(subject.known) <= SMALL_TABLE_ROWS else ROWS_IF_LARGE
    explained = spread_over(subject.risk, count)
    rows, space = subject.values[explained], subject.space(columns)
    background = subject.values[spread_over(subject.risk, BACKGROUND_ROWS)][:, columns]
    risk = partial(risks_of_variants, subject.model, rows, columns)
    found = reweight_shapley(risk, rows[:, columns], background, space, subject.random(18))
    sample = subject.sample(explained)
    return Dependence(
        features=_compare(subject, subject.shapley(rows), columns, found.shift, sample),
        implausible=sample.wilson(sample.ratio(_implausible_shares(subject, rows))),
        explained_rows=len(rows),
        background_rows=len(background),
        reference_rows=len(space.points),
        neighbours=NEIGHBOURS,
        coalitions=found.coalitions,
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


def _implausible_shares(subject: Subject, rows: Floats) -> Floats:
    """For each patient, among rows generated as a random order of the features generates them."""
    columns, random = subject.order[:MOST_COLUMNS], subject.random(24)
    shape = len(rows), GENERATED_PER_ROW
    turns = random.random((*shape, len(columns))).argsort(axis=2)
    known = turns < random.integers(1, len(columns), (*shape, 1))
    donors = subject.values[:, columns][random.integers(len(subject.values), size=shape)]
    generated = np.where(known, rows[:, None, columns], donors).reshape(-1, len(columns))
    judge = Plausibility(subject, columns, PLAUSIBLE_SHARE)
    return judge.implausible(generated).reshape(shape).mean(axis=1)


def _compare(
    subject: Subject, ordinary: Floats, columns: Integers, shift: Floats, sample: Sample
) -> tuple[DependentFeature, ...]:
    plain, true = np.abs(ordinary), np.abs(ordinary)
    true[:, columns] = np.abs(ordinary[:, columns] + shift)
    means = np.array([plain.mean(axis=0), true.mean(axis=0)]).round(6)
    ranks = np.array([_ranks(values) for values in means])
    matters = np.abs(means[1] - means[0]) >= MATTERS * means[0].sum()
    changes: dict[int, Estimate] = {
        column: sample.wald(sample.ratio(true[:, column] - plain[:, column])) for column in columns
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
