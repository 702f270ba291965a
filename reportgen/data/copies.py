"""Finds rows that are copies of each other, as opposed to patients who are alike by chance."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.data.cohort import Flags, Floats, Integers

# A match is a copy when another patient would be this unlikely to match the row.
CHANCE = 0.001
TABLE_CHANCE = 0.01
COLUMNS_WEIGHED = 40
ROWS_SAMPLED = 3000
FEWEST_COPIES = 10


@dataclass(frozen=True)
class Copies:
    original: Integers  # for each row, the first row that it is a copy of, or itself
    certain: Integers  # the same, for the copies that are sure enough to raise an alarm
    count: int
    oversampled: bool


def find_copies(values: Floats, outcome: Flags, in_second: Flags) -> Copies:
    rows = np.arange(len(outcome))
    alike = _patterns(values)
    pattern = pd.factorize(alike * 2 + outcome)[0]
    firsts = np.unique(pattern, return_index=True)[1]
    if len(firsts) == len(rows):
        return Copies(rows, rows, 0, False)
    surprise = _row_surprise(values, firsts) * ~_chance_is_evident(alike, firsts)
    telling = surprise > np.log(len(rows) / CHANCE)
    together = telling[pattern]
    oversampled = False
    for table in (~in_second, in_second):
        if (copied := _copied_class(pattern[table], outcome[table], telling)) is not None:
            # Once a class is known to be copied, its plainer rows are copies too.
            together |= table & (outcome == copied)
            oversampled = True
    original = np.where(together, firsts[pattern], rows)
    count = int((original != rows).sum())
    if count >= max(FEWEST_COPIES, 0.02 * len(rows)):
        return Copies(original, original, count, oversampled)
    # Among many rows a few unlikely matches are expected, so each must be unlikelier still.
    is_certain = (surprise > np.log(len(rows) ** 2 / TABLE_CHANCE))[pattern]
    return Copies(original, np.where(is_certain, original, rows), count, oversampled)


def _patterns(values: Floats) -> Integers:
    """Equal for rows with equal values."""
    pattern = np.zeros(len(values), np.intp)
    for column in values.T:
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        pattern, found = pd.factorize(pattern * len(distinct) + codes)
        if len(found) == len(values):
            break
    return pattern


def _chance_is_evident(alike: Integers, firsts: Integers) -> np.bool_:
    """Copies share their outcome. Where many equal rows do not, the matches are chance."""
    mixed = np.bincount(alike[firsts]) > 1
    return mixed.sum() > max(3, 0.2 * (np.bincount(alike) > 1).sum())


def _row_surprise(values: Floats, firsts: Integers) -> Floats:
    """For each distinct row, minus the log of the chance that another patient matches it.

    Each column is weighed given the earlier column that best predicts it, so that an age and
    its band, or an answer and its follow-up question, do not count twice.
    """
    sample = np.random.default_rng(0).permutation(len(firsts))[:ROWS_SAMPLED]
    surprise = np.zeros(len(firsts))
    parents = [np.zeros(len(firsts), np.intp)]
    for position in _richest_columns(values[firsts[sample]]):
        codes = pd.factorize(values[firsts, position], use_na_sentinel=False)[0]
        parent = min(parents, key=lambda one: _surprise(codes[sample], one[sample]).sum())
        surprise += _surprise(codes, parent)
        # A column with a value for nearly every row would seem to predict all the others.
        if codes.max() < len(firsts) / 4:
            parents.append(codes)
    return surprise


def _richest_columns(values: Floats) -> Integers:
    """The columns with the most values, but for those that restate another, as pounds do kilos."""
    variety = [len(pd.unique(column)) for column in values.T]
    richest = np.argsort(variety, kind="stable")[::-1][:COLUMNS_WEIGHED]
    ranks = pd.DataFrame(values[:, richest]).rank(na_option="bottom").corr().to_numpy()
    return richest[~np.tril(np.abs(ranks) > 0.97, -1).any(axis=1)]


def _surprise(codes: Integers, given: Integers) -> Floats:
    joint = given * (codes.max() + 1) + codes
    if joint.max() > 20 * len(joint):
        joint = pd.factorize(joint)[0]
    return np.log(np.bincount(given)[given] / np.bincount(joint)[joint])


def _copied_class(pattern: Integers, outcome: Flags, telling: Flags) -> bool | None:
    """The rarer class, if its telling rows recur far more often than the other's."""
    shares, distinct = {}, {}
    for label in (False, True):
        rows = pattern[outcome == label]
        distinct[label] = len(pd.unique(rows))
        rows = rows[telling[rows]]
        copies = len(rows) - len(pd.unique(rows))
        shares[label] = copies / len(rows) if copies >= FEWEST_COPIES else 0.0
    rarer = distinct[True] <= distinct[False]
    return rarer if shares[rarer] > max(0.15, 3 * shares[not rarer]) else None
