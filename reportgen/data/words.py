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
FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}


def fold_level(label: object) -> str:
    """The form in which labels are compared: `Yes`, `yes.` and `ｙｅｓ` agree, as do 1 and 1.0."""
    folded = fold_name(label).translate(FULL_WIDTH)
    return folded[:-2] if re.fullmatch(r"\d+[.,]0", folded) else folded.rstrip(".") or folded


def label_key(label: object) -> str:
    """As `fold_level`, and `yes`, `True` and 1 agree too."""
    folded = fold_level(label)
    return "1" if folded in YES else "0" if folded in NO else folded


@lru_cache(maxsize=256)
def name_words(name: str) -> tuple[str, ...]:
    """`PatientID`, `patient_id` and `Patient id` all give ("patient", "id")."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return tuple(re.findall(r"[^\W\d_]+|\d+", fold_name(spaced)))


def name_phrase(name: str) -> str:
    return " ".join(name_words(name))
