"""From a study and some new patients to a sheet for each."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from reportgen.api.dossier import DOSSIER_FILES, choose
from reportgen.api.request import StudyLike, Table, make_request
from reportgen.data.load import load_patients
from reportgen.engine.analyses.cohort import summarise_cohort
from reportgen.engine.analyses.provenance import record_provenance
from reportgen.engine.analyses.workflow import describe_model
from reportgen.engine.explain.prediction import explain_predictions
from reportgen.engine.explain.subject import subject_of
from reportgen.engine.session import open_fits
from reportgen.errors import InputError
from reportgen.release.folder import check_folder, own_files, write_folder
from reportgen.results.sheets import Sheet, Sheets

SHEET_FORMATS = ("html", "pdf")
SHEET_FILE = re.compile(r"patient-\d+\.(html|pdf)")


class PatientSheets:
    """Holds patient data, unlike a dossier."""

    def __init__(self, results: Sheets) -> None:
        self.results = results
        self.notice: str | None = None  # after `save`: why there is no PDF, and the remedy

    def save(
        self, out: str | Path = "patient-sheets", formats: str | Iterable[str] = SHEET_FORMATS
    ) -> list[Path]:
        """Write the sheets, in place of an earlier run's. Returns their paths."""
        from reportgen.render.patient_sheet import render_sheets, sheet_names

        out, formats = Path(out), choose(formats, SHEET_FORMATS, "format")
        stems = sheet_names(len(self.results.sheets))
        earlier = check_sheet_destination(out, [f"{s}.{kind}" for s in stems for kind in formats])
        rendered = render_sheets(self.results, formats, joblib.cpu_count())
        self.notice = rendered.notice
        return [path for path in write_folder(out, rendered.files, earlier) if path.suffix]


def explain(
    study: StudyLike,
    patients: Table,
    *,
    data: Table | None = None,
    model: Any = None,
    trust_pickle: bool = False,
    jobs: int | None = None,
) -> PatientSheets:
    """Explain the prediction for each row of `patients`, by the model of the study's dossier.

    `data` and `model` override the study, as in `build`.
    """
    request = make_request(data, None, model, study=study, trust_pickle=trust_pickle, jobs=jobs)
    with open_fits(request, explains=False) as fits:
        if fits.model is None:
            raise InputError(
                "The study gives a column of risks, and explaining one needs the model itself. "
                "Give kind or file under [model]."
            )
        source = patients if isinstance(patients, pd.DataFrame) else Path(patients)
        rows, names = load_patients(source, fits.cohort)
        predictions, method = explain_predictions(subject_of(fits), rows)
        sheets = Sheets(
            study=fits.cohort.study,
            provenance=record_provenance(fits.cohort.study),
            cohort=summarise_cohort(fits),
            model=describe_model(fits),
            threshold=fits.threshold,
            method=method,
            sheets=tuple(
                Sheet(patient=name, prediction=prediction)
                for name, prediction in zip(names, predictions, strict=True)
            ),
        )
    return PatientSheets(sheets)


def check_sheet_destination(out: Path, names: Iterable[str] = ()) -> set[str]:
    """An earlier run's sheets. Raises if the folder cannot take new ones."""
    if any((out / name).exists() for name in DOSSIER_FILES):
        raise InputError(
            f"{out} holds a dossier, which is meant for email, and sheets hold patient data. "
            "Choose another folder."
        )
    earlier = own_files(out, lambda listed: all(map(SHEET_FILE.fullmatch, listed)))
    check_folder(out, list(names), earlier)
    return earlier
