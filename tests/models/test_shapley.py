import itertools
import math

import numpy as np
import pytest
import shap
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from scipy.special import logit
from sklearn import ensemble, preprocessing
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from reportgen.data.cohort import Feature
from reportgen.engine.encoding import RawInputs
from reportgen.engine.model import Model
from reportgen.engine.shapley.tree_kernel import tree_shapley
from reportgen.engine.shapley.trees import read_trees

lightgbm, xgboost = pytest.importorskip("lightgbm"), pytest.importorskip("xgboost")
TREES = {
    "tree": DecisionTreeClassifier(max_depth=5, random_state=0),
    "forest": ensemble.RandomForestClassifier(5, max_depth=5, random_state=0),
    "extra": ensemble.ExtraTreesClassifier(5, max_depth=5, random_state=0),
    "gradient": ensemble.GradientBoostingClassifier(n_estimators=9, random_state=0),
    "histogram": ensemble.HistGradientBoostingClassifier(max_iter=9),
    "xgboost": xgboost.XGBClassifier(n_estimators=9, n_jobs=1),
    "lightgbm": lightgbm.LGBMClassifier(n_estimators=9, verbosity=-1, n_jobs=1),
}


def fitted(estimator, blanks=False, step=0.1):
    random = np.random.default_rng(0)
    rows = (random.normal(size=(400, 4)) / step).round() * step
    outcome = rows[:, 0] + rows[:, 1] * rows[:, 2] + random.normal(size=400) > 0
    rows[random.random(rows.shape) < 0.1 * blanks] = np.nan
    inputs = RawInputs(tuple(Feature(n, "numeric", n) for n in "abcd"), tuple("abcd"), {}, False)
    return Model(estimator.fit(rows, outcome + 0), inputs, (0, 1, 2, 3)), rows[:6], rows[-150:]


def brute_force(predict, rows, background):
    values, width = np.zeros(rows.shape), rows.shape[1]
    for mask in map(np.array, itertools.product([False, True], repeat=width)):
        hybrids = np.where(mask, rows[:, None], background).reshape(-1, width)
        worth, size = predict(hybrids).reshape(len(rows), -1).mean(axis=1), mask.sum()
        for column in range(width):
            share = 1 / (width * math.comb(width - 1, size - mask[column]))
            values[:, column] += worth * (share if mask[column] else -share)
    return values


@pytest.mark.parametrize("name", TREES)
def test_trees_equal_brute_force_on_one_decimal_data_with_blanks(name):
    model, rows, background = fitted(TREES[name], blanks=name != "gradient")
    values = model.shapley(rows, background)
    if name in ("tree", "forest", "extra"):
        assert model.method == "tree"
        np.testing.assert_allclose(values, brute_force(model.risk, rows, background), atol=1e-12)
    else:
        assert model.method == "tree_rescaled"
        margins = tree_shapley(read_trees(model.estimator, (1,)), rows, background, np.arange(4), 4)
        expected = brute_force(lambda hybrids: logit(model.risk(hybrids)), rows, background)
        np.testing.assert_allclose(margins, expected, atol=1e-5)


@pytest.mark.parametrize("name", TREES)
def test_trees_equal_shap_on_data_that_single_precision_holds(name):
    model, rows, background = fitted(TREES[name], blanks=name != "gradient", step=0.25)
    masker = shap.maskers.Independent(background, max_samples=len(background))
    output = "probability" if model.method == "tree_rescaled" else "raw"
    expected = shap.TreeExplainer(model.estimator, masker, model_output=output).shap_values(rows)
    expected = expected[..., 1] if expected.ndim == 3 else expected
    np.testing.assert_allclose(model.shapley(rows, background), expected, atol=1e-5)
    assert model.method != "agnostic"


