"""A refit for each care setting that the study names."""

from reportgen.results.base import Estimate, Result
from reportgen.results.performance import Goals, Performance
from reportgen.results.ranking import BriefRanking


class SettingFit(Result):
    name: str
    groups: tuple[str, ...]
    features: tuple[str, ...]
    cost: float | None
    performance: Performance
    auroc_change: Estimate  # from the model with every feature, paired
    goals: Goals
    ranking: BriefRanking


class Settings(Result):
    settings: tuple[SettingFit, ...]
