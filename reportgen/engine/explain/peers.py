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
SMALL_TABLE_ROWS, CROWD_IF_SMALL, CROWD_IF_LARGE, LARGEST_CROWD_SHARE = 5000, 50, 200, 0.25


class Peers:
    """Likeness is distance over the leading features, each weighted by its importance."""

    def __init__(self, subject: Subject) -> None:
        # One row of each patient, so that a crowd is that many people.
        first = np.sort(np.unique(subject.cohort.patient[subject.rows], return_index=True)[1])
        self.values, self.risk = subject.values[first], subject.risk[first]
        self.outcome = subject.cohort.outcome[subject.rows[first]]
        columns = subject.order[:LIKENESS_COLUMNS]
        self._space = Space(subject.features, self.values, columns)
        self._weights = subject.importance[columns]

    def closest(self, rows: Floats, count: int) -> Integers:
        space, found = self._space, []
        narrow, blank = rows[:, space.columns], np.isnan(self.values[:, space.columns])
        for point, own_blank in zip(space.place(narrow), np.isnan(narrow), strict=True):
            distance = (space.points - point) ** 2 @ self._weights[space.owners]
            # A blank stands at the typical value, but could be a standard deviation away.
            distance += (blank != own_blank) @ self._weights
            found.append(np.argsort(distance, kind="stable")[:count])
        return np.array(found)

    def fates(self, rows: Floats) -> list[Similar | None]:
        usual = CROWD_IF_SMALL if len(self.values) <= SMALL_TABLE_ROWS else CROWD_IF_LARGE
        size = min(usual, int(LARGEST_CROWD_SHARE * len(self.values)))
        if size < 2 * SMALLEST_SHOWN or not self._weights.any():
            return [None] * len(rows)
        return [_fate(int(self.outcome[crowd].sum()), size) for crowd in self.closest(rows, size)]


def _fate(events: int, size: int) -> Similar:
    if 0 < min(events, size - events) < SMALLEST_SHOWN:
        return Similar(patients=size, few="events" if events < SMALLEST_SHOWN else "others")
    return Similar(patients=size, events=events, rate=wilson(events / size, size))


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
