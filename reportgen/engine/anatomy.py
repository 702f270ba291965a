"""Looks inside a user's estimator: its parts, the columns it takes and the categories it knows."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from reportgen.data.model_columns import Known
from reportgen.engine.model_files import LightGBMFile

THRESHOLD_WRAPPERS = (FixedThresholdClassifier, TunedThresholdClassifierCV)


def parts(estimator: Any) -> Iterator[Any]:
    """The estimator, and every estimator among its parameters."""
    yield estimator
    if hasattr(estimator, "get_params"):
        for value in estimator.get_params().values():
            if hasattr(value, "get_params") and not isinstance(value, type):
                yield value


def library(estimator: Any) -> str:
    return type(estimator).__module__.split(".")[0]


def wrapped(estimator: Any) -> Any:
    """The estimator to which a wrapper hands its rows unchanged, or None."""
    if isinstance(estimator, FrozenEstimator):
        return estimator.estimator
    if isinstance(estimator, CalibratedClassifierCV):
        return getattr(estimator, "calibrated_classifiers_", [estimator])[0].estimator
    if isinstance(estimator, THRESHOLD_WRAPPERS):
        return getattr(estimator, "estimator_", estimator.estimator)
    if hasattr(estimator, "refit") and hasattr(estimator, "estimator"):
        return getattr(estimator, "best_estimator_", estimator.estimator)
    return None


def layers(estimator: Any) -> Iterator[Any]:
    """From the outermost wrapper in to the classifier that ends the pipeline."""
    while estimator is not None:
        yield estimator
        is_pipeline = isinstance(estimator, Pipeline)
        estimator = estimator.steps[-1][1] if is_pipeline else wrapped(estimator)


def _steps(estimator: Any) -> Iterator[Any]:
    """What the rows pass through when the model predicts, in order."""
    if (inner := wrapped(estimator)) is not None:
        yield from _steps(inner)
    elif isinstance(estimator, Pipeline):
        for _, step in estimator.steps:
            yield from _steps(step)
    elif estimator not in (None, "passthrough") and not hasattr(estimator, "fit_resample"):
        yield estimator


def class_names(estimator: Any) -> str:
    if isinstance(estimator, Pipeline):
        return " → ".join(class_names(step) for _, step in estimator.steps if hasattr(step, "fit"))
    if isinstance(estimator, LightGBMFile):
        return "LightGBM booster"
    inner = wrapped(estimator)
    if isinstance(estimator, FrozenEstimator):
        return class_names(inner)
    return type(estimator).__name__ + ("" if inner is None else f" ({class_names(inner)})")


def fitted_names(estimator: Any) -> tuple[str, ...] | None:
    """The columns of the frame that it was fitted on. None if that was an array."""
    for part in (next(_steps(estimator)), estimator):
        names = getattr(part, "feature_names_in_", None)
        if names is not None:
            return None if names[0] == "Column_0" else tuple(map(str, names))
    return None


def _selections(estimator: Any) -> list[tuple[Any, Any]]:
    """Each transformer of a leading ColumnTransformer, with its columns."""
    first = next(_steps(estimator))
    if not isinstance(first, ColumnTransformer):
        return []
    listed = [*first.transformers, ("remainder", first.remainder, None)]
    return [
        (step, [columns] if isinstance(columns, str | int) else columns)
        for _, step, columns in getattr(first, "transformers_", listed)
    ]


def _is_list_of(kind: Any, columns: Any) -> bool:
    return np.iterable(columns) and all(isinstance(column, kind) for column in columns)


def named_columns(estimator: Any) -> tuple[tuple[str, ...], bool]:
    """The columns that a pipeline picks by name, and whether it reads no others."""
    selections = _selections(estimator)
    named = [(step, columns) for step, columns in selections if _is_list_of(str, columns)]
    others = [step for step, columns in selections if not _is_list_of(str, columns)]
    is_closed = bool(named) and all(step == "drop" for step in others)
    used = (c for step, columns in named if step != "drop" or not is_closed for c in columns)
    return tuple(dict.fromkeys(map(str, used))), is_closed


def picks_by_position(estimator: Any) -> bool:
    return any(
        isinstance(columns, slice)
        or (_is_list_of(int | np.number | np.bool_, columns) and len(columns))
        for _, columns in _selections(estimator)
    )


def takes_categories(estimator: Any) -> bool:
    """Whether an unfitted booster is set to handle categories itself."""
    first = next(_steps(estimator))
    listed = getattr(first, "categorical_features", None)
    return bool(getattr(first, "enable_categorical", False)) or (
        listed is not None and not isinstance(listed, str)
    )


def known_categories(estimator: Any, names: Sequence[str]) -> dict[str, Known]:
    """Follows the columns for as long as no step can have rewritten their cells."""
    for step in _steps(estimator):
        if isinstance(step, SimpleImputer) and not isinstance(step.missing_values, str):
            kept = set(step.get_feature_names_out(names))
            names = [name for name in names if name in kept]
        elif not (isinstance(step, FunctionTransformer) and step.func in (None, np.asarray)):
            return _categories_of(step, names)
    return {}


def _categories_of(step: Any, names: Sequence[str]) -> dict[str, Known]:
    if isinstance(step, ColumnTransformer):
        known: dict[str, Known] = {}
        for inner, columns in _selections(step):
            if not _is_list_of(str, columns):
                columns = np.array(names)[columns].tolist()
            if len(columns) and inner != "drop":
                known |= known_categories(inner, list(columns))
        return known
    if hasattr(step, "get_booster") or hasattr(step, "booster_"):
        native = _xgboost(step) if hasattr(step, "get_booster") else _lightgbm(step.booster_)
        return {names[column]: Known(tuple(levels), True) for column, levels in native.items()}
    # Histogram boosting keeps an encoder of its own.
    if isinstance(inner := getattr(step, "_preprocessor", None), ColumnTransformer):
        return _categories_of(inner, names)
    return {
        name: Known(tuple(c for c in levels.tolist() if c is not None and c == c))
        for name, levels in zip(names, getattr(step, "categories_", ()), strict=False)
    }


def _xgboost(estimator: Any) -> dict[int, list[Any]]:
    booster = estimator.get_booster()
    if not hasattr(booster, "get_categories") or booster.get_categories().empty():
        return {}
    stored = booster.get_categories(export_to_arrow=True).to_arrow()
    return {at: levels.to_pylist() for at, (_, levels) in enumerate(stored) if levels is not None}


def _lightgbm(booster: Any) -> dict[int, list[Any]]:
    levels = booster.pandas_categorical or []
    columns = booster.params.get("categorical_column") or booster.params.get("categorical_feature")
    if not _is_list_of(int, columns) or len(columns) != len(levels):
        return {}
    return dict(zip(sorted(columns), levels, strict=True))
