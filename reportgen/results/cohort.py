"""Who was analysed, and with which predictors."""

from reportgen.results.base import Result
from reportgen.results.review import Review
from reportgen.study.table import Kind

# The AUROC from which one column alone is a suspected leak, and from which a whole model is.
NEAR_PERFECT = 0.95
TOO_GOOD = 0.99


class Predictor(Result):
    name: str
    kind: Kind
    label: str
    unit: str | None = None
    # The categories that may be named, in order. Rare ones are only counted.
    levels: tuple[str, ...] = ()
    rare_levels: int = 0
    # How well this column alone separates the outcomes: the screen for leaks.
    auroc_alone: float
    near_perfect: bool
    sure_sign: bool  # one of its values occurs only with the rarer outcome


class CohortSummary(Result):
    rows: int
    events: int
    patients: int
    # The rows that performance was measured on, and those that the model was fitted to.
    scored_rows: int
    scored_events: int
    training_rows: int
    training_events: int
    # Separate patients: among the scored rows with and without the outcome, and in training.
    patients_with_event: int
    patients_without: int
    training_patients: int
    positive_labels: tuple[str, ...]
    features: tuple[Predictor, ...]
    review: Review
