"""Removes the top feature, refits, and repeats."""

from reportgen.engine.fits import Evaluation, Fits
from reportgen.engine.goals import check_goals
from reportgen.results.ladder import Ladder, Step


def climb_ladder(fits: Fits) -> Ladder:
    fits.need_refitting()
    full = current = fits.one(fits.spec())
    steps = [_step(fits, None, full, full)]
    for _ in range(min(fits.cohort.study.ladder.steps, len(fits.all_columns) - 1)):
        if not len(current.importance.used):
            break
        top, *rest = current.importance.order.tolist()
        current = fits.one(fits.spec(rest))
        steps.append(_step(fits, fits.cohort.features[top].name, current, full))
    return Ladder(steps=tuple(steps))


def _step(fits: Fits, removed: str | None, refit: Evaluation, full: Evaluation) -> Step:
    return Step(
        removed=removed,
        performance=refit.scored.performance,
        auroc_change=refit.scored.gain_over(full.scored),
        goals=check_goals(fits, refit.scored),
        ranking=refit.importance.brief(fits.cohort),
    )
