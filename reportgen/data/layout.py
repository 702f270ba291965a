"""Finds the table in a grid: under the titles, without its row of units, above the totals."""

import re

import numpy as np

from reportgen.data.cohort import Flags, Integers
from reportgen.data.grid import Grid
from reportgen.data.table import Column, column_names
from reportgen.data.words import MISSING, UNKNOWN
from reportgen.errors import InputError
from reportgen.study.section import fold_name
from reportgen.study.table import TableOptions

SAMPLED_ROWS = 80
SAMPLED_COLUMNS = 100
LONGEST_FOOTER = 12
NUMBER = re.compile(r"[-+−<>$€£]?\s?[\d.,]*\d[\d.,:/ -]*(e[-+]?\d+)?%?")
SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average|median|count|sd|min|max):?")


class Sample:
    """The first rows that hold anything, folded, and which of their columns hold numbers."""

    def __init__(self, grid: Grid, rows: Integers) -> None:
        self.rows = rows[:SAMPLED_ROWS]
        self.cells = np.array(
            [[cell.lower() for cell in grid.row(row)[:SAMPLED_COLUMNS]] for row in self.rows],
            dtype=object,
        )
        distinct = set(self.cells.flat)
        numbers = {cell for cell in distinct if NUMBER.fullmatch(cell)}
        self.numbers = self._among(numbers)
        self.words = self._among(distinct - numbers - MISSING - UNKNOWN)
        lower = slice(len(self.rows) // 2, None)
        self.numeric = self.numbers[lower].sum(axis=0) > self.words[lower].sum(axis=0)

    def _among(self, chosen: set[str]) -> Flags:
        return np.array([[cell in chosen for cell in row] for row in self.cells])

    def heads_numbers(self, at: int) -> bool:
        """Whether the row has words where the rows below have numbers."""
        return bool(self.words[at, self.numeric].sum() > self.numbers[at, self.numeric].sum())

    def recurring(self, at: int) -> float:
        """The share of the row's cells that come again below, as values do and names do not."""
        below = self.cells[at + 1 :]
        again = below == self.cells[at]
        again = again[~again.all(axis=1)].any(axis=0)
        filled = self.words[at] | self.numbers[at]
        return float(again[filled].mean()) if filled.any() else 1.0

    def is_heading(self, at: int) -> bool:
        """Whether a row below the first names is no patient either."""
        return (
            at < len(self.rows) - 1
            and self.heads_numbers(at)
            and not self.numbers[at].any()
            and self.recurring(at) == 0
        )


def grid_columns(grid: Grid, options: TableOptions) -> tuple[Column, ...]:
    rows = np.flatnonzero(grid.filled.any(axis=1))
    if options.header_row:
        rows = rows[rows >= options.header_row - 1]
    _check_has_rows(grid, rows)
    header, units = _find_header(grid, Sample(grid, rows), bool(options.header_row))
    body = _without_footer(grid, rows[rows > (units or header)])
    body = _without_repeats_of(header, grid, body)
    _check_has_rows(grid, np.append(header, body))
    shift = int(_has_row_names(grid, header, body))
    _check_widths(grid, header, body, grid.widths[header] + shift)
    headers = ([""] * shift + grid.row(header))[: grid.filled.shape[1]]
    unit_cells = [""] * shift + grid.row(units) if units else [""] * len(headers)
    used = set(np.flatnonzero(grid.filled[body].any(axis=0)).tolist())
    return tuple(
        grid.column(name, position, body, _unit(unit_cells[position]))
        for position, name in enumerate(column_names(headers, grid.name, options))
        if position in used or headers[position]
    )


def _check_has_rows(grid: Grid, rows: Integers) -> None:
    if len(rows) < 2:
        fault = "has no rows below its header" if len(rows) else "is empty"
        raise InputError(
            f"{grid.name} {fault}. It needs a row of column names, then a row for each patient."
        )


def _find_header(grid: Grid, sample: Sample, is_first: bool) -> tuple[int, int | None]:
    """The row of names, and the row of units if there is one."""
    at = 0 if is_first else _names_at(grid, sample)
    return int(sample.rows[at]), int(sample.rows[at + 1]) if sample.is_heading(at + 1) else None


def _names_at(grid: Grid, sample: Sample) -> int:
    counts = grid.filled[sample.rows].sum(axis=1)
    usual = np.median(counts[len(counts) // 2 :])
    at = int(np.argmax((counts > 0.6 * usual) & (counts >= min(2, counts.max()))))
    while sample.is_heading(at + 1) and _names_are_below(grid, sample, at):
        at += 1
    if sample.recurring(at) >= 0.5 or (sample.numeric.any() and not sample.heads_numbers(at)):
        raise InputError(
            f"{grid.name} seems to have no column names: row {sample.rows[at] + 1} looks like a "
            "patient's values. Add a row of names, or give its number as header_row under [table] "
            "in the study."
        )
    return at


def _names_are_below(grid: Grid, sample: Sample, at: int) -> bool:
    """Of two headings, names are the fuller, and units follow names without a gap."""
    upper, lower = (set(grid.row(row)) - {""} for row in sample.rows[at : at + 2])
    parted = sample.rows[at + 1] > sample.rows[at] + 1
    return len(lower) > len(upper) or (
        len(lower) == len(upper) and (parted or sample.is_heading(at + 2))
    )


def _unit(cell: str) -> str | None:
    unit = cell[1:-1] if cell[:1] + cell[-1:] in ("()", "[]") else cell
    return unit if len(unit) <= 16 and fold_name(unit) not in MISSING | UNKNOWN else None


def _without_footer(grid: Grid, body: Integers) -> Integers:
    if len(body) < 3:
        return body
    counts = grid.filled[body].sum(axis=1)
    sparse = counts <= np.median(counts) / 2
    end = len(body)
    for at in range(len(body) - 1, max(len(body) - 1 - LONGEST_FOOTER, 1), -1):
        if _is_summary(grid, body[: at + 1]) or (at == end - 1 and _is_note(grid, body[at])):
            end = at
        elif not sparse[at]:
            break
        elif body[at] > body[at - 1] + 1:
            end = at
    return body[:end]


def _is_summary(grid: Grid, rows: Integers) -> bool:
    """Whether the last row starts with a word such as Total, which its column has nowhere else."""
    position = int(grid.filled[rows[-1]].argmax())
    word = fold_name(grid.row(rows[-1])[position])
    if not SUMMARY.fullmatch(word):
        return False
    return word not in map(fold_name, grid.column("", position, rows[:-1]).text.to_pylist())


def _is_note(grid: Grid, row: int) -> bool:
    cells = [cell for cell in grid.row(row) if cell]
    is_prose = len(cells) == 1 and (" " in cells[0] or cells[0][0] in "#*\x1a")
    return is_prose and grid.filled.shape[1] > 2


def _without_repeats_of(header: int, grid: Grid, body: Integers) -> Integers:
    """Files that were joined end to end repeat their header."""
    names = grid.row(header)
    position = int(grid.filled[header].argmax())
    column = grid.column("", position, body)
    suspects = body[column.codes == column.text.index(names[position]).as_py()]
    return body[~np.isin(body, [row for row in suspects if grid.row(row) == names])]


def _has_row_names(grid: Grid, header: int, body: Integers) -> bool:
    """R's write.table gives its first column no field in the header."""
    names = grid.widths[header]
    if not (grid.widths[body] == names + 1).all() or not grid.filled[body, names].any():
        return False
    return len(grid.column("", 0, body).text) == len(body)


def _check_widths(grid: Grid, header: int, body: Integers, width: int) -> None:
    """A row with a cell too many or too few would put values under the wrong names."""
    named = width - int(grid.filled[header, : grid.widths[header]][::-1].argmax())
    spills = grid.filled[body, width:].any(axis=1)
    if np.median(grid.widths[body]) == width:
        spills |= grid.widths[body] > width
    faulty = body[spills | (grid.widths[body] < named)]
    if not len(faulty):
        return
    row, cells = faulty[0], grid.widths[faulty[0]]
    if row == body[-1] and cells < named:
        raise InputError(
            f"{grid.name} seems truncated: its last row has {cells} of {named} cells. "
            "Copy or export it again."
        )
    raise InputError(
        f"In {grid.name}, row {row + 1} has {cells} cells, but the header in row {header + 1} has "
        f"{named}. Mend that row, putting quotes around any cell that holds the separator. If the "
        "names are in another row, give it as header_row under [table] in the study."
    )
