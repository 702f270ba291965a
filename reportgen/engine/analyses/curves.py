"""Performance across thresholds and risks."""

import math
from itertools import pairwise

import numpy as np
from scipy.special import expit

from reportgen.data.cohort import Floats
from reportgen.engine.disclosure import rounded, safe_percentile
from reportgen.engine.fits import Fits, gather
from reportgen.engine.intervals import logarithm
from reportgen.engine.metrics import Scored, log_odds, reaches, scale_odds
from reportgen.results.base import SMALLEST_SHOWN, Estimate
from reportgen.results.curves import (
    AtPrevalence,
    CalibrationPoint,
    Curves,
    DecisionPoint,
    Point,
    RiskBand,
    RiskBin,
    ThresholdRow,
)

# Finer near zero, where a good model's ROC curve climbs.
GRID = np.concatenate([np.arange(0, 10), np.arange(10, 101, 2)]) / 100
RISKS = np.array([0.5, 1, 2, 3, 4, 5, 7.5, *range(10, 100, 5), 98]) / 100
TABLE_THRESHOLDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7)
# The calibration smoother's narrowest window, in log-odds, and the fewest patients it holds.
BANDWIDTH, WINDOW_PATIENTS = 1.0, 40


def trace_curves(fits: Fits) -> Curves:
    scored, true_risk = fits.main.scored, _true_risk(fits)

    def at(threshold: float) -> Scored:
        if threshold == scored.threshold:
            return scored
        return Scored(scored.sample, scored.risk, reaches(true_risk, threshold), threshold)

    rate = float(scored.sample.outcome.mean())
    # A decision curve stops where few would set a threshold: at ten times the odds of the rate.
    last = max(float(scale_odds(rate, 10)), float(scale_odds(scored.threshold, 2)), 0.05)
    others = [t for t in TABLE_THRESHOLDS if abs(math.log(t / scored.threshold)) > 0.1]
    nearest = sorted(others, key=lambda t: abs(math.log(t / scored.threshold)))[:6]
    roc, precision_recall = _discrimination(scored)
    return Curves(
        roc=roc,
        precision_recall=precision_recall,
        calibration=_calibration(scored),
        bands=_bands(scored, fits.threshold.applied),
        distribution=_distribution(scored),
        decision=tuple(
            DecisionPoint(
                threshold=t,
                model=at(t).estimate("net_benefit"),
                act_on_all=round((rate - t) / (1 - t), 6),
            )
            for t in RISKS[last >= RISKS].tolist()
        ),
        thresholds=tuple(_threshold_row(at(t)) for t in sorted([*nearest, scored.threshold])),
        at_prevalence=_at_prevalence(scored, fits.cohort.study.validation.prevalence),
    )


def _true_risk(fits: Fits) -> Floats:
    """The risks with any resampling undone, since a threshold is a true risk."""
    if not fits.main.odds_factors:
        return fits.main.scored.risk
    pairs = zip(fits.design.splits, fits.main.odds_factors, strict=True)
    factor = gather(fits.design, [np.full(len(split.test), factor) for split, factor in pairs])
    return scale_odds(fits.main.scored.risk, 1 / factor)


def _discrimination(scored: Scored) -> tuple[tuple[Point, ...], tuple[Point, ...]]:
    outcome, found, precise = scored.sample.outcome, [], []
    for risk in scored.risk:
        _, rank = np.unique(-risk, return_inverse=True)
        hits, alarms = (np.append(0, np.bincount(rank, o).cumsum()) for o in (outcome, ~outcome))
        found.append(np.interp(GRID, alarms / alarms[-1], hits / hits[-1]))
        # Counts are interpolated, not precisions (Davis and Goadrich 2006).
        wanted = GRID[1:] * hits[-1]
        precise.append(wanted / (wanted + np.interp(wanted - 1e-9, hits, alarms)))
    return _points(GRID, np.mean(found, axis=0)), _points(GRID[1:], np.mean(precise, axis=0))


def _points(xs: Floats, ys: Floats) -> tuple[Point, ...]:
    return tuple(Point(x=x, y=y) for x, y in zip(xs, ys.round(3), strict=True))


