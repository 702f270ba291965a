"""Performance within subgroups and sites, and who is absent from the data."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from reportgen.data.cohort import Flags, Variable
from reportgen.engine.disclosure import MOST_LEVELS_SHOWN, rounded, safe_percentile, shown_levels
from reportgen.engine.fits import Fits
from reportgen.engine.intervals import critical_z, estimate
from reportgen.engine.metrics import auroc
from reportgen.engine.samplers import CannotFit
from reportgen.results.base import SMALLEST_SHOWN, Estimate
from reportgen.results.subgroups import (
    FEWEST_TO_JUDGE,
    METRICS,
    TOO_FEW,
    Absence,
    Breakdown,
    Gap,
    Subgroup,
    SubgroupMetric,
    Subgroups,
)

MOST_SITES_SHOWN = 30
# A large table shows differences that are too small to act on.
SMALLEST_GAP, SMALLEST_RATIO_GAP = 0.02, 0.1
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
        bands = 3 if min(_patients(fits, ~blank)) >= 6 * FEWEST_TO_JUDGE else 2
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


def _patients(fits: Fits, rows: Flags) -> tuple[int, int]:
    """How many patients have, and do not have, the outcome in these scored rows."""
    patient, outcome = fits.cohort.patient[fits.design.scored], fits.design.sample.outcome
    return len(np.unique(patient[rows & outcome])), len(np.unique(patient[rows & ~outcome]))


def _measurable(fits: Fits, rows: Flags, fewest: int) -> list[SubgroupMetric]:
    """Each measure needs only the patients that it counts: sensitivity needs no non-events."""
    events, others = _patients(fits, rows)
    behind = {"sensitivity": events, "specificity": others}
    return [metric for metric in METRICS if behind.get(metric, min(events, others)) >= fewest]


def _comparable(fits: Fits, rows: Flags) -> list[SubgroupMetric]:
    """A gap can be shown in a group that is too small to be cleared of one."""
    own, rest = (_measurable(fits, side, SMALLEST_SHOWN) for side in (rows, ~rows))
    return [metric for metric in own if metric in rest]


def _comparisons(fits: Fits, groups: list[tuple[str, Flags]]) -> int:
    """Of two groups, the second only mirrors the first."""
    return sum(
        len(_comparable(fits, rows)) for _, rows in groups[: 1 if len(groups) == 2 else None]
    )


def _break_down(
    fits: Fits, variable: Variable, groups: list[tuple[str, Flags]], z: float
) -> Breakdown:
    found = [gap for level, rows in groups for gap in _gaps(fits, level, rows, z)]
    # A group that does better is named only where no group is shown to do worse.
    harmed = {gap.metric for gap in found if gap.is_worse}
    gaps = [gap for gap in found if gap.is_worse or gap.metric not in harmed]
    gaps.sort(key=lambda gap: gap.precedence)
    return Breakdown(
        column=variable.feature.name,
        label=variable.feature.label,
        groups=tuple(
            _describe(fits, level, rows, [gap.metric for gap in found if gap.level == level])
            for level, rows in groups
        ),
        gaps=tuple(gaps),
        has_blank_group=bool(np.isnan(variable.values[fits.design.scored]).any()),
    )


def _describe(fits: Fits, level: str, rows: Flags, with_gap: list[SubgroupMetric]) -> Subgroup:
    part, (events, others) = fits.main.scored.part(rows), _patients(fits, rows)
    shown = {*_measurable(fits, rows, FEWEST_TO_JUDGE), *with_gap}
    performance = {m: part.estimate(m) if m in shown else Estimate.absent(TOO_FEW) for m in METRICS}
    return Subgroup(
        level=level, events=events, others=others, performance=performance if shown else None
    )


def _gaps(fits: Fits, level: str, rows: Flags, z: float) -> Iterator[Gap]:
    """Differences whose interval excludes zero, by Newcombe's method for separate samples."""
    own, rest = fits.main.scored.part(rows), fits.main.scored.part(~rows)
    for metric in _comparable(fits, rows):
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
        is_ratio = metric == "observed_expected"
        is_worse = abs(math.log(value)) > abs(math.log(other)) if is_ratio else value < other
        matters = abs(value - other) >= (SMALLEST_RATIO_GAP if is_ratio else SMALLEST_GAP)
        if matters and difference.excludes(0):
            yield Gap(level=level, metric=metric, difference=difference, is_worse=is_worse)


def within_sites(fits: Fits) -> Estimate:
    """AUROC over pairs from one site, which a model cannot earn by telling the sites apart."""
    if fits.cohort.site is None:
        return Estimate.absent("no site is named")
    scored = fits.main.scored
    site = np.nan_to_num(fits.cohort.site.values[fits.design.scored] + 1).astype(np.intp)
    folds = 0 * scored.flagged if scored.sample.fold is None else scored.sample.fold
    strata = replace(scored.sample, fold=folds * (site.max() + 1) + site)
    return scored.sample.auroc(auroc(strata, scored.risk))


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
