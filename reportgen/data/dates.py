"""Recognises and reads columns of dates."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from reportgen.data.cells import Cells
from reportgen.data.names import feature_key
from reportgen.data.numbers import matches
from reportgen.data.words import name_phrase
from reportgen.errors import InputError

MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:z|utc|[-+]\d\d(?::?\d\d)?)?"
YEAR_FIRST = r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)"
YEAR_LAST = r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)"
NAMED_MONTH = rf"\d\d?[-/. ]*{MONTH}[-/., ]*(?:\d{{4}}|\d\d)|{MONTH} (?:\d\d?,? )?\d{{4}}"
YEAR_MONTH = r"(?:19|20)\d\d-[01]\d"
DAY = f"{YEAR_FIRST}|{YEAR_LAST}|{NAMED_MONTH}|{YEAR_MONTH}"
DATE = rf"(?i)\s*(?:(?:{DAY})(?:[t, :]+{CLOCK})?|{CLOCK})\s*"
DATE_NAME = re.compile(r"\b(\w*date|dob|dt|datetime|timestamp|datum|fecha)\b")
# The numbers that stand for dates: their range, what they count, and from when.
COUNTS = (
    (2_000, 80_000, "D", "1899-12-30"),
    (1e8, 4e9, "s", "1970-01-01"),
    (1e11, 4e12, "ms", "1970-01-01"),
)


def holds_dates(cells: Cells) -> bool:
    if cells.rows_with(cells.worded) > cells.rows_with(cells.numeric):
        sample = cells.text.filter(cells.worded)[:500]
        weights = cells.counts[cells.worded][:500]
        return bool(np.average(matches(sample, DATE), weights=weights) >= 0.7)
    is_named = DATE_NAME.search(name_phrase(cells.name))
    return bool(is_named and np.median(cells.distinct_numbers) > 2_100)


def read_dates(cells: Cells, order: str | None) -> NDArray[np.datetime64]:
    """A day for each row, or NaT."""
    days = np.full(len(cells.states), np.datetime64("NaT", "D"))
    days[cells.numeric] = _from_numbers(cells.numbers[cells.numeric])
    texts = [re.sub(rf"[t, :]+{CLOCK}$", "", text) for text in cells.folded(cells.worded)]
    distinct = sorted(set(texts))
    day_first = _is_day_first(cells.name, distinct, order)
    by_text = {text: _from_text(text, day_first) for text in distinct}
    days[cells.worded] = [by_text[text] for text in texts]
    if (unread := cells.present & np.isnat(days)).any():
        raise InputError(
            f"In the date column '{cells.name}', '{cells.folded(unread)[0][:40]}' is not a date. "
            "Write dates as 2024-01-31, check date_order under [table] in the study, or list such "
            f"cells in missing under {feature_key(cells.name)}."
        )
    return days[cells.codes]


def _from_numbers(numbers: NDArray[np.float64]) -> NDArray[np.datetime64]:
    days = np.full(len(numbers), np.datetime64("NaT", "D"))
    for low, high, unit, origin in COUNTS:
        within = (numbers >= low) & (numbers < high)
        days[within] = np.datetime64(origin) + numbers[within].astype(f"timedelta64[{unit}]")
    for low, high, layout in ((1800, 2200, "%Y"), (18000101, 22000101, "%Y%m%d")):
        within = (numbers >= low) & (numbers < high) & (numbers % 1 == 0)
        digits = numbers[within].astype(int).astype(str)
        days[within] = pd.to_datetime(digits, format=layout, errors="coerce").to_numpy()
    return days


def _is_day_first(name: str, texts: list[str], order: str | None) -> bool:
    if order:
        return order == "day_first"
    found = [parts for text in texts if (parts := re.fullmatch(YEAR_LAST, text))]
    day_first, month_first = (any(int(parts[at]) > 12 for parts in found) for at in (1, 2))
    doubtful = [parts[0] for parts in found if int(parts[1]) != int(parts[2])]
    if doubtful and day_first == month_first:
        raise InputError(
            f"In the column '{name}', {doubtful[0]} may have the day or the month first. Under "
            '[table] in the study, write date_order = "day_first" or date_order = "month_first".'
        )
    return day_first


def _from_text(text: str, day_first: bool) -> np.datetime64:
    if parts := re.fullmatch(YEAR_FIRST, text):
        year, month, day = map(int, parts.groups())
    elif parts := re.fullmatch(YEAR_LAST, text):
        day, month, year = map(int, parts.group(1, 2, 3) if day_first else parts.group(2, 1, 3))
        if year < 100:
            year += 2000 if year < 69 else 1900  # the POSIX rule
    elif re.fullmatch(f"{NAMED_MONTH}|{YEAR_MONTH}", text):
        return pd.to_datetime(text, errors="coerce", format="mixed", dayfirst=True).to_datetime64()
    else:
        return np.datetime64("NaT", "D")
    try:
        return np.datetime64(f"{year:04}-{month:02}-{day:02}")
    except ValueError:
        return np.datetime64("NaT", "D")
