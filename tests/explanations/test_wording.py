"""The chapters hold for awkward results too."""

import re

import numpy as np
import pytest
from explanations.known_models import clinic, fitted, linear, rule
from markupsafe import Markup

from reportgen import build
from reportgen.render.charts.behaviour import behaviour_charts
from reportgen.render.charts.svg import draw
from reportgen.render.page import fill_page
from reportgen.render.wording import Wording

SECTIONS = "effects,surrogate,dependence,examples,uncertainty"
BARRED = r"(?i)\b(shap|impurity|auroc|f1|smote|fold|bootstrap|log-odds|hyperparameter)"


def chequerboard(table):
    return 0.2 + 0.4 * ((table.age // 7 + table.bmi // 3) % 2)


def constant(table):
    return np.full(len(table), 0.3)


def dossier(risk):
    table = clinic(risk, 500)[["age", "bmi", "smoker", "ward", "event"]]
    study = {"model": {"threshold": 0.4}, "shapley": {"budget": 10_000}}
    return build(table, "event", fitted(risk, table), study=study, only=SECTIONS, jobs=1)


def one_input():
    study = {"explanations": {"bootstraps": 10, "quality": True}}
    only = f"{SECTIONS},explanation_quality"
    return build(clinic()[["age", "event"]], "event", study=study, only=only, jobs=1)


def risks_only():
    table = clinic().assign(risk=linear)
    return build(table, "event", risk_column="risk", only=SECTIONS, jobs=1)


@pytest.mark.parametrize(
    ("make", "technical", "clinician"),
    [
        (lambda: dossier(rule), "reproduces 100%", "This flowchart gives"),
        (lambda: dossier(chequerboard), "not shown to be faithful", "none is drawn here"),
        (lambda: dossier(constant), "gives everyone the same risk", "cannot be rebuilt"),
        (one_input, "no other goes with it", "composites, not real people"),
        (risks_only, "Referring the most uncertain", "closest calls"),
    ],
)
def test_each_edition_gives_the_conclusion_in_its_own_words(make, technical, clinician):
    wording = Wording(make().results)
    drawings = draw(behaviour_charts(wording))

    def text(*templates):
        pages = (fill_page(wording.environment, f"{t}.html", drawings, True) for t in templates)
        return Markup(" ".join(pages)).striptags()

    full = text("technical/behaviour")
    plain = text("clinician/behaviour", "clinician/unsure", "clinician/examples")
    assert technical in full and clinician in plain
    assert not re.search(BARRED, plain)
    assert not re.search(r"\b(nan|None|inf)\b|−0\.0+\b(?!\.)| 1 (points|inputs)", full + plain)
