"""Reads the outcome, and a column of predicted risks."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reportgen.data.cells import Cells
from reportgen.data.cohort import Flags, Floats
from reportgen.data.kinds import check_unambiguous, level_keys
from reportgen.data.names import feature_key
from reportgen.data.numbers import State, matches
from reportgen.data.words import NO, UNKNOWN, YES, fold_level
from reportgen.errors import InputError
from reportgen.study.section import Label, fold_name

LISTED_LABELS = 12


def without_unknown(cells: Cells, positive: Sequence[Label]) -> Cells:
    """An outcome of `unknown` is no outcome, rather than a negative one."""
    unknown = cells.worded.copy()
    blanks = UNKNOWN - {fold_name(label) for label in positive} - {"-", "nd"}
    unknown[cells.worded] = [text in blanks for text in cells.folded(cells.worded)]
    return cells.without(unknown)


class Events(NamedTuple):
    """Which rows are positive, and the labels of each side as the table has them."""

    rows: Flags
    positive_labels: tuple[str, ...]
    negative_labels: tuple[str, ...]


def read_outcome(cells: Cells, positive: Sequence[Label]) -> Events:
    labels = _labels(cells)
    counts: Counter[str] = Counter()
    for label, count in zip(labels[cells.present], cells.counts[cells.present], strict=True):
        counts[label] += int(count)
    if len(counts) < 2:
        raise InputError(
            f"The outcome '{cells.name}' has only one class, {_listing(counts)}. A model needs "
            "patients with and without the outcome: check the column, or use more of the data."
        )
    chosen = _named(cells, positive, counts) if positive else _evident(cells, labels, counts)
    events = chosen[cells.codes]
    if events.all():
        raise InputError(
            f"Every label of '{cells.name}' is given as positive, which leaves one class. "
            f"Leave some out of --positive. The labels are {_listing(counts)}."
        )
    sides = (tuple(sorted(set(labels[side & cells.present]))) for side in (chosen, ~chosen))
    return Events(events, *sides)


def read_risks(cells: Cells) -> Floats:
    check_unambiguous(cells)
    if (odd := cells.present & (cells.states != State.NUMBER)).any():
        raise InputError(
            f"The risk column '{cells.name}' has cells that are not numbers, such as "
            f"'{cells.folded(odd)[0][:40]}'. Mend them, or list them in missing under "
            f"{feature_key(cells.name)} in the study."
        )
    percent = matches(cells.text, ".*%.*")
    risks = cells.row_numbers() / np.where(percent, 100, 1)[cells.codes]
    known = risks[~np.isnan(risks)]
    if not len(known):
        raise InputError(f"The risk column '{cells.name}' is empty. Check the column's name.")
    if known.min() < 0 or known.max() > 1:
        remedy = (
            "If they are percentages, divide them by 100 or write them with a % sign."
            if known.min() >= 0 and known.max() <= 100
            else "Give predicted probabilities, not scores or log-odds."
        )
        raise InputError(f"The risks in '{cells.name}' must lie between 0 and 1. {remedy}")
    return risks


def _labels(cells: Cells) -> np.ndarray:
    """For each cell, the commonest spelling of its label."""
    labels = np.full(len(cells.states), "", dtype=object)
    exact = cells.present & (cells.states == State.NUMBER)
    labels[exact] = level_keys(cells, exact, by_number=True)
    others = np.flatnonzero(cells.present & ~exact)
    spellings: dict[str, str] = {}
    for cell in others[np.argsort(-cells.counts[others], kind="stable")]:
        text = " ".join(cells.text[cell].as_py().split())
        labels[cell] = spellings.setdefault(fold_level(text), text)
    return labels


def _listing(counts: Counter[str]) -> str:
    listed = [f"'{label[:40]}' ({count:,})" for label, count in counts.most_common(LISTED_LABELS)]
    more = len(counts) - len(listed)
    return ", ".join(listed) + (f" and {more:,} more" if more else "")


def _evident(cells: Cells, labels: np.ndarray, counts: Counter[str]) -> Flags:
    keys = {fold_level(label) for label in counts}
    if not (keys <= YES | NO and keys & YES):
        raise InputError(
            f"Say which label of the outcome '{cells.name}' is positive, with --positive or with "
            f"positive under [outcome] in the study. The labels are {_listing(counts)}."
        )
    return np.array([fold_level(label) in YES for label in labels])


def _named(cells: Cells, positive: Sequence[Label], counts: Counter[str]) -> Flags:
    for label in positive:
        if not (cells.named_by([label]) & cells.present).any():
            raise InputError(
                f"The outcome '{cells.name}' never has the positive label '{label}'. "
                f"Choose from {_listing(counts)}."
            )
    return cells.named_by(positive)
