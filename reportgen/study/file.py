"""Reads a study from TOML, and words its faults."""

import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from reportgen.errors import InputError, did_you_mean
from reportgen.study.schema import Study

PATH_KEYS = (("model", "file"), ("validation", "data"), ("branding", "logo"))


def load_study(path: str | Path) -> Study:
    """Read a study file. The paths in it are relative to its folder."""
    path = Path(path)
    try:
        keys = tomllib.loads(path.read_text(encoding="utf-8-sig").replace("\xa0", " "))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Text needs straight quotes, as in column = "
            '"Biopsy", decimals need a point, and paths need forward slashes.'
        ) from error
    return map_paths(parse_study(keys, path.name), lambda given: str(path.parent / given))


def parse_study(keys: Mapping[str, Any], source: str = "the study") -> Study:
    try:
        return Study.model_validate(dict(keys))
    except ValidationError as error:
        raise InputError(_describe(error.errors()[0], source)) from error


def revise(study: Study, **changes: Any) -> Study:
    """A validated copy. A dict changes keys within that section, and None changes nothing."""
    keys = study.model_dump(exclude_unset=True)
    for key, value in changes.items():
        if isinstance(value, dict):
            keys[key] = keys.get(key, {}) | value
        elif value is not None:
            keys[key] = value
    return parse_study(keys)


def map_paths(study: Study, change: Callable[[str], str]) -> Study:
    sections = {
        section: {key: change(path)}
        for section, key in PATH_KEYS
        if (path := getattr(getattr(study, section), key))
    }
    return revise(study, data=study.data and change(study.data), **sections)


def _describe(fault: ErrorDetails, source: str) -> str:
    parts = [f"entry {part + 1}" if isinstance(part, int) else part for part in fault["loc"]]
    key = ".".join(part for part in parts if part != "[key]").replace(".entry", " entry")
    if fault["type"] == "missing":
        return f"In {source}, the key {key} is required. Add it."
    where = f"In {source}, at {key}" if key else f"In {source}"
    if fault["type"] == "value_error":
        return f"{where}: {fault['msg'].removeprefix('Value error, ')}"
    if fault["type"] == "literal_error":
        options = re.findall(r"'(.*?)'", fault["ctx"]["expected"])
        return (
            f"{where}: '{fault['input']}' is not known.{did_you_mean(str(fault['input']), options)}"
        )
    if fault["type"] == "model_type":
        return f"{where}: this is a table of keys. Write [{key}], then its keys on the next lines."
    return f"{where}: {fault['msg']}, not {fault['input']!r}."
