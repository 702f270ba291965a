import pypdf
import pytest
from click.testing import CliRunner
from explanations.known_models import clinic, fitted, linear

from reportgen import InputError, build
from reportgen.api.explain import explain
from reportgen.cli import main

STUDY = """
data = "clinic.csv"
outcome = { column = "event" }
model = { kind = "logistic" }
explanations = { bootstraps = 10 }
[features]
bmi = { label = "<b>Mass</b>", modifiable = true, measurement_error = 1 }
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clinic(rows=300).to_csv("clinic.csv", index=False)
    patients = clinic(rows=2, seed=1).drop(columns="event")
    patients.assign(patient_id=["<script>A1", "B2"]).to_csv("new.csv", index=False)
    (tmp_path / "study.toml").write_text(STUDY)
    return tmp_path


def run(*options):
    return CliRunner().invoke(main, ["explain", "study.toml", "--patients", "new.csv", *options])


def test_each_patient_gets_one_marked_page_with_the_dossiers_fingerprint(folder):
    assert run().exit_code == 0
    model = build(study="study.toml", only="cohort", jobs=1).results.workflow.model
    (page,) = pypdf.PdfReader("patient-sheets/patient-002.pdf").pages
    for expected in ("Patient data", "B2", model.fingerprint, "Gradient"):
        assert expected in page.extract_text()
    html = (folder / "patient-sheets/patient-001.html").read_text()
    assert "&lt;script&gt;A1" in html and "&lt;b&gt;Mass" in html
    assert "<script" not in html and "<b>Mass" not in html and "B2<" not in html


def test_the_longest_sheet_is_still_one_page(tmp_path):
    table = clinic(rows=300)
    options = {"unit": "millimoles a litre a day", "modifiable": True, "measurement_error": 0.2}
    features = {name: options | {"label": f"Wide words {name} " * 6} for name in table.columns[:-1]}
    study = {
        "title": "A very long title " * 10,
        "outcome": {"column": "event", "label": "an outcome with a long name " * 5},
        "about": {"illustrative": True, "version": "1.0"},
        "branding": {"paper": "letter", "name": "A hospital"},
        "model": {"kind": "logistic", "sampler": "random_over"},
        "explanations": {"bootstraps": 10},
        "features": features,
    }
    patients = table.head(2).assign(age=[130, None], bmi=55, waist=20, luck=9, ward="Burns")
    paths = explain(study, patients, data=table, jobs=1).save(tmp_path, "pdf")
    assert [len(pypdf.PdfReader(path).pages) for path in paths] == [1, 1]
    assert "new category" in " ".join(pypdf.PdfReader(paths[0]).pages[0].extract_text().split())


def test_a_second_run_replaces_its_own_sheets_but_not_an_edited_one(folder):
    assert run("--formats", "html").exit_code == run("--formats", "html").exit_code == 0
    (edited := folder / "patient-sheets/patient-001.html").write_text("my notes")
    refused = run("--formats", "html")
    assert (refused.exit_code, edited.read_text()) == (2, "my notes")
    assert "in the way" in refused.output


def test_sheets_never_join_a_dossier(folder):
    (folder / "results.json").write_text("{}")
    refused = run("--out", ".")
    assert refused.exit_code == 2 and "holds a dossier" in refused.output
    assert not list(folder.glob("patient-*"))


def test_a_model_without_training_data_says_why_it_has_no_range(tmp_path):
    table = clinic(rows=300)
    study = {"outcome": {"column": "event"}}
    sheets = explain(study, table.head(1), data=table, model=fitted(linear, table), jobs=1)
    (path,) = sheets.save(tmp_path, "html")
    assert "cannot be rebuilt" in path.read_text()


def test_a_column_of_risks_cannot_be_explained():
    table = clinic(rows=300).assign(risk=linear)
    study = {"outcome": {"column": "event"}, "model": {"risk_column": "risk"}}
    with pytest.raises(InputError, match="needs the model itself"):
        explain(study, table.head(1), data=table, jobs=1)
