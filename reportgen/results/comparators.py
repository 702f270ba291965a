"""The model against simple rivals, on the same patients."""

from typing import Literal

from reportgen.results.base import Estimate, Result


class Rival(Result):
    kind: Literal["single_feature", "logistic", "existing_score"]
    feature: str | None = None  # the score, or the feature that most folds chose
    chosen_share: float | None = None
    reversed: bool = False  # a score on which low means high risk
    rows: int | None  # None once withheld
    auroc: Estimate
    sensitivity: Estimate | None = None
    specificity: Estimate | None = None
    # Model minus rival.
    auroc_gain: Estimate
    p_value: float | None
    net_benefit_gain: Estimate | None = None

    @property
    def nets_more(self) -> bool:
        """Whether the rival is shown to have more net benefit than the model."""
        return bool(self.net_benefit_gain and self.net_benefit_gain.below(0))


class Comparators(Result):
    rivals: tuple[Rival, ...]
    # With no training table, rivals are cross-validated within the held-out one.
    trained_on_held_out: bool
