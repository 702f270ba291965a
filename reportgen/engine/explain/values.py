"""Values of a feature that a report may show."""

import numpy as np

from reportgen.data.cohort import Feature, Flags, Floats
from reportgen.engine.disclosure import nameable, rounded, safe_percentile
from reportgen.results.prediction import Value

UNSEEN_LEVEL = "a category not in the data"


def recorded(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def is_whole(values: Floats) -> bool:
    return bool((recorded(values) % 1 == 0).all())


def round_like(numbers: Floats, values: Floats, finer: int = 0) -> Floats:
    """To about a tenth of the values' standard deviation, and to whole numbers if they are."""
    decimals = finer + 1 - int(np.ceil(np.log10(recorded(values).std() or 1) - 0.5))
    coarse = np.round(numbers, min(decimals, 0) if is_whole(values) else decimals)
    return np.array([rounded(number, 6) + 0.0 for number in coarse])


def safe_grid(feature: Feature, values: Floats, steps: int) -> Floats:
    """Ascending rounded quantiles that stop short of the extremes, or the nameable categories."""
    if feature.kind != "numeric":
        return np.flatnonzero(nameable(feature, values)).astype(float)
    present = recorded(values)
    if not (edge := safe_percentile(len(present))):
        return np.empty(0)
    quantiles = np.percentile(present, np.linspace(edge, 100 - edge, steps + 1))
    grid, lowest, highest = round_like(quantiles, present), present.min(), present.max()
    # Coarse rounding can give a value that no one could have, such as a stay of 0 days.
    for finer in range(1, 6):
        if (beyond := (grid < lowest) | (grid > highest)).any():
            grid[beyond] = round_like(quantiles[beyond], present, finer)
    return np.unique(grid)


def shown(feature: Feature, value: float) -> Value:
    if np.isnan(value):
        return None
    if feature.kind == "numeric":
        return float(value)
    return feature.levels[int(value)] if value < len(feature.levels) else UNSEEN_LEVEL


def differs(values: Floats, others: Floats) -> Flags:
    """Two blanks count as equal."""
    return (values != others) & ~(np.isnan(values) & np.isnan(others))


def association(feature: Feature, values: Floats, target: Floats) -> float:
    """From 0 to 1: the size of the correlation, or for categories the correlation ratio."""
    both = ~np.isnan(values) & ~np.isnan(target)
    values, target = values[both], target[both]
    if len(values) < 3 or not np.ptp(values) or np.ptp(target) < 1e-12:
        return 0.0
    if feature.kind != "categorical":
        return abs(float(np.corrcoef(values, target)[0, 1]))
    _, level, sizes = np.unique(values, return_inverse=True, return_counts=True)
    within = np.var(target - (np.bincount(level, target) / sizes)[level]) / np.var(target)
    # Adjusted, as many levels would explain much by luck.
    adjusted = 1 - within * (len(values) - 1) / max(len(values) - len(sizes), 1)
    return float(np.sqrt(max(adjusted, 0))) if len(sizes) < len(values) else 0.0


def within_reach(values: Floats, moves: Floats, lowest: Floats, highest: Floats) -> Floats:
    """Moved, but not further past what has been seen: a count must not fall below zero."""
    return np.clip(values + moves, np.minimum(values, lowest), np.maximum(values, highest))
