"""Says what each distinct cell of a column is: missing, a number or text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reportgen.data.cohort import Flags, Floats, Integers
from reportgen.data.numbers import Notation, State, read_numbers
from reportgen.data.table import Codes, Column, number_text
from reportgen.data.words import MISSING, NO, UNKNOWN, YES, fold_level
from reportgen.study.section import Label, fold_name

# Anything larger is no measurement, and overflows in a tree's single precision.
LARGEST_NUMBER = 1e30
MISSING_CELLS = pa.array(sorted(MISSING))


@dataclass(frozen=True)
class Cells:
    """A column's distinct cells, read. `codes` runs over rows, and the other arrays over cells."""

    name: str
    codes: Codes
    text: pa.Array
    numbers: Floats  # for a cell with a value label, its code
    states: NDArray[np.int8]
    declared_missing: Flags
    label: str | None = None
    unit: str | None = None
    verbatim: bool = False
    is_category: bool = False
    ambiguous: str | None = None

    @cached_property
    def counts(self) -> Integers:
        return np.bincount(self.codes, minlength=len(self.states))

    @cached_property
    def present(self) -> Flags:
        """The cells that some row has, and that are not missing."""
        return (self.counts > 0) & (self.states != State.MISSING)

    @cached_property
    def numeric(self) -> Flags:
        return self.present & (self.states >= State.NUMBER)

    @cached_property
    def worded(self) -> Flags:
        return self.present & (self.states == State.TEXT)

    @cached_property
    def distinct_numbers(self) -> Floats:
        return np.unique(self.numbers[self.numeric])

    def rows_with(self, cells: Flags) -> int:
        return int(self.counts[cells].sum())

    def folded(self, cells: Flags) -> list[str]:
        return [fold_name(text) for text in self.text.filter(cells).to_pylist()]

    def row_numbers(self) -> Floats:
        return np.where(self.numeric, self.numbers, np.nan)[self.codes]

    def take(self, rows: Flags | slice) -> Self:
        return replace(self, codes=self.codes[rows])

    def named_by(self, labels: Sequence[Label]) -> Flags:
        """The cells that a study means by these labels. A value label wins over a code."""
        words = self.states == State.TEXT
        others = words | (self.states > State.NUMBER)
        texts = np.full(len(words), None)
        texts[others] = [fold_level(text) for text in self.text.filter(others).to_pylist()]
        is_zero_one = np.isin(self.numbers[self.states == State.NUMBER], (0, 1)).all()
        is_yes_no = is_zero_one and set(texts[words]) <= YES | NO
        named = np.zeros(len(words), bool)
        for key in map(fold_level, labels):
            if is_yes_no and key in YES | NO:
                named |= np.isin(texts, list(YES if key in YES else NO))
                named |= (self.states == State.NUMBER) & (self.numbers == (key in YES))
            elif (texts == key).any():
                named |= texts == key
            else:
                named |= (self.states <= State.NUMBER) & (self.numbers == _as_number(key))
        return named

    def without(self, cells: Flags) -> Self:
        states = np.where(cells, np.int8(State.MISSING), self.states)
        declared = self.declared_missing | (cells & (self.states != State.MISSING))
        return replace(self, states=states, declared_missing=declared)


def read_cells(column: Column, notation: Notation) -> Cells:
    trimmed = pc.utf8_trim_whitespace(column.text)
    missing = pc.is_in(pc.ascii_lower(trimmed), MISSING_CELLS).to_numpy(zero_copy_only=False)
    numbers = column.stored.copy()
    states = np.where(missing, State.MISSING, State.NUMBER).astype(np.int8)
    written = ~missing & np.isnan(numbers)
    reading = read_numbers(trimmed.filter(written), notation)
    numbers[written], states[written] = reading.numbers, reading.states
    states[~(np.abs(numbers) < LARGEST_NUMBER) & (states >= State.NUMBER)] = State.TEXT
    cells = Cells(
        column.name,
        column.codes,
        column.text,
        numbers,
        states,
        np.zeros(len(states), bool),
        column.label,
        column.unit or reading.unit,
        column.verbatim,
        column.is_category,
        reading.ambiguous,
    )
    return _with_value_labels(cells, column) if column.value_labels else cells


def join(parts: Sequence[Cells]) -> Cells:
    """The rows of each part in turn."""
    if len(parts) == 1:
        return parts[0]
    first, second = parts
    return replace(
        first,
        codes=np.concatenate([first.codes, second.codes + len(first.states)]),
        text=pa.concat_arrays([first.text, second.text]),
        numbers=np.concatenate([first.numbers, second.numbers]),
        states=np.concatenate([first.states, second.states]),
        declared_missing=np.concatenate([first.declared_missing, second.declared_missing]),
        ambiguous=first.ambiguous or second.ambiguous,
    )


def blank_cells(name: str, rows: int) -> Cells:
    """Stands in for a column that one of two tables lacks."""
    column = Column(name, np.zeros(rows, np.int32), pa.array([""]), np.array([np.nan]))
    return read_cells(column, Notation("."))


def _as_number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return np.nan


def _with_value_labels(cells: Cells, column: Column) -> Cells:
    by_code = {
        code if isinstance(code, str) else number_text(code): label
        for code, label in column.value_labels.items()
    }
    texts = cells.text.to_pylist()
    labelled = cells.present & np.array([text in by_code for text in texts])
    labels = [by_code.get(text, text) for text in texts]
    unknown = labelled & np.array([fold_name(label) in MISSING | UNKNOWN for label in labels])
    if (labelled & ~unknown).sum() <= (cells.present & ~unknown).sum() / 2:
        # A measurement or a scale, with labels on a few special values.
        return cells.without(unknown)
    named = replace(column, text=pa.array(labels), stored=np.full(len(labels), np.nan))
    states = read_cells(replace(named, value_labels={}), Notation(".")).states
    states = np.where(labelled & (states != State.MISSING), np.int8(State.TEXT), states)
    return replace(cells, text=named.text, states=states, verbatim=True)
