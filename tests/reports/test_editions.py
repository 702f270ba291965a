"""The limits that both editions keep, whatever the results."""

import re
import shutil
import subprocess

import pypdf
import pypdfium2
import pytest
from reading import html_text, parse, pdf_pages, reading_grade, text_of

import reportgen
from reportgen.findings.rules import RULES

EDITIONS = ("clinician", "technical")
JARGON = (
    r"\b(SHAP|Shapley|impurity|AUROC|F1|SMOTE|ADASYN|folds?|bootstrap\w*|log-odds"
    r"|hyperparameters?)\b"
)
BLEMISHES = (
    r"\b(nan|NaN|None|inf|Undefined)\b|[−-]0(\.0+)?(?![.\d])"
    r"|(?<![\d.,])\b1 (patients|rows|inputs|cases|events|tests|false alarms)\b"
    r"|\b(too_close|not_met|random_over|smote_enn|observed_expected|"
    + "|".join(rule.__name__ for rule in RULES)
    + r")\b"
    r"|\de[+-]\d|&(amp|#\d+|lt);|\{\{|\{%"
)


def test_page_and_size_limits(any_dossier):
    for edition, pages, size in (("clinician", 6, 500_000), ("technical", 30, 2_000_000)):
        assert len(pdf_pages(any_dossier / f"{edition}.pdf")) <= pages
        assert (any_dossier / f"{edition}.pdf").stat().st_size < size


def test_page_one_stands_alone(any_dossier):
    first = pdf_pages(any_dossier / "clinician.pdf")[0]
    section = next(s for s in parse(any_dossier / "clinician.html").iter("section"))
    last_words = text_of(section).split()[-4:]
    assert "What happens to" in first
    assert "".join(last_words) in first.replace(" ", "")


def test_every_page_carries_the_id(any_dossier):
    short_id = reportgen.load(any_dossier).id
    assert all(short_id in page for e in EDITIONS for page in pdf_pages(any_dossier / f"{e}.pdf"))
    assert all(short_id in html_text(any_dossier / f"{e}.html") for e in EDITIONS)


def test_clinicians_meet_no_jargon(any_dossier):
    text = html_text(any_dossier / "clinician.html")
    assert re.findall(JARGON, text, re.IGNORECASE) == []
    assert re.findall(r"\b(approved|safe|compliant)\b", text, re.IGNORECASE) == []


@pytest.mark.parametrize(
    "kind", ["demo", "useless", "perfect_single_feature", "column_of_risks", "fitted_model"]
)
def test_clinicians_prose_is_plain(saved, kind):
    blocks = [
        text_of(e)
        for e in parse(saved(kind) / "clinician.html").iter()
        if e.tag in ("p", "h2", "h3")
    ]
    sentences = [
        s for block in blocks for s in re.split(r"(?<=[.?]) ", block) if len(s.split()) > 3
    ]
    assert 2 < reading_grade(sentences) <= 10


@pytest.mark.parametrize("edition", EDITIONS)
def test_no_blemish_reaches_the_page(any_dossier, edition):
    path = any_dossier / f"{edition}.html"
    text = html_text(path)
    assert [text[max(m.start() - 30, 0) : m.end() + 20] for m in re.finditer(BLEMISHES, text)] == []
    prose = [
        text_of(e) for e in parse(path).iter() if e.tag in ("p", "h2", "h3", "td", "figcaption")
    ]
    assert [
        line for line in prose if re.search(r" [.,;](?!\d)|[a-z)][.?][A-Z]|\( | \)", line)
    ] == []


@pytest.mark.parametrize("edition", EDITIONS)
def test_nothing_is_outside_the_margins(any_dossier, edition):
    for page in pypdfium2.PdfDocument(any_dossier / f"{edition}.pdf"):
        text = page.get_textpage()
        boxes = [text.get_rect(i) for i in range(text.count_rects())]
        assert min(box[0] for box in boxes) > 49
        assert max(box[2] for box in boxes) < page.get_width() - 49


def test_the_editions_agree(saved):
    folder = saved("demo")
    results = reportgen.load(folder).results
    cases = round(1000 * results.cohort.events / results.cohort.rows)
    found = round(cases * results.performance.sensitivity.value)
    clinician, technical = (html_text(folder / f"{edition}.html") for edition in EDITIONS)
    assert f"{cases} have fast progression. The model finds about {found} of them" in clinician
    assert f"AUROC is {results.performance.auroc.value:.2f}" in technical


def test_the_technical_pdf_is_tagged_and_carries_the_results(saved):
    folder = saved("demo")
    pdf = pypdf.PdfReader(folder / "technical.pdf")
    assert pdf.attachments["results.json"] == [(folder / "results.json").read_bytes()]
    assert "/StructTreeRoot" in pdf.root_object
    assert len(pdf.outline) > 1
    # The charts are vectors, with text that can be selected.
    assert not any(page.images for page in pdf.pages)
    assert "False positive rate" in " ".join(pdf_pages(folder / "technical.pdf"))


def test_the_pdfs_are_archival(saved):
    if not shutil.which("verapdf"):
        pytest.skip("veraPDF is not on the PATH")
    pdfs = [saved(kind) / f"{edition}.pdf" for kind in ("demo", "crowded") for edition in EDITIONS]
    checked = subprocess.run(
        ["verapdf", "--format", "text", "-f", "3a", *pdfs], capture_output=True, text=True
    )
    assert checked.stdout.count("PASS") == 4, checked.stdout


def test_charts_are_valid_vega_lite(saved):
    charts = reportgen.load(saved("demo")).charts
    assert {"crowd", "ranking", "ladder", "samplers"} <= set(charts)
    assert all(chart.to_dict(validate=True) for chart in charts.values())


def test_a_version_1_file_still_renders(root, tmp_path):
    stored = root / "tests" / "fixtures" / "results-v1.json"
    reportgen.load(stored).save(tmp_path, "html,json")
    assert (tmp_path / "results.json").read_bytes() == stored.read_bytes()
    assert "Predicting fast progression of diabetes" in html_text(tmp_path / "clinician.html")
