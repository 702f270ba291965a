"""The study keys that say how to read a table and its columns."""

from typing import Literal

from pydantic import Field

from reportgen.study.section import Label, Section

Kind = Literal["numeric", "binary", "categorical"]


class TableOptions(Section):
    """Settles what a file leaves ambiguous."""

    decimal: Literal[".", ","] | None = None
    date_order: Literal["day_first", "month_first"] | None = None
    duplicate_headers: Literal["refuse", "number"] = "refuse"
    header_row: int | None = Field(None, ge=1)
    encoding: str | None = None


class FeatureOptions(Section):
    label: str | None = None
    phrase: str | None = None  # the label as it reads within a sentence
    unit: str | None = None
    kind: Kind | None = None
    missing: tuple[Label, ...] = ()
    modifiable: bool = False
    known_beforehand: bool = False
    # A standard deviation in the feature's unit, or for a yes/no or category the chance of error.
    measurement_error: float | None = Field(None, gt=0)
