"""A fitted model's risks in the dossier are those of its own predict_proba."""

import hashlib
import json

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn.base
import skops.io
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, recall_score, roc_auc_score
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from reportgen import build
from reportgen.errors import InputError

lightgbm, xgboost = pytest.importorskip("lightgbm"), pytest.importorskip("xgboost")
WRAPPERS = {
    "plain": lambda model: model,
    "smote": lambda model: make_pipeline(model[0], SMOTE(random_state=0), model[1]),
    "calibrated": lambda model: CalibratedClassifierCV(model, cv=2),
    "search": lambda model: GridSearchCV(model, {"logisticregression__C": [0.1, 1]}, cv=2),
    "tuned": lambda model: TunedThresholdClassifierCV(model, cv=2),
}
BOOSTERS = {
    "xgboost": lambda: xgboost.XGBClassifier(n_estimators=9, enable_categorical=True, n_jobs=1),
    "lightgbm": lambda: lightgbm.LGBMClassifier(n_estimators=9, verbosity=-1, n_jobs=1),
    "histogram": lambda: HistGradientBoostingClassifier(max_iter=9),
}
QUICK = {"shapley": {"budget": 10_000}, "ladder": {"steps": 1}}


@pytest.fixture
def pipeline(prepare):
    return make_pipeline(prepare, LogisticRegression())


def assert_own_risks(fits, model, table, columns=(1,)):
    own = model.predict_proba(table.drop(columns="ill"))[:, list(columns)].sum(axis=1)
    np.testing.assert_allclose(fits.main.scored.risk[0], own, atol=1e-7)


def trained(model, table):
    return model.fit(table.drop(columns="ill"), table.ill)


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_wrapped_pipelines_come_from_skops_and_are_cloned(wrapper, pipeline, ward, fit, tmp_path):
    ward.insert(0, "bed", range(len(ward)))
    model = trained(WRAPPERS[wrapper](pipeline), ward[:200])
    skops.io.dump(model, path := tmp_path / "model.skops")
    fits = fit(ward[200:].iloc[:, ::-1], "ill", path, training_data=ward[:200])
    assert_own_risks(fits, model, ward[200:])
    assert "bed" not in [feature.name for feature in fits.cohort.features]
    clone = fits.bench.recipe.fit(fits.training)
    np.testing.assert_allclose(clone.risk(fits.cohort.values), fits.model.risk(fits.cohort.values))
    assert fits.bench.threshold == getattr(model, "best_threshold_", None)


@pytest.mark.parametrize(
    "reading", [{}, {"na_values": "?"}, {"keep_default_na": False, "na_values": ""}]
)
def test_a_file_reaches_the_model_as_pandas_read_it(reading, pipeline, ward, fit, tmp_path):
    ward.assign(smoker=ward.smoker.where(ward.age > 25)).to_csv(
        path := tmp_path / "w.csv", index=False
    )
    table = pd.read_csv(path, **reading)
    model = trained(pipeline, table)
    assert_own_risks(fit(path, "ill", model), model, table)


def test_none_and_nan_stay_apart(pipeline, ward, fit):
    ward["pain"] = ward.pain.astype(object)
    ward.loc[::7, "pain"] = None
    assert_own_risks(fit(ward, "ill", trained(pipeline, ward)), pipeline, ward)


@pytest.mark.parametrize("booster", BOOSTERS)
def test_native_categories(booster, ward, fit, tmp_path):
    ward["pain"] = pd.Categorical(ward.pain, ["severe", "mild", "Severe", "None", "?"])
    model = saved = trained(BOOSTERS[booster](), ward)
    if booster == "xgboost":
        model.save_model(saved := tmp_path / "model.json")
    elif booster == "lightgbm":
        model.booster_.save_model(saved := tmp_path / "model.txt")
    ward.to_csv(path := tmp_path / "ward.csv", index=False)
    for data, given in ((ward, model), (path, saved)):
        assert_own_risks(fit(data, "ill", given), model, ward)
    results = build(path, "ill", saved, study=QUICK, only="ranking,blanks", jobs=1).results
    assert all(test.performance for test in results.blanks.tests)


@pytest.mark.parametrize("booster", ["xgboost", "lightgbm", "lightgbm file"])
def test_early_stopping_and_rewritten_names(booster, ward, fit, tmp_path):
    ward = ward.drop(columns="pain")
    early, late = ((part.drop(columns="ill"), part.ill) for part in (ward[:150], ward[150:200]))
    model = given = BOOSTERS[booster.split()[0]]().set_params(
        n_estimators=99, early_stopping_rounds=2
    )
    model.fit(*early, eval_set=[late])
    if "file" in booster:
        model.booster_.save_model(given := tmp_path / "model.txt")
    table = ward.rename(columns={"crp level": "crp [level]"})
    fits = fit(table[200:], "ill", given, training_data=table[:150])
    assert_own_risks(fits, model, ward[200:])
    clone = fits.bench.recipe.fit(fits.training)
    np.testing.assert_allclose(clone.risk(fits.cohort.values), fits.model.risk(fits.cohort.values))
    assert fits.bench.explain(fits.model, 0).method == "tree_rescaled"


