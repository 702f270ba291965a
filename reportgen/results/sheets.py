"""Real patients' sheets. They hold patient data, and are no part of results.json."""

from reportgen.results.base import Result
from reportgen.results.cohort import CohortSummary
from reportgen.results.prediction import Method, Prediction
from reportgen.results.provenance import Provenance
from reportgen.results.workflow import ModelSummary, Threshold
from reportgen.study import Study


class Sheet(Result):
    patient: str
    prediction: Prediction


class Sheets(Result):
    study: Study
    provenance: Provenance
    cohort: CohortSummary
    model: ModelSummary
    threshold: Threshold
    method: Method
    sheets: tuple[Sheet, ...]
