"""Models to deploy, as plain scikit-learn pipelines that need nothing from reportgen."""

import hashlib
import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler, TargetEncoder

from reportgen.data.cohort import Feature
from reportgen.engine.analyses.settings import columns_of
from reportgen.engine.encoding import Encoder, OneHotInputs, OrdinalInputs, RawInputs, raw_column
from reportgen.engine.fits import Fits
from reportgen.engine.model import Model, describe_error
from reportgen.engine.model_files import LightGBMFile
from reportgen.errors import InputError
from reportgen.study import Study
from reportgen.study.section import Label

MODEL_SUFFIX, CARD_SUFFIX = ".skops", ".json"


def export_models(fits: Fits, fingerprint: str) -> dict[str, bytes]:
    """File name → content: each model, and beside it its features and threshold."""
    if fits.model is None:
        raise InputError("A column of risks is no model that could be saved. Drop --save-models.")
    study, recipe = fits.cohort.study, fits.bench.recipe
    models: dict[str, tuple[str | None, Model]] = {"main": (None, fits.model)}
    for number, setting in enumerate(study.settings if recipe else (), 1):
        assert recipe is not None
        columns = columns_of(fits.cohort, study.groups_of(setting))
        stem = f"setting-{number}-{re.sub(r'[^a-z0-9]+', '-', setting.name.lower())}"[:60]
        model = recipe.fit(fits.training, columns, study.model.sampler)
        models[stem.strip("-")] = setting.name, model
    files: dict[str, bytes] = {}
    for stem, (setting_name, model) in models.items():
        threshold = fits.bench.cut_off(model, fits.training)
        saved, types = _dump(_with_threshold(deployable(model, study), model, threshold))
        card = {
            "setting": setting_name,
            "features": [_describe(fits.cohort.features[column]) for column in model.columns],
            "held_constant": _held(model),
            "risk_columns": model.positive,
            "threshold": threshold,
            "sha256": hashlib.sha256(saved).hexdigest(),
            "fingerprint": None if setting_name else fingerprint,
            "trusted_types": types,
        }
        text = json.dumps(card, indent=1, ensure_ascii=False, default=str)
        files |= {stem + MODEL_SUFFIX: saved, stem + CARD_SUFFIX: text.encode()}
    return files


def _with_threshold(estimator: Any, model: Model, threshold: float) -> Any:
    if isinstance(estimator, LightGBMFile):
        return estimator.booster_
    if len(estimator.classes_) > 2 or not isinstance(estimator, BaseEstimator):
        return estimator
    return FixedThresholdClassifier(
        FrozenEstimator(estimator),
        threshold=threshold,
        pos_label=np.asarray(estimator.classes_).tolist()[model.positive[0]],
        response_method="predict_proba",
    )


def _dump(estimator: Any) -> tuple[bytes, list[str]]:
    """The file, and the types that its reader must trust."""
    import skops.io

    try:
        saved = skops.io.dumps(estimator)
        types = skops.io.get_untrusted_types(data=saved)
        # skops writes some things, such as a lambda, that it cannot read back.
        skops.io.loads(saved, trusted=types)
    except Exception as error:
        raise InputError(
            f"skops cannot save this model ({describe_error(error)}). Replace that part, or drop "
            "--save-models."
        ) from error
    return saved, types


def _describe(feature: Feature) -> dict[str, Any]:
    return {"name": feature.name, "kind": feature.kind, "values": list(feature.raw_levels) or None}


def _held(model: Model) -> dict[str, Any]:
    """A user's pipeline still takes the columns that a setting lacks, at these values."""
    if not isinstance(inputs := model.inputs, RawInputs):
        return {}
    return {
        inputs.names[column]: raw_column(inputs.features[column], np.array([code])).tolist()[0]
        for column, code in sorted(inputs.held.items())
    }


def deployable(model: Model, study: Study) -> Any:
    """The model with its preparation, so that it takes the table's own columns."""
    inputs = model.inputs
    if not isinstance(inputs, OrdinalInputs | OneHotInputs):
        return model.estimator
    features, steps, example = inputs.encoder.features, [], {}
    for column in dict.fromkeys(inputs.owners.tolist()):
        name = features[column].name
        missing = study.features[name].missing if name in study.features else ()
        steps.append((f"column{column}", _column_steps(inputs, column, missing), [name]))
        example[name] = raw_column(features[column], np.zeros(1))
    frozen = [(label, FrozenEstimator(step), names) for label, step, names in steps]
    prepare = ColumnTransformer(frozen).fit(pd.DataFrame(example))
    return Pipeline([("prepare", prepare), ("model", model.estimator)])


def _column_steps(
    inputs: OrdinalInputs | OneHotInputs, column: int, missing: Sequence[Label]
) -> Pipeline:
    encoder, codes = inputs.encoder, _numbers_among(missing)
    feature, typical = encoder.features[column], encoder.typical[column]
    steps = _fill(typical, codes) if feature.kind == "numeric" else _lookup(encoder, column, codes)
    if isinstance(inputs, OneHotInputs) and column in inputs.categorical:
        slots = np.arange(len(encoder.members[column]), dtype=float)[:, None]
        steps.append(OneHotEncoder(sparse_output=False).fit(slots))
    elif isinstance(inputs, OneHotInputs):
        scaler = StandardScaler().fit([[-1.0], [1.0]])
        scaler.mean_, scaler.scale_ = inputs.centre[[column]], inputs.scale[[column]]
        steps.append(scaler)
    return make_pipeline(*steps)


def _numbers_among(labels: Sequence[Label]) -> list[float]:
    return pd.to_numeric(pd.Series(labels, dtype=object), errors="coerce").dropna().tolist()


def _as_array(kind: str) -> FunctionTransformer:
    """The type of one patient's column depends on whether it happens to be blank."""
    return FunctionTransformer(np.asarray, kw_args={"dtype": kind})


def _fill(typical: float, missing: list[float]) -> list[Any]:
    imputers = (
        SimpleImputer(missing_values=blank, strategy="constant", fill_value=float(typical))
        for blank in (np.nan, *missing)
    )
    return [_as_array("float64"), *(imputer.fit([[0.5]]) for imputer in imputers)]


def _lookup(encoder: Encoder, column: int, missing: list[float]) -> list[Any]:
    """Maps each level, a blank and anything unseen to its number, as only this encoder can."""
    feature, typical = encoder.features[column], int(encoder.typical[column])
    codes: dict[Any, int] = {level: code for code, level in enumerate(feature.raw_levels)}
    is_text = any(isinstance(level, str) for level in codes)
    codes |= {text: typical if code is None else code for text, code in feature.spellings}
    codes |= dict.fromkeys([None, np.nan] if is_text else [*missing, np.nan], typical)
    numbers = encoder.slots.get(column, np.array([0, 1, typical])).astype(float)
    as_array = _as_array("object" if is_text else "float64")
    cells = as_array.transform(np.array([*codes], object)[:, None])
    lookup = TargetEncoder(smooth=0.0, target_type="continuous")
    lookup.fit(cells, numbers[[*codes.values()]])
    lookup.target_mean_ = float(numbers[-1])
    return [as_array, lookup]
