"""Reads predictors for a model that takes raw columns, so that it meets them as it did in training.

A typed table, such as a DataFrame, reaches the model as it is. A text file has no types, so the
model's own categories, and failing those pandas' habits, settle what its cells were.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from reportgen.data.cells import Cells
from reportgen.data.cohort import Feature, Floats, Integers, Variable
from reportgen.data.columns import Columns, TableReader
from reportgen.data.guesses import is_site_name
from reportgen.data.kinds import code_column, natural_order
from reportgen.data.names import feature_key
from reportgen.data.numbers import State, matches
from reportgen.data.words import label_key
from reportgen.errors import InputError
from reportgen.results.review import Repair

# What pandas.read_csv takes for a blank.
PANDAS_BLANKS = frozenset(
    {"", "#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN"}
    | {"<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null"}
)
NUMBER_TYPES = ("integer", "floating", "mixed-integer-float", "decimal", "empty")


@dataclass(frozen=True)
class Known:
    """The categories that a fitted model has for one column."""

    categories: tuple[Any, ...] = ()
    native: bool = False  # the model takes the column only with pandas' category type


@dataclass(frozen=True)
class ModelNeeds:
    """What is known of a model that takes raw columns, by its own names for them."""

    fitted: bool
    known: Mapping[str, Known] = field(default_factory=dict)
    native: bool = False  # an unfitted model takes all text with pandas' category type


def code_for_model(
    columns: Columns, name: str, needs: ModelNeeds, known: Known
) -> tuple[Variable, list[Repair]]:
    cells, options = columns.cells(name), columns.options(name)
    originals = [reader.original(name) for reader in columns.readers]
    if options.kind == "numeric":
        return code_column(cells, options)
    knows_text = any(isinstance(category, str) for category in known.categories)
    if knows_text or any(map(_holds_labels, originals)):
        variable, repairs = _code_cells(columns, name, known)
    elif needs.fitted:
        variable, repairs = _code_for_fitted(columns, name, known)
    else:
        variable, repairs = code_column(cells, options)
    if options.kind is None:
        _check_is_known(variable.feature, known)
    dtype = _shared_dtype(originals)
    if dtype is None:
        dtype = _dtype_from_text(variable.feature, cells)
    if known.native or (needs.native and _is_text(variable.feature)):
        dtype = _category_dtype(dtype, variable, known)
    elif needs.native and not isinstance(dtype, pd.CategoricalDtype):
        dtype = np.dtype(float)
    return replace(variable, feature=replace(variable.feature, dtype=dtype)), repairs


def _code_for_fitted(columns: Columns, name: str, known: Known) -> tuple[Variable, list[Repair]]:
    cells, options = columns.cells(name), columns.options(name)
    variable, repairs = code_column(cells, options)
    if _is_text(variable.feature):
        return _code_cells(columns, name, known)
    if variable.feature.kind == "categorical" and not (options.kind or known.categories):
        # The name suggests codes, but the model is not seen to encode them.
        return code_column(cells, options.model_copy(update={"kind": "numeric"}))
    return variable, repairs


def _code_cells(columns: Columns, name: str, known: Known) -> tuple[Variable, list[Repair]]:
    cells, options, tidy = columns.cells(name), columns.options(name), None
    # What the reader cannot type, the model may still take.
    with suppress(InputError):
        tidy = code_column(replace(cells, is_category=True), options)[0]
    raw, repairs = _raw_rows(columns, name, known)
    plain = Feature(name, "categorical", options.label or cells.label or name, options.unit)
    return _code_exactly(raw, tidy, plain), repairs


def _holds_labels(original: pd.Series | None) -> bool:
    return original is not None and pd.api.types.infer_dtype(original) not in NUMBER_TYPES


def _is_text(feature: Feature) -> bool:
    return any(isinstance(level, str) for level in feature.raw_levels)


def _raw_rows(columns: Columns, name: str, known: Known) -> tuple[np.ndarray, list[Repair]]:
    """Each row's cell as the model is to meet it, and how many were changed on the way."""
    parts = [_table_rows(reader, name, known) for reader in columns.readers]
    raw, respelt = (columns.kept(np.concatenate(part)) for part in zip(*parts, strict=True))
    cells = columns.cells(name)
    declared = cells.declared_missing[cells.codes]
    raw[declared] = np.nan
    counts = {"code_as_missing": declared.sum(), "typo_mended": (respelt & ~declared).sum()}
    return raw, [
        Repair.model_validate({"column": name, "action": action, "cells": int(count)})
        for action, count in counts.items()
        if count
    ]


