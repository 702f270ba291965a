"""How often the 95% intervals for AUROC and sensitivity cover the truth.

    python benchmarks/interval_coverage.py [--runs 400]

The truth is the performance, on 100,000 new patients, of the model that the dossier is about.
"""

import argparse

import numpy as np
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score

from reportgen.data.cohort import Cohort, Feature
from reportgen.engine.bench import Bench
from reportgen.engine.design import choose_design
from reportgen.engine.fits import Fits
from reportgen.engine.recipes import built_in_recipe
from reportgen.engine.workers import Workers
from reportgen.progress import Progress
from reportgen.results.review import Review
from reportgen.study import parse_study

# Eight predictors, three of them noise. The outcome rate is 10%, and the best AUROC is 0.84.
WEIGHTS, INTERCEPT = np.array([1.0, 0.7, 0.5, 0.3, 0, 0, 0, 1.5]), -3.3
ROWS = {55: 550, 500: 5000}


def draw(rows, random):
    values = random.normal(size=(rows, len(WEIGHTS)))
    values[:, -1] = values[:, -1] > 0.85
    risk = 1 / (1 + np.exp(-INTERCEPT - values @ WEIGHTS))
    return values, random.random(rows) < risk, risk


def covers(kind, rows, run):
    """`kind` is a built-in model under cross-validation, or "fixed" for the true risks."""
    random = np.random.default_rng([run, rows])
    values, outcome, risk = draw(rows, random)
    fixed, patients = kind == "fixed", np.arange(rows)
    study = parse_study({"outcome": {"column": "y"}, "model": {} if fixed else {"kind": kind}})
    cohort = Cohort(
        study=study,
        review=Review(sources=()),
        features=tuple(Feature(f"x{i}", "numeric", f"x{i}") for i in range(len(WEIGHTS))),
        values=values,
        outcome=outcome,
        positive_labels=("1",),
        negative_labels=("0",),
        patient=patients,
        cluster=patients,
        in_second_table=np.zeros(rows, bool),
        given_risk=risk if fixed else None,
    )
    recipe = None if fixed else built_in_recipe(study.model, *values.shape, run)
    bench = Bench(cohort, choose_design(cohort, not fixed), recipe, 0.1 if fixed else None)
    with Workers(bench, jobs=1) as workers:
        fits = Fits(bench, workers, Progress(), explains=False)
        headline = fits.main.scored.headline
        new_values, new_outcome, new_risk = draw(100_000, random)
        new_risk = new_risk if fixed else fits.model.risk(new_values)
    truths = (
        roc_auc_score(new_outcome, new_risk),
        np.mean(new_risk[new_outcome] >= fits.threshold.value),
    )
    estimates = headline.auroc, headline.sensitivity
    return [
        (e.low <= truth <= e.high, e.high - e.low)
        for e, truth in zip(estimates, truths, strict=True)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--models", default="fixed,logistic,tree")
    options = parser.parse_args()
    print("| Model | Events | AUROC covered | Mean width | Sensitivity covered | Mean width |")
    print("| --- | --- | --- | --- | --- | --- |")
    for kind in options.models.split(","):
        for events, rows in ROWS.items():
            runs = Parallel(-1)(delayed(covers)(kind, rows, run) for run in range(options.runs))
            cells = [f"{share:.1%} | {width:.2f}" for share, width in np.mean(runs, axis=0)]
            print(f"| {kind} | {events} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
