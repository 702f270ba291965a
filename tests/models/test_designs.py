import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

from reportgen import build


def test_a_patients_rows_stay_in_one_fold(ward, fit):
    ward["person"] = np.arange(len(ward)) // 3
    for split in fit(ward, "ill", study={"patient_id": "person"}).design.splits:
        assert not set(ward.person[split.train]) & set(ward.person[split.test])


@pytest.mark.parametrize("design", ["by_date", "separate_table"])
def test_one_split_scores_the_later_rows_only(design, ward, prepare):
    ward["seen"], model = (
        pd.date_range("2020-01-01", periods=300),
        make_pipeline(prepare, LogisticRegression()),
    )
    keys = {"data": ward[:200], "validation_data": ward[200:]}
    if design == "by_date":
        keys = {"data": ward, "study": {"date": "seen", "validation": {"split_date": "2020-07-19"}}}
    results = build(outcome="ill", model=model, only="curves", jobs=1, **keys).results
    risk = model.fit(ward[:200], ward.ill[:200]).predict_proba(ward[200:])[:, 1]
    assert results.workflow.design == design
    assert results.performance.auroc.value == pytest.approx(roc_auc_score(ward.ill[200:], risk))


@pytest.mark.parametrize(("start", "status"), [(150, "fail"), (200, "pass")])
def test_rows_in_both_tables_fail(start, status, ward, prepare):
    model = make_pipeline(prepare, LogisticRegression()).fit(ward[:200], ward.ill[:200])
    ward["patient_id"] = [f"P{row * 7919}" for row in range(len(ward))]
    dossier = build(ward[start:], "ill", model, training_data=ward[:200], only="curves", jobs=1)
    assert {f.code: f.status for f in dossier.results.findings}["overlapping_tables"] == status


def test_each_heart_hospital_is_left_out_in_turn(public_tables, fit):
    path = public_tables / "heart_disease_uci.csv"
    fits = fit(path, "HeartDisease", "logistic", positive=[1, 2, 3, 4], study={"site": "dataset"})
    site = pd.read_csv(path).dataset
    assert [site[split.test].nunique() for split in fits.design.splits] == [1] * 4
    assert all(set(site[s.test]).isdisjoint(site[s.train]) for s in fits.design.splits)
