"""Guesses what a column is for, from its name and its values."""

import re
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from reportgen.data.cells import Cells
from reportgen.data.cohort import Variable
from reportgen.data.dates import holds_dates
from reportgen.data.kinds import MANY_VALUES, holds_numbers
from reportgen.data.words import name_phrase
from reportgen.study.section import fold_name

NoPredictor = Literal["identifier", "row_number", "free_text", "date", "constant", "empty"]

PERSON = r"(patient|pat|pt|subject|subj|usubj|participant|person|member|client|individual)"
NUMBERED = r"(id|identifier|no|nr|nbr|num|number|code|key)"
PATIENT_NAME = re.compile(
    rf"(.* )?{PERSON} ?{NUMBERED}|{NUMBERED} ?{PERSON}|patient|subject|participant|pid|mrn|ssn"
    rf"|(nhs|chi|hospital|medical record) ?(no|nr|number)|(record|study|case) ?id"
)
PERSONAL_NAME = re.compile(
    rf"(({PERSON}|first|last|given|family|full|sur|fore|middle|maiden) ?)?name|initials"
    r"|(.* )?(e ?mail|phone|telephone|address)( address| number)?"
)
ID_NAME = re.compile(
    r"(.* )?(id|uid|uuid|guid|identifier|nbr|key|file|file ?name|accession|barcode)|id .*"
    rf"|(encounter|visit|admission|case|record|sample|specimen|episode|serial|account) ?{NUMBERED}"
)
ROW_NAME = re.compile(r"unnamed \d+|index|row( ?(names?|number|no|id))?|obs|no|nr|")
SITE_NAME = re.compile(r"\b(site|hospital|centre|center|clinic|cohort|dataset|country|year)\b")
SEX_NAME = re.compile(r"((patient|pt|birth|is) )?(sex|gender|male|female)( at birth| [mf])?")
ETHNICITY_NAME = re.compile(
    r"((patient|pt) )?(race( ?ethnicity)?|ethnic(ity)?)( (group|category|origin|cat))?"
)
AGE_NAME = re.compile(
    r"((patient|pt|baseline) )?age( ?(in )?(years?|yrs?|y|group|grp|band|cat|category|range)"
    r"| at (baseline|admission|entry|enrol+ment|inclusion|diagnosis))?"
)


def why_no_predictor(cells: Cells) -> NoPredictor | None:
    if not cells.present.any():
        return "empty"
    is_numeric = holds_numbers(cells)
    distinct = len(cells.distinct_numbers) if is_numeric else _count_labels(cells)
    if distinct == 1:
        return "constant"
    if holds_dates(cells):
        return "date"
    if _is_named_identifier(cells, distinct):
        return "identifier"
    if not is_numeric:
        return _why_text_is_no_predictor(cells, distinct)
    if (cells.distinct_numbers % 1 != 0).any():
        return None
    if _numbers_rows(cells):
        return "row_number"
    return "identifier" if _is_long_serial(cells) else None


def patient_evidence(name: str) -> int:
    """For an identifier, how surely its name says that it is the patient's: 0 for not at all."""
    phrase = name_phrase(name)
    if PATIENT_NAME.fullmatch(phrase):
        return 3 if re.search(PERSON, phrase) else 2
    return int(phrase in ("id", "identifier", "uid", "patient name", "full name"))


def is_sex(variable: Variable) -> bool:
    feature = variable.feature
    levels = {fold_name(level) for level in feature.levels}
    is_named = SEX_NAME.fullmatch(name_phrase(feature.name)) and 2 <= len(levels) <= 6
    return bool(is_named) or levels == {"female", "male"}


def is_age(variable: Variable) -> bool:
    feature = variable.feature
    return bool(AGE_NAME.fullmatch(name_phrase(feature.name))) and len(feature.levels) <= 25


def is_ethnicity(variable: Variable) -> bool:
    feature = variable.feature
    return bool(ETHNICITY_NAME.fullmatch(name_phrase(feature.name)) and feature.levels)


def is_site_name(name: str) -> bool:
    return bool(SITE_NAME.search(name_phrase(name)))


def may_be_subgroup(name: str) -> bool:
    patterns = SEX_NAME, AGE_NAME, ETHNICITY_NAME
    return any(pattern.fullmatch(name_phrase(name)) for pattern in patterns)


def _count_labels(cells: Cells) -> int:
    texts = pc.utf8_lower(pc.utf8_trim_whitespace(cells.text.filter(cells.present)))
    return int(pc.count_distinct(texts).as_py())


def _is_named_identifier(cells: Cells, distinct: int) -> bool:
    phrase, rows = name_phrase(cells.name), cells.rows_with(cells.present)
    if distinct <= 2 or (cells.distinct_numbers % 1 != 0).any():
        return False
    if PERSONAL_NAME.fullmatch(phrase):
        return True
    if PATIENT_NAME.fullmatch(phrase) or phrase == "id":
        return distinct > min(5, rows / 10)
    # With few values, as in admission_type_id, it is a code.
    is_varied = distinct > rows / 2 or distinct > max(MANY_VALUES, rows / 10)
    return bool(ID_NAME.fullmatch(phrase)) and is_varied


def _why_text_is_no_predictor(cells: Cells, distinct: int) -> NoPredictor | None:
    sample = cells.folded(cells.present & (np.cumsum(cells.present) <= 200))
    share = distinct / cells.rows_with(cells.present)
    words = np.mean([len(text.split()) for text in sample])
    is_prose = words >= 4 and (share > 0.5 or (distinct > 50 and share > 0.2))
    if is_prose:
        return "free_text"
    if share <= 0.5 or distinct <= MANY_VALUES / 2 or len(cells.distinct_numbers) > distinct / 2:
        return None
    if distinct <= MANY_VALUES and share < 1:
        return None
    return "free_text" if words > 2.5 else "identifier"


def _numbers_rows(cells: Cells) -> bool:
    numbers, rows = cells.distinct_numbers, len(cells.codes)
    if ROW_NAME.fullmatch(name_phrase(cells.name)) and len(numbers) > 0.9 * rows:
        return True
    density = len(numbers) / (numbers[-1] - numbers[0] + 1)
    if len(numbers) < MANY_VALUES or density < 0.5:
        return False
    if len(numbers) == rows and (density > 0.9 or rows >= 50):
        return True
    # Rows that were copied repeat their numbers.
    in_order = (np.diff(pd.unique(cells.row_numbers())) > 0).all()
    return bool(in_order and density == 1 and numbers[0] in (0, 1) and len(numbers) > rows / 2.5)


def _is_long_serial(cells: Cells) -> bool:
    """Whole numbers of seven digits or more, all of one length, and nearly all different."""
    numbers = cells.distinct_numbers
    if len(numbers) < max(MANY_VALUES, 0.95 * cells.rows_with(cells.numeric)) or numbers[0] < 1e6:
        return False
    return int(np.log10(numbers[0])) == int(np.log10(numbers[-1])) and (numbers % 10 != 0).any()
