"""Writes a commented study for a table."""

import os
from collections.abc import Sequence
from pathlib import Path

from reportgen.data.load import load_cohort
from reportgen.data.starter import starter_study
from reportgen.errors import InputError
from reportgen.study import parse_study


def write_starter_study(
    data: Path, outcome: str, positive: Sequence[str], sheet: str | None, out: Path
) -> None:
    if os.path.lexists(out):
        raise InputError(f"{out} is there already. Move it, or choose another name with --out.")
    keys = {"data": str(data), "sheet": sheet, "outcome": {"column": outcome, "positive": positive}}
    relative = Path(os.path.relpath(data.resolve(), out.resolve().parent)).as_posix()
    text = starter_study(load_cohort(parse_study(keys)), relative)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with out.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Choose another --out.") from error
