"""Sees through a pipeline that prepares each column by itself.

Taking a patient's age from another patient is then the same as taking the numbers made from that
age. So the classifier at the end can be explained exactly, with each raw column as one player.
"""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import impute, preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import Pipeline

from reportgen.data.cohort import Floats, Integers
from reportgen.engine.encoding import Inputs

COLUMNWISE = (
    *(impute.SimpleImputer, impute.MissingIndicator),
    *(preprocessing.OneHotEncoder, preprocessing.OrdinalEncoder, preprocessing.TargetEncoder),
    *(preprocessing.StandardScaler, preprocessing.RobustScaler),
    *(preprocessing.MinMaxScaler, preprocessing.MaxAbsScaler),
    *(preprocessing.PowerTransformer, preprocessing.QuantileTransformer),
    *(preprocessing.KBinsDiscretizer, preprocessing.Binarizer, preprocessing.SplineTransformer),
)
PROBE_ROWS = 256


def distinct_values(values: Floats) -> Floats:
    """Rows in which each column runs through its values, or through an even spread of many."""
    columns = map(np.unique, values.T)
    return np.column_stack([c[np.linspace(0, len(c) - 1, PROBE_ROWS, dtype=int)] for c in columns])


@dataclass(frozen=True)
class Prepared:
    """The numbers that reach a pipeline's classifier."""

    raw: Inputs
    steps: tuple[Any, ...]
    probe: Floats
    absent_is_blank: bool  # how XGBoost reads a sparse matrix
    are_numbers = True

    def __call__(self, values: Floats) -> Floats:
        numbers = self.raw(values)
        with warnings.catch_warnings(action="ignore"):
            for step in self.steps:
                numbers = step.transform(numbers)
        if sparse.issparse(numbers) and self.absent_is_blank:
            filled, cells = np.full(numbers.shape, np.nan), numbers.tocoo()
            filled[cells.row, cells.col] = cells.data
            return filled
        return as_numbers(numbers)

    @cached_property
    def owners(self) -> Integers:
        """One past the last feature for an input that never varies.

        Each trial varies the features that have one bit set in their number, so the trials in
        which an input moves spell out its owner.
        """
        width, fixed = self.probe.shape[1], self.probe[:1]
        bits = 1 << np.arange(width.bit_length())
        trials = [np.where(np.arange(1, width + 1) & bit, self.probe, fixed) for bit in bits]
        numbers = self(np.vstack([fixed, *trials]))
        moved = ~np.isclose(numbers[1:], numbers[0], rtol=1e-12, atol=0, equal_nan=True)
        number = bits @ moved.reshape(len(bits), len(self.probe), -1).any(axis=1)
        return np.where(number, number - 1, width)


def as_numbers(inputs: Any) -> Floats:
    if sparse.issparse(inputs):
        inputs = inputs.toarray()
    if hasattr(inputs, "iloc"):
        return inputs.to_numpy(float, na_value=np.nan)
    return np.asarray(inputs, float)


def unwrap(estimator: Any) -> tuple[tuple[Any, ...], Any]:
    """The steps that rows pass through to be scored, and the classifier that they reach."""
    estimator = getattr(estimator, "best_estimator_", estimator)
    if not isinstance(estimator, Pipeline):
        return (), estimator
    inner, classifier = unwrap(estimator[-1])
    # A sampler acts only in training.
    own = (step for _, step in estimator.steps[:-1] if hasattr(step, "transform"))
    return (*own, *inner), classifier


def is_columnwise(step: Any) -> bool:
    if isinstance(step, Pipeline):
        return all(is_columnwise(inner) for _, inner in step.steps)
    if type(step) is ColumnTransformer:
        return all(is_columnwise(inner) for _, inner, _ in step.transformers_)
    if type(step) is preprocessing.FunctionTransformer:
        is_elementwise = isinstance(step.func, np.ufunc) and step.func.signature is None
        return is_elementwise or step.func in (None, np.asarray)
    return isinstance(step, str | SelectorMixin | None) or type(step) in COLUMNWISE
