import email
import email.policy
import hashlib
import html
import io

import pytest
from pypdf import PdfReader, PdfWriter


@pytest.fixture
def draft(tmp_path, monkeypatch):
    monkeypatch.delenv("REPORTGEN_SMTP_FROM", raising=False)
    return tmp_path / "draft.eml"


def read(draft):
    return email.message_from_bytes(draft.read_bytes(), policy=email.policy.default)


def replace_with_checksum(path, content):
    old, new = (hashlib.sha256(data).hexdigest() for data in (path.read_bytes(), content))
    checksums = path.with_name("SHA256SUMS")
    checksums.write_text(checksums.read_text().replace(old, new))
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("edition", "words"),
    [("clinician", "Not ready for patient care"), ("technical", "The stated goals were missed")],
)
def test_a_draft_holds_a_summary_and_one_pdf(run, folder, partial, draft, edition, words):
    for name in ("patients.pdf", "main.skops"):
        (folder / name).write_bytes(b"private")
    assert run("send", folder, "--edition", edition, "--draft", draft).exit_code == 0
    message = read(draft)
    (attachment,) = message.iter_attachments()
    assert attachment.get_filename() == f"{edition}-{partial.id}.pdf"
    assert attachment.get_content() == (folder / f"{edition}.pdf").read_bytes()
    for kind in ("plain", "html"):
        body = message.get_body(kind).get_content()
        assert words in body and partial.id in body
        assert ("AUROC" in body) == (edition == "technical")


def test_a_title_stays_text_and_adds_no_header(run, folder, draft, awkward, awkward_line):
    run("send", folder, "--to", "team@example.org", "--draft", draft)
    message = read(draft)
    assert message.keys() == ["Subject", "To", "Date", "MIME-Version", "Content-Type", "X-Unsent"]
    assert message["Subject"].startswith(awkward_line[:115])
    assert message.get_body("plain").get_content().splitlines()[0] == awkward_line
    page = message.get_body("html").get_content()
    assert "<img" not in page and awkward[:50] in html.unescape(page)
    assert draft.read_bytes().isascii()


def test_recipients_can_be_given_in_any_of_the_usual_ways(run, folder, draft):
    named = '"Équipe, clinique" <a@example.org>, St. Elsewhere <b@example.org>'
    more = ["c@example.org", "--to", "d@example.org", "--to", "c@example.org"]
    assert run("send", folder, "--draft", draft, "--to", named, *more).exit_code == 0
    assert {to.username: to.display_name for to in read(draft)["To"].addresses} == {
        "a": "Équipe, clinique",
        "b": "St. Elsewhere",
        "c": "",
        "d": "",
    }


@pytest.mark.parametrize("option", ["--to", "--from"])
@pytest.mark.parametrize(
    "address",
    [
        "a@example.org\r\nBcc: b@example.org",
        "a@example.org\u2028Bcc: b@example.org",
        "=?utf-8?q?=0ABcc:_b@example.org?= <a@example.org>",
        "a@example.org b@example.org",
        "a@example.org; b@example.org",
        "é@example.org",
        "team",
        "a@",
        "a@[ ",
        "<>",
        " ",
    ],
)
def test_a_bad_address_is_refused(run, folder, draft, option, address):
    result = run("send", folder, option, address, "--draft", draft)
    assert result.exit_code == 2
    assert "is not an email address" in result.output
    assert not draft.exists()


def test_a_changed_dossier_is_not_sent(run, folder, draft):
    (folder / "technical.html").write_text("changed")
    result = run("send", folder, "--draft", draft)
    assert result.exit_code == 1
    assert "technical.html: changed" in result.output and "Nothing was sent" in result.output
    assert not draft.exists()


def test_another_pdf_under_the_editions_name_is_not_sent(run, folder, draft):
    PdfWriter().write(sheet := io.BytesIO())
    for content in (sheet.getvalue(), (folder / "technical.pdf").read_bytes()):
        replace_with_checksum(folder / "clinician.pdf", content)
        result = run("send", folder, "--draft", draft)
        assert result.exit_code == 2
        assert "is not the clinician edition" in result.output
    assert not draft.exists()


def test_a_dossier_without_a_pdf_says_how_to_make_one(run, complete, tmp_path, draft):
    complete.save(tmp_path / "dossier", "json")
    result = run("send", tmp_path / "dossier", "--draft", draft)
    assert result.exit_code == 2
    assert "reportgen render" in result.output


def test_a_draft_does_not_replace_a_dossier_file(run, folder):
    assert run("send", folder, "--draft", folder / "clinician.pdf").exit_code == 2
    assert PdfReader(folder / "clinician.pdf").pages
