"""Performance as the training set grows."""

from reportgen.results.base import Estimate, Result


class LearningPoint(Result):
    training_rows: int
    auroc: Estimate


class LearningCurve(Result):
    points: tuple[LearningPoint, ...]
    gain_from_last_doubling: Estimate
