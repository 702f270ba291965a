"""Performance within parts of the cohort. Sites use the same shape."""

from typing import Literal

from reportgen.results.base import Estimate, Result

# A group with fewer events than this, or fewer non-events, is too few to judge.
FEWEST_TO_JUDGE = 20
SubgroupMetric = Literal["auroc", "sensitivity", "specificity", "observed_expected"]


class Subgroup(Result):
    level: str
    events: int | None  # None once withheld
    others: int | None
    performance: dict[SubgroupMetric, Estimate] | None  # None where too few to judge


class Gap(Result):
    """A group against everyone else, in an interval that allows for all the comparisons made."""

    level: str
    metric: SubgroupMetric
    difference: Estimate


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
