"""Decides whether a column is numeric, yes/no or categorical, and codes it."""

import re
from collections import Counter, defaultdict

import numpy as np

from reportgen.data.cells import Cells
from reportgen.data.cohort import Feature, Flags, Floats, Variable
from reportgen.data.limits import MAX_CATEGORIES
from reportgen.data.names import feature_key
from reportgen.data.numbers import State, matches
from reportgen.data.table import number_text
from reportgen.data.words import NO, UNKNOWN, YES, fold_level, name_phrase
from reportgen.errors import InputError
from reportgen.results.review import Repair
from reportgen.study.section import Label, fold_name
from reportgen.study.table import FeatureOptions, Kind

STRAY_SHARE = 0.05
MANY_VALUES = 20
CODE = r"\s*[A-Za-z]{1,2}\d+(\.\d+)?[A-Za-z]?\s*"
CODE_NAME = re.compile(
    r"(.* )?(id|code|zip|postcode|zipcode|drg|type|race|ethnicity|region|site|centre"
    r"|center|ward|country)( \d+)?"
)
COUNT_NAME = re.compile(r"\b(n|num|number|count|days?|hours?|years?|time|distance|per)\b")
YES_NO = ("No", "Yes")


def holds_numbers(cells: Cells) -> bool:
    """Whether the column is numbers, but for a few stray cells."""
    if not cells.worded.any() and not (cells.states[cells.present] == State.LIMIT).any():
        return bool(cells.numeric.any())
    exact = cells.numeric & (cells.states != State.LIMIT)
    if not exact.any() or _has_codes(cells) or _is_yes_no(cells):
        return False
    if len(cells.distinct_numbers) <= 5 and (cells.numeric & ~exact).sum() > 1:
        return False  # bands, such as <1, 1, 2 and >2
    stray, numbers = cells.rows_with(_stray(cells)), cells.rows_with(cells.numeric)
    return stray <= max(STRAY_SHARE * numbers, min(2, numbers / 4))


def code_column(cells: Cells, options: FeatureOptions) -> tuple[Variable, list[Repair]]:
    if not cells.present.any() and options.kind is None:
        options = options.model_copy(update={"kind": "numeric"})
    by_number = options.kind == "numeric" or holds_numbers(cells)
    if options.kind == "categorical" and by_number and _kind_of_numbers(cells) != "categorical":
        by_number = not cells.worded.any()
    if by_number:
        check_unambiguous(cells)
    elif options.kind is None:
        _check_is_not_mixed(cells)
    kind = options.kind or (_kind_of_numbers(cells) if by_number else None)
    label = options.label or cells.label or cells.name
    repairs = _repairs(cells, by_number)
    if kind == "numeric":
        _check_has_numbers(cells)
        feature = Feature(cells.name, kind, label, options.unit or cells.unit)
        return Variable(feature, cells.row_numbers()), repairs
    kind, levels, raw_levels, values = _code_levels(cells, kind, by_number)
    spellings = _other_spellings(cells, raw_levels, values)
    feature = Feature(cells.name, kind, label, options.unit, levels, raw_levels, spellings)
    return Variable(feature, values[cells.codes]), repairs


def level_keys(cells: Cells, chosen: Flags, by_number: bool) -> list[str]:
    """What cells share when they are the same level."""
    if by_number:
        return [number_text(number) for number in cells.numbers[chosen]]
    return [fold_level(text) for text in cells.text.filter(chosen).to_pylist()]


def natural_order(key: str) -> tuple[float, list[tuple[int, str]], str]:
    """Sorts numbers by value, and `stage 2` before `stage 10`."""
    number = float(key) if re.fullmatch(r"-?\d+(\.\d+)?", key) else np.inf
    parts = re.split(r"([0-9]+)", key)
    return number, [(len(part) * (at % 2), part) for at, part in enumerate(parts)], key


def check_unambiguous(cells: Cells) -> None:
    if cells.ambiguous:
        raise InputError(
            f"In the column '{cells.name}', {cells.ambiguous} may have decimals or thousands. "
            'Give the decimal mark under [table] in the study: decimal = "." or decimal = ",".'
        )


def _stray(cells: Cells) -> Flags:
    """Text that does not just say that there is no value."""
    stray = cells.worded.copy()
    blanks = UNKNOWN | {"none"} if len(cells.distinct_numbers) > 5 else UNKNOWN
    stray[cells.worded] = [text not in blanks for text in cells.folded(cells.worded)]
    return stray


def _has_codes(cells: Cells) -> bool:
    """Diagnosis codes are mostly numbers, but for such as V45 and E888."""
    return bool(matches(cells.text.filter(cells.worded), CODE).sum() >= 3)


def _is_yes_no(cells: Cells) -> bool:
    return cells.present.sum() < 40 and {*level_keys(cells, cells.present, False)} <= YES | NO