def _calibration(scored: Scored) -> tuple[CalibrationPoint, ...]:
    """Mean outcome against mean risk in a sliding window, so a calibrated model has no bias."""
    sample, odds = scored.sample, log_odds(scored.risk.clip(0.001, 0.999))
    edge = (safe_percentile(len(sample.outcome)) or 25) / 100
    lowest, highest = np.quantile(scored.risk, [edge, 1 - edge])
    start, end = np.abs(RISKS - lowest).argmin(), np.abs(RISKS - highest).argmin()
    crowd = min(WINDOW_PATIENTS * len(odds), odds.size - 1)
    points: list[CalibrationPoint] = []
    for centre in log_odds(RISKS[start : end + 1]):
        distance = np.abs(odds - centre)
        width = max(BANDWIDTH, 1.5 * np.partition(distance.ravel(), crowd)[crowd])
        weight = (1 - (distance / width) ** 2).clip(min=0)
        predicted = round(float((weight * scored.risk).sum() / weight.sum()), 3)
        if not points or predicted > points[-1].predicted:
            observed = sample.wilson(sample.ratio(weight * sample.outcome, weight))
            points.append(CalibrationPoint(predicted=predicted, observed=observed))
    return tuple(points)


def _bands(scored: Scored, threshold: float) -> tuple[RiskBand, ...]:
    """A few ranges of risk around the threshold, merged until each holds a crowd."""
    sample, risk, edges = scored.sample, scored.risk, [0.0]
    fewest = 2 * SMALLEST_SHOWN * len(risk)
    for cut in (
        rounded(scale_odds(threshold, 1 / 3), 1),
        threshold,
        rounded(scale_odds(threshold, 5), 1),
    ):
        if (
            min(((risk >= edges[-1]) & (risk < cut)).sum(), (risk >= cut).sum()) >= fewest
            and cut < 1
        ):
            edges.append(cut)
    bands = []
    for start, end in pairwise([*edges, 1.0]):
        inside = (risk >= start) & ((risk < end) | (end == 1))
        observed = sample.wilson(sample.ratio(inside & sample.outcome, inside))
        share, predicted = round(inside.mean(), 4), round(risk[inside].mean(), 4)
        bands.append(
            RiskBand(start=start, end=end, share=share, predicted=predicted, observed=observed)
        )
    return tuple(bands)


def _distribution(scored: Scored) -> tuple[RiskBin, ...]:
    top = next(t for t in (0.1, 0.2, 0.5, 1) if np.quantile(scored.risk, 0.995) <= t)
    edges, outcome = np.linspace(0, top, 21).round(4), scored.sample.outcome
    edges[-1] = 1
    events, others = (
        (np.histogram(risks, edges)[0] / risks.size).round(2)
        for risks in (scored.risk[:, outcome], scored.risk[:, ~outcome])
    )
    return tuple(
        RiskBin(start=start, end=min(end, top), share_of_events=event, share_of_others=other)
        for (start, end), event, other in zip(pairwise(edges), events, others, strict=True)
    )


def _likelihood_ratio(scored: Scored, flagged: bool, odds: float | None = None) -> Estimate:
    """Or, given the prior odds, the chance of the outcome after that result."""
    sample, result = scored.sample, scored.flagged == flagged
    among_events, among_others = (
        logarithm(sample.ratio(result & rows, rows)) for rows in (sample.outcome, ~sample.outcome)
    )
    back = math.exp if odds is None else lambda ratio: expit(ratio + math.log(odds))
    return sample.wald(among_events - among_others, back=back, reason="a count is zero")


def _threshold_row(scored: Scored) -> ThresholdRow:
    return ThresholdRow(
        threshold=scored.threshold,
        flagged=scored.sample.wilson(scored.sample.ratio(scored.flagged)),
        positive_likelihood_ratio=_likelihood_ratio(scored, True),
        negative_likelihood_ratio=_likelihood_ratio(scored, False),
        **{name: scored.estimate(name) for name in ("sensitivity", "specificity", "ppv", "npv")},
    )


def _at_prevalence(scored: Scored, prevalence: float | None) -> AtPrevalence | None:
    if prevalence is None:
        return None
    odds = prevalence / (1 - prevalence)
    npv = missed = _likelihood_ratio(scored, False, odds)
    if missed.value is not None and missed.low is not None and missed.high is not None:
        npv = Estimate(value=1 - missed.value, low=1 - missed.high, high=1 - missed.low)
    return AtPrevalence(prevalence=prevalence, ppv=_likelihood_ratio(scored, True, odds), npv=npv)
