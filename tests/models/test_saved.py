import json

import numpy as np
import pandas as pd
import pytest
import skops.io

from reportgen.data.load import load_patients
from reportgen.engine.export import export_models

STUDY = {
    "features": {"age": {"missing": [0]}},
    "groups": {"history": {"features": ["age", "pain"]}},
    "settings": [{"name": "Home visit", "groups": ["history"]}],
    "validation": {"folds": 2, "repeats": 1},
}


@pytest.mark.parametrize("kind", ["tree", "forest", "boosting", "logistic"])
def test_saved_models_predict_as_the_dossiers_does(kind, ward, fit, tmp_path):
    ward.loc[::17, "age"] = 0
    params = {"forest": {"n_estimators": 5}, "boosting": {"max_iter": 5}}.get(kind, {})
    fits = fit(ward, "ill", study=STUDY | {"model": {"kind": kind, "params": params}})
    files = export_models(fits, "fingerprint")
    card = json.loads(files["main.json"])
    assert not [name for name in card["trusted_types"] if "reportgen" in name]
    model = skops.io.loads(files["main.skops"], trusted=card["trusted_types"])
    blank = pd.DataFrame(dict.fromkeys(ward, np.nan), index=[0])
    for table in (ward, ward.assign(pain="burning"), blank):
        expected = fits.model.risk(load_patients(table, fits.cohort)[0])
        np.testing.assert_allclose(model.predict_proba(table)[:, 1], expected, atol=1e-12)
    setting = skops.io.loads(files["setting-1-home-visit.skops"], trusted=card["trusted_types"])
    expected = fits.bench.recipe.fit(fits.training, (0, 3)).risk(fits.cohort.values)
    np.testing.assert_allclose(setting.predict_proba(ward[["pain", "age"]])[:, 1], expected)

    (path := tmp_path / "main.skops").write_bytes(files["main.skops"])
    ward.to_csv(data := tmp_path / "ward.csv", index=False)
    again = fit(data, "ill", path)
    np.testing.assert_allclose(again.main.scored.risk[0], fits.model.risk(fits.cohort.values))
    assert (again.threshold.value, again.threshold.source) == (card["threshold"], "model")
