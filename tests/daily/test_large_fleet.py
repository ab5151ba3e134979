"""What a run does differently for many plants: it takes them in batches, and its mail counts what it cannot name."""

from dataclasses import replace

import pytest
from fleets import END, add_plant, records
from mishaps import TODAY, results, with_a_scenario_twice
from reported import OWN, assessed_fleet, words

from sk_dss import chain
from sk_dss.chain.attention import Kind, Line
from sk_dss.daily import job
from sk_dss.findings import Message
from sk_dss.reports.mail import summary_message, urgent_message
from sk_dss.service.live import Live
from sk_dss.store import sqlite_url
from sk_dss.workers import pool
from sk_dss.workspace.access import EVERYTHING
from sk_dss.workspace.folder import Workspace


def run_twice(root, url):
    """The second run finds "a" longer and with a rise, "b" corrected, "c" unchanged and "d" new."""
    rising, steady = records("a", days=330, energy_step=0.4, step_days=50), records("b", days=230)
    for name, table in {"a": rising[:-20], "b": steady, "c": steady[["flow_m3", "energy_kwh"]]}.items():
        add_plant(root, name, table)
    job.run(Workspace(root, url), today=TODAY)
    for name, table in {"a": rising, "b": steady.assign(energy_kwh=steady["energy_kwh"] * 2), "d": steady}.items():
        add_plant(root, name, table)
    return job.run(Workspace(root, url), today=TODAY)


@pytest.fixture(scope="module")
def one_by_one(tmp_path_factory):
    root = tmp_path_factory.mktemp("one_by_one")
    assert run_twice(root, sqlite_url(root)).updated == ["a", "b", "d"]
    return results(sqlite_url(root))


@pytest.fixture
def in_one_batch(monkeypatch):
    monkeypatch.setattr(pool, "_BATCHES_PER_WORKER", 1)
    monkeypatch.setattr(pool, "_SHORT_BATCHES_PER_WORKER", 1)
    assert list(pool.Pool().batches("abcd")) == list(pool.Pool().short_batches("abcd", 0.1)) == ["abcd"]


def test_a_batch_stores_what_its_plants_would_one_by_one(one_by_one, in_one_batch, tmp_path, database_url):
    assert run_twice(tmp_path, database_url).unchanged == ["c"]
    assert results(database_url) == one_by_one
    assert one_by_one["a"]["alert"]


def test_a_rejected_value_costs_the_rest_of_its_batch_nothing(one_by_one, in_one_batch, tmp_path, monkeypatch):
    monkeypatch.setattr(chain, "run_plant", with_a_scenario_twice("d"))
    result, found = run_twice(tmp_path, sqlite_url(tmp_path)), results(sqlite_url(tmp_path))
    assert (result.updated, list(result.failed)) == (["a", "b"], ["d"])
    assert [found[plant].get("daily") for plant in "abd"] == [one_by_one["a"]["daily"], one_by_one["b"]["daily"], None]


def test_a_mail_about_thousands_of_lines_names_the_first_and_counts_the_rest(tmp_path):
    workspace = assessed_fleet(tmp_path)
    fleet, plants = Live(workspace).fleet(EVERYTHING), {}
    for number in range(2000):
        key, kind = f"p{number:04}", Kind.EFFLUENT if number < 130 else Kind.ENERGY_DROP
        line = Line(key, kind, END, True, (Message("permit_is_failed"),), Message("check_blowers"))
        plants[key] = replace(fleet.plants[OWN], id=key, name=f"Works {number}", attention=[line])
    fleet = replace(fleet, plants=plants)
    settings = workspace.settings.mail.model_copy(update={"dashboard": "https://example.org"})
    for message in (summary_message(fleet, settings), urgent_message(fleet, fleet.attention, settings)):
        html, text = (message.get_body([style]).get_content() for style in ("html", "plain"))
        assert len(html.encode()) < 100_000
        for body in (words(html), text):
            assert "Not named here: Effluent 30, Energy drop 1,870." in body
            assert ("Works 99 " in body, "Works 100 " in body) == (True, False)
        assert "https://example.org/attention.html" in html
