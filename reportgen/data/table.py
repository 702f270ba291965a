"""A table as it was saved, before any column has a type."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from reportgen.data.cohort import Floats
from reportgen.errors import InputError
from reportgen.study.table import TableOptions

Codes = NDArray[np.int32]


@dataclass(frozen=True)
class Column:
    """Each distinct cell once, and for each row the position of its cell."""

    name: str
    codes: Codes
    text: pa.Array
    stored: Floats  # the cell's number where the file held it as one, else NaN
    label: str | None = None
    unit: str | None = None
    value_labels: Mapping[float | str, str] = field(default_factory=dict)
    verbatim: bool = False  # its text was held as text, so "1" never reached a model as 1
    is_category: bool = False  # held as categories, even if they are numbers
    original: pd.Series | None = None  # the column itself, where the table came with types


@dataclass(frozen=True)
class Table:
    name: str
    sha256: str
    columns: tuple[Column, ...]
    semicolons: bool = False  # which hints that 1.234 may be over a thousand

    @property
    def rows(self) -> int:
        return len(self.columns[0].codes)


def column_names(headers: list[str], table: str, options: TableOptions) -> list[str]:
    """Tidy names that differ from each other, if only by case."""
    names: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for position, header in enumerate(headers):
        name = first = " ".join(header.split()) or f"Unnamed: {position}"
        while name in names:
            if options.duplicate_headers == "refuse":
                raise InputError(
                    f"{table} has more than one column named '{name}'. Rename one, or write "
                    f'duplicate_headers = "number" under [table] in the study, which calls the '
                    f"second '{name} (2)'."
                )
            repeats[first] = repeats.get(first, 1) + 1
            name = f"{first} ({repeats[first]})"
        names[name] = None
    return list(names)


def number_text(number: float) -> str:
    return repr(float(number) + 0.0).removesuffix(".0")
