"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message gives the cause and the remedy, and the command exits with 2."""


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest known name or lists a few."""
    by_lower_case = {name.lower(): name for name in known}
    if close := get_close_matches(typed.lower(), by_lower_case, n=1):
        return f" Did you mean '{by_lower_case[close[0]]}'?"
    names = list(by_lower_case.values())
    more = f" and {len(names) - 12} more" if len(names) > 12 else ""
    return f" Choose from: {', '.join(names[:12])}{more}." if names else ""
