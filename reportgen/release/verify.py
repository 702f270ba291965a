"""Holds a folder's files against its checksums, and its reports against its results."""

import re
from collections.abc import Collection
from pathlib import Path

from reportgen.errors import InputError
from reportgen.release.folder import CHECKSUMS, read_checksums, sha256
from reportgen.results.file import dossier_id, load_results
from reportgen.results.verification import FileCheck, FileState, Verification

# As a page's footer, the model card and a PDF's file identifier give it.
ID_MARK = re.compile(rb"[Dd]ossier ([0-9a-f]{10})\b")


def verify_folder(folder: Path, results_name: str, reports: Collection[str]) -> Verification:
    """`reports` names the files, beside the results, that a dossier can hold."""
    states = _file_states(folder, {results_name, *reports})
    if states.get(results_name) != "unchanged":
        return _verification(None, states)
    own_id = _id_of(folder / results_name)
    for name in reports:
        if states.get(name) == "unchanged" and own_id not in (marks := _marks(folder / name)):
            states[name] = "other_dossier" if marks else "unmarked"
    return _verification(own_id, states)


def is_edition(pdf: bytes, edition: str, own_id: str) -> bool:
    """Whether the PDF's file identifier is that of this edition of this dossier."""
    return f"({edition} dossier {own_id})".encode() in pdf


def _verification(own_id: str | None, states: dict[str, FileState]) -> Verification:
    files = (FileCheck(name=name, state=states[name]) for name in sorted(states, key=str.lower))
    return Verification(dossier_id=own_id, files=tuple(files))


def _file_states(folder: Path, dossier_files: Collection[str]) -> dict[str, FileState]:
    present, listed = {path.name for path in folder.iterdir()}, read_checksums(folder)
    if listed is None:
        if present.isdisjoint({CHECKSUMS, *dossier_files}):
            raise InputError(f"{folder} holds no dossier. Give the folder that `build` wrote.")
        return {CHECKSUMS: "damaged" if CHECKSUMS in present else "missing"}
    states = {name: _state(folder / name, checksum) for name, checksum in listed.items()}
    for name in present - {CHECKSUMS, *listed}:
        states[_printable(name)] = "unlisted" if name in dossier_files else "extra"
    return states


def _printable(name: str) -> str:
    """A file's name need not be valid Unicode."""
    return name.encode(errors="replace").decode()


def _state(path: Path, checksum: str) -> FileState:
    if not path.is_file():
        return "missing"
    return "unchanged" if sha256(path) == checksum else "changed"


def _id_of(results: Path) -> str:
    try:
        return dossier_id(load_results(results))
    except InputError:
        # Files from a newer reportgen can still be verified.
        return sha256(results)[:10]


def _marks(report: Path) -> set[str]:
    return {mark.decode() for mark in ID_MARK.findall(report.read_bytes())}
