import errno
import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from cohorts import QUICK, clinic_table, write_study

FAST = ("--only", "cohort", "--jobs", "1")
COMMAND = (sys.executable, "-m", "reportgen")


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_study(tmp_path, clinic_table(200), **QUICK)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def imported_by(*words):
    script = "import sys, reportgen.cli as c; c.main(standalone_mode=False); print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script, *words], text=True).split())


def test_help_imports_nothing_heavy():
    assert not {"numpy", "pandas", "pydantic", "jinja2"} & imported_by("--help")


def test_rendering_needs_no_model_library(cli, study):
    cli("build", study, *FAST, "--formats", "json")
    assert not {"sklearn", "shap"} & imported_by(
        "render", "dossier/results.json", "--formats", "html"
    )


def test_build_prints_the_verdict_and_the_files(cli, study):
    result = cli(
        "build",
        "table.csv",
        "--outcome",
        " EVENT",
        "--model",
        "Logistic",
        *FAST,
        "--formats",
        "json",
    )
    assert "Verdict: Too little evidence" in result.output
    assert str(Path("dossier", "results.json")) in result.output
    results = json.loads(Path("dossier/results.json").read_text())
    assert (results["format_version"], results["cohort"]["rows"], "ladder" in results) == (
        1,
        200,
        False,
    )
    assert subprocess.run(["sha256sum", "-c", "SHA256SUMS"], cwd="dossier").returncode == 0


def test_init_writes_a_study_that_builds_and_overwrites_none(cli, study):
    assert cli("init", "table.csv", "--outcome", "event").exit_code == 2
    assert (
        cli("init", "table.csv", "--outcome", "event", "--out", "studies/new.toml").exit_code == 0
    )
    assert cli("build", "studies/new.toml", *FAST, "--formats", "json").exit_code == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("build table.csv", "--outcome"),
        ("build table.csv --outcome evnt", "Did you mean 'event'"),
        ("build table.csv --outcome stage", "'early' ("),
        ("build nowhere.csv --outcome event", "nowhere.csv"),
        ("build study.toml --only rankng", "Did you mean 'ranking'"),
        ("build study.toml --formats docx", "html, pdf, json"),
        ("build study.toml --model forrest", "Did you mean 'forest'"),
        ("build study.toml --threshold 10", "less than 1"),
        ("build study.toml --out table.csv/dossier", "Cannot write to"),
        ("build study.toml --save-models dossier", "another folder"),
        ("render table.csv", "not a whole results file"),
    ],
)
def test_bad_input_gets_status_2_and_the_remedy(cli, study, words, message):
    result = cli(*words.split())
    assert (result.exit_code, message in result.output) == (2, True), result.output
    assert not Path("dossier").exists()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"validaton": {}}, "Did you mean 'validation'"),
        ({"model": {"params": {"max_dept": 2}}}, "Did you mean 'max_depth'"),
        ({"model": {"params": {"max_depth": -2}}}, "max_depth"),
        ({"goals": {"sensitivity": {"min": 85}}}, "write 85% as 0.85"),
        ({"goals": {"sensitivty": {"min": 0.8}}}, "Did you mean 'sensitivity'"),
        ({"settings": [{"name": "A", "groups": ["bloods"]}]}, "no [groups.bloods]"),
        ({"validation": {"folds": 20}}, "Too few events for 20 folds"),
    ],
)
def test_a_faulty_study_is_explained(cli, tmp_path, keys, message):
    result = cli(
        "build", write_study(tmp_path, clinic_table(50), **keys), "--out", tmp_path / "out"
    )
    assert (result.exit_code, message in result.output) == (2, True), result.output


def test_a_newer_results_file_is_refused(cli, study):
    Path("results.json").write_text('{"format_version": 99}')
    result = cli("render", "results.json")
    assert (result.exit_code, "Upgrade reportgen" in result.output) == (2, True)


@pytest.mark.parametrize("name", ["results.json", "SHA256SUMS", "model-card.md"])
def test_a_users_file_is_never_overwritten(cli, study, name):
    Path("dossier").mkdir()
    Path("dossier", name).write_text("mine")
    assert cli("build", study, *FAST, "--formats", "json").exit_code == 2
    assert contents("dossier") == {name: b"mine"}


def test_a_new_dossier_replaces_only_the_old_ones_files(cli, study):
    cli("build", study, *FAST, "--formats", "json")
    Path("dossier/notes.txt").write_text("mine")
    cli("render", "dossier/results.json", "--formats", "html")
    assert {"results.json", "clinician.html"} <= set(contents("dossier"))
    cli("build", study, *FAST, "--formats", "json", "--model", "logistic")
    assert set(contents("dossier")) == {"notes.txt", "results.json", "model-card.md", "SHA256SUMS"}


def test_a_full_disk_leaves_the_earlier_dossier_whole(cli, study, monkeypatch):
    cli("build", study, *FAST, "--formats", "json")
    before, write = contents("dossier"), Path.write_bytes

    def nearly_full(path, data):
        if path.name == "results.json":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(path, data)

    monkeypatch.setattr(Path, "write_bytes", nearly_full)
    result = cli("build", study, *FAST, "--formats", "json", "--model", "logistic")
    assert (result.exit_code, "No space left" in result.output) == (2, True)
    assert contents("dossier") == before


def test_a_terminal_shows_progress_and_ctrl_c_harms_nothing(cli, study):
    cli("build", study, *FAST, "--formats", "json")
    before, (screen, terminal), shown = contents("dossier"), pty.openpty(), b""
    process = subprocess.Popen(
        [*COMMAND, "build", study, "--model", "forest"], stderr=terminal, start_new_session=True
    )
    os.close(terminal)
    while b"ladder" not in shown:
        shown += os.read(screen, 1024)
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(timeout=30) == 130
    assert b"%" in shown
    assert b"Traceback" not in os.read(screen, 65536)
    assert contents("dossier") == before


def test_no_worker_outlives_a_killed_build(study):
    screen, terminal = pty.openpty()
    command, shown = [*COMMAND, "build", study, "--jobs", "2"], b""
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal)
    while b"ladder" not in shown:
        shown += os.read(screen, 1024)
    process.kill()
    # The pipe closes only once every process that inherited it has ended.
    assert process.communicate(timeout=30)[0] == b""


def test_without_pango_the_html_is_written_and_the_remedy_given(study, tmp_path):
    (tmp_path / "weasyprint.py").write_text("print('noise'); raise OSError('cannot load libpango')")
    result = subprocess.run([*COMMAND, "build", study, *FAST], capture_output=True, text=True)
    assert (result.returncode, "noise" in result.stdout) == (0, False)
    assert "pango" in result.stderr
    assert {name for name in contents("dossier") if name.startswith("clinician")} == {
        "clinician.html"
    }
