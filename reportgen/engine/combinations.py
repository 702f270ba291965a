"""Which combinations of tests to refit, and what each adds to each test's Shapley share.

A combination is an integer whose bits are its tests.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate, combinations, pairwise

import numpy as np

from reportgen.data.cohort import Floats


def members(mask: int) -> list[int]:
    return [test for test in range(mask.bit_length()) if mask >> test & 1]


@dataclass(frozen=True)
class Plan:
    """A test's share is the sum, over combinations, of its weight times their value."""

    weights: dict[int, Floats]
    # The orders of adding tests that stand in for all orders. Empty when the plan is exact.
    orders: list[list[int]]

    def sampling_variance(self, value: dict[int, float], test: int) -> float:
        """What trying only some orders adds to the variance of a test's share."""
        if len(self.orders) < 2:
            return 0.0
        before = [sum(1 << t for t in order[: order.index(test)]) for order in self.orders]
        gains = [value[mask | 1 << test] - value.get(mask, 0.0) for mask in before]
        return float(np.var(gains, ddof=1)) / len(gains)


def exact_plan(tests: int) -> Plan:
    def weight(others: int) -> float:
        return 1 / (tests * math.comb(tests - 1, others)) if others < tests else 0.0

    weights = {}
    for mask in range(1, 1 << tests):
        size = mask.bit_count()
        weights[mask] = np.full(tests, -weight(size))
        weights[mask][members(mask)] = weight(size - 1)
    return Plan(weights, [])


def sampled_plan(tests: int, budget: int, random: np.random.Generator) -> Plan:
    """Random orders, each with its reverse."""
    forward = [random.permutation(tests).tolist() for _ in range(max(budget // (2 * tests), 1))]
    orders = forward + [order[::-1] for order in forward]
    weights: dict[int, Floats] = defaultdict(lambda: np.zeros(tests))
    for order in orders:
        chain = pairwise(accumulate((1 << test for test in order), initial=0))
        for test, (without, with_it) in zip(order, chain, strict=True):
            weights[with_it][test] += 1 / len(orders)
            weights[without][test] -= 1 / len(orders)
    del weights[0]
    return Plan(dict(weights), orders)


def pair_contexts(tests: int) -> dict[tuple[int, int], tuple[int, int]]:
    """For each pair, the two backgrounds it is judged on: no other test, and every other test."""
    everything = (1 << tests) - 1
    return {(a, b): (0, everything ^ (1 << a | 1 << b)) for a, b in combinations(range(tests), 2)}


def frontier(cost: dict[int, float], value: dict[int, float]) -> list[int]:
    """The combinations that no other matches for the same cost or less, cheapest first."""
    best: list[int] = []
    for mask in sorted(value, key=lambda mask: (cost[mask], -value[mask], mask.bit_count())):
        if not best or value[mask] > value[best[-1]]:
            best.append(mask)
    return best
