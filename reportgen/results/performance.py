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


# A model that flags everyone meets any goal for sensitivity, so it must also beat chance.
GoalsStatus = Judgement | Literal["no_skill"]


class Goals(Result):
    checks: tuple[GoalCheck, ...]
    status: GoalsStatus | None  # None where the study states no goals