@pytest.mark.parametrize(
    ("estimator", "method"), [(LogisticRegression(), "linear"), (GaussianNB(), "agnostic")]
)
def test_sampled_values_are_near_brute_force(estimator, method):
    model, rows, background = fitted(estimator)
    values = model.shapley(rows, background)
    assert model.method == method
    np.testing.assert_allclose(values, brute_force(model.risk, rows, background), atol=2e-3)


def test_risks_at_the_edge_of_precision_stay_with_the_tree_kernel():
    model, rows, background = fitted(
        xgboost.XGBClassifier(learning_rate=1.5, min_child_weight=0, reg_lambda=0.01, n_jobs=1)
    )
    model.shapley(rows, background)
    assert model.method == "tree_rescaled"


def test_a_tree_that_predicts_otherwise_is_reported_as_agnostic():
    class Squared(DecisionTreeClassifier):
        def predict_proba(self, rows):
            return super().predict_proba(rows) ** 2

    model, rows, background = fitted(Squared(max_depth=2))
    values = model.shapley(rows, background)
    assert model.method == "agnostic"
    np.testing.assert_allclose(values, brute_force(model.risk, rows, background), atol=1e-9)


@pytest.mark.parametrize("kind", ["tree", "forest", "boosting", "logistic"])
def test_built_in_models_add_up_to_the_risk(kind, ward, fit):
    fits = fit(ward[200:], "ill", kind, training_data=ward[:200])
    model, (rows, background) = fits.model, np.split(fits.cohort.values, [20])
    total = model.shapley(rows, background).sum(axis=1) + model.risk(background).mean()
    np.testing.assert_allclose(total, model.risk(rows), atol=1e-9)
    assert model.method != "agnostic"


FOREST = ensemble.RandomForestClassifier(5, max_depth=6, random_state=0)
AFTER_PREPARING = {
    "forest": ("tree", [FOREST]),
    "sampler": ("tree", [SMOTE(random_state=0), FOREST]),
    "search": ("tree", [GridSearchCV(FOREST, {"max_depth": [3, 5]}, cv=2)]),
    "bins": ("tree", [preprocessing.KBinsDiscretizer(4, strategy="uniform"), FOREST]),
    "boosting": ("tree_rescaled", [TREES["histogram"]]),
    "logistic": ("linear", [LogisticRegression()]),
    "splines": ("linear", [preprocessing.SplineTransformer(), LogisticRegression()]),
    "components": ("agnostic", [PCA(3), LogisticRegression()]),
    "products": ("agnostic", [preprocessing.PolynomialFeatures(), LogisticRegression()]),
    "sparse xgboost": ("tree_rescaled", [preprocessing.KBinsDiscretizer(4), TREES["xgboost"]]),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", AFTER_PREPARING)
def test_a_pipelines_values_are_for_its_raw_columns(name, prepare, ward, fit):
    method, steps = AFTER_PREPARING[name]
    pipeline = make_pipeline(prepare, *steps).fit(ward.drop(columns="ill"), ward.ill)
    fits = fit(ward, "ill", pipeline)
    model, rows, background = fits.model, fits.cohort.values[:12], fits.cohort.values[100:250]
    assert model.method == method
    tolerance = 1e-12 if method == "tree" else 0.03 if method == "tree_rescaled" else 0.01
    expected = brute_force(model.risk, rows, background)
    np.testing.assert_allclose(model.shapley(rows, background), expected, atol=tolerance)
    assert model.method == method


def test_a_pipelines_impurity_is_summed_over_each_columns_indicators(prepare, ward, fit):
    pipeline = make_pipeline(prepare, FOREST).fit(ward.drop(columns="ill"), ward.ill)
    fits, names = fit(ward, "ill", pipeline), prepare.get_feature_names_out()
    kind, gains = fits.model.second_score(fits.cohort.values, fits.cohort.outcome, 0)
    expected = [
        FOREST.feature_importances_[[f"__{feature.name}" in name for name in names]].sum()
        for feature in fits.cohort.features
    ]
    assert kind == "impurity"
    np.testing.assert_allclose(gains / gains.sum(), expected)
