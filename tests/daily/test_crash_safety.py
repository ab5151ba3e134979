"""A few kills of each scene. benchmarks/kill.py makes a thousand, with the same code."""

import sys
from concurrent.futures import ProcessPoolExecutor

import accidents
import pytest
from killing import kill_at_random
from mishaps import PROCESSES, TODAY, results, small_fleet, with_a_scenario_twice
from scenes import SCENES

from sk_dss import chain
from sk_dss.daily.job import run
from sk_dss.store.database import RejectedError
from sk_dss.workspace.folder import Workspace


@pytest.fixture(scope="module")
def apart():
    """Call a function in a process that has no other thread, and so can fork."""
    if sys.platform != "linux":
        pytest.skip("needs to fork")
    with ProcessPoolExecutor(1, PROCESSES) as process:
        yield lambda function, *args: process.submit(function, *args).result()


@pytest.mark.parametrize("scene", SCENES)
def test_nothing_is_lost_to_a_kill(apart, scene):
    kills = apart(kill_at_random, scene, None, 6 if scene == "daily run" else 2, 0)
    assert [kill for kill in kills if kill.fault] == []


@pytest.mark.parametrize("scene", ["daily run", "migration", "restore"])
def test_nothing_is_lost_to_a_kill_on_postgresql(apart, scene, postgres_url):
    assert [kill for kill in apart(kill_at_random, scene, postgres_url, 2, 0) if kill.fault] == []


def test_a_kill_shows_a_page_that_is_written_in_place(apart):
    assert apart(accidents.page_written_in_place).startswith("half written: reports/")


def test_a_kill_shows_entries_that_are_stored_one_by_one(apart):
    assert apart(accidents.entries_stored_one_by_one) == "half written: plant a"


def test_a_full_disk_spoils_neither_results_nor_reports(apart):
    assert apart(accidents.full_disk, [40_000, 300_000, 2_500_000]) == [None] * 3


def test_a_run_that_loses_its_connection_and_so_its_lock_writes_no_more(apart, postgres_url):
    assert (
        apart(accidents.lost_connection, postgres_url, ["INSERT INTO monthly", "UPDATE plant SET name"]) == [None] * 2
    )


def test_values_that_the_database_rejects_cost_only_their_plant(tmp_path, database_url, monkeypatch):
    monkeypatch.setattr(chain, "run_plant", with_a_scenario_twice("B"))
    result = run(Workspace(small_fleet(tmp_path)), today=TODAY)
    assert (result.updated, list(result.failed), result.exit_code) == (["a"], ["B"], 3)
    assert isinstance(result.failed["B"], RejectedError)
    assert results(database_url)["B"].keys() <= {"plant", "ranking"}
