"""Gives each column its part: a predictor, the patient's id, or left out for a reason."""

from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.data.columns import Columns
from reportgen.data.guesses import patient_evidence, why_no_predictor
from reportgen.errors import InputError
from reportgen.results.review import LeftOut
from reportgen.study import Study


@dataclass(frozen=True)
class Roles:
    predictors: list[str]
    left_out: tuple[LeftOut, ...]


def assign_roles(columns: Columns, study: Study, inputs: Sequence[str] | None) -> Roles:
    stated = _stated_reasons(study)
    names = [name for name in columns.names if name != study.outcome.column]
    reasons = {name: stated.get(name) or _guess(columns, study, name) for name in names}
    if inputs is None:
        predictors = [name for name in names if reasons[name] is None]
    else:
        predictors = columns.readers[0].names.model_inputs(inputs)
        _check_inputs(predictors, study)
    used = set(predictors)
    left_out = tuple(
        LeftOut.model_validate(
            {
                "column": name,
                "reason": reasons[name] if inputs is None else stated.get(name, "not_in_model"),
            }
        )
        for name in names
        if name not in used
    )
    _check_predictors(predictors, left_out, study)
    return Roles(predictors, left_out)


def _stated_reasons(study: Study) -> dict[str | None, str]:
    return dict.fromkeys(study.ignore, "ignored") | {
        study.patient_id: "identifier",
        study.date: "date",
        study.site: "site",
        study.validation.existing_score: "score",
        study.model.risk_column: "score",
    }


def _guess(columns: Columns, study: Study, name: str) -> str | None:
    if name in study.keep:
        return None
    reason = why_no_predictor(columns.in_first_table(name))
    has_kind = columns.options(name).kind
    return None if has_kind and reason not in ("constant", "empty") else reason


def find_id_column(columns: Columns, study: Study) -> str | None:
    """The study's patient_id, or the likeliest one, whether or not its values recur."""
    if study.patient_id:
        return study.patient_id
    # Ignoring an id as a predictor does not stop its rows from being one patient's.
    taken = (study.site, study.date)
    ranks = {}
    for name in columns.names:
        evidence = patient_evidence(name)
        if evidence and name not in taken and _guess(columns, study, name) == "identifier":
            cells = columns.in_first_table(name)
            ranks[name] = (bool(cells.counts[cells.present].max() > 1), evidence)
    return max(ranks, key=ranks.__getitem__, default=None)


def check_one_role_each(study: Study) -> None:
    keys = {
        "patient_id": [study.patient_id],
        "site": [study.site],
        "date": [study.date],
        "model.risk_column": [study.model.risk_column],
        "validation.existing_score": [study.validation.existing_score],
        "ignore": study.ignore,
    }
    for key, names in (keys | {"subgroups": study.subgroups or ()}).items():
        if study.outcome.column in names:
            raise InputError(f"'{study.outcome.column}' is the outcome. Take it out of {key}.")
    for key, names in keys.items():
        for name in set(study.keep).intersection(names):
            raise InputError(f"The study has '{name}' both in keep and in {key}. Choose one.")


def _check_inputs(inputs: list[str], study: Study) -> None:
    if study.outcome.column in inputs:
        raise InputError(
            f"The model takes the outcome '{study.outcome.column}' as an input. Check the "
            "outcome's name, or train the model without that column."
        )


def _check_predictors(predictors: list[str], left_out: Sequence[LeftOut], study: Study) -> None:
    reasons = {one.column: one.reason.replace("_", " ") for one in left_out}
    if not predictors and not study.model.risk_column:
        listed = ", ".join(f"'{name}' ({reason})" for name, reason in [*reasons.items()][:12])
        raise InputError(
            f"No column is left to predict from: {listed or 'the table has only the outcome'}. "
            "Add predictors, or name some in keep in the study."
        )
    for expectation in study.expectations:
        for name in (expectation.feature, expectation.outranks):
            if name and name not in predictors:
                raise InputError(
                    f"An expectation names '{name}', which is not a predictor "
                    f"({reasons.get(name, 'the outcome')}). Remove the expectation, or make the "
                    "column a predictor with keep or ignore in the study."
                )
