"""Performance across thresholds and risks, on fixed grids so that no point is a patient."""

from reportgen.results.base import Estimate, Result


class Point(Result):
    x: float
    y: float


class CalibrationPoint(Result):
    predicted: float
    observed: Estimate


class RiskBand(Result):
    start: float
    end: float
    share: float
    predicted: float
    observed: Estimate


class RiskBin(Result):
    start: float
    end: float
    share_of_events: float
    share_of_others: float


class DecisionPoint(Result):
    threshold: float
    model: Estimate
    act_on_all: float


class ThresholdRow(Result):
    threshold: float
    flagged: Estimate
    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate
    npv: Estimate
    positive_likelihood_ratio: Estimate
    negative_likelihood_ratio: Estimate


class AtPrevalence(Result):
    prevalence: float
    ppv: Estimate
    npv: Estimate


class Curves(Result):
    roc: tuple[Point, ...]
    precision_recall: tuple[Point, ...]
    calibration: tuple[CalibrationPoint, ...]
    bands: tuple[RiskBand, ...]
    distribution: tuple[RiskBin, ...]
    decision: tuple[DecisionPoint, ...]
    thresholds: tuple[ThresholdRow, ...]
    at_prevalence: AtPrevalence | None
