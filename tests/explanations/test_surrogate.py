import numpy as np
import pytest
from explanations.known_models import clinic, fitted, linear, rule

from reportgen.engine.analyses.surrogate import follow, grow_surrogate
from reportgen.engine.samplers import CannotFit


def test_a_rule_is_recovered_in_its_own_units(known):
    fits = known(rule)
    surrogate = grow_surrogate(fits)
    asked = {(q.name, q.at_least or q.levels) for q in surrogate.tree.questions}
    assert asked == {("age", 60), ("smoker", ("Yes",)), ("ward", ("ICU",))}
    drawn = follow(surrogate.tree, fits.cohort.features, fits.cohort.values)
    assert (drawn == (rule(clinic()) > 0.4)).all()
    assert surrogate.faithful
    assert surrogate.real_rows + surrogate.held_out_rows == 1000


def test_a_chequerboard_is_unfaithful(known):
    def chequerboard(table):
        return 0.2 + 0.4 * ((table.age // 7 + table.bmi // 3) % 2)

    surrogate = grow_surrogate(known(chequerboard))
    assert surrogate.agreement.below(0.7)
    assert not surrogate.faithful


def test_agreeing_only_on_the_common_decision_is_unfaithful(known):
    def rare_flags(table):
        return np.where((table.age >= 88) | ((table.luck * 1000).round() % 40 == 0), 0.9, 0.1)

    surrogate = grow_surrogate(known(rare_flags, rows=3000))
    assert surrogate.agreement.above(0.9)
    assert not surrogate.faithful


def test_a_rare_category_is_never_named(open_study):
    def risk(table):
        return np.where(table.ward.isin(["ICU", "Leprosy"]), 0.8, 0.1)

    table = clinic(risk)
    table.loc[:7, "ward"] = "Leprosy"
    surrogate = grow_surrogate(open_study(table, fitted(risk, table), model={"threshold": 0.4}))
    assert surrogate.tree.question.name == "ward"
    assert "Leprosy" not in surrogate.model_dump_json()


def test_one_decision_for_everyone_is_skipped(known):
    with pytest.raises(CannotFit, match="same decision"):
        grow_surrogate(known(linear, threshold=0.95))
