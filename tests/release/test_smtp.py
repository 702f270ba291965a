"""Sending through a real mail server on loopback."""

import email
import socket
import ssl

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from reportgen.release import smtp

HOST, PASSWORD = "127.0.0.1", "correct horse"
AUTHORITY = trustme.CA()

# aiosmtpd uses an attribute that it has itself deprecated.
pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data")


class Inbox:
    """Refuses any recipient at `gone`."""

    def __init__(self):
        self.envelopes, self.logins, self.encrypted = [], [], False

    def authenticate(self, server, session, envelope, mechanism, login):
        self.logins.append(login.login)
        return AuthResult(success=login.password == PASSWORD.encode(), handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("gone"):
            return "550 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.envelopes.append(envelope)
        self.encrypted = server.transport.get_extra_info("ssl_object") is not None
        return "250 OK"


def tls(name=HOST):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    AUTHORITY.issue_cert(name).configure_cert(context)
    return context


@pytest.fixture
def configure(monkeypatch):
    def set_variables(**settings):
        for name, value in settings.items():
            monkeypatch.setenv(f"REPORTGEN_SMTP_{name}", str(value))

    set_variables(HOST=HOST, FROM="models@example.org", PORT="", USER="", PASSWORD="", CA_FILE="")
    return set_variables


@pytest.fixture
def port(configure):
    with socket.create_server((HOST, 0)) as unused:
        configure(PORT=(number := unused.getsockname()[1]))
    return number


@pytest.fixture
def serve(port, request):
    def start(**options):
        inbox = Inbox()
        controller = Controller(inbox, HOST, port, authenticator=inbox.authenticate, **options)
        controller.start()
        request.addfinalizer(controller.stop)
        return inbox

    return start


@pytest.fixture
def authority_file(tmp_path):
    AUTHORITY.cert_pem.write_to_path(path := tmp_path / "authority.pem")
    return path


@pytest.fixture
def remote(monkeypatch, configure):
    """Holds the loopback server to the rules for any other, and logs in."""
    monkeypatch.setattr(smtp, "is_loopback", lambda host: False)
    configure(USER="models", PASSWORD=PASSWORD)


@pytest.fixture
def send(run, folder):
    return lambda *to: run("send", folder, "--to", *(to or ["team@example.org"]))


def test_it_sends_over_starttls_with_a_login(
    serve, remote, configure, authority_file, send, folder
):
    inbox = serve(tls_context=tls(), require_starttls=True, auth_required=True)
    configure(CA_FILE=authority_file)
    result = send("a@example.org", "b@example.org")
    assert result.exit_code == 0
    (envelope,) = inbox.envelopes
    assert inbox.encrypted and inbox.logins == [b"models"]
    assert envelope.mail_from == "models@example.org"
    assert envelope.rcpt_tos == ["a@example.org", "b@example.org"]
    message = email.message_from_bytes(envelope.content)
    assert message["Message-ID"].endswith("@example.org>") and "X-Unsent" not in message
    pdf = message.get_payload()[-1].get_payload(decode=True)
    assert pdf == (folder / "clinician.pdf").read_bytes()


def test_it_sends_over_implicit_tls(serve, port, configure, authority_file, send, monkeypatch):
    monkeypatch.setattr(smtp, "IMPLICIT_TLS_PORT", port)
    inbox = serve(ssl_context=tls())
    configure(CA_FILE=authority_file)
    assert send().exit_code == 0
    assert inbox.encrypted


@pytest.mark.parametrize("offers_tls", [False, True])
def test_loopback_needs_no_trusted_certificate(serve, send, offers_tls):
    inbox = serve(tls_context=tls() if offers_tls else None)
    assert send().exit_code == 0
    assert len(inbox.envelopes) == 1 and inbox.encrypted == offers_tls


@pytest.mark.parametrize(
    ("certified", "trusted", "words"),
    [
        (None, False, "offers no TLS"),
        (HOST, False, "cannot be verified"),
        ("mail.example.org", True, "cannot be verified"),
    ],
)
def test_elsewhere_nothing_leaves_without_verified_tls(
    serve, remote, configure, authority_file, send, certified, trusted, words
):
    inbox = serve(tls_context=certified and tls(certified), auth_require_tls=False)
    configure(CA_FILE=authority_file if trusted else "")
    result = send()
    assert result.exit_code == 2 and words in result.output
    assert inbox.logins == inbox.envelopes == []


def test_only_loopback_is_exempt():
    hosts = [
        "localhost",
        "127.0.0.1",
        "::1",
        "localhost.example.org",
        "127.example.org",
        "192.0.2.1",
    ]
    assert list(filter(smtp.is_loopback, hosts)) == hosts[:3]


def test_each_refused_recipient_is_reported(serve, send):
    inbox = serve()
    for others in (["team@example.org"], []):
        result = send("gone-1@example.org", *others, "gone-2@example.org")
        assert result.exit_code == 1
        for number in (1, 2):
            assert f"Refused: gone-{number}@example.org (550 No such mailbox)" in result.output
        assert ("Nothing was sent" in result.output) == (not others)
    assert [envelope.rcpt_tos for envelope in inbox.envelopes] == [["team@example.org"]]


def test_a_changed_dossier_reaches_no_server(serve, send, folder):
    inbox = serve()
    (folder / "clinician.pdf").write_bytes(b"%PDF")
    assert send().exit_code == 1
    assert inbox.envelopes == []


@pytest.mark.parametrize(
    ("options", "settings", "words"),
    [
        ({"auth_require_tls": False}, {"USER": "models", "PASSWORD": "wrong"}, "refused the login"),
        ({}, {"USER": "models", "PASSWORD": "wrong"}, "offers no login"),
        ({"auth_required": True, "tls_context": tls()}, {}, "refused the sender (530"),
        ({"data_size_limit": 1000}, {}, "refused the message (552"),
    ],
)
def test_a_servers_refusal_is_explained(serve, configure, send, options, settings, words):
    serve(**options)
    configure(**settings)
    result = send()
    assert result.exit_code == 2
    assert words in result.output and "wrong" not in result.output


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"HOST": ""}, "--draft"),
        ({"PORT": "smtp"}, "such as 587"),
        ({"FROM": ""}, "no sender"),
        ({"USER": "models"}, "or neither"),
        ({"USER": "models", "PASSWORD": "é"}, "only ASCII"),
        ({"CA_FILE": "absent.pem"}, "PEM file"),
    ],
)
def test_bad_settings_are_explained(serve, configure, send, settings, words):
    inbox = serve()
    configure(**settings)
    result = send()
    assert result.exit_code == 2 and words in result.output
    assert inbox.envelopes == []


def test_a_server_that_is_down_is_explained(configure, send):
    # Bound, so that it is no one else's, but not listening.
    with socket.socket() as held:
        held.bind((HOST, 0))
        configure(PORT=held.getsockname()[1])
        result = send()
    assert result.exit_code == 2 and "could not be used" in result.output
