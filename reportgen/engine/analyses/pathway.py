"""Each care setting clears its low-risk patients and refers the rest to the next."""

from itertools import pairwise

import numpy as np

from reportgen.data.cohort import Floats
from reportgen.engine.analyses.settings import columns_of, cost_of
from reportgen.engine.bench import Bench, Spec
from reportgen.engine.design import assign_folds
from reportgen.engine.disclosure import rounded
from reportgen.engine.fits import Fits, gather
from reportgen.engine.goals import check_goals
from reportgen.engine.metrics import Scored, reaches
from reportgen.engine.samplers import CannotFit
from reportgen.engine.training import Training
from reportgen.results.base import Estimate
from reportgen.results.pathway import Level, Pathway

INNER_FOLDS = 3
# A chain of decisions has no single risk, so goals on risks do not apply to it.
DECISION_METRICS = ("sensitivity", "specificity", "ppv", "npv", "accuracy", "f1", "net_benefit")


def follow_pathway(fits: Fits) -> Pathway:
    study, design, sample = fits.cohort.study, fits.design, fits.design.sample
    if len(study.settings) < 2:
        raise CannotFit("A pathway needs two care settings or more.")
    groups = [study.groups_of(setting) for setting in study.settings]
    specs = [fits.spec(columns_of(fits.cohort, own)) for own in groups]
    *earlier, last = (refit.scored for refit in fits.each(specs))
    cuts = np.array(
        fits.map(referral_thresholds, [(s, specs[:-1]) for s in range(len(design.splits))])
    )

    seen = [np.ones_like(last.flagged)]
    for scored, own in zip(earlier, cuts.T, strict=True):
        by_row = [np.full(len(s.test), cut) for s, cut in zip(design.splits, own, strict=True)]
        seen.append(seen[-1] & reaches(scored.risk, gather(design, by_row)))
    seen.append(seen[-1] & last.flagged)
    new = [
        tuple(g for g in own if all(g not in e for e in groups[:i])) for i, own in enumerate(groups)
    ]
    thresholds = [*(rounded(cut, 2) for cut in np.median(cuts, axis=0)), fits.threshold.applied]

    def share(rows: np.ndarray) -> Estimate:
        return sample.wilson(sample.ratio(rows))

    def saved(amounts: list[float]) -> Estimate:
        spared = sum(a * ~rows for a, rows in zip(amounts, seen, strict=False))
        return sample.wald(sample.ratio(np.asarray(spared)), back=lambda value: max(value, 0.0))

    chain = Scored(sample, last.risk, seen[-1], last.threshold)
    goals = {metric: goal for metric, goal in study.goals.items() if metric in DECISION_METRICS}
    total_cost = cost_of(study, [name for own in new for name in own])
    return Pathway(
        levels=tuple(
            Level(
                name=setting.name,
                new_groups=own,
                threshold=threshold,
                seen=share(arrived),
                referred=share(left),
                missed=share(arrived & ~left & sample.outcome),
            )
            for setting, own, threshold, (arrived, left) in zip(
                study.settings, new, thresholds, pairwise(seen), strict=True
            )
        ),
        sensitivity=chain.estimate("sensitivity"),
        specificity=chain.estimate("specificity"),
        goals=check_goals(fits, chain, only=goals),
        extra_missed=share(last.flagged & ~chain.flagged & sample.outcome),
        tests_saved=saved([len(own) for own in new]),
        tests_for_everyone=sum(map(len, new)),
        cost_saved=saved([cost_of(study, own) or 0 for own in new]) if total_cost else None,
        cost_for_everyone=total_cost or None,
    )


def referral_thresholds(bench: Bench, split: int, specs: list[Spec]) -> list[float]:
    """From a cross-validation within the split's training rows."""
    cohort, rows, recipe = bench.cohort, bench.design.splits[split].train, bench.recipe
    assert recipe is not None
    outcome, risks = cohort.outcome[rows], np.empty((len(specs), len(rows)))
    fold = assign_folds(outcome, cohort.cluster[rows], INNER_FOLDS, bench.random(4, split))
    for inner in range(INNER_FOLDS):
        training = Training(cohort, rows[fold != inner], cohort.study.validation.seed + split)
        for level, spec in enumerate(specs):
            model = recipe.fit(training, spec.columns, spec.sampler)
            risks[level, fold == inner] = model.risk(cohort.values[rows[fold == inner]])
    thresholds, cases = [], outcome
    for risk in risks:
        thresholds.append(lowest_kept(risk[cases], cohort.study.pathway.sensitivity))
        cases = cases & reaches(risk, thresholds[-1])
    return thresholds


def lowest_kept(case_risks: Floats, sensitivity: float) -> float:
    """The highest threshold that a new case reaches with at least this chance."""
    rank = int((1 - sensitivity) * (len(case_risks) + 1) + 1e-9)
    return float(np.sort(case_risks)[rank - 1]) if rank else 0.0
