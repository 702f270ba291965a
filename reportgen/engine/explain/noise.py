"""Measures patients again, with the errors that the study states."""

import numpy as np

from reportgen.data.cohort import Floats
from reportgen.engine.explain.probing import risks_of_variants
from reportgen.engine.explain.subject import Subject
from reportgen.engine.explain.values import recorded, within_reach


def stated_errors(subject: Subject) -> dict[int, float]:
    options = subject.cohort.study.features
    return {
        column: error
        for column, feature in enumerate(subject.features)
        if feature.name in options and (error := options[feature.name].measurement_error)
    }


def remeasured_risks(
    subject: Subject, rows: Floats, errors: dict[int, float], draws: int, shared: bool = False
) -> Floats:
    """Draws × rows. With `shared` draws, a patient's result does not depend on the others."""
    shape = 1 if shared else len(rows), draws
    columns = [
        _remeasure(subject, rows[:, [column]], column, error, shape)
        for column, error in errors.items()
    ]
    return risks_of_variants(subject.model, rows, np.array([*errors]), np.stack(columns, 2)).T


def _remeasure(
    subject: Subject, values: Floats, column: int, error: float, shape: tuple[int, int]
) -> Floats:
    random, seen = subject.random(12, column), recorded(subject.values[:, column])
    feature = subject.features[column]
    if feature.kind == "numeric":
        limits = seen.min(initial=np.inf), seen.max(initial=-np.inf)
        return within_reach(values, random.normal(0, error, shape), *limits)
    levels = max(len(feature.levels), 2)
    another = (values + random.integers(1, levels, shape)) % levels
    return np.where(random.random(shape) < error, another, values)
