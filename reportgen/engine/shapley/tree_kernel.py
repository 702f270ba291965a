"""Exact interventional Shapley values for trees.

A hybrid of an explained row and a background row reaches a leaf if `a` features on the path come
from the row and `b` from the background. Such a leaf credits each of the first with
(a-1)! b! / (a+b)! of its value, and debits each of the second with a! (b-1)! / (a+b)!. Each tree
is walked once per explained row, carrying the background rows as the bits of two words.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from numba import njit, uint64
from numba.extending import intrinsic

from reportgen.data.cohort import Floats, Integers
from reportgen.engine.shapley.trees import Trees

BITS = 128
FREE, FROM_ROW, FROM_BACKGROUND = 0, 1, 2


def tree_shapley(
    trees: Trees,
    rows: Floats,
    background: Floats,
    owners: Integers,
    players: int,
    scale: Floats | None = None,
) -> Floats:
    """Rows × players. The inputs that have one owner play as one.

    `scale`, rows × background, weights each pair: it turns log-odds into risk.
    """
    rows, background = (
        np.ascontiguousarray(np.asarray(part, trees.precision), np.float64)
        for part in (rows, background)
    )
    longest_path = min(rows.shape[1], int(np.diff(trees.starts).max()) // 2)
    weights = _leaf_weights(1 << longest_path.bit_length())
    values = np.zeros((len(rows), players))
    nodes = *trees.nodes, owners.astype(np.int32)[trees.nodes.feature.clip(min=0)]
    for start in range(0, len(background), BITS):
        chunk = slice(start, start + BITS)
        pairs = np.empty((0, 0)) if scale is None else np.ascontiguousarray(scale[:, chunk])
        _walk(*nodes, trees.starts, rows, background[chunk], pairs, weights, values)
    return values / len(background)


@cache
def _leaf_weights(size: int) -> Floats:
    """[a, b] is (a-1)! b! / (a+b)!, and zero where a is zero."""
    log_factorial = np.array([math.lgamma(number + 1) for number in range(2 * size + 1)])
    a, b = np.arange(size + 1)[:, None], np.arange(size + 1)
    logs = log_factorial[np.maximum(a - 1, 0)] + log_factorial[b] - log_factorial[a + b]
    return np.exp(logs) * (a > 0)


@intrinsic
def _count_bits(context: Any, word: Any) -> Any:
    return uint64(uint64), lambda context, builder, signature, words: builder.ctpop(words[0])


@njit(cache=True, nogil=True)
def _background_bits(
    left: Any, feature: Any, threshold: Any, blank_goes_left: Any, columns: Floats
) -> Any:
    """For each split, the background rows that go left."""
    bits = np.zeros((len(left), 2), np.uint64)
    for node in range(len(left)):
        if left[node] >= 0:
            limit, blank, values = threshold[node], blank_goes_left[node], columns[feature[node]]
            for half in range(2):
                word = uint64(0)
                for bit in range(min(64, len(values) - 64 * half)):
                    value = values[64 * half + bit]
                    word |= uint64((value <= limit) | (blank & (value != value))) << uint64(bit)
                bits[node, half] = word
    return bits


@njit(cache=True, nogil=True)
def _byte_sums(weights: Floats, sums: Floats) -> None:
    """The total weight of every subset of each eight background rows."""
    for byte in range((len(weights) + 7) // 8):
        for bit in range(min(8, len(weights) - 8 * byte)):
            for subset in range(1 << bit):
                sums[byte, subset + (1 << bit)] = sums[byte, subset] + weights[8 * byte + bit]


@njit(cache=True, nogil=True)
def _walk(
    left: Any,
    right: Any,
    feature: Any,
    threshold: Any,
    blank_goes_left: Any,
    value: Any,
    player: Any,
    starts: Any,
    rows: Floats,
    background: Floats,
    scale: Floats,
    weights: Floats,
    result: Floats,
) -> None:
    goes_left = _background_bits(left, feature, threshold, blank_goes_left, background.T.copy())
    everyone = np.zeros(2, np.uint64)
    for bit in range(len(background)):
        everyone[bit // 64] |= uint64(1) << uint64(bit % 64)
    # Work still to do: a node, the feature that it claims and for which side, and its rows.
    depth = 2 * np.diff(starts).max() + 4
    todo, todo_rows = np.empty((depth, 3), np.int32), np.empty((depth, 2), np.uint64)
    source = np.zeros(result.shape[1], np.int8)
    scaled, sums = len(scale) > 0, np.zeros((16, 256))
    # A few trees at a time stay in the processor's cache while all the rows pass through them.
    batch = len(starts) if scaled else 4
    for first in range(0, len(starts) - 1, batch):
        for row in range(len(rows)):
            if scaled:
                _byte_sums(scale[row], sums)
            for root in starts[first : min(first + batch, len(starts) - 1)]:
                # Running totals over the leaves so far: a claim gets what accrues while it holds.
                credit = debit = 0.0
                a = b = 0
                todo[0, 0], todo[0, 2] = root, FREE
                todo_rows[0, 0], todo_rows[0, 1] = everyone[0], everyone[1]
                top = 1
                while top:
                    top -= 1
                    node, claimed, side = todo[top, 0], todo[top, 1], todo[top, 2]
                    low, high = todo_rows[top, 0], todo_rows[top, 1]
                    if side != FREE:
                        step = 1 if node >= 0 else -1
                        result[row, claimed] -= step * (credit if side == FROM_ROW else -debit)
                        a += step * (side == FROM_ROW)
                        b += step * (side == FROM_BACKGROUND)
                        if node < 0:
                            source[claimed] = FREE
                            continue
                        # The entry stays, as the marker that releases the claim.
                        source[claimed], todo[top, 0] = side, -1
                        top += 1
                    while left[node] >= 0:
                        own, owner = rows[row, feature[node]], player[node]
                        is_left = (own <= threshold[node]) | (blank_goes_left[node] & (own != own))
                        near = root + (left[node] if is_left else right[node])
                        flip = uint64(0) - uint64(is_left)
                        away_low = low & (goes_left[node, 0] ^ flip)
                        away_high = high & (goes_left[node, 1] ^ flip)
                        held = source[owner]
                        if held != FROM_ROW and (away_low | away_high):
                            todo[top, 0] = root + (right[node] if is_left else left[node])
                            todo[top, 1] = owner
                            todo[top, 2] = FROM_BACKGROUND if held == FREE else FREE
                            todo_rows[top, 0], todo_rows[top, 1] = away_low, away_high
                            top += 1
                            if held == FREE:
                                todo[top, 0], todo[top, 1], todo[top, 2] = near, owner, FROM_ROW
                                todo_rows[top, 0], todo_rows[top, 1] = away_low, away_high
                                top += 1
                            low, high = low ^ away_low, high ^ away_high
                            if not (low | high):
                                break
                        node = near
                    if low | high:
                        mass = float(_count_bits(low) + _count_bits(high))
                        if scaled:
                            mass = 0.0
                            for byte in range(8):
                                shift = uint64(8 * byte)
                                mass += sums[byte, (low >> shift) & uint64(255)]
                                mass += sums[8 + byte, (high >> shift) & uint64(255)]
                        credit += mass * value[node] * weights[a, b]
                        debit += mass * value[node] * weights[b, a]
