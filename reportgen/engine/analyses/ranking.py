"""What the model relies on, by Shapley value and by its own measure."""

import numpy as np

from reportgen.data.cohort import Cohort, Floats
from reportgen.engine.disclosure import nameable
from reportgen.engine.fits import Evaluation, Fits
from reportgen.engine.samplers import CannotFit
from reportgen.results.ranking import RankedFeature, Ranking, Share

# A feature dominates with this share by either score, and this many times the next one's.
DOMINANT_SHARE, DOMINANT_LEAD = 0.4, 2
# A trend counts as a direction once it explains this much of the Shapley values' spread.
CONSISTENT_CORRELATION = 0.5
# The two scores disagree on a feature that matters to one of them and stands this far apart.
MATTERS, RANKS_APART, TIMES_APART = 0.05, 3, 3
FEWEST_TO_COMPARE = 5


def rank_features(fits: Fits) -> Ranking:
    fits.need_model()
    features, first = describe(fits.main, fits.cohort), fits.main.explanations[0]
    leader = features[0]
    dominates = (
        len(features) > 1
        and max(leader.shapley_share.value, leader.impurity) > DOMINANT_SHARE
        and leader.shapley > DOMINANT_LEAD * features[1].shapley
    )
    return Ranking(
        features=features,
        second_score=first.second_kind,
        method=first.method,
        explained_rows=max(len(fold.rows) for fold in fits.main.explanations),
        background_rows=first.background_rows,
        disagreements=tuple(f.name for rank, f in enumerate(features, 1) if _disagrees(f, rank)),
        expectations=fits.main.importance.checks(fits.cohort),
        dominant=leader.name if dominates else None,
        without_dominant=_without_leader(fits) if dominates else (),
    )


def _without_leader(fits: Fits) -> tuple[RankedFeature, ...]:
    try:
        return describe(fits.one(fits.spec(fits.main.importance.order[1:].tolist())), fits.cohort)
    except CannotFit:
        return ()


def _disagrees(feature: RankedFeature, rank: int) -> bool:
    smaller, larger = sorted([feature.shapley_share.value, feature.impurity])
    apart = abs(rank - feature.impurity_rank) >= RANKS_APART and larger > 1.5 * smaller
    return larger >= MATTERS and (apart or larger > TIMES_APART * smaller)


def describe(evaluation: Evaluation, cohort: Cohort) -> tuple[RankedFeature, ...]:
    importance = evaluation.importance
    order, strength = importance.order, importance.strength
    totals = strength.sum(axis=1, keepdims=True)
    shapley = _shares(strength / np.where(totals > 0, totals, 1), importance.mean)
    impurity = _shares(importance.second, importance.second.mean(axis=0))
    impurity_rank = np.argsort(
        np.argsort([-impurity[column].value for column in order], kind="stable")
    )
    ranks = np.argsort(np.argsort(-strength[:, order], axis=1, kind="stable"), axis=1)
    holds = ((ranks == np.arange(len(order))) & (strength[:, order] > 0)).mean(axis=0)
    above_next = [*importance.is_positive(-np.diff(strength[:, order], axis=1)), False]
    spread = np.mean([fold.spread for fold in evaluation.explanations], axis=0)
    raises, lowers = (importance.is_positive(sign * importance.trend) for sign in (1, -1))
    consistent = np.abs(importance.trend.mean(axis=0)) >= CONSISTENT_CORRELATION * spread
    settled = importance.is_positive(strength)

    features = []
    for rank, column in enumerate(order):
        direction, extremes = (
            "mixed" if settled[column] and not consistent[column] else "unclear",
            {},
        )
        if not importance.mean[column]:
            direction = "unused"
        elif cohort.features[column].kind == "categorical":
            direction, extremes = "by_category", _extreme_levels(evaluation, cohort, column)
        elif consistent[column] and (raises[column] or lowers[column]):
            direction = "raises" if raises[column] else "lowers"
        described = {
            "name": cohort.features[column].name,
            "shapley": round(importance.mean[column], 8),
            "impurity": impurity[column].value,
            "shapley_share": shapley[column],
            "impurity_share": impurity[column],
            "impurity_rank": impurity_rank[rank] + 1,
            "holds_rank": round(holds[rank], 4),
            "above_next": above_next[rank],
            "direction": direction,
        }
        features.append(RankedFeature.model_validate(described | extremes))
    return tuple(features)


def _shares(replicates: Floats, mean: Floats) -> list[Share]:
    lows, highs = np.percentile(replicates, [10, 90], axis=0).round(6)
    values = (mean / (mean.sum() or 1)).round(6)
    return [
        Share(value=value, low=low, high=high)
        for value, low, high in zip(values, lows, highs, strict=True)
    ]


def _extreme_levels(evaluation: Evaluation, cohort: Cohort, column: int) -> dict[str, str]:
    """The categories that raise and lower the risk most, among those that may be named."""
    folds = [
        (fold.rows, fold.values) for fold in evaluation.explanations if fold.values is not None
    ]
    if not folds:
        return {}
    feature = cohort.features[column]
    codes = np.concatenate([cohort.values[rows, column] for rows, _ in folds])
    credit = np.concatenate([values[:, column] for _, values in folds])
    means = {
        feature.levels[code]: credit[codes == code].mean()
        for code in np.flatnonzero(nameable(feature, cohort.values[:, column]))
        if (codes == code).sum() >= FEWEST_TO_COMPARE
    }
    if len(set(means.values())) < 2:
        return {}
    by_effect = sorted(means, key=means.__getitem__)
    return {"highest_level": by_effect[-1], "lowest_level": by_effect[0]}
