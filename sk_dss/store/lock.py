"""One run at a time for each database. The operating system or the server frees the lock when its process dies."""

import os
import socket
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import filelock
import sqlalchemy as sa

from sk_dss.findings import SkDssError
from sk_dss.store.database import Database, DatabaseError

_WAIT_S = 2  # lets a look at the lock pass, and a server notice a holder that has just died
_KEY = 0x534B4400
_UNKNOWN = "another process"
_HOLDER = sa.text(
    "SELECT application_name FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE locktype = 'advisory' AND granted"
    f" AND classid = 0 AND objid = {_KEY} AND database = datid AND datname = current_database()"
)
# The server probes a silent holder, so a host that lost power loses the lock within about two minutes.
_PROBES = {"tcp_keepalives_idle": "60", "tcp_keepalives_interval": "10", "tcp_keepalives_count": "6"}


class BusyError(SkDssError):
    """Another process holds the run lock."""

    def __init__(self, holder: str) -> None:
        super().__init__(f"the database is in use by {holder}; try again when that has ended")


def run_lock(database: Database, purpose: str = "run") -> AbstractContextManager[None]:
    """Hold the database's run lock, or raise BusyError, which says who holds it. It cannot be taken twice.

    Reading, and short writes such as an operator's entry, need no lock.
    """
    # PostgreSQL keeps 63 characters of this.
    holder = f"{purpose} (pid {os.getpid()}, since {datetime.now(UTC):%d %b %H:%M} UTC) on {socket.gethostname()}"
    return _file_lock(database.path, holder, _WAIT_S) if database.path else _server_lock(database, holder)


def lock_holder(database: Database) -> str | None:
    """Who holds the run lock, if anyone does."""
    if database.path is None:
        with database.reading() as connection:
            return connection.scalar(_HOLDER)  # type: ignore[no-any-return]
    if not _note(database.path).exists():  # it has never been taken
        return None
    try:
        with _file_lock(database.path, None, 0.2):
            return None
    except BusyError:
        return _noted_holder(database.path)


@contextmanager
def _file_lock(path: Path, holder: str | None, wait_s: float) -> Iterator[None]:
    """The operating system's lock on a file beside the database. A second file notes the ``holder``."""
    lock = filelock.FileLock(f"{path}.lock", timeout=wait_s, fallback_to_soft=False)  # a soft lock outlives a crash
    try:
        lock.acquire()
    except filelock.Timeout:
        raise BusyError(_noted_holder(path)) from None
    except OSError as error:
        raise DatabaseError(f"the database {path} failed: {error}") from error
    try:
        if holder:
            _note(path).write_text(holder, encoding="utf-8")
        yield
    finally:
        lock.release()


def _note(path: Path) -> Path:
    return Path(f"{path}.holder")


def _noted_holder(path: Path) -> str:
    with suppress(OSError):
        return _note(path).read_text(encoding="utf-8") or _UNKNOWN
    return _UNKNOWN


@contextmanager
def _server_lock(database: Database, holder: str) -> Iterator[None]:
    """The holder writes on the lock's own connection, so one that has lost the lock can write no more."""
    with database.session() as connection:
        try:
            with connection.begin():
                for name, value in (_PROBES | {"application_name": holder}).items():
                    connection.execute(sa.select(sa.func.set_config(name, value, False)))
                connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{_WAIT_S}s'")
                connection.execute(sa.select(sa.func.pg_advisory_lock(_KEY)))
        except sa.exc.OperationalError as error:
            if error.connection_invalidated:
                raise
            raise BusyError(connection.scalar(_HOLDER) or _UNKNOWN) from None
        try:
            yield
        finally:
            with suppress(sa.exc.SQLAlchemyError):  # closing frees it too, but not at once
                if not connection.invalidated:
                    connection.execute(sa.select(sa.func.pg_advisory_unlock(_KEY)))
