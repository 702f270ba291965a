import numpy as np
import pandas as pd
import pytest

from reportgen.errors import InputError

MEASURES = [f"{1 + step / 7:.2f}" for step in range(59)]


@pytest.mark.parametrize("cell", ["", "?", "NA", "n/a", ".", "NULL", "#DIV/0!", " \t?"])
def test_missing_marks(column, cell):
    feature, values, review = column([cell, *MEASURES])
    assert (feature.kind, np.isnan(values).sum(), review.repairs) == ("numeric", 1, ())


@pytest.mark.parametrize(
    ("cell", "value", "action"),
    [
        ("<0.1", 0.1, "limit_as_value"),
        ("≥ 90", 90, "limit_as_value"),
        ("1.99.", 1.99, "typo_mended"),
        ("2,5", 2.5, "typo_mended"),
        ("haemolysed", np.nan, "unreadable_as_missing"),
        ("6 months", np.nan, "unreadable_as_missing"),
        ("inf", np.nan, "unreadable_as_missing"),
    ],
)
def test_an_odd_cell_leaves_a_column_numeric_and_is_counted(column, cell, value, action):
    feature, values, review = column([cell, *MEASURES])
    assert feature.kind == "numeric"
    np.testing.assert_equal(values[0], value)
    assert [(one.action, one.cells) for one in review.repairs] == [(action, 1)]


def test_a_unit_in_every_cell_becomes_the_unit(column):
    feature, values, _ = column(["−1.5 kg", "2 kg", "1 200kg"])
    assert (feature.unit, values[:3].tolist()) == ("kg", [-1.5, 2, 1200])


@pytest.mark.parametrize(("mark", "value"), [(".", 1234), (",", 1.234)])
def test_an_ambiguous_comma_needs_the_decimal_key(read, clinic, mark, value):
    text = clinic.assign(crp=["1,234", "2,500", "900"] * 20).to_csv(index=False)
    with pytest.raises(InputError, match=r"'crp'.*decimal ="):
        read(text)
    assert read(text, table={"decimal": mark}).values[0, 2] == value
    assert len(read(text, ignore=["crp"]).features) == 5


def test_many_words_among_numbers_need_a_kind(column):
    cells = ["clotted"] * 15 + MEASURES[:45]
    with pytest.raises(InputError, match=r"'clotted'.*\[features.extra\]"):
        column(cells)
    assert np.isnan(column(cells, features={"extra": {"kind": "numeric"}})[1]).sum() == 15


@pytest.mark.parametrize(
    ("cells", "kind", "levels", "raw_levels"),
    [
        (["1.0", "0"], "binary", ("No", "Yes"), (0, 1)),
        (["TRUE", "false", ""], "binary", ("No", "Yes"), (False, True)),
        (["yes", "yes", "YES ", "no"], "binary", ("No", "Yes"), ("no", "yes")),
        (["2", "1"], "binary", ("1", "2"), (1, 2)),
        (["10 mg", "5 mg"], "binary", ("5 mg", "10 mg"), ("5 mg", "10 mg")),
        (["M", "M", "m.", "F", "F", "Ｆ"], "binary", ("F", "M"), ("F", "M")),
        (["T10", "None", "t2"], "categorical", ("None", "t2", "T10"), ("None", "t2", "T10")),
        (["<1", "2", ">2"], "categorical", ("2", "<1", ">2"), ("2", "<1", ">2")),
    ],
)
def test_levels(column, cells, kind, levels, raw_levels):
    feature, _, _ = column(cells)
    assert (feature.kind, feature.levels) == (kind, levels)
    assert repr(feature.raw_levels) == repr(raw_levels)


def test_a_frame_keeps_its_own_types_as_raw_levels(read, clinic):
    cohort = read(clinic.assign(a=["0", "1"] * 30, b=pd.array([True, False, None] * 20)))
    assert repr([one.raw_levels for one in cohort.features[-2:]]) == "[('0', '1'), (False, True)]"


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("admission_type_id", [1, 2, 3], "categorical"),
        ("days in ward", [1, 2, 3], "numeric"),
        ("diagnosis", [*range(400, 425), "V45", "V57", "E888"], "categorical"),
    ],
)
def test_codes_are_categories(column, name, cells, kind):
    assert column(cells, name)[0].kind == kind


def test_numbers_held_as_categories_or_text_stay_so_for_a_fitted_model(read, clinic):
    table = clinic.assign(a=pd.Categorical([1, 2, 3] * 20), b=["1", "2", "3"] * 20)
    assert [one.kind for one in read(table).features[-2:]] == ["categorical", "numeric"]
    features = read(table, inputs=["a", "b"]).features
    assert [one.raw_levels for one in features] == [(1, 2, 3), ("1", "2", "3")]


def test_row_order_does_not_change_the_codes(read, clinic):
    forward, backward = read(clinic), read(clinic[::-1])
    assert forward.features == backward.features
    np.testing.assert_array_equal(forward.values, backward.values[::-1])


@pytest.mark.parametrize(
    ("name", "cells", "kind", "count"),
    [
        ("assay", [0, 0, *range(200, 258, 2)], "zeros_for_missing", 4),
        ("score", [999, *range(10, 39)], "impossible_values", 2),
        ("Age (years)", [212, *range(40, 69)], "impossible_values", 2),
        ("discharge_ward", ["a", "b", "c"], "follow_up_name", None),
    ],
)
def test_suspicions(column, name, cells, kind, count):
    found = column(cells, name)[2].suspicions
    assert [(one.column, one.kind, one.cells) for one in found] == [(name, kind, count)]


def test_study_keys_answer_suspicions(column):
    options = {"missing": [0], "known_beforehand": True}
    name = "discharge chol"
    _, values, review = column([0, *range(200, 229)], name, features={name: options})
    assert (np.isnan(values).sum(), review.suspicions) == (2, ())


def test_a_word_listed_as_missing_leaves_zeros_alone(column):
    _, values, _ = column(["no", 0, 1, 2], features={"extra": {"missing": ["no"]}})
    np.testing.assert_equal(values[:4], [np.nan, 0, 1, 2])


def test_counts_that_start_at_zero_are_not_suspected(column):
    assert column([0, 0, 0, *range(27, 0, -1)])[2].suspicions == ()


@pytest.mark.parametrize(
    "cells",
    [
        ["2021-03-14", "2021-04-02T10:30:00Z"],
        ["14/03/2021", "02/04/2021 10:30"],
        ["3/14/21", "4/2/21"],
        ["14-Mar-2021", "April 2, 2021"],
        [20210314, 20210402],
        [44269, 44288],
        pd.to_datetime(["2021-03-14", "2021-04-02"]).tolist(),
    ],
)
def test_dates(read, clinic, cells):
    dates = read(clinic.assign(seen=cells * 30), date="seen").date
    assert dates[:2].astype(str).tolist() == ["2021-03-14", "2021-04-02"]


def test_day_against_month_needs_the_order(read, clinic):
    table = clinic.assign(seen=["01/02/2021", "03/04/2021"] * 30)
    with pytest.raises(InputError, match=r"'seen'.*date_order"):
        read(table, date="seen")
    dates = read(table, date="seen", table={"date_order": "day_first"}).date
    assert str(dates[0]) == "2021-02-01"
