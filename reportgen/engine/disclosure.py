"""Keeps small counts, rare names and single patients' values out of the results."""

from collections.abc import Sequence

import numpy as np

from reportgen.data.cohort import Feature, Flags, Floats
from reportgen.results.base import SMALLEST_SHOWN, Estimate
from reportgen.results.characteristics import Characteristic, Counts, LevelCounts
from reportgen.results.comparators import Comparators
from reportgen.results.dossier import Measurements
from reportgen.results.shift import Shift
from reportgen.results.subgroups import Breakdown

RARE = "Other (rare categories)"
MOST_LEVELS_SHOWN = 12


def nameable(feature: Feature, values: Floats) -> Flags:
    """For each level, whether enough patients have it for a report to name it."""
    if feature.levels == ("No", "Yes"):
        return np.ones(2, bool)
    codes = values[~np.isnan(values)].astype(np.intp)
    common = np.bincount(codes, minlength=len(feature.levels)) >= SMALLEST_SHOWN
    common[list(feature.rare)] = False
    return common


def shown_levels(feature: Feature, values: Floats, most: int) -> list[tuple[str, Flags]]:
    """The rows of each level that may be named, commonest first if cut, then the rest as one."""
    codes = np.flatnonzero(nameable(feature, values))
    if len(codes) > most:
        codes = np.array(sorted(codes, key=lambda code: -(values == code).sum())[:most])
    levels = [(feature.levels[code], values == code) for code in codes]
    rest = ~np.isnan(values) & ~np.isin(values, codes)
    return [*levels, (RARE if len(codes) < most else "All others", rest)] if rest.any() else levels


def safe_percentile(rows: int) -> int | None:
    """The outermost usual percentile that still has a crowd of patients beyond it."""
    return next((p for p in (1, 5, 10, 25) if rows * p / 100 >= SMALLEST_SHOWN), None)


def rounded(value: float | Floats, digits: int = 3) -> float:
    return float(f"{float(value):.{digits}g}")


def withhold(counts: Sequence[int | None], last_resort: int | None = None) -> list[int | None]:
    """Hide counts of 1 to 10, and enough others that none follows from their total."""
    known = [count or 0 for count in counts]
    hidden = {i for i, count in enumerate(known) if 0 < count < SMALLEST_SHOWN}
    spare = [i for i in range(len(known)) if i not in hidden]
    spare.sort(key=lambda i: (known[i] == 0, i == last_resort, known[i]))

    def exposed() -> bool:
        total = sum(known[i] for i in hidden)
        at_a_bound = total in (len(hidden), len(hidden) * (SMALLEST_SHOWN - 1))
        return len(hidden) == 1 or total < SMALLEST_SHOWN or at_a_bound

    while hidden and spare and exposed():
        hidden.add(spare.pop(0))
    return [None if i in hidden else count for i, count in enumerate(known)]


def disclose(measured: Measurements) -> Measurements:
    """The one step between the analyses and results.json."""
    total, review = measured.cohort.rows, measured.cohort.review
    counted = {
        part: tuple(
            item.model_copy(update={"cells": _alone(item.cells, total)})
            for item in getattr(review, part)
        )
        for part in ("repairs", "suspicions")
    }
    safe: dict[str, object] = {
        "cohort": measured.cohort.model_copy(update={"review": review.model_copy(update=counted)})
    }
    if table := measured.characteristics:
        totals = table.events, table.others
        features = tuple(_characteristic(feature, totals) for feature in table.features)
        safe["characteristics"] = table.model_copy(update={"features": features})
    if subgroups := measured.subgroups:
        breakdowns = tuple(map(_breakdown, subgroups.breakdowns))
        safe["subgroups"] = subgroups.model_copy(update={"breakdowns": breakdowns})
    if isinstance(measured.sites, Breakdown):
        safe["sites"] = _breakdown(measured.sites)
    if isinstance(measured.shift, Shift):
        safe["shift"] = _shift(measured.shift, measured.cohort.scored_rows)
    if isinstance(compared := measured.comparators, Comparators):
        rows = measured.cohort.scored_rows
        rivals = tuple(r.model_copy(update={"rows": _alone(r.rows, rows)}) for r in compared.rivals)
        safe["comparators"] = compared.model_copy(update={"rivals": rivals})
    return measured.model_copy(update=safe)


def _alone(count: int | None, total: int) -> int | None:
    return None if count is None else withhold([count, max(total - count, 0)])[0]


def _characteristic(feature: Characteristic, totals: tuple[int, int]) -> Characteristic:
    columns = []
    for side, total in zip(("events", "others"), totals, strict=True):
        missing = getattr(feature.missing, side)
        present = [getattr(level, side) for level in feature.levels] or [total - missing]
        columns.append(withhold([*present, missing], last_resort=len(present)))
    events, others = columns
    levels = tuple(
        LevelCounts(level=level.level, events=events[i], others=others[i])
        for i, level in enumerate(feature.levels)
    )
    missing = Counts(events=events[-1], others=others[-1])
    return feature.model_copy(update={"levels": levels, "missing": missing})


def _breakdown(breakdown: Breakdown) -> Breakdown:
    last = len(breakdown.groups) - 1 if breakdown.has_blank_group else None
    events = withhold([group.events for group in breakdown.groups], last)
    others = withhold([group.others for group in breakdown.groups], last)
    groups = []
    for group, shown in zip(breakdown.groups, zip(events, others, strict=True), strict=True):
        # At full precision, an interval would give away the count behind it.
        performance = group.performance and {
            metric: coarse(estimate) for metric, estimate in group.performance.items()
        }
        counts = dict(zip(("events", "others"), shown, strict=True))
        groups.append(group.model_copy(update={**counts, "performance": performance}))
    gaps = tuple(g.model_copy(update={"difference": coarse(g.difference)}) for g in breakdown.gaps)
    return breakdown.model_copy(update={"groups": tuple(groups), "gaps": gaps})


def coarse(estimate: Estimate) -> Estimate:
    numbers = estimate.model_dump(exclude={"reason"}, exclude_none=True)
    return estimate.model_copy(update={key: _two_places(n) for key, n in numbers.items()})


def _two_places(number: float) -> float:
    """A share that is nearly none, or nearly all, stays so: it prints as <1% or >99%."""
    near = round(number, 2) + 0.0
    return min(max(near, 0.002), 0.998) if 0 < number < 1 else near


def _shift(shift: Shift, rows: int) -> Shift:
    features = tuple(
        feature.model_copy(update={"outside": _alone(feature.outside, rows)})
        for feature in shift.features
    )
    return shift.model_copy(update={"features": features, "outside": _alone(shift.outside, rows)})
