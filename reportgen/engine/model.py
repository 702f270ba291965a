"""A fitted classifier behind one interface: coded rows in, risks and explanations out."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from reportgen.data.cohort import Flags, Floats
from reportgen.engine.encoding import Inputs
from reportgen.engine.samplers import CannotFit
from reportgen.engine.shapley.agnostic import agnostic_shapley
from reportgen.engine.shapley.linear import logistic_shapley
from reportgen.engine.shapley.tree_kernel import tree_shapley
from reportgen.engine.shapley.trees import Trees, read_trees, split_gains, tree_sums
from reportgen.results.ranking import SecondScore
from reportgen.results.workflow import ShapleyMethod

# XGBoost predicts in single precision.
ADDITIVITY_TOLERANCE = 1e-4


class ModelFault(CannotFit):
    """A user's estimator raised. Its own words may quote a cell, so reports never print them."""

    def __init__(self, action: str, detail: str) -> None:
        super().__init__(action, detail)
        self.action, self.detail = action, detail

    def __str__(self) -> str:
        return f"The model could not {self.action} these data."


def describe_error(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"


@dataclass(frozen=True)
class Model:
    """Every method takes rows as wide as the cohort, and ignores the columns it was not given."""

    estimator: Any
    inputs: Inputs
    columns: tuple[int, ...]
    positive: tuple[int, ...] = (1,)  # the columns of predict_proba that add up to the risk
    # The odds of the outcome as the fit saw them, over the true odds: 1 unless it was resampled.
    odds_factor: float = 1.0

    def risk(self, values: Floats) -> Floats:
        try:
            with warnings.catch_warnings(action="ignore"):
                probabilities = np.asarray(self.estimator.predict_proba(self.inputs(values)), float)
        except Exception as error:
            raise ModelFault("score", describe_error(error)) from error
        if probabilities.shape != (len(values), len(self.estimator.classes_)):
            raise ModelFault("score", "predict_proba did not give a column for each class")
        risk = probabilities[:, list(self.positive)].sum(axis=1)
        if not (risk.min() >= -1e-6 and risk.max() <= 1 + 1e-6):
            raise ModelFault("score", "it gave risks that are blank or outside 0 to 1")
        return risk.clip(0, 1)

    @cached_property
    def _plain(self) -> Any:
        """A search predicts with the estimator that won it."""
        return getattr(self.estimator, "best_estimator_", self.estimator)

    @cached_property
    def _trees(self) -> Trees | None:
        return read_trees(self._plain, self.positive) if self.inputs.are_numbers else None

    @cached_property
    def method(self) -> ShapleyMethod:
        is_logistic = isinstance(self._plain, LogisticRegression) and len(self._plain.classes_) == 2
        if is_logistic and self.inputs.are_numbers:
            return "linear"
        if self._trees is None:
            return "agnostic"
        return "tree_rescaled" if self._trees.in_log_odds else "tree"

    def shapley(
        self, rows: Floats, background: Floats, seed: int = 0, budget: int = 500_000
    ) -> Floats:
        """Rows × features. Each row adds up to its risk less the background's mean risk."""
        risks = self.risk(np.vstack([rows, background]))
        total = risks[: len(rows)] - risks[len(rows) :].mean()

        def adds_up(values: Floats) -> bool:
            return bool(np.abs(values.sum(axis=1) - total).max() < ADDITIVITY_TOLERANCE)

        if self.method != "agnostic":
            is_linear = self.method == "linear"
            values = (
                self._linear_shapley(rows, background, seed)
                if is_linear
                else self._tree_shapley(rows, background, risks)
            )
            if adds_up(values):
                return values
            # A subclass or an unusual objective does not predict what its structure suggests.
            object.__setattr__(self, "method", "agnostic")
        values = self._agnostic_shapley(rows, background, seed, budget)
        if not adds_up(values):
            raise ModelFault("explain", "it gives one patient different risks from call to call")
        return values

    def _tree_shapley(self, rows: Floats, background: Floats, risks: Floats) -> Floats:
        trees, scale = self._trees, None
        assert trees is not None
        inputs = _numbers(self.inputs(np.vstack([rows, background])))
        if trees.in_log_odds:
            # From the trees, since a risk near 1 has too few digits left to give its log-odds.
            margins, middle = tree_sums(trees, inputs), np.abs(risks - 0.5).argmin()
            margins += logit(risks[middle].clip(1e-300, 1 - 1e-16)) - margins[middle]
            scale = _risk_per_log_odds(margins[: len(rows)], margins[len(rows) :])
        values = tree_shapley(trees, inputs[: len(rows)], inputs[len(rows) :], scale)
        return self._by_feature(values, rows.shape[1])

    def second_score(self, rows: Floats, outcome: Flags, seed: int) -> tuple[SecondScore, Floats]:
        """The model's own measure of importance or, where it has none, permutation importance."""
        if self.method == "linear":
            return "coefficient", self._terms(rows).std(axis=0)
        gains = split_gains(self._plain, len(self.inputs.owners))
        if gains is not None and len(gains) == len(self.inputs.owners):
            return "impurity", np.bincount(self.inputs.owners, gains, rows.shape[1]).astype(float)
        random, losses = np.random.default_rng(seed), np.zeros(rows.shape[1])
        brier = np.mean((self.risk(rows) - outcome) ** 2)
        for column in self.columns:
            shuffled = rows.copy()
            shuffled[:, column] = random.permutation(rows[:, column])
            losses[column] = np.mean((self.risk(shuffled) - outcome) ** 2) - brier
        return "permutation", losses.clip(min=0)

    def _by_feature(self, by_input: Floats, width: int) -> Floats:
        owners = self.inputs.owners
        firsts = np.flatnonzero(np.diff(owners, prepend=-1))
        totals = np.zeros((len(by_input), width))
        single = len(firsts) == len(owners)
        totals[:, owners[firsts]] = by_input if single else np.add.reduceat(by_input, firsts, 1)
        return totals

    def _terms(self, rows: Floats) -> Floats:
        """Each feature's term in a logistic model's log-odds."""
        terms = np.asarray(_numbers(self.inputs(rows)), float) * self._plain.coef_[0]
        return self._by_feature(terms, rows.shape[1])

    def _linear_shapley(self, rows: Floats, background: Floats, seed: int) -> Floats:
        columns, values = list(self.columns), np.zeros(rows.shape)
        terms = self._terms(rows)[:, columns], self._terms(background)[:, columns]
        values[:, columns] = logistic_shapley(*terms, self._plain.intercept_[0], seed)
        values[np.abs(values) < 1e-14] = 0
        return values if self.positive == (1,) else -values

    def _agnostic_shapley(self, rows: Floats, background: Floats, seed: int, budget: int) -> Floats:
        columns, values = list(self.columns), np.zeros(rows.shape)

        def risk(narrow: Floats) -> Floats:
            wide = np.tile(background[0], (len(narrow), 1))
            wide[:, columns] = narrow
            return self.risk(wide)

        narrow = rows[:, columns], background[:, columns]
        values[:, columns] = agnostic_shapley(risk, *narrow, budget, seed)
        values[np.abs(values) < 1e-14] = 0
        return values


def _numbers(inputs: Any) -> Floats:
    return inputs.to_numpy(float, na_value=np.nan) if hasattr(inputs, "iloc") else inputs


def _risk_per_log_odds(margin: Floats, base: Floats) -> Floats:
    """The slope of the chord between each row's risk and each background row's."""
    run, risk = margin[:, None] - base, expit(margin)
    tangent = np.repeat((risk * (1 - risk))[:, None], len(base), axis=1)
    return np.divide(risk[:, None] - expit(base), run, out=tangent, where=np.abs(run) > 1e-7)
