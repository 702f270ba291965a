import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import reportgen
from reportgen.engine.analyses.sample_size import riley
from reportgen.engine.intervals import Sample
from reportgen.engine.metrics import Scored, scale_odds


def scored(outcome, risk, threshold=0.5, cluster=None, fold=None):
    cluster = np.arange(len(outcome)) if cluster is None else cluster
    risk = np.atleast_2d(risk)
    return Scored(
        Sample(np.asarray(outcome, bool), cluster, fold), risk, risk >= threshold, threshold
    )


def draw(seed, rows=80):
    random = np.random.default_rng(seed)
    risk = random.uniform(0.05, 0.95, rows).round(1).clip(0.05, 0.95)
    return np.append(random.random(rows - 4) < risk[:-4], [0, 0, 1, 1]).astype(bool), risk


def triple(estimate):
    return estimate.value, estimate.low, estimate.high


@given(st.integers(0, 10**6))
def test_measures_equal_scikit_learns(seed):
    outcome, risk = draw(seed)
    own, flagged = scored(outcome, risk).performance, risk >= 0.5
    expected = {
        "auroc": metrics.roc_auc_score(outcome, risk),
        "brier": metrics.brier_score_loss(outcome, risk),
        "sensitivity": metrics.recall_score(outcome, flagged),
        "specificity": metrics.recall_score(~outcome, ~flagged),
        "ppv": metrics.precision_score(outcome, flagged),
        "npv": metrics.precision_score(~outcome, ~flagged),
        "accuracy": metrics.accuracy_score(outcome, flagged),
        "f1": metrics.f1_score(outcome, flagged),
    }
    assert {name: getattr(own, name).value for name in expected} == pytest.approx(expected)


@given(st.integers(0, 10**6))
def test_auroc_variance_is_delongs(seed):
    outcome, risk = draw(seed)
    pairs = (np.sign(risk[outcome][:, None] - risk[~outcome]) + 1) / 2
    expected = sum(pairs.mean(axis).var(ddof=1) / pairs.shape[1 - axis] for axis in (0, 1))
    own = scored(outcome, risk)
    assert own.sample.variance(own.auroc) == pytest.approx(expected)


@given(st.integers(0, 40), st.integers(0, 40))
def test_a_proportion_has_wilsons_interval(found, missed):
    found += not missed
    own = scored([1] * (found + missed) + [0], [0.9] * found + [0.1] * (missed + 1))
    expected = binomtest(found, found + missed).proportion_ci(method="wilson")
    assert triple(own.estimate("sensitivity"))[1:] == pytest.approx(tuple(expected), abs=1e-7)


def test_calibration_slope_is_that_of_an_unpenalised_fit():
    outcome, risk = draw(1, rows=500)
    fit = LogisticRegression(C=np.inf, tol=1e-10).fit(
        np.log(risk**2 / (1 - risk**2))[:, None], outcome
    )
    slope = scored(outcome, risk**2).performance.calibration_slope
    assert slope.value == pytest.approx(fit.coef_[0, 0], abs=1e-5)


def test_certain_risks_have_no_calibration_slope():
    slope = scored([1, 0, 1, 0, 1, 0], [1, 0, 0, 1, 1, 0.0]).performance.calibration_slope
    assert (slope.value, slope.reason) == (None, "risks of exactly 0 or 1")


def test_a_patient_seen_thrice_counts_once():
    outcome, risk = draw(2, rows=300)
    once = scored(outcome, risk).performance
    thrice = scored(np.tile(outcome, 3), np.tile(risk, 3), cluster=np.tile(np.arange(300), 3))
    for name in ("auroc", "sensitivity", "brier", "calibration_slope", "net_benefit"):
        assert triple(thrice.estimate(name)) == pytest.approx(triple(getattr(once, name)), abs=1e-3)


def test_repeats_are_not_new_patients():
    outcome, risk = draw(3, rows=300)
    folds = np.array([np.random.default_rng(repeat).permutation(300) % 5 for repeat in range(10)])
    fixed = scored(outcome, risk).estimate("sensitivity")
    repeated = scored(outcome, np.tile(risk, (10, 1)), fold=folds).estimate("sensitivity")
    assert 1 < (repeated.high - repeated.low) / (fixed.high - fixed.low) < 1.2


def test_auroc_compares_only_rows_of_one_fold():
    outcome, risk = draw(4, rows=200)
    fold = np.arange(200) % 2
    shifted = risk / 2 + fold / 2
    areas = [metrics.roc_auc_score(outcome[fold == f], risk[fold == f]) for f in (0, 1)]
    pairs = [outcome[fold == f].sum() * (~outcome[fold == f]).sum() for f in (0, 1)]
    own = scored(outcome, shifted, fold=fold[None]).auroc.value
    assert own == pytest.approx(np.average(areas, weights=pairs))


