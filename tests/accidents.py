"""Other accidents than a kill, and faults planted for a kill to show. Each returns what `Stage.fault` finds."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest import mock

import pytest
import sqlalchemy as sa
from killing import staged
from scenes import ENTRIES, SCENES, run

import sk_dss
from sk_dss.store import entries
from sk_dss.store.database import Database, DatabaseError


def full_disk(largest_files):
    def run_with_little_disk(largest):
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (largest, largest))
        with pytest.raises((DatabaseError, OSError), match=r"is the disk full|File too large"):
            sk_dss.run(sk_dss.Workspace())

    return _faults("first run", None, [partial(run_with_little_disk, each) for each in largest_files])


def lost_connection(server_url, statements):
    def run_until_cut_off(before):
        workspace = sk_dss.Workspace()

        def cut(connection, cursor, statement, *_):
            if statement.startswith(before):
                with Database(server_url).writing() as other:
                    other.execute(sa.select(sa.func.pg_terminate_backend(cursor.connection.info.backend_pid, 60_000)))

        sa.event.listen(workspace.database.engine, "before_cursor_execute", cut)
        with pytest.raises(DatabaseError, match=r"terminating connection|closed the connection"):
            sk_dss.run(workspace)
        with workspace.database.reading() as connection:
            assert connection.scalar(sa.text("SELECT finished FROM run ORDER BY id DESC LIMIT 1")) is None

    return _faults("daily run", server_url, [partial(run_until_cut_off, each) for each in statements])


def _faults(scene, server_url, accidents):
    faults = []
    with staged(SCENES[scene], server_url) as stage:
        for accident in accidents:
            stage.reset()
            stage.perform([accident])
            faults.append(stage.fault())
    return faults


def page_written_in_place():
    def careless():
        def write(path, content):
            Path(path).write_bytes(content)

        with mock.patch("sk_dss.reports.files.write_atomically", write):
            run()

    return _killed_at_last("write file", replace(SCENES["daily run"], commands=(careless,)))


def entries_stored_one_by_one():
    def add_and_commit(connection, *arguments, add=entries.add_result):
        add(connection, *arguments)
        connection.connection.commit()

    def careless():
        with mock.patch.object(entries, "add_result", add_and_commit):
            ENTRIES[0]()

    return _killed_at_last("insert", replace(SCENES["entries"], commands=(careless,)))


def _killed_at_last(kind, scene):
    with staged(scene) as stage:
        stage.reset()
        stage.perform(scene.commands, max(number for number, step in enumerate(stage.steps) if step.kind == kind))
        return stage.fault()
