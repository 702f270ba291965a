"""Refits that drop the top feature, one after another."""

from reportgen.results.base import Estimate, Result
from reportgen.results.performance import Goals, Performance
from reportgen.results.ranking import BriefRanking


class Step(Result):
    removed: str | None  # at this step; removals accumulate
    performance: Performance
    auroc_change: Estimate  # from the first step, paired
    goals: Goals
    ranking: BriefRanking


class Ladder(Result):
    steps: tuple[Step, ...]
