import numpy as np
import pytest
from explanations.known_models import clinic, linear

from reportgen.engine.analyses.explanation_quality import grade_explanations, set_trial
from reportgen.engine.explain.subject import subject_of
from reportgen.engine.samplers import CannotFit


def test_it_runs_only_on_request(known):
    with pytest.raises(CannotFit, match="did not ask"):
        grade_explanations(known(linear), requested=False)


def test_both_methods_explain_a_model_of_one_input_perfectly(known):
    fits = known(lambda table: 0.01 * table.age, explanations={"quality": True})
    quality, age = grade_explanations(fits, requested=False), clinic().age
    everything = 0.01 * (age - age.mean()).abs().mean()
    for grades in (quality.shapley, quality.lime):
        assert grades.top_removed.value == pytest.approx(everything, rel=0.03)
        # A random pair holds the one input that matters two times in seven.
        assert grades.random_removed.low < everything * 2 / 7 < grades.random_removed.high
        assert grades.fidelity.above(0)
        assert grades.identity.value == grades.separability.value == 1
        assert grades.small_changes.above(0.8) and grades.new_seed.value > 0.99


def test_the_examples_represent_everyone_where_there_are_two_kinds_of_patient(known):
    quality = grade_explanations(known(lambda t: np.where(t.smoker == "yes", 0.6, 0.2)), True)
    assert quality.shapley.represented.value == quality.lime.represented.value == 1


def test_a_random_explanation_fails_every_test_but_separability(known):
    fits, random = known(linear), np.random.default_rng(0)
    grades = set_trial(subject_of(fits)).grade(lambda rows, _: random.normal(size=rows.shape))
    assert not grades.fidelity.above(0)
    assert (grades.identity.value, grades.separability.value) == (0, 1)
    assert grades.small_changes.below(0.5) and grades.new_seed.below(0.5)
    assert grades.represented.below(0.3)


def test_one_explanation_for_everyone_fails_separability(known):
    fits = known(linear)
    grades = set_trial(subject_of(fits)).grade(lambda rows, _: np.ones(rows.shape))
    assert (grades.identity.value, grades.separability.value) == (1, 0)
