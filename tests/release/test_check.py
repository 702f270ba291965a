import subprocess
import sys
from xml.etree import ElementTree

import pytest

from reportgen.release.gate import check_release
from reportgen.results.file import load_results


def position(dossier, code):
    return [finding.code for finding in dossier.results.findings].index(code)


def test_a_dossier_that_meets_its_goals_passes_despite_warnings(run, edited, complete):
    result = run("check", edited(complete))
    assert result.exit_code == 0
    assert "Release check passed" in result.output
    assert "WARN  Timing of inputs" in result.output


@pytest.mark.parametrize(
    "code", ["no_goals_stated", "too_little_evidence", "not_shown_to_beat_chance"]
)
def test_any_other_verdict_fails(run, edited, complete, code):
    result = run("check", edited(complete, {"verdict.code": code}))
    assert result.exit_code == 1
    assert "FAIL  Verdict" in result.output


def test_a_failing_finding_fails_though_the_goals_were_met(run, edited, complete):
    status = f"findings.{position(complete, 'miscalibration')}.status"
    result = run("check", edited(complete, {status: "fail"}))
    assert result.exit_code == 1
    assert "FAIL  Calibration: Observed ÷ expected is" in result.output


def test_a_check_that_only_left_out_fails(run, edited, partial):
    met = {"verdict": {"code": "goals_met_internally"}}
    met[f"findings.{position(partial, 'goals_missed')}.status"] = "pass"
    result = run("check", edited(partial, met))
    assert result.exit_code == 1
    (reason,) = (line for line in result.output.splitlines() if line.startswith("FAIL"))
    assert "--only" in reason and "simple rivals" in reason


def test_a_section_that_feeds_no_check_may_be_left_out(run, edited, complete):
    results = edited(complete, {"ladder": None, "curves": None, "sites": None})
    assert run("check", results).exit_code == 0


def test_leaving_out_the_sites_cuts_the_subgroup_check_short(edited, complete):
    gate = check_release(load_results(edited(complete, {"study.site": "ward", "sites": None})))
    assert [finding.code for finding in gate.left_out] == ["subgroup_gap"]
    assert not gate.passed


def test_junit_counts_its_cases_and_keeps_text(run, edited, complete, partial, awkward_line):
    previous = edited(complete, {"performance.auroc": {"value": 0.99, "low": 0.98, "high": 1}})
    junit = previous.parent / "reports" / "junit.xml"
    assert run("check", edited(partial), "--against", previous, "--junit", junit).exit_code == 1
    suite = ElementTree.parse(junit).find("testsuite")
    assert suite.get("name") == awkward_line
    for total, tag in (("tests", "testcase"), ("failures", "failure"), ("skipped", "skipped")):
        assert int(suite.get(total)) == len(suite.findall(f".//{tag}")) > 0
    failed = {case.get("name") for case in suite.findall("testcase[failure]")}
    assert failed >= {"goals_met", "goals_missed", "no_gain_over_rival", "auroc"}


def test_junit_has_no_failure_when_the_check_passes(run, edited, complete, tmp_path):
    run("check", edited(complete), "--junit", junit := tmp_path / "junit.xml")
    assert ElementTree.parse(junit).find(".//failure") is None


def test_the_markdown_summary_keeps_text(run, edited, partial, read_markdown, awkward_line):
    results = edited(partial)
    run("check", results, "--against", results, "--markdown", summary := results.with_suffix(".md"))
    texts, kinds = read_markdown(summary.read_text(encoding="utf-8"))
    assert texts[1].startswith(awkward_line)
    assert "<b>|*m*" in texts
    assert kinds.isdisjoint({"html_inline", "link_open", "em_open", "ordered_list_open", "hr"})


def test_no_output_replaces_an_input_or_a_dossier_file(run, folder, edited, complete):
    previous = edited(complete)
    for target in (previous, folder / "model-card.md", folder / "SHA256SUMS"):
        before = target.read_bytes()
        assert run("check", folder, "--against", previous, "--markdown", target).exit_code == 2
        assert target.read_bytes() == before


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"format_version": 99}, [], "Upgrade reportgen"),
        ({"findings.0": {"code": "novel", "status": "fail"}}, [], "newer reportgen"),
        ({}, ["--pdf", "changes.pdf"], "Add --against"),
        ({}, ["--against", "absent.json"], "Cannot read absent.json"),
        ({}, ["--junit", "."], "Cannot write"),
        ({}, ["--junit", "out", "--markdown", "out"], "named twice"),
    ],
)
def test_bad_input_is_explained(run, edited, complete, changes, options, message):
    result = run("check", edited(complete, changes), *options)
    assert result.exit_code == 2
    assert message in result.output


def test_releasing_imports_no_data_library(folder, tmp_path):
    script = """
import sys
from reportgen.cli import main
for command in ("check dossier --against dossier", "verify dossier", "send dossier --draft d.eml"):
    main(command.split(), standalone_mode=False)
sys.exit(" ".join({"pandas", "sklearn", "numpy", "altair"} & set(sys.modules)) or None)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert (tmp_path / "d.eml").is_file()
