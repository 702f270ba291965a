"""The results as DataFrames."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from reportgen.results.base import Result
from reportgen.results.dossier import Results

# Table name → the section, and its list of rows.
LISTS = {
    "features": ("cohort", "features"),
    "goals": ("goals", "checks"),
    "ranking": ("ranking", "features"),
    "ladder": ("ladder", "steps"),
    "settings": ("settings", "settings"),
    "resampling": ("resampling", "samplers"),
    "comparators": ("comparators", "rivals"),
    "thresholds": ("curves", "thresholds"),
    "subsets": ("subsets", "combinations"),
    "pathway": ("pathway", "levels"),
    "sites": ("sites", "groups"),
    "characteristics": ("characteristics", "features"),
    "dependence": ("dependence", "features"),
}


def result_tables(results: Results) -> dict[str, pd.DataFrame]:
    """Nested values get dotted names, such as `performance.auroc.low`."""
    tables = {
        "performance": pd.DataFrame.from_dict(results.performance.model_dump(), orient="index"),
        "findings": _table(results.findings),
    }
    for name, (section, field) in LISTS.items():
        if rows := getattr(getattr(results, section, None), field, None):
            tables[name] = _table(rows)
    if results.subgroups and results.subgroups.breakdowns:
        parts = [_table(b.groups, column=b.column) for b in results.subgroups.breakdowns]
        tables["subgroups"] = pd.concat(parts, ignore_index=True)
    return tables


def _table(rows: Iterable[Result], **shared: Any) -> pd.DataFrame:
    table = pd.json_normalize([shared | row.model_dump() for row in rows])
    return table.dropna(axis="columns", how="all")
