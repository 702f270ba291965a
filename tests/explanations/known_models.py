"""A table, and models whose true behaviour is a formula."""

import numpy as np
import pandas as pd


class Formula:
    """An opaque fitted classifier."""

    classes_ = np.array([0, 1])

    def __init__(self, risk, columns):
        self.risk, self.feature_names_in_ = risk, np.array(columns, object)

    def predict_proba(self, table):
        risk = np.asarray(self.risk(table), float)
        return np.column_stack([1 - risk, risk])


def linear(table):
    return 0.1 + 0.004 * (table.age - 20) + 0.01 * (table.bmi - 18) + 0.1 * (table.smoker == "yes")


def rule(table):
    return np.where((table.age >= 60) & (table.smoker == "yes") | (table.ward == "ICU"), 0.7, 0.1)


def clinic(risk=linear, rows=1000, seed=0):
    """Independent columns, but for `years`, which only smokers have, and `waist`."""
    random = np.random.default_rng(seed)
    smoker, bmi = random.random(rows) < 0.4, random.uniform(18, 40, rows).round(2)
    table = pd.DataFrame(
        {
            "age": random.integers(20, 91, rows),
            "bmi": bmi,
            "waist": (3 * bmi + random.normal(0, 4, rows)).round(1),
            "smoker": np.where(smoker, "yes", "no"),
            "years": (smoker * random.uniform(1, 30, rows)).round(1),
            "ward": random.choice(["ICU", "Medical", "Surgical"], rows, p=[0.1, 0.5, 0.4]),
            "luck": random.normal(size=rows).round(3),
        }
    )
    return table.assign(event=(random.random(rows) < risk(table)).astype(int))


def fitted(risk, table):
    return Formula(risk, table.columns.drop("event"))
