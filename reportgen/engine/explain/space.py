"""Distances between patients, over columns of mixed types."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from reportgen.data.cohort import Feature, Floats, Integers
from reportgen.engine.explain.values import recorded
from reportgen.engine.neighbours import nearest

NEIGHBOURS = 10
# Two categories lie this many standard deviations apart. Rarer levels than these are pooled.
CATEGORY_GAP, MOST_LEVELS = 3.0, 8


class Space:
    """Numbers become normal scores and categories indicators. A blank is the typical value."""

    def __init__(self, features: Sequence[Feature], reference: Floats, columns: Integers) -> None:
        self.columns, self._reference = columns, reference
        self._numeric = [features[column].kind == "numeric" for column in columns]
        self._seen = [np.sort(recorded(reference[:, column])) for column in columns]
        blocks = self._blocks(reference[:, columns])
        # For each axis, its feature's position in `columns`.
        self.owners = np.repeat(np.arange(len(columns)), [block.shape[1] for block in blocks])
        self.points = np.hstack(blocks)

    def place(self, narrow: Floats) -> Floats:
        """The points of rows that hold only this space's columns."""
        return np.hstack(self._blocks(narrow))

    def remoteness(self, narrow: Floats) -> Floats:
        return mean_distance(self.points, self.place(narrow))

    @cached_property
    def own_remoteness(self) -> Floats:
        """Each reference row's mean distance to its nearest others."""
        return mean_distance(self.points)

    def loosened(self, random: np.random.Generator) -> Floats:
        """The points with their ties spread out, so that a common value reads as a dense one."""
        points = self.points.copy()
        for position, column in enumerate(self.columns):
            width = np.ones(len(points))
            if self._numeric[position]:
                _, tie, sizes = np.unique(
                    self._reference[:, column], return_inverse=True, return_counts=True
                )
                width = np.minimum(2 * sizes[tie] / len(points), 1)
            axis = np.flatnonzero(self.owners == position)[-1]
            points[:, axis] += width * random.uniform(-1, 1, len(points))
        return points

    def _blocks(self, narrow: Floats) -> list[Floats]:
        return [
            (_normal_scores if numeric else _indicators)(values, seen)
            for values, seen, numeric in zip(narrow.T, self._seen, self._numeric, strict=True)
        ]


def _normal_scores(values: Floats, seen: Floats) -> Floats:
    filled = np.where(np.isnan(values), seen[len(seen) // 2] if len(seen) else 0, values)
    ranks = (seen.searchsorted(filled) + seen.searchsorted(filled, "right")) / 2
    return ndtri((ranks + 0.5) / (len(seen) + 1))[:, None]


def _indicators(values: Floats, seen: Floats) -> Floats:
    counts = np.bincount(seen.astype(np.intp), minlength=2)
    common = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
    filled = np.where(np.isnan(values), common[0], values)[:, None]
    if len(common) == 2:
        return CATEGORY_GAP * (filled != common[0])
    # The last axis tells no level from another: ties are spread along it.
    return np.pad(CATEGORY_GAP / np.sqrt(2) * (filled == common), ((0, 0), (0, 1)))


def mean_distance(
    points: Floats, queries: Floats | None = None, neighbours: int = NEIGHBOURS
) -> Floats:
    """From each query to its nearest points. Without queries, from each point to its others."""
    found = nearest(points, min(neighbours, len(points) - 1), queries)
    asking, total = points if queries is None else queries, np.zeros(len(found))
    for neighbour in found.T:
        step = points[neighbour] - asking
        total += np.sqrt(np.einsum("ij,ij->i", step, step))
    return total / found.shape[1]
