"""Performance within parts of the cohort. Sites use the same shape."""

from typing import Literal, get_args

from reportgen.results.base import Estimate, Result

# A measure that rests on fewer patients than this is too few to judge.
FEWEST_TO_JUDGE, TOO_FEW = 20, "too few to judge"
# The most serious gap first.
SubgroupMetric = Literal["sensitivity", "auroc", "observed_expected", "specificity"]
METRICS: tuple[SubgroupMetric, ...] = get_args(SubgroupMetric)


class Subgroup(Result):
    level: str
    events: int | None  # patients, not rows; None once withheld
    others: int | None
    performance: dict[SubgroupMetric, Estimate] | None  # None where too few for any measure

    @property
    def is_judged(self) -> bool:
        return bool(self.performance and self.performance["auroc"].value is not None)


class Gap(Result):
    """A group against everyone else, in an interval that allows for all the comparisons made."""

    level: str
    metric: SubgroupMetric
    difference: Estimate
    is_worse: bool

    @property
    def precedence(self) -> tuple[bool, int, float]:
        """Sorts harm first, then by measure, then the widest."""
        return not self.is_worse, METRICS.index(self.metric), -abs(self.difference.value or 0)


class Breakdown(Result):
    column: str
    label: str
    groups: tuple[Subgroup, ...]
    gaps: tuple[Gap, ...]
    has_blank_group: bool  # if so, it comes last


class Absence(Result):
    kind: Literal["outside_range", "one_level", "not_examined"]
    column: str  # or, where none was examined, the topic
    low: float | None = None
    high: float | None = None
    percentile: int | None = None
    level: str | None = None


class Subgroups(Result):
    breakdowns: tuple[Breakdown, ...]
    absent: tuple[Absence, ...]
