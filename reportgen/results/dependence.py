"""Shapley values that respect the dependence between features, beside the ordinary ones."""

from reportgen.results.base import Estimate, Result

# A row is implausible if it lies further from the data than this share of real rows do.
PLAUSIBLE_SHARE = 0.95


class DependentFeature(Result):
    name: str
    # Mean absolute Shapley values, in units of risk.
    independent: float
    conditional: float
    independent_rank: int
    conditional_rank: int
    # Conditional less independent. None for a feature that was treated as independent.
    change: Estimate | None
    rank_depends: bool


class Dependence(Result):
    features: tuple[DependentFeature, ...]  # by conditional value, largest first
    implausible: Estimate  # the share of ordinary SHAP's generated rows
    explained_rows: int
    background_rows: int
    reference_rows: int
    neighbours: int
    coalitions: int
    effective_background: float  # the median effective sample size of the weights

    @property
    def conditioned(self) -> tuple[DependentFeature, ...]:
        return tuple(feature for feature in self.features if feature.change)

    @property
    def moved(self) -> tuple[DependentFeature, ...]:
        return tuple(feature for feature in self.features if feature.rank_depends)

    @property
    def risers(self) -> tuple[DependentFeature, ...]:
        gained = (f for f in self.moved if f.conditional > f.independent)
        return tuple(f for f in gained if f.conditional_rank < f.independent_rank)
