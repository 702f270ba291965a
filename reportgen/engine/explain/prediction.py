"""Explains single predictions, for composite and real patients alike."""

from dataclasses import dataclass

import numpy as np

from reportgen.data.cohort import Flags, Floats
from reportgen.engine.disclosure import rounded
from reportgen.engine.explain.counterfactual import find_counterfactuals
from reportgen.engine.explain.local import SAMPLES, Surroundings
from reportgen.engine.explain.noise import remeasured_risks, stated_errors
from reportgen.engine.explain.peers import Peers, outside_data, unusual_combination
from reportgen.engine.explain.probing import BAND, tidy
from reportgen.engine.explain.refits import score_refits
from reportgen.engine.explain.subject import Subject
from reportgen.engine.explain.values import shown
from reportgen.engine.metrics import reaches
from reportgen.engine.samplers import CannotFit
from reportgen.results.prediction import TIMES_APART, Contribution, Method, Prediction, Range

MOST_SHOWN, LEADING, ERROR_DRAWS = 6, 5, 200
# Accounts can disagree only on a feature that moves the risk this much, and this share of the most.
MATTERS, MATTERS_SHARE = 0.005, 0.2


@dataclass(frozen=True)
class _Accounts:
    """Each is rows × features. `tangent` is the gradient's counterpart of a Shapley value."""

    shapley: Floats
    local: Floats
    gradient: Floats
    tangent: Floats


def explain_predictions(subject: Subject, rows: Floats) -> tuple[list[Prediction], Method]:
    surroundings, risks = Surroundings(subject), subject.model.risk(rows)
    smooth, flagged = surroundings.is_smooth(), reaches(risks, subject.cut_off)
    local, fit = surroundings.fit(rows)
    gradient = surroundings.gradient(rows) if smooth else np.full(rows.shape, np.nan)
    tangent = gradient * surroundings.from_average(rows)
    accounts = _Accounts(subject.shapley(rows), local, gradient, tangent)
    base = subject.model.risk(subject.background).mean()
    refit_ranges = _refit_ranges(subject, rows, risks)
    error_ranges = _error_ranges(subject, rows, risks)
    changes, fates = find_counterfactuals(subject, rows), Peers(subject).fates(rows)
    outside, unusual = outside_data(subject, rows), unusual_combination(subject, rows)
    names, leading = np.array([f.name for f in subject.features], object), subject.used[:LEADING]
    predictions = []
    for i, row in enumerate(rows):
        contributions = _contributions(subject, row, accounts, i)
        predictions.append(
            Prediction(
                risk=tidy(risks[i]),
                flagged=bool(flagged[i]),
                refit_range=refit_ranges[i],
                error_range=error_ranges[i],
                base=tidy(base),
                contributions=contributions,
                others=tidy(risks[i] - base - sum(part.shapley for part in contributions), 4),
                local_fit=None if np.isnan(fit[i]) else tidy(fit[i], 2),
                counterfactual=changes[i],
                similar=fates[i],
                outside=tuple(names[outside[i]]),
                unusual=bool(unusual[i]),
                blank=tuple(names[leading[np.isnan(row[leading])]]),
            )
        )
    return predictions, _method(subject, smooth)


def _method(subject: Subject, smooth: bool) -> Method:
    refits = subject.refits
    return Method(
        smooth=smooth,
        rebalanced=abs(subject.model.odds_factor - 1) > 0.01,
        background_rows=len(subject.background),
        local_samples=SAMPLES,
        refits=0 if isinstance(refits, CannotFit) else len(refits),
        no_refits=str(refits) if isinstance(refits, CannotFit) else None,
    )


def _contributions(
    subject: Subject, row: Floats, accounts: _Accounts, number: int
) -> tuple[Contribution, ...]:
    shapley, local = accounts.shapley[number], accounts.local[number]
    disputes = {
        "local": disagreements(shapley, local),
        "gradient": disagreements(shapley, accounts.tangent[number]),
    }
    order = np.argsort(-np.abs(shapley), kind="stable")
    columns = [c for c in order[:MOST_SHOWN] if abs(shapley[c]) >= 1e-5]
    # A feature that only the local fit stresses is a disagreement too.
    columns += [c for c in order[disputes["local"][order]] if c not in columns][:1]
    return tuple(
        Contribution.model_validate(
            {
                "name": subject.features[c].name,
                "value": shown(subject.features[c], row[c]),
                "shapley": tidy(shapley[c]),
                "local": None if np.isnan(local[c]) else tidy(local[c]),
                "gradient": None if np.isnan(g := accounts.gradient[number, c]) else rounded(g),
                "disputed_by": [rival for rival, where in disputes.items() if where[c]],
            }
        )
        for c in columns
    )


def disagreements(first: Floats, second: Floats) -> Flags:
    """In shares of the whole: where the risk is nearly flat, every local effect is small alike."""
    if (total := np.nansum(np.abs(second))) > 1e-12:
        second = second * np.abs(first[~np.isnan(second)]).sum() / total
    larger = np.maximum(np.abs(first), np.abs(second))
    smaller = np.minimum(np.abs(first), np.abs(second))
    matters = larger >= max(MATTERS, MATTERS_SHARE * np.nan_to_num(larger).max())
    return matters & ((first * second < 0) | (larger > TIMES_APART * smaller))


def _refit_ranges(subject: Subject, rows: Floats, own: Floats) -> list[Range | None]:
    if isinstance(subject.refits, CannotFit):
        return [None] * len(rows)
    risks, decisions = score_refits(subject.refits, rows)
    return _ranges(own, risks, decisions != reaches(own, subject.cut_off))


def _error_ranges(subject: Subject, rows: Floats, own: Floats) -> list[Range | None]:
    if not (errors := stated_errors(subject)):
        return [None] * len(rows)
    risks = remeasured_risks(subject, rows, errors, ERROR_DRAWS, shared=True)
    return _ranges(own, risks, reaches(risks, subject.cut_off) != reaches(own, subject.cut_off))


def _ranges(own: Floats, risks: Floats, flips: Flags) -> list[Range | None]:
    lows, highs = np.percentile(risks, BAND, axis=0)
    return [
        Range(low=tidy(low), high=tidy(high), flips=tidy(share))
        for low, high, share in zip(
            lows.clip(max=own), highs.clip(min=own), flips.mean(axis=0), strict=True
        )
    ]
