"""How large a table may be. Each limit is checked before the memory past it is spent."""

from reportgen.errors import InputError

MAX_ROWS = 5_000_000
MAX_COLUMNS = 25_000
MAX_CELLS = 100_000_000
MAX_SHEET_CELLS = 20_000_000
MAX_CATEGORIES = 20_000
MAX_BYTES = 1_000_000_000


def check_shape(name: str, rows: int, columns: int) -> None:
    for count, limit, things, remedy in (
        (columns, MAX_COLUMNS, "columns", "Keep only the columns that the study needs."),
        (rows, MAX_ROWS, "rows", "Use a random sample of the patients."),
        (rows * columns, MAX_CELLS, "cells", "Use fewer columns, or a sample of the patients."),
    ):
        if count > limit:
            raise InputError(f"{name} has more than the limit of {limit:,} {things}. {remedy}")


def check_sheet(name: str, rows: int, columns: int) -> None:
    if rows * columns > MAX_SHEET_CELLS:
        raise InputError(
            f"A sheet of {name} spans more than the limit of {MAX_SHEET_CELLS:,} cells. Delete any "
            "stray cells far from the table, or save it as CSV."
        )


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} holds more than the limit of {MAX_BYTES // 10**6:,} MB when unpacked. "
            "Use fewer columns, or a sample of the patients."
        )
