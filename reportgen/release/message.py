"""Builds the email, in which no one's text can become a header."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from email import policy
from email.header import Header
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import formatdate, make_msgid

from reportgen.errors import InputError

# Headers are encoded here, once. Refolding decodes what looks like an encoded word, and older
# Pythons then write out any line break that it hides. Seven-bit bodies pass through any server.
POLICY = policy.SMTP.clone(refold_source="none", cte_type="7bit")


@dataclass(frozen=True)
class Letter:
    subject: str
    text: str
    html: str
    attachment_name: str
    pdf: bytes


def parse_addresses(typed: Iterable[str]) -> list[Address]:
    """Each text is `team@example.org` or `Team <team@example.org>`, or several with commas."""
    addresses = [address for text in typed for address in _parse(text)]
    return list({address.addr_spec: address for address in addresses}.values())


def _parse(text: str) -> Sequence[Address]:
    refusal = InputError(
        f"{text!r} is not an email address. Write it on one line, as team@example.org or "
        "'Team <team@example.org>', with only ASCII in the address itself."
    )
    if not text.isprintable() or "=?" in text:
        raise refusal
    try:
        header = POLICY.header_factory("To", text)
    # On text that is no address, the parser fails with errors of any kind.
    except Exception as error:
        raise refusal from error
    # A full stop in a name, as in `St. Elsewhere`, is obsolete but common.
    defects = [defect for defect in header.defects if "period in 'phrase'" not in str(defect)]
    if defects or not header.addresses or not all(map(_is_deliverable, header.addresses)):
        raise refusal
    return header.addresses


def _is_deliverable(address: Address) -> bool:
    return bool(address.username and address.domain) and address.addr_spec.isascii()


def compose(letter: Letter, sender: Address | None, to: Sequence[Address]) -> EmailMessage:
    message = EmailMessage(POLICY)
    message.set_raw("Subject", _encoded(letter.subject, "Subject"))
    if sender:
        message.set_raw("From", _mailbox(sender))
    if to:
        message.set_raw("To", ",\n ".join(map(_mailbox, to)))
    message["Date"] = formatdate(usegmt=True)
    message.set_content(letter.text)
    message.add_alternative(letter.html, subtype="html")
    message.add_attachment(letter.pdf, "application", "pdf", filename=letter.attachment_name)
    return message


def as_draft(message: EmailMessage) -> bytes:
    # Mail clients that know this header open the file ready to edit and send.
    message["X-Unsent"] = "1"
    return message.as_bytes()


def as_sent(message: EmailMessage, sender: Address) -> bytes:
    # The default domain would give away the name of the sender's machine.
    message["Message-ID"] = make_msgid(domain=sender.domain)
    return message.as_bytes()


def _mailbox(address: Address) -> str:
    if address.display_name.isascii():
        return str(address)
    return f"{_encoded(address.display_name, 'From')} <{address.addr_spec}>"


def _encoded(text: str, header: str) -> str:
    is_literal = text.isascii() and "=?" not in text
    line = " ".join(text.split())
    return Header(line, "us-ascii" if is_literal else "utf-8", header_name=header).encode()
