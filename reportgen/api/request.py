"""Merges a study with the arguments that override it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from reportgen.engine.session import Request
from reportgen.errors import InputError, did_you_mean
from reportgen.study import Study, load_study, parse_study
from reportgen.study.file import revise
from reportgen.study.schema import MODEL_KINDS
from reportgen.study.section import Label, fold_keyword

Table: TypeAlias = pd.DataFrame | str | os.PathLike[str]
StudyLike = Study | Mapping[str, Any] | str | os.PathLike[str]
NO_MODEL = {"kind": None, "file": None, "risk_column": None}


def make_request(
    data: Table | None = None,
    outcome: str | None = None,
    model: Any = None,
    *,
    study: StudyLike | None = None,
    positive: Label | Sequence[Label] | None = None,
    risk_column: str | None = None,
    training_data: Table | None = None,
    validation_data: Table | None = None,
    sheet: str | None = None,
    threshold: float | None = None,
    **running: Any,
) -> Request:
    """`running` is what `Request` takes beyond the study and its tables."""
    if model is not None and risk_column is not None:
        raise InputError("Give a model or a column of risks, not both.")
    if training_data is not None and validation_data is not None:
        raise InputError(
            "Give the training table or the validation table beside the data, not both."
        )
    if running.get("jobs") is not None and running["jobs"] < 1:
        running["jobs"] = None
    resolved = _open_study(study, outcome)
    if training_data is not None:
        data, validation_data = training_data, resolved.data if data is None else data
    source, estimator = _model_source(model, risk_column)
    if source and source["kind"] != (resolved.model.kind or "tree") and not resolved.model.file:
        # The study's parameters belong to the model that is being replaced.
        source |= {"params": {}, "shrinkage": None}
    resolved = revise(
        resolved,
        data=_path(data),
        sheet=sheet,
        outcome=_given(column=outcome, positive=positive),
        model=source | _given(threshold=threshold),
        validation=_given(data=_path(validation_data)),
    )
    return Request(resolved, _frame(data), _frame(validation_data), estimator, **running)


def _open_study(study: StudyLike | None, outcome: str | None) -> Study:
    if isinstance(study, Study):
        return study
    if isinstance(study, str | os.PathLike):
        return load_study(Path(study))
    keys = dict(study or {})
    if outcome is not None:
        keys["outcome"] = {**keys.get("outcome", {}), "column": outcome}
    if "outcome" not in keys:
        raise InputError("Name the column to predict, as in --outcome Biopsy, or give a study.")
    return parse_study(keys)


def _model_source(model: Any, risk_column: str | None) -> tuple[dict[str, Any], Any]:
    """The keys under [model] that this choice sets, and the estimator if it is one."""
    if model is None:
        return ({} if risk_column is None else NO_MODEL | {"risk_column": risk_column}), None
    if not isinstance(model, str | os.PathLike):
        return dict(NO_MODEL), model
    if fold_keyword(model) in MODEL_KINDS:
        return NO_MODEL | {"kind": fold_keyword(model)}, None
    if not Path(model).suffix and not Path(model).exists():
        hint = did_you_mean(str(model), MODEL_KINDS)
        raise InputError(f"'{model}' is neither a kind of model nor a file.{hint}")
    return NO_MODEL | {"file": os.fspath(model)}, None


def _given(**keys: Any) -> dict[str, Any]:
    # numpy's scalars, as `table["y"].max()` gives, become Python's.
    return {k: v.tolist() if hasattr(v, "tolist") else v for k, v in keys.items() if v is not None}


def _path(table: Table | None) -> str | None:
    if table is None or isinstance(table, pd.DataFrame):
        return None
    if not isinstance(table, str | os.PathLike):
        raise InputError(
            f"Give the table as a pandas DataFrame or a path, not a {type(table).__name__}."
        )
    return os.fspath(table)


def _frame(table: Table | None) -> pd.DataFrame | None:
    return table if isinstance(table, pd.DataFrame) else None
