"""Opening the database, and its transactions."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from functools import lru_cache
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from sk_dss.findings import ConfigError, SkDssError
from sk_dss.serial import from_json, to_json

_CHECKPOINT_PAGES = 10_000  # 40 MB; at the default of 4 MB, a run waits for the disk after every few plants
BUSY_TIMEOUT_S = 60
_MIGRATION_LOCK = 0x534B4401
# With libpq's own defaults, a run would wait hours for a server that has vanished.
_NETWORK = {"connect_timeout": "20", "keepalives_idle": "60", "keepalives_interval": "10", "keepalives_count": "6"}


class DatabaseError(SkDssError):
    """The database could not be reached, read or written."""


class RejectedError(DatabaseError):
    """The database works, but would not take these values."""


class Database:
    """A SQLite file, whose ``path`` is set, or a PostgreSQL database. Nothing is opened until it is used.

    Its ``url`` means the same from any working folder. As text it is its address, without any password.
    """

    def __init__(self, url: str | sa.URL) -> None:
        self.url = _checked(url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.path = Path(str(self.url.database)) if self.is_sqlite else None
        try:
            self.engine = sa.create_engine(
                self.url,
                connect_args={"timeout": BUSY_TIMEOUT_S} if self.is_sqlite else {},
                pool_pre_ping=not self.is_sqlite,
                hide_parameters=True,
                json_deserializer=from_json,
                json_serializer=lambda value: to_json(value).decode(),
            )
        except ImportError:
            raise ConfigError("PostgreSQL's driver is missing: install sk-dss with the extra 'postgres'") from None
        if self.is_sqlite:
            sa.event.listen(self.engine, "connect", _configure_sqlite)
        self._thread = threading.local()

    @classmethod
    def at(cls, path: Path) -> "Database":
        """The SQLite database in a file."""
        return cls(sa.URL.create("sqlite", database=str(path)))

    def __str__(self) -> str:
        return str(self.path or self.url.set(drivername="postgresql", query={}))

    def close(self) -> None:
        """Close the idle connections. The database can still be used afterwards."""
        self.engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """A connection that sees one state of the database, whatever is written meanwhile."""
        with explained(self), self.engine.begin() as connection:
            connection.exec_driver_sql("BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A connection whose changes are kept all together, or not at all."""
        session = getattr(self._thread, "session", None)
        if session and session.invalidated:
            raise DatabaseError(f"the connection to {self} was lost")
        with explained(self), nullcontext(session) if session else self.engine.connect() as connection:  # noqa: SIM117
            with connection.begin():
                if self.is_sqlite:
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection

    @contextmanager
    def session(self) -> Iterator[sa.Connection]:
        """One connection for all that this thread writes. If it is lost, writing fails rather than reconnects."""
        with explained(self), self.engine.connect() as connection:
            outer, self._thread.session = getattr(self._thread, "session", None), connection
            try:
                yield connection
            finally:
                self._thread.session = outer
                connection.invalidate()  # its settings and locks must not go back to the pool

    @contextmanager
    def repeatable_work(self) -> Iterator[None]:
        """Let this thread write without waiting for the disk. A power cut may then undo its last whole transactions."""
        if not self.is_sqlite:
            yield
            return
        with self.session() as connection:
            connection.exec_driver_sql("PRAGMA synchronous = NORMAL")
            connection.commit()
            yield

    @contextmanager
    def migrating(self) -> Iterator[sa.Connection]:
        """Like ``writing``, for changing tables, by one process at a time. SQLite enforces no foreign key in it."""
        with self.session() as connection:
            if self.is_sqlite:  # it alters a table by dropping it, which the rows that refer to it would forbid
                connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
                connection.commit()
            with self.writing():
                if not self.is_sqlite:
                    connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
                yield connection


@contextmanager
def reading_at(url: sa.URL) -> Iterator[sa.Connection]:
    """Like ``Database.reading``, for a worker process, which gets its parent's ``url`` but none of its connections."""
    with closing(_reopened(url)) as database, database.reading() as connection:
        yield connection


_reopened = lru_cache(maxsize=1)(Database)  # its engine keeps the statements that it has compiled


@contextmanager
def explained(database: object) -> Iterator[None]:
    """Turn a driver's errors into a DatabaseError, whose cause is the driver's own."""
    try:
        yield
    except (sa.exc.DBAPIError, sqlite3.Error) as error:
        cause = getattr(error, "orig", error)
        kind = RejectedError if isinstance(error, sa.exc.DataError | sa.exc.IntegrityError) else DatabaseError
        words = str(cause).strip().partition("\n")[0]
        if getattr(cause, "sqlite_errorname", "").startswith("SQLITE_IOERR"):
            words += " (is the disk full?)"
        raise kind(f"the database {database} failed: {words}") from cause


def _checked(address: str | sa.URL) -> sa.URL:
    """No message here quotes the address: in one that is malformed, any part may be the password."""
    try:
        url = sa.make_url(address)
    except (sa.exc.ArgumentError, ValueError):
        raise ConfigError("the database address is not a URL, such as postgresql://user@host/name") from None
    if url.drivername in ("sqlite", "sqlite+pysqlite") and url.database not in (None, "", ":memory:"):
        return url.set(database=str(Path(str(url.database)).resolve()))
    if url.drivername not in ("postgres", "postgresql", "postgresql+psycopg"):
        raise ConfigError("the database address must read postgresql://user@host/name or sqlite:///file")
    if "@" in f"{url.host}{url.database}{list(url.query)}":
        raise ConfigError("in the database address, write an @ that is part of the password as %40")
    return url.set(drivername="postgresql+psycopg", query=_NETWORK | dict(url.query))


def _configure_sqlite(connection: Any, _: object) -> None:
    """Let readers work during a run, enforce foreign keys, and leave the start of transactions to us."""
    connection.isolation_level = None
    try:
        connection.execute("PRAGMA journal_mode = WAL")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:  # else another process is setting it, for all, just now
            raise
    for pragma in ("synchronous = FULL", "foreign_keys = ON", f"wal_autocheckpoint = {_CHECKPOINT_PAGES}"):
        connection.execute(f"PRAGMA {pragma}")
