"""Dossiers of very different kinds, each built once and shared between the test processes."""

import fcntl
import os
import shutil

import numpy as np
import pytest
from cohorts import CLINICS, QUICK, clinic_table
from playwright.sync_api import sync_playwright
from sklearn.linear_model import LogisticRegression

import reportgen
from reportgen.api.demo import DEMO_STUDY, demo_table

LONG = (
    "the concentration of the analyte in venous plasma at the first visit after referral, "
    "as the central laboratory measured it"
)


def useless():
    table = clinic_table(300, strength=0)
    study = (
        QUICK
        | CLINICS
        | {"goals": {"sensitivity": {"min": 0.8}}, "model": {"params": {"min_samples_leaf": 200}}}
    )
    return reportgen.build(table, "event", study=study, jobs=1)


def perfect_single_feature():
    table = clinic_table(300)[["marker"]].eval("event = marker > 5.5")
    return reportgen.build(table, "event", study=QUICK | {"model": {"shrinkage": 0}}, jobs=1)


def column_of_risks():
    random = np.random.default_rng(0)
    risk = random.beta(0.3, 50, 6000)
    table = clinic_table(6000).assign(risk=risk, event=random.random(6000) < risk)
    return reportgen.build(table, "event", risk_column="risk", jobs=1)


def fitted_model():
    training, held_out = (clinic_table(500, seed)[["age", "marker", "event"]] for seed in (1, 2))
    model = LogisticRegression().fit(training[["age", "marker"]], training.event)
    return reportgen.build(
        held_out.eval("age = age + 9"),
        "event",
        model,
        training_data=training,
        threshold=0.3,
        jobs=1,
    )


def crowded():
    """Long names, and more of everything than the pages can list."""
    random, table = np.random.default_rng(0), clinic_table(1500)
    table["hospital"] = random.choice(
        [f"Teaching hospital of the {i}th district of the north" for i in range(4, 9)], 1500
    )
    features = {
        name: {"label": f"{LONG} ({name})", "measurement_error": 0.1, "modifiable": True}
        for name in table.columns[:6]
    }
    features["marker"]["label"] = (
        "serum_marker_concentration_at_baseline_visit_in_nanograms_per_millilitre"
    )
    names = list(features)
    study = {
        "title": f"Predicting an event from {LONG}",
        "site": "hospital",
        "subgroups": ["age", "sex", "stage", "smoker"],
        "outcome": {"label": "an event within the first year after referral to hospital"},
        "about": dict.fromkeys(
            (
                "intended_use",
                "not_for",
                "population",
                "exclusions",
                "action",
                "monitoring",
                "source",
            ),
            f"{LONG}. " * 4,
        ),
        "features": features,
        "groups": {
            name: {"features": [name], "label": f"{LONG} ({name})", "cost": 1000 * i}
            for i, name in enumerate(names, 1)
        },
        "settings": [{"name": f"Level {i}: {LONG}", "groups": names[:i]} for i in range(1, 7)],
        "expectations": [{"feature": a, "outranks": b} for a in names[:4] for b in names[4:]],
        "goals": {
            name: {"min": 0.7} for name in ("auroc", "sensitivity", "specificity", "ppv", "npv")
        },
        "explanations": {"quality": True},
        "branding": {"paper": "letter"},
    }
    return reportgen.build(table, "event", study=study, jobs=1)


KINDS = {
    "demo": lambda: reportgen.build(demo_table(), study=DEMO_STUDY, jobs=1),
    **{
        kind.__name__: kind
        for kind in (useless, perfect_single_feature, column_of_risks, fitted_model, crowded)
    },
}


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def folder(kind):
        with (base / f"{kind}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (base / kind).exists():
                KINDS[kind]().save(base / kind)
        return base / kind

    return folder


@pytest.fixture(params=KINDS)
def any_dossier(request, saved):
    return saved(request.param)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
