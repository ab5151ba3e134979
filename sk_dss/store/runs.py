"""The log of runs. A run's status is running, done, partly done, failed or interrupted."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any

import sqlalchemy as sa

from sk_dss.store import schema
from sk_dss.store.database import Database
from sk_dss.store.lock import lock_holder

COMPLETED = ("done", "partly done")
REGRADE = "regrade"
"""The kind of run that takes up what was entered. It reads no source, so it is no sign that the daily run works."""

_run = schema.run.c


@dataclass(frozen=True)
class Run:
    """A run on record. Its ``kind`` is "run", "retrain" or "regrade", of the ``whole_fleet`` or of some plants."""

    id: int
    kind: str
    day: date
    started: datetime | None
    finished: datetime | None
    status: str | None
    host: str | None
    error: str | None
    whole_fleet: bool | None
    plants_updated: int | None
    plants_failed: int | None


def start_run(
    connection: sa.Connection, kind: str, day: date, now: datetime, host: str, whole_fleet: bool = True
) -> int:
    """Log the start of a run, and return its id. The caller holds the run lock, so no other can still be running."""
    connection.execute(schema.run.update().filter_by(status="running").values(status="interrupted"))
    started = {"kind": kind, "day": day, "started": now, "status": "running", "host": host, "whole_fleet": whole_fleet}
    # Not by RETURNING, which SQLite lacks before 3.35.
    key: Any = connection.execute(schema.run.insert(), started).inserted_primary_key
    return int(key.id)


def finish_run(
    connection: sa.Connection, run: int, now: datetime, status: str, updated: int, failed: int, error: str | None = None
) -> None:
    """Log how a run ended."""
    outcome = {"finished": now, "status": status, "plants_updated": updated, "plants_failed": failed, "error": error}
    connection.execute(schema.run.update().filter_by(id=run), outcome)


def last_runs(database: Database, count: int) -> list[Run]:
    """The latest runs, newest first. One that was killed could not log it, and is known by the lock being free."""
    was_locked = lock_holder(database)
    with database.reading() as connection:
        found = connection.execute(
            schema.run.select().where(_run.kind != REGRADE).order_by(_run.id.desc()).limit(count)
        )
        runs = [Run(**row._asdict()) for row in found]
    # The lock is looked at before and after, since a run may start or end in between.
    if runs and runs[0].status == "running" and not (was_locked or lock_holder(database)):
        runs[0] = replace(runs[0], status="interrupted")
    return runs


def is_regrade_unfinished(connection: sa.Connection) -> bool:
    """Whether a regrading has stored its plant but not yet the ranking. If it was killed, it never will."""
    return bool(connection.scalar(sa.select(sa.exists().where(_run.kind == REGRADE, _run.status == "running"))))


def last_ending(connection: sa.Connection, statuses: Collection[str] | None = None) -> datetime | None:
    """When any run last ended or, with ``statuses``, one that read the sources and ended so."""
    latest = sa.select(sa.func.max(_run.finished))
    if statuses:
        latest = latest.where(_run.status.in_(statuses), _run.kind != REGRADE)
    ended: datetime | None = connection.scalar(latest)
    return ended


def fleet_run_times(
    connection: sa.Connection, now: datetime, statuses: Collection[str] = COMPLETED, kind: str | None = None
) -> tuple[datetime | None, datetime | None]:
    """When the first and last such run of the whole fleet began. One that a wrong clock put after now is left out."""
    query = sa.select(sa.func.min(_run.started), sa.func.max(_run.started))
    query = query.where(_run.whole_fleet, _run.status.in_(statuses), _run.started <= now)
    first, last = connection.execute(query.where(_run.kind == kind) if kind else query).one()
    return first, last
