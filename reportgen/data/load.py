"""From a study and its tables to a cohort."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from reportgen.data.cohort import Cohort, Flags, Floats, Integers, Variable
from reportgen.data.columns import Columns, TableReader
from reportgen.data.copies import Copies, find_copies
from reportgen.data.files import read_table
from reportgen.data.frames import frame_table
from reportgen.data.identity import find_patients, linked, rows_in_both
from reportgen.data.interpolation import is_interpolated
from reportgen.data.model_columns import ModelNeeds
from reportgen.data.names import Names, respell
from reportgen.data.new_patients import code_patients, patient_names
from reportgen.data.outcome import read_risks
from reportgen.data.roles import assign_roles, check_one_role_each, find_id_column
from reportgen.data.rows import check_enough_patients, keep_usable_rows, read_events
from reportgen.data.suspicions import suspicions
from reportgen.data.table import Table
from reportgen.data.variables import (
    read_date,
    read_predictors,
    read_score,
    read_site,
    read_subgroups,
)
from reportgen.errors import InputError
from reportgen.results.base import SMALLEST_SHOWN
from reportgen.results.review import Review
from reportgen.study import Study


@contextmanager
def _within_memory() -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        raise InputError(
            "The table does not fit in memory. Use fewer columns, or a sample of the patients."
        ) from error


@_within_memory()
def load_cohort(
    study: Study,
    data: pd.DataFrame | None = None,
    validation_data: pd.DataFrame | None = None,
    inputs: Sequence[str] | None = None,
    needs: ModelNeeds | None = None,
) -> Cohort:
    """Read the study's tables, or these frames. `inputs` are the columns of a user's model."""
    tables = _tables(study, data, validation_data)
    study = respell(study, Names(tables[0]))
    check_one_role_each(study)
    columns = Columns(tables, study)
    sources = keep_usable_rows(columns, study)
    id_column = find_id_column(columns, study)
    check_enough_patients(columns, study, id_column)
    outcome, positive_labels, negative_labels = read_events(columns, study)
    roles = assign_roles(columns, study, inputs)
    if inputs is not None and needs is None:
        needs = ModelNeeds(fitted=False)
    variables, repairs, values = read_predictors(columns, roles.predictors, needs)
    risks = read_risks(columns.cells(study.model.risk_column)) if study.model.risk_column else None
    patient = find_patients(columns, study, id_column, variables)
    compared = values if risks is None else np.column_stack([values, risks])
    copies = find_copies(compared, outcome, columns.in_second)
    is_guessed = not study.patient_id and bool(patient.max() + 1 < len(patient))
    review = Review(
        sources=sources,
        left_out=roles.left_out,
        repairs=repairs,
        suspicions=suspicions(variables, study),
        patient_column=id_column if is_guessed else study.patient_id,
        patient_column_guessed=is_guessed,
        copied_rows=copies.count,
        earlier_oversampling=_oversampling(copies, variables, outcome, columns.in_second),
        rows_in_both_tables=rows_in_both(columns.in_second, patient, copies.certain),
    )
    return Cohort(
        study=study,
        review=review,
        features=tuple(_mark_rare(variable, patient).feature for variable in variables),
        values=values,
        outcome=outcome,
        positive_labels=positive_labels,
        negative_labels=negative_labels,
        patient=patient,
        cluster=linked(patient, copies.original),
        in_second_table=columns.in_second,
        subgroups=tuple(_mark_rare(v, patient) for v in read_subgroups(columns, study, variables)),
        site=(site := read_site(columns, study)) and _mark_rare(site, patient),
        date=read_date(columns, study),
        given_risk=risks,
        existing_score=read_score(columns, study),
    )


@_within_memory()
def load_patients(source: Path | pd.DataFrame, cohort: Cohort) -> tuple[Floats, tuple[str, ...]]:
    """New patients, coded as the cohort is, and a name for each."""
    options = cohort.study.table.model_copy(update={"header_row": None})
    if isinstance(source, str | Path):
        table = read_table(
            Path(source), None, options, "Save the new patients in a file of their own."
        )
    else:
        table = frame_table(source, options)
    reader = TableReader(table, cohort.study)
    return code_patients(reader, cohort), patient_names(reader, cohort)


def _mark_rare(variable: Variable, patient: Integers) -> Variable:
    """One patient with thirty visits does not make a category common."""
    levels, known = len(variable.feature.levels), ~np.isnan(variable.values)
    if not levels:
        return variable
    pairs = pd.unique(patient[known] * levels + variable.values[known].astype(np.intp))
    rare = np.flatnonzero(np.bincount(pairs % levels, minlength=levels) < SMALLEST_SHOWN)
    return replace(variable, feature=replace(variable.feature, rare=frozenset(rare.tolist())))


def _tables(study: Study, data: pd.DataFrame | None, second: pd.DataFrame | None) -> list[Table]:
    tables = []
    for frame, path, sheet, sheet_remedy in (
        (data, study.data, study.sheet, "Choose one with --sheet, or with sheet in the study."),
        (
            second,
            study.validation.data,
            study.validation.sheet,
            "Choose one with sheet under [validation].",
        ),
    ):
        if frame is not None:
            tables.append(frame_table(frame, study.table))
        elif path:
            tables.append(read_table(Path(path), sheet, study.table, sheet_remedy))
        elif not tables:
            raise InputError('The study names no table. Add data = "FILE" to it, or pass --data.')
    return tables


def _oversampling(
    copies: Copies, variables: list[Variable], outcome: Flags, in_second: Flags
) -> Literal["copies", "interpolation"] | None:
    if is_interpolated(variables, outcome, in_second):
        return "interpolation"
    return "copies" if copies.oversampled else None
