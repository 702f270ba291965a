"""Three composite patients, explained as `reportgen explain` would explain real ones."""

from typing import Literal

from reportgen.results.base import Result
from reportgen.results.prediction import Method, Prediction

ExampleKind = Literal["low", "borderline", "high"]


class Example(Result):
    kind: ExampleKind
    prediction: Prediction


class Examples(Result):
    patients: tuple[Example, ...]
    blended: int  # the real patients behind each composite
    method: Method
