"""Patients who recur, copied rows and earlier over-sampling."""

import numpy as np
import pandas as pd
import pytest

from reportgen.data.identity import linked


def hospital(seed, rows=300):
    random = np.random.default_rng(seed)
    labs = {f"lab {name}": random.normal(50, 10, rows).round(2) for name in "abcd"}
    traits = {"age": random.integers(20, 90, rows), "sex": random.choice(["F", "M"], rows)}
    return pd.DataFrame(traits | labs | {"event": random.random(rows) < 0.2})


def test_a_recurring_patient_id_groups_rows(read):
    first = hospital(0).assign(patient_no=range(300))
    table = pd.concat([first, hospital(1).assign(**first[["patient_no", "age", "sex"]])])
    for cohort in (read(table), read(table, ignore=["patient_no"])):
        assert (cohort.review.patient_column, cohort.review.patient_column_guessed) == (
            "patient_no",
            True,
        )
        assert cohort.patient.tolist() == cohort.cluster.tolist() == [*range(300)] * 2
    assert read(table, keep=["patient_no"]).review.patient_column is None


@pytest.mark.parametrize("keys", [{}, {"patient_id": "id"}])
def test_ids_that_two_hospitals_both_counted_are_not_shared_patients(read, keys):
    cohort = read(hospital(0).assign(id=range(300)), hospital(1).assign(id=range(300)), **keys)
    assert (cohort.review.rows_in_both_tables, cohort.patient.max()) == (0, 599)


def test_ids_that_restart_within_a_table_are_not_patients(read):
    assert read(hospital(0).assign(id=[*range(100)] * 3)).review.patient_column is None


def test_patients_and_rows_in_both_tables_are_counted(read):
    first, second = hospital(0).assign(id=range(300)), hospital(1).assign(id=range(300, 600))
    second.loc[:19, ["id", "age", "sex"]] = first.loc[:19, ["id", "age", "sex"]]
    second = pd.concat([second, first[100:105].assign(id=range(900, 905))])
    assert read(first, second).review.rows_in_both_tables == 25


def test_copies_of_cases_stay_together(read):
    table = hospital(0)
    cases = table[table.event]
    cohort = read(pd.concat([table, cases, cases]))
    assert cohort.review.earlier_oversampling == "copies"
    assert cohort.review.copied_rows == 2 * len(cases)
    assert cohort.cluster[300:].tolist() == cases.index.tolist() * 2


def test_a_few_duplicates_are_not_oversampling(read):
    review = read(pd.concat([hospital(0), hospital(0)[:30]])).review
    assert (review.copied_rows, review.earlier_oversampling) == (30, None)


@pytest.mark.parametrize("decimals", [2, 12])
def test_rows_between_neighbours_are_interpolation(read, decimals):
    table = hospital(0).drop(columns="sex")
    cases, random = table[table.event].to_numpy(float), np.random.default_rng(0)
    starts = cases[random.integers(len(cases), size=180)]
    nearest = np.linalg.norm(starts[:, None] - cases, axis=2).argsort(axis=1)
    ends = cases[nearest[np.arange(180), random.integers(1, 6, 180)]]
    made = pd.DataFrame(starts + random.random((180, 1)) * (ends - starts), columns=table.columns)
    table = pd.concat([table.astype(float), made.round(decimals)])
    assert read(table).review.earlier_oversampling == "interpolation"


@pytest.mark.parametrize("rows", [100, 300, 5000])
@pytest.mark.parametrize("scales", [2, 6])
def test_plain_tables_raise_no_alarm(read, rows, scales):
    random = np.random.default_rng(rows)
    illness, age = random.normal(size=rows), random.integers(20, 80, rows)
    answers = {
        f"q{at}": (illness + random.normal(size=rows)).round().clip(0, 3) for at in range(scales)
    }
    table = pd.DataFrame(answers | {"age": age, "squared": age**2, "log": np.log(age)})
    review = read(table.assign(event=illness > 1)).review
    assert (review.copied_rows, review.earlier_oversampling) == (0, None)


def test_groups_are_linked_through_each_other():
    patients, copies = np.array([0, 0, 1, 1, 2, 3]), np.array([0, 1, 1, 3, 4, 3])
    assert linked(patients, copies).tolist() == [0, 0, 0, 0, 1, 0]
