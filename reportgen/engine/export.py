"""Models to deploy, as plain scikit-learn pipelines that need nothing from reportgen."""

import hashlib
import json
import re
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder

from reportgen.data.cohort import Feature
from reportgen.engine.analyses.settings import columns_of
from reportgen.engine.encoding import OneHotInputs, OrdinalInputs, RawInputs, raw_column
from reportgen.engine.fits import Fits
from reportgen.engine.model import Model
from reportgen.errors import InputError

MODEL_SUFFIX, CARD_SUFFIX = ".skops", ".json"


def export_models(fits: Fits, fingerprint: str) -> dict[str, bytes]:
    """File name → content: each model, and beside it its features and threshold."""
    import skops.io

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
    files = {}
    for stem, (setting_name, model) in models.items():
        threshold = fits.bench.cut_off(model, fits.training)
        estimator = deployable(model, fits.cohort.features)
        if len(estimator.classes_) == 2 and model.positive == (1,) and hasattr(estimator, "fit"):
            estimator = FixedThresholdClassifier(FrozenEstimator(estimator), threshold=threshold)
        saved = files[stem + MODEL_SUFFIX] = skops.io.dumps(estimator)
        card = {
            "setting": setting_name,
            "features": [_describe(fits.cohort.features[column]) for column in model.columns],
            "held_constant": _held(model),
            "threshold": threshold,
            "sha256": hashlib.sha256(saved).hexdigest(),
            "fingerprint": None if setting_name else fingerprint,
            "trusted_types": skops.io.get_untrusted_types(data=saved),
        }
        files[stem + CARD_SUFFIX] = json.dumps(card, indent=1, ensure_ascii=False).encode()
    return files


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


def deployable(model: Model, features: tuple[Feature, ...]) -> Any:
    """The model with its preparation, so that it takes the table's own columns."""
    inputs = model.inputs
    if not isinstance(inputs, OrdinalInputs | OneHotInputs):
        return model.estimator
    columns = list(dict.fromkeys(inputs.owners.tolist()))
    steps = [(f"column{c}", _column_steps(inputs, c), [features[c].name]) for c in columns]
    example = {features[c].name: raw_column(features[c], np.zeros(1)) for c in columns}
    prepare = ColumnTransformer(steps).fit(pd.DataFrame(example))
    # The transformer fitted copies of the frozen steps, which are the steps themselves.
    prepare.transformers_ = [(name, step.estimator, names) for name, step, names in steps]
    prepare.transformers = prepare.transformers_
    return Pipeline([("prepare", prepare), ("model", model.estimator)])


def _column_steps(inputs: OrdinalInputs | OneHotInputs, column: int) -> FrozenEstimator:
    encoder = inputs.encoder
    feature, typical = encoder.features[column], encoder.typical[column]
    if feature.kind == "numeric":
        steps = [SimpleImputer().fit(pd.DataFrame({feature.name: [typical]}))]
    else:
        unseen = [typical] if feature.kind == "binary" else [len(feature.levels)]
        codes = np.array([*range(len(feature.levels)), typical, *unseen], np.intp)
        steps = [
            _lookup(feature, encoder.slots[column][codes] if column in encoder.slots else codes)
        ]
    if isinstance(inputs, OneHotInputs) and column in inputs.categorical:
        slots = np.arange(len(encoder.members[column]), dtype=float)[:, None]
        steps.append(OneHotEncoder(sparse_output=False).fit(slots))
    elif isinstance(inputs, OneHotInputs):
        spread = inputs.centre[column] + inputs.scale[column] * np.array([[-1.0], [1.0]])
        steps.append(StandardScaler().fit(spread))
    return FrozenEstimator(make_pipeline(*steps))


def _lookup(feature: Feature, numbers: np.ndarray) -> TargetEncoder:
    """Maps each level, a blank and anything unseen to its number, as only this encoder can."""
    kind = object if any(isinstance(level, str | bool) for level in feature.raw_levels) else float
    levels = pd.DataFrame({feature.name: pd.Series([*feature.raw_levels, np.nan], dtype=kind)})
    encoder = TargetEncoder(smooth=0.0, target_type="continuous").fit(levels, numbers[:-1] + 0.0)
    encoder.target_mean_ = float(numbers[-1])
    return encoder
