"""Generated tables and studies that the tests share."""

import json

import numpy as np
import pandas as pd
import tomlkit

QUICK = {"validation": {"repeats": 1}}
CLINICS = {
    "groups": {
        "history": {"features": ["age", "sex", "smoker"], "cost": 1},
        "bloods": {"features": ["marker", "sodium"], "cost": 10},
        "scan": {"features": ["stage"], "cost": 50},
    },
    "settings": [
        {"name": "Home", "groups": ["history"]},
        {"name": "Practice", "groups": ["history", "bloods"]},
        {"name": "Hospital", "groups": ["history", "bloods", "scan"]},
    ],
}


def clinic_table(rows=600, seed=0, strength=1.0):
    """The risk rises with marker, stage, age and smoking, in that order. The rest is noise."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": random.normal(60, 12, rows).round().clip(20, 95),
            "sex": random.choice(["female", "male"], rows),
            "smoker": random.choice(["no", "yes"], rows, p=[0.7, 0.3]),
            "marker": random.normal(5, 1, rows).round(2),
            "sodium": random.normal(140, 3, rows).round(1),
            "stage": random.choice(["early", "middle", "late"], rows),
        }
    )
    score = (
        1.6 * (table.marker - 5)
        + table.stage.map({"early": -1, "middle": 0, "late": 1})
        + 0.04 * (table.age - 60)
        + 0.4 * (table.smoker == "yes")
    )
    table["event"] = (random.logistic(size=rows) < strength * score - 1.6).astype(int)
    table.loc[random.random(rows) < 0.1, "sodium"] = np.nan
    return table


def write_study(folder, table, **keys):
    table.to_csv(folder / "table.csv", index=False)
    study = {"data": "table.csv", "outcome": {"column": "event"}, **keys}
    (folder / "study.toml").write_text(tomlkit.dumps(study), encoding="utf-8")
    return folder / "study.toml"


def status(results, code):
    return next(finding.status for finding in results.findings if finding.code == code)


def figures(results):
    """Everything but the time of the run."""
    return json.loads(results.model_dump_json(exclude={"provenance"}))
