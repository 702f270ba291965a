import numpy as np
import pandas as pd
import pytest
from cohorts import QUICK, clinic_table, status

import reportgen
from reportgen.findings.rules import RULES
from reportgen.render.selections import judged_groups

EASY = {"goals": {"sensitivity": {"min": 0.6}, "specificity": {"min": 0.6}}}


def build(table, study=None, only="sample_size", **options):
    return reportgen.build(
        table, "event", study=QUICK | (study or {}), only=only, jobs=1, **options
    ).results


def with_risks(rows=4000):
    random = np.random.default_rng(0)
    risk = random.beta(0.8, 2.4, rows)
    sex, age = random.choice(["female", "male"], rows), random.integers(30, 80, rows)
    return pd.DataFrame({"risk": risk, "sex": sex, "age": age, "event": random.random(rows) < risk})


@pytest.mark.parametrize(
    ("rows", "study", "verdict"),
    [
        (2000, EASY, "goals_met_internally"),
        (2000, {}, "no_goals_stated"),
        (200, EASY, "too_little_evidence"),
        (2000, {"goals": {"auroc": {"min": 0.86}}}, "too_little_evidence"),
        (2000, {"goals": {"sensitivity": {"min": 0.99}}}, "goals_missed"),
        (2000, EASY | {"model": {"threshold": 0.999}}, "no_net_benefit"),
    ],
)
def test_the_verdict(rows, study, verdict):
    assert build(clinic_table(rows), study, model="logistic").verdict.code == verdict


def test_a_separate_table_is_independent_evidence():
    results = build(
        clinic_table(2000), EASY, validation_data=clinic_table(1000, seed=1), only="shift"
    )
    assert results.verdict.code == "goals_met_on_independent_data"
    assert status(results, "population_shift") == "pass"


def test_an_older_population_is_a_shift():
    older = clinic_table(1000, seed=1).eval("age = age + 15")
    training = clinic_table(2000).query("age < 80")
    results = build(training, validation_data=older, only="shift")
    shift = results.shift.features[0]
    expected = (older.age.mean() - training.age.mean()) / np.sqrt(
        (older.age.var() + training.age.var()) / 2
    )
    assert (shift.name, shift.outside) == ("age", (older.age >= 80).sum())
    assert shift.difference == pytest.approx(expected, abs=0.05)
    assert status(results, "population_shift") == "warn"


@pytest.mark.parametrize(
    "leak",
    [
        lambda t, noise: t.event + 0.2 * noise,
        lambda t, noise: np.where(t.event, noise / 10, np.sign(noise) * 3 + noise),
        lambda t, noise: np.where(t.event, noise, np.nan),
        lambda t, noise: (t.event == 1) & (noise > 0),
        lambda t, noise: t.event * noise.clip(0),
    ],
    ids=["in its order", "in its middle", "in its blanks", "in one value", "in a dose"],
)
def test_a_leak_fails_until_its_timing_is_confirmed(leak):
    table = clinic_table(1500)
    table["hint"] = leak(table, np.random.default_rng(0).normal(size=1500))
    assert build(table, EASY).verdict.code == "suspected_leak"
    confirmed = build(table, EASY | {"features": {"hint": {"known_beforehand": True}}})
    assert confirmed.verdict.code == "goals_met_internally"


@pytest.mark.parametrize(
    ("file", "outcome", "positive", "leak"),
    [("aSAH.csv", "outcome", "Poor", "gos6"), ("indo_rct_pep.dta", "outcome", "yes", "mspep")],
)
def test_known_leaks_are_caught(public_tables, file, outcome, positive, leak):
    results = reportgen.build(
        public_tables / file, outcome, positive=positive, only="cohort", jobs=1
    ).results
    assert results.verdict.code == "suspected_leak"
    assert results.findings[0].subjects == (leak,)


def test_copied_cases_fail():
    table = clinic_table()
    results = build(pd.concat([table, *[table[table.event == 1]] * 2], ignore_index=True))
    assert results.verdict.because == ("earlier_oversampling",)
    assert results.performance.auroc.value < 0.88


def test_without_a_threshold_no_goal_is_judged_on_one():
    results = build(with_risks(), EASY, risk_column="risk")
    assert {check.status for check in results.goals.checks} == {"not_judged"}
    assert results.verdict.code == "too_little_evidence"


def test_calibration():
    table = with_risks()
    assert status(build(table, risk_column="risk"), "miscalibration") == "pass"
    assert (
        status(build(table.eval("risk = risk ** 0.5"), risk_column="risk"), "miscalibration")
        == "fail"
    )


def test_a_subgroup_gap_needs_support():
    table = with_risks()
    fair = build(table, risk_column="risk", only="subgroups")
    assert status(fair, "subgroup_gap") == "pass"
    men = table.sex == "male"
    table.loc[men, "risk"] = np.random.default_rng(1).permutation(table.risk[men])
    results = build(table, risk_column="risk", threshold=0.25, only="subgroups")
    by_sex = next(b for b in results.subgroups.breakdowns if b.column == "sex")
    found = (table.risk >= 0.25)[men & table.event].mean()
    assert by_sex.groups[1].performance["sensitivity"].value == pytest.approx(found, abs=0.005)
    assert {"auroc", "sensitivity"} <= {gap.metric for gap in by_sex.gaps}
    assert status(results, "subgroup_gap") == "warn"


