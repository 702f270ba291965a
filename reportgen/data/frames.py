"""Turns a DataFrame, or any cells that come with types, into a table."""

import datetime
import hashlib
from decimal import Decimal
from numbers import Real

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.data.limits import check_shape
from reportgen.data.table import Column, Table, column_names, number_text
from reportgen.errors import InputError
from reportgen.results.review import FRAME_NAME
from reportgen.study.table import TableOptions


def frame_table(frame: pd.DataFrame, options: TableOptions) -> Table:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"The data is a {type(frame).__name__}. Pass a pandas DataFrame.")
    columns = frame_columns(frame, FRAME_NAME, options)
    return Table(FRAME_NAME, _digest(columns), columns)


def frame_columns(frame: pd.DataFrame, table: str, options: TableOptions) -> tuple[Column, ...]:
    # A named index, such as the patient's id, is data.
    if named := [name for name in frame.index.names if name and name not in list(frame.columns)]:
        frame = frame.reset_index(named)
    check_shape(table, *frame.shape)
    if frame.empty:
        raise InputError(f"{table} is empty. It needs named columns, and a row for each patient.")
    names = column_names([str(name) for name in frame.columns], table, options)
    return tuple(
        _column(name, series) for name, (_, series) in zip(names, frame.items(), strict=True)
    )


def cell_number(cell: object) -> float:
    is_number = isinstance(cell, Real | Decimal) and not isinstance(cell, bool)
    return float(str(cell)) if is_number else np.nan


def cell_text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return number_text(cell)
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, datetime.timedelta):
        return f"{cell / datetime.timedelta(days=1):.6f} days"
    return str(cell)


def _column(name: str, series: pd.Series) -> Column:
    try:
        codes, distinct = pd.factorize(series)
    except (TypeError, NotImplementedError):  # lists and the like
        codes, distinct = pd.factorize(series.map(str, na_action="ignore"))
    codes = np.where(codes < 0, len(distinct), codes).astype(np.int32)
    if distinct.dtype.kind in "iuf":
        stored = np.append(distinct.to_numpy(dtype=float), np.nan)
        return Column(name, codes, _number_texts(distinct), stored, original=series)
    cells = [*distinct.tolist(), ""]
    texts = [cell_text(cell).encode(errors="replace") for cell in cells]
    stored = np.array([cell_number(cell) for cell in cells])
    verbatim = all(isinstance(cell, str) for cell in cells)
    text, is_category = pa.array(texts, pa.string()), distinct.dtype == "category"
    return Column(
        name, codes, text, stored, verbatim=verbatim, is_category=is_category, original=series
    )


def _number_texts(numbers: pd.Index) -> pa.Array:
    texts = pa.array(numbers.to_numpy()).cast(pa.string())
    return pa.concat_arrays([texts, pa.array([""])])


def _digest(columns: tuple[Column, ...]) -> str:
    digest = hashlib.sha256()
    for column in columns:
        _, offsets, letters = column.text.buffers()
        for part in (
            column.name.encode(errors="replace"),
            column.codes.tobytes(),
            offsets,
            letters,
        ):
            digest.update(part)
    return digest.hexdigest()
