"""Refits on growing shares of each training set."""

from dataclasses import replace

from reportgen.engine.fits import Evaluation, Fits
from reportgen.engine.samplers import CannotFit
from reportgen.results.learning_curve import LearningCurve, LearningPoint

SHARES = (0.125, 0.25, 0.5, 1.0)


def trace_learning(fits: Fits) -> LearningCurve:
    fits.need_refitting()
    specs = [replace(fits.spec(), training_share=share) for share in SHARES]
    refits = dict(zip(SHARES, fits.attempt(specs, explain=False), strict=True))
    half, whole = refits[0.5], refits[1.0]
    if not (isinstance(half, Evaluation) and isinstance(whole, Evaluation)):
        raise CannotFit("The model cannot be trained on half of the patients.")
    rows = sum(len(split.train) for split in fits.design.splits) / len(fits.design.splits)
    return LearningCurve(
        points=tuple(
            LearningPoint(training_rows=round(rows * share), auroc=refit.scored.estimate("auroc"))
            for share, refit in refits.items()
            if isinstance(refit, Evaluation)
        ),
        gain_from_last_doubling=whole.scored.gain_over(half.scored),
    )
