"""Secrets are never shown or stored, and no output replaces a data file."""

import logging
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from fleets import add_plant, records

import sk_dss
from sk_dss.intake.sources import deadline


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def address(tmp_path_factory, monkeypatch):
    """A local server, with a plant's records at /export/hush-hush."""
    monkeypatch.setattr(deadline, "FIRST_WAIT_S", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    folder = tmp_path_factory.mktemp("served")
    (folder / "export").mkdir()
    records(days=40).rename(columns={"flow_m3": "Flow"}).to_csv(folder / "export/hush-hush")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_no_part_of_an_address_or_setting_that_may_be_secret_is_shown_or_stored(tmp_path, cli, address, caplog):
    caplog.set_level(logging.INFO)
    sources = [
        {"url": f"http://{address}/export/hush-hush"},
        {"url": f"http://user:hush@{address}/export/hush-hush?key=hush#hush"},
        {"url": f"http://{address}/missing;jsessionid=hush"},
        {"url": f"http://{address}/export", "token_env": "hush"},
        {"url": "http://[hush"},
        {"path": f"http://{address}/export/hush-hush"},
        {"query": "SELECT 1", "database_env": "postgresql://user:hush@127.0.0.1/name"},
    ]
    for number, source in enumerate(sources):
        add_plant(tmp_path, f"p{number}", records(days=3), source=[source])
    said = [cli("-C", tmp_path, "run", "--workers", 1, exit_code=3).output]
    said += [cli("-C", tmp_path, "check", exit_code=2).output, cli("-C", tmp_path, "status", exit_code=3).output]
    said += [
        cli("-C", tmp_path, "deliveries", "list").output,
        repr(sk_dss.Workspace(tmp_path).definitions),
        caplog.text,
    ]
    assert "2 updated" in said[0]
    assert "hush" not in "".join(said)
    written = [*tmp_path.glob("sk-dss.sqlite*"), *tmp_path.glob("reports/**/*.html")]
    assert [path.name for path in written if b"hush" in path.read_bytes()] == []


@pytest.mark.parametrize(
    "command",
    [
        ("rules", "plot", "--output", "data/a.csv"),
        ("report", "workbook", "--output", "data/lab.xlsx"),
        ("impute", "fill", "data/b.csv", "--output", "data/a.csv"),
        ("impute", "fill", "data/b.csv", "--output", "data/b.csv"),
        ("db", "backup", "data/a.csv"),
    ],
)
def test_no_output_replaces_a_data_file(tmp_path, cli, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    table = records(days=40)
    add_plant(tmp_path, "a", table)
    table.to_csv("data/b.csv")
    table.to_excel("data/lab.xlsx")
    cli("run", "--workers", 1)
    before = {path: path.read_bytes() for path in tmp_path.glob("data/*")}
    cli(*command, exit_code=2)
    assert {path: path.read_bytes() for path in tmp_path.glob("data/*")} == before


def test_an_earlier_output_is_replaced(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    add_plant(tmp_path, "a", records(days=40))
    cli("run", "--workers", 1)
    for _ in range(2):
        assert "results.xlsx" in cli("report", "workbook").stdout
        assert (
            "filled.csv" in cli("impute", "fill", "data/a.csv", "--output", "filled.csv", "--method", "linear").stderr
        )
