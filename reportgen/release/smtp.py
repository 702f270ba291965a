"""Hands a message to the mail server that the environment names."""

import contextlib
import ipaddress
import os
import smtplib
import ssl
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self

from reportgen.errors import InputError

PREFIX = "REPORTGEN_SMTP_"
STARTTLS_PORT, IMPLICIT_TLS_PORT = 587, 465
TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Server:
    host: str
    port: int
    user: str
    password: str = field(repr=False)
    ca_file: str

    @classmethod
    def from_environment(cls) -> Self:
        host, port = setting("HOST").strip(), setting("PORT").strip() or str(STARTTLS_PORT)
        user, password = setting("USER"), setting("PASSWORD")
        if not host:
            raise InputError(
                f"No mail server is set. Set {PREFIX}HOST, or write a draft for your mail client "
                "with --draft FILE.eml."
            )
        if not (port.isdecimal() and 0 < int(port) < 2**16):
            raise InputError(f"{PREFIX}PORT is {port!r}. Set it to a port, such as 587.")
        if bool(user) != bool(password):
            raise InputError(f"Set both {PREFIX}USER and {PREFIX}PASSWORD, or neither.")
        if not (user + password).isascii():
            raise InputError(
                f"{PREFIX}USER and {PREFIX}PASSWORD can hold only ASCII. Use an app password."
            )
        return cls(host, int(port), user, password, setting("CA_FILE"))

    @property
    def needs_verified_tls(self) -> bool:
        """Loopback never leaves the machine. Naming an authority asks for the check even there."""
        return bool(self.ca_file) or not is_loopback(self.host)

    def __str__(self) -> str:
        return f"{self.host}, port {self.port}"


def setting(name: str) -> str:
    return os.environ.get(PREFIX + name, "")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def deliver(server: Server, message: bytes, sender: str, to: Sequence[str]) -> dict[str, str]:
    """Each refused recipient → the server's reply. The others have been sent the message."""
    with _explaining(server), _connection(server) as smtp:
        if server.user:
            smtp.login(server.user, server.password)
        try:
            refused = smtp.sendmail(sender, to, message)
        except smtplib.SMTPRecipientsRefused as error:
            # A server that hangs up part of the way through has sent the message to no one.
            last = [*error.recipients.values()][-1]
            refused = {address: error.recipients.get(address, last) for address in to}
    return {address: _reply(*reply) for address, reply in refused.items()}


@contextlib.contextmanager
def _connection(server: Server) -> Iterator[smtplib.SMTP]:
    context = _tls_context(server)
    smtp = (
        smtplib.SMTP_SSL(server.host, server.port, timeout=TIMEOUT_SECONDS, context=context)
        if server.port == IMPLICIT_TLS_PORT
        else smtplib.SMTP(server.host, server.port, timeout=TIMEOUT_SECONDS)
    )
    with contextlib.closing(smtp):
        if server.port != IMPLICIT_TLS_PORT:
            _start_tls(smtp, server, context)
        yield smtp
        # The message has gone, however the server takes its leave.
        with contextlib.suppress(OSError):
            smtp.quit()


def _start_tls(smtp: smtplib.SMTP, server: Server, context: ssl.SSLContext) -> None:
    smtp.ehlo_or_helo_if_needed()
    if smtp.has_extn("starttls"):
        smtp.starttls(context=context)
    elif server.needs_verified_tls:
        raise InputError(
            f"The mail server at {server} offers no TLS, so nothing was sent. Set {PREFIX}PORT to "
            "one that does, usually 587 or 465, or use --draft."
        )


def _tls_context(server: Server) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=server.ca_file or None)
    except OSError as error:
        raise InputError(
            f"Cannot read certificates from {server.ca_file}. Set {PREFIX}CA_FILE to a PEM file."
        ) from error
    if not server.needs_verified_tls:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


@contextlib.contextmanager
def _explaining(server: Server) -> Iterator[None]:
    try:
        yield
    except (OSError, UnicodeError) as error:
        raise InputError(f"The mail server at {server} {_cause_and_remedy(error)}") from error


def _cause_and_remedy(error: Exception) -> str:
    match error:
        case ssl.SSLCertVerificationError():
            return (
                f"has a certificate that cannot be verified ({error.verify_message}). Check "
                f"{PREFIX}HOST, or set {PREFIX}CA_FILE to your organisation's authority."
            )
        case smtplib.SMTPAuthenticationError():
            return f"refused the login. Check {PREFIX}USER and {PREFIX}PASSWORD."
        case smtplib.SMTPNotSupportedError():
            return f"offers no login. Unset {PREFIX}USER and {PREFIX}PASSWORD, or change the port."
        # A message that is too large is refused as soon as its size is announced.
        case smtplib.SMTPDataError() | smtplib.SMTPSenderRefused(smtp_code=552):
            reply = _reply(error.smtp_code, error.smtp_error)
            return f"refused the message ({reply}). Ask its administrator, or use --draft."
        case smtplib.SMTPSenderRefused():
            reply = _reply(error.smtp_code, error.smtp_error)
            return f"refused the sender ({reply}). Check --from, {PREFIX}USER and {PREFIX}PASSWORD."
    return f"could not be used ({error}). Check {PREFIX}HOST and {PREFIX}PORT."


def _reply(code: int, text: bytes | str) -> str:
    words = text.decode(errors="replace") if isinstance(text, bytes) else text
    return f"{code} {' '.join(words.split())}"
