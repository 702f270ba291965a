"""Matches the column names typed in a study to those of the table."""

import re
from collections.abc import Iterable
from typing import Any

from reportgen.data.table import Table
from reportgen.errors import InputError, did_you_mean
from reportgen.study import Study, parse_study
from reportgen.study.section import fold_name

ESCAPES = {code: f"\\u{code:04x}" for code in (*range(32), 127)} | {34: '\\"', 92: "\\\\"}


def toml_text(text: str) -> str:
    return f'"{text.translate(ESCAPES)}"'


def toml_key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else toml_text(key)


def feature_key(name: str) -> str:
    """The heading of a column's keys in a study."""
    return f"[features.{toml_key(name)}]"


class Names:
    def __init__(self, table: Table) -> None:
        self.table = table.name
        self.columns = [column.name for column in table.columns]
        self._by_folded: dict[str, list[str]] = {}
        for column in self.columns:
            self._by_folded.setdefault(fold_name(column), []).append(column)

    def get(self, typed: str) -> str | None:
        """The column meant. Case matters only where two columns differ in nothing else."""
        alike = self._by_folded.get(fold_name(typed), [])
        if len(alike) < 2:
            return alike[0] if alike else None
        if (exact := " ".join(typed.split())) in alike:
            return exact
        raise InputError(
            f"In {self.table}, '{typed}' may mean '{alike[0]}' or '{alike[1]}'. Spell it exactly."
        )

    def suggestion(self, typed: str) -> str:
        return did_you_mean(typed, self.columns)

    def find(self, typed: str, key: str) -> str:
        if name := self.get(typed):
            return name
        raise InputError(
            f"{self.table} has no column '{typed}' (given as {key}).{self.suggestion(typed)}"
        )

    def model_input(self, typed: str) -> str:
        if name := self.get(typed) or self._before_rewriting(typed):
            return name
        raise InputError(
            f"The model does not match the columns: it takes '{typed}', which {self.table} "
            f"lacks. Add or rename the column.{self.suggestion(typed)}"
        )

    def _before_rewriting(self, typed: str) -> str | None:
        """LightGBM turns spaces into underscores, and boosters make users take brackets out."""
        for ignored in (r"[\s_]", r"[\W_]") if re.fullmatch(r"[\w ]+", typed) else (r"[\s_]",):
            wanted = re.sub(ignored, "", fold_name(typed))
            alike = [c for c in self.columns if re.sub(ignored, "", fold_name(c)) == wanted]
            if len(alike) == 1:
                return alike[0]
        return None

    def model_inputs(self, inputs: Iterable[str]) -> list[str]:
        found = [self.model_input(typed) for typed in inputs]
        if len(set(found)) < len(found):
            raise InputError("The model names one column twice. Check model.inputs in the study.")
        return found


def respell(study: Study, names: Names) -> Study:
    keys = study.model_dump(exclude_unset=True)

    def change(section: dict[str, Any], prefix: str, *fields: str) -> None:
        for field in fields:
            if isinstance(typed := section.get(field), str):
                section[field] = names.find(typed, prefix + field)
            elif typed:
                section[field] = [*dict.fromkeys(names.find(one, prefix + field) for one in typed)]

    change(keys["outcome"], "outcome.", "column")
    change(keys, "", "ignore", "keep", "subgroups", "patient_id", "site", "date")
    change(keys.get("model", {}), "model.", "risk_column")
    change(keys.get("validation", {}), "validation.", "existing_score")
    for name, group in keys.get("groups", {}).items():
        change(group, f"groups.{name}.", "features")
    for expectation in keys.get("expectations", ()):
        change(expectation, "expectations.", "feature", "outranks")
    if features := keys.get("features"):
        keys["features"] = {
            names.find(name, "a name under features"): options for name, options in features.items()
        }
        if len(keys["features"]) < len(features):
            raise InputError("The study has two [features] tables for one column. Join them.")
    return parse_study(keys)
