import json
import ssl
import sys
import threading
import time
from contextlib import suppress
from datetime import date
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import httpx
import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, load_pem_private_key

from sk_dss import intake
from sk_dss.config.sources import parse_source
from sk_dss.findings import DataError, SourceUnavailableError
from sk_dss.intake.sources import deadline, web
from sk_dss.intake.tables import limits

ROWS = {"meta": [], "data": {"rows": [{"date": "2024-03-01", "flow_m3": 5}]}}
SILENCE, TRICKLE = "silence", "trickle"


def answer(body=ROWS, status=200, **headers):
    return status, {name.replace("_", "-"): value for name, value in headers.items()}, body


@pytest.fixture
def server(monkeypatch):
    """A local server that gives the ``answers`` in turn, and then ``ROWS``."""
    monkeypatch.setattr(deadline, "FIRST_WAIT_S", 0)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1,localhost")
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    state, done = SimpleNamespace(answers=[], requests=[], times=[]), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests.append((self.path, self.headers["Authorization"]))
            state.times.append(time.monotonic())
            given = state.answers.pop(0) if state.answers else answer()
            if given == SILENCE:
                done.wait()
            elif given == TRICKLE:
                with suppress(OSError):
                    self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
                    while not done.wait(0.05):
                        self.wfile.write(b"x")
            else:
                status, headers, body = given
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,)).start()
        state.base = f"http://127.0.0.1:{httpd.server_port}"
        state.url = f"{state.base}/flow?from={{since}}&key=hush"
        state.source = {"url": state.url, "records": "data.rows", "look_back_days": 10}
        yield state
        done.set()
        httpd.shutdown()


def flows(read):
    return read.records.days["flow_m3"].dropna().tolist()


def rows(*days):
    return [{"date": f"2024-03-{day:02}", "flow_m3": day} for day in days]


def test_an_address_is_asked_for_recent_days_with_its_token_and_no_secret_is_stored(run, server, monkeypatch):
    monkeypatch.setenv("TOKEN", "hush")
    server.answers = [answer(status=503), answer(status=429)]
    for _ in range(2):
        read = run(server.source | {"token_env": "TOKEN"})
    assert flows(read) == [5]
    assert server.requests[2:] == [
        (f"/flow?from={day}&key=hush", "Bearer hush") for day in ("1950-01-01", "2024-02-20")
    ]
    assert "hush" not in repr((run.known, read.columns))


@pytest.mark.parametrize(
    ("given", "is_passing", "cause", "requests"),
    [
        (answer(status=500), True, "500", 3),
        (answer(status=429, Retry_After="3600"), True, "asks to wait 3,600 s", 1),
        (answer(status=503, Retry_After=formatdate(time.time() + 9e4, usegmt=True)), True, "asks to wait", 1),
        (answer(status=503, Retry_After="soon"), True, "503", 3),
        (answer(status=404), False, "404", 1),
    ],
    ids=["error", "long wait", "wait until", "unreadable wait", "not found"],
)
def test_retries_are_bounded(run, server, given, is_passing, cause, requests):
    server.answers = [given] * 9
    with pytest.raises(DataError, match=cause) as raised:
        run(server.source)
    assert (isinstance(raised.value, SourceUnavailableError), len(server.requests)) == (is_passing, requests)
    assert "hush" not in str(raised.value)


def test_the_wait_that_a_server_asks_for_is_kept(run, server):
    server.answers = [answer(status=429, Retry_After="1")]
    assert flows(run(server.source)) == [5]
    assert server.times[1] - server.times[0] >= 1


@pytest.mark.parametrize("stall", [SILENCE, TRICKLE])
def test_a_stalled_answer_fails_at_the_deadline(run, server, stall):
    server.answers = [stall] * 9
    with pytest.raises(SourceUnavailableError, match=r"timeout_s = 0\.5"):
        run(server.source | {"timeout_s": 0.5})
    assert time.monotonic() - server.times[0] < 1.4


def outcomes(server, root, *timeouts):
    """What becomes of sources on one server in one run: "read", or the error."""
    shared, found = intake.SharedSources(), []
    for timeout_s in timeouts:
        try:
            intake.fetch([parse_source(server.source | {"timeout_s": timeout_s})], root, {}, date(2025, 1, 1), shared)
            found.append("read")
        except SourceUnavailableError as error:
            found.append(str(error))
    return found


def test_a_server_that_is_stuck_gets_less_time_until_it_answers(server, tmp_path):
    server.answers = [SILENCE] * 3 + [answer(), SILENCE]
    found = outcomes(server, tmp_path, 0.5, 0.5, 5, 100, 0.5)
    assert ["part of timeout_s" in each for each in found] == [False, False, True, False, False]
    assert "within 0.5 s" in found[2]
    assert found[3] == "read"


def test_a_server_that_keeps_failing_gets_one_try_until_it_answers(server, tmp_path):
    error = answer(status=500)
    server.answers = [*[error] * (3 + 3 + 1), answer(), error]
    assert [each == "read" for each in outcomes(server, tmp_path, *[30] * 5)] == [False, False, False, True, True]


PAGED = {
    "Link": lambda data, link: answer(
        data, **({"Link": f'</first>; rel="first", <{link}>; rel="next"'} if link else {})
    ),
    "next": lambda data, link: answer({"count": 6, "next": link, "results": data}),
    "OData": lambda data, link: answer({"value": data} | ({"@odata.nextLink": link} if link else {})),
    "JSON:API": lambda data, link: answer({"data": data, "links": {"next": link}}),
    "HAL": lambda data, link: answer({"items": data, "_links": {"next": {"href": link}} if link else {}}),
    "CSV": lambda data, link: answer(
        "date,flow_m3\n" + "".join(f"{row['date']},{row['flow_m3']}\n" for row in data),
        **({"Link": f"<{link}>; rel=next"} if link else {}),
    ),
}


