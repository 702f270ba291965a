"""Who was analysed, and whether any one column gives the outcome away."""

import numpy as np

from reportgen.data.cohort import Feature, Flags, Floats
from reportgen.engine.disclosure import nameable
from reportgen.engine.fits import Fits
from reportgen.engine.intervals import critical_z
from reportgen.results.cohort import NEAR_PERFECT, CohortSummary, Predictor

MOST_BINS = 20
MOST_LEVELS_LISTED = 30
# A sure sign covers this share of the rarer outcome, and is this unlikely to be luck.
SURE_SIGN_SHARE, SURE_SIGN_LUCK = 0.25, 1e-9


def summarise_cohort(fits: Fits) -> CohortSummary:
    cohort, design = fits.cohort, fits.design
    outcome, events = cohort.outcome, int(cohort.outcome.sum())
    # Among many columns and few patients, one may separate the outcomes by luck.
    chance_error = np.sqrt((len(outcome) + 1) / (12 * events * (len(outcome) - events)))
    beyond_luck = 0.5 + critical_z(len(cohort.features)) * chance_error
    predictors = []
    for feature, values in zip(cohort.features, cohort.values.T, strict=True):
        alone = auroc_alone(feature, values, outcome)
        named = np.flatnonzero(nameable(feature, values) if feature.levels else ())
        predictors.append(
            Predictor(
                name=feature.name,
                kind=feature.kind,
                label=feature.label,
                unit=feature.unit,
                levels=tuple(feature.levels[code] for code in named[:MOST_LEVELS_LISTED]),
                rare_levels=len(feature.levels) - len(named),
                auroc_alone=round(alone, 2),
                near_perfect=alone >= max(NEAR_PERFECT, beyond_luck),
                sure_sign=has_sure_sign(feature, values, outcome),
            )
        )
    return CohortSummary(
        rows=len(outcome),
        events=events,
        patients=len(np.unique(cohort.patient)),
        scored_rows=len(design.scored),
        scored_events=int(outcome[design.scored].sum()),
        training_rows=len(design.training),
        training_events=int(outcome[design.training].sum()),
        patients_with_event=len(np.unique(cohort.patient[design.scored][design.sample.outcome])),
        patients_without=len(np.unique(cohort.patient[design.scored][~design.sample.outcome])),
        training_patients=len(np.unique(cohort.patient[design.training])),
        positive_labels=cohort.positive_labels,
        features=tuple(predictors),
        review=cohort.review,
    )


def auroc_alone(feature: Feature, values: Floats, outcome: Flags) -> float:
    """The better of the column's own order and of its bins' rates, where a blank is a bin too."""
    blank = np.isnan(values)
    distinct, position = np.unique(np.where(blank, np.inf, values), return_inverse=True)
    rows, events = np.bincount(position), np.bincount(position, outcome)
    ordered = 0.5
    if feature.kind != "categorical":
        area = area_of_counts(events, rows - events)
        ordered = max(area, 1 - area)
    if feature.kind == "numeric" and len(distinct) > MOST_BINS:
        bins = np.where(
            np.isinf(distinct), MOST_BINS, (rows.cumsum() - 1) * MOST_BINS // len(values)
        )
        rows, events = np.bincount(bins, rows), np.bincount(bins, events)
    # Each row is scored by the rate among the other rows of its bin.
    rate = outcome.mean()
    scores = np.concatenate([events - 1 + rate, events + rate]) / np.tile(np.maximum(rows, 1), 2)
    _, rank = np.unique(scores, return_inverse=True)
    sides = np.append(events, 0 * events), np.append(0 * events, rows - events)
    return max(ordered, area_of_counts(*(np.bincount(rank, side) for side in sides)))


def has_sure_sign(feature: Feature, values: Floats, outcome: Flags) -> bool:
    """Whether one category, or a blank, occurs only with the rarer outcome, as a sequel would."""
    rarer = outcome if outcome.mean() <= 0.5 else ~outcome
    if feature.kind == "numeric":
        # A number that never varies among the others, such as a dose of 0, is in effect a yes/no.
        usual = np.unique(values[~rarer & ~np.isnan(values)])
        values = np.where(np.isnan(values), np.nan, values != usual[0] if len(usual) == 1 else 0)
    codes = np.nan_to_num(values + 1).astype(int)
    rows = np.bincount(codes)
    largest = rows[np.bincount(codes, rarer) == rows].max(initial=0)
    return bool(
        largest >= SURE_SIGN_SHARE * rarer.sum() and rarer.mean() ** largest < SURE_SIGN_LUCK
    )


def area_of_counts(events: Floats, others: Floats) -> float:
    """AUROC from the counts at each score, lowest score first."""
    return float(events @ (others.cumsum() - others / 2) / (events.sum() * others.sum()))
