"""How the scored patients differ from the training patients."""

import numpy as np

from reportgen.data.cohort import Feature, Flags, Floats
from reportgen.engine.analyses.characteristics import quartiles
from reportgen.engine.fits import Fits
from reportgen.engine.samplers import CannotFit
from reportgen.results.base import Estimate
from reportgen.results.shift import FeatureShift, Shift
from reportgen.results.subgroups import FEWEST_TO_JUDGE, TOO_FEW

LARGEST_DIFFERENCE = 9.9


def compare_populations(fits: Fits) -> Shift:
    cohort, design = fits.cohort, fits.design
    if len(design.splits) > 1:
        raise CannotFit("The same patients took turns to train and to test the model.")
    if not len(design.training):
        raise CannotFit("The model's training data were not given.")
    shifts, unseen = [], np.zeros(len(design.scored), bool)
    for feature, values in zip(cohort.features, cohort.values.T, strict=True):
        before, after = values[design.training], values[design.scored]
        outside = outside_training(feature, before, after)
        unseen |= outside
        middles = [
            quartiles(part) if feature.kind == "numeric" else None for part in (before, after)
        ]
        shifts.append(
            FeatureShift(
                name=feature.name,
                difference=round(_standardised_difference(feature, before, after), 1) + 0.0,
                # In steps of 5%, so that no count of blanks can be worked out from it.
                missing_difference=round(20 * (np.isnan(after).mean() - np.isnan(before).mean()))
                / 20,
                training_median=middles[0].median if middles[0] else None,
                scored_median=middles[1].median if middles[1] else None,
                outside=outside.sum(),
            )
        )
    shifts.sort(key=lambda shift: -max(abs(shift.difference), abs(shift.missing_difference)))
    return Shift(
        features=tuple(shifts),
        outside=unseen.sum(),
        auroc_inside=_auroc(fits, ~unseen),
        auroc_outside=_auroc(fits, unseen),
    )


def outside_training(feature: Feature, training: Floats, values: Floats) -> Flags:
    """Which values lie beyond the training range, or in a category that training never had."""
    seen = training[~np.isnan(training)]
    if feature.kind == "numeric" and len(seen):
        return (values < seen.min()) | (values > seen.max())
    return ~np.isnan(values) & ~np.isin(values, seen)


def _standardised_difference(feature: Feature, before: Floats, after: Floats) -> float:
    before, after = before[~np.isnan(before)], after[~np.isnan(after)]
    if not len(before) or not len(after):
        return 0.0
    if feature.kind == "categorical":
        # That of the category whose share differs most.
        width = len(feature.levels)
        first, second = (
            np.bincount(p.astype(int), minlength=width) / len(p) for p in (before, after)
        )
        gap, variance = np.abs(second - first), first * (1 - first) + second * (1 - second)
    else:
        gap, variance = np.array([after.mean() - before.mean()]), before.var() + after.var()
    differences = gap / np.sqrt(np.maximum(variance / 2, 1e-24))
    return float(np.clip(differences.max(), -LARGEST_DIFFERENCE, LARGEST_DIFFERENCE))


def _auroc(fits: Fits, rows: Flags) -> Estimate:
    part = fits.main.scored.part(rows)
    if min(part.sample.outcome.sum(), (~part.sample.outcome).sum()) < FEWEST_TO_JUDGE:
        return Estimate.absent(TOO_FEW)
    return part.estimate("auroc")
