"""Runs in real processes that meet with accidents, and ways to see what they left."""

import multiprocessing
import os
import signal
import sys
import time
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import sqlalchemy as sa
from fleets import END, add_plant, records

from sk_dss.advice.diagnosis import Scenario
from sk_dss.chain import run_plant
from sk_dss.store import copying, schema
from sk_dss.store.database import Database
from sk_dss.store.lock import run_lock
from sk_dss.store.upgrading import migrate
from sk_dss.workspace.folder import Workspace

TODAY = END + timedelta(1)
PATIENCE_S = 180  # only a test that is failing waits this long
_INCIDENTAL = {"run", "updated_run", "trained", "revised", "received"}

PROCESSES = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
if sys.platform != "win32":
    PROCESSES.set_forkserver_preload(["sk_dss.daily.job", "sk_dss.simulation", "sklearn.ensemble", "psycopg"])


def small_fleet(root, names=("a", "B"), days=slice(None)):
    for number, name in enumerate(names):
        add_plant(root, name, records(name, 40.0 + 9 * number, days=230)[days])
    return root


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def results(url):
    """Every stored result, by plant and table, without the times and serial numbers that differ from run to run."""
    found = {}
    with closing(Database(url)) as database, database.reading() as connection:
        for table in schema.metadata.sorted_tables:
            if "plant" not in table.c and table is not schema.plant:
                continue
            owner = table.c.get("plant", table.c.get("id"))
            kept = [column for column in table.c if column.name not in {*_INCIDENTAL, "id"}]
            for plant, *row in connection.execute(sa.select(owner, *kept).order_by(*table.primary_key)):
                found.setdefault(plant, {}).setdefault(table.name, []).append(row)
    return found


def copy_as_released(path, url):
    """Copy a database of release 0.2.0 to either kind of server, without upgrading it."""
    with (
        closing(Database.at(path)) as old,
        closing(Database(url)) as new,
        old.reading() as source,
        new.migrating() as target,
    ):
        migrate(target, "0002")
        copying._copy_rows(source, target, copying._tables(source))
        for table in copying._tables(target) if not new.is_sqlite else ():
            if table.autoincrement_column is not None:
                target.exec_driver_sql(f"SELECT setval(pg_get_serial_sequence('{table.name}', 'id'), 10000)")


def hold_lock(url, held):
    with run_lock(Database(url), "retrain"):
        held.set()
        time.sleep(PATIENCE_S)


def open_workspace(root, url, together):
    together.wait(PATIENCE_S)
    Workspace(root, url).database.close()


def die(_):
    os.kill(os.getpid(), signal.SIGKILL)


def with_a_scenario_twice(plant):
    """A ``run_plant`` whose result for one plant the database rejects."""

    def spoilt(*arguments, **options):
        result = run_plant(*arguments, **options)
        twice = (Scenario("block", "scenario", "subject", "name", 1.0),) * 2
        return replace(result, scenarios=twice) if result.plant.id == plant else result

    return spoilt