@pytest.mark.parametrize("style", PAGED)
def test_pages_are_followed_to_the_end_with_the_token(run, server, style, monkeypatch):
    monkeypatch.setenv("TOKEN", "hush")
    page = PAGED[style]
    first, second = page(rows(1, 2), f"{server.base}/flow?page=2"), page(rows(3, 4), "?page=3")
    server.answers = [first, answer(status=502), second, page(rows(5), None)]
    assert flows(run({"url": server.url, "token_env": "TOKEN"})) == [1, 2, 3, 4, 5]
    assert server.requests[1:] == [(f"/flow?page={number}", "Bearer hush") for number in (2, 2, 3)]


def test_a_day_that_two_pages_share_is_whole(run, server):
    hours = [{"date": f"2024-03-01 {hour:02}:00", "Inflow (m3)": 10} for hour in range(24)]
    hours[20]["remark"] = "cleaned"
    server.answers = [PAGED["next"](hours[:10], "?page=2"), PAGED["next"](hours[10:], None)]
    assert flows(run({"url": server.url})) == [240]


def test_an_empty_page_is_the_last_except_in_odata(run, server):
    always = [
        {"result": {"records": data, "_links": {"next": f"?p={n}"}}} for n, data in enumerate([rows(1), rows(2), []])
    ]
    server.answers = list(map(answer, always))
    assert flows(run({"url": server.url, "records": "result.records"})) == [1, 2]
    run.known.clear()
    server.answers = [PAGED["OData"]([], "?p=2"), PAGED["OData"](rows(3), None)]
    assert flows(run({"url": server.base})) == [3]


@pytest.mark.parametrize("way", ["link", "redirection"])
def test_a_page_on_another_host_is_not_asked_for(run, server, way):
    elsewhere = server.base.replace("127.0.0.1", "localhost") + "/hush"  # this same server, under another name
    server.answers = [PAGED["next"](rows(1), elsewhere if way == "link" else "?p=2")]
    server.answers += [answer(status=302, Location=elsewhere)]
    with pytest.raises(DataError, match=r"another server \(localhost") as raised:
        run({"url": server.url})
    assert "/hush" not in [path for path, _ in server.requests]
    assert "hush" not in str(raised.value)


def test_a_further_page_keeps_the_login_and_the_encryption():
    first, link = httpx.URL("https://me:pw@lims.example/a"), httpx.URL("http://lims.example/a?page=2")
    assert web._on_same_server(link, first) == httpx.URL("https://me:pw@lims.example/a?page=2")


@pytest.mark.parametrize(
    ("pages", "cause"),
    [
        ([{"rows": rows(1), "next": link} for link in ("?p=2", "?p=3", "?p=2")], "no end"),
        ([{"rows": rows(1), "next_page": 2}], "more rows follow"),
        ([{"rows": rows(1), "meta": {"hasMore": True}}], "more rows follow"),
    ],
)
def test_pages_that_cannot_be_followed_are_never_taken_for_the_whole(run, server, pages, cause):
    server.answers = list(map(answer, pages))
    with pytest.raises(DataError, match=cause):
        run({"url": server.url})


@pytest.mark.parametrize(("scheme", "cause"), [("socks5", "pip install socksio"), ("socks4", "must be like")])
def test_a_proxy_that_cannot_be_used_is_named(run, server, monkeypatch, scheme, cause):
    monkeypatch.setitem(sys.modules, "socksio", None)
    monkeypatch.setenv("all_proxy", server.base.replace("http://", f"{scheme}://me:hush@"))
    with pytest.raises(DataError, match=cause) as raised:
        run(server.source)
    assert "hush" not in str(raised.value)


def test_a_download_is_limited(run, server, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    with pytest.raises(DataError, match="more than 10 bytes"):
        run(server.source)


def without_key_usage(authority):
    """The authority's certificate as older tools made them."""
    whole = x509.load_pem_x509_certificate(authority.cert_pem.bytes())
    kept = [each for each in whole.extensions if not isinstance(each.value, x509.KeyUsage)]
    span = whole.not_valid_before_utc, whole.not_valid_after_utc
    builder = x509.CertificateBuilder(whole.issuer, whole.subject, whole.public_key(), 1, *span, kept)
    signed = builder.sign(load_pem_private_key(authority.private_key_pem.bytes(), None), SHA256())
    return signed.public_bytes(Encoding.PEM).decode()


@pytest.mark.parametrize(
    ("is_trusted", "words"),
    [(True, "refused: .*key usage.*authority needs keyUsage.*Python 3.12"), (False, "issuer.*SSL_CERT_FILE")],
)
def test_a_refused_certificate_is_explained(run, monkeypatch, is_trusted, words):
    authority, served, trust = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.create_default_context()
    authority.issue_cert("127.0.0.1").configure_cert(served)
    trust.verify_flags |= ssl.VERIFY_X509_STRICT  # as from Python 3.13
    if is_trusted:
        trust.load_verify_locations(cadata=without_key_usage(authority))
    monkeypatch.setattr(httpx, "create_ssl_context", lambda: trust)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as httpd:
        httpd.socket = served.wrap_socket(httpd.socket, server_side=True)
        threading.Thread(target=httpd.handle_request, daemon=True).start()
        with pytest.raises(DataError, match=words):
            run({"url": f"https://127.0.0.1:{httpd.server_port}/flow"})
