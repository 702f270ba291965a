"""Untrained models: the four built in, and any estimator or pipeline of the user's."""

import inspect
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import sklearn
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import (
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.class_weight import compute_sample_weight

from reportgen.data.cohort import Flags
from reportgen.engine import anatomy
from reportgen.engine.columnwise import distinct_values
from reportgen.engine.encoding import OneHotInputs, OrdinalInputs, RawInputs
from reportgen.engine.model import Model, ModelFault, describe_error
from reportgen.engine.training import Training
from reportgen.errors import InputError, did_you_mean
from reportgen.study.schema import ModelKind, ModelOptions, SamplerName

# How many patients at the training rate are added to each leaf, so that no risk is 0 or 1.
DEFAULT_SHRINKAGE = {"tree": 5.0, "forest": 0.1}
TREE_MODELS = (
    DecisionTreeClassifier,
    RandomForestClassifier,
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
)

# Each clone asks for its class's signature several times, which is a quarter of a small forest's
# fit. Python lets a function hold the answer.
for _class in (DecisionTreeClassifier, LogisticRegression):
    _class.__init__.__signature__ = inspect.signature(_class.__init__)


@dataclass(frozen=True)
class Recipe:
    estimator: Any
    kind: ModelKind | None = None
    shrinkage: float = 0
    # The names under which a pipeline takes the raw columns. None if we prepare them for it.
    raw_names: tuple[str, ...] | None = None
    as_frame: bool = True
    # A finished model's threshold is on its own scale, so its clones keep that scale.
    is_clone: bool = False

    def fit(
        self,
        training: Training,
        columns: tuple[int, ...] | None = None,
        sampler: SamplerName = "none",
    ) -> Model:
        return self.fit_and_count(training, columns, sampler)[0]

    def fit_and_count(
        self, training: Training, columns: tuple[int, ...] | None, sampler: SamplerName
    ) -> tuple[Model, Flags]:
        """The model, and the outcomes that it was fitted to."""
        columns = tuple(range(len(training.cohort.features))) if columns is None else columns
        inputs = self._inputs(training, columns)
        resample = None if sampler == "none" else training.resampler.run(sampler)
        outcome = resample.outcome if resample else training.outcome
        probe = None
        if isinstance(inputs, RawInputs):
            values = training.values
            if resample:
                synthetic = training.encoder.decode(resample.synthetic)
                values = np.vstack([values[resample.kept], synthetic])
            matrix, probe = inputs(values), distinct_values(values)
        elif resample:
            matrix = inputs.select(np.vstack([training.numbers[resample.kept], resample.synthetic]))
        else:
            matrix = inputs.select(training.numbers)
        estimator = self._train(matrix, outcome)
        odds = (
            _odds(outcome.mean()) if self.is_clone else _odds_as_trained(estimator, matrix, outcome)
        )
        factor = odds / _odds(training.outcome.mean())
        return Model(estimator, inputs, columns, odds_factor=factor, probe=probe), outcome

    def _inputs(
        self, training: Training, columns: tuple[int, ...]
    ) -> RawInputs | OrdinalInputs | OneHotInputs:
        encoder, features = training.encoder, training.cohort.features
        if self.raw_names is not None:
            held = {i: encoder.typical[i] for i in set(range(len(features))) - set(columns)}
            return RawInputs(features, self.raw_names, held, self.as_frame)
        if _splits_on_order(self.estimator):
            return OrdinalInputs(encoder, np.array(columns))
        plain = np.array([column for column in columns if column not in encoder.slots], np.intp)
        categorical = tuple(column for column in columns if column in encoder.slots)
        return OneHotInputs(encoder, plain, categorical, *training.scaling)

    def _train(self, matrix: Any, outcome: Flags) -> Any:
        estimator = sklearn.clone(self.estimator)
        # A built-in recipe's parameters were checked once, and its input has no blanks.
        checked = self.kind is not None
        try:
            with (
                warnings.catch_warnings(action="ignore"),
                sklearn.config_context(assume_finite=checked, skip_parameter_validation=checked),
            ):
                estimator.fit(matrix, outcome.astype(np.intp))
        except Exception as error:
            raise ModelFault("be trained on", describe_error(error)) from error
        if self.shrinkage:
            for member in getattr(estimator, "estimators_", [estimator]):
                _shrink(member.tree_, self.shrinkage)
        return estimator


def _odds_as_trained(estimator: Any, matrix: Any, outcome: Flags) -> float:
    """The odds of the outcome as the classifier saw them, after a pipeline's own rebalancing."""
    labels = outcome.astype(np.intp)
    for layer in anatomy.layers(estimator):
        if isinstance(layer, CalibratedClassifierCV):
            return _odds(outcome.mean())
        steps = [step for _, step in getattr(layer, "steps", ())]
        if samplers := [i for i, step in enumerate(steps) if hasattr(step, "fit_resample")]:
            matrix, labels = sklearn.clone(layer[: samplers[-1] + 1]).fit_resample(matrix, labels)
    class_weight = getattr(layer, "class_weight", None)
    if isinstance(class_weight, str):
        return 1.0
    weights = compute_sample_weight(class_weight, labels) if class_weight else None
    return _odds(np.average(labels, weights=weights)) * (getattr(layer, "scale_pos_weight", 1) or 1)


def _odds(rate: Any) -> float:
    return float(rate / (1 - rate))


def _splits_on_order(estimator: Any) -> bool:
    return isinstance(estimator, TREE_MODELS) or anatomy.library(estimator) in (
        "xgboost",
        "lightgbm",
    )


def _shrink(tree: Any, strength: float) -> None:
    """Pull each node's risk towards the root's, in place, so that a saved model does the same."""
    shares, patients = tree.value[:, 0], tree.weighted_n_node_samples[:, None]
    shares[:] = (shares * patients + shares[0] * strength) / (patients + strength)


def built_in_recipe(options: ModelOptions, rows: int, features: int, seed: int) -> Recipe:
    kind = options.kind or "tree"
    estimator = _default_estimator(kind, rows, features, seed)
    known = estimator.get_params()
    for name in options.params:
        if name not in known:
            raise InputError(
                f"model.params: the {kind} model has no parameter '{name}'."
                f"{did_you_mean(name, known)}"
            )
    try:
        estimator.set_params(**_as_python(options.params))._validate_params()
    except ValueError as error:
        raise InputError(f"model.params: {error} Correct or remove it.") from error
    if options.shrinkage and kind not in DEFAULT_SHRINKAGE:
        raise InputError(f"model.shrinkage is for trees and forests. Remove it for '{kind}'.")
    shrinkage = DEFAULT_SHRINKAGE.get(kind, 0) if options.shrinkage is None else options.shrinkage
    return Recipe(estimator, kind, shrinkage)


def _as_python(params: dict[str, Any]) -> dict[str, Any]:
    """TOML has no null, and its keys are all text."""
    converted = {name: None if value == "None" else value for name, value in params.items()}
    if isinstance(weights := converted.get("class_weight"), dict):
        converted["class_weight"] = {int(label): weight for label, weight in weights.items()}
    return converted


def _default_estimator(kind: ModelKind, rows: int, features: int, seed: int) -> Any:
    match kind:
        case "tree":
            return DecisionTreeClassifier(min_samples_leaf=max(20, rows // 200), random_state=seed)
        case "forest":
            return RandomForestClassifier(min_samples_leaf=max(5, rows // 2000), random_state=seed)
        case "boosting":
            return HistGradientBoostingClassifier(
                max_depth=4, early_stopping=False, random_state=seed
            )
    # Both solvers find the same optimum; Newton's is the faster until the table is wide.
    solver = "newton-cholesky" if features <= 100 else "lbfgs"
    return LogisticRegression(solver=solver, max_iter=1000)
