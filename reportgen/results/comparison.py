"""What changed since the previous release. It is no part of results.json."""

from typing import Literal

from reportgen.results.base import Estimate, Result
from reportgen.results.findings import Status
from reportgen.results.ranking import RankedFeature
from reportgen.study.schema import GoalMetric

# `unknown` where a DataFrame faces a file: their checksums are of different things.
SameData = Literal["same", "different", "unknown"]
Caveat = Literal["outcome", "design", "threshold", "goals", "tolerance", "order"]


class MeasureChange(Result):
    """Two estimates side by side. Aggregates cannot give their difference an interval."""

    metric: GoalMetric
    before: Estimate
    after: Estimate
    difference: float | None
    worse_by: float | None  # negative for an improvement
    tolerance: float | None
    status: Literal["within", "regressed", "not_judged"]


class Place(Result):
    rank: int
    feature: RankedFeature


class RankChange(Result):
    name: str
    before: Place | None  # None where that model did not use it
    after: Place | None

    @property
    def reversed(self) -> bool:
        directions = {place.feature.direction for place in (self.before, self.after) if place}
        return directions == {"raises", "lowers"}


class GroupChange(Result):
    """A subgroup or site that both releases could judge."""

    column: str
    level: str
    moved: tuple[MeasureChange, ...]  # by more than the tolerance, either way


class FindingChange(Result):
    code: str
    before: Status | None  # None where the previous release had no such check
    after: Status


class Comparison(Result):
    test_data: SameData
    same_model: bool
    # What else differs, and so bears on how the figures can be read.
    caveats: tuple[Caveat, ...]
    measures: tuple[MeasureChange, ...]
    ranking: tuple[RankChange, ...] | None  # None unless both have one
    groups: tuple[GroupChange, ...]
    unmatched_groups: int  # large enough to judge, but in only one of the two
    findings: tuple[FindingChange, ...]
    added_features: tuple[str, ...]
    removed_features: tuple[str, ...]

    @property
    def regressions(self) -> tuple[MeasureChange, ...]:
        return tuple(measure for measure in self.measures if measure.status == "regressed")
