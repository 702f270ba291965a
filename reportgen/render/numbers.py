"""Numbers as the reports print them: with only the digits that the data support."""

from dataclasses import dataclass
from decimal import Decimal

from reportgen.results.base import Estimate
from reportgen.results.subgroups import TOO_FEW

PERCENT_METRICS = ("sensitivity", "specificity", "ppv", "npv", "accuracy")


def count(number: float | None) -> str:
    return "withheld" if number is None else f"{round(number):,}"


def counted(number: int, singular: str, plural: str | None = None) -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def in_words(number: int) -> str:
    """For a heading, where a digit would run into the section's number."""
    small = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
    return small[number] if number < len(small) else count(number)


def decimal(number: float, places: int = 2, signed: bool = False) -> str:
    rounded = round(number, places) + 0.0
    return f"{rounded:{'+' if signed and rounded else ''},.{places}f}".replace("-", "−")


def measurement(number: float) -> str:
    """A value in the patient's own units."""
    digits = Decimal(f"{number + 0.0:.4g}")  # printed with no exponent
    text = f"{number:,.0f}" if abs(number) >= 1000 else f"{digits:f}"
    return text.replace("-", "−")


def percent(share: float, places: int | None = None) -> str:
    """Rounding never makes a share look like none or all."""
    if share in (0, 1):
        places = 0
    elif places is None:
        places = 1 if 0 < abs(share) < 0.005 or 0.995 <= share < 1 else 0
    step = 10**-places
    if 0 < share * 100 < step / 2:
        return f"<{step:g}%"
    if 100 - step / 2 <= share * 100 < 100:
        return f">{100 - step:g}%"
    return f"{decimal(share * 100, places)}%"


def risk(chance: float) -> str:
    """No risk is ever printed as 0% or 100%."""
    if chance < 0.0005:
        return "under 0.1%"
    if chance >= 0.995:
        return "over 99%"
    return f"{chance * 100:.{1 if chance < 0.0995 else 0}f}%".replace(".0%", "%")


@dataclass(frozen=True)
class Figure:
    """An estimate in words: the value, and its interval apart so that it can be set smaller."""

    value: str
    interval: str = ""

    def __str__(self) -> str:
        return f"{self.value} ({self.interval})" if self.interval else self.value


def figure(estimate: Estimate, style: str = "decimal", scale: float = 1) -> Figure:
    """`style` is decimal, change, percent, count, or the name of a measure.

    A prefix of `rough` is for estimates that were stored to two decimals, such as a subgroup's.
    """
    rough, style = style.startswith("rough"), style.removeprefix("rough").lstrip("_")
    if estimate.value is None or estimate.low is None or estimate.high is None:
        return (
            Figure(TOO_FEW)
            if estimate.reason == TOO_FEW
            else Figure("not estimable", estimate.reason or "")
        )
    value, low, high = (n * scale for n in (estimate.value, estimate.low, estimate.high))
    if style == "count":
        texts = [count(number).replace("-", "−") for number in (value, low, high)]
    elif style == "percent" or style in PERCENT_METRICS:
        narrow = high - low < 0.02 or 0.995 <= high < 1 or 0 < low < 0.005
        places = int(narrow and not rough)
        texts = [percent(number, places) for number in (value, low, high)]
        texts[1] = texts[1].removesuffix("%")
    else:
        places = 3 if high - low < 0.05 and not rough else 2 if high - low < 3 else 1
        # An interval that excludes zero must be seen to.
        while places < 5 and low * high > 0 and 0 in (round(low, places), round(high, places)):
            places += 1
        texts = [decimal(number, places, style == "change") for number in (value, low, high)]
    return Figure(texts[0], f"{texts[1]} to {texts[2]}")


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.2f}" if p >= 0.1 else f"{p:.3f}"


def series(items: list[str], conjunction: str = "and", most: int = 5) -> str:
    """`a, b and c`, or `a, b, c and 7 more`."""
    items = list(items)
    if len(items) > most + 1:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return (
        f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if len(items) > 1 else "".join(items)
    )
