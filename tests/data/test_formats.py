import gzip
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from reportgen.data import limits
from reportgen.errors import InputError


def csv(frame, **options):
    return frame.to_csv(index=False, **options)


def below_header(text, line):
    return text.replace("\n", f"\n{line}\n", 1)


def assert_same(cohort, clean):
    def shape(one):
        return [(f.name.lower(), f.kind, [*map(str.lower, f.levels)]) for f in one.features]

    assert shape(cohort) == shape(clean)
    np.testing.assert_array_equal(cohort.values, clean.values)
    np.testing.assert_array_equal(cohort.outcome, clean.outcome)
    assert cohort.review.sources[0].rows_read == len(clean.outcome)


FORMS = {
    "plain": csv,
    "tabs": lambda t: csv(t, sep="\t"),
    "decimal commas": lambda t: csv(t, sep=";", decimal=","),
    "quoted decimal commas": lambda t: csv(t, decimal=","),
    "thousands": lambda t: csv(t.assign(platelets=t.platelets.map("{:,}".format))),
    "thousands points": lambda t: csv(
        t.assign(platelets=[f"{n:,}".replace(",", ".") for n in t.platelets]), sep=";", decimal=","
    ),
    "byte-order mark": lambda t: csv(t).encode("utf-8-sig"),
    "utf-16": lambda t: csv(t, sep="\t").encode("utf-16"),
    "windows-1252": lambda t: csv(t).encode("cp1252"),
    "carriage returns": lambda t: csv(t, lineterminator="\r"),
    "gzip": lambda t: gzip.compress(csv(t).encode()),
    "titles": lambda t: "Clinic export,,,,,,\nMade by,Someone\n\n" + csv(t),
    "group headings": lambda t: "Patient,,Blood,,History,,Result\n" + csv(t),
    "units row": lambda t: below_header(csv(t), "years,,mg/L,/µL,,,"),
    "blank rows": lambda t: below_header(csv(t), ",,,,,,\n  ") + "\n\n",
    "empty trailing columns": lambda t: csv(t, lineterminator="\n").replace("\n", ",,\n"),
    "totals": lambda t: csv(t) + "Total,,300,99999,,,20\nSource: the clinic\n",
    "row numbers": lambda t: t.to_csv(),
    "row names from R": lambda t: t.to_csv(index_label=False),
    "joined files": lambda t: csv(t[:30]) + csv(t[30:]),
    "shouted": lambda t: csv(t).upper().replace(",", " ,\t"),
}


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_give_the_clean_figures(read, clinic, form):
    assert_same(read(FORMS[form](clinic)), read(clinic))


WRITERS = {
    "xlsx": lambda table, path: table.to_excel(path, index=False, startrow=2, startcol=1),
    "parquet": pd.DataFrame.to_parquet,
    "dta": pyreadstat.write_dta,
    "sav": pyreadstat.write_sav,
    "xpt": pyreadstat.write_xport,
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_other_formats_give_the_clean_figures(read, clinic, tmp_path, suffix):
    WRITERS[suffix](clinic, path := tmp_path / f"table.{suffix}")
    assert_same(read(path), read(clinic))


@pytest.mark.parametrize("suffix", WRITERS)
def test_truncated_files_are_refused(read, clinic, tmp_path, suffix):
    WRITERS[suffix](clinic, path := tmp_path / f"table.{suffix}")
    path.write_bytes(path.read_bytes()[:-900])
    with pytest.raises(InputError, match="truncated"):
        read(path)


def test_value_labels_win_over_codes(read, clinic, tmp_path):
    coded = clinic.assign(event=2 - clinic.event, age=clinic.age.mask(clinic.index < 3, 999))
    pyreadstat.write_sav(
        coded,
        path := tmp_path / "table.sav",
        column_labels={"crp": "C-reactive protein"},
        variable_value_labels={"event": {1: "yes", 2: "no"}, "age": {999: "Unknown"}},
    )
    cohort = read(path)
    assert cohort.outcome.tolist() == (clinic.event == 1).tolist()
    assert cohort.features[2].label == "C-reactive protein"
    assert np.isnan(cohort.values[:, 0]).sum() == 3


def test_one_of_several_sheets_must_be_named(read, clinic, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        clinic[:30].to_excel(book, sheet_name="Pilot")
        clinic.to_excel(book, sheet_name="Main study")
    with pytest.raises(InputError, match="'Pilot', 'Main study'"):
        read(path)
    with pytest.raises(InputError, match="Did you mean 'Pilot'"):
        read(path, sheet="pilots")
    assert len(read(path, sheet="main  STUDY").outcome) == 60


FAULTS = {
    "is empty": lambda t: "",
    "no rows below": lambda t: csv(t[:0]),
    "binary": lambda t: bytes(range(256)) * 9,
    "seems truncated": lambda t: csv(t)[:-12],
    "truncated or damaged": lambda t: gzip.compress(csv(t).encode())[:-30],
    "quotation mark in row 2": lambda t: below_header(csv(t), '50,"Male,1,2,no,None,0'),
    "row 2 has 8 cells": lambda t: below_header(csv(t), "50,Male,1,5,2000,no,None,0"),
    "row 2 has 6 cells": lambda t: below_header(csv(t), "50,Male,2000,no,None,0"),
    "no column names": lambda t: csv(t, header=False),
    "duplicate_headers": lambda t: csv(t).replace("crp", "age"),
    "too small": lambda t: csv(t[:6]),
}


@pytest.mark.parametrize("message", FAULTS)
def test_bad_files_are_refused_with_the_cause(read, clinic, message):
    with pytest.raises(InputError, match=message):
        read(FAULTS[message](clinic))


def test_a_folder_or_a_missing_file_is_refused(read, tmp_path):
    with pytest.raises(InputError, match="not a file"):
        read(tmp_path)
    with pytest.raises(InputError, match="Cannot read"):
        read(tmp_path / "absent.csv")


def test_table_keys_settle_headers_and_encoding(read, clinic):
    text = "a,b,c,d,e,f,g\n" + csv(clinic).replace("age", "Возраст").replace("crp", "sex")
    keys = {"header_row": 2, "duplicate_headers": "number", "encoding": "cp1251"}
    cohort = read(text.encode("cp1251", "replace"), table=keys)
    assert [feature.name for feature in cohort.features[:3]] == ["Возраст", "sex", "sex (2)"]


def test_names_that_differ_only_by_case_stay_apart(read, clinic):
    cohort = read(csv(clinic.rename(columns={"crp": "b", "platelets": "B"})), ignore=["B"])
    assert cohort.values[:, cohort.positions(("b", "B"))].ravel().tolist() == clinic.crp.tolist()


@pytest.mark.parametrize(
    ("limit", "value"),
    [("MAX_ROWS", 59), ("MAX_COLUMNS", 6), ("MAX_CELLS", 400), ("MAX_BYTES", 2000)],
)
def test_limits_are_refused(read, clinic, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match="more than the limit"):
        read(gzip.compress(csv(clinic).encode()))


def test_a_stray_cell_in_a_far_corner_is_refused(read, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "event", 1
    book.save(path := tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="more than the limit"):
        read(path)


def test_importing_the_loader_is_light():
    heavy = "{'sklearn', 'scipy', 'pyreadstat', 'python_calamine', 'tomlkit'}"
    code = f"import sys, reportgen.data.load; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