def test_a_gap_too_small_to_act_on_is_not_named():
    table = with_risks(200_000).drop(columns="age")
    table.loc[(table.sex == "male") & (table.index % 60 == 0), "risk"] *= 0.01
    results = build(table, risk_column="risk", threshold=0.02, only="subgroups")
    women, men = (g.performance["sensitivity"] for g in results.subgroups.breakdowns[0].groups)
    assert men.high < women.low
    assert status(results, "subgroup_gap") == "pass"


def test_the_widest_gap_comes_first_and_is_never_cut_from_the_clinicians_table():
    table = with_risks(20_000)
    table["Race"] = np.random.default_rng(1).choice(list("abcdefgh"), len(table))
    table.loc[table.sex == "male", "risk"] *= 0.9
    table.loc[table.Race == "h", "risk"] *= 0.5
    results = build(table, risk_column="risk", threshold=0.25, only="subgroups")
    assert next(f for f in results.findings if f.code == "subgroup_gap").subjects[0] == "Race"
    assert [group.level for _, group in judged_groups(results, 2)] == ["male", "h"]


def test_a_rival_to_given_risks_may_not_use_follow_up_data():
    table = with_risks()
    table["died"] = table.event ^ (table.index % 20 == 0)
    rivals = build(table, risk_column="risk", only="comparators").comparators.rivals
    assert len(rivals) == 2
    assert all(rival.auroc.value < 0.55 for rival in rivals)


def test_small_subgroups_are_too_few_to_judge():
    assert (
        status(build(with_risks(50), risk_column="risk", only="subgroups"), "subgroup_gap")
        == "skipped"
    )


def test_missing_values_that_depend_on_the_outcome_are_noticed():
    table = clinic_table()
    table.loc[(table.event == 1) & (table.index % 3 == 0), "age"] = np.nan
    features = {f.name: f for f in build(table, only="characteristics").characteristics.features}
    assert (
        features["age"].missing_depends_on_outcome,
        features["sodium"].missing_depends_on_outcome,
    ) == (True, False)
    assert features["marker"].among_events.median == pytest.approx(
        table.marker[table.event == 1].median(), abs=0.006
    )


def test_every_finding_is_documented(root):
    page = (root / "docs" / "findings.md").read_text(encoding="utf-8")
    assert [rule.__name__ for rule in RULES if f"`{rule.__name__}`" not in page] == []


def test_a_small_group_that_is_failed_is_named_and_fails():
    table = with_risks()
    few = table.index[table.event][:14].union(table.index[~table.event][:200])
    table["sex"] = np.where(table.index.isin(few), "female", "male")
    table.loc[few, "risk"] /= 10
    results = build(table, EASY, risk_column="risk", threshold=0.25, only="subgroups")
    gap = next(b for b in results.subgroups.breakdowns if b.column == "sex").gaps[0]
    assert (gap.level, gap.metric, gap.is_worse) == ("female", "sensitivity", True)
    assert status(results, "subgroup_gap") == "fail"
    assert "but a check fails" in reportgen.Dossier(results).summary


def test_a_model_that_only_tells_sites_apart_does_not_beat_chance():
    random = np.random.default_rng(1)
    site = random.integers(0, 6, 3000)
    table = pd.DataFrame({"site": site, "x": (site + random.normal(0, 0.3, 3000)).round(3)})
    table["event"] = random.random(3000) < 0.05 + 0.13 * site
    results = build(table, {"site": "site"}, model="logistic")
    assert results.performance.auroc.above(0.65)
    assert results.within_site_auroc.value == pytest.approx(0.5, abs=0.03)
    assert results.verdict.code == "not_shown_to_beat_chance"


def test_many_visits_are_not_many_patients():
    table = with_risks(60).rename_axis("patient").reset_index()
    visits = pd.concat([table] * 30, ignore_index=True)
    visits["risk"] *= np.random.default_rng(0).uniform(0.9, 1, len(visits))
    visits["illness"] = np.where(visits.patient == 0, "Fabry", "Usual")
    only = "subgroups,characteristics"
    results = build(visits, {"patient_id": "patient"}, risk_column="risk", only=only)
    assert "Fabry" not in results.model_dump_json()
    assert results.cohort.patients_with_event == table.event.sum()
    assert (status(results, "too_few_events"), status(results, "subgroup_gap")) == (
        "fail",
        "skipped",
    )


def test_the_strongest_rival_comes_first():
    table = with_risks().eval("score = risk")
    table["risk"] = np.random.default_rng(1).permutation(table.risk)
    results = build(
        table, {"validation": {"existing_score": "score"}}, risk_column="risk", only="comparators"
    )
    assert (
        next(f for f in results.findings if f.code == "no_gain_over_rival").subjects[0]
        == "existing_score"
    )
