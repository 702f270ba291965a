"""Hands the held-out patients nearest the threshold to a clinician, and counts what is left."""

import numpy as np

from reportgen.data.cohort import Floats
from reportgen.engine.fits import Fits
from reportgen.engine.intervals import critical_z
from reportgen.engine.metrics import Scored, log_odds
from reportgen.engine.samplers import CannotFit
from reportgen.results.uncertainty import HEADLINE_REFERRAL, Referral, ReferralStep

SHARES = (0, 0.05, HEADLINE_REFERRAL, 0.2, 0.3, 0.4, 0.5)


def trace_referral(fits: Fits) -> Referral:
    scored = fits.main.scored
    if not np.ptp(scored.risk):
        raise CannotFit("The model gives everyone the same risk.")
    margin = np.abs(log_odds(scored.risk) - log_odds(np.array(fits.threshold.applied)))
    return Referral(steps=tuple(_step(scored, margin.round(9), share) for share in SHARES))


def _step(scored: Scored, margin: Floats, share: float) -> ReferralStep:
    sample, wrong = scored.sample, scored.flagged != scored.sample.outcome
    kept = np.array([_kept(repeat, share) for repeat in margin])
    errors = sample.ratio(wrong * kept, kept)
    fall = sample.ratio(wrong) - errors
    return ReferralStep(
        referred=share,
        errors=sample.wilson(errors),
        missed=sample.wilson(sample.ratio((wrong & sample.outcome) * kept, kept)),
        fall=sample.wald(fall),
        falls_surely=sample.wald(fall, critical_z(len(SHARES) - 1)).above(0),
    )


def _kept(margin: Floats, share: float) -> Floats:
    """Each patient's chance of staying with the model. Ties at the edge share the places left."""
    _, tie, sizes = np.unique(margin, return_inverse=True, return_counts=True)
    return ((sizes.cumsum() - share * len(margin)) / sizes).clip(0, 1)[tie]
