"""Nothing private gets out, and nothing that users write gets to act."""

import json
import os
import re
import subprocess
import sys

import numpy as np
import pypdf
import pytest
from cohorts import QUICK, clinic_table, write_study
from markdown_it import MarkdownIt
from PIL import Image
from reading import html_text, parse, pdf_pages

import reportgen

MARKERS = (
    "MRN-7731",
    "Quillfeather",
    "Zanzibar",
    "Kuru",
    "Atlantis",
    "98765",
    "98,765",
    "98800",
    "98,800",
    "1931-03-07",
)
AWKWARD = {
    "marker": "<script>alert(1)</script>",
    "age": "{{ 7 * 7 }} a.b",
    "sodium": "w [kg] \"x\" 'y'",
    "stage": "datum['x']*2 | *b*",
    "smoker": "Éé Δοκιμή Возраст 年齢",
}


def everything_in(folder):
    texts = [
        path.read_text(encoding="utf-8")
        for path in folder.iterdir()
        if path.suffix in (".md", ".json")
    ]
    for edition in ("clinician", "technical"):
        pdf, html = pypdf.PdfReader(folder / f"{edition}.pdf"), parse(folder / f"{edition}.html")
        texts += [*pdf_pages(folder / f"{edition}.pdf"), str(pdf.metadata), *html.itertext()]
        texts += [value for element in html.iter() for key, value in element.items() if key != "d"]
        texts += [content.decode() for contents in pdf.attachments.values() for content in contents]
    return "\n".join(texts)


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    folder, table = tmp_path_factory.mktemp("authors-own-folder"), clinic_table()
    table.insert(0, "patient_id", [f"MRN-7731{i:03}" for i in range(600)])
    table["surname"] = [f"Quillfeather{i}" for i in range(600)]
    table["born"] = np.datetime64("1931-03-07") + np.arange(600) * 11
    table["flag"] = np.where(table.index < 4, "Kuru", "Usual")
    table["hospital"] = np.where(
        table.index < 3, "Atlantis", np.where(table.index % 2, "North", "South")
    )
    table.loc[table.index[table.event == 1][:5], "stage"] = "Zanzibar"
    table.loc[7, "marker"] = 98765
    keys = {
        "site": "hospital",
        "subgroups": ["stage", "flag", "marker"],
        "explanations": {"quality": True},
    }
    study = write_study(
        folder, table, validation={"design": "cross_validation", "repeats": 1}, **keys
    )
    reportgen.build(study=study, jobs=1).save(folder / "out")
    return folder


def test_no_planted_marker_gets_out(planted):
    text = everything_in(planted / "out")
    assert "North" in text
    assert [
        marker for marker in (*MARKERS, planted.name) if re.search(rf"(?<![\w.]){marker}", text)
    ] == []


def test_no_withheld_count_follows_from_its_table(planted):
    results = json.loads((planted / "out" / "results.json").read_text())
    tables = [
        [*f["levels"], f["missing"]] for f in results["characteristics"]["features"] if f["levels"]
    ]
    tables += [b["groups"] for b in (*results["subgroups"]["breakdowns"], results["sites"])]
    totals = {"events": results["cohort"]["events"], "others": 600 - results["cohort"]["events"]}
    withheld = 0
    for rows in tables:
        for side, total in totals.items():
            cells = [row[side] for row in rows]
            assert not any(cell and cell <= 10 for cell in cells)
            if None in cells:
                withheld += 1
                assert cells.count(None) > 1
                assert total - sum(filter(None, cells)) > 10
    assert withheld >= 4


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    folder, table = tmp_path_factory.mktemp("awkward"), clinic_table().rename(columns=AWKWARD)
    Image.new("RGB", (90, 30), "teal").save(folder / "logo.png")
    text = "<img src=x onerror=alert(1)> {% raw %} [a](b)"
    study = write_study(
        folder,
        table,
        title=text,
        about={"intended_use": "</style></p>\"; } @import 'x'"},
        groups={f"</script>{name}": {"features": [name]} for name in list(AWKWARD.values())[:2]},
        branding={
            "name": "St <b>Elsewhere</b>",
            "logo": "logo.png",
            "accent": "#7a1f5c",
            "notes": {"ranking": "<i>Local</i> note"},
        },
        **QUICK,
    )
    reportgen.build(study=study, model="logistic", jobs=1).save(folder / "out")
    return folder / "out"


