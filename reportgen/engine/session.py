"""Brings a study, its tables and its model together, ready for analysis."""

import re
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pickle import PicklingError
from typing import Any

import pandas as pd

from reportgen.data.cohort import Cohort
from reportgen.data.load import load_cohort
from reportgen.engine.bench import Bench
from reportgen.engine.design import Design, choose_design
from reportgen.engine.fits import Fits
from reportgen.engine.model import ModelFault
from reportgen.engine.recipes import built_in_recipe
from reportgen.engine.samplers import CannotFit
from reportgen.engine.user_model import UserModel
from reportgen.engine.workers import Workers, single_threaded
from reportgen.errors import InputError
from reportgen.progress import Progress
from reportgen.study import Study
from reportgen.study.file import revise


@dataclass(frozen=True)
class Request:
    """A study, with what a study file cannot hold or must not grant."""

    study: Study
    data: pd.DataFrame | None = None
    validation_data: pd.DataFrame | None = None
    estimator: Any = None
    trust_pickle: bool = False
    jobs: int | None = None
    scheduler: str | None = None
    progress: Progress = field(default_factory=Progress)


@contextmanager
def open_fits(request: Request, explains: bool = True) -> Iterator[Fits]:
    options, user = request.study.model, None
    if request.estimator is not None or options.file:
        user = UserModel.open(request.estimator, options, request.trust_pickle)
    cohort = _load(request, user)
    is_finished = cohort.given_risk is not None or bool(user and user.is_fitted)
    _check_options(cohort, is_finished, user is not None)
    design = choose_design(cohort, trains=not is_finished)

    recipe = None
    if user and len(design.training):
        recipe = user.recipe(cohort)
    elif not is_finished:
        size = len(design.training), len(cohort.features)
        recipe = built_in_recipe(options, *size, cohort.study.validation.seed)
    threshold, source = _choose_threshold(cohort, design, user)
    bench = Bench(_without_paths(cohort), design, recipe, threshold)
    try:
        fitted = user.model(cohort) if user and user.is_fitted else None
        with (
            single_threaded(),
            Workers(bench, request.jobs, request.scheduler, forks=user is None) as workers,
        ):
            file_hash = user.file_hash if user and fitted else None
            yield Fits(bench, workers, request.progress, fitted, file_hash, source, explains)
    except ModelFault as fault:
        raise InputError(
            f"The model could not {fault.action} this table ({fault.detail}). Check its "
            "parameters and columns. A pipeline must fill blanks and encode categories itself."
        ) from fault
    except (BrokenExecutor, PicklingError) as error:
        raise InputError(
            "A worker process stopped, or the model could not be sent to it. Run again with "
            "--jobs 1, which also needs less memory."
        ) from error
    except CannotFit as reason:
        cause = f"The sampler {options.sampler} cannot be used." if recipe else "No dossier."
        raise InputError(f"{cause} {reason} Choose another under [model].") from reason


def _load(request: Request, user: UserModel | None) -> Cohort:
    study, tables = request.study, (request.data, request.validation_data)
    if user is None:
        return load_cohort(study, *tables)
    if user.named:
        study = revise(study, keep=[*study.keep, *user.named])
    return load_cohort(study, *tables, user.names, user.needs)


def _without_paths(cohort: Cohort) -> Cohort:
    """The results quote the study, and a parameter may name a folder on this machine."""
    params = cohort.study.model.params
    shown = {k: "(a path)" if re.search(r"[/\\]", str(v)) else v for k, v in params.items()}
    if shown == params:
        return cohort
    return replace(cohort, study=revise(cohort.study, model={"params": shown}))


def _choose_threshold(
    cohort: Cohort, design: Design, user: UserModel | None
) -> tuple[float | None, str]:
    if cohort.study.model.threshold:
        return cohort.study.model.threshold, "study"
    if own := user and user.threshold(cohort):
        return own, "model"
    if len(design.training):
        return None, "training_rate"
    return float(cohort.outcome.mean()), "observed_rate"


def _check_options(cohort: Cohort, is_finished: bool, is_users: bool) -> None:
    options = cohort.study.model
    if is_finished and options.sampler != "none":
        raise InputError("A finished model is scored as it is. Remove model.sampler.")
    if (is_finished or is_users) and options.shrinkage is not None:
        raise InputError("model.shrinkage is for the built-in tree and forest. Remove it.")
    for name, group in cohort.study.groups.items():
        if cohort.given_risk is None and not cohort.positions(group.features):
            raise InputError(
                f"No column of the group '{name}' is a predictor. Remove the group, or list its "
                "columns under keep."
            )
