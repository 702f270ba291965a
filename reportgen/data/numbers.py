"""Reads numbers as people write them: 1.5, 1,5, 1 234,5, <0.1, 45%."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reportgen.data.cohort import Flags, Floats
from reportgen.data.table import Table


class State(IntEnum):
    MISSING = 0
    TEXT = 1
    NUMBER = 2
    LIMIT = 3  # <0.1
    TYPO = 4  # 1.99.


def _number_pattern(mark: str, other: str) -> str:
    thousands = rf"[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+|[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}}"
    return rf"[-+]?(?:(?:{thousands}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"


OTHER_MARK = {".": ",", ",": "."}
WELL_FORMED = {mark: _number_pattern(mark, other) for mark, other in OTHER_MARK.items()}
AFFIXED = re.compile(
    r"(?P<limit>[<>≤≥]=?)? ?(?P<sign>[-+]?)(?P<currency>[$€£]?) ?"
    r"(?P<number>[-+]?[.,]?\d(?:[\d.,']| \d)*(?:[eE][-+]?\d+)?)"
    r" ?(?P<unit>\+|[%$€£°/][^\s]*|[^\W\d_][^\s-]*)?"
)
PLAIN_CHARACTERS = str.maketrans(
    "−–\u00a0\u202f\u2009’．，０１２３４５６７８９", "--   '.,0123456789"
)


@dataclass(frozen=True)
class Notation:
    """What is known of the decimal mark beyond a column's own cells."""

    mark: str | None
    stated: bool = False
    semicolons: bool = False


@dataclass
class Reading:
    numbers: Floats
    states: NDArray[np.int8]
    unit: str | None = None
    ambiguous: str | None = None  # a cell such as 1,234, where nothing settles the mark


def matches(text: pa.Array, pattern: str) -> Flags:
    found = pc.match_substring_regex(text, f"^(?:{pattern})$")
    return found.to_numpy(zero_copy_only=False)


def table_notation(table: Table, stated: str | None) -> Notation:
    if stated:
        return Notation(stated, stated=True)
    written = [column.text[:300].filter(np.isnan(column.stored[:300])) for column in table.columns]
    votes = _votes(pa.concat_arrays(written))
    clear = [mark for mark in votes if votes[mark] > 10 * votes[OTHER_MARK[mark]]]
    return Notation(clear[0] if clear else None, semicolons=table.semicolons)


def read_numbers(text: pa.Array, notation: Notation) -> Reading:
    """Reads trimmed cells, none of them missing."""
    if notation.mark == "." or not (notation.mark or notation.semicolons):
        try:
            numbers = text.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
            return Reading(numbers, np.full(len(text), State.NUMBER, np.int8))
        except pa.ArrowInvalid:
            pass
    reading = Reading(np.full(len(text), np.nan), np.full(len(text), State.TEXT, np.int8))
    if (candidates := matches(text, r"[^\pL\pN]{0,4}\pN.*")).any():
        _read_candidates(text, candidates, notation, reading)
    return reading


def _read_candidates(text: pa.Array, chosen: Flags, notation: Notation, reading: Reading) -> None:
    mark, reading.ambiguous = _column_mark(text.filter(chosen), notation)
    plain = matches(text, rf"[-+]?[0-9]+(?:[{mark}][0-9]+)?(?:[eE][-+]?[0-9]+)?")
    reading.numbers[plain] = pc.replace_substring(text.filter(plain), ",", ".").cast(pa.float64())
    reading.states[plain] = State.NUMBER
    others = np.flatnonzero(chosen & ~plain)
    cells = [_read_cell(cell, mark) for cell in text.take(others).to_pylist()]
    units = Counter(unit.lower() for _, _, unit in cells if unit)
    # A unit that only some cells carry, as in "6 months" among years, is not the column's.
    shared = len(units) == 1 and units.total() >= 0.8 * chosen.sum()
    for position, (number, state, unit) in zip(others, cells, strict=True):
        if shared or not unit:
            reading.numbers[position], reading.states[position] = number, state
            reading.unit = reading.unit or unit or None


def _votes(text: pa.Array) -> dict[str, int]:
    """For each decimal mark, how many cells make sense only with it."""
    fits = {
        mark: matches(text, rf"\s*[<>≤≥=$€£]*\s?(?:{pattern})\s?(?:[%€]|\pL\S*)?\s*")
        for mark, pattern in WELL_FORMED.items()
    }
    return {mark: int((fits[mark] & ~fits[other]).sum()) for mark, other in OTHER_MARK.items()}


def _column_mark(text: pa.Array, notation: Notation) -> tuple[str, str | None]:
    """The decimal mark, and a cell that shows the doubt if it is only a guess."""
    if notation.stated and notation.mark:
        return notation.mark, None
    votes = _votes(text)
    if votes["."] != votes[","]:
        return max(votes, key=votes.__getitem__), None
    if notation.mark:
        return notation.mark, None
    marks = ".," if notation.semicolons else ","
    doubtful = text.filter(
        matches(text, rf"\D{{0,3}}[1-9]\d{{0,2}}[{marks}]\d{{3}}(?:\s?[\pL%€]\S*)?")
    )
    return ".", doubtful[0].as_py() if len(doubtful) else None


def _read_cell(cell: str, mark: str) -> tuple[float, State, str]:
    plain = cell.translate(PLAIN_CHARACTERS)
    # Accounts write a negative number as (5) or 5-.
    plain = re.sub(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", plain)
    if parts := AFFIXED.fullmatch(plain):
        number, state = _read_digits(parts["sign"] + parts["number"], mark)
        if state != State.TEXT:
            is_limit = parts["limit"] or parts["unit"] == "+"
            unit = parts["currency"] + (parts["unit"] or "").removeprefix("+")
            return number, State.LIMIT if is_limit else state, unit
    return np.nan, State.TEXT, ""


def _read_digits(digits: str, mark: str) -> tuple[float, State]:
    mended = re.sub(r"([.,])\1", r"\1", digits).rstrip(".,")
    for written, decimal, state in (
        (digits, mark, State.NUMBER),
        (mended, mark, State.TYPO),
        (mended, OTHER_MARK[mark], State.TYPO),
    ):
        if re.fullmatch(WELL_FORMED[decimal], written):
            ungrouped = re.sub(f"[{OTHER_MARK[decimal]} ']", "", written)
            return float(ungrouped.replace(",", ".")), state
    return np.nan, State.TEXT
