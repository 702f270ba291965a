"""The columns that describe patients without being predictors: subgroups, site and a score."""

from dataclasses import replace

import numpy as np

from reportgen.data.cohort import Variable
from reportgen.data.columns import NO_OPTIONS, Columns
from reportgen.data.guesses import is_age, is_sex, may_be_sex_or_age, why_no_predictor
from reportgen.data.kinds import YES_NO, code_column
from reportgen.errors import InputError
from reportgen.study import Study


def read_subgroups(
    columns: Columns, study: Study, predictors: list[Variable]
) -> tuple[Variable, ...]:
    known = {variable.feature.name: variable for variable in predictors}
    if study.subgroups is not None:
        return tuple(known.get(name) or _read(columns, study, name) for name in study.subgroups)
    candidates = [
        known.get(name) or _read_if_clear(columns, study, name)
        for name in columns.names
        if name in known or (may_be_sex_or_age(name) and name != study.outcome.column)
    ]
    found = (
        next((one for one in candidates if one and test(one)), None) for test in (is_sex, is_age)
    )
    return tuple(variable for variable in found if variable)


def read_site(columns: Columns, study: Study) -> Variable | None:
    if not study.site:
        return None
    options = study.features.get(study.site, NO_OPTIONS).model_copy(update={"kind": "categorical"})
    site, _ = code_column(columns.cells(study.site), options)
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
    score = _read(columns, study, name)
    feature = score.feature
    if feature.kind == "numeric" or feature.levels == YES_NO:
        return score
    if columns.cells(name).numeric.any():
        options = study.features.get(name, NO_OPTIONS).model_copy(update={"kind": "numeric"})
        return code_column(columns.cells(name), options)[0]
    raise InputError(
        f"The existing score '{name}' must be numbers or yes/no, with higher meaning more risk. "
        "Recode the column, or change existing_score under [validation] in the study."
    )


def _read(columns: Columns, study: Study, name: str) -> Variable:
    return code_column(columns.cells(name), study.features.get(name, NO_OPTIONS))[0]


def _read_if_clear(columns: Columns, study: Study, name: str) -> Variable | None:
    """A column that nobody asked for must not stop the run."""
    try:
        return None if why_no_predictor(columns.cells(name)) else _read(columns, study, name)
    except InputError:
        return None
