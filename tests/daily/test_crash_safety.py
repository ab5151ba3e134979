import random
import re
import shutil
import signal
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest
import sqlalchemy as sa
from fleets import add_plant, records
from mishaps import PROCESSES, TODAY, in_a_process, results, run_until_killed, run_with_little_disk, small_fleet, until

from sk_dss.advice.diagnosis import Scenario
from sk_dss.daily import job as daily
from sk_dss.daily.job import run
from sk_dss.service.backups import copy_database
from sk_dss.store import copying, runs, sqlite_url
from sk_dss.store.database import Database, DatabaseError, RejectedError
from sk_dss.store.lock import lock_holder
from sk_dss.workspace.folder import Workspace

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals and limits")


def pages(root):
    """The reports, without the stamp that ties a page to the number of its run."""
    paths = [path for path in root.glob("reports/**/[!.]*") if path.is_file()]
    return {path.relative_to(root): re.sub(rb"sk-dss plant page \w+", b"", path.read_bytes()) for path in paths}


def own_results(found, plant):
    """A plant's results but its ranks and its gap, which are the fleet's. One that is only registered has none."""
    tables = {name: rows for name, rows in found.get(plant, {}).items() if name != "ranking"}
    if faults := [row for row in tables.pop("action", []) if row[1] != "gap"]:
        tables["action"] = faults
    return tables if len(tables) > 1 else None


@pytest.fixture(scope="module")
def morning(tmp_path_factory):
    """A workspace that has new days, a correction and a new plant waiting, and what an undisturbed run makes of it."""
    root = small_fleet(tmp_path_factory.mktemp("morning"), days=slice(-3))
    workspace = Workspace(root)
    run(workspace, today=TODAY)
    workspace.database.close()
    corrected = records("a", 40.0, days=230)
    corrected.iloc[100, 0] *= 1.1
    add_plant(small_fleet(root, ("a", "B", "c")), "a", corrected)
    calm = shutil.copytree(root, tmp_path_factory.mktemp("calm"), dirs_exist_ok=True)
    assert run(Workspace(calm), today=TODAY).updated == ["B", "a", "c"]
    before, after = results(sqlite_url(root)), results(sqlite_url(calm))
    return SimpleNamespace(root=root, before=before, after=after, old_pages=pages(root), pages=pages(calm))


def set_up(morning, root, url):
    shutil.rmtree(root)
    shutil.copytree(morning.root, root, ignore=shutil.ignore_patterns("sk-dss.sqlite*"))
    database = Database(url)
    copying.replace_contents(database, Database(sqlite_url(morning.root)))
    database.close()


def check_nothing_is_half_done(morning, root, url):
    found = results(url)
    for plant in morning.after:
        assert own_results(found, plant) in (own_results(morning.before, plant), own_results(morning.after, plant))
    for path, content in pages(root).items():
        assert content in (morning.old_pages.get(path), morning.pages[path]), path


def check_the_next_run_recovers(morning, root, url):
    workspace = Workspace(root, url)
    until(lambda: lock_holder(workspace.database) is None)  # a server takes a moment to notice
    assert "running" not in [each.status for each in runs.last_runs(workspace.database, 5)]
    assert run(workspace, today=TODAY).exit_code == 0
    assert "running" not in [each.status for each in runs.last_runs(workspace.database, 5)]
    workspace.database.close()
    assert results(url) == morning.after
    assert [path for path, content in pages(root).items() if content != morning.pages[path]] == []
    assert pages(root).keys() == morning.pages.keys()


@posix_only
def test_a_run_killed_at_random_points_ends_with_the_same_numbers(morning, tmp_path, database_url):
    steps = PROCESSES.Value("i", 0, lock=False)
    set_up(morning, tmp_path, database_url)
    assert in_a_process(run_until_killed, tmp_path, database_url, None, steps) == 0
    assert results(database_url) == morning.after  # which SQLite gave
    count, chance = steps.value, random.Random(database_url[:6])
    parts = 14 if database_url.startswith("sqlite") else 6  # a random point in each part of the run: 20 in all
    for point in [chance.randrange(count * i // parts, count * (i + 1) // parts) + 1 for i in range(parts)]:
        set_up(morning, tmp_path, database_url)
        assert in_a_process(run_until_killed, tmp_path, database_url, point, steps) == -signal.SIGKILL
        check_nothing_is_half_done(morning, tmp_path, database_url)
        check_the_next_run_recovers(morning, tmp_path, database_url)


@posix_only
@pytest.mark.parametrize("largest_file", [40_000, 300_000, 2_500_000])
def test_a_full_disk_spoils_neither_results_nor_reports(morning, tmp_path, tmp_path_factory, largest_file):
    url, said = sqlite_url(tmp_path_factory.mktemp("database")), PROCESSES.SimpleQueue()
    set_up(morning, tmp_path, url)
    shutil.rmtree(tmp_path / "reports")
    assert in_a_process(run_with_little_disk, tmp_path, url, largest_file, said) == 0
    assert not said.empty()
    assert re.search("is the disk full|File too large", said.get())
    check_nothing_is_half_done(morning, tmp_path, url)
    check_the_next_run_recovers(morning, tmp_path, url)


@pytest.mark.parametrize("before", ["INSERT INTO monthly", "UPDATE plant SET name"])
def test_a_run_that_loses_its_connection_and_so_its_lock_writes_no_more(morning, tmp_path, postgres_url, before):
    shutil.copytree(morning.root, tmp_path, dirs_exist_ok=True)
    workspace = Workspace(tmp_path, postgres_url)
    server = copy_database(workspace)

    def cut(connection, cursor, statement, *_):
        if statement.startswith(before):
            with server.writing() as other:
                other.execute(sa.select(sa.func.pg_terminate_backend(cursor.connection.info.backend_pid, 60_000)))

    sa.event.listen(workspace.database.engine, "before_cursor_execute", cut)
    with pytest.raises(DatabaseError, match=r"terminating connection|closed the connection"):
        run(workspace, today=TODAY)
    assert runs.last_runs(server, 1)[0].finished is None
    check_nothing_is_half_done(morning, tmp_path, postgres_url)
    check_the_next_run_recovers(morning, tmp_path, postgres_url)


def test_values_that_the_database_rejects_cost_only_their_plant(tmp_path, database_url, monkeypatch):
    def spoilt(task, assess=daily.assess_plant):
        outcome = assess(task)
        if task.plant.id != "B":
            return outcome
        result = outcome.update.result
        twice = replace(result, scenarios=(Scenario("block", "scenario", "subject", "name", 1.0),) * 2)
        return replace(outcome, update=replace(outcome.update, result=twice))

    monkeypatch.setattr(daily, "assess_plant", spoilt)
    result = run(Workspace(small_fleet(tmp_path)), today=TODAY)
    assert (result.updated, list(result.failed), result.exit_code) == (["a"], ["B"], 3)
    assert isinstance(result.failed["B"], RejectedError)
    assert own_results(results(database_url), "B") is None
