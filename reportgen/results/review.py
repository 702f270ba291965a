"""What reading the table did and noticed. It holds no cell's content."""

from typing import Literal

from reportgen.results.base import Result

FRAME_NAME = "DataFrame"


class Source(Result):
    """One table, and the flow of its rows."""

    name: str  # the file's name without its folder, or FRAME_NAME
    sha256: str
    rows_read: int
    rows_without_outcome: int
    rows_without_risk: int = 0  # where the model is a column of risks
    columns: int


class LeftOut(Result):
    column: str
    reason: Literal[
        "ignored",
        "identifier",
        "row_number",
        "free_text",
        "date",
        "constant",
        "empty",
        "site",
        "score",
        "not_in_model",
    ]


class Repair(Result):
    """Cells that were not taken as written."""

    column: str
    action: Literal["limit_as_value", "typo_mended", "unreadable_as_missing", "code_as_missing"]
    cells: int | None  # None once withheld


class Suspicion(Result):
    column: str
    kind: Literal["zeros_for_missing", "impossible_values", "follow_up_name"]
    cells: int | None = None


class Review(Result):
    sources: tuple[Source, ...]
    left_out: tuple[LeftOut, ...] = ()
    repairs: tuple[Repair, ...] = ()
    suspicions: tuple[Suspicion, ...] = ()
    patient_column: str | None = None
    patient_column_guessed: bool = False
    # Rows identical to an earlier row, where a chance match is implausible.
    copied_rows: int = 0
    earlier_oversampling: Literal["copies", "interpolation"] | None = None
    # Rows of the second table that are, or whose patient is, also in the first.
    rows_in_both_tables: int = 0
