"""Who resembles a patient in the data, and whether anyone does."""

import numpy as np

from reportgen.data.cohort import Flags, Floats, Integers
from reportgen.engine.analyses.shift import outside_training
from reportgen.engine.explain.plausibility import MOST_COLUMNS, Plausibility
from reportgen.engine.explain.space import Space
from reportgen.engine.explain.subject import Subject
from reportgen.engine.intervals import wilson
from reportgen.results.base import SMALLEST_SHOWN
from reportgen.results.prediction import Similar

LIKENESS_COLUMNS, USUAL_SHARE = 10, 0.99
# The smallest of these crowds whose counts may be shown is used, up to a share of all patients.
CROWDS, LARGEST_CROWD_SHARE = (50, 100, 200), 0.25


class Peers:
    """Likeness is distance over the leading features, each weighted by its importance."""

    def __init__(self, subject: Subject) -> None:
        # One row of each patient, so that a crowd is that many people.
        first = np.sort(np.unique(subject.cohort.patient[subject.rows], return_index=True)[1])
        self.values, self.risk = subject.values[first], subject.risk[first]
        self.outcome = subject.cohort.outcome[subject.rows[first]]
        columns = subject.order[:LIKENESS_COLUMNS]
        self._space = Space(subject.features, self.values, columns)
        self._weights = subject.importance[columns][self._space.owners]

    def closest(self, rows: Floats, count: int) -> Integers:
        points = self._space.place(rows[:, self._space.columns])
        distances = ((self._space.points - point) ** 2 @ self._weights for point in points)
        return np.array([np.argsort(distance, kind="stable")[:count] for distance in distances])

    def fates(self, rows: Floats) -> list[Similar | None]:
        most = int(LARGEST_CROWD_SHARE * len(self.values))
        sizes = [size for size in CROWDS if size <= most] or [most]
        if most < 2 * SMALLEST_SHOWN or not self._weights.any():
            return [None] * len(rows)
        return [_fate(self.outcome[crowd], sizes) for crowd in self.closest(rows, sizes[-1])]


def _fate(outcomes: Flags, sizes: list[int]) -> Similar:
    for size in sizes:
        events = int(outcomes[:size].sum())
        if not 0 < min(events, size - events) < SMALLEST_SHOWN:
            return Similar(patients=size, events=events, rate=wilson(events / size, size))
    few_events = outcomes[: sizes[0]].sum() < SMALLEST_SHOWN
    return Similar(patients=sizes[0], few="events" if few_events else "others")


def outside_data(subject: Subject, rows: Floats) -> Flags:
    """Rows × features: values beyond the known patients' range, or in a category none had."""
    return np.column_stack(
        [
            outside_training(feature, subject.cohort.values[subject.known, column], rows[:, column])
            for column, feature in enumerate(subject.features)
        ]
    )


def unusual_combination(subject: Subject, rows: Floats) -> Flags:
    """Over all the leading features, or over the few that matter most, where many would hide it."""
    choices = subject.order[:MOST_COLUMNS], subject.order[:LIKENESS_COLUMNS]
    many, few = (Plausibility(subject, c, USUAL_SHARE).implausible(rows[:, c]) for c in choices)
    return many | few
