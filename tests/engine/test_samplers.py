import numpy as np
import pytest
from cohorts import QUICK, clinic_table
from imblearn.combine import SMOTEENN, SMOTETomek
from imblearn.over_sampling import ADASYN, SMOTE
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import NeighbourhoodCleaningRule
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors

import reportgen
from reportgen.data.load import load_cohort
from reportgen.engine import neighbours
from reportgen.engine.samplers import Resampler
from reportgen.engine.training import Training
from reportgen.study import parse_study


def cloud(rows, seed=0):
    random = np.random.default_rng(seed)
    points = random.normal(size=(rows, 4))
    return points, random.logistic(size=rows) < points[:, 0] * 2 - 2


@pytest.mark.parametrize("rows", [7, 300, 1500])
def test_neighbours_equal_scikit_learns(rows):
    points, queries = cloud(rows)[0], cloud(400, seed=1)[0]
    reference = NearestNeighbors(n_neighbors=3).fit(points)
    assert (neighbours.nearest(points, 3) == reference.kneighbors()[1]).mean() > 0.999
    assert (
        neighbours.nearest(points, 3, queries) == reference.kneighbors(queries)[1]
    ).mean() > 0.999


def test_past_the_limit_most_neighbours_are_still_exact(monkeypatch):
    points = cloud(20_000)[0]
    exact = neighbours.nearest(points, 1)
    monkeypatch.setattr(neighbours, "EXACT_LIMIT", 6000)
    assert 0.9 < (neighbours.nearest(points, 1) == exact).mean() < 1
    assert (neighbours.nearest(points, 2, points[:500])[:, 1:] == exact[:500]).mean() > 0.9


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("smote", SMOTE(random_state=0)),
        ("adasyn", ADASYN(random_state=0)),
        ("neighbourhood_cleaning", NeighbourhoodCleaningRule()),
        ("smote_tomek", SMOTETomek(random_state=0)),
        ("smote_enn", SMOTEENN(random_state=0)),
    ],
)
def test_numeric_rows_are_resampled_as_imbalanced_learn_does(name, reference):
    points, outcome = cloud(600)
    own = Resampler(points, outcome, np.zeros(4, bool), np.zeros(4), np.ones(4), seed=0).run(name)
    rows = np.column_stack([np.vstack([points[own.kept], own.synthetic]), own.outcome])
    expected = np.column_stack(reference.fit_resample(points, outcome.astype(int)))
    assert rows[rows[:, 0].argsort()] == pytest.approx(expected[expected[:, 0].argsort()])


@pytest.mark.parametrize("name", ["smote", "adasyn", "smote_tomek", "smote_enn"])
def test_synthetic_patients_have_only_possible_values(name):
    cohort = load_cohort(parse_study({"outcome": {"column": "event"}}), clinic_table())
    training = Training(cohort, np.arange(600), seed=0)
    synthetic = training.encoder.decode(training.resampler.run(name).synthetic)
    assert len(synthetic) > 100
    for feature, values in zip(cohort.features, synthetic.T, strict=True):
        if feature.levels:
            assert set(values) == set(range(len(feature.levels)))


def test_a_sampler_that_cannot_run_is_skipped_with_its_reason():
    table = clinic_table()
    table = table.drop(table.index[table.event == 1][6:])
    samplers = reportgen.build(
        table, "event", study=QUICK, only="resampling", jobs=1
    ).results.resampling.samplers
    skipped = {fit.name: fit.skipped for fit in samplers if fit.skipped}
    assert set(skipped) == {"smote", "adasyn", "smote_tomek", "smote_enn"}
    assert "needs 6 patients" in skipped["smote"]


def test_resampling_overstates_risk_but_faces_the_same_trade_off():
    study = QUICK | {"resampling": {"samplers": ["random_over", "random_under"]}}
    dossier = reportgen.build(
        clinic_table(2000), "event", "logistic", study=study, only="resampling", jobs=1
    )
    plain, over, under = dossier.results.resampling.samplers
    assert (over.after.events, under.after.others) == (plain.before.others, plain.before.events)
    for fit in (over, under):
        assert fit.performance.observed_expected.below(0.8)
        assert fit.performance.sensitivity.value == pytest.approx(
            plain.performance.sensitivity.value, abs=0.02
        )
        assert fit.agreement > 0.8


@pytest.mark.parametrize(
    "steps",
    [[SMOTE(), LogisticRegression()], [LogisticRegression(class_weight="balanced")]],
    ids=["sampler", "class weight"],
)
def test_the_threshold_moves_for_a_pipelines_own_rebalancing(steps):
    table, model = clinic_table()[["age", "marker", "event"]], make_pipeline(*steps)
    dossier = reportgen.build(table, "event", model, study=QUICK, only="cohort", jobs=1)
    assert dossier.results.workflow.threshold.applied == pytest.approx(0.5)


@pytest.mark.parametrize("seed", range(6))
def test_cells_that_are_passed_over_hold_no_nearer_row(seed):
    random = np.random.default_rng(seed)
    columns = random.normal(size=(3000, seed)), random.exponential(size=(3000, 1)).round()
    points = np.hstack([*columns, 3.0 * (random.random((3000, 2)) < [0.3, 0.002])])
    queries = points[: 700 * (seed % 3)] + 0.3
    for asked, given in ((points, None), (queries, queries)):
        distances = cdist(asked, points)
        if given is None:
            np.fill_diagonal(distances, np.inf)
        found = np.take_along_axis(distances, neighbours.nearest(points, 4, given), axis=1)
        np.testing.assert_allclose(found**2, np.sort(distances)[:, :4] ** 2, atol=1e-4)
