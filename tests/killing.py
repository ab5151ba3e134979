"""Killing a scene's commands at random points, and checking what is left. It needs a system that can fork."""

import gc
import io
import multiprocessing
import os
import random
import re
import shutil
import signal
import sys
import time
import traceback
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock
from uuid import uuid4

import sqlalchemy as sa
import time_machine
from aftermath import holdings
from mishaps import PATIENCE_S, TODAY
from scenes import SCENES, noon

from sk_dss.findings import SkDssError
from sk_dss.store import sqlite_url
from sk_dss.workspace.folder import DATABASE_VARIABLE

_WRITING = re.compile(r"\s*(INSERT|UPDATE|DELETE|CREATE|ALTER|DROP|COPY)\b")
_FILE_STEPS = {"os.rename": "rename file", "os.remove": "delete file", "sqlite3.connect": "open or copy SQLite"}


@dataclass(frozen=True)
class Step:
    """Something that writes, with the number of its command, and the time at which it began."""

    kind: str
    command: int
    began: float


@dataclass(frozen=True)
class Kill:
    """A kill that landed in the ``step``-th of so many ``steps``, and the ``fault`` that it showed, if any."""

    scene: str
    step: int
    steps: int
    kind: str
    fault: str | None


def kill_at_random(scene, server_url, count, seed, also_within_steps=False):
    """So many kills, spread over a scene's steps. One that comes only after the last command has ended does not count.

    A kill comes just before a step, so that a seed gives the same points each time. With ``also_within_steps``, every
    second one comes at a random moment instead.
    """
    chance, kills = random.Random(f"{scene} {seed}"), []
    with staged(SCENES[scene], server_url) as stage:
        times = [step.began for step in stage.steps]
        while len(kills) < count:
            if also_within_steps and len(kills) % 2:
                moment = chance.uniform(times[0], times[-1])
                point = max(number for number, began in enumerate(times) if began <= moment)
                delay_s = moment - times[point]
            else:
                point, delay_s = int((len(kills) + chance.random()) / count * (len(times) - 1)), None
            stage.reset()
            steps = stage.perform(stage.scene.commands, point, delay_s)
            if steps[-1].kind != "end":
                kills.append(Kill(scene, len(steps), len(times) - 1, steps[-1].kind, stage.fault(steps[-1].command)))
    return kills


@contextmanager
def staged(scene, server_url=None):
    """A scene that is ready to be played again and again: on SQLite, or on a PostgreSQL server."""
    _warm_up()
    with TemporaryDirectory() as folder:
        stage = Stage(scene, Path(folder), server_url)
        try:
            stage.rehearse()
            yield stage
        finally:
            stage.on_server("DROP DATABASE {0} WITH (FORCE)", "DROP DATABASE IF EXISTS {0}_start")


