"""Runs in real processes that meet with accidents, and ways to see what they left."""

import itertools
import multiprocessing
import os
import signal
import sys
import time
from contextlib import closing
from datetime import timedelta

import sqlalchemy as sa
from fleets import END, add_plant, records

from sk_dss.daily.job import run
from sk_dss.findings import SkDssError
from sk_dss.store import schema
from sk_dss.store.database import Database
from sk_dss.store.lock import run_lock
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


def in_a_process(function, *args):
    """The exit code of a process that calls the function."""
    process = PROCESSES.Process(target=function, args=args)
    process.start()
    process.join(PATIENCE_S)
    process.kill()
    return process.exitcode


def run_until_killed(root, url, last_step, steps):
    """A step is a statement, a commit, or the opening or renaming of a report. They are counted in ``steps``."""
    counter = itertools.count(1)

    def step(*_):
        steps.value = next(counter)
        if steps.value == last_step:
            os.kill(os.getpid(), signal.SIGKILL)

    reports = str(root / "reports")
    sys.addaudithook(lambda event, args: event in ("open", "os.rename") and reports in str(args[0]) and step())
    for event in ("before_cursor_execute", "commit"):
        sa.event.listen(sa.Engine, event, step)
    run(Workspace(root, url), today=TODAY)


def run_with_little_disk(root, url, largest_file, said):
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    try:
        run(Workspace(root, url), today=TODAY)
    except (SkDssError, OSError) as error:
        said.put(str(error))


def hold_lock(url, held):
    with run_lock(Database(url), "retrain"):
        held.set()
        time.sleep(PATIENCE_S)


def open_workspace(root, url, together):
    together.wait(PATIENCE_S)
    Workspace(root, url).database.close()


def die(_):
    os.kill(os.getpid(), signal.SIGKILL)
