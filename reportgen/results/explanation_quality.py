"""How well the explanations themselves behave."""

from reportgen.results.base import Estimate, Result

# Two explanations are alike from this overlap: 1 - Σ|a - b| / Σ(|a| + |b|).
ALIKE = 0.7


class Grades(Result):
    # The mean absolute change in risk when features are replaced by other patients' values.
    top_removed: Estimate
    random_removed: Estimate
    fidelity: Estimate  # the first less the second
    identity: Estimate
    separability: Estimate
    # Mean overlaps with the first explanation.
    small_changes: Estimate
    new_seed: Estimate
    represented: Estimate


class ExplanationQuality(Result):
    rows: int
    removed: int
    shapley: Grades
    lime: Grades
