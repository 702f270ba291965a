"""How well a model does, and whether that meets the study's goals."""

from typing import Literal

from reportgen.results.base import Estimate, Judgement, Result
from reportgen.study.schema import GoalMetric


class Performance(Result):
    auroc: Estimate
    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate
    npv: Estimate
    accuracy: Estimate
    f1: Estimate
    brier: Estimate
    calibration_slope: Estimate
    calibration_intercept: Estimate
    observed_expected: Estimate
    net_benefit: Estimate
    # Over the better of acting on everyone and acting on no one.
    net_benefit_gain: Estimate


class Headline(Result):
    """The short form, for refits that come in their thousands and for parts of the cohort."""

    auroc: Estimate
    sensitivity: Estimate
    specificity: Estimate


class GoalCheck(Result):
    metric: GoalMetric
    estimate: Estimate
    status: Judgement | Literal["not_judged"]


class Goals(Result):
    checks: tuple[GoalCheck, ...]

    @property
    def status(self) -> Judgement | None:
        statuses = {check.status for check in self.checks}
        if not statuses:
            return None
        if "not_met" in statuses:
            return "not_met"
        return "met" if statuses == {"met"} else "too_close"
