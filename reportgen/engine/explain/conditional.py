"""Shapley values that are true to the data, by nearest-neighbour weighting.

A generated row takes a coalition's values from the explained patient and the rest from a background
patient. Its weight is its density over that of the filled-in part alone, both judged from the mean
distance to the nearest real rows. docs/explanations.md gives the measured errors.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reportgen.data.cohort import Flags, Floats
from reportgen.engine.explain.space import NEIGHBOURS, Space, mean_distance

# Weights are flattened until they leave at least this many effective background rows.
FEWEST_EFFECTIVE = 5
SMALLEST_DISTANCE = 1e-6


@dataclass(frozen=True)
class Attributions:
    """Values are rows × players: the space's columns, then any others together as one."""

    independent: Floats
    conditional: Floats
    remoteness: Floats  # rows × generated rows
    real_remoteness: Floats
    effective_rows: float


def conditional_shapley(
    risk: Callable[[Floats], Floats],
    rows: Floats,
    background: Floats,
    space: Space,
    orders: int,
    random: np.random.Generator,
    neighbours: int = NEIGHBOURS,
) -> Attributions:
    """Each row walks its own random orders of the players, and their reverses."""
    player = np.full(rows.shape[1], len(space.columns))
    player[space.columns] = np.arange(len(space.columns))
    players, weigher = int(player.max()) + 1, _Weigher(space, background, random, neighbours)
    base = risk(background).mean()
    values, remoteness, effective = np.zeros((2, len(rows), players)), [], []
    for number, (row, own) in enumerate(zip(rows, risk(rows), strict=True)):
        turns = random.random((orders // 2, players)).argsort(axis=1)
        turns = np.vstack([turns, players - 1 - turns])
        chains = turns[:, None, :] < np.arange(1, players)[:, None]
        coalitions, step = np.unique(chains.reshape(-1, players), axis=0, return_inverse=True)
        generated = np.where(coalitions[:, None, player], row, background)
        risks = risk(generated.reshape(-1, len(row))).reshape(len(coalitions), -1)
        weights, distances = weigher.weigh(row, coalitions[:, : len(space.columns)])
        for kind, worth in enumerate((risks.mean(axis=1), (risks * weights).sum(axis=1))):
            walked = worth[step].reshape(len(turns), -1)
            gains = np.diff(walked, axis=1, prepend=base, append=own)
            values[kind, number] = np.take_along_axis(gains, turns, axis=1).mean(axis=0)
        remoteness.append(distances[step].ravel())
        effective.append(_effective_size(weights)[step])
    real = mean_distance(weigher.points, neighbours=neighbours, queries=None)
    return Attributions(*values, np.array(remoteness), real, float(np.median(effective)))


class _Weigher:
    def __init__(
        self, space: Space, background: Floats, random: np.random.Generator, neighbours: int
    ) -> None:
        self.space, self.neighbours = space, neighbours
        self.points, self.background = (
            space.loosened(random),
            space.place(background[:, space.columns]),
        )
        self._filled_in: dict[bytes, Floats] = {}

    def weigh(self, row: Floats, coalitions: Flags) -> tuple[Floats, Floats]:
        """Coalitions × background: the weights, and the generated rows' mean distances."""
        own = self.space.place(row[None, self.space.columns])
        generated = np.where(coalitions[:, None, self.space.owners], own, self.background)
        distances = self._distance(self.points, generated.reshape(-1, own.shape[1]))
        distances = distances.reshape(len(coalitions), -1)
        ratio = -coalitions.shape[1] * np.log(distances)
        ratio -= [self._log_density_filled_in(coalition) for coalition in coalitions]
        return _tempered(ratio), distances

    def _log_density_filled_in(self, coalition: Flags) -> Floats:
        if coalition.all():
            return np.zeros(len(self.background))
        if (key := coalition.tobytes()) not in self._filled_in:
            axes = ~coalition[self.space.owners]
            distances = self._distance(self.points[:, axes], self.background[:, axes])
            self._filled_in[key] = -(~coalition).sum() * np.log(distances)
        return self._filled_in[key]

    def _distance(self, points: Floats, queries: Floats) -> Floats:
        return mean_distance(points, queries, self.neighbours).clip(min=SMALLEST_DISTANCE)


def _tempered(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    fewest = min(FEWEST_EFFECTIVE, weights.shape[1] / 2)
    for _ in range(20):
        if not (narrow := _effective_size(weights) < fewest).any():
            break
        weights[narrow] **= 0.8
    return weights / weights.sum(axis=1, keepdims=True)


def _effective_size(weights: Floats) -> Floats:
    return weights.sum(axis=1) ** 2 / (weights**2).sum(axis=1)
