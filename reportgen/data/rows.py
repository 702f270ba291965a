"""Chooses the rows to analyse, and checks that they can be modelled at all."""

import numpy as np

from reportgen.data.columns import Columns
from reportgen.data.identity import id_codes
from reportgen.data.outcome import Events, read_outcome, read_risks, without_unknown
from reportgen.errors import InputError
from reportgen.results.base import SMALLEST_SHOWN
from reportgen.results.review import Source
from reportgen.study import Study

# Of fewer, not even the total could be shown.
FEWEST_PATIENTS = SMALLEST_SHOWN


def keep_usable_rows(columns: Columns, study: Study) -> tuple[Source, ...]:
    """Leaves out the rows without an outcome or a given risk, and counts them."""
    columns.require(study.outcome.column, "the outcome")
    outcome = without_unknown(columns.cells(study.outcome.column), study.outcome.positive)
    has_outcome = usable = outcome.present[outcome.codes]
    if risk_column := study.model.risk_column:
        columns.require(risk_column, "the risk column")
        usable = has_outcome & ~np.isnan(read_risks(columns.cells(risk_column)))
    sources = tuple(
        Source(
            name=table.name,
            sha256=table.sha256,
            rows_read=table.rows,
            rows_without_outcome=int((~has_outcome & rows).sum()),
            rows_without_risk=int((has_outcome & ~usable & rows).sum()),
            columns=len(table.columns),
        )
        for table, rows in columns.by_table()
    )
    columns.keep_rows(usable)
    return sources


def check_enough_patients(columns: Columns, study: Study, id_column: str | None) -> None:
    table, rows = columns.by_table()[0]
    count, counted = int(rows.sum()), f"rows with a value of '{study.outcome.column}'"
    if id_column and count >= FEWEST_PATIENTS:
        count = len(np.unique(id_codes(columns.in_first_table(id_column))))
        counted = f"patients (going by '{id_column}')"
    if count < FEWEST_PATIENTS:
        raise InputError(
            f"{table.name} is too small to model: it needs at least {FEWEST_PATIENTS} {counted}, "
            f"and has {count}. Export more patients, or check that column."
        )


def read_events(columns: Columns, study: Study) -> Events:
    name = study.outcome.column
    events = read_outcome(columns.cells(name), study.outcome.positive)
    for table, rows in columns.by_table():
        if events.rows[rows].all() or not events.rows[rows].any():
            raise InputError(
                f"In {table.name}, the outcome '{name}' has only one class, or no values. Check "
                "that both tables write the outcome with the same labels."
            )
    return events
