"""Check, verify and send a dossier."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from email.headerregistry import Address
from pathlib import Path

from jinja2 import TemplateError

from reportgen.api.dossier import CARD, DOSSIER_FILES, RESULTS, load, template_faults
from reportgen.errors import InputError
from reportgen.release.claims import about_data, about_model
from reportgen.release.folder import CHECKSUMS
from reportgen.release.gate import check_release
from reportgen.release.message import Letter, as_draft, as_sent, compose, parse_addresses
from reportgen.release.smtp import PREFIX, Server, deliver, setting
from reportgen.release.verify import is_edition, verify_folder
from reportgen.render.formats import render_as
from reportgen.render.gate import GateReport
from reportgen.render.letter import write_letter
from reportgen.render.pdf import PdfUnavailable
from reportgen.render.wording import Wording, base_environment
from reportgen.results.verification import Claim, Verification


@dataclass(frozen=True)
class Outcome:
    passed: bool
    text: str


def check(
    results: Path,
    against: Path | None = None,
    outputs: Mapping[str, Path] | None = None,
    templates: Path | None = None,
) -> Outcome:
    """`outputs` says where to write any of junit, markdown, html and pdf."""
    outputs = outputs or {}
    if against is None and {"html", "pdf"} & set(outputs):
        raise InputError("--html and --pdf write a comparison. Add --against OLD.json.")
    _check_destinations(list(outputs.values()), filter(None, [results, against]))
    current, previous = load(results).results, load(against).results if against else None
    gate = check_release(current, previous)
    with _wording_faults(templates):
        earlier = Wording(previous, templates) if previous else None
        report = GateReport(gate, Wording(current, templates), earlier)
        try:
            files = {path: getattr(report, kind)() for kind, path in outputs.items()}
        except PdfUnavailable as reason:
            raise InputError(str(reason)) from reason
        text = report.text()
    for path, content in files.items():
        _write(path, content)
    return Outcome(gate.passed, text)


def verify(folder: Path, model: Path | None = None, data: Sequence[Path] = ()) -> Outcome:
    verification = _verify_files(folder)
    with _reading():
        claims = tuple(_claims(folder, verification, model, data))
    return _verified(folder, verification.model_copy(update={"claims": claims}))


def send(
    folder: Path,
    to: Iterable[str],
    edition: str = "clinician",
    sender: str | None = None,
    draft: Path | None = None,
    templates: Path | None = None,
) -> Outcome:
    """Email one edition's PDF, or with `draft` write the message to that file."""
    recipients, author = parse_addresses(to), _sender(sender)
    if not (draft or recipients):
        raise InputError("Name a recipient with --to, or write a draft with --draft FILE.eml.")
    _check_destinations([draft] if draft else [], [])
    verification = _verify_files(folder)
    if not verification.passed:
        return _verified(folder, verification, sending=True)
    letter = _letter(folder, edition, verification, templates)
    message, refused = compose(letter, author, recipients), {}
    addresses = [] if draft else [recipient.addr_spec for recipient in recipients]
    if draft:
        _write(draft, as_draft(message))
    else:
        server = Server.from_environment()
        if author is None:
            raise InputError(f"The email has no sender. Give --from ADDRESS, or set {PREFIX}FROM.")
        refused = deliver(server, as_sent(message, author), author.addr_spec, addresses)
    text = render_as(
        base_environment(),
        "release/sent.txt",
        draft=draft,
        attachment=letter.attachment_name,
        accepted=[address for address in addresses if address not in refused],
        refused=refused,
    )
    return Outcome(not refused, text)


def _verify_files(folder: Path) -> Verification:
    if not folder.is_dir():
        raise InputError(f"There is no folder at {folder}. Give the folder that `build` wrote.")
    with _reading():
        return verify_folder(folder, RESULTS, DOSSIER_FILES - {RESULTS})


def _verified(folder: Path, verification: Verification, sending: bool = False) -> Outcome:
    values = {"folder": folder, "verification": verification, "sending": sending}
    return Outcome(
        verification.passed, render_as(base_environment(), "release/verify.txt", **values)
    )


def _claims(
    folder: Path, verification: Verification, model: Path | None, data: Sequence[Path]
) -> Iterator[Claim]:
    questions = [(about_model, model)] if model else []
    for answer, path in [*questions, *((about_data, table) for table in data)]:
        if not path.is_file():
            raise InputError(f"There is no file at {path}. Check the path.")
        if verification.dossier_id:
            yield Claim(name=path.name, answer=answer(load(folder).results, path))
        else:
            yield Claim(name=path.name, answer="results_in_doubt")


def _sender(typed: str | None) -> Address | None:
    senders = parse_addresses(filter(None, [typed or setting("FROM")]))
    if len(senders) > 1:
        raise InputError("An email has one sender. Put a name that has a comma in double quotes.")
    return senders[0] if senders else None


def _letter(folder: Path, edition: str, verified: Verification, templates: Path | None) -> Letter:
    path = folder / f"{edition}.pdf"
    if verified.dossier_id is None:
        raise InputError(f"{folder} has no {RESULTS}. Build the dossier with --formats pdf,json.")
    if not path.is_file():
        raise InputError(f"{folder} has no {path.name}. Run: reportgen render {folder / RESULTS}")
    pdf = path.read_bytes()
    # A name and a checksum are not enough: a patient's sheet could have been given both.
    if not is_edition(pdf, edition, verified.dossier_id):
        raise InputError(
            f"{path} is not the {edition} edition of dossier {verified.dossier_id}, and nothing "
            f"else is ever sent. Move it, then run: reportgen render {folder / RESULTS}"
        )
    with _wording_faults(templates):
        subject, text, html = write_letter(Wording(load(folder).results, templates), edition)
    return Letter(subject, text, html, f"{edition}-{verified.dossier_id}.pdf", pdf)


def _check_destinations(paths: Sequence[Path], inputs: Iterable[Path]) -> None:
    """A slip in an option must not cost an input, or a file of any dossier."""
    taken = {path.resolve() for path in inputs}
    for path in paths:
        is_dossiers = path.name in {CHECKSUMS, *DOSSIER_FILES} and (path.parent / CARD).exists()
        if is_dossiers or path.resolve() in taken:
            raise InputError(f"{path} is a dossier's file, or is named twice. Choose another name.")
        taken.add(path.resolve())


def _write(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Name a file in a folder that you can write to."
        ) from error


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot read {error.filename}: {error.strerror}. Check its permissions."
        ) from error


@contextmanager
def _wording_faults(templates: Path | None) -> Iterator[None]:
    try:
        with template_faults(templates):
            yield
    except TemplateError as error:
        raise InputError(
            f"These results cannot be put into words ({error}). They were edited, or come from a "
            "newer reportgen. Build the dossier again, or upgrade."
        ) from error
