from itertools import permutations

import numpy as np
import pytest
from explanations.known_models import clinic, fitted

from benchmarks.conditional_shapley import Case, measure
from reportgen.engine.analyses.dependence import weigh_dependence
from reportgen.engine.explain.conditional import _share_out, choose_coalitions


def by_bmi(table):
    return 0.02 * table.bmi - 0.3 + 0.0005 * table.age


def test_the_regression_gives_the_shapley_values_of_brute_force():
    random = np.random.default_rng(0)
    coalitions, kernel = choose_coalitions(5, random)
    worths = random.normal(size=len(coalitions))
    game = {frozenset(np.flatnonzero(c)): w for c, w in zip(coalitions, worths, strict=True)}
    gains = np.zeros(5)
    for order in permutations(range(5)):
        steps = [game.get(frozenset(order[:size]), 0) for size in range(6)]
        gains[list(order)] += np.diff(steps) / 120
    assert _share_out(coalitions, kernel, worths[:, None])[0] == pytest.approx(gains)


def test_the_exact_values_match_the_closed_form_for_two_features():
    case, rows = Case("", 2, 0.8), np.array([[1.0, -2.0]])
    (a, b), (x, y) = case.coefficients, rows[0]
    first = a * x + 0.8 * (b * x - a * y) / 2
    assert case.exact(rows)[0] == pytest.approx([first, a * x + b * y - first])


@pytest.mark.parametrize(
    ("case", "seeds", "most"),
    [
        (Case("correlated", 5, 0.8), 1, 1 / 3),
        (Case("independent", 5, 0), 2, 1.3),
        (Case("mixed types", 5, 0, gap=2, labelled=True), 1, 1 / 3),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_the_error_against_ordinary_shap(case, seeds, most):
    ordinary, weighted, _ = np.mean([measure(case, seed) for seed in range(seeds)], axis=0)
    assert weighted <= most * ordinary


def test_an_unused_stand_in_gains_credit_among_35_mixed_features(open_study):
    table, random = clinic(by_bmi, 600), np.random.default_rng(1)
    for number in range(28):
        table[f"extra {number}"] = random.choice([0, 1] if number % 2 else range(50), 600)
    dependence = weigh_dependence(open_study(table, fitted(by_bmi, table)))
    features = {feature.name: feature for feature in dependence.features}
    assert len(features) == 35
    assert features["waist"].independent == 0
    assert features["waist"].conditional > 0.5 * features["bmi"].conditional
    assert [feature.name for feature in dependence.risers] == ["waist"]
    assert features["luck"].conditional == 0


def test_generated_rows_are_implausible_only_where_features_go_together(open_study):
    def share(columns):
        table = clinic(by_bmi, 600)[["age", "bmi", *columns, "event"]]
        return weigh_dependence(open_study(table, fitted(by_bmi, table))).implausible

    assert share(["luck"]).value < 0.1
    assert share(["waist", "smoker", "years"]).above(0.25)
