"""Codes new patients as a cohort's rows were coded."""

import numpy as np

from reportgen.data.cells import Cells
from reportgen.data.cohort import Cohort, Feature, Floats
from reportgen.data.columns import TableReader
from reportgen.data.guesses import patient_evidence
from reportgen.data.kinds import YES_NO, check_unambiguous, level_keys
from reportgen.data.names import feature_key
from reportgen.data.numbers import State
from reportgen.data.words import NO, UNKNOWN, YES, fold_level
from reportgen.errors import InputError


def code_patients(reader: TableReader, cohort: Cohort) -> Floats:
    values = np.empty((reader.table.rows, len(cohort.features)))
    for position, feature in enumerate(cohort.features):
        if not reader.names.get(feature.name):
            raise InputError(
                f"{reader.table.name} lacks the predictor '{feature.name}'. Add the column, left "
                f"blank where it is not known.{reader.names.suggestion(feature.name)}"
            )
        cells = reader.cells(feature.name)
        values[:, position] = (
            _numbers(cells) if feature.kind == "numeric" else _levels(cells, feature)
        )
    return values


def patient_names(reader: TableReader, cohort: Cohort) -> tuple[str, ...]:
    column = _id_column(reader, cohort)
    names = [""] * reader.table.rows
    if column:
        cells = reader.cells(column)
        texts = np.where(cells.present, cells.text.to_pylist(), "")
        names = [" ".join(text.split()) for text in texts[cells.codes]]
    return tuple(name or f"Row {row}" for row, name in enumerate(names, 1))


def _id_column(reader: TableReader, cohort: Cohort) -> str | None:
    review = cohort.review
    predictors = {reader.names.get(feature.name) for feature in cohort.features}
    others = [name for name in reader.names.columns if name not in predictors]
    by_evidence = sorted(filter(patient_evidence, others), key=patient_evidence, reverse=True)
    identifiers = [one.column for one in review.left_out if one.reason == "identifier"]
    candidates = (review.patient_column, *by_evidence, *identifiers)
    return next((name for name in candidates if name and reader.names.get(name)), None)


def _numbers(cells: Cells) -> Floats:
    check_unambiguous(cells)
    # One patient's misread value would decide that patient's sheet, so none is passed over.
    for text in cells.folded(cells.worded):
        if text not in UNKNOWN | {"none"}:
            raise InputError(
                f"The column '{cells.name}' takes numbers, not '{text[:40]}'. Mend the cell, leave "
                f"it blank, or list it in missing under {feature_key(cells.name)} in the study."
            )
    return cells.row_numbers()


def _levels(cells: Cells, feature: Feature) -> Floats:
    codes = {fold_level(level): code for code, level in enumerate(feature.levels)}
    if feature.levels == YES_NO:
        codes = dict.fromkeys(NO, 0) | dict.fromkeys(YES, 1)
    coded = np.full(len(cells.states), np.nan)
    texts = level_keys(cells, cells.present, by_number=False)
    numbers = level_keys(cells, cells.present, by_number=True)
    for cell, text, number in zip(np.flatnonzero(cells.present), texts, numbers, strict=True):
        key = number if text not in codes and cells.states[cell] == State.NUMBER else text
        if key in codes or key not in UNKNOWN:
            coded[cell] = codes.get(key, len(feature.levels))
    # A user's model may tell apart spellings, and marks for a blank, that the reader does not.
    exact = {level: code for code, level in enumerate(feature.raw_levels)}
    as_written = zip(cells.text.to_pylist(), coded, strict=True)
    return np.array([exact.get(text, code) for text, code in as_written], float)[cells.codes]
