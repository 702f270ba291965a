"""Values and names that deserve a second look. Nothing here changes the data."""

import re
from collections.abc import Iterator

import numpy as np

from reportgen.data.cohort import Floats, Variable
from reportgen.data.guesses import is_age
from reportgen.data.words import name_phrase
from reportgen.results.review import Suspicion
from reportgen.study import Study

FOLLOW_UP = re.compile(
    r"\b(follow ?up|fu|discharge\w*|disch|death|dead|died|deceased|mortality|surv|survival"
    r"|survived|outcome|readmi\w+|relapse\w*|recurrence|post ?op\w*|[a-z]?los|length of stay"
    r"|time in hospital|time to|days to|censor\w*|charges|total costs?|autopsy|vital status)\b"
    r"|^(d |os )?time$"
)
EARLIER = re.compile(r"\b(prior|previous|prev|past|history|hx|family|baseline|pre)\b")
# Measures that are above zero in anyone alive, in whatever unit.
POSITIVE = re.compile(
    r"\b(bmi|weight|height|chol|cholesterol|glucose|creatinine|crea|sodium|potassium|albumin"
    r"|ha?emoglobin|ha?ematocrit|platelets?|blood pressure|\w*bps?|systolic|diastolic|heart rate"
    r"|pulse|temperature|insulin|skin ?(fold|thickness))\b"
)
RELATIVE = re.compile(
    r"\b(change|delta|diff\w*|gain|loss|z|zscore|sds?|score|log|std|scaled|dose|units|urine)\b"
)
SENTINELS = (-9999, -999, -99, -9, -1, 99, 999, 9999, 99999, 888, 8888)
OLDEST = 122


def suspicions(variables: list[Variable], study: Study) -> tuple[Suspicion, ...]:
    return tuple(found for variable in variables for found in _of_column(variable, study))


def missing_codes(values: Floats) -> list[int]:
    """Codes such as 999 that lie far outside the rest of a column."""
    known = values[~np.isnan(values)]
    if not len(known) or (known.min() not in SENTINELS and known.max() not in SENTINELS):
        return []
    rest = known[~np.isin(known, SENTINELS)]
    if len(rest) < 20:
        return []
    low, high = rest.min(), rest.max()
    return [
        code
        for code in SENTINELS
        if (code in known)
        and (max(low - code, code - high) > high - low or (code < 0 <= low and high > 10))
    ]


def _of_column(variable: Variable, study: Study) -> Iterator[Suspicion]:
    name = variable.feature.name
    phrase = name_phrase(
        f"{name} {variable.feature.label}" if variable.feature.label != name else name
    )
    confirmed = name in study.features and study.features[name].known_beforehand
    if FOLLOW_UP.search(phrase) and not EARLIER.search(phrase) and not confirmed:
        yield Suspicion(column=name, kind="follow_up_name")
    known = variable.values[~np.isnan(variable.values)]
    if variable.feature.kind != "numeric" or not len(known):
        return
    is_positive = bool(POSITIVE.search(phrase)) and not RELATIVE.search(phrase)
    if zeros := _zeros_for_missing(known, is_positive):
        yield Suspicion(column=name, kind="zeros_for_missing", cells=zeros)
    if impossible := _impossible(known, variable, is_positive):
        yield Suspicion(column=name, kind="impossible_values", cells=impossible)


def _zeros_for_missing(known: Floats, is_positive: bool) -> int:
    """Zeros that stand apart from all the other values."""
    if known.min() != 0 or len(np.unique(rest := known[known > 0])) < 10:
        return 0
    lowest, lower, middle = np.quantile(rest, [0.01, 0.25, 0.5])
    apart = lowest > 0.4 * middle and lowest > 2 * (middle - lower) and len(rest) > len(known) / 2
    return len(known) - len(rest) if apart or is_positive else 0


def _impossible(known: Floats, variable: Variable, is_positive: bool) -> int:
    impossible = np.isin(known, missing_codes(known))
    # A column that is often negative has been centred, and has no natural range.
    if np.mean(known < 0) < 0.1:
        if is_positive or is_age(variable):
            impossible |= known < 0
        if is_age(variable) and np.median(known) < 100 and np.mean(known > OLDEST) < 0.1:
            impossible |= known > OLDEST
        if variable.feature.unit == "%" and np.mean(known > 100) < 0.02:
            impossible |= known > 100
    return int(impossible.sum())
