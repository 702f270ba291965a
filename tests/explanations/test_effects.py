import numpy as np
import pytest
from explanations.known_models import clinic, linear

from reportgen.engine.analyses.effects import trace_effects
from reportgen.engine.samplers import CannotFit


def curve(effects, name):
    own = next(curve for curve in effects.curves if curve.name == name)
    return own, [p.at for p in own.points], np.array([p.effect for p in own.points])


def test_a_linear_model_gives_its_own_slopes_and_no_interaction(known):
    effects = trace_effects(known(linear))
    assert {c.name for c in effects.curves} == {"age", "bmi", "smoker"}
    for name, slope in (("age", 0.004), ("bmi", 0.01)):
        own, at, effect = curve(effects, name)
        assert np.diff(effect) == pytest.approx(slope * np.diff(at), abs=2e-5)
        assert (own.shape, own.settled) == ("rises", True)
    assert curve(effects, "smoker")[0].span == pytest.approx(0.1, abs=2e-5)
    assert (effects.band, effects.interactions) == ("patients", ())


def test_a_curve_ignores_what_the_model_does_to_impossible_patients(known):
    def wild_off_the_data(table):
        return np.where((table.waist - 3 * table.bmi).abs() > 30, 0.99, 0.01 * table.bmi)

    _, at, effect = curve(trace_effects(known(wild_off_the_data)), "bmi")
    assert np.diff(effect) == pytest.approx(0.01 * np.diff(at), abs=2e-5)


def test_a_product_has_the_interaction_of_its_closed_form(known):
    def product(table):
        return 0.1 + 0.005 * table.bmi + 0.006 * (table.age - 20) * (table.smoker == "yes")

    (pair,), table = trace_effects(known(product)).interactions, clinic()
    assert {pair.first, pair.second} == {"age", "smoker"}
    expected = 0.006 * table.age.std() * (table.smoker == "yes").std()
    assert pair.strength == pytest.approx(expected, rel=0.1)


def test_a_u_shape_turns_and_categories_come_in_order_of_effect(known):
    def risk(table):
        wards = table.ward.map({"ICU": 0.3, "Medical": 0.1, "Surgical": 0.0})
        return 0.05 + ((table.bmi - 29) / 20) ** 2 + wards

    effects = trace_effects(known(risk))
    assert curve(effects, "bmi")[0].shape == "turns"
    _, at, effect = curve(effects, "ward")
    assert at == ["Surgical", "Medical", "ICU"]
    assert np.diff(effect) == pytest.approx([0.1, 0.2], abs=2e-5)


def test_refits_settle_a_real_effect_but_not_a_chance_one(open_study):
    effects = trace_effects(open_study(clinic()[["age", "luck", "event"]], "logistic"))
    assert effects.band == "refits"
    assert {c.name: c.settled for c in effects.curves} == {"age": True, "luck": False}


def test_a_constant_model_is_skipped(known):
    with pytest.raises(CannotFit, match="same risk"):
        trace_effects(known(lambda table: np.full(len(table), 0.3)))
