import re
import tomllib

import numpy as np
import pytest

from reportgen.data.load import load_cohort
from reportgen.data.starter import starter_study
from reportgen.study import load_study


@pytest.fixture
def cohort(read, clinic):
    table = clinic.rename(columns={"crp": 'CRP "hs" [mg.L]\\', "unit": "Ηλικία #1"}).assign(
        patient_id=[0, *range(59)],
        seen="2021-01-01",
        chol=[0, *range(200, 318, 2)],
        discharge_code=["?", "unknown", *[1, 2, 3] * 19, 1],
        event=["dead", "alive", "lost"] * 20,
    )
    table.loc[1, ["age", "sex"]] = table.loc[0, ["age", "sex"]]
    keys = {"table": {"decimal": "."}, "features": {"age": {"missing": [20]}}}
    return read(table.to_csv(index=False), positive=["dead", "lost"], **keys)


def build(text, folder):
    (folder / "study.toml").write_text(text, encoding="utf-8")
    return load_cohort(load_study(folder / "study.toml"))


def test_the_starter_gives_the_same_cohort(cohort, tmp_path):
    again = build(starter_study(cohort, "table.csv"), tmp_path)
    assert (again.features, again.review.left_out) == (cohort.features, cohort.review.left_out)
    for field in ("values", "outcome", "cluster"):
        np.testing.assert_array_equal(getattr(again, field), getattr(cohort, field))


def test_the_starter_writes_out_the_guesses(cohort):
    text = starter_study(cohort, "table.csv")
    keys = tomllib.loads(text)
    assert (keys["patient_id"], keys["subgroups"]) == ("patient_id", ["sex", "age"])
    assert keys["features"]["discharge_code"] == {"kind": "categorical"}
    assert '"seen": it has only one value' in text
    assert "# missing = [0]" in text


def test_every_example_is_valid_when_uncommented(cohort, tmp_path):
    text = re.sub(r"(?m)^# ", "", starter_study(cohort, "table.csv"))
    study = build(text, tmp_path).study
    assert (len(study.settings), len(study.expectations), len(study.goals)) == (2, 3, 3)
