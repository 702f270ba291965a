"""Turns coded patient rows into what an estimator takes, learning from training rows alone."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Protocol

import numpy as np
import pandas as pd

from reportgen.data.cohort import Feature, Flags, Floats, Integers
from reportgen.results.base import SMALLEST_SHOWN

MOST_CATEGORIES = 30
# Rows at the overall rate that are added to each category before the categories are ordered.
CATEGORY_PRIOR = 20


@dataclass(frozen=True)
class Encoder:
    """Fills blanks with the typical value, pools rare categories and orders them by outcome rate.

    For a binary outcome that order holds a tree's best split of the categories (Breiman 1984),
    so each feature stays one column.
    """

    features: tuple[Feature, ...]
    typical: Floats
    # For each categorical column: level → slot, and slot → its commonest level.
    slots: dict[int, Integers]
    members: dict[int, Integers]

    @classmethod
    def learn(cls, features: tuple[Feature, ...], values: Floats, outcome: Flags) -> "Encoder":
        ordered = np.sort(values, axis=0)
        present, columns = (~np.isnan(values)).sum(axis=0), np.arange(len(features))
        middle = ordered[(present - 1) // 2, columns] + ordered[present // 2, columns]
        typical = np.nan_to_num(middle / 2)
        slots, members = {}, {}
        for column, feature in enumerate(features):
            if feature.kind == "binary":
                typical[column] = typical[column] > 0.5
            elif feature.kind == "categorical":
                known = ~np.isnan(values[:, column])
                codes = values[known, column].astype(np.intp)
                # One more than the levels, for a category that the cohort never had.
                counts = np.bincount(codes, minlength=len(feature.levels) + 1)
                events = np.bincount(codes, outcome[known], len(counts)).astype(float)
                typical[column] = counts.argmax()
                slots[column], members[column] = _order_levels(counts, events, outcome.mean())
        return cls(features, typical, slots, members)

    def encode(self, values: Floats) -> Floats:
        numbers = np.where(np.isnan(values), self.typical, values)
        for column, slots in self.slots.items():
            numbers[:, column] = slots[numbers[:, column].astype(np.intp)]
        return numbers

    def decode(self, numbers: Floats) -> Floats:
        values = numbers.copy()
        for column, members in self.members.items():
            values[:, column] = members[numbers[:, column].astype(np.intp)]
        return values


def _order_levels(counts: Integers, events: Floats, rate: float) -> tuple[Integers, Integers]:
    by_count = np.argsort(-counts, kind="stable")
    common = max(1, min(int((counts >= SMALLEST_SHOWN).sum()), MOST_CATEGORIES))
    # With too few rare rows to learn from, they go with the commonest category.
    pooled = counts[by_count[common:]].sum() >= SMALLEST_SHOWN
    group = np.full(len(counts), common if pooled else 0)
    group[by_count[:common]] = np.arange(common)
    rates = (np.bincount(group, events) + CATEGORY_PRIOR * rate) / (
        np.bincount(group, counts) + CATEGORY_PRIOR
    )
    order = np.argsort(rates, kind="stable")
    return np.argsort(order)[group], by_count[order]


def centre_and_scale(numbers: Floats) -> tuple[Floats, Floats]:
    spread = numbers.std(axis=0)
    return numbers.mean(axis=0), np.where(spread > 1e-12, spread, 1.0)


class Inputs(Protocol):
    """Makes an estimator's input from full-width coded rows."""

    @property
    def owners(self) -> Integers:
        """The feature behind each input column."""

    @property
    def are_numbers(self) -> bool:
        """Whether the estimator takes each input at its face value, rather than as a category."""

    def __call__(self, values: Floats) -> Any: ...


@dataclass(frozen=True)
class OrdinalInputs:
    encoder: Encoder
    owners: Integers
    are_numbers = True

    def __call__(self, values: Floats) -> Floats:
        return self.select(self.encoder.encode(values))

    def select(self, numbers: Floats) -> Floats:
        return numbers[:, self.owners]


@dataclass(frozen=True)
class OneHotInputs:
    """Standardised numbers, then an indicator for each category."""

    encoder: Encoder
    plain: Integers
    categorical: tuple[int, ...]
    centre: Floats
    scale: Floats
    are_numbers = True

    @property
    def owners(self) -> Integers:
        widths = [len(self.encoder.members[column]) for column in self.categorical]
        return np.concatenate([self.plain, np.repeat(np.array(self.categorical, np.intp), widths)])

    def __call__(self, values: Floats) -> Floats:
        return self.select(self.encoder.encode(values))

    def select(self, numbers: Floats) -> Floats:
        standardised = (numbers[:, self.plain] - self.centre[self.plain]) / self.scale[self.plain]
        indicators = [
            numbers[:, [column]] == np.arange(len(self.encoder.members[column]))
            for column in self.categorical
        ]
        return np.hstack([standardised, *indicators]) if indicators else standardised


@dataclass(frozen=True)
class RawInputs:
    """The table's own columns, as a user's pipeline expects them."""

    features: tuple[Feature, ...]
    names: tuple[str, ...]
    # A pipeline names its columns, so one that is left out is held constant instead.
    held: dict[int, float]
    as_frame: bool = True

    @property
    def owners(self) -> Integers:
        return np.arange(len(self.features))

    @property
    def are_numbers(self) -> bool:
        return not any(
            isinstance(feature.dtype, pd.CategoricalDtype)
            or not all(isinstance(level, Real | np.bool_) for level in feature.raw_levels)
            for feature in self.features
        )

    def __call__(self, values: Floats) -> Any:
        columns = {}
        for column, (name, feature) in enumerate(zip(self.names, self.features, strict=True)):
            held = self.held.get(column)
            coded = values[:, column] if held is None else np.full(len(values), held)
            columns[name] = raw_column(feature, coded)
        frame = pd.DataFrame(columns, copy=False)
        return frame if self.as_frame else frame.to_numpy()


def raw_column(feature: Feature, coded: Floats) -> pd.Series:
    if feature.kind == "numeric":
        return _typed(pd.Series(coded), feature.dtype)
    blank = np.isnan(coded) | (coded >= len(feature.raw_levels))
    cells = [*feature.raw_levels, *[feature.raw_blank] * bool(blank.any())]
    is_object = feature.dtype == np.dtype(object)
    levels = _typed(pd.Series(cells, dtype=object if is_object else None), feature.dtype)
    codes = np.where(blank, -1, coded).astype(np.intp)
    return pd.Series(levels.array.take(codes), dtype=levels.dtype)


def _typed(column: pd.Series, dtype: Any) -> pd.Series:
    """In the table's type, unless that cannot hold these values, as integers cannot a blank."""
    if dtype is None or dtype == column.dtype:
        return column
    if dtype.kind in "iub":
        known = column.dropna()
        has_fractions = column.dtype.kind == "f" and (known % 1).any()
        if has_fractions or (isinstance(dtype, np.dtype) and len(known) < len(column)):
            return column.astype(float)
    if isinstance(dtype, pd.CategoricalDtype):
        column = column.where(column.isin(dtype.categories))
    return column.astype(dtype)
