"""Works out what a user's estimator is, what it takes and whether it can be trained again."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from reportgen.data.cohort import Cohort, Feature
from reportgen.engine.encoding import RawInputs
from reportgen.engine.model import Model
from reportgen.engine.model_files import LightGBMFile, as_classifier, load_estimator
from reportgen.engine.recipes import Recipe
from reportgen.errors import InputError
from reportgen.study.schema import ModelOptions
from reportgen.study.section import Label, fold_name


@dataclass(frozen=True)
class UserModel:
    estimator: Any
    is_fitted: bool
    names: tuple[str, ...] | None  # the columns that a fitted model takes
    threshold: float | None
    file_hash: str | None

    @classmethod
    def open(cls, given: Any, options: ModelOptions, trust_pickle: bool) -> "UserModel":
        """From an estimator if one is given, or else from the study's file."""
        file_hash = None
        if given is None:
            path = Path(str(options.file))
            given = load_estimator(path, trust_pickle)
            file_hash = hashlib.sha256(path.read_bytes()).hexdigest()
        estimator, threshold = _without_threshold(as_classifier(given))
        if not hasattr(estimator, "predict_proba"):
            raise InputError(
                f"This {type(estimator).__name__} gives no risks: it has no predict_proba. Wrap a "
                "classifier in CalibratedClassifierCV, or put risks in a column for --risk-column."
            )
        fitted = _is_fitted(estimator)
        names = _input_names(estimator, options) if fitted else None
        return cls(estimator, fitted, names, threshold, file_hash)

    def model(self, cohort: Cohort) -> Model:
        """The fitted estimator, untouched, on the cohort's columns."""
        features = tuple(_respell(feature, self._categories) for feature in cohort.features)
        inputs = RawInputs(features, self.names or (), {}, self._takes_frame)
        positive = _positive_columns(list(self.estimator.classes_), cohort)
        return Model(self.estimator, inputs, tuple(range(len(features))), positive)

    def recipe(self, cohort: Cohort) -> Recipe | None:
        """An untrained copy. None where the training settings are not known."""
        estimator = _untrained(self.estimator, cohort.study.model.params)
        if estimator is None:
            return None
        # The same seed must give the same figures, and the workers already share the cores.
        for name, value in estimator.get_params().items():
            if name.endswith("random_state") and value is None:
                estimator.set_params(**{name: cohort.study.validation.seed})
            elif name.endswith("n_jobs") and value is not None:
                estimator.set_params(**{name: 1})
        if self.names is not None:
            return Recipe(estimator, raw_names=self.names, as_frame=self._takes_frame)
        if any(isinstance(part, Pipeline) for part in _parts(estimator)):
            return Recipe(estimator, raw_names=tuple(f.name for f in cohort.features))
        return Recipe(estimator)

    @property
    def _takes_frame(self) -> bool:
        return _own_names(self.estimator) is not None

    @property
    def _categories(self) -> dict[str, list[Any]]:
        """For each column that a fitted encoder names, the categories that it knows."""
        known: dict[str, list[Any]] = {}
        for part in _parts(self.estimator):
            names, categories = (getattr(part, a, []) for a in ("feature_names_in_", "categories_"))
            known |= {fold_name(n): list(c) for n, c in zip(names, categories, strict=False)}
        return known


def _parts(estimator: Any) -> Iterator[Any]:
    """The estimator and every estimator within it."""
    if isinstance(estimator, list | tuple):
        for item in estimator:
            yield from _parts(item)
    elif type(estimator).__name__ == "_CalibratedClassifier" or hasattr(estimator, "get_params"):
        yield estimator
        for inner in getattr(estimator, "__dict__", {}).values():
            yield from _parts(inner)


def class_names(estimator: Any) -> str:
    if isinstance(estimator, Pipeline):
        return " → ".join(class_names(step) for _, step in estimator.steps if hasattr(step, "fit"))
    if isinstance(estimator, LightGBMFile):
        return "LightGBM booster"
    inner = getattr(estimator, "estimator", None)
    shows_inner = inner is not None and not hasattr(estimator, "n_estimators")
    return type(estimator).__name__ + (f" ({class_names(inner)})" if shows_inner else "")


