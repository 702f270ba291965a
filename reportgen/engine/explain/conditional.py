"""Shapley values that are true to the data, by nearest-neighbour weighting.

A generated row takes a coalition's values from the explained patient and the rest from a background
patient. Its weight is its density over that of the filled-in part alone, both judged from the mean
distance to the nearest real rows. Shapley values are linear in the game, so only the difference
that the weights make is estimated here. docs/explanations.md gives the measured errors.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from reportgen.data.cohort import Flags, Floats
from reportgen.engine.explain.space import Space, mean_distance

NEIGHBOURS = 20
# Every coalition of up to six players; beyond that, the most telling ones and a sample of the rest.
MOST_COALITIONS = 62
# Weights are flattened until they leave at least this many effective background rows.
FEWEST_EFFECTIVE = 5
SMALLEST_DISTANCE = 1e-6


@dataclass(frozen=True)
class Reweighting:
    shift: Floats  # rows × the space's columns: conditional less ordinary values
    coalitions: int
    effective_rows: float


def reweight_shapley(
    risk: Callable[[Floats], Floats],
    rows: Floats,
    background: Floats,
    space: Space,
    random: np.random.Generator,
    neighbours: int = NEIGHBOURS,
) -> Reweighting:
    """Rows hold only the space's columns. `risk` scores rows × background × columns."""
    coalitions, kernel = choose_coalitions(rows.shape[1], random)
    points, own, filling = space.loosened(random), space.place(rows), space.place(background)
    differences, effective = [], []
    for coalition in coalitions:
        whole, part = _distances(points, own, filling, coalition[space.owners], neighbours)
        weights = _tempered(log_weights(whole, part, coalition, neighbours))
        risks = risk(np.where(coalition, rows[:, None], background))
        differences.append((risks * weights).sum(axis=1) - risks.mean(axis=1))
        effective.append(_effective_size(weights))
    shift = _share_out(coalitions, kernel, np.array(differences))
    return Reweighting(shift, len(coalitions), float(np.median(effective)))


def choose_coalitions(players: int, random: np.random.Generator) -> tuple[Flags, Floats]:
    """Coalitions with their complements, and their weights under the Shapley kernel."""
    # Each pair is stood for by the one that leaves out the last player.
    halves = [c for size in range(1, players) for c in combinations(range(players - 1), size)]
    members = np.array([np.isin(np.arange(players), half) for half in halves])
    smaller = np.minimum(members.sum(axis=1), (~members).sum(axis=1))
    stratum_weight = np.where(2 * smaller == players, 1, 2) / (smaller * (players - smaller))
    chance = stratum_weight / np.bincount(smaller)[smaller]
    priority = np.where(smaller == 1, 0, random.exponential(size=len(members)) / chance)
    kept = np.argsort(priority, kind="stable")[: MOST_COALITIONS // 2]
    kernel = stratum_weight[kept] / np.bincount(smaller[kept])[smaller[kept]]
    return np.vstack([members[kept], ~members[kept]]), np.tile(kernel, 2)


def _share_out(coalitions: Flags, kernel: Floats, worths: Floats) -> Floats:
    """Shapley values by weighted least squares, for games worth nothing to all the players."""
    sizes, root = coalitions.sum(axis=1, keepdims=True), np.sqrt(kernel)[:, None]
    # What size alone adds is no one player's, but an uneven sample would credit it to some.
    peers = (sizes == sizes.T) / (sizes == sizes.T).sum(axis=1, keepdims=True)
    centred = coalitions - peers @ coalitions
    return np.linalg.lstsq(centred * root, worths * root, rcond=1e-9)[0].T


def _distances(
    points: Floats, own: Floats, filling: Floats, known: Flags, neighbours: int
) -> tuple[Floats, Floats]:
    """Of each generated row, and of each filled-in part. Repeated parts are searched once."""
    heads, head = np.unique(own[:, known], axis=0, return_inverse=True)
    tails, tail = np.unique(filling[:, ~known], axis=0, return_inverse=True)
    generated = np.empty((len(heads), len(tails), len(known)))
    generated[:, :, known], generated[:, :, ~known] = heads[:, None], tails
    whole = mean_distance(points, generated.reshape(-1, len(known)), neighbours)
    whole = whole.reshape(len(heads), -1)[np.ix_(head, tail)]
    part = mean_distance(points[:, ~known], tails, neighbours)[tail]
    return whole.clip(min=SMALLEST_DISTANCE), part.clip(min=SMALLEST_DISTANCE)


def log_weights(whole: Floats, part: Floats, coalition: Flags, neighbours: int) -> Floats:
    """From the mean distances of the generated rows, and of their filled-in parts."""
    ratio = (~coalition).sum() * np.log(part) - len(coalition) * np.log(whole)
    # A log density from k neighbours varies by 1/k by chance: that much spread is taken out.
    spread = ratio.var(axis=1, keepdims=True) * neighbours
    return ratio * (1 - 1 / spread.clip(min=1))


def _tempered(logs: Floats) -> Floats:
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    fewest = min(FEWEST_EFFECTIVE, weights.shape[1] / 2)
    for _ in range(20):
        if not (narrow := _effective_size(weights) < fewest).any():
            break
        weights[narrow] **= 0.8
    return weights / weights.sum(axis=1, keepdims=True)


def _effective_size(weights: Floats) -> Floats:
    return weights.sum(axis=1) ** 2 / (weights**2).sum(axis=1)
