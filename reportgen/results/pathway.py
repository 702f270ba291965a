"""The care settings as a chain of referrals. Figures are shares of all patients."""

from reportgen.results.base import Estimate, Result
from reportgen.results.performance import Goals


class Level(Result):
    name: str
    new_groups: tuple[str, ...]
    threshold: float  # the median over folds
    seen: Estimate
    referred: Estimate  # at the last level, flagged
    missed: Estimate


class Pathway(Result):
    levels: tuple[Level, ...]
    sensitivity: Estimate
    specificity: Estimate
    goals: Goals
    # Against giving every patient every test, and using the last level's model.
    extra_missed: Estimate
    tests_saved: Estimate
    tests_for_everyone: int
    cost_saved: Estimate | None
    cost_for_everyone: float | None