def test_a_threshold_moves_with_the_prior_odds():
    assert scale_odds(0.1, 9) == pytest.approx(0.5)


def test_rileys_published_example():
    own = riley(parameters=24, prevalence=0.174, anticipated_r2=0.288)
    assert (own.for_shrinkage, own.for_optimism, own.for_overall_risk, own.needed) == (
        623,
        662,
        221,
        662,
    )


@pytest.mark.parametrize(
    ("marker", "expected"),
    [("s100b", (0.7313686, 0.6301182, 0.8326189)), ("ndka", (0.6119580, 0.5012450, 0.7226710))],
)
def test_delong_intervals_match_proc(public_tables, marker, expected):
    table = pd.read_csv(public_tables / "aSAH.csv")
    table["risk"] = table[marker] / (1 + table[marker])
    results = reportgen.build(
        table, "outcome", positive="Poor", risk_column="risk", only="curves"
    ).results
    assert triple(results.performance.auroc) == pytest.approx(expected, abs=1e-6)


def test_paired_delong_test_matches_proc(public_tables):
    table = pd.read_csv(public_tables / "aSAH.csv").eval("risk = wfns / 6")
    study = {"validation": {"existing_score": "s100b"}}
    dossier = reportgen.build(
        table, "outcome", positive="Poor", risk_column="risk", study=study, only="comparators"
    )
    assert dossier.results.comparators.rivals[-1].p_value == pytest.approx(0.0271758, abs=1e-6)


def test_a_column_of_risks_matches_r(public_tables):
    table = pd.read_csv(public_tables / "df_binary.csv")
    results = reportgen.build(
        table, "cancer", risk_column="cancerpredmarker", threshold=0.1, only="curves"
    ).results
    own, rows = results.performance, {row.threshold: row for row in results.curves.thresholds}
    benefit = {point.threshold: point.model.value for point in results.curves.decision}
    assert triple(own.auroc) == pytest.approx((0.8606275, 0.8219269, 0.8993282), abs=1e-6)
    assert (own.brier.value, own.calibration_slope.value) == pytest.approx((0.0849291, 1), abs=1e-5)
    assert (benefit[0.1], benefit[0.2]) == pytest.approx((0.0874074, 0.0673333), abs=1e-6)
    for threshold, (found, alarms) in {0.1: (87, 193), 0.2: (75, 98)}.items():
        row = rows[threshold]
        assert row.ppv.value == pytest.approx(found / (found + alarms))
        assert row.positive_likelihood_ratio.value == pytest.approx((found / 105) / (alarms / 645))


def test_miscalibrated_risks_match_r(public_tables):
    table = pd.read_csv(public_tables / "df_binary.csv").eval("risk = cancerpredmarker ** 0.5")
    own = reportgen.build(table, "cancer", risk_column="risk", only="curves").results.performance
    values = [
        m.value
        for m in (
            own.calibration_slope,
            own.calibration_intercept,
            own.brier,
            own.observed_expected,
        )
    ]
    assert values == pytest.approx([1.3631395, -1.2657586, 0.1170382, 0.4536859], abs=1e-6)


def test_curves_of_true_risks():
    random = np.random.default_rng(0)
    risk = random.beta(1, 4, 20_000)
    table = pd.DataFrame({"risk": risk, "event": random.random(20_000) < risk})
    study = {"validation": {"prevalence": 0.01}}
    results = reportgen.build(
        table, "event", risk_column="risk", threshold=0.2, study=study, only="curves"
    ).results
    curves, own = results.curves, results.performance
    assert max(abs(p.observed.value - p.predicted) for p in curves.calibration) < 0.02
    area = np.trapezoid([p.y for p in curves.roc], [p.x for p in curves.roc])
    assert area == pytest.approx(own.auroc.value, abs=0.002)
    precision = np.trapezoid(
        [p.y for p in curves.precision_recall], [p.x for p in curves.precision_recall]
    )
    assert precision == pytest.approx(metrics.average_precision_score(table.event, risk), abs=0.02)
    found, alarms = 0.01 * own.sensitivity.value, 0.99 * (1 - own.specificity.value)
    assert curves.at_prevalence.ppv.value == pytest.approx(found / (found + alarms), abs=1e-6)
    assert curves.at_prevalence.npv.value == pytest.approx(
        (0.99 - alarms) / (1 - found - alarms), abs=1e-6
    )
