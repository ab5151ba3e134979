"""Mail goes to a real SMTP server on loopback, with a certificate made for the test."""

import asyncio
import email
import email.policy
import json
import socket
import ssl
import threading
from base64 import b64decode
from collections import Counter
from contextlib import ExitStack
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl

import pytest
import tomlkit
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from reported import FORMULA, SCRIPT, TODAY, assessed_fleet

from sk_dss.daily import mailing
from sk_dss.daily.job import run
from sk_dss.daily.publish import publish
from sk_dss.findings import ConfigError
from sk_dss.reports import smtp
from sk_dss.workers.pool import Pool
from sk_dss.workspace.folder import Workspace

FLEET, RISING, OWN = "fleet@example.org", "Rising@example.org", "own@example.org"
EVERY_LETTER = [RISING, RISING, FLEET, FLEET, OWN]


class Tokens(BaseHTTPRequestHandler):
    """An authority that grants client credentials, as in RFC 6749, section 4.4."""

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        wanted = {"grant_type": "client_credentials", "client_id": "app", "client_secret": "s3cret"}
        is_right = form == wanted | {"scope": "https://outlook.office365.com/.default"}
        body = json.dumps({"access_token": "t0ken"} if is_right else {"error": form["client_secret"]}).encode()
        self.send_response(200 if is_right else 401)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Post:
    """A workspace, and the mail that its server has taken."""

    def __init__(self, root, stack):
        self.root, self.stack, self.authority = root, stack, trustme.CA()
        self.inbox, self.refused, self.hiccups = [], set(), 0
        self.put_off, self.tries, self.scanning_s = Counter(), Counter(), 0

    async def auth_XOAUTH2(self, server, arguments):
        is_right = b64decode(arguments[1]) == b"user=dss\x01auth=Bearer t0ken\x01\x01"
        return AuthResult(success=is_right, handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        self.tries[address] += 1
        if self.tries[address] <= self.put_off[address]:
            return "451 try later"
        if address in self.refused:
            return "550 no such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_MAIL(self, server, session, envelope, address, options):
        if self.hiccups and self.inbox:
            self.hiccups -= 1
            return "421 try again"
        envelope.mail_from = address
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.inbox.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        await asyncio.sleep(self.scanning_s)
        return "250 OK"

    def tls(self):
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        self.authority.issue_cert("127.0.0.1").configure_cert(context)
        return context

    def open_token_server(self):
        server = HTTPServer(("127.0.0.1", 0), Tokens)
        server.socket = self.tls().wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        self.stack.callback(server.server_close)
        self.stack.callback(server.shutdown)
        return f"https://127.0.0.1:{server.server_port}/token"

    def open(self, offers="starttls", **settings):
        context = self.tls()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        options = {
            "starttls": {"tls_context": context, "require_starttls": True, "auth_required": True},
            "tls": {"ssl_context": context},
            "none": {},
        }[offers]

        def authenticator(server, session, envelope, mechanism, given):
            return AuthResult(success=(given.login, given.password) == (b"dss", b"s3cret"), handled=False)

        server = Controller(self, "127.0.0.1", port, authenticator=authenticator, **options)
        server.start()
        self.stack.callback(server.stop)
        mail = {"host": "127.0.0.1", "port": port, "sender": "dss@example.org", "recipients": [FLEET]}
        mail |= {"security": offers} | ({"username": "dss"} if offers == "starttls" else {}) | settings
        (self.root / "sk-dss.toml").write_text(tomlkit.dumps({"mail": mail}))

    def run(self, later=0):
        """Publish, and list who got something new."""
        before = len(self.inbox)
        publish(Workspace(self.root), Pool(), TODAY + timedelta(later))
        return sorted(message["To"] for message in self.inbox[before:])


@pytest.fixture
def post(tmp_path, monkeypatch):
    assessed_fleet(tmp_path)
    with ExitStack() as stack:
        post = Post(tmp_path, stack)
        post.authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        monkeypatch.setenv("SK_DSS_SMTP_PASSWORD", "s3cret")
        monkeypatch.setattr(mailing, "_FIRST_PAUSE_S", 0)
        yield post


@pytest.mark.parametrize("security", ["starttls", "tls", "none"])
def test_a_summary_goes_once_a_day_and_an_alert_once(post, security):
    post.open(security)
    assert post.run() == EVERY_LETTER
    assert post.run() == []
    assert post.run(later=1) == [RISING, FLEET, OWN]


def test_a_plants_reader_hears_of_no_other_plant_and_names_stay_text(post):
    post.open(dashboard="https://dss.example.org/")
    post.run()
    (own,) = (message for message in post.inbox if message["To"] == OWN)
    for part in own.iter_parts():
        assert FORMULA in part.get_content()
        assert not any(other in part.get_content() for other in ("Hidden", "alert(1)", "unmetered", "billed"))
    alert, summary = (message for message in post.inbox if message["To"] == FLEET)
    assert alert["Subject"].endswith("and 3 more")
    assert post.inbox[2]["Subject"].endswith(f"Urgent: Energy rise at {SCRIPT}")
    assert "https://dss.example.org/plants/a%20%231%20100%25.html" in alert.get_body(["plain"]).get_content()
    assert SCRIPT in summary.get_body(["plain"]).get_content()
    assert "<script" not in summary.get_body(["html"]).get_content()


def test_mail_needs_no_server_that_takes_eight_bits(post):
    definition = post.root / "plants/a #1 100%.toml"
    definition.write_text(definition.read_text().replace(SCRIPT, "Kläranlage"), encoding="utf-8")
    post.open()
    post.run()
    alert = next(message for message in post.inbox if message["To"] == FLEET)
    assert "Kläranlage" in alert.get_body(["plain"]).get_content()
    assert all(message.as_bytes().isascii() for message in post.inbox)


def test_a_line_break_in_a_name_adds_no_header(post):
    definition = post.root / "plants/a #1 100%.toml"
    definition.write_text(definition.read_text().replace(SCRIPT, r"A\r\nBcc: spy@example.org"))
    post.open()
    assert post.run() == EVERY_LETTER
    assert not any("Bcc" in message for message in post.inbox)


def test_a_refused_reader_holds_up_no_other_and_is_served_by_the_next_run(post, caplog):
    post.open()
    post.refused = {RISING}
    assert post.run() == [FLEET, FLEET, OWN]
    assert f"Mail to {RISING} was refused" in caplog.text
    post.refused = set()
    assert post.run() == [RISING, RISING]


def test_a_passing_failure_is_tried_again_within_the_run(post):
    post.open()
    post.hiccups = 2
    assert post.run() == EVERY_LETTER


@pytest.mark.parametrize("trouble", ["no TLS", "unknown certificate", "wrong password", "no password"])
def test_nothing_is_sent_unsafely_and_the_run_goes_on(post, trouble, monkeypatch, caplog):
    if trouble == "unknown certificate":
        monkeypatch.delenv("SSL_CERT_FILE")
    elif "password" in trouble:
        monkeypatch.setenv("SK_DSS_SMTP_PASSWORD", "guess" if trouble == "wrong password" else "")
    post.open("none" if trouble == "no TLS" else "starttls", security="starttls")
    assert post.run() == []
    assert "The next run tries again" in caplog.text
    assert "s3cret" not in caplog.text


def test_settings_that_would_send_a_password_in_the_clear_are_refused(post):
    post.open("none", username="dss")
    with pytest.raises(ConfigError, match="never sent in the clear"):
        post.run()


def test_a_name_cannot_add_a_header(post):
    definition = post.root / "plants" / "a #1 100%.toml"
    name = "Ivy =?utf-8?q?a=0D=0AReply-To:_x@example.net?="
    definition.write_text(definition.read_text().replace(SCRIPT, name))
    post.open()
    post.run()
    subjects = [letter["Subject"] for letter in post.inbox if "Ivy" in letter["Subject"]]
    assert len(subjects) == 1
    assert all(subject.endswith("Reply-To:_x@example.net?=") for subject in subjects)
    assert not any("Reply-To" in letter for letter in post.inbox)


def test_a_server_that_is_slow_to_accept_gets_each_message_once(post, monkeypatch):
    monkeypatch.setattr(smtp, "_TIMEOUT_S", 0.5)
    post.open("none")
    post.refused, post.scanning_s = {RISING, FLEET}, 0.8
    assert post.run() == [OWN]
    assert post.run() == []


def test_a_message_that_is_never_answered_is_not_sent_again_in_that_run(post, monkeypatch):
    monkeypatch.setattr(smtp, "_ACCEPTANCE_TIMEOUT_S", 0.1)
    post.open("none")
    post.scanning_s = 0.5
    assert post.run() == [FLEET]
    post.scanning_s = 0
    assert post.run() == EVERY_LETTER
    assert post.inbox[0]["Message-ID"] == post.inbox[1]["Message-ID"]


@pytest.mark.parametrize(("times", "served"), [(2, EVERY_LETTER), (9, EVERY_LETTER[:-1])])
def test_a_reader_who_is_put_off_gets_three_tries_and_holds_up_no_other(post, times, served):
    post.open()
    post.put_off[OWN] = times
    assert post.run() == served
    assert post.tries[OWN] == 3


@pytest.mark.parametrize(("secret", "served"), [("s3cret", EVERY_LETTER), ("expired-s3cret", [])])
def test_an_application_signs_in_with_a_token_and_no_password(post, monkeypatch, caplog, secret, served):
    monkeypatch.delenv("SK_DSS_SMTP_PASSWORD")
    monkeypatch.setenv("SK_DSS_SMTP_CLIENT_SECRET", secret)
    monkeypatch.setenv("no_proxy", "*")
    post.open(oauth={"token_url": post.open_token_server(), "client_id": "app"})
    assert post.run() == served
    assert ("has expired" in caplog.text, "s3cret" in caplog.text) == (not served, False)


def test_an_urgent_line_is_mailed_each_time_that_it_opens(post):
    def subjects_after(content):
        before = len(post.inbox)
        path.write_text(content)
        run(Workspace(post.root), "süd", today=TODAY)
        return [(message["To"], message["Subject"]) for message in post.inbox[before:]]

    path = post.root / "data/süd.csv"
    whole, news = path.read_text(), f"SK-DSS: Urgent: Not updated at {FORMULA}"
    post.open()
    post.run()
    assert subjects_after("") == [(FLEET, news), (OWN, news)]
    assert subjects_after("\n") == subjects_after(whole) == []
    assert subjects_after("") == [(FLEET, news), (OWN, news)]


def test_a_plants_readers_get_its_language_and_the_fleets_readers_the_workspaces(post):
    definition = post.root / "plants/süd.toml"
    definition.write_text('language = "de"\n' + definition.read_text())
    post.open()
    post.run()
    days = {message["To"]: message["Subject"].removeprefix("SK-DSS: ")[:10] for message in post.inbox}
    assert (days[OWN], days[FLEET]) == ("01.01.2025", "1 Jan 2025")
