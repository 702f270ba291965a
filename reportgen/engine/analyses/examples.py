"""Three composite patients, explained."""

from typing import get_args

from reportgen.engine.explain.composites import BLENDED, compose_patients
from reportgen.engine.explain.prediction import explain_predictions
from reportgen.engine.explain.subject import subject_of
from reportgen.engine.fits import Fits
from reportgen.results.examples import Example, ExampleKind, Examples


def compose_examples(fits: Fits) -> Examples:
    subject = subject_of(fits)
    predictions, method = explain_predictions(subject, compose_patients(subject))
    patients = tuple(
        Example(kind=kind, prediction=prediction)
        for kind, prediction in zip(get_args(ExampleKind), predictions, strict=True)
    )
    return Examples(patients=patients, blended=BLENDED, method=method)