def _table_rows(reader: TableReader, name: str, known: Known) -> tuple[np.ndarray, np.ndarray]:
    if (original := reader.original(name)) is not None:
        return original.to_numpy(object), np.zeros(len(original), bool)
    cells, exact = reader.cells(name), set(known.categories)
    alike = {label_key(category): category for category in known.categories}
    raw, respelt = np.full(len(cells.states), np.nan, object), np.zeros(len(cells.states), bool)
    for cell, text in enumerate(cells.text.to_pylist()):
        if text in exact:
            raw[cell] = text
        elif text not in PANDAS_BLANKS and not (exact and cells.states[cell] == State.MISSING):
            raw[cell] = alike.get(label_key(text), text)
            respelt[cell] = isinstance(raw[cell], str) and raw[cell] != text
    return raw[cells.codes], respelt[cells.codes]


def _code_exactly(raw: np.ndarray, tidy: Variable | None, plain: Feature) -> Variable:
    """A level for each different cell. The tidy levels stay where they tell the same rows apart."""
    codes, distinct, blank = _factorize(raw)
    if tidy is not None and tidy.feature.kind != "numeric" and _parts_alike(codes, tidy.values):
        levels = np.array(tidy.feature.raw_levels, object)
        levels[tidy.values[codes >= 0].astype(np.intp)] = raw[codes >= 0]
        feature = replace(tidy.feature, raw_levels=tuple(levels), raw_blank=blank)
        return Variable(feature, tidy.values)
    order = sorted(range(len(distinct)), key=lambda code: natural_order(str(distinct[code])))
    raw_levels = tuple(distinct[code] for code in order)
    feature = replace(plain, levels=_labels(raw_levels), raw_levels=raw_levels, raw_blank=blank)
    return Variable(feature, np.append(np.argsort(order), np.nan)[codes])


def _parts_alike(codes: Integers, values: Floats) -> bool:
    in_order = (pd.factorize(part)[0] for part in (np.where(codes < 0, np.nan, codes), values))
    return np.array_equal(*in_order)


def _factorize(raw: np.ndarray) -> tuple[Integers, list[Any], Any]:
    """Codes, the cells that they stand for, and the blank, whose code is -1."""
    codes, found = pd.factorize(raw)
    distinct, blanks = found.tolist(), np.flatnonzero(codes < 0)
    nones = blanks[[raw[row] is None for row in blanks]]
    if 0 < len(nones) < len(blanks):
        # An imputer fills NaN, and takes None for a category.
        codes[nones] = len(distinct)
        return codes, [*distinct, None], np.nan
    return codes, distinct, raw[blanks[0]] if len(blanks) else np.nan


def _labels(raw_levels: tuple[Any, ...]) -> tuple[str, ...]:
    """Quoted where only spaces, or nothing at all, would show."""
    return tuple(
        text if text and text == " ".join(text.split()) else repr(text)
        for text in map(str, raw_levels)
    )


def _shared_dtype(originals: list[pd.Series | None]) -> Any:
    dtypes: list[Any] = [None if original is None else original.dtype for original in originals]
    if all(isinstance(dtype, pd.CategoricalDtype) for dtype in dtypes):
        categories = dtypes[0].categories.append(dtypes[-1].categories).unique()
        return pd.CategoricalDtype(categories, dtypes[0].ordered)
    return dtypes[0] if str(dtypes[0]) == str(dtypes[-1]) else None


def _dtype_from_text(feature: Feature, cells: Cells) -> Any:
    if feature.raw_levels and all(isinstance(level, str) for level in feature.raw_levels):
        return pd.api.types.pandas_dtype("str")
    if matches(cells.text.filter(cells.counts > 0), "(?i:true|false)").all():
        return np.dtype(bool)
    is_whole = matches(cells.text.filter(cells.counts > 0), r"\s*[-+]?\d+\s*").all()
    return np.dtype(np.int64) if is_whole else None


def _category_dtype(dtype: Any, variable: Variable, known: Known) -> pd.CategoricalDtype:
    if isinstance(dtype, pd.CategoricalDtype):
        return dtype
    values = variable.values[~np.isnan(variable.values)]
    levels = variable.feature.raw_levels or np.unique(values).tolist()
    return pd.CategoricalDtype([*dict.fromkeys([*known.categories, *levels])])


def _check_is_known(feature: Feature, known: Known) -> None:
    """An encoder that ignores unknown categories would drop the whole column without a word."""
    is_foreign = known.categories and not set(feature.raw_levels) & set(known.categories)
    if is_foreign and len(feature.raw_levels) > 1 and not is_site_name(feature.name):
        raise InputError(
            f"The model knows none of the values in '{feature.name}': it has categories such as "
            f"{known.categories[0]!r}, and the table such as {feature.raw_levels[0]!r}. Code the "
            "column as in training, or accept this by giving kind in the study under "
            f"{feature_key(feature.name)}."
        )
