"""The demo: real data that scikit-learn ships, so it needs no download."""

from pathlib import Path

import pandas as pd
from sklearn.datasets import load_diabetes

DEMO_STUDY = Path(__file__).with_name("study.toml")


def demo_table() -> pd.DataFrame:
    """The diabetes cohort of Efron and others 2004, in its own units."""
    cohort = load_diabetes(as_frame=True, scaled=False)
    fastest_quarter = cohort.target > cohort.target.quantile(0.75)
    # The source does not say which code is which sex.
    sex = cohort.data["sex"].map({1: "Code 1", 2: "Code 2"})
    return cohort.data.assign(sex=sex, fast_progression=fastest_quarter)
