"""The words that mean something in a cell, and the words that make up a name."""

import re
from functools import lru_cache

from reportgen.study.section import fold_name

MISSING = frozenset(
    {"", "?", ".", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "\\n", "#n/a", "#na"}
    | {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!", "#error!"}
)
# Missing among numbers and as an outcome, but a category like any other among words.
UNKNOWN = frozenset(
    {"-", "--", "–", "—", "missing", "unknown", "unk", "nk", "nd", "n.d.", "pending", "refused"}
    | {"not done", "not known", "not recorded", "not measured", "not available", "don't know"}
    | {"not applicable", "not tested"}
)
YES = frozenset({"1", "true", "yes", "y"})
NO = frozenset({"0", "false", "no", "n"})


@lru_cache(maxsize=256)
def name_words(name: str) -> tuple[str, ...]:
    """`PatientID`, `patient_id` and `Patient id` all give ("patient", "id")."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return tuple(re.findall(r"[^\W\d_]+|\d+", fold_name(spaced)))


def name_phrase(name: str) -> str:
    return " ".join(name_words(name))
