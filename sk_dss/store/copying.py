"""Backups and copies. A backup of either kind of database is one SQLite file, which can be restored to either."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path

import sqlalchemy as sa

from sk_dss.findings import DataError
from sk_dss.store import exchange, schema, tokens
from sk_dss.store.database import Database, DatabaseError, explained
from sk_dss.store.rows import rows_of
from sk_dss.store.snapshots import draft_beside, snapshot
from sk_dss.store.upgrading import current_revision, migrate, refuse_unknown, upgrade

_BATCH_ROWS = 2000
_BATCH_BLOBS = 10


def write_backup(database: Database, path: Path) -> None:
    """Write the database as it stands at one moment, at its own revision. A run may go on meanwhile."""
    with database.reading() as source:
        revision = current_revision(source)
        if revision is None:
            raise DataError(f"there is nothing to back up: {database} is empty")
        if database.path:
            snapshot(database.path, path)
            return
        refuse_unknown(revision, database)
        with _scratch(path) as draft:
            with draft.migrating() as target:
                migrate(target, revision)
                _copy_rows(source, target, _tables(target))
            snapshot(Path(str(draft)), path)


@contextmanager
def opened_backup(path: Path, beside: Path) -> Iterator[Database]:
    """A checked copy of a backup, upgraded to this release, in a folder ``beside`` a path. The file is not changed."""
    with _scratch(beside) as copy:
        try:
            snapshot(path, Path(str(copy)))  # which reads every row, and so finds damage
        except DatabaseError as error:
            raise DataError(f"{path} cannot be read as a backup: {error.__cause__}") from None
        with copy.reading() as connection:
            revision = current_revision(connection)
            ours = sa.inspect(connection).has_table(schema.daily.name)
        if revision is None or not ours:
            raise DataError(f"{path} is not a database of sk-dss")
        refuse_unknown(revision, path)
        upgrade(copy, back_up=False)
        yield copy


def replace_contents(database: Database, source: Database) -> None:
    """Make ``database`` hold just what the up-to-date SQLite ``source`` holds, in one transaction."""
    if database.path:
        with (
            explained(database),
            closing(source.engine.raw_connection()) as pages,
            closing(sqlite3.connect(database.path)) as live,
        ):
            pages.backup(live)
        return
    with source.reading() as rows, database.migrating() as target:
        migrate(target)
        tables = _tables(rows)
        for table in reversed(tables):
            target.execute(table.delete())
        _copy_rows(rows, target, tables)
        for table in tables:
            if (key := table.autoincrement_column) is not None:
                sequence = sa.func.pg_get_serial_sequence(table.name, key.name)
                last = sa.func.greatest(sa.func.max(key), sa.func.nextval(sequence))  # no rollback undoes setval
                target.execute(sa.select(sa.func.setval(sequence, last)))


def carry_over(database: Database, restored: Database, now: datetime) -> None:
    """Give a backup what must not go back in time: the revoking of tokens, and the count of exchange files sent."""
    with database.reading() as present, restored.writing() as target:
        tables = sa.inspect(present).get_table_names()
        if schema.token.name in tables:
            tokens.keep_revoked(target, tokens.read_tokens(present), now)
        if schema.own_sender.name in tables:
            for sender in rows_of(present, schema.own_sender):
                exchange.keep_edition(target, sender["id"], sender["edition"])


def is_empty(database: Database) -> bool:
    """Whether the database has no row of ours."""
    with database.reading() as connection:
        ours = schema.metadata.tables.keys() & sa.inspect(connection).get_table_names()
        return not any(connection.scalar(sa.select(1).select_from(sa.table(name)).limit(1)) for name in ours)


@contextmanager
def _scratch(beside: Path) -> Iterator[Database]:
    with draft_beside(beside) as path, closing(Database.at(path)) as database:
        yield database


def _tables(connection: sa.Connection) -> list[sa.Table]:
    """The tables as they are, whatever the revision, each after those that it refers to."""
    found = sa.MetaData()
    found.reflect(connection, only=lambda name, _: name != "alembic_version")
    return found.sorted_tables


def _copy_rows(source: sa.Connection, target: sa.Connection, tables: list[sa.Table]) -> None:
    """JSON is copied as its text, which keeps the order of its keys, and a null apart from a missing value."""
    for table in tables:
        texts = {column.name for column in table.c if isinstance(column.type, sa.JSON)}
        query = sa.select(*(sa.cast(c, sa.Text).label(c.name) if c.name in texts else c for c in table.c))
        untyped = sa.table(table.name, *(sa.column(c.name, None if c.name in texts else c.type) for c in table.c))
        batch = _BATCH_BLOBS if any(isinstance(column.type, sa.LargeBinary) for column in table.c) else _BATCH_ROWS
        with source.execute(query.execution_options(yield_per=batch)) as found:
            for rows in found.mappings().partitions():
                target.execute(untyped.insert(), [dict(row) for row in rows])
