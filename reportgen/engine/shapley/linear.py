"""Shapley values of a logistic model's risk, which unlike its log-odds is not additive."""

import numpy as np
from numba import njit

from reportgen.data.cohort import Floats, Integers

# Odds are multiplied rather than exponentiated anew, and must stay within floating point.
LARGEST_TERM = 200


def logistic_shapley(
    terms: Floats, background_terms: Floats, intercept: float, seed: int
) -> Floats:
    """From each feature's term in the log-odds. Unbiased, and the values add up exactly.

    Each background row is turned into the explained rows one feature at a time, in a random order
    and in its reverse.
    """
    middle = np.median(background_terms, axis=0)
    against, background_against = (
        np.exp(np.clip(middle - part, -LARGEST_TERM, LARGEST_TERM))
        for part in (terms, background_terms)
    )
    start = np.exp(np.clip(-background_terms.sum(axis=1) - intercept, -600, 600))
    orders = np.random.default_rng(seed).random(background_terms.shape).argsort(axis=1)
    values = np.zeros(terms.shape[::-1])
    _walk(np.ascontiguousarray(against.T), 1 / background_against, start, orders, values)
    return values.T / (2 * len(start))


@njit(cache=True, nogil=True, error_model="numpy")
def _walk(against: Floats, undo: Floats, start: Floats, orders: Integers, result: Floats) -> None:
    width, rows = against.shape
    odds, risk = np.empty(rows), np.empty(rows)
    for base in range(len(start)):
        for backwards in range(2):
            odds[:], risk[:] = start[base], 1 / (1 + start[base])
            for step in range(width):
                column = orders[base, width - 1 - step if backwards else step]
                factor, own, credit = undo[base, column], against[column], result[column]
                for row in range(rows):
                    odds[row] *= own[row] * factor
                    moved = 1 / (1 + odds[row])
                    credit[row] += moved - risk[row]
                    risk[row] = moved
