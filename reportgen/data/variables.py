"""Reads each column for its part: predictors, subgroups, site, date and an existing score."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from reportgen.data.cohort import Flags, Floats, Variable
from reportgen.data.columns import Columns
from reportgen.data.dates import read_dates
from reportgen.data.guesses import (
    is_age,
    is_ethnicity,
    is_sex,
    is_site_name,
    may_be_subgroup,
    why_no_predictor,
)
from reportgen.data.kinds import YES_NO, code_column
from reportgen.data.model_columns import Known, ModelNeeds, code_for_model
from reportgen.data.names import feature_key
from reportgen.errors import InputError
from reportgen.results.review import Repair
from reportgen.study import Study
from reportgen.study.table import Kind


def read_predictors(
    columns: Columns, names: list[str], needs: ModelNeeds | None
) -> tuple[list[Variable], tuple[Repair, ...], Floats]:
    """The variables, what was repaired in them, and the matrix of which they are views."""
    values = np.empty((len(columns.in_second), len(names)))
    variables, repairs = [], []
    find = columns.readers[0].names.model_input
    known = {find(name): one for name, one in needs.known.items()} if needs else {}
    for position, name in enumerate(names):
        columns.require(name, "the predictor", "Add it there, or to ignore in the study.")
        if needs:
            variable, repaired = code_for_model(columns, name, needs, known.get(name, Known()))
        else:
            variable, repaired = code_column(columns.cells(name), columns.options(name))
        if columns.in_second.any() and not columns.options(name).kind:
            _check_coded_alike(variable, columns.in_second)
        values[:, position] = variable.values
        variables.append(Variable(variable.feature, values[:, position]))
        repairs += repaired
    return variables, tuple(repairs), values


def read_subgroups(
    columns: Columns, study: Study, predictors: list[Variable]
) -> tuple[Variable, ...]:
    known = {variable.feature.name: variable for variable in predictors}
    if study.subgroups is not None:
        return tuple(known.get(name) or _read(columns, name) for name in study.subgroups)
    candidates = [
        known.get(name) or _read_if_clear(columns, name)
        for name in columns.names
        if name in known or (may_be_subgroup(name) and name != study.outcome.column)
    ]
    found = (
        next((one for one in candidates if one and test(one)), None)
        for test in (is_sex, is_age, is_ethnicity)
    )
    return tuple(variable for variable in found if variable)


def read_site(columns: Columns, study: Study) -> Variable | None:
    if not study.site:
        return None
    site = _read(columns, study.site, "categorical")
    if np.isnan(site.values).all():
        raise InputError(f"The site column '{study.site}' is empty. Check site in the study.")
    if site.feature.levels == YES_NO:
        # Sites 0 and 1 are not answers.
        levels = tuple(map(str, site.feature.raw_levels))
        return replace(site, feature=replace(site.feature, levels=levels))
    return site


def read_score(columns: Columns, study: Study) -> Variable | None:
    if not (name := study.validation.existing_score):
        return None
    columns.require(name, "the existing score")
    score = _read(columns, name)
    feature = score.feature
    if feature.kind == "numeric" or feature.levels == YES_NO:
        return score
    if columns.cells(name).numeric.any():
        return _read(columns, name, "numeric")
    raise InputError(
        f"The existing score '{name}' must be numbers or yes/no, with higher meaning more risk. "
        "Recode the column, or change existing_score under [validation] in the study."
    )


def read_date(columns: Columns, study: Study) -> NDArray[np.datetime64] | None:
    if not study.date:
        return None
    cells = columns.cells(study.date)
    if not cells.present.any():
        raise InputError(f"The date column '{study.date}' is empty. Check date in the study.")
    # Two hospitals may each write dates their own way.
    parts = (cells.take(rows) for _, rows in columns.by_table())
    return np.concatenate([read_dates(part, study.table.date_order) for part in parts])


def _check_coded_alike(variable: Variable, in_second: Flags) -> None:
    """Refuses such as 0/1 in one table and 1/2 or F/M in the other."""
    feature, known = variable.feature, ~np.isnan(variable.values)
    first, second = (np.unique(variable.values[known & rows]) for rows in (~in_second, in_second))
    shared = len(np.intersect1d(first, second))
    unrelated = feature.kind != "numeric" and not shared and min(len(first), len(second)) > 1
    shifted = len(first) == len(second) == 2 and shared < 2
    if (unrelated or shifted) and not is_site_name(feature.name):
        raise InputError(
            f"The two tables code '{feature.name}' with different values. Recode it in one of "
            "them, add it to ignore, or accept it by giving kind in the study under "
            f"{feature_key(feature.name)}."
        )


def _read(columns: Columns, name: str, kind: Kind | None = None) -> Variable:
    options = columns.options(name)
    options = options.model_copy(update={"kind": kind or options.kind})
    return code_column(columns.cells(name), options)[0]


def _read_if_clear(columns: Columns, name: str) -> Variable | None:
    """A column that nobody asked for must not stop the run."""
    try:
        return None if why_no_predictor(columns.cells(name)) else _read(columns, name)
    except InputError:
        return None
