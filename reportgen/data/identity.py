"""Says which rows are one patient's, within a table and between two."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from reportgen.data.cells import Cells
from reportgen.data.cohort import Flags, Floats, Integers, Variable
from reportgen.data.columns import Columns
from reportgen.data.guesses import is_age, is_sex
from reportgen.study import Study

# Ids that fill less of their range than this do not coincide by chance.
SPARSE = 0.01
Pairs = tuple[Integers, Integers]


def find_patients(
    columns: Columns, study: Study, id_column: str | None, variables: list[Variable]
) -> Integers:
    in_second = columns.in_second
    if id_column is None:
        return np.arange(len(in_second))
    cells = columns.cells(id_column)
    ids = id_codes(cells)
    traits = [one for one in variables if is_sex(one) or is_age(one)]
    if not study.patient_id and _differ(traits, _recurrences(ids * 2 + in_second)):
        # Each ward or hospital has counted from 1.
        return np.arange(len(ids))
    _, first, second = np.intersect1d(ids[~in_second], ids[in_second], return_indices=True)
    pairs = first, second + (~in_second).sum()
    if len(first) and (
        _differ(traits, pairs)
        or not (study.patient_id or _are_same_people(cells, pairs, variables))
    ):
        ids = ids * 2 + in_second
    return pd.factorize(ids)[0]


def linked(first: Integers, second: Integers) -> Integers:
    """Groups that keep together the rows which either grouping does."""
    parent = np.arange(first.max() + 1)
    anchor = np.zeros(second.max() + 1, np.intp)
    anchor[second] = first
    left, right = first, anchor[second]
    while (apart := parent[left] != parent[right]).any():
        left, right = left[apart], right[apart]
        roots = parent[left], parent[right]
        np.minimum.at(parent, np.maximum(*roots), np.minimum(*roots))
        while (parent[parent] != parent).any():
            parent = parent[parent]
    return pd.factorize(parent[first])[0]


def rows_in_both(in_second: Flags, *groupings: Integers) -> int:
    if not in_second.any():
        return 0
    shared = [np.isin(groups[in_second], groups[~in_second]) for groups in groupings]
    return int(np.any(shared, axis=0).sum())


def id_codes(cells: Cells) -> Integers:
    """Equal for equal ids. A row without an id is a patient of its own."""
    # Ids are compared as text, because a long one loses digits as a number.
    texts = pc.utf8_lower(pc.utf8_trim_whitespace(cells.text))
    texts = pc.replace_substring_regex(texts, r"^0*(\d+?)(?:[.,]0+)?$", r"\1")
    ids = texts.dictionary_encode().indices.to_numpy()[cells.codes]
    return np.where(cells.present[cells.codes], ids, len(texts) + np.arange(len(ids)))


def _recurrences(ids: Integers) -> Pairs:
    """Each row whose id came before, and the last row that had it."""
    order = np.argsort(ids, kind="stable")
    again = np.flatnonzero(np.diff(ids[order]) == 0)
    return order[again], order[again + 1]


def _differ(traits: list[Variable], pairs: Pairs) -> bool:
    """Whether sex or age shows that the paired rows are mostly not the same person."""
    for trait in traits:
        first, second = _paired(trait.values, pairs)
        # People age between visits, by years or into the next band.
        slack = 0 if is_sex(trait) else 10 if trait.feature.kind == "numeric" else 1
        if len(first) and np.mean(np.abs(first - second) <= slack) < 0.7:
            return True
    return False


def _are_same_people(cells: Cells, pairs: Pairs, variables: list[Variable]) -> bool:
    """Whether ids that both tables have mean the same people, or two hospitals' own counting."""
    return not _is_counted(cells) or any(
        _agrees_beyond_chance(variable.values, pairs, 1 if is_sex(variable) else len(variables))
        or (is_age(variable) and _ages_in_step(variable.values, pairs))
        for variable in variables
    )


def _ages_in_step(ages: Floats, pairs: Pairs) -> bool:
    first, second = _paired(ages, pairs)
    return len(first) >= 8 and bool(np.std(first - second) < 0.4 * np.std(first))


def _paired(values: Floats, pairs: Pairs) -> tuple[Floats, Floats]:
    first, second = values[pairs[0]], values[pairs[1]]
    known = ~np.isnan(first + second)
    return first[known], second[known]


def _is_counted(cells: Cells) -> bool:
    digits = pc.replace_substring_regex(cells.text.filter(cells.present), r"\.0+$|\D", "")
    numbers = np.unique([float(text[-15:] or 0) for text in digits.to_pylist()])
    return len(numbers) > 1 and bool(np.median(np.diff(numbers)) < 1 / SPARSE)


def _agrees_beyond_chance(values: Floats, pairs: Pairs, tries: int) -> bool:
    first, second = _paired(values, pairs)
    if not len(first) or np.mean(first == second) < 0.9:
        return False
    shares = pd.Series(values).value_counts(normalize=True)
    chance = float((shares**2).sum())
    return chance < 0.6 and chance ** int((first == second).sum()) * tries < 0.001
