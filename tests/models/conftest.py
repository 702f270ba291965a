import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from reportgen.api.request import make_request
from reportgen.engine.session import open_fits


@pytest.fixture
def ward():
    random, rows = np.random.default_rng(0), 300
    table = pd.DataFrame(
        {
            "age": random.integers(20, 90, rows),
            "crp level": random.gamma(2, 3, rows).round(1),
            "smoker": random.random(rows) < 0.4,
            "pain": random.choice(["mild", "severe", "None", "?", "Severe"], rows),
        }
    )
    score = table.age / 25 + table["crp level"] / 4 + table.smoker + 2 * (table.pain == "?") - 5
    table["ill"] = (score + random.logistic(size=rows) > 0).astype(int)
    table.loc[::11, "crp level"] = np.nan
    table.loc[::13, "pain"] = np.nan
    return table


@pytest.fixture
def prepare():
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    words = make_pipeline(
        SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore")
    )
    return ColumnTransformer(
        [("numbers", numbers, ["age", "crp level"]), ("words", words, ["smoker", "pain"])]
    )


@pytest.fixture
def fit():
    """The fits that `build` would analyse."""

    def opened(*arguments, **keys):
        with open_fits(make_request(*arguments, jobs=1, **keys), explains=False) as fits:
            assert fits.main.scored.risk.size
            return fits

    return opened
