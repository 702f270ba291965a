"""Whether a dossier's files are as they were written, and what they are about."""

from typing import Literal

from reportgen.results.base import Result

FileState = Literal[
    "unchanged",
    "unmarked",  # unchanged, but it shows no dossier's id
    "extra",  # no part of the dossier
    "changed",
    "missing",
    "damaged",
    "unlisted",  # named like one of the dossier's files, but not in the checksums
    "other_dossier",
]
ModelAnswer = Literal[
    "same_model",
    "saved_model",
    "other_model",
    "saved_model_changed",
    "saved_for_setting",
    "saved_with_other_dossier",
    "risk_column",
    "unfitted_file",
    "trained_here",
    "from_python",
]
DataAnswer = Literal["only_table", "training_table", "test_table", "other_table", "from_frame"]
CONFIRMING = ("same_model", "saved_model", "only_table", "training_table", "test_table")


class FileCheck(Result):
    name: str
    state: FileState

    @property
    def passed(self) -> bool:
        return self.state in ("unchanged", "unmarked", "extra")


class Claim(Result):
    """Whether the dossier is about this model or data file."""

    name: str
    answer: ModelAnswer | DataAnswer | Literal["results_in_doubt"]

    @property
    def passed(self) -> bool:
        return self.answer in CONFIRMING


class Verification(Result):
    dossier_id: str | None  # None without an unchanged results.json
    files: tuple[FileCheck, ...]
    claims: tuple[Claim, ...] = ()

    @property
    def passed(self) -> bool:
        return all(file.passed for file in self.files) and all(c.passed for c in self.claims)
