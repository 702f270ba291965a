"""Splits CSV and TSV into cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

import chardet
import numpy as np
import pyarrow as pa

from reportgen.data.grid import Grid
from reportgen.data.limits import MAX_COLUMNS, check_shape
from reportgen.errors import InputError
from reportgen.study.table import TableOptions

# A tie goes to the earlier: a comma can be a decimal mark, where the others cannot.
SEPARATORS = "\t;|,"
SAMPLED_LINES = 60
LONGEST_LINE = 200 * MAX_COLUMNS
CELLS_AT_ONCE = 50_000
FORMATS = "CSV, TSV, Excel, Parquet, Stata, SPSS or SAS"


def read_delimited(name: str, content: bytes, options: TableOptions) -> Grid:
    encoding = options.encoding or _encoding(name, content)
    try:
        lines = _lines(name, io.TextIOWrapper(io.BytesIO(content), encoding))
        head = list(islice(lines, SAMPLED_LINES))
        separator = max(SEPARATORS, key=lambda separator: _regularity(head, separator))
        # Otherwise spaces are kept, as they were for a model trained on this file.
        padded_quotes = any(f'{separator} "' in line for line in head)
        rows = csv.reader(
            chain(head, lines), delimiter=separator, skipinitialspace=padded_quotes, strict=True
        )
        return _grid(name, rows, separator)
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{name} cannot be read as {encoding} text. Save it again as UTF-8, or give its "
            'encoding under [table] in the study, as in encoding = "cp1252".'
        ) from error


def _encoding(name: str, content: bytes) -> str:
    encoding = chardet.detect(
        content,
        max_bytes=len(content) + 1,
        include_encodings=["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"],
    )["encoding"]
    if encoding is None:
        raise InputError(f"{name} is a binary file, not a table. Save the data as {FORMATS}.")
    return encoding


def _lines(name: str, stream: io.TextIOWrapper) -> Iterator[str]:
    while line := stream.readline(LONGEST_LINE):
        if "\0" in line:
            raise InputError(f"{name} is binary or damaged. Save the data again as {FORMATS}.")
        if len(line) == LONGEST_LINE:
            raise InputError(
                f"{name} has a line past the limit of {LONGEST_LINE:,} characters. "
                "Save it with one line for each patient."
            )
        trimmed = line.rstrip(" \n")
        yield (trimmed + "\n" if trimmed.endswith('"') else line).lstrip("\ufeff")


def _regularity(lines: list[str], separator: str) -> int:
    """How many lines this separator splits into the same number of cells."""
    quoted_or_padding = r'"[^"]*"|(?<=[,;])\t'
    counts = Counter(re.sub(quoted_or_padding, "", line).count(separator) for line in lines)
    return max((lines for separators, lines in counts.items() if separators), default=0)


def _grid(name: str, rows: Iterator[list[str]], separator: str) -> Grid:
    blocks, cells, widths, widest = [], [], [], 0
    try:
        for row in rows:
            cells += row
            widths.append(len(row))
            if len(cells) >= CELLS_AT_ONCE or len(row) > widest or not len(widths) % CELLS_AT_ONCE:
                widest = max(widest, len(row))
                check_shape(name, len(widths) - 1, widest)
                blocks.append(pa.array(cells, pa.string()))
                cells = []
    except csv.Error as error:
        raise InputError(
            f"{name} is truncated, or has a stray quotation mark in row {len(widths) + 1}. "
            "Mend that row, or export the table again."
        ) from error
    check_shape(name, len(widths) - 1, widest)
    text = pa.concat_arrays([*blocks, pa.array([*cells, ""], pa.string())])
    return Grid(name, text, np.array(widths, dtype=np.intp), semicolons=separator == ";")
