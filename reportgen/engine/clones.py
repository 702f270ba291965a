"""Makes an untrained copy of a user's estimator that can be refitted on a yes/no outcome."""

from typing import Any

import sklearn
from sklearn.frozen import FrozenEstimator

from reportgen.data.cohort import Cohort
from reportgen.data.words import label_key
from reportgen.engine.anatomy import layers, library, parts
from reportgen.engine.model import describe_error
from reportgen.engine.model_files import LightGBMFile
from reportgen.errors import InputError

# Settings of the run that grew a LightGBM booster, rather than of the model.
LIGHTGBM_RUN_SETTINGS = (
    *("objective", "num_class", "metric", "num_threads", "early_stopping_round", "verbosity"),
    *("num_iterations", "categorical_feature", "categorical_column", "boosting"),
)


def untrained_copy(estimator: Any, is_fitted: bool, cohort: Cohort) -> Any:
    """None where the settings that trained a fitted model are not known."""
    params = cohort.study.model.params
    if isinstance(estimator, LightGBMFile):
        copy = _from_booster(estimator.booster_)
    elif is_fitted and not _knows_its_training(estimator, bool(params)):
        return None
    else:
        copy = _clone(estimator)
        if is_fitted:
            _fix_rounds(copy, [*layers(estimator)][-1])
    for part in parts(copy):
        if hasattr(part, "set_params"):
            part.set_params(**_for_refitting(part, cohort))
    try:
        return copy.set_params(**params) if params else copy
    except ValueError as error:
        raise InputError(f"model.params: {error} Correct or remove it.") from error


def _clone(estimator: Any) -> Any:
    try:
        return sklearn.clone(estimator)
    except Exception as error:
        raise InputError(
            f"This {type(estimator).__name__} cannot be copied ({describe_error(error)}). Make it "
            "follow scikit-learn's conventions, or fit it and give only held-out rows."
        ) from error


def _knows_its_training(estimator: Any, has_params: bool) -> bool:
    if not hasattr(estimator, "get_params"):
        return False
    if any(isinstance(part, FrozenEstimator) for part in parts(estimator)):
        return False
    # XGBoost's own files keep the trees, but not the settings that grew them.
    return has_params or not getattr(estimator, "from_booster_", False)


def _from_booster(booster: Any) -> Any:
    import lightgbm

    kept = {k: v for k, v in booster.params.items() if k not in LIGHTGBM_RUN_SETTINGS}
    return lightgbm.LGBMClassifier(
        boosting_type=booster.params.get("boosting", "gbdt"),
        n_estimators=booster.best_iteration
        if booster.best_iteration > 0
        else booster.current_iteration(),
        **kept,
    )


def _fix_rounds(copy: Any, fitted: Any) -> None:
    """A refit has no table to stop early on, so it grows as many trees as the model uses."""
    final = [*layers(copy)][-1]
    if library(final) == library(fitted) == "xgboost":
        booster = fitted.get_booster()
        rounds = int(booster.attr("best_iteration") or booster.num_boosted_rounds() - 1) + 1
        final.set_params(n_estimators=rounds, early_stopping_rounds=None, callbacks=None)
        if getattr(fitted, "from_booster_", False):
            final.set_params(base_score=None)
    elif library(final) == library(fitted) == "lightgbm" and fitted.best_iteration_:
        stops = {name: 0 for name in final.get_params() if name.startswith("early_stopping")}
        final.set_params(n_estimators=fitted.best_iteration_, **stops)


def _for_refitting(part: Any, cohort: Cohort) -> dict[str, Any]:
    own, changes = part.get_params(deep=False), dict[str, Any]()
    # The same seed must give the same figures, and the workers already share the cores.
    if own.get("random_state", 0) is None:
        changes["random_state"] = cohort.study.validation.seed
    if own.get("n_jobs") is not None or library(part) in ("xgboost", "lightgbm"):
        changes["n_jobs"] = 1
    # A cache would leave patients' rows on disk.
    if own.get("memory") is not None:
        changes["memory"] = None
    if library(part) == "lightgbm":
        changes |= {"verbosity": -1} | ({"verbose": -1} if "verbose" in own else {})
    if str(own.get("objective")).startswith("multi"):
        binary = "binary" if library(part) == "lightgbm" else "binary:logistic"
        changes |= {"objective": binary} | ({"num_class": 1} if own.get("num_class") else {})
    if isinstance(own.get("class_weight"), dict):
        changes["class_weight"] = _binary_weights(own["class_weight"], cohort)
    return changes


def _binary_weights(weights: dict[Any, float], cohort: Cohort) -> dict[Any, float]:
    """Weights for the outcome's own labels, as weights for 0 and 1."""
    by_label = {label_key(label): weight for label, weight in weights.items()}
    sides = [[*map(label_key, side)] for side in (cohort.negative_labels, cohort.positive_labels)]
    if len(sides[0]) + len(sides[1]) > 2 or not set(by_label) <= {*sides[0], *sides[1]}:
        return weights
    return {number: by_label.get(side[0], 1.0) for number, side in enumerate(sides)}
