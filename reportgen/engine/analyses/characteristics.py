"""The scored patients by outcome, and whether their missing values depend on it."""

import numpy as np
from scipy.stats import fisher_exact

from reportgen.data.cohort import Flags, Floats
from reportgen.engine.disclosure import MOST_LEVELS_SHOWN, rounded, shown_levels
from reportgen.engine.fits import Fits
from reportgen.results.base import SMALLEST_SHOWN
from reportgen.results.characteristics import (
    Characteristic,
    Characteristics,
    Counts,
    LevelCounts,
    Quartiles,
)


def describe_patients(fits: Fits) -> Characteristics:
    # Each patient's first scored row, so that someone seen often is still one patient.
    _, first = np.unique(fits.cohort.patient[fits.design.scored], return_index=True)
    table, outcome = (
        fits.cohort.values[fits.design.scored[first]],
        fits.design.sample.outcome[first],
    )
    incomplete = int(np.isnan(table).any(axis=0).sum())

    def by_outcome(rows: Flags) -> dict[str, int]:
        return {"events": int((rows & outcome).sum()), "others": int((rows & ~outcome).sum())}

    described = []
    for feature, values in zip(fits.cohort.features, table.T, strict=True):
        blank, numeric = np.isnan(values), feature.kind == "numeric"
        levels = [] if numeric else shown_levels(feature, values, MOST_LEVELS_SHOWN)
        cells = [list(by_outcome(rows).values()) for rows in (blank, ~blank)]
        described.append(
            Characteristic(
                name=feature.name,
                among_events=quartiles(values[outcome]) if numeric else None,
                among_others=quartiles(values[~outcome]) if numeric else None,
                levels=tuple(LevelCounts(level=name, **by_outcome(rows)) for name, rows in levels),
                missing=Counts(**by_outcome(blank)),
                missing_depends_on_outcome=bool(blank.any())
                and fisher_exact(cells).pvalue < 0.05 / incomplete,
            )
        )
    return Characteristics(events=outcome.sum(), others=(~outcome).sum(), features=tuple(described))


def quartiles(values: Floats) -> Quartiles | None:
    present = values[~np.isnan(values)]
    if len(present) < SMALLEST_SHOWN:
        return None
    lower, median, upper = map(rounded, np.percentile(present, [25, 50, 75]))
    return Quartiles(lower=lower, median=median, upper=upper)
