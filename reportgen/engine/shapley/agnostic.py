"""Shapley values for any model that can predict, from shap's permutation explainer."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from reportgen.data.cohort import Flags, Floats, Integers
from reportgen.study.schema import Shapley

FEWEST_ROWS, FEWEST_BACKGROUND, MOST_PERMUTATIONS = 8, 10, 10
# Bounds on memory: pairs × features in one game, and cells in one call of the model.
BLOCK, CELLS_AT_ONCE = 1_000_000, 500_000
_SHAP_LOCK = threading.Lock()


def affordable(options: Shapley, rows: int, features: int, folds: int) -> tuple[int, int]:
    """The explained and background rows of one fold that fit the budget of predictions."""
    pairs = options.budget // (folds * _predictions_per_pair(features))
    background = min(options.background, max(pairs // FEWEST_ROWS, FEWEST_BACKGROUND))
    return min(rows, max(pairs // background, FEWEST_ROWS)), background


def _predictions_per_pair(features: int) -> int:
    return 2 * features + 1


def agnostic_shapley(
    risk: Callable[[Floats], Floats], rows: Floats, background: Floats, budget: int, seed: int
) -> Floats:
    """shap plays one game with an output for each pair of a row and a background row.

    So the model gets a few large batches. Each background row deals the features to the players
    anew, so that one permutation of the players averages over many orders of the features.
    """
    width, one_order = rows.shape[1], _predictions_per_pair(rows.shape[1])
    orders = int(np.clip(budget // (one_order * len(rows) * len(background)), 1, MOST_PERMUTATIONS))
    players = np.random.default_rng(seed).random(background.shape).argsort(axis=1)
    values = []
    for block in np.array_split(rows, min(len(rows), len(rows) * background.size // BLOCK + 1)):
        game = partial(_play, risk, block, background, players)
        by_player = _explain(game, width, orders, seed).reshape(width, len(block), -1)
        by_feature = np.take_along_axis(by_player, players.T[:, None], axis=0)
        values.append(by_feature.mean(axis=2).T)
    return np.vstack(values)


def _play(
    risk: Callable[[Floats], Floats],
    rows: Floats,
    background: Floats,
    players: Integers,
    coalitions: Floats,
) -> Floats:
    """Coalitions × pairs: the risk when the coalition's features come from the explained row."""
    from_row = coalitions.astype(bool)[:, players]
    differs = (rows[:, None] != background) & ~(np.isnan(rows)[:, None] & np.isnan(background))
    # A step that swaps a value for an equal one needs no new prediction.
    swapped = (from_row != np.roll(from_row, 1, axis=0)).astype(np.float32)
    is_new = (swapped.swapaxes(0, 1) @ differs.transpose(1, 2, 0)).transpose(1, 2, 0) > 0
    is_new[0] = True
    steps = np.argwhere(is_new)
    batches = np.array_split(steps, len(steps) * rows.shape[1] // CELLS_AT_ONCE + 1)
    risks = [
        risk(np.where(from_row[step, base], rows[row], background[base]))
        for step, row, base in (batch.T for batch in batches)
    ]
    latest = np.maximum.accumulate(np.where(is_new, is_new.cumsum().reshape(is_new.shape) - 1, 0))
    return np.concatenate(risks)[latest].reshape(len(coalitions), -1)


def _explain(game: Callable[[Floats], Floats], width: int, orders: int, seed: int) -> Floats:
    """Players × outputs."""
    import shap

    def coalition(mask: Flags, everyone: Floats) -> tuple[Flags]:
        return (mask[None],)

    with _shap_to_ourselves():
        explainer = shap.PermutationExplainer(game, coalition, seed=seed % 2**32)
        steps = _predictions_per_pair(width)
        return explainer.explain_row(
            np.ones(width),
            max_evals=orders * steps,
            batch_size=steps,
            main_effects=False,
            error_bounds=False,
            outputs=None,
            silent=True,
        )["values"]


@contextmanager
def _shap_to_ourselves() -> Iterator[None]:
    """Restores numpy's global generator, which shap seeds, and spares shap its compiling.

    shap takes seconds in each process to compile a mean over background rows. Our game has one
    row for each coalition, so that mean is a copy.
    """
    from unittest.mock import patch

    from shap.utils import _masked_model

    def copy(means: Floats, last: Floats, outputs: Floats, *_: object) -> None:
        means[:] = outputs

    with _SHAP_LOCK, patch.object(_masked_model, "_build_fixed_output", copy, create=True):
        state = np.random.get_state()
        try:
            yield
        finally:
            np.random.set_state(state)
