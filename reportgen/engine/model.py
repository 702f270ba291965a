"""A fitted classifier behind one interface: coded rows in, risks and explanations out."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from reportgen.data.cohort import Flags, Floats
from reportgen.engine.columnwise import Prepared, as_numbers, is_columnwise, unwrap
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
    probe: Floats | None = None  # each column's values, with which to look into a pipeline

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
        """The classifier that won a search, or that ends a pipeline."""
        return unwrap(self.estimator)[1]

    @cached_property
    def _reaching(self) -> Inputs | None:
        """What reaches that classifier. None if its inputs do not each come from one feature."""
        if not (steps := unwrap(self.estimator)[0]):
            return self.inputs
        if self.probe is None or not all(map(is_columnwise, steps)):
            return None
        prepared = Prepared(self.inputs, steps, self.probe, hasattr(self._plain, "get_booster"))
        try:
            return prepared if len(prepared.owners) else None
        except (TypeError, ValueError):  # text goes on to a classifier that takes categories
            return None

    @cached_property
    def _trees(self) -> Trees | None:
        takes_numbers = self._reaching and self._reaching.are_numbers
        return read_trees(self._plain, self.positive) if takes_numbers else None

    @cached_property
    def method(self) -> ShapleyMethod:
        is_logistic = isinstance(self._plain, LogisticRegression) and len(self._plain.classes_) == 2
        if is_logistic and self._reaching and self._reaching.are_numbers:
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
                self._linear_shapley(rows, background, seed, risks)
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
        trees, reaching, scale = self._trees, self._reaching, None
        assert trees is not None and reaching is not None
        inputs = as_numbers(reaching(np.vstack([rows, background])))
        if trees.in_log_odds:
            # From the trees, since a risk near 1 has too few digits left to give its log-odds.
            margins = tree_sums(trees, inputs)
            margins += _offset(margins, risks)
            scale = _risk_per_log_odds(margins[: len(rows)], margins[len(rows) :])
        (own, others), width = np.split(inputs, [len(rows)]), rows.shape[1]
        return tree_shapley(trees, own, others, reaching.owners, width + 1, scale)[:, :width]

    def second_score(self, rows: Floats, outcome: Flags, seed: int) -> tuple[SecondScore, Floats]:
        """The model's own measure of importance or, where it has none, permutation importance."""
        if self.method == "linear":
            return "coefficient", self._terms(rows).std(axis=0)
        if self._reaching:
            gains = split_gains(self._plain, len(self._reaching.owners))
            if gains is not None and len(gains) == len(self._reaching.owners):
                return "impurity", self._by_feature(gains[None], rows.shape[1])[0]
        random, losses = np.random.default_rng(seed), np.zeros(rows.shape[1])
        brier = np.mean((self.risk(rows) - outcome) ** 2)
        for column in self.columns:
            shuffled = rows.copy()
            shuffled[:, column] = random.permutation(rows[:, column])
            losses[column] = np.mean((self.risk(shuffled) - outcome) ** 2) - brier
        return "permutation", losses.clip(min=0)

    def _by_feature(self, by_input: Floats, width: int) -> Floats:
        assert self._reaching is not None
        slots = np.arange(len(by_input))[:, None] * (width + 1) + self._reaching.owners
        totals = np.bincount(slots.ravel(), by_input.ravel(), len(by_input) * (width + 1))
        return totals.reshape(len(by_input), -1)[:, :width]

    def _terms(self, rows: Floats) -> Floats:
        """Each feature's term in a logistic model's log-odds."""
        assert self._reaching is not None
        terms = as_numbers(self._reaching(rows)) * self._plain.coef_[0]
        return self._by_feature(terms, rows.shape[1])

    def _linear_shapley(self, rows: Floats, background: Floats, seed: int, risks: Floats) -> Floats:
        columns, values = list(self.columns), np.zeros(rows.shape)
        terms = self._terms(np.vstack([rows, background]))[:, columns]
        terms *= 1 if self.positive == (1,) else -1
        own, others = np.split(terms, [len(rows)])
        values[:, columns] = logistic_shapley(own, others, _offset(terms.sum(axis=1), risks), seed)
        values[np.abs(values) < 1e-14] = 0
        return values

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


def _offset(margins: Floats, risks: Floats) -> float:
    """The constant in the log-odds, from the risk that holds it to the most digits."""
    middle = np.abs(risks - 0.5).argmin()
    return float(logit(risks[middle].clip(1e-300, 1 - 1e-16)) - margins[middle])


def _risk_per_log_odds(margin: Floats, base: Floats) -> Floats:
    """The slope of the chord between each row's risk and each background row's."""
    run, risk = margin[:, None] - base, expit(margin)
    tangent = np.repeat((risk * (1 - risk))[:, None], len(base), axis=1)
    return np.divide(risk[:, None] - expit(base), run, out=tangent, where=np.abs(run) > 1e-7)
