import numpy as np
import pandas as pd
import pytest
from explanations.known_models import clinic, linear
from scipy.stats import norm

from reportgen.engine.analyses.uncertainty import measure_uncertainty
from reportgen.engine.explain.refits import patient_counts
from reportgen.results.base import Skipped


def test_a_bootstrap_draws_whole_patients():
    cluster = np.repeat(np.arange(50), 3)
    counts = patient_counts(cluster, np.random.default_rng(0)).reshape(50, 3)
    assert (counts == counts[:, :1]).all()
    assert counts.sum() == 150 and counts.max() > 1


def test_refits_move_a_groups_risk_by_its_standard_error(open_study):
    table = clinic(lambda t: np.where(t.smoker == "yes", 0.6, 0.2))[["smoker", "event"]]
    fits = open_study(table, "logistic", explanations={"bootstraps": 100})
    refits, groups = measure_uncertainty(fits).refits, table.groupby("smoker").event
    expected = np.average(groups.sem() * np.sqrt(2 / np.pi), weights=groups.size())
    assert refits.movement.mean_shift == pytest.approx(expected, rel=0.2)
    assert (refits.count, refits.movement.flips.value, refits.need_data) == (100, 0, ())


def test_more_data_is_needed_for_the_group_at_the_threshold(open_study):
    place = np.arange(1000)
    ward = np.select([place < 60, place < 500], ["ICU", "Medical"], "Surgical")
    cases_in_ten = pd.Series(ward).map({"ICU": 4, "Medical": 1, "Surgical": 7})
    table = pd.DataFrame({"ward": ward, "event": (place % 10 < cases_in_ten).astype(int)})
    fits = open_study(table, "logistic", model={"threshold": 0.4})
    (kind,) = measure_uncertainty(fits).refits.need_data
    assert kind.level == "ICU"
    assert kind.flips.low < 0.5 < kind.flips.high


def test_the_figures_do_not_depend_on_the_workers(open_study):
    keys = {"explanations": {"bootstraps": 10}, "validation": {"repeats": 1}}
    alone, shared = (measure_uncertainty(open_study(clinic(), jobs=n, **keys)) for n in (1, 2))
    assert alone == shared


def test_measurement_error_flips_as_the_normal_distribution_says(known):
    errors = {"bmi": {"measurement_error": 1}, "luck": {"measurement_error": 1}}
    uncertainty = measure_uncertainty(known(lambda t: 0.02 * t.bmi, 0.58, features=errors))
    bmi, luck = uncertainty.noise.inputs
    expected = norm.sf((clinic().bmi - 29).abs()).mean()
    assert bmi.movement.flips.value == pytest.approx(expected, rel=0.1)
    assert bmi.movement.mean_shift == pytest.approx(0.02 * np.sqrt(2 / np.pi), rel=0.06)
    assert (luck.name, luck.movement.mean_shift) == ("luck", 0)
    assert "cannot be rebuilt" in uncertainty.refits.skipped


def test_a_misread_test_flips_at_its_error_rate(known):
    errors = {"smoker": {"measurement_error": 0.1}}
    fits = known(lambda t: np.where(t.smoker == "yes", 0.6, 0.2), features=errors)
    assert measure_uncertainty(fits).noise.together.flips.value == pytest.approx(0.1, abs=0.01)


def test_referral_matches_sorting_by_hand_and_needs_only_risks(open_study):
    table = clinic(rows=4000)
    table["risk"] = linear(table) + np.random.default_rng(1).normal(0, 1e-4, 4000)
    fits = open_study(table, model={"risk_column": "risk", "threshold": 0.5})
    uncertainty = measure_uncertainty(fits)
    kept = table.loc[(table.risk - 0.5).abs().sort_values().index[400:]]
    step = uncertainty.referral.headline
    assert step.errors.value == pytest.approx(((kept.risk >= 0.5) != kept.event).mean())
    assert step.fall.above(0)
    assert isinstance(uncertainty.refits, Skipped) and isinstance(uncertainty.noise, Skipped)


def test_referral_gains_nothing_for_a_useless_model(open_study):
    table = clinic(lambda t: np.full(len(t), 0.5))
    referral = measure_uncertainty(open_study(table, explanations={"bootstraps": 10})).referral
    assert not any(step.falls_surely for step in referral.steps)
