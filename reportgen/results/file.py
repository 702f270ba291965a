"""results.json as bytes, and back."""

import hashlib
import json
from pathlib import Path

from pydantic import ValidationError

from reportgen.errors import InputError
from reportgen.results.dossier import FORMAT_VERSION, Results


def as_stored(results: Results) -> Results:
    """New results as they will be read back, with every default written out."""
    return Results.model_validate_json(results.model_dump_json(exclude=set(results.left_out)))


def dump_results(results: Results) -> bytes:
    """Only the fields that were stored, so that an older file keeps its bytes and its id."""
    left_out = set(results.left_out)
    return results.model_dump_json(indent=1, exclude=left_out, exclude_unset=True).encode() + b"\n"


def dossier_id(results: Results) -> str:
    """The short id on every page: how the SHA-256 of results.json begins."""
    return hashlib.sha256(dump_results(results)).hexdigest()[:10]


def load_results(path: Path) -> Results:
    remedy = "Give the results.json that `reportgen build` wrote."
    try:
        stored = json.loads(path.read_bytes())
        version = int(stored["format_version"])
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {remedy}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not a whole results file. {remedy}") from error
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this reportgen reads up to version "
            f"{FORMAT_VERSION}. Upgrade reportgen."
        )
    try:
        return Results.model_validate(stored)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"]))
        raise InputError(f"{path} is damaged at {where}: {fault['msg']}. {remedy}") from error
