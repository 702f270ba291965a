"""Identifies the model, and says how it was tested."""

import hashlib
import re
from typing import Any

from reportgen.engine.anatomy import class_names, layers, library
from reportgen.engine.fits import Fits
from reportgen.engine.neighbours import EXACT_LIMIT
from reportgen.results.workflow import ModelSummary, Workflow

MOST_PARAMS = 20
# Their text parameters are keywords. Another class's may be anything, such as a patient's name.
LIBRARIES = ("sklearn", "imblearn", "xgboost", "lightgbm")
KEYWORD = re.compile(r"[a-z][a-z0-9_:-]{0,29}")


def describe_workflow(fits: Fits) -> Workflow:
    design = fits.design
    return Workflow(
        model=describe_model(fits),
        design=design.name,
        folds=len(design.splits) // design.repeats,
        repeats=design.repeats,
        split_date=design.split_date,
        threshold=fits.threshold,
        exact_neighbours_limit=EXACT_LIMIT,
    )


def describe_model(fits: Fits) -> ModelSummary:
    options, model = fits.cohort.study.model, fits.model
    if model is None:
        name = str(options.risk_column)
        fingerprint = _fingerprint(name, fits.main.scored.risk)
        return ModelSummary(origin="risks", name=name, params={}, fingerprint=fingerprint)
    name, params = class_names(model.estimator), _chosen_params(model.estimator)
    recipe = None if fits.fitted else fits.bench.recipe
    return ModelSummary(
        origin="recipe" if recipe else "fitted",
        kind=recipe.kind if recipe else None,
        name=name,
        params=params,
        shrinkage=recipe.shrinkage if recipe else 0,
        sampler=options.sampler,
        prepared=bool(recipe and recipe.raw_names is None),
        fingerprint=fits.file_hash
        or _fingerprint(f"{name} {params}", model.risk(fits.cohort.values)),
    )


def _fingerprint(description: str, risks: Any) -> str:
    return hashlib.sha256(description.encode() + risks.round(6).tobytes()).hexdigest()


def _chosen_params(estimator: Any) -> dict[str, str]:
    """The last step's plain settings that are not its defaults. Others may hold data or paths."""
    final = [*layers(estimator)][-1]
    try:
        params, defaults = final.get_params(deep=False), type(final)().get_params(deep=False)
    except (AttributeError, TypeError):
        return {}
    chosen = {
        name: str(value)
        for name, value in params.items()
        if isinstance(value, int | float)
        or (isinstance(value, str) and library(final) in LIBRARIES and KEYWORD.fullmatch(value))
        if value != defaults.get(name) and value == value
    }
    return dict(list(chosen.items())[:MOST_PARAMS])
