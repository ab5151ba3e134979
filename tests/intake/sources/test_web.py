import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from sk_dss.findings import DataError, SourceUnavailableError
from sk_dss.intake.sources import web
from sk_dss.intake.tables import limits

ROWS = json.dumps({"meta": [], "data": {"rows": [{"date": "2024-03-01", "flow_m3": 5}]}}).encode()


@pytest.fixture
def server(monkeypatch):
    """A local server that gives the statuses in ``answers``, then 200; None is an answer that never comes."""
    monkeypatch.setattr(web, "FIRST_WAIT_S", 0)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    state, done = SimpleNamespace(answers=[], requests=[]), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests.append((self.path, self.headers["Authorization"]))
            if (status := state.answers.pop(0) if state.answers else 200) is None:
                done.wait()
                return
            self.send_response(status)
            self.end_headers()
            self.wfile.write(ROWS)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{httpd.server_port}/flow?from={{since}}&key=hush"
        state.source = {"url": url, "records": "data.rows", "look_back_days": 10}
        yield state
        done.set()
        httpd.shutdown()


def flows(read):
    return read.records.days["flow_m3"].dropna().tolist()


def test_an_address_is_asked_for_recent_days_with_its_token_and_no_secret_is_stored(run, server, monkeypatch):
    monkeypatch.setenv("TOKEN", "hush")
    server.answers = [503, 429]
    for _ in range(2):
        read = run(server.source | {"token_env": "TOKEN"})
    assert flows(read) == [5]
    assert server.requests[2:] == [
        (f"/flow?from={day}&key=hush", "Bearer hush") for day in ("1950-01-01", "2024-02-20")
    ]
    assert "hush" not in repr((run.known, read.columns))


@pytest.mark.parametrize(
    ("answer", "error", "cause", "requests"),
    [
        (500, SourceUnavailableError, "500", 3),
        (None, SourceUnavailableError, "timeout_s", 3),
        (404, DataError, "404", 1),
    ],
)
def test_retries_are_bounded(run, server, answer, error, cause, requests):
    server.answers = [answer] * 9
    with pytest.raises(error, match=cause) as raised:
        run(server.source | {"timeout_s": 0.3 if answer is None else 30})
    assert len(server.requests) == requests
    assert "hush" not in str(raised.value)


def test_a_download_is_limited(run, server, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    with pytest.raises(DataError, match="more than 10 bytes"):
        run(server.source)
