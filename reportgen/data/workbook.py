"""Reads one sheet of an Excel workbook."""

import io
import re
import zipfile
import zlib
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from reportgen.data.frames import cell_number, cell_text
from reportgen.data.grid import Grid
from reportgen.data.limits import check_sheet, check_size
from reportgen.errors import InputError, did_you_mean
from reportgen.study.section import fold_name

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')


def read_sheet(name: str, content: bytes, sheet: str | None, sheet_remedy: str) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if content.startswith(b"PK"):
            _check_archive(name, content)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        chosen = _named(workbook, name, sheet) if sheet else _only(workbook, name, sheet_remedy)
        rows = chosen.to_python(skip_empty_area=False)
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        OSError,
    ) as error:
        raise InputError(
            f"{name} is truncated, locked by a password, or not an Excel workbook. "
            "Save it again as .xlsx or CSV."
        ) from error
    cells = [cell for row in rows for cell in row] + [""]
    return Grid(
        name,
        pa.array([cell_text(cell) for cell in cells], pa.string()),
        np.array([len(row) for row in rows], dtype=np.intp),
        np.array([cell_number(cell) for cell in cells]),
    )


def _check_archive(name: str, content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_size(name, sum(member.file_size for member in archive.infolist()))
        for member in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member):
                _check_extent(name, archive, member)


def _check_extent(name: str, archive: zipfile.ZipFile, member: str) -> None:
    """One stray cell in a far corner would have the reader allocate every cell up to it."""
    rows = columns = 0
    with archive.open(member) as stream:
        while block := stream.read(1 << 22):
            if not (found := FILLED_CELL.findall(block)):
                continue
            letters = max({letters for letters, _ in found}, key=lambda one: (len(one), one))
            number = sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))
            rows, columns = max(rows, int(found[-1][1])), max(columns, number)
            check_sheet(name, rows, columns)


def _load(workbook: "CalamineWorkbook", name: str, sheet: str) -> "CalamineSheet":
    loaded = workbook.get_sheet_by_name(sheet, load_merged_cells=False)
    last_row, last_column = loaded.end or (0, 0)
    check_sheet(name, last_row + 1, last_column + 1)
    return loaded


def _named(workbook: "CalamineWorkbook", name: str, typed: str) -> "CalamineSheet":
    for sheet in workbook.sheet_names:
        if fold_name(sheet) == fold_name(typed):
            return _load(workbook, name, sheet)
    raise InputError(f"{name} has no sheet '{typed}'.{did_you_mean(typed, workbook.sheet_names)}")


def _only(workbook: "CalamineWorkbook", name: str, sheet_remedy: str) -> "CalamineSheet":
    """The one sheet that could hold a table: the others are empty, or a few lines of notes."""
    sheets = [_load(workbook, name, sheet) for sheet in workbook.sheet_names]
    if not sheets:
        raise InputError(f"{name} has no sheets. Save it again as .xlsx or CSV.")
    tables = [sheet for sheet in sheets if sheet.width > 1 and sheet.height > 10]
    if len(tables) > 1:
        listed = ", ".join(f"'{sheet.name}'" for sheet in tables)
        raise InputError(f"{name} has several sheets: {listed}. {sheet_remedy}")
    return max(tables or sheets, key=lambda sheet: sheet.width * sheet.height)
