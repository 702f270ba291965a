"""What a user gets outside the checkout: the wheel, and the examples in the docs."""

import os
import re
import subprocess
import sys

import pytest
from cohorts import clinic_table

import reportgen


def test_the_wheel_runs_the_demo(root, tmp_path):
    uv, site = [sys.executable, "-m", "uv", "--quiet"], tmp_path / "site"
    subprocess.run(
        [*uv, "build", "--python", sys.executable, "--out-dir", tmp_path / "dist", root], check=True
    )
    wheel = next((tmp_path / "dist").glob("*.whl"))
    subprocess.run(
        [*uv, "pip", "install", "--python", sys.executable, "--no-deps", "--target", site, wheel],
        check=True,
    )
    script = (
        "import reportgen.cli as cli; print(cli.__file__); cli.main(['demo', '--formats', 'html'])"
    )
    environment = os.environ | {"PYTHONPATH": str(site)}
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, text=True
    )
    assert printed.startswith(str(site))
    assert "Verdict:" in printed
    assert (tmp_path / "dossier" / "clinician.html").is_file()


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md", "docs/commands.md"])
def test_the_docs_examples_run_as_a_plain_script(root, tmp_path, page):
    blocks = re.findall(
        r"```python\n(.*?)```", (root / page).read_text(encoding="utf-8"), re.DOTALL
    )
    (tmp_path / "example.py").write_text("\n".join(blocks), encoding="utf-8")
    subprocess.run([sys.executable, "example.py"], cwd=tmp_path, check=True)
    assert list(tmp_path.glob("*/model-card.md"))


def test_the_docs_example_uses_a_saved_model(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = clinic_table()
    table.to_csv("new.csv", index=False)
    reportgen.build(table, "event", only="cohort", jobs=1, keep_models=True).save_models("models")
    page, names = (root / "docs" / "models.md").read_text(encoding="utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert names["risk"].mean() == pytest.approx(table.event.mean(), abs=0.02)
    assert names["flagged"][table.event == 1].mean() > 0.7


def test_the_study_in_the_docs_is_valid_and_names_every_key(root, tmp_path):
    page = (root / "docs" / "study.md").read_text(encoding="utf-8")
    (tmp_path / "study.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    assert reportgen.load_study(tmp_path / "study.toml").goals
    schema = reportgen.Study.model_json_schema()
    keys = {key for table in (schema, *schema["$defs"].values()) for key in table["properties"]}
    assert {key for key in keys if not re.search(rf"\b{key}\b", page)} == set()


def test_a_dossier_gives_tables_charts_and_a_summary():
    dossier = reportgen.build(clinic_table(200), "event", only=["ranking"], jobs=1)
    assert (
        dossier.tables["performance"].loc["auroc", "value"]
        == dossier.results.performance.auroc.value
    )
    assert dossier.tables["ranking"].name[0] == "marker"
    assert "marker" in dossier.charts["ranking"].to_json()
    assert "Too little evidence" in dossier._repr_html_()
