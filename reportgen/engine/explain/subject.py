"""The model being explained, with what every explanation of it shares."""

from functools import cached_property
from weakref import WeakKeyDictionary, proxy

import numpy as np

from reportgen.data.cohort import Floats, Integers
from reportgen.engine.explain.probing import spread_over
from reportgen.engine.explain.refits import Refit, refit_on_bootstraps
from reportgen.engine.explain.space import Space
from reportgen.engine.fits import Fits
from reportgen.engine.intervals import Sample
from reportgen.engine.samplers import CannotFit
from reportgen.engine.shapley.agnostic import FEWEST_BACKGROUND

MOST_REFERENCE_ROWS, MOST_SPACE_ROWS = 20_000, 2000
# What a model that is no plain tree or linear model may spend on one patient's Shapley values.
PREDICTIONS_PER_PATIENT = 10_000
OPAQUE_RANKING_ROWS = 30


class Subject:
    def __init__(self, fits: Fits) -> None:
        self.fits: Fits = proxy(fits)
        self.model, self.cut_off = fits.need_model(), fits.threshold.applied
        self.cohort, self.features = fits.cohort, fits.cohort.features
        self.random = fits.bench.random
        # Without a training table, the held-out patients are the only real ones.
        self.known = fits.design.training if len(fits.design.training) else fits.design.scored
        # In random order, so that any leading part is a sample.
        self.rows = self.random(11).permutation(self.known)[:MOST_REFERENCE_ROWS]
        self.values = self.cohort.values[self.rows]
        self.risk = self.model.risk(self.values)

    def sample(self, positions: Integers) -> Sample:
        rows = self.rows[positions]
        return Sample(self.cohort.outcome[rows], self.cohort.cluster[rows])

    def space(self, columns: Integers) -> Space:
        return Space(self.features, self.values[:MOST_SPACE_ROWS], columns)

    @cached_property
    def background(self) -> Floats:
        count = self.cohort.study.shapley.background
        if self.model.method == "agnostic":
            affordable = PREDICTIONS_PER_PATIENT // (2 * len(self.features) + 1)
            count = min(count, max(affordable, FEWEST_BACKGROUND))
        return self.values[spread_over(self.risk, count)]

    def shapley(self, rows: Floats, background: Floats | None = None, seed: int = 0) -> Floats:
        """A patient's values do not depend on who else is explained."""
        return self.model.shapley(
            rows,
            self.background if background is None else background,
            self.cohort.study.validation.seed + seed,
            PREDICTIONS_PER_PATIENT * len(rows),
        )

    @cached_property
    def importance(self) -> Floats:
        """Mean absolute Shapley values of this model, which may use less than the folds' did."""
        opaque = self.model.method == "agnostic"
        count = OPAQUE_RANKING_ROWS if opaque else self.cohort.study.shapley.rows
        return np.abs(self.shapley(self.values[spread_over(self.risk, count)])).mean(axis=0)

    @cached_property
    def order(self) -> Integers:
        return np.argsort(-self.importance, kind="stable")

    @property
    def used(self) -> Integers:
        return self.order[self.importance[self.order] > 1e-12]

    def need_used(self) -> Integers:
        if not len(self.used):
            raise CannotFit("The model gives everyone the same risk.")
        return self.used

    @cached_property
    def refits(self) -> list[Refit] | CannotFit:
        try:
            return refit_on_bootstraps(self.fits)
        except CannotFit as reason:
            return CannotFit(str(reason))


_subjects: WeakKeyDictionary[Fits, Subject] = WeakKeyDictionary()


def subject_of(fits: Fits) -> Subject:
    """The same one for every analysis of these fits, so that no refit runs twice."""
    if fits not in _subjects:
        _subjects[fits] = Subject(fits)
    return _subjects[fits]
