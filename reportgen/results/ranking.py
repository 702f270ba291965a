"""What a model relies on."""

from typing import Literal

from reportgen.results.base import Judgement, Result
from reportgen.results.workflow import ShapleyMethod

SecondScore = Literal["impurity", "coefficient", "permutation"]


class Share(Result):
    """A share of all importance, with its 10th and 90th percentiles over folds."""

    value: float
    low: float
    high: float


class RankedFeature(Result):
    name: str
    shapley: float  # the mean absolute Shapley value, in units of risk
    impurity: float  # the share of the second score
    shapley_share: Share
    impurity_share: Share
    impurity_rank: int
    holds_rank: float
    above_next: bool  # shown, by a paired interval, to rank above the next feature
    direction: Literal["raises", "lowers", "mixed", "unclear", "by_category", "unused"]
    highest_level: str | None = None
    lowest_level: str | None = None


class Score(Result):
    name: str
    shapley: float


class ExpectationCheck(Result):
    """The study's expectation of the same position, held against one ranking."""

    status: Judgement | Literal["not_applicable"]


class BriefRanking(Result):
    """The leading features of a refit, most important first."""

    features: tuple[Score, ...]
    total: float
    first_by_impurity: str | None
    expectations: tuple[ExpectationCheck, ...]


class Ranking(Result):
    features: tuple[RankedFeature, ...]
    second_score: SecondScore
    method: ShapleyMethod
    explained_rows: int  # per fold
    background_rows: int
    disagreements: tuple[str, ...]
    expectations: tuple[ExpectationCheck, ...]
    dominant: str | None = None
    without_dominant: tuple[RankedFeature, ...] = ()

    @property
    def used(self) -> tuple[RankedFeature, ...]:
        return tuple(feature for feature in self.features if feature.direction != "unused")
