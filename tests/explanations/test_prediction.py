import numpy as np
import pandas as pd
import pytest
from explanations.known_models import clinic, fitted, linear, rule
from scipy.special import expit

from reportgen.data.load import load_patients
from reportgen.engine.analyses.examples import compose_examples
from reportgen.engine.explain.prediction import explain_predictions
from reportgen.engine.explain.subject import subject_of

USUAL = {
    "age": 50,
    "bmi": 30,
    "waist": 90,
    "smoker": "no",
    "years": 0,
    "ward": "Medical",
    "luck": 0,
}
SMOKER = {"smoker": "yes", "years": 12}


def explain(fits, *changes):
    rows, _ = load_patients(pd.DataFrame([USUAL | change for change in changes]), fits.cohort)
    return explain_predictions(subject_of(fits), rows)


def modifiable(*names):
    return {"features": {name: {"modifiable": True} for name in names}}


def test_the_three_accounts_of_a_linear_model_match_its_coefficients(known):
    (own,), method = explain(known(linear), {"age": 80, "bmi": 20, "waist": 60} | SMOKER)
    parts, table = {part.name: part for part in own.contributions}, clinic()
    for name, slope, gap in (
        ("age", 0.004, 80 - table.age.mean()),
        ("bmi", 0.01, 20 - table.bmi.mean()),
        ("smoker", 0.1, (table.smoker == "no").mean()),
    ):
        assert parts[name].shapley == pytest.approx(slope * gap, abs=0.012)
        assert parts[name].local == pytest.approx(slope * gap, abs=1e-4)
        assert parts[name].gradient == pytest.approx(slope)
    assert own.base + sum(p.shapley for p in parts.values()) == pytest.approx(own.risk, abs=1e-4)
    assert (method.smooth, own.local_fit, own.disputed) == (True, 1, ())


def test_the_gradient_of_a_logistic_curve(known):
    (own,), _ = explain(known(lambda t: expit((t.age - 60) / 10)), {})
    assert own.contributions[0].gradient == pytest.approx(expit(-1) * expit(1) / 10, rel=0.005)


def test_a_distant_step_is_a_disagreement_and_has_no_gradient(known):
    def step(table):
        return (
            0.1 + 0.5 * (table.age >= 85) + 0.2 * (table.smoker == "yes") + 0.2 * (table.bmi > 22)
        )

    (own,), method = explain(known(step), {"age": 22, "bmi": 39.9, "waist": 120})
    assert not method.smooth
    assert {part.gradient for part in own.contributions} == {None}
    assert {part.name for part in own.disputed} == {"age", "bmi"}


def test_a_patient_is_explained_alike_in_any_company(known):
    fits = known(rule, features={"age": {"measurement_error": 5, "modifiable": True}})
    patient = {"age": 62} | SMOKER
    assert explain(fits, patient)[0][0] == explain(fits, {}, {"age": 30}, patient)[0][2]


def test_the_nearest_change_crosses_the_true_boundary_and_no_more(known):
    # At age 70 and not smoking, the risk reaches 0.4 at a BMI of 28.
    (own,), _ = explain(known(linear, **modifiable("bmi", "luck")), {"age": 70, "waist": 86})
    (change,) = own.counterfactual.changes
    assert (change.name, change.before, change.after) == ("bmi", 30, 27)
    assert (own.flagged, own.counterfactual.risk) == (True, 0.39)


@pytest.mark.parametrize(
    ("names", "status", "changed"),
    [
        ((), "nothing_modifiable", set()),
        (("bmi",), "none_found", set()),
        # No one in the data is a non-smoker with years of smoking.
        (("smoker",), "none_found", set()),
        (("smoker", "years"), "found", {"smoker", "years"}),
    ],
)
def test_only_modifiable_and_realistic_changes_are_offered(known, names, status, changed):
    (own,), _ = explain(known(rule, **modifiable(*names)), {"age": 70} | SMOKER)
    assert own.counterfactual.status == status
    assert {change.name for change in own.counterfactual.changes} == changed


def test_similar_patients_fared_as_the_truth_says_and_small_counts_are_withheld(known):
    def risk(table):
        return np.where(table.age >= 60, 0.6, 0.08)

    (old, young), _ = explain(known(risk), {"age": 80}, {"age": 30})
    assert old.similar.rate.low < 0.6 < old.similar.rate.high
    assert (young.similar.events, young.similar.rate, young.similar.few) == (None, None, "events")


def test_patients_unlike_the_data_are_warned_of(open_study):
    odd = (
        {},
        {"age": 120},
        {"ward": "Burns"},
        {"years": 20},
        {"bmi": 19, "waist": 120},
        {"age": None},
    )
    (usual, old, new_ward, clash, remote, blank), _ = explain(
        open_study(clinic(), "logistic"), *odd
    )
    assert (usual.outside, usual.unusual, usual.blank) == ((), False, ())
    assert (old.outside, new_ward.outside, blank.blank) == (("age",), ("ward",), ("age",))
    assert clash.unusual and remote.unusual
    assert usual.refit_range.low < usual.risk < usual.refit_range.high


def test_examples_span_the_risks_and_are_no_real_patient(open_study):
    table = clinic()
    examples = compose_examples(open_study(table, fitted(linear, table), model={"threshold": 0.4}))
    low, borderline, high = (example.prediction for example in examples.patients)
    assert low.risk < 0.33 and high.risk > 0.55
    assert borderline.risk == pytest.approx(0.4, abs=0.01)
    for own in (low, borderline, high):
        values = {part.name: part.value for part in own.contributions}
        assert table.age.min() < values["age"] < table.age.max()
        assert values["bmi"] % 1 == 0
