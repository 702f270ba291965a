"""Nearest-neighbour search: the main cost of resampling a large table."""

import numpy as np
from numba import njit
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from reportgen.data.cohort import Floats, Integers

# With many columns an exact search nears all pairs, so a larger table is first cut into blocks.
EXACT_LIMIT = 200_000
# The distances between two cells stay in the processor's cache between being written and read.
CELL_ROWS, SAMPLED_ROWS = 512, 256
Singles = NDArray[np.float32]


def nearest(points: Floats, count: int, queries: Floats | None = None) -> Integers:
    """Each query's nearest points, nearest first. Without queries, each point's nearest others."""
    if len(points) > EXACT_LIMIT:
        return _nearest_in_halves(points, count, queries)
    order, starts = _cells(points)
    points = points[order]
    if queries is None:
        asking, asked, asked_starts = points, order, starts
    else:
        asked, asked_starts = _cells(queries)
        asking = queries[asked]
    # One product gives squared distances: (x, |x|², 1) · (-2y, 1, |y|²).
    left = np.column_stack([asking, (asking**2).sum(axis=1), np.ones(len(asking))])
    right = np.column_stack([-2 * points, np.ones(len(points)), (points**2).sum(axis=1)])
    boxes = (edge.reduceat(points, starts[:-1]).T for edge in (np.minimum, np.maximum))
    singles = [np.ascontiguousarray(part, np.float32) for part in (left, right, *boxes)]
    found = np.empty((len(asking), count), np.intp)
    found[asked] = order[_search(*singles, asked_starts, starts, queries is None, count)]
    return found


def _cells(points: Floats) -> tuple[Integers, Integers]:
    """The rows in an order that keeps close ones together, and where each cell of them starts."""
    cells, todo = [], [np.arange(len(points))]
    while todo:
        if len(rows := todo.pop()) <= CELL_ROWS:
            cells.append(rows)
            continue
        # Cut at the mean of the column whose two sides lie furthest apart, such as a yes/no.
        sample = points[rows[:: len(rows) // SAMPLED_ROWS]]
        means = sample.mean(axis=0)
        column = np.abs(sample - means).sum(axis=0).argmax()
        above = points[rows, column] > means[column]
        todo += (rows[above], rows[~above]) if 0 < above.mean() < 1 else np.array_split(rows, 2)
    return np.concatenate(cells), np.cumsum([0, *map(len, cells)])


def _nearest_in_halves(points: Floats, count: int, queries: Floats | None) -> Integers:
    sample = points[:: len(points) // 5000]
    widest = np.linalg.svd(sample - sample.mean(axis=0), full_matrices=False)[2][0]
    position = points @ widest
    halves = np.array_split(np.argsort(position, kind="stable"), 2)
    found = np.empty((len(points if queries is None else queries), count), np.intp)
    for is_upper, half in enumerate(halves):
        if queries is None:
            found[half] = half[nearest(points[half], count)]
        else:
            side = (queries @ widest >= position[halves[1][0]]) == is_upper
            found[side] = half[nearest(points[half], count, queries[side])]
    return found


@njit(cache=True, nogil=True, inline="always")
def _insert(distance: Singles, found: Integers, row: int, value: float, point: int) -> None:
    place = distance.shape[1] - 1
    while place > 0 and distance[row, place - 1] > value:
        distance[row, place], found[row, place] = distance[row, place - 1], found[row, place - 1]
        place -= 1
    distance[row, place], found[row, place] = value, point


@njit(cache=True, nogil=True)
def _distances_to_boxes(rows: Singles, lows: Singles, highs: Singles) -> Singles:
    """Rows × cells, squared. No point of a cell is nearer than the box around it."""
    floors = np.zeros((len(rows), lows.shape[1]), np.float32)
    for row in range(len(rows)):
        own = floors[row]
        for column in range(len(lows)):
            value, low, high = rows[row, column], lows[column], highs[column]
            for cell in range(len(own)):
                gap = max(low[cell] - value, value - high[cell], np.float32(0))
                own[cell] += gap * gap
    return floors


@njit(cache=True, nogil=True)
def _search(
    left: Singles,
    right: Singles,
    lows: Singles,
    highs: Singles,
    tops: Integers,
    starts: Integers,
    same_rows: bool,
    count: int,
) -> Integers:
    """Each cell of queries visits the nearest cells first, with the rows that could still gain."""
    distance = np.full((len(left), count), np.inf, np.float32)
    found = np.zeros((len(left), count), np.intp)
    for own in range(len(tops) - 1):
        top, end = tops[own], tops[own + 1]
        floors = _distances_to_boxes(left[top:end], lows, highs)
        for cell in np.argsort(floors.sum(axis=0)):
            rows = top + np.flatnonzero(floors[:, cell] < distance[top:end, -1])
            if not len(rows):
                continue
            start = starts[cell]
            tile = np.dot(left[rows], right[start : starts[cell + 1]].T)
            for offset, row in enumerate(rows):
                values, worst, closer = tile[offset], distance[row, -1], False
                # This loop has no branch, so it vectorises, and most rows stop after it.
                for column in range(len(values)):
                    closer |= values[column] < worst
                for column in range(len(values) if closer else 0):
                    if values[column] < worst and not (same_rows and start + column == row):
                        _insert(distance, found, row, values[column], start + column)
                        worst = distance[row, -1]
    return found


class Neighbours(BaseEstimator):
    """`nearest` in the shape that imbalanced-learn's samplers accept."""

    def __init__(self, n_neighbors: int) -> None:
        self.n_neighbors = n_neighbors

    def fit(self, points: Floats) -> "Neighbours":
        self.points_ = points
        return self

    def kneighbors(self, queries: Floats, return_distance: bool = False) -> Integers:
        """The samplers ask about fitted points, and expect each to come first in its own list."""
        if queries is not self.points_:
            return nearest(self.points_, self.n_neighbors, queries)
        return np.column_stack([np.arange(len(queries)), nearest(queries, self.n_neighbors - 1)])

    # The samplers look for a method of this name, but never call it.
    kneighbors_graph = kneighbors
