"""The benchmark's tables, studies, model and rival environments, made on first use."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

WORK = Path(__file__).resolve().parent / ".work"
KNOWN_AFTERWARDS = ["death", "d.time", "slos", "charges", "totcst", "totmcst", "avtisst", "dnrday"]


def cervical(shared):
    return shared / "data" / "risk_factors_cervical_cancer.csv", "Biopsy"


def support(shared):
    table = pd.read_csv(shared / "data" / "support2.csv").select_dtypes("number")
    table.drop(columns=KNOWN_AFTERWARDS).to_csv(WORK / "support.csv", index=False)
    return WORK / "support.csv", "hospdead"


def generated(shared, rows=70_000):
    """Six measurements and five coded answers, with an outcome rate near one in five."""
    path = WORK / f"generated-{rows}.csv"
    if not path.exists():
        random = np.random.default_rng(0)
        hidden = random.normal(size=(rows, 11)) + 0.5 * random.normal(size=(rows, 1))
        table = pd.DataFrame((50 + 10 * hidden).round(1), columns=[f"x{i}" for i in range(11)])
        table[["x6", "x7", "x8"]] = (hidden[:, 6:9] > 0.8).astype(int)
        table[["x9", "x10"]] = np.digitize(hidden[:, 9:], [0.5, 1.3]) + 1
        score = hidden @ [0.9, 0.5, -0.4, 0.2, 0, 0, 0.3, 0, 0, 0.3, 0] - 1.9
        table["outcome"] = (random.logistic(size=rows) < score).astype(int)
        table.to_csv(path, index=False)
    return path, "outcome"


def study(data, outcome, more=""):
    text = f'data = {json.dumps(str(data))}\n[outcome]\ncolumn = "{outcome}"\n{more}\n'
    (WORK / "study.toml").write_text(text)
    return WORK / "study.toml"


def twelve_groups(shared):
    data, outcome = cervical(shared)
    columns = pd.read_csv(data).columns.drop(outcome).tolist()
    groups = [f"[groups.g{i}]\nfeatures = {json.dumps(columns[i::12])}" for i in range(12)]
    return study(data, outcome, "\n".join(groups))


def ten_patients(shared):
    pd.read_csv(cervical(shared)[0]).head(10).to_csv(WORK / "patients.csv", index=False)
    return WORK / "patients.csv"


def fitted_forest(shared):
    import skops.io
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.model_selection import train_test_split

    table = pd.read_csv(cervical(shared)[0], na_values="?")
    # The rivals cannot take blanks, nor some of the characters in these names.
    table = table.fillna(table.median()).rename(columns=lambda name: name.replace(":", " "))
    training, held_out = train_test_split(table, stratify=table["Biopsy"], random_state=0)
    forest = RandomForestClassifier(100, min_samples_leaf=5, random_state=0)
    skops.io.dump(
        forest.fit(training.drop(columns="Biopsy"), training["Biopsy"]), WORK / "forest.skops"
    )
    training.to_csv(WORK / "training.csv", index=False)
    held_out.to_csv(WORK / "held_out.csv", index=False)
    return WORK / "held_out.csv", WORK / "forest.skops", WORK / "training.csv"


def environment(name, packages):
    folder, uv = WORK / f"{name}-env", [sys.executable, "-m", "uv", "--quiet"]
    python = folder / "bin" / "python"
    if not (folder / "ready").exists():
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, folder], check=True)
        subprocess.run([*uv, "pip", "install", "--python", python, *packages], check=True)
        (folder / "ready").touch()
    return python