class Stage:
    """A scene's workspace and database. ``calm`` is what they hold before and after each undisturbed command."""

    def __init__(self, scene, folder, server_url):
        self.scene, self.root, self.start = scene, folder / "workspace", folder / "start"
        self.server_url, self.name = server_url, f"sk_dss_test_{uuid4().hex}"
        self.url = sa.make_url(server_url).set(database=self.name) if server_url else sqlite_url(self.root)
        self.root.mkdir()
        self.on_server("CREATE DATABASE {0}")

    def on_server(self, *statements):
        if self.server_url:
            engine = sa.create_engine(self.server_url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
            with engine.connect() as server:
                for statement in statements:
                    server.exec_driver_sql(statement.format(self.name))

    def rehearse(self):
        self.perform([self.scene.prepare])
        shutil.copytree(self.root, self.start)
        self.on_server("CREATE DATABASE {0}_start TEMPLATE {0}")
        self.calm = [holdings(self.root, self.url)]
        for command in self.scene.commands:
            self.perform([command])
            self.calm.append(holdings(self.root, self.url))
        assert self.calm[0] != self.calm[-1]
        self.reset()
        self.steps = self.perform(self.scene.commands)

    def reset(self):
        shutil.rmtree(self.root)
        shutil.copytree(self.start, self.root)
        self.on_server("DROP DATABASE {0} WITH (FORCE)", "CREATE DATABASE {0} TEMPLATE {0}_start")

    def perform(self, commands, point=None, delay_s=None):
        """The steps that a child process began. It is killed just before step ``point``, or a while into it."""
        news, sender = multiprocessing.Pipe(duplex=False)
        arguments = self.root, self.url, commands, sender, point if delay_s is None else None
        child = multiprocessing.get_context("fork").Process(target=_child, args=arguments)
        with sender:
            child.start()
        steps = []
        with news, suppress(EOFError):  # which comes only when the child's workers are gone too
            while True:
                assert news.poll(PATIENCE_S), "a process hangs"
                steps.append(news.recv())
                if delay_s is not None and len(steps) == point + 1:
                    child.join(delay_s)
                    child.kill()
        child.join()
        assert isinstance(steps[-1], Step), steps[-1]
        assert child.exitcode in (0, -signal.SIGKILL)
        return steps

    def fault(self, command=0):
        """What is wrong after this command was interrupted, or after it was given again with those that follow."""
        try:
            self._check_nothing_is_half_done(*self.calm[command : command + 2])
            again, *others = self.scene.commands[command:]
            self.perform([_unless_done(again), *others])
            self._check_the_end()
        except (AssertionError, SkDssError) as error:
            return str(error)
        return None

    def _check_nothing_is_half_done(self, before, after):
        """All that earlier commands acknowledged is in both ``before`` and ``after``."""
        found = holdings(self.root, self.url)
        if self.scene.indivisible:
            assert found.stored in (before.stored, after.stored), "the database is half written"
        for kind in ("stored", "files"):
            now, old, new = (getattr(each, kind) for each in (found, before, after))
            for part in sorted({*now, *old, *new} - {*self.scene.twice}):
                assert now.get(part) in (old.get(part), new.get(part)), f"half written: {part}"
        self._check_backups(found)
        assert found.backups or not before.backups, "no backup is left"

    def _check_the_end(self):
        found, calm = holdings(self.root, self.url), self.calm[-1]
        for owner in sorted({*found.stored, *calm.stored}):
            tables = _differing(found.stored.get(owner, {}), calm.stored.get(owner, {}))
            assert not tables, f"ends otherwise: {owner}, in {tables}"
        assert not (paths := _differing(found.files, calm.files)), f"ends otherwise: {paths}"
        self._check_backups(found)
        assert all(each in found.backups for each in calm.backups), "a backup is missing"
        assert not found.drafts, f"left behind: {found.drafts[0]}"

    def _check_backups(self, found):
        whole = [rows for each in self.calm for rows in (each.stored, *each.backups)]
        assert all(each in whole for each in found.backups), "a backup is half written"


def _differing(one, other):
    return sorted({key for key, _ in one.items() ^ other.items()})


def _unless_done(command):
    """A command may refuse to do what it has done already. If it was not done, the end shows that."""

    def again():
        with suppress(SkDssError):
            command()

    return again


@contextmanager
def _as_a_user(root, url):
    address = sa.make_url(url).render_as_string(hide_password=False)
    # Backups are named by their time, so no two processes may start at the same.
    start = datetime(TODAY.year, TODAY.month, TODAY.day, 6, tzinfo=UTC) + timedelta(microseconds=os.getpid())
    with (
        chdir(root),
        mock.patch.dict(os.environ, {DATABASE_VARIABLE: address}),
        time_machine.travel(start),
    ):
        yield


@cache
def _warm_up():
    """Children then start with the imports done and the templates compiled."""
    with TemporaryDirectory() as folder, _as_a_user(folder, sqlite_url(Path(folder))):
        noon()
        gc.collect()  # closes the connections, which a child must not inherit
    gc.freeze()


def _child(root, url, commands, sender, fatal):
    count, command, pid = 0, 0, os.getpid()

    def step(kind):
        nonlocal count
        if os.getpid() == pid:  # and not in a worker
            sender.send(Step(kind, command, time.monotonic()))
            if count == fatal:
                os.kill(pid, signal.SIGKILL)
            count += 1

    try:
        with _as_a_user(root, url):
            _watch(step)
            for command in range(len(commands)):
                commands[command]()
        step("end")
    except BaseException:  # pytest's failures are no Exceptions
        sender.send(traceback.format_exc())


def _watch(step):
    """Call ``step`` before each statement that writes, its commit, and each change to a file."""

    def before_statement(connection, cursor, statement, *_):
        if verb := _WRITING.match(statement):
            connection.info["has_written"] = True
            step(verb[1].lower())

    def before_commit(connection):
        if connection.info.pop("has_written", False):
            step("commit")

    def opened(file, mode="r", *args, real=io.open, **kwargs):
        handle = real(file, mode, *args, **kwargs)
        if "w" in mode:
            step("write file")  # it is now empty
        return handle

    io.open = opened  # which pathlib calls
    sa.event.listen(sa.Engine, "before_cursor_execute", before_statement)
    sa.event.listen(sa.Engine, "commit", before_commit)
    sys.addaudithook(lambda event, _: event in _FILE_STEPS and step(_FILE_STEPS[event]))
