"""A few small dossiers, built once, and ways to vary them."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import reportgen
from reportgen.cli import main

STUDY = {
    "title": "Predicting relapse",
    "subgroups": ["sex"],
    "outcome": {"column": "relapse"},
    "model": {"kind": "logistic", "threshold": 0.4},
    "validation": {"folds": 3, "repeats": 1, "anticipated_r2": 0.3},
    "ladder": {"steps": 0},
    "resampling": {"samplers": ["none"]},
    "shapley": {"rows": 20, "background": 10},
    "explanations": {"bootstraps": 10},
    "goals": {"auroc": {"min": 0.7}},
}


@pytest.fixture(scope="session")
def awkward():
    """Text that means something in each format that a release is written in."""
    return (
        "1. <img src=x> &amp; {{ 7*7 }} **b** _i_ [l](u) `c` | \\ \"q\" 'é' ]]> $x$ ~s~ \x07"
        "=?utf-8?q?=0ABcc:_b@example.org?=\r\nBcc: c@example.org\n---\n# Ж"
    )


@pytest.fixture(scope="session")
def awkward_line(awkward):
    return " ".join(awkward.replace("\x07", "").split())


@pytest.fixture(scope="session")
def table_file(tmp_path_factory):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(500, 2)).round(2), columns=["marker", "pulse"])
    table["sex"] = random.choice(["female", "male"], len(table))
    table["relapse"] = 2 * table.marker + table.pulse + random.logistic(size=len(table)) > 0.5
    table.to_csv(path := tmp_path_factory.mktemp("table") / "clinic.csv.gz", index=False)
    return path


@pytest.fixture(scope="session")
def complete(table_file):
    """It passes the release check."""
    return reportgen.build(table_file, study=STUDY, jobs=1, keep_models=True)


@pytest.fixture(scope="session")
def partial(table_file, awkward):
    """Built from a DataFrame, with `only`, and with awkward text wherever a user can put it."""
    study = STUDY | {
        "title": awkward,
        "outcome": {"column": "relapse", "label": awkward},
        "about": dict.fromkeys(("intended_use", "version", "contact", "patients"), awkward),
        "features": {"marker": {"label": "<b>|*m*"}, "sex": {"label": "<i>|[s](x)"}},
        "goals": {"auroc": {"min": 0.99}},
    }
    return reportgen.build(pd.read_csv(table_file), study=study, only="ranking,subgroups", jobs=1)


@pytest.fixture(scope="session")
def saved_once(partial, tmp_path_factory):
    partial.save(folder := tmp_path_factory.mktemp("saved"))
    return folder


@pytest.fixture
def folder(saved_once, tmp_path):
    """Every file of the partial dossier, to do with as a test likes."""
    return shutil.copytree(saved_once, tmp_path / "dossier")


@pytest.fixture
def edited(tmp_path):
    """Writes a dossier's results with other values at these dotted paths."""

    def write(dossier, changes=None):
        stored = dossier.results.model_dump(mode="json")
        for path, value in (changes or {}).items():
            *parents, last = (int(key) if key.isdigit() else key for key in path.split("."))
            part = stored
            for key in parents:
                part = part[key]
            part[last] = value
        file = tmp_path / f"results-{len(list(tmp_path.iterdir()))}.json"
        file.write_text(json.dumps(stored))
        return file

    return write


@pytest.fixture
def run():
    def invoke(*arguments):
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    return invoke


@pytest.fixture
def read_markdown():
    """The text of each paragraph, heading and cell, and every kind of markup that it holds."""
    from markdown_it import MarkdownIt

    def read(source):
        tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(source)
        lines = [token.children for token in tokens if token.type == "inline"]
        kinds = {token.type for line in [tokens, *lines] for token in line}
        return ["".join(token.content for token in line) for line in lines], kinds

    return read