def test_classes_are_matched_by_label(pipeline, ward, fit):
    ward["ill"] = np.where(ward.ill, np.where(ward.smoker, "acute", "chronic"), "well")
    fits = fit(ward, "ill", trained(pipeline, ward), positive=["acute", "chronic"])
    assert_own_risks(fits, pipeline, ward, (0, 1))


def test_a_threshold_on_the_other_class_is_turned_round(pipeline, ward, fit):
    ward["ill"] = ward.ill.map({1: "ill", 0: "well"})
    model = trained(FixedThresholdClassifier(pipeline, threshold=0.7), ward)
    flagged = fit(ward, "ill", model, positive="ill").main.scored.flagged[0]
    np.testing.assert_array_equal(flagged, model.predict(ward) == "ill")


def test_a_file_is_scored_untouched_and_named_by_its_hash(pipeline, ward, cli, tmp_path):
    ward[200:].to_parquet(data := tmp_path / "held_out.parquet")
    joblib.dump(trained(pipeline, ward[:200]), path := tmp_path / "model.joblib")
    words = ["build", data, "--outcome", "ill", "--model", path, "--threshold", 0.3, "--jobs", 1]
    words += ["--out", tmp_path / "out", "--only", "curves", "--formats", "json"]
    assert "--trust-pickle" in cli(*words).output
    assert cli(*words, "--trust-pickle").exit_code == 0
    text = (tmp_path / "out" / "results.json").read_text()
    results, risk, ill = json.loads(text), pipeline.predict_proba(ward[200:])[:, 1], ward.ill[200:]
    expected = roc_auc_score(ill, risk), brier_score_loss(ill, risk), recall_score(ill, risk >= 0.3)
    found = [results["performance"][name]["value"] for name in ("auroc", "brier", "sensitivity")]
    assert found == pytest.approx(expected, abs=1e-6)
    assert (
        results["workflow"]["model"]["fingerprint"] == hashlib.sha256(path.read_bytes()).hexdigest()
    )
    assert tmp_path.name not in text


@pytest.mark.parametrize("keys", [{"trust_pickle": True}, {"model": {"trust_pickle": True}}])
def test_a_study_cannot_grant_trust(keys, ward):
    with pytest.raises(InputError, match="'trust_pickle' is not a key"):
        build(ward, "ill", "model.pkl", study=keys)


def test_a_pickle_from_another_version_is_refused(pipeline, ward, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sklearn.base, "__version__", "1.3.0")
        joblib.dump(trained(pipeline, ward), path := tmp_path / "old.pkl")
    with pytest.raises(InputError, match=r"scikit-learn 1\.3\.0.*Save it again"):
        build(ward, "ill", path, trust_pickle=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(columns="age"), "takes 'age', which DataFrame lacks"),
        (lambda t: t.assign(pain=t.pain.str[:3] + "!"), "knows none of the values in 'pain'"),
        (lambda t: t.assign(age="old"), "could not score"),
        (lambda t: t.assign(ill=t.ill.map({0: "b", 1: "a"})), "seems to mean the opposite"),
    ],
)
def test_a_table_that_does_not_match_is_refused(change, message, pipeline, ward, fit):
    table = change(ward)
    with pytest.raises(InputError, match=message):
        fit(table, "ill", trained(pipeline, ward), positive=table.ill.max())


def test_a_model_without_risks_is_refused(ward):
    with pytest.raises(InputError, match="CalibratedClassifierCV"):
        build(ward, "ill", SVC())


def test_a_model_fitted_on_an_array_needs_its_inputs_listed(ward, fit):
    rows = ward[["crp level", "age"]].to_numpy()
    model = DecisionTreeClassifier(max_depth=3).fit(rows, ward.ill)
    with pytest.raises(InputError, match=r"model\.inputs"):
        fit(ward, "ill", model)
    fits = fit(ward, "ill", model, study={"model": {"inputs": ["crp level", "age"]}})
    np.testing.assert_array_equal(fits.main.scored.risk[0], model.predict_proba(rows)[:, 1])


def test_an_unfitted_pipeline_gets_the_frame_as_it_is(pipeline, ward, fit):
    pipeline[0].set_params(remainder="passthrough")
    fits = fit(ward, "ill", pipeline, study={"validation": {"repeats": 1}})
    for split in fits.design.splits:
        own = trained(pipeline, ward.iloc[split.train]).predict_proba(ward.iloc[split.test])
        np.testing.assert_allclose(fits.main.scored.risk[0, split.test], own[:, 1])


def test_paths_among_parameters_stay_out_of_the_results(pipeline, ward, tmp_path):
    study = {"model": {"params": {"memory": str(tmp_path)}}, "validation": {"repeats": 1}}
    results = build(ward, "ill", pipeline, study=study, only="curves", jobs=1).results
    assert tmp_path.name not in results.model_dump_json()


def test_numbers_under_a_codes_name_stay_numbers_for_a_model_that_takes_them_so(ward, fit):
    table = ward[["age", "ill"]].assign(ward_code=range(len(ward)))
    model = trained(LogisticRegression(), table[:200])
    assert_own_risks(fit(table[200:], "ill", model, training_data=table[:200]), model, table[200:])
