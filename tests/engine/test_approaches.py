"""The three approaches, from a table to results."""

import numpy as np
import pytest
from cohorts import CLINICS, QUICK, clinic_table, figures, status
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

import reportgen
from reportgen.engine import fits as fits_module
from reportgen.engine.design import assign_folds
from reportgen.engine.session import Request, open_fits
from reportgen.study import parse_study

CERVICAL = "risk_factors_cervical_cancer.csv"


def test_the_papers_set_up(public_tables, root):
    study = root / "sample_reports" / "paper" / "study.toml"
    results = reportgen.build(
        public_tables / CERVICAL, study=study, only="ranking,ladder,resampling"
    ).results
    for ranking, name in (
        (results.ranking.features, "Schiller"),
        (results.ranking.without_dominant, "Hinselmann"),
    ):
        assert (ranking[0].name, ranking[0].impurity_rank) == (name, 1)
    assert [step.removed for step in results.ladder.steps[:3]] == [None, "Schiller", "Hinselmann"]
    over = next(fit for fit in results.resampling.samplers if fit.name == "random_over")
    assert over.before_splitting.f1.value > 0.97
    assert over.performance.f1.value == pytest.approx(0.57, abs=0.07)


def test_the_schiller_test_alone_is_not_beaten(public_tables):
    results = reportgen.build(public_tables / CERVICAL, "Biopsy", only="comparators").results
    rival = results.comparators.rivals[0]
    assert (rival.feature, rival.sensitivity.value) == ("Schiller", pytest.approx(48 / 55))
    assert not rival.auroc_gain.above(0)
    assert status(results, "suspected_leak") == "pass"


def test_shuffled_outcomes_beat_nothing():
    table = clinic_table(900)
    table["event"] = np.random.default_rng(1).permutation(table.event)
    study = CLINICS | {"goals": {"sensitivity": {"min": 0.05}}, "validation": {"repeats": 2}}
    results = reportgen.build(table, "event", study=study, only="resampling,subsets").results
    areas = [fit.performance.auroc.value for fit in results.resampling.samplers]
    assert areas == pytest.approx([0.5] * 8, abs=0.06)
    assert results.verdict.code == "not_shown_to_beat_chance"
    assert results.goals.status == "no_skill"
    assert results.subsets.cheapest is None
    assert not any(row.on_frontier for row in results.subsets.combinations)
    assert not any(advice.cheapest or advice.next_test for advice in results.subsets.advice)


@pytest.mark.parametrize("kind", ["tree", "logistic"])
def test_one_worker_and_two_give_the_same_figures(kind):
    one, two = (
        figures(
            reportgen.build(
                clinic_table(300), "event", kind, study=CLINICS | QUICK, jobs=jobs
            ).results
        )
        for jobs in (1, 2)
    )
    assert one == two


@pytest.mark.parametrize(
    ("kind", "params", "second"),
    [
        ("tree", {}, "impurity"),
        ("forest", {"n_estimators": 15}, "impurity"),
        ("boosting", {"max_iter": 25}, "impurity"),
        ("logistic", {}, "coefficient"),
    ],
)
def test_each_model_finds_the_true_ranking(kind, params, second):
    study = QUICK | {"model": {"kind": kind, "params": params}}
    ranking = reportgen.build(
        clinic_table(1500), "event", study=study, only="ranking", jobs=1
    ).results.ranking
    marker, stage = ranking.features[:2]
    assert (marker.name, marker.impurity_rank, marker.direction, marker.holds_rank) == (
        "marker",
        1,
        "raises",
        1,
    )
    assert (stage.name, stage.highest_level, stage.lowest_level) == ("stage", "late", "early")
    assert ranking.second_score == second
    assert sum(feature.shapley_share.value for feature in ranking.features) == pytest.approx(
        1, abs=1e-4
    )


def test_cross_validation_equals_a_plain_loop():
    table = clinic_table()[["age", "marker", "sodium", "event"]]
    study = parse_study(QUICK | {"outcome": {"column": "event"}, "model": {"shrinkage": 0}})
    with open_fits(Request(study, table, jobs=1)) as fits:
        own, splits = fits.main.scored, fits.design.splits
    areas = []
    for split in splits:
        rows = table.drop(columns="event").fillna(table.iloc[split.train].median())
        tree = DecisionTreeClassifier(min_samples_leaf=20, random_state=0)
        risk = tree.fit(rows.iloc[split.train], table.event[split.train]).predict_proba(
            rows.iloc[split.test]
        )[:, 1]
        assert own.risk[0, split.test] == pytest.approx(risk)
        areas.append(roc_auc_score(table.event[split.test], risk))
    assert own.auroc.value == pytest.approx(np.mean(areas), abs=1e-3)


def test_default_risks_are_never_certain():
    with open_fits(
        Request(parse_study({"outcome": {"column": "event"}}), clinic_table(strength=4), jobs=1)
    ) as fits:
        assert 0 < fits.main.scored.risk.min() < fits.main.scored.risk.max() < 1


def test_no_fit_runs_twice(monkeypatch):
    seen, original = [], fits_module.fit_split

    def counting(bench, split, specs, explain):
        seen.extend((split, spec) for spec in specs)
        return original(bench, split, specs, explain)

    monkeypatch.setattr(fits_module, "fit_split", counting)
    only = "ranking,ladder,settings,resampling,subsets,pathway,learning_curve"
    reportgen.build(clinic_table(300), "event", study=CLINICS | QUICK, only=only, jobs=1)
    assert len(seen) == len(set(seen)) > 100


def test_expectations_are_judged_in_every_ranking():
    expectations = [
        {"feature": "marker", "outranks": "sodium"},
        {"feature": "sodium", "outranks": "marker"},
        {"feature": "marker", "direction": "lowers"},
        {"feature": "marker", "top": 1},
        {"feature": "sex", "top": 2},
        {"feature": "sex", "outranks": "sodium"},
    ]
    study = CLINICS | {
        "expectations": expectations,
        "resampling": {"samplers": ["smote"]},
        "validation": {"repeats": 2},
    }
    results = reportgen.build(
        clinic_table(), "event", "logistic", study=study, only="ranking,settings,resampling", jobs=1
    ).results
    expected = ["met", "not_met", "not_met", "met", "not_met", "too_close"]
    assert [check.status for check in results.ranking.expectations] == expected
    assert results.settings.settings[0].ranking.expectations[0].status == "not_applicable"
    subjects = {finding.code: finding.subjects for finding in results.findings}
    assert subjects["broken_expectation"] == ("1", "2", "4")
    assert subjects["sampler_breaks_expectation"] == ("smote",)


@given(st.integers(0, 10**6), st.integers(2, 6))
def test_folds_keep_patients_whole_and_share_the_events(seed, folds):
    random = np.random.default_rng(seed)
    patient, outcome = random.integers(0, 120, 200), random.random(200) < 0.2
    fold = assign_folds(outcome, patient, folds, random)
    assert all(len(set(fold[patient == one])) == 1 for one in set(patient))
    assert np.ptp(np.bincount(fold, outcome, folds)) <= np.bincount(patient, outcome).max()
    assert np.bincount(fold, ~outcome, folds).min() > 0
