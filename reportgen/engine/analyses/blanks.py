"""Scores the unchanged model with one test left blank for everyone."""

import numpy as np

from reportgen.engine.analyses.settings import columns_of
from reportgen.engine.fits import Fits
from reportgen.engine.samplers import CannotFit
from reportgen.results.blanks import Blank, Blanks

TOP_FEATURES = 5


def leave_blank(fits: Fits) -> Blanks:
    cohort = fits.cohort
    fits.need_model()
    if len(fits.design.splits) > 1:
        raise CannotFit("This needs one finished model and patients that it has never seen.")
    tests = {name: columns_of(cohort, [name]) for name in cohort.study.groups} or {
        cohort.features[column].name: (column,)
        for column in fits.main.importance.order[:TOP_FEATURES]
    }
    blanks = tuple(_blank(fits, name, columns) for name, columns in tests.items())
    return Blanks(tests=blanks, by_group=bool(cohort.study.groups))


def _blank(fits: Fits, name: str, columns: tuple[int, ...]) -> Blank:
    values, whole = fits.cohort.values[fits.design.scored], fits.main.scored
    values[:, list(columns)] = np.nan
    try:
        scored = fits.score(fits.need_model().risk(values))
    except CannotFit:
        return Blank(name=name)
    return Blank(
        name=name,
        performance=scored.headline,
        auroc_change=scored.gain_over(whole),
        decisions_changed=whole.sample.wilson(whole.sample.ratio(scored.flagged != whole.flagged)),
    )
