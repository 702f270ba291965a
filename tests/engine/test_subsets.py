from itertools import permutations

import numpy as np
import pytest
from cohorts import CLINICS, QUICK, clinic_table

import reportgen
from reportgen.engine.analyses.pathway import lowest_kept
from reportgen.engine.combinations import frontier, sampled_plan
from reportgen.progress import Progress

GOALS = {"goals": {"auroc": {"min": 0.7}}}


@pytest.fixture(scope="module")
def results():
    study = CLINICS | QUICK | GOALS
    return reportgen.build(
        clinic_table(2000),
        "event",
        "logistic",
        study=study,
        only="settings,subsets,pathway",
        jobs=1,
    ).results


def test_worth_is_the_mean_gain_over_all_orders(results):
    value = {frozenset(c.groups): c.performance.auroc.value for c in results.subsets.combinations}
    value[frozenset()] = 0.5
    assert len(value) == 8
    for test in results.subsets.tests:
        before = [
            frozenset(order[: order.index(test.name)]) for order in permutations(CLINICS["groups"])
        ]
        gains = [value[tests | {test.name}] - value[tests] for tests in before]
        assert test.worth.value == pytest.approx(np.mean(gains), abs=1e-6)


def test_each_setting_gets_the_cheapest_combination_and_the_next_test(results):
    advice = [(a.cheapest, a.next_test) for a in results.subsets.advice]
    assert advice == [(None, "bloods"), (("bloods",), "scan"), (("bloods",), None)]


def test_a_setting_and_its_combination_agree(results):
    by_groups = {row.groups: row for row in results.subsets.combinations}
    for fit in results.settings.settings:
        row = by_groups[fit.groups]
        assert (row.performance.auroc, row.goals, row.cost) == (
            fit.performance.auroc,
            fit.goals.status,
            fit.cost,
        )


def test_the_pathway_accounts_for_every_patient(results):
    pathway, rate = results.pathway, results.cohort.events / results.cohort.rows
    home, practice, hospital = pathway.levels
    assert (home.seen.value, practice.seen, hospital.seen) == (1, home.referred, practice.referred)
    assert sum(level.missed.value for level in pathway.levels) == pytest.approx(
        rate * (1 - pathway.sensitivity.value)
    )
    assert pathway.cost_saved.value == pytest.approx(
        10 * (1 - practice.seen.value) + 50 * (1 - hospital.seen.value)
    )
    assert home.missed.value / rate == pytest.approx(0.05, abs=0.02)


def test_a_referral_threshold_keeps_the_promised_share_of_new_cases():
    random = np.random.default_rng(0)
    kept = [1 - lowest_kept(random.random(39), 0.95) for _ in range(3000)]
    assert np.mean(kept) == pytest.approx(0.95, abs=0.003)
    assert lowest_kept(random.random(10), 0.95) == 0


def test_twin_tests_stand_in_for_each_other():
    table = clinic_table(1500)
    table["twin"] = table.marker + np.random.default_rng(0).normal(0, 0.1, 1500)
    groups = {name: {"features": [name]} for name in ("marker", "twin", "sodium")}
    subsets = reportgen.build(
        table, "event", "logistic", study=QUICK | {"groups": groups}, only="subsets", jobs=1
    ).results.subsets
    assert [(pair.first, pair.second) for pair in subsets.stand_ins] == [("marker", "twin")]
    assert not subsets.has_costs


def test_past_the_budget_it_searches():
    def sweep(budget):
        study = QUICK | {"subsets": {"top": 6, "budget": budget}}
        return reportgen.build(
            clinic_table(), "event", study=study, only="subsets", jobs=1
        ).results.subsets

    exact, searched = sweep(63), sweep(40)
    assert exact.exhaustive
    assert (len(searched.combinations), searched.possible) == (40, 63)
    assert sum(t.worth.value for t in searched.tests) == pytest.approx(
        sum(t.worth.value for t in exact.tests)
    )
    assert searched.tests[0].worth.low < exact.tests[0].worth.value < searched.tests[0].worth.high


def test_without_groups_the_sweep_runs_only_on_request():
    class Listener(Progress):
        def say(self, message):
            raise InterruptedError(message)

    table = clinic_table(200).assign(
        **{f"x{i}": np.random.default_rng(i).normal(size=200) for i in range(6)}
    )
    requested = reportgen.build(table, "event", study=QUICK, only="subsets", jobs=1).results.subsets
    assert [len(test.features) for test in requested.tests] == [1, 1, 1, 1, 1, 7]
    with pytest.raises(
        InterruptedError, match=r"About 20,475 fits to go, roughly \d+ (seconds|minutes)"
    ):
        reportgen.build(
            table,
            "event",
            study=QUICK | {"subsets": {"top": 12}},
            only="subsets",
            jobs=1,
            progress=Listener(),
        )


def test_sampled_orders_give_an_additive_game_exactly():
    worth = np.arange(9.0)
    plan = sampled_plan(9, 60, np.random.default_rng(0))
    shares = sum(
        weights * sum(worth[t] for t in range(9) if mask >> t & 1)
        for mask, weights in plan.weights.items()
    )
    assert shares == pytest.approx(worth)


def test_the_frontier_drops_what_costs_more_for_no_gain():
    assert frontier({1: 1, 2: 5, 3: 6, 4: 5}, {1: 0.6, 2: 0.8, 3: 0.8, 4: 0.7}) == [1, 2]
