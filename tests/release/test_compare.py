import html

import pytest
from pypdf import PdfReader

from reportgen.release.compare import compare
from reportgen.results.file import load_results

UNKNOWN = {"value": None, "reason": "too few events"}


def estimate(value):
    return UNKNOWN if value is None else {"value": value, "low": value - 0.05, "high": value + 0.05}


@pytest.fixture
def against(run, edited, complete):
    def check(before, after, *options):
        old, new = edited(complete, before), edited(complete, after)
        return run("check", new, "--against", old, *options)

    return check


def test_a_release_matches_itself(against):
    result = against({}, {})
    assert result.exit_code == 0
    for words in ("on the same data", "No finding changed", "still ranks first", "No paired test"):
        assert words in result.output


@pytest.mark.parametrize(
    ("metric", "before", "after", "status"),
    [
        ("auroc", 0.9, 0.88, 0),
        ("auroc", 0.9, 0.879, 1),
        ("auroc", 0.8, 0.9, 0),
        ("brier", 0.1, 0.15, 1),
        ("brier", 0.15, 0.1, 0),
        ("calibration_slope", 1.0, 1.3, 1),
        ("calibration_slope", 1.3, 0.9, 0),
        ("calibration_intercept", 0.1, -0.4, 1),
        ("ppv", 0.5, None, 1),
        ("ppv", None, 0.5, 0),
    ],
)
def test_only_a_loss_past_the_tolerance_fails(against, metric, before, after, status):
    key, tolerance = f"performance.{metric}", {"study.release.tolerance": {metric: 0.02}}
    result = against({key: estimate(before)}, {key: estimate(after)} | tolerance)
    assert result.exit_code == status
    assert ("FAIL  Regression" in result.output) == bool(status)


def test_a_measure_without_a_tolerance_is_only_reported(against):
    result = against({"performance.npv": estimate(0.9)}, {"performance.npv": estimate(0.6)})
    assert result.exit_code == 0
    assert "−30.0 points" in result.output


@pytest.mark.parametrize(
    ("before", "words"),
    [
        ({"cohort.review.sources.0.sha256": "0" * 64}, "were measured on different data"),
        ({"study.sheet": "last year"}, "were measured on different data"),
        ({"cohort.scored_rows": 400}, "were measured on different data"),
        ({"cohort.review.sources.0.name": "DataFrame"}, "may have been measured on different data"),
        ({"cohort.review.sources.0.name": "renamed.csv"}, "on the same data"),
        ({"study.outcome.column": "death"}, "outcome is defined differently"),
        ({"workflow.design": "by_site"}, "validated in different ways"),
        ({"workflow.threshold.value": 0.2}, "The threshold moved"),
        ({"study.goals.auroc.min": 0.8}, "goals changed"),
        ({"study.release.tolerance": {}}, "tolerances changed"),
        ({"provenance.created": "2999-01-01T00:00:00Z"}, "was made after this one"),
        ({"cohort.features.1.name": "weight"}, "Added: pulse. Removed:"),
        ({"ranking": None}, "rankings cannot be compared"),
        ({"subgroups": None}, "2 groups could be judged in only one"),
        ({"findings.0.status": "fail"}, "Leaks: Fail -> Pass"),
        ({"findings.0.code": "retired"}, "Leaks: not checked -> Pass"),
        ({"verdict.code": "no_goals_stated"}, "the verdict changed"),
    ],
)
def test_it_says_what_else_differs(against, before, words):
    assert words in against(before, {}).output


def test_ranks_are_matched_by_name(complete, edited):
    first, second, *rest = complete.results.model_dump(mode="json")["ranking"]["features"]
    before = load_results(edited(complete, {"ranking.features": [second, first, *rest]}))
    changes = compare(before, complete.results).ranking
    assert [(c.name, c.before.rank, c.after.rank) for c in changes[:2]] == [
        ("marker", 2, 1),
        ("pulse", 1, 2),
    ]


def test_a_warning_about_something_else_is_a_change(against, complete):
    place = [finding.code for finding in complete.results.findings].index("timing_unconfirmed")
    result = against({f"findings.{place}.subjects": ["sex"]}, {})
    assert "Timing of inputs: Warning -> Other warning" in result.output


def test_a_reversed_direction_is_marked(against):
    key = "ranking.features.0.direction"
    assert "Now lowers the risk" in against({key: "raises"}, {key: "lowers"}).output
    assert "Now lowers the risk" not in against({key: "unclear"}, {key: "lowers"}).output


def test_a_loss_in_a_subgroup_is_shown_but_does_not_fail(against):
    key = "subgroups.breakdowns.0.groups.0.performance.auroc"
    result = against({key: estimate(0.9)}, {key: estimate(0.7)})
    assert result.exit_code == 0
    assert "in 1 of 2 subgroups" in result.output
    assert "0.90 (0.85 to 0.95) -> 0.70 (0.65 to 0.75); Past the tolerance" in result.output


def test_the_comparison_is_a_short_page_and_pdf(run, edited, complete, folder, partial, awkward):
    page, pdf = folder.parent / "changes.html", folder.parent / "changes.pdf"
    run("check", folder, "--against", edited(complete), "--html", page, "--pdf", pdf)
    source = page.read_text(encoding="utf-8")
    assert "<img src=x>" not in source and "<b>|*m*" not in source
    assert awkward[:50] in html.unescape(source)
    pages = [sheet.extract_text() for sheet in PdfReader(pdf).pages]
    assert len(pages) <= 3
    assert all(partial.id in text for text in pages)
    assert "<b>|*m*" in "".join(pages)
