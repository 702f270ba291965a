"""Shapley values for any model that can predict, from shap's permutation explainer."""

import threading
from collections.abc import Callable

import numpy as np

from reportgen.data.cohort import Floats
from reportgen.study.schema import Shapley

FEWEST_ROWS, FEWEST_BACKGROUND, MOST_PERMUTATIONS = 8, 10, 10
# shap draws from numpy's global generator.
_GLOBAL_RANDOM = threading.Lock()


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
    import shap

    one_order = _predictions_per_pair(rows.shape[1])
    orders = int(np.clip(budget // (one_order * len(rows) * len(background)), 1, MOST_PERMUTATIONS))
    masker = shap.maskers.Independent(background, max_samples=len(background))
    values = []
    with _GLOBAL_RANDOM:
        state = np.random.get_state()
        explainer = shap.PermutationExplainer(risk, masker)
        for row in rows:
            # Seeded by the row itself, so that identical patients get identical values.
            np.random.seed([seed, *np.nan_to_num(row + 0.0, nan=-1).view(np.uint32)])
            explained = explainer(row[None], max_evals=orders * one_order, silent=True)
            values.append(explained.values[0])
        np.random.set_state(state)
    return np.array(values)