def _without_threshold(estimator: Any) -> tuple[Any, float | None]:
    threshold = None
    if isinstance(estimator, TunedThresholdClassifierCV) and hasattr(estimator, "estimator_"):
        wrapper, threshold, estimator = estimator, estimator.best_threshold_, estimator.estimator_
    elif isinstance(estimator, FixedThresholdClassifier):
        wrapper, threshold = estimator, estimator.threshold
        estimator = getattr(estimator, "estimator_", estimator.estimator)
    if isinstance(estimator, FrozenEstimator):
        estimator = estimator.estimator
    if threshold is None or threshold == "auto" or wrapper.response_method == "decision_function":
        return estimator, None
    return estimator, float(threshold) if 0 < threshold < 1 else None


def _is_fitted(estimator: Any) -> bool:
    if hasattr(estimator, "classes_") and not hasattr(estimator, "get_booster"):
        return True
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    except (TypeError, AttributeError) as error:
        raise InputError(
            f"This {type(estimator).__name__} is no scikit-learn classifier. It needs classes_ if "
            "it is fitted, and fit and get_params if it is not."
        ) from error
    return True


def _own_names(estimator: Any) -> tuple[str, ...] | None:
    names = getattr(estimator, "feature_names_in_", None)
    return None if names is None or names[0] == "Column_0" else tuple(map(str, names))


def _input_names(estimator: Any, options: ModelOptions) -> tuple[str, ...]:
    names = _own_names(estimator) or options.inputs
    width = getattr(estimator, "n_features_in_", len(names))
    if not names or len(names) != width:
        raise InputError(
            f"The model takes {width or 'some'} columns but does not name them, and matching by "
            "position could mix them up. Fit it on a DataFrame, or list all its columns in order "
            "under model.inputs in a study."
        )
    return names


def _untrained(estimator: Any, params: dict[str, Any]) -> Any:
    if isinstance(estimator, LightGBMFile):
        import lightgbm

        saved = estimator.booster_.params
        skipped = ("objective", "num_class", "metric", "num_threads", "early_stopping_round")
        kept = {name: value for name, value in saved.items() if name not in skipped}
        return lightgbm.LGBMClassifier(**(kept | {"verbosity": -1, "n_jobs": 1} | params))
    if hasattr(estimator, "get_booster") and _is_fitted(estimator):
        # XGBoost's own files keep the trees, but not the settings that grew them.
        if not hasattr(estimator, "_Booster") or (estimator.max_depth is None and not params):
            return None
        params = {"objective": "binary:logistic", "base_score": None} | params
    if not hasattr(estimator, "get_params"):
        return None
    if any(isinstance(part, FrozenEstimator) for part in _parts(estimator)):
        return None
    try:
        return sklearn.clone(estimator).set_params(**params)
    except ValueError as error:
        raise InputError(f"model.params: {error}") from error


def _respell(feature: Feature, categories: dict[str, list[Any]]) -> Feature:
    """Spell each level as the model's encoder does, which would take `yes` for a new category."""
    known = {_label_key(level): level for level in categories.get(fold_name(feature.name), [])}
    raw_levels = tuple(known.get(_label_key(level), level) for level in feature.raw_levels)
    return replace(feature, raw_levels=raw_levels)


def _label_key(label: Label) -> str:
    text = fold_name(label)
    text = {"true": "1", "yes": "1", "false": "0", "no": "0"}.get(text, text)
    return text.removesuffix(".0")


def _positive_columns(classes: list[Any], cohort: Cohort) -> tuple[int, ...]:
    known = [_label_key(label) for label in classes]
    positive = {_label_key(label) for label in cohort.positive_labels}
    negative = {_label_key(label) for label in cohort.negative_labels}
    if positive | negative <= set(known):
        return tuple(np.flatnonzero(np.isin(known, list(positive))).tolist())
    if known == ["0", "1"]:
        return (1,)
    raise InputError(
        f"The model's classes ({', '.join(map(str, classes))}) are not the outcome's labels "
        f"({', '.join([*cohort.positive_labels, *cohort.negative_labels])}). Code the outcome "
        "column as it was when the model was trained."
    )
