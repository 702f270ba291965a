"""Refits on combinations of tests."""

from reportgen.results.base import Estimate, Result
from reportgen.results.performance import GoalsStatus, Headline


class Obtainable(Result):
    """What is obtained together: a group of the study's, or a top feature."""

    name: str
    label: str
    features: tuple[str, ...]
    cost: float | None
    # Its Shapley share of AUROC above 0.5.
    worth: Estimate


class Combination(Result):
    groups: tuple[str, ...]
    cost: float
    performance: Headline
    goals: GoalsStatus | None
    beats_chance: bool  # allowing for every combination that was tried
    on_frontier: bool
    top_features: tuple[str, ...]


class StandIn(Result):
    """Two tests, each of which adds less once the other is there."""

    first: str
    second: str
    overlap: Estimate


class Advice(Result):
    """What still holds after allowing for having picked the best of many."""

    setting: str
    cheapest: tuple[str, ...] | None
    next_test: str | None
    next_test_gain: Estimate | None


class Subsets(Result):
    tests: tuple[Obtainable, ...]
    combinations: tuple[Combination, ...]
    possible: int
    has_costs: bool  # if not, a combination's cost is its number of tests
    stand_ins: tuple[StandIn, ...]
    advice: tuple[Advice, ...]
    cheapest: tuple[str, ...] | None

    @property
    def exhaustive(self) -> bool:
        return len(self.combinations) == self.possible
