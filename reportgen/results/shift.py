"""How the scored patients differ from those that the model was trained on."""

from reportgen.results.base import Estimate, Result

# A standardised difference from which populations count as different.
LARGE_SHIFT = 0.5


class FeatureShift(Result):
    name: str
    difference: float  # standardised; unsigned for a category
    missing_difference: float
    training_median: float | None = None
    scored_median: float | None = None
    outside: int | None  # rows beyond the training range, or in a new category; None if withheld


class Shift(Result):
    features: tuple[FeatureShift, ...]  # the largest difference first
    outside: int | None
    auroc_inside: Estimate
    auroc_outside: Estimate
