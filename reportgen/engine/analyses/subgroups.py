"""Performance within subgroups and sites, and who is absent from the data."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import get_args

import numpy as np

from reportgen.data.cohort import Flags, Variable
from reportgen.engine.disclosure import MOST_LEVELS_SHOWN, rounded, safe_percentile, shown_levels
from reportgen.engine.fits import Fits
from reportgen.engine.intervals import critical_z, estimate
from reportgen.engine.metrics import Scored
from reportgen.engine.samplers import CannotFit
from reportgen.results.subgroups import (
    FEWEST_TO_JUDGE,
    Absence,
    Breakdown,
    Gap,
    Subgroup,
    SubgroupMetric,
    Subgroups,
)

METRICS: tuple[SubgroupMetric, ...] = get_args(SubgroupMetric)
MOST_SITES_SHOWN = 30
# What a reviewer expects a breakdown by, and how such a column tends to be named.
EXPECTED = {"age": r"\bage", "sex": r"\b(sex|gender)", "ethnicity": r"\b(ethnic|race)"}


def compare_subgroups(fits: Fits) -> Subgroups:
    variables = fits.cohort.subgroups
    groups = [split_into_groups(fits, variable, MOST_LEVELS_SHOWN) for variable in variables]
    z = critical_z(sum(_comparisons(fits, own) for own in groups))
    return Subgroups(
        breakdowns=tuple(
            _break_down(fits, v, own, z) for v, own in zip(variables, groups, strict=True)
        ),
        absent=tuple(_absences(fits)),
    )


def compare_sites(fits: Fits) -> Breakdown:
    if fits.cohort.site is None:
        raise CannotFit("The study names no column for the site.")
    groups = split_into_groups(fits, fits.cohort.site, MOST_SITES_SHOWN)
    return _break_down(fits, fits.cohort.site, groups, critical_z(_comparisons(fits, groups)))


def split_into_groups(fits: Fits, variable: Variable, most: int) -> list[tuple[str, Flags]]:
    values = variable.values[fits.design.scored]
    blank = np.isnan(values)
    if variable.feature.levels:
        groups = shown_levels(variable.feature, values, most)
    else:
        outcome = fits.design.sample.outcome
        bands = 3 if min(outcome.sum(), (~outcome).sum()) >= 6 * FEWEST_TO_JUDGE else 2
        groups = [] if blank.all() else _bands(values, bands)
    return [*groups, ("Not recorded", blank)] if blank.any() else groups


def _bands(values: np.ndarray, count: int) -> list[tuple[str, Flags]]:
    quantiles = np.nanquantile(values, np.arange(1, count) / count)
    cuts = sorted({cut for q in quantiles if (values < (cut := rounded(q, 2))).any()})
    bands = []
    for start, end in pairwise([-math.inf, *cuts, math.inf]):
        if start == -math.inf:
            name = f"Under {end:g}" if cuts else "All"
        else:
            name = f"{start:g} and over" if end == math.inf else f"{start:g} to under {end:g}"
        bands.append((name, (values >= start) & (values < end)))
    return bands


def _can_judge(fits: Fits, rows: Flags) -> bool:
    outcome = fits.design.sample.outcome[rows]
    return min(outcome.sum(), (~outcome).sum()) >= FEWEST_TO_JUDGE


def _compared(fits: Fits, groups: list[tuple[str, Flags]]) -> list[tuple[str, Flags]]:
    """The groups to hold against everyone else. Of two, the second would only mirror the first."""
    judged = [(n, rows) for n, rows in groups if _can_judge(fits, rows) and _can_judge(fits, ~rows)]
    return judged[:1] if len(groups) == 2 else judged


def _comparisons(fits: Fits, groups: list[tuple[str, Flags]]) -> int:
    return len(_compared(fits, groups)) * len(METRICS)


def _break_down(
    fits: Fits, variable: Variable, groups: list[tuple[str, Flags]], z: float
) -> Breakdown:
    scored, described = fits.main.scored, []
    for level, rows in groups:
        part = scored.part(rows)
        events = int(part.sample.outcome.sum())
        performance = {m: part.estimate(m) for m in METRICS} if _can_judge(fits, rows) else None
        described.append(
            Subgroup(
                level=level, events=events, others=rows.sum() - events, performance=performance
            )
        )
    return Breakdown(
        column=variable.feature.name,
        label=variable.feature.label,
        groups=tuple(described),
        gaps=tuple(
            gap
            for level, rows in _compared(fits, groups)
            for gap in _gaps(level, scored.part(rows), scored.part(~rows), z)
        ),
        has_blank_group=bool(np.isnan(variable.values[fits.design.scored]).any()),
    )


def _gaps(level: str, own: Scored, rest: Scored, z: float) -> Iterator[Gap]:
    """Differences whose interval excludes zero, by Newcombe's method for separate samples."""
    for metric in METRICS:
        first, second = own.estimate(metric, z), rest.estimate(metric, z)
        figures = first.value, first.low, first.high, second.value, second.low, second.high
        if None in figures:
            continue
        value, low, high, other, other_low, other_high = np.array(figures, float)
        difference = estimate(
            value - other,
            value - other - math.hypot(value - low, other_high - other),
            value - other + math.hypot(high - value, other - other_low),
        )
        if difference.excludes(0):
            yield Gap(level=level, metric=metric, difference=difference)


def _absences(fits: Fits) -> Iterator[Absence]:
    for variable in fits.cohort.subgroups:
        feature, values = variable.feature, variable.values[fits.design.scored]
        present = values[~np.isnan(values)]
        if feature.levels:
            levels = shown_levels(feature, values, MOST_LEVELS_SHOWN)
            if len(used := [name for name, rows in levels if rows.any()]) == 1:
                yield Absence(kind="one_level", column=feature.name, level=used[0])
        elif edge := safe_percentile(len(present)):
            low, high = map(rounded, np.percentile(present, [edge, 100 - edge]), (2, 2))
            yield Absence(
                kind="outside_range", column=feature.name, low=low, high=high, percentile=edge
            )
    examined = " ".join(f"{v.feature.name} {v.feature.label}" for v in fits.cohort.subgroups)
    for topic, pattern in EXPECTED.items():
        if not re.search(pattern, examined.replace("_", " "), re.IGNORECASE):
            yield Absence(kind="not_examined", column=topic)
