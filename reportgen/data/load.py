"""From a study and its tables to a cohort."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from reportgen.data.cohort import Cohort, Flags, Floats, Variable
from reportgen.data.columns import NO_OPTIONS, Columns, TableReader
from reportgen.data.copies import find_copies
from reportgen.data.dates import read_dates
from reportgen.data.files import read_table
from reportgen.data.frames import frame_table
from reportgen.data.identity import find_patients, linked, rows_in_both
from reportgen.data.interpolation import is_interpolated
from reportgen.data.kinds import code_column
from reportgen.data.names import Names, respell
from reportgen.data.new_patients import code_patients, patient_names
from reportgen.data.outcome import read_outcome, read_risks, without_unknown
from reportgen.data.roles import assign_roles
from reportgen.data.suspicions import suspicions
from reportgen.data.table import Table
from reportgen.data.variables import read_score, read_site, read_subgroups
from reportgen.errors import InputError
from reportgen.results.review import Repair, Review, Source
from reportgen.study import Study

FEWEST_PATIENTS = 20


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
) -> Cohort:
    """Read the study's tables, or these frames. `inputs` are the columns of a fitted model."""
    tables = _tables(study, data, validation_data)
    study = respell(study, Names(tables[0].name, (column.name for column in tables[0].columns)))
    columns = Columns(tables, study)
    sources = _keep_usable_rows(columns, study)
    outcome, positive_labels = read_outcome(
        columns.cells(study.outcome.column), study.outcome.positive
    )
    _check_both_classes(outcome, columns, study)
    roles = assign_roles(columns, study, inputs)
    variables, repairs, values = _predictors(columns, study, roles.predictors)
    patient = find_patients(columns, study, roles.id_column, variables)
    _check_enough_patients(int(patient.max()) + 1, tables[0].name, study)
    risk_column = study.model.risk_column
    risks = read_risks(columns.cells(risk_column)) if risk_column else None
    compared = values if risks is None else np.column_stack([values, risks])
    copies = find_copies(compared, outcome, columns.in_second)
    recurs = patient.max() + 1 < len(patient)
    review = Review(
        sources=sources,
        left_out=roles.left_out,
        repairs=tuple(repairs),
        suspicions=suspicions(variables, study),
        patient_column=study.patient_id or (roles.id_column if recurs else None),
        patient_column_guessed=bool(recurs and not study.patient_id),
        copied_rows=copies.count,
        earlier_oversampling="copies"
        if copies.oversampled
        else ("interpolation" if is_interpolated(variables, outcome, columns.in_second) else None),
        rows_in_both_tables=rows_in_both(columns.in_second, patient, copies.original),
    )
    return Cohort(
        study=study,
        review=review,
        features=tuple(variable.feature for variable in variables),
        values=values,
        outcome=outcome,
        positive_labels=positive_labels,
        patient=patient,
        cluster=linked(patient, copies.original),
        in_second_table=columns.in_second,
        subgroups=read_subgroups(columns, study, variables),
        site=read_site(columns, study),
        date=_dates(columns, study),
        given_risk=risks,
        existing_score=read_score(columns, study),
    )


@_within_memory()
def load_patients(source: Path | pd.DataFrame, cohort: Cohort) -> tuple[Floats, tuple[str, ...]]:
    """New patients, coded as the cohort is, and a name for each."""
    options = cohort.study.table.model_copy(update={"header_row": None})
    if isinstance(source, str | Path):
        table = read_table(Path(source), None, options, "a workbook of its own")
    else:
        table = frame_table(source, options)
    reader = TableReader(table, cohort.study)
    return code_patients(reader, cohort), patient_names(reader, cohort)


def _tables(study: Study, data: pd.DataFrame | None, second: pd.DataFrame | None) -> list[Table]:
    tables = []
    for frame, path, sheet, sheet_key in (
        (data, study.data, study.sheet, "--sheet, or sheet in the study"),
        (second, study.validation.data, study.validation.sheet, "sheet under [validation]"),
    ):
        if frame is not None:
            tables.append(frame_table(frame, study.table))
        elif path:
            tables.append(read_table(Path(path), sheet, study.table, sheet_key))
        elif not tables:
            raise InputError('The study names no table. Add data = "FILE" to it, or pass --data.')
    return tables


def _keep_usable_rows(columns: Columns, study: Study) -> tuple[Source, ...]:
    """Leaves out the rows without an outcome or a given risk, and counts them."""
    columns.require(study.outcome.column, "the outcome")
    outcome = without_unknown(columns.cells(study.outcome.column), study.outcome.positive)
    has_outcome = usable = outcome.present[outcome.codes]
    if risk_column := study.model.risk_column:
        columns.require(risk_column, "the risk column")
        usable = has_outcome & ~np.isnan(read_risks(columns.cells(risk_column)))
    sources = tuple(
        Source(
            name=reader.table.name,
            sha256=reader.table.sha256,
            rows_read=reader.table.rows,
            rows_without_outcome=int((~has_outcome & rows).sum()),
            rows_without_risk=int((has_outcome & ~usable & rows).sum()),
            columns=len(reader.table.columns),
        )
        for reader, rows in zip(
            columns.readers, (~columns.in_second, columns.in_second), strict=False
        )
    )
    columns.keep_rows(usable)
    return sources


def _check_both_classes(outcome: Flags, columns: Columns, study: Study) -> None:
    for reader, rows in zip(columns.readers, (~columns.in_second, columns.in_second), strict=False):
        if outcome[rows].all() or not outcome[rows].any():
            raise InputError(
                f"In {reader.table.name}, the outcome '{study.outcome.column}' has only one class, "
                "or no values. Check that both tables write the outcome with the same labels."
            )


def _check_enough_patients(patients: int, table: str, study: Study) -> None:
    if patients < FEWEST_PATIENTS:
        raise InputError(
            f"{table} is too small to model: it has {patients} patients with a value of "
            f"'{study.outcome.column}', and at least {FEWEST_PATIENTS} are needed. Use more data."
        )


def _predictors(
    columns: Columns, study: Study, names: list[str]
) -> tuple[list[Variable], list[Repair], Floats]:
    values = np.empty((len(columns.in_second), len(names)))
    variables, repairs = [], []
    for position, name in enumerate(names):
        columns.require(name, "the predictor", "Add it there, or to ignore in the study.")
        variable, repaired = code_column(columns.cells(name), study.features.get(name, NO_OPTIONS))
        values[:, position] = variable.values
        variables.append(Variable(variable.feature, values[:, position]))
        repairs += repaired
    return variables, repairs, values


def _dates(columns: Columns, study: Study) -> np.ndarray | None:
    if not study.date:
        return None
    cells = columns.cells(study.date)
    # Two hospitals may each write dates their own way.
    parts = (cells.take(rows) for rows in (~columns.in_second, columns.in_second))
    return np.concatenate([read_dates(part, study.table.date_order) for part in parts])
