"""Accumulated local effects (Apley and Zhu 2020): each patient moves only within their own bin."""

from dataclasses import dataclass

import numpy as np

from reportgen.data.cohort import Feature, Flags, Floats, Integers
from reportgen.engine.explain.probing import risks_of_variants
from reportgen.engine.explain.values import safe_grid
from reportgen.engine.model import Model

BINS, MOST_LEVELS = 12, 8


@dataclass(frozen=True)
class Axis:
    column: int
    grid: Floats
    # Each row's place along the grid, counted in steps. NaN if it is blank or off the grid.
    place: Floats

    @property
    def inside(self) -> Flags:
        return ~np.isnan(self.place)

    def bins(self, rows: Flags) -> Integers:
        return np.maximum(np.ceil(self.place[rows]).astype(np.intp) - 1, 0)

    def ends(self, rows: Flags) -> Floats:
        return self.grid[self.bins(rows)[:, None] + np.arange(2)]


def lay_axis(feature: Feature, column: int, values: Floats, risk: Floats) -> Axis | None:
    """Categories go in order of their mean risk. None if there are not two points to show."""
    grid = safe_grid(feature, values, BINS)
    if len(grid) < 2:
        return None
    if feature.kind == "categorical":
        common = sorted(grid, key=lambda code: -(values == code).sum())[:MOST_LEVELS]
        grid = np.array(sorted(common, key=lambda code: risk[values == code].mean()))
    if feature.kind == "numeric":
        place = np.interp(values, grid, np.arange(len(grid)), left=np.nan, right=np.nan)
    else:
        matches = values[:, None] == grid
        place = np.where(matches.any(axis=1), matches.argmax(axis=1), np.nan)
    return None if np.isnan(place).all() else Axis(column, grid, place)


def local_steps(model: Model, rows: Floats, axis: Axis) -> Floats:
    """For each row on the grid, the change in risk across its bin."""
    ends = axis.ends(axis.inside)[:, :, None]
    risks = risks_of_variants(model, rows[axis.inside], np.array([axis.column]), ends)
    return risks[:, 1] - risks[:, 0]


def accumulate(axis: Axis, steps: Floats, weights: Floats | Integers | None = None) -> Floats:
    """The effect at each point of the grid, centred on the patients."""
    bins, size = axis.bins(axis.inside), len(axis.grid) - 1
    weights = np.ones(len(steps)) if weights is None else weights
    means = np.bincount(bins, steps * weights, size) / np.bincount(bins, weights, size).clip(min=1)
    curve = np.concatenate([[0], means.cumsum()])
    at_patients = np.interp(axis.place[axis.inside], np.arange(size + 1), curve)
    return curve - at_patients @ weights / max(weights.sum(), 1)


def interaction_strength(model: Model, rows: Floats, first: Axis, second: Axis) -> float:
    """The root mean square, over patients, of what the pair does beyond its two main effects."""
    inside = first.inside & second.inside
    if not inside.any():
        return 0.0
    corners = np.stack(
        [first.ends(inside)[:, [0, 0, 1, 1]], second.ends(inside)[:, [0, 1, 0, 1]]], axis=2
    )
    columns = np.array([first.column, second.column])
    twists = risks_of_variants(model, rows[inside], columns, corners) @ np.array([1, -1, -1, 1])
    totals, counts = np.zeros((2, len(first.grid), len(second.grid)))
    cells = first.bins(inside) + 1, second.bins(inside) + 1
    np.add.at(totals, cells, twists)
    np.add.at(counts, cells, 1)
    surface = (totals / counts.clip(min=1)).cumsum(axis=0).cumsum(axis=1)
    down, across = (axis.place[inside].round().astype(np.intp) for axis in (first, second))
    main = np.hstack([np.eye(len(first.grid))[down], np.eye(len(second.grid))[across]])
    joint = surface[down, across]
    return float(np.sqrt(np.mean((joint - main @ np.linalg.lstsq(main, joint)[0]) ** 2)))
