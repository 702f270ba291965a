"""Holds a model's performance against the study's goals."""

from collections.abc import Mapping

from reportgen.engine.fits import Fits
from reportgen.engine.intervals import Z95
from reportgen.engine.metrics import Scored
from reportgen.results.base import Estimate, Judgement
from reportgen.results.performance import GoalCheck, Goals, GoalsStatus
from reportgen.study.schema import Goal, GoalMetric

NEED_A_THRESHOLD = ("sensitivity", "specificity", "ppv", "npv", "accuracy", "f1", "net_benefit")


def judge(estimate: Estimate, goal: Goal) -> Judgement:
    if estimate.low is None or estimate.high is None:
        return "too_close"
    lowest = -float("inf") if goal.min is None else goal.min
    highest = float("inf") if goal.max is None else goal.max
    if estimate.high < lowest or estimate.low > highest:
        return "not_met"
    return "met" if lowest <= estimate.low and estimate.high <= highest else "too_close"


def check_goals(
    fits: Fits, scored: Scored, z: float = Z95, only: Mapping[GoalMetric, Goal] | None = None
) -> Goals:
    illustrative, checks = fits.threshold.source == "observed_rate", []
    for metric, goal in (fits.cohort.study.goals if only is None else only).items():
        estimate = scored.estimate(metric, z)
        judged = estimate.value is not None and not (illustrative and metric in NEED_A_THRESHOLD)
        status = judge(estimate, goal) if judged else "not_judged"
        checks.append(GoalCheck(metric=metric, estimate=estimate, status=status))
    return Goals(checks=tuple(checks), status=_overall(checks, scored, z))


def _overall(checks: list[GoalCheck], scored: Scored, z: float) -> GoalsStatus | None:
    statuses = {check.status for check in checks}
    if not statuses:
        return None
    if "not_met" in statuses:
        return "not_met"
    if not scored.estimate("auroc", z).above(0.5):
        return "no_skill"
    return "met" if statuses == {"met"} else "too_close"
