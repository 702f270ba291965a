"""Holds the model against simple rivals, on the same patients."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression

from reportgen.data.cohort import Cohort, Flags, Floats, Variable
from reportgen.engine.analyses.cohort import area_of_counts
from reportgen.engine.anatomy import layers
from reportgen.engine.bench import Bench
from reportgen.engine.design import cross_validation
from reportgen.engine.fits import Fits, gather
from reportgen.engine.metrics import Scored, reaches
from reportgen.engine.recipes import built_in_recipe
from reportgen.engine.samplers import CannotFit
from reportgen.engine.training import Training
from reportgen.errors import InputError
from reportgen.results.comparators import Comparators, Rival
from reportgen.study.schema import ModelOptions

RivalFold = tuple[int, list[tuple[Floats, Flags]]]


def compare_rivals(fits: Fits) -> Comparators:
    cohort, held_out_only = fits.cohort, not len(fits.design.training)
    inputs = _inputs(cohort)
    rivals = _trained_rivals(fits, inputs, held_out_only) if inputs else []
    if cohort.existing_score:
        rivals.append(_existing_score(fits, cohort.existing_score))
    if not rivals:
        raise CannotFit("The data hold nothing that a simple rival could be built from.")
    return Comparators(rivals=tuple(rivals), trained_on_held_out=held_out_only)


def _inputs(cohort: Cohort) -> tuple[int, ...]:
    """The model's own. Where those are unknown, a rival must not win by using follow-up data."""
    late = {s.column for s in cohort.review.suspicions if s.kind == "follow_up_name"}
    barred = set() if cohort.given_risk is None else late
    return tuple(i for i, feature in enumerate(cohort.features) if feature.name not in barred)


def _trained_rivals(fits: Fits, inputs: tuple[int, ...], held_out_only: bool) -> list[Rival]:
    design, main = fits.design, fits.main.scored
    with_logistic = len(inputs) > 1 and not (
        fits.model and isinstance([*layers(fits.model.estimator)][-1], LogisticRegression)
    )
    if held_out_only:
        try:
            design = cross_validation(fits.cohort, design.scored, repeats=1)
        except InputError:
            return []
        bench = Bench(fits.cohort, design, None, fits.bench.threshold)
        folds = [
            fit_rivals(bench, split, inputs, with_logistic) for split in range(len(design.splits))
        ]
        # Within the rivals' folds, so that neither side pays for pooling several fits' risks.
        main = replace(main, sample=design.sample)
    else:
        folds = fits.map(
            fit_rivals, [(split, inputs, with_logistic) for split in range(len(design.splits))]
        )
    column, times = Counter(column for column, _ in folds).most_common(1)[0]
    choice = {"feature": fits.cohort.features[column].name, "chosen_share": times / len(folds)}
    identities: list[dict[str, Any]] = [{"kind": "single_feature", **choice}, {"kind": "logistic"}]
    rivals = []
    for number in range(1 + with_logistic):
        risk, flagged = (gather(design, [f[number][part] for _, f in folds]) for part in (0, 1))
        rival = Scored(main.sample, risk, flagged, main.threshold)
        at_threshold = {name: rival.estimate(name) for name in ("sensitivity", "specificity")}
        benefit = {"net_benefit_gain": main.gain_over(rival, "net_benefit")}
        rivals.append(_compare(main, rival, identities[number] | at_threshold | benefit))
    return rivals


def fit_rivals(bench: Bench, split: int, inputs: tuple[int, ...], with_logistic: bool) -> RivalFold:
    training = bench.training(split)
    best = inputs[_strengths(training)[list(inputs)].argmax()]
    recipe = built_in_recipe(ModelOptions(kind="logistic"), len(training.rows), len(inputs), 0)
    results = []
    for columns in [(best,), inputs][: 1 + with_logistic]:
        model = recipe.fit(training, columns)
        risk = model.risk(bench.cohort.values[bench.design.splits[split].test])
        results.append((risk, reaches(risk, bench.cut_off(model, training))))
    return best, results


def _strengths(training: Training) -> Floats:
    """Stands for AUROC in the training rows, which is linear in the events' mean rank."""
    middle, outcome = (len(training.rows) + 1) / 2, training.outcome
    blocks = np.array_split(training.numbers, training.numbers.size // 10**6 + 1, axis=1)
    ranks = [rankdata(block, axis=0)[outcome].mean(axis=0) for block in blocks if block.size]
    return np.abs(np.concatenate(ranks) - middle)


def _existing_score(fits: Fits, score: Variable) -> Rival:
    values = score.values[fits.design.scored]
    present = ~np.isnan(values)
    main = fits.main.scored.part(present)
    outcome = main.sample.outcome
    if outcome.all() or not outcome.any():
        raise InputError(
            f"'{score.feature.name}' is blank for every patient with one of the outcomes. "
            "Remove validation.existing_score."
        )
    _, rank = np.unique(values[present], return_inverse=True)
    backwards = area_of_counts(np.bincount(rank, outcome), np.bincount(rank, ~outcome)) < 0.5
    order = (rank.max() - rank if backwards else rank) / len(rank)
    rival = replace(main, risk=np.broadcast_to(order, main.risk.shape))
    identity = {"kind": "existing_score", "feature": score.feature.name, "reversed": backwards}
    return _compare(main, rival, identity)


def _compare(main: Scored, rival: Scored, known: dict[str, Any]) -> Rival:
    compared = {
        "rows": len(main.sample.outcome),
        "auroc": rival.estimate("auroc"),
        "auroc_gain": main.gain_over(rival),
        "p_value": main.sample.p_value(main.auroc - rival.auroc),
    }
    return Rival.model_validate(known | compared)
