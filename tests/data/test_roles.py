import numpy as np
import pandas as pd
import pytest

from reportgen.data.load import load_patients
from reportgen.errors import InputError

ROWS = range(60)


def reasons(cohort):
    return {one.column: one.reason for one in cohort.review.left_out}


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("MRN", [row * 37 for row in ROWS], "identifier"),
        ("ref", [f"AB{row}" for row in ROWS], "identifier"),
        ("ref", [4_000_000_001 + 977 * row for row in ROWS], "identifier"),
        ("Surname", ["Ames", "Bose", "Cole"] * 20, "identifier"),
        ("n", list(ROWS), "row_number"),
        ("notes", [f"Seen again after {row} days" for row in ROWS], "free_text"),
        ("seen", ["01/02/2021", "03/04/2021"] * 30, "date"),
        ("arm", ["A", "a "] * 30, "constant"),
        ("spare", [None] * 60, "empty"),
    ],
)
def test_what_is_no_predictor_unless_kept(read, clinic, name, cells, reason):
    table = clinic.assign(**{name: cells})
    assert reasons(read(table)) == {name: reason}
    assert read(table, keep=[name]).features[-1].name == name


def test_the_review_holds_no_cell_and_no_folder(read, clinic, tmp_path):
    table = clinic.assign(name=[f"Marker{row}" for row in ROWS], crp=["Marker", *clinic.crp[1:]])
    review = read(table.to_csv(index=False)).review.model_dump_json()
    assert "Marker" not in review
    assert tmp_path.name not in review


def test_names_in_the_study_are_respelt(read, clinic):
    study = read(
        clinic,
        outcome={"column": " EVENT"},
        ignore=["CRP"],
        features={"Age ": {"label": "Years"}},
        groups={"history": {"features": ["SEX"]}},
        expectations=[{"feature": "AGE", "outranks": "Smoker"}],
    ).study
    assert (study.outcome.column, study.ignore, [*study.features]) == ("event", ("crp",), ["age"])
    assert (study.groups["history"].features, study.expectations[0].outranks) == (
        ("sex",),
        "smoker",
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"ignore": ["smokr"]}, "Did you mean 'smoker'"),
        ({"ignore": ["age"], "expectations": [{"feature": "age", "top": 1}]}, "not a predictor"),
        ({"ignore": ["age"], "keep": ["age"]}, "both in keep and in ignore"),
        ({"site": "event"}, "is the outcome"),
        ({"inputs": ["platelet"]}, "does not match the columns.*'platelets'"),
        ({"validation": {"existing_score": "unit"}}, "numbers or yes/no"),
        ({"features": {"unit": {"kind": "binary"}}}, "not binary"),
        ({"outcome": {"column": "unit"}}, r"--positive.*'None' \(\d+\)"),
        ({"positive": [2]}, "never has the positive label '2'"),
        ({"positive": [0, 1]}, "leaves one class"),
    ],
)
def test_bad_studies_are_refused(read, clinic, keys, message):
    with pytest.raises(InputError, match=message):
        read(clinic, **keys)


def test_a_frames_fingerprint_follows_its_cells(read, clinic):
    tables = (clinic, clinic.copy(), clinic.assign(age=clinic.age + 1))
    first, same, other = (read(table).review.sources[0].sha256 for table in tables)
    assert first == same != other


def test_one_class_is_refused(read, clinic):
    with pytest.raises(InputError, match="only one class"):
        read(clinic.assign(event=0))


def test_several_labels_are_positive_and_rows_without_one_are_counted(read, clinic):
    table = clinic.assign(event=["mild", "Severe ", "none", "?", "unknown", "severe"] * 10)
    cohort = read(table, positive=["MILD", "severe"])
    assert (len(cohort.outcome), cohort.outcome.sum()) == (40, 30)
    assert cohort.review.sources[0].rows_without_outcome == 20


def test_a_models_inputs_are_the_features_in_order(read, clinic):
    cohort = read(clinic.assign(flat=5, spare=np.nan), inputs=["SPARE", "crp", "Flat"])
    assert [feature.name for feature in cohort.features] == ["spare", "crp", "flat"]
    assert set(reasons(cohort).values()) == {"not_in_model"}
    assert [one.feature.name for one in cohort.subgroups] == ["sex", "age"]


def test_a_column_of_risks_needs_no_predictors(read, clinic):
    keys = {"model": {"risk_column": "risk"}}
    cohort = read(clinic[["event"]].assign(risk=["20%", "50 %", "", "1%"] * 15), **keys)
    assert (cohort.values.shape, cohort.given_risk[:2].tolist()) == ((45, 0), [0.2, 0.5])
    assert cohort.review.sources[0].rows_without_risk == 15
    with pytest.raises(InputError, match="percentages"):
        read(clinic.assign(risk=clinic.age), **keys)


def test_site_and_score_are_not_features(read, clinic):
    cohort = read(clinic.assign(at=[0, 1] * 30), site="at", validation={"existing_score": "smoker"})
    assert reasons(cohort) == {"smoker": "score", "at": "site"}
    assert (cohort.site.feature.kind, cohort.site.feature.levels) == ("categorical", ("0", "1"))
    assert cohort.existing_score.values.tolist() == (clinic.smoker == "yes").tolist()


def test_new_patients_are_coded_as_the_cohort(read, clinic, tmp_path):
    cohort = read(clinic)
    np.testing.assert_array_equal(load_patients(clinic, cohort)[0], cohort.values)
    path = tmp_path / "new.csv"
    path.write_text("Patient ID;unit;AGE;sex;crp;platelets;smoker\nP7;Dental;50;male;1,5;;TRUE\n")
    values, names = load_patients(path, cohort)
    np.testing.assert_array_equal(values, [[50, 1, 1.5, np.nan, 1, 3]])
    assert (names, load_patients(clinic[:2], cohort)[1]) == (("P7",), ("Row 1", "Row 2"))


def test_new_patients_with_faults_are_refused(read, clinic):
    with pytest.raises(InputError, match="lacks the predictor 'crp'"):
        load_patients(clinic.drop(columns="crp"), read(clinic))
    with pytest.raises(InputError, match="takes numbers, not 'high'"):
        load_patients(clinic.assign(crp="high"), read(clinic))


def test_two_tables_share_their_level_codes(read, clinic):
    second = clinic[clinic.unit == "None"].rename(columns=str.upper).iloc[:, ::-1]
    cohort = read(clinic, second.assign(SMOKER=second.SMOKER == "yes"))
    expected = cohort.values[:60][clinic.unit == "None"]
    np.testing.assert_array_equal(cohort.values[cohort.in_second_table], expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(columns="crp"), "lacks the predictor 'crp'"),
        (lambda t: t.drop(columns="event"), "lacks the outcome"),
        (lambda t: t.assign(sex=pd.factorize(t.sex)[0]), "code 'sex' with different values"),
    ],
)
def test_a_second_table_that_does_not_match_is_refused(read, clinic, change, message):
    with pytest.raises(InputError, match=message):
        read(clinic, change(clinic))
