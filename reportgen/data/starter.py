"""Writes the commented study that `reportgen init` saves."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import tomlkit

from reportgen.data.cohort import Cohort, Feature
from reportgen.data.names import feature_key, toml_key, toml_text
from reportgen.data.suspicions import missing_codes

INTRODUCTION = """\
## A reportgen study. It builds as it stands: reportgen build study.toml
## Lines with ## explain. Lines with one # are examples: remove the # and edit them.
"""
LEFT_OUT = {
    "ignored": "it is in ignore",
    "identifier": "it looks like an identifier",
    "row_number": "it looks like a row number",
    "free_text": "it looks like free text",
    "date": "it holds dates",
    "constant": "it has only one value",
    "empty": "it is empty",
    "site": "it is the site",
    "score": "it is a score or a predicted risk",
    "not_in_model": "the model does not take it",
}
REPAIRS = {
    "limit_as_value": "Cells written as a limit, such as <0.1, are read as that limit",
    "typo_mended": "Numbers with a stray or a wrong decimal mark are mended",
    "unreadable_as_missing": "Cells that are not numbers are read as missing",
    "code_as_missing": "Codes for no value are read as missing",
}
SUSPICIONS = {
    "zeros_for_missing": "Its zeros may stand for missing values. If so, list 0 in missing.",
    "impossible_values": "Some values look impossible. Mend them, or list them in missing.",
    "follow_up_name": (
        "By its name, it is known only afterwards. Add it to ignore, or set known_beforehand."
    ),
}
ABOUT = {
    "intended_use": "Which decision the model supports, and who makes it",
    "not_for": "Uses and patients that it was not made for",
    "population": "Who the patients are, and where and when they were seen",
    "exclusions": "Who was left out",
    "action": "What is done for a patient above the threshold",
    "owner": "Who answers for the model",
    "version": "1.0",
    "monitoring": "How and when performance is checked again",
    "contact": "Where to send questions",
    "source": "Where the data came from",
}
Keys = Mapping[str, Any]


def starter_study(cohort: Cohort, data_path: str) -> str:
    given = cohort.study.model_dump(exclude_unset=True, exclude_none=True)
    # Each part takes its own keys out of `given`, and what remains is copied.
    parts = [
        _opening(cohort, given, data_path),
        _left_out(cohort, given),
        _row_roles(cohort, given),
        _outcome(cohort, given),
        _method(given),
        _care(cohort, given),
        _claims(cohort, given),
        _features(cohort, given),
    ]
    return "\n".join(part for part in [INTRODUCTION, *parts, tomlkit.dumps(given)] if part)


def _value(value: Any) -> str:
    if isinstance(value, str):
        return toml_text(value)
    if isinstance(value, list | tuple):
        items = [_value(item) for item in value]
        return f"[{', '.join(items)}]"
    if isinstance(value, Mapping):
        pairs = [f"{toml_key(key)} = {_value(item)}" for key, item in value.items()]
        return f"{{ {', '.join(pairs)} }}"
    return tomlkit.item(value).as_string()


def _keys(stated: Keys, examples: Keys | None = None) -> str:
    """Stated keys as they are, and an example of each other key as a comment."""
    lines = [f"{key} = {_value(value)}\n" for key, value in stated.items()]
    offered = {key: value for key, value in (examples or {}).items() if key not in stated}
    return "".join(lines + [f"# {key} = {_value(value)}\n" for key, value in offered.items()])


def _example(heading: str, keys: Keys) -> str:
    return f"# {heading}\n{_keys({}, keys)}"


def _taken(given: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key in keys if (value := given.pop(key, None))}


def _opening(cohort: Cohort, given: dict[str, Any], data_path: str) -> str:
    given["data"] = data_path
    title = f"Predicting {cohort.study.outcome.column}"
    return _keys(_taken(given, "title", "data", "sheet"), {"title": title})


def _left_out(cohort: Cohort, given: dict[str, Any]) -> str:
    review = cohort.review
    text = "## Columns that are not predictors, such as anything known only after the outcome.\n"
    late = [one.column for one in review.suspicions if one.kind == "follow_up_name"]
    if late:
        text += f"## Check these, whose names suggest follow-up data: {_value(late)}\n"
    text += _keys({"ignore": given.pop("ignore", ())})
    if review.left_out:
        text += "\n## These are left out. To overrule a guess, name the column in keep.\n"
    for one in review.left_out:
        text += f"##   {toml_text(one.column)}: {LEFT_OUT[one.reason]}\n"
    return text + _keys({"keep": given.pop("keep", ())})


def _row_roles(cohort: Cohort, given: dict[str, Any]) -> str:
    given.pop("subgroups", None)
    given["patient_id"] = cohort.review.patient_column
    by_reason = {one.reason: one.column for one in reversed(cohort.review.left_out)}
    text = "## Performance is also given within these groups of patients.\n"
    text += _keys({"subgroups": [variable.feature.name for variable in cohort.subgroups]})
    text += "\n## patient_id keeps a patient's rows in one fold. site and date name the columns\n"
    text += "## for validation across hospitals and over time.\n"
    if cohort.review.patient_column_guessed:
        text += "## This patient_id is a guess, from its name and because its values recur.\n"
    examples = {"patient_id": by_reason.get("identifier"), "date": by_reason.get("date")}
    offered = {key: column for key, column in examples.items() if column}
    return text + _keys(_taken(given, "patient_id", "site", "date"), offered)


def _outcome(cohort: Cohort, given: dict[str, Any]) -> str:
    stated = given.pop("outcome")
    positive = stated.get("positive") or [
        int(label) if label == "1" else label for label in cohort.positive_labels
    ]
    stated["positive"] = positive[0] if len(positive) == 1 else positive
    return (
        "[outcome]\n## The label completes the sentence 'The model predicts ...'.\n"
        + _keys(stated, {"label": cohort.study.outcome.column})
        + "\n[about]\n## What only you can say. The reports print it as written.\n"
        + _keys(given.pop("about", {}), ABOUT)
    )


def _method(given: dict[str, Any]) -> str:
    model = given.pop("model", {})
    recipe = {} if model.keys() & {"file", "risk_column"} else {"kind": "tree", "sampler": "none"}
    return (
        "[model]\n## kind is tree, forest, boosting or logistic.\n"
        "## threshold is the risk at which you would act.\n"
        + _keys(model, recipe | {"threshold": 0.1})
        + "\n[validation]\n"
        + _keys(given.pop("validation", {}), {"folds": 5, "repeats": 5, "seed": 0})
    )


def _care(cohort: Cohort, given: dict[str, Any]) -> str:
    names = [feature.name for feature in cohort.features]
    if len(names) < 2 or given.get("groups"):
        return ""
    given.pop("groups", None)
    given.pop("settings", None)
    half = min(len(names) // 2, 25)
    return (
        "## A group is what is obtained together. Sort the predictors into your own.\n"
        + _example("[groups.history]", {"label": "History", "features": names[:half], "cost": 0})
        + _example("[groups.tests]", {"label": "Tests", "features": names[half:][:25], "cost": 50})
        + "\n## Care settings, from the least to the best equipped, and the groups that each has.\n"
        + _example("[[settings]]", {"name": "General practice", "groups": ["history"]})
        + _example("[[settings]]", {"name": "Hospital", "groups": ["history", "tests"]})
    )


def _claims(cohort: Cohort, given: dict[str, Any]) -> str:
    text = ""
    if cohort.features and not given.get("expectations"):
        given.pop("expectations", None)
        text += "## Clinical knowledge to hold the model against: one claim in each entry.\n"
        text += "".join(_example("[[expectations]]", one) for one in _expectations(cohort)) + "\n"
    goals = {"sensitivity": {"min": 0.85}, "specificity": {"min": 0.8}, "auroc": {"min": 0.75}}
    text += "[goals]\n## What the model must reach to be of use. Set them before you build.\n"
    return text + _keys(given.pop("goals", {}), goals)


def _expectations(cohort: Cohort) -> list[Keys]:
    first, last = cohort.features[0].name, cohort.features[-1].name
    claims: list[Keys] = [{"feature": last, "top": 3}]
    if first != last:
        claims.append({"feature": last, "outranks": first})
    ordered = [feature.name for feature in cohort.features if feature.kind != "categorical"]
    return claims + [{"feature": name, "direction": "raises"} for name in ordered[:1]]


def _features(cohort: Cohort, given: dict[str, Any]) -> str:
    stated = given.pop("features", {})
    text = (
        "## The predictors, and the kind that each was read as: numeric, binary or categorical.\n"
        "## Each also takes label, unit, missing, modifiable, known_beforehand and\n"
        "## measurement_error.\n"
    )
    for feature, values in zip(cohort.features, cohort.values.T, strict=True):
        notes, examples = _doubts(cohort, feature, values)
        keys = stated.pop(feature.name, {}) | {"kind": feature.kind}
        text += f"\n{feature_key(feature.name)}\n{notes}{_keys(keys, examples)}"
    return text + "".join(f"\n{feature_key(name)}\n{_keys(keys)}" for name, keys in stated.items())


def _doubts(cohort: Cohort, feature: Feature, values: np.ndarray) -> tuple[str, Keys]:
    """Comments on what was repaired or suspected in a column, and the keys that answer them."""
    review = cohort.review
    kinds = [one.kind for one in review.suspicions if one.column == feature.name]
    repairs = [one for one in review.repairs if one.column == feature.name]
    notes = [f"{REPAIRS[one.action]} ({one.cells})." for one in repairs]
    notes += [SUSPICIONS[kind] for kind in kinds]
    examples: dict[str, Any] = {"label": feature.label}
    if feature.kind == "numeric":
        examples["unit"] = feature.unit or ""
        if codes := [0] * ("zeros_for_missing" in kinds) + missing_codes(values):
            examples["missing"] = codes
    if "follow_up_name" in kinds:
        examples["known_beforehand"] = True
    return "".join(f"## {note}\n" for note in notes), examples
