import pytest
import yaml

import reportgen
from reportgen.render.formats import markdown_text


def card_of(dossier, folder, **options):
    dossier.save(folder, "json", **options)
    card = (folder / "model-card.md").read_text(encoding="utf-8")
    front_matter, body = card.removeprefix("---\n").split("\n---\n")
    return yaml.safe_load(front_matter), body


def test_the_front_matter_holds_the_figures(complete, tmp_path):
    front_matter, body = card_of(complete, tmp_path)
    (result,) = front_matter["model-index"][0]["results"]
    values = {metric["type"]: metric["value"] for metric in result["metrics"]}
    assert values["roc_auc"] == round(complete.results.performance.auroc.value, 3)
    assert result["task"]["type"] == front_matter["pipeline_tag"] == "tabular-classification"
    assert front_matter["reportgen"]["dossier"] == complete.id
    assert f"dossier {complete.id}" in body
    assert "has not said what this model is for" in body


def test_a_measure_with_no_estimate_is_not_listed(complete, edited, tmp_path):
    results = edited(complete, {"performance.ppv": {"value": None, "reason": "no one is flagged"}})
    front_matter, body = card_of(reportgen.load(results), tmp_path / "dossier")
    assert "precision" not in front_matter["metrics"]
    assert "| PPV | not estimable (no one is flagged) |" in body


def test_users_text_stays_text(partial, tmp_path, read_markdown, awkward_line):
    front_matter, body = card_of(partial, tmp_path)
    texts, kinds = read_markdown(body)
    assert front_matter["model-index"][0]["name"] == texts[0] == awkward_line
    assert {f"Intended use: {awkward_line}", "<b>|*m*"} <= set(texts)
    assert kinds.isdisjoint({"html_inline", "html_block", "link_open", "em_open", "s_open", "hr"})


@pytest.mark.parametrize(
    "text",
    ["- a", "+ a", "+", "1. a", "2)", "===", "# a #", "> a", "__a__ b_c_d", "![a](b)", "a\\"],
)
def test_text_that_starts_a_line_starts_no_markup(read_markdown, text):
    texts, kinds = read_markdown(markdown_text(text))
    assert texts == [text]
    assert kinds == {"paragraph_open", "inline", "text", "paragraph_close"}


def test_the_card_can_be_overridden(partial, tmp_path):
    (tmp_path / "own" / "release").mkdir(parents=True)
    (tmp_path / "own" / "release" / "model-card.md").write_text("**{{ 'marker'|label }}**")
    _, body = card_of(partial, tmp_path / "dossier", templates=tmp_path / "own")
    assert body.strip() == r"**\<b\>\|\*m\***"
