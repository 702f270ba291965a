"""Nearest-neighbour search: the main cost of resampling a large table."""

import numpy as np
from numba import njit
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from reportgen.data.cohort import Floats, Integers

# Searching all pairs is quadratic, so a larger table is first cut into blocks of similar rows.
EXACT_LIMIT = 200_000
# A tile of distances stays in the processor's cache between being written and being read.
TILE_ROWS, TILE_COLUMNS = 256, 512
Singles = NDArray[np.float32]


def nearest(points: Floats, count: int, queries: Floats | None = None) -> Integers:
    """Each query's nearest points, nearest first. Without queries, each point's nearest others."""
    if len(points) > EXACT_LIMIT:
        return _nearest_in_halves(points, count, queries)
    # One product gives squared distances: (x, |x|², 1) · (-2y, 1, |y|²).
    asking = points if queries is None else queries
    left = np.column_stack([asking, (asking**2).sum(axis=1), np.ones(len(asking))])
    right = np.column_stack([-2 * points, np.ones(len(points)), (points**2).sum(axis=1)])
    left, right = (np.ascontiguousarray(side, np.float32) for side in (left, right))
    distance = np.full((len(asking), count), np.inf, np.float32)
    found = np.zeros((len(asking), count), np.intp)
    _search(left, right, queries is None, distance, found)
    return found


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
def _search(
    left: Singles, right: Singles, mutual: bool, distance: Singles, found: Integers
) -> None:
    """With `mutual`, queries and points are the same rows, and each pair is visited once."""
    worst = distance[:, -1].copy()
    unused = np.full(TILE_COLUMNS, -np.inf, np.float32)
    for top in range(0, len(left), TILE_ROWS):
        for start in range(top if mutual else 0, len(right), TILE_COLUMNS):
            tile = np.dot(left[top : top + TILE_ROWS], right[start : start + TILE_COLUMNS].T)
            theirs = worst[start:] if mutual else unused
            for offset in range(len(tile)):
                row, values = top + offset, tile[offset]
                # This loop has no branch, so it vectorises, and most rows stop after it.
                mine, closer = worst[row], False
                for column in range(len(values)):
                    closer |= (values[column] < mine) | (values[column] < theirs[column])
                if not closer:
                    continue
                for column in range(max(row + 1 - start, 0) if mutual else 0, len(values)):
                    value = values[column]
                    if value < mine:
                        _insert(distance, found, row, value, start + column)
                        mine = worst[row] = distance[row, -1]
                    if value < theirs[column]:
                        _insert(distance, found, start + column, value, row)
                        theirs[column] = distance[start + column, -1]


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