def _kind_of_numbers(cells: Cells) -> Kind:
    numbers = cells.distinct_numbers
    if len(numbers) == 2 or (len(numbers) == 1 and numbers[0] in (0, 1)):
        return "binary"
    if cells.is_category:
        return "categorical"
    phrase = name_phrase(cells.name)
    is_code = "icd" in phrase.split() or (CODE_NAME.fullmatch(phrase) and (numbers % 1 == 0).all())
    return "categorical" if is_code and not COUNT_NAME.search(phrase) else "numeric"


def _check_is_not_mixed(cells: Cells) -> None:
    if len(cells.distinct_numbers) > MANY_VALUES and not _has_codes(cells):
        stray = np.flatnonzero(_stray(cells))
        if not len(stray):
            return
        example = cells.text[stray[cells.counts[stray].argmax()]].as_py().strip()[:40]
        raise InputError(
            f"The column '{cells.name}' mixes numbers with text such as '{example}'. Under "
            f'{feature_key(cells.name)} in the study, write kind = "numeric" to read the text as '
            'missing, or kind = "categorical" if the numbers are codes.'
        )


def _check_has_numbers(cells: Cells) -> None:
    if cells.worded.any() and not cells.numeric.any():
        raise InputError(
            f"The column '{cells.name}' must be numeric, but holds no numbers. Check the column, "
            f"and any kind under {feature_key(cells.name)} in the study."
        )


def _repairs(cells: Cells, by_number: bool) -> list[Repair]:
    repaired = {"code_as_missing": cells.declared_missing}
    if by_number:
        repaired["limit_as_value"] = cells.states == State.LIMIT
        repaired["typo_mended"] = cells.states == State.TYPO
        repaired["unreadable_as_missing"] = cells.worded
    return [
        Repair.model_validate({"column": cells.name, "action": action, "cells": count})
        for action, which in repaired.items()
        if (count := cells.rows_with(which))
    ]


def _code_levels(
    cells: Cells, kind: Kind | None, by_number: bool
) -> tuple[Kind, tuple[str, ...], tuple[Label, ...], Floats]:
    chosen = cells.numeric if by_number else cells.present
    keys = level_keys(cells, chosen, by_number)
    yes_no = bool(keys) and set(keys) <= YES | NO
    if yes_no:
        keys = [YES_NO[key in YES] for key in keys]
    _check_level_count(cells.name, len(set(keys)), kind)
    order = list(YES_NO) if yes_no else sorted(set(keys), key=natural_order)
    spellings = _commonest_spellings(cells, chosen, keys)
    # A dose written as "10 mg" keeps its words.
    by_number = by_number and not any(
        re.search(r"[^\d\s.,eE+-]", one) for one in spellings.values()
    )
    levels = order if yes_no or by_number else [" ".join(spellings[key].split()) for key in order]
    positions = {key: position for position, key in enumerate(order)}
    coded = np.full(len(chosen), np.nan)
    coded[chosen] = [positions[key] for key in keys]
    raw_levels = _raw_levels(cells, order, spellings, by_number)
    kind = kind or ("binary" if len(order) == 2 else "categorical")
    return kind, tuple(levels), raw_levels, coded


def _check_level_count(name: str, count: int, kind: Kind | None) -> None:
    if kind == "binary" and count > 2:
        raise InputError(
            f"The column '{name}' has {count:,} different values, so it is not binary. Under "
            f"{feature_key(name)} in the study, change kind, or list the others in missing."
        )
    if count > MAX_CATEGORIES:
        raise InputError(
            f"The column '{name}' has more than the limit of {MAX_CATEGORIES:,} categories. "
            "Group them, or add the column to ignore in the study."
        )


def _commonest_spellings(cells: Cells, chosen: Flags, keys: list[str]) -> dict[str, str]:
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    texts = cells.text.filter(chosen).to_pylist()
    for key, text, count in zip(keys, texts, cells.counts[chosen].tolist(), strict=True):
        tallies[key][text] += count
    return {key: max(sorted(tally), key=tally.__getitem__) for key, tally in tallies.items()}


def _other_spellings(
    cells: Cells, raw_levels: tuple[Label, ...], coded: Floats
) -> tuple[tuple[str, int | None], ...]:
    usual = set(raw_levels)
    if not any(isinstance(level, str) for level in usual):
        return ()
    met = dict(zip(cells.text.to_pylist(), coded.tolist(), strict=True))
    return tuple(
        (text, None if np.isnan(code) else int(code))
        for text, code in met.items()
        if text not in usual
    )


def _raw_levels(
    cells: Cells, order: list[str], spellings: dict[str, str], by_number: bool
) -> tuple[Label, ...]:
    if by_number and not cells.verbatim:
        numbers = [float(YES_NO.index(key) if key in YES_NO else key) for key in order]
        return tuple(int(number) if number.is_integer() else number for number in numbers)
    if not cells.verbatim and {*map(fold_name, spellings.values())} <= {"true", "false"}:
        return tuple(key == "Yes" for key in order)
    return tuple(spellings.get(key, key) for key in order)
