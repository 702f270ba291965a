"""A fitted classifier behind one interface: coded rows in, risks and explanations out."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from reportgen.data.cohort import Flags, Floats
from reportgen.engine.encoding import Inputs
from reportgen.engine.metrics import log_odds
from reportgen.engine.samplers import CannotFit
from reportgen.engine.shapley.agnostic import agnostic_shapley
from reportgen.engine.shapley.linear import logistic_shapley
from reportgen.engine.shapley.tree_kernel import tree_shapley
from reportgen.engine.shapley.trees import Trees, read_trees, split_gains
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
        risk = probabilities[:, list(self.positive)].sum(axis=1)
        if not (risk.min() >= -1e-6 and risk.max() <= 1 + 1e-6):
            raise ModelFault("score", "it gave risks that are blank or outside 0 to 1")
        return risk.clip(0, 1)

    @cached_property
    def _trees(self) -> Trees | None:
        return read_trees(self.estimator, self.positive)

    @property
    def method(self) -> ShapleyMethod:
        if isinstance(self.estimator, LogisticRegression) and len(self.estimator.classes_) == 2:
            return "linear"
        if self._trees is None:
            return "agnostic"
        return "tree_rescaled" if self._trees.in_log_odds else "tree"

    def shapley(
        self, rows: Floats, background: Floats, seed: int = 0, budget: int = 500_000
    ) -> Floats:
        """Rows × features. Each row adds up to its risk less the background's mean risk."""
        risks = self.risk(np.vstack([rows, background]))
        risk, base = risks[: len(rows)], risks[len(rows) :]

        def adds_up(values: Floats) -> bool:
            return np.abs(values.sum(axis=1) - risk + base.mean()).max() < ADDITIVITY_TOLERANCE

        if self.method == "linear":
            values = self._linear_shapley(rows, background, seed)
        elif self._trees is not None:
            scale = _risk_per_log_odds(risk, base) if self._trees.in_log_odds else None
            inputs = self.inputs(rows), self.inputs(background)
            values = self._by_feature(tree_shapley(self._trees, *inputs, scale), rows.shape[1])
        # A subclass or an unusual objective may not predict what its structure suggests.
        if self.method == "agnostic" or not adds_up(values):
            values = self._agnostic_shapley(rows, background, seed, budget)
        if not adds_up(values):
            raise CannotFit("The model gives the same patient different risks from call to call.")
        return values

    def second_score(self, rows: Floats, outcome: Flags, seed: int) -> tuple[SecondScore, Floats]:
        """The model's own measure of importance or, where it has none, permutation importance."""
        if self.method == "linear":
            return "coefficient", self._terms(rows).std(axis=0)
        gains = split_gains(self.estimator, len(self.inputs.owners))
        if gains is not None and len(gains) == len(self.inputs.owners):
            return "impurity", np.bincount(self.inputs.owners, gains, rows.shape[1])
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
        terms = np.asarray(self.inputs(rows), float) * self.estimator.coef_[0]
        return self._by_feature(terms, rows.shape[1])

    def _linear_shapley(self, rows: Floats, background: Floats, seed: int) -> Floats:
        columns, values = list(self.columns), np.zeros(rows.shape)
        terms = self._terms(rows)[:, columns], self._terms(background)[:, columns]
        values[:, columns] = logistic_shapley(*terms, self.estimator.intercept_[0], seed)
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


def _risk_per_log_odds(risk: Floats, base: Floats) -> Floats:
    """The slope of the chord between each row's risk and each background row's."""
    run = log_odds(risk)[:, None] - log_odds(base)
    tangent = np.repeat((risk * (1 - risk))[:, None], len(base), axis=1)
    return np.divide(risk[:, None] - base, run, out=tangent, where=np.abs(run) > 1e-5)