@pytest.mark.parametrize("edition", ["clinician", "technical"])
def test_users_text_stays_text(awkward, edition):
    html, pdf = parse(awkward / f"{edition}.html"), " ".join(pdf_pages(awkward / f"{edition}.pdf"))
    in_charts = {element.text for element in html.iter("{http://www.w3.org/2000/svg}text")}
    assert set(AWKWARD.values()) <= in_charts
    assert len(list(html.iter("script"))) == 2
    assert [image.get("alt") for image in html.iter("img")] == ["Logo"]
    for text in (
        *AWKWARD.values(),
        "<img src=x onerror=alert(1)>",
        "St <b>Elsewhere</b>",
        "<i>Local</i> note",
    ):
        assert text in html_text(awkward / f"{edition}.html")
        if text.isascii() or subprocess.run(["fc-list", ":lang=ja"], capture_output=True).stdout:
            assert text.replace(" ", "") in pdf.replace(" ", "")


def test_the_model_card_keeps_text_as_text(awkward):
    body = (awkward / "model-card.md").read_text(encoding="utf-8").split("---\n", 2)[2]
    html = MarkdownIt().enable("table").render(body)
    assert "&lt;img src=x onerror=alert(1)&gt;" in html
    assert re.findall("<img|<script|<a href", html) == []


def test_branding_travels_with_the_results(awkward, tmp_path):
    reportgen.load(awkward).save(tmp_path, "html")
    page = (tmp_path / "clinician.html").read_text(encoding="utf-8")
    assert "--accent: #7a1f5c" in page
    assert "data:image/png;base64," in page


def test_a_logo_can_only_be_an_image(cli, tmp_path):
    (tmp_path / "secret.png").write_text("a password")
    study = write_study(tmp_path, clinic_table(), branding={"logo": "secret.png"})
    refused = cli("build", study, "--out", tmp_path / "out")
    assert (refused.exit_code, "cannot read an image" in refused.output) == (2, True)


@pytest.mark.parametrize(
    ("template", "status", "expected"),
    [
        ("<h2>Our own review of {{ names.patients }}</h2>", 0, "Our own review of patients"),
        ("{{ r.__class__.__mro__ }}", 2, "unsafe"),
        ("{% include '../../secret.txt' %}", 2, "secret.txt"),
        ("{% if %}", 2, "line 1"),
    ],
)
def test_template_overrides_run_in_the_sandbox(cli, tmp_path, template, status, expected):
    reportgen.build(clinic_table(), "event", study=QUICK, only="cohort", jobs=1).save(
        tmp_path, "json"
    )
    (tmp_path / "secret.txt").write_text("a password")
    (tmp_path / "own" / "clinician").mkdir(parents=True)
    (tmp_path / "own" / "clinician" / "review.html").write_text(template)
    result = cli("render", tmp_path, "--formats", "html", "--templates", tmp_path / "own")
    assert result.exit_code == status
    assert expected in (result.output if status else html_text(tmp_path / "clinician.html"))


def test_builds_open_no_connection_and_give_the_same_bytes(tmp_path):
    """The audit hook is inherited by the workers, and stops any socket before it connects."""
    script = (
        "import os, sys\n"
        "barred = 'socket.connect', 'socket.getaddrinfo', 'socket.sendto'\n"
        "sys.addaudithook(lambda event, _: event in barred and os._exit(9))\n"
        "from reportgen.cli import main; main()"
    )
    study = write_study(tmp_path, clinic_table(200), **QUICK)
    commands = {
        "first": ["build", study, "--only", "ranking,curves"],
        "second": ["build", study, "--only", "ranking,curves"],
        "rendered": ["render", tmp_path / "first" / "results.json"],
    }
    for out, command in commands.items():
        environment = os.environ | {
            "SOURCE_DATE_EPOCH": "1700000000",
            "PYTHONHASHSEED": str(len(out)),
        }
        subprocess.run(
            [sys.executable, "-c", script, *command, "--out", tmp_path / out],
            check=True,
            env=environment,
        )
    first, second, rendered = ((tmp_path / out / "SHA256SUMS").read_text() for out in commands)
    assert first == second == rendered
    assert first.count("\n") == 6
