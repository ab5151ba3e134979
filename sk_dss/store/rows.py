"""Rows of any table as dictionaries, for the other modules of the store alone."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

import sqlalchemy as sa

from sk_dss.findings import Message, verbatim
from sk_dss.store.schema import CODED

T = TypeVar("T")
Row = dict[str, Any]

# Statements that a run needs for every plant are built once: building one takes longer than executing it.
PLANT = sa.bindparam("plant", type_=sa.Text)
_inserting = cache(sa.insert)


def rows_of(connection: sa.Connection, table: sa.Table, plant: str | None = None) -> list[Row]:
    """A table's rows for one plant or for all, in the order of their key."""
    found = connection.execute(_rows_query(table, plant is not None), {"plant": plant})
    names = list(found.keys())
    return [dict(zip(names, row, strict=True)) for row in found]


@cache
def _rows_query(table: sa.Table, of_plant: bool) -> sa.Select[Any]:
    query = table.select().order_by(*table.primary_key)
    return query.where(table.c.plant == PLANT) if of_plant else query


def by_plant(
    connection: sa.Connection, table: sa.Table, only: str | None, build: Callable[[Row], T]
) -> Mapping[str, tuple[T, ...]]:
    """What ``build`` makes of each row, for all plants or ``only`` one. A plant with no row has an empty tuple."""
    grouped = defaultdict(list)
    for row in rows_of(connection, table, only):
        grouped[row["plant"]].append(build(row))
    return defaultdict(tuple, {plant: tuple(items) for plant, items in grouped.items()})


def insert(connection: sa.Connection, table: sa.Table, rows: Sequence[Row], **shared: object) -> None:
    """Add rows, each with the ``shared`` values as well."""
    if rows:
        connection.execute(_inserting(table), [row | shared for row in rows])


def replace_rows(connection: sa.Connection, table: sa.Table, plant: str, rows: Sequence[Row]) -> None:
    """Put these rows in place of the plant's, unless they are the same."""
    stored = rows_of(connection, table, plant)
    if len(stored) != len(rows) or any(old | new != old for old, new in zip(stored, rows, strict=True)):
        connection.execute(deletion(table), {"plant": plant})
        insert(connection, table, rows, plant=plant)


@cache
def deletion(table: sa.Table) -> sa.Delete:
    """The statement that deletes a ``plant``'s rows."""
    return table.delete().where(table.c.plant == PLANT)


def message_cells(name: str, message: Message | None) -> Row:
    """The two cells of a message: its English, for those who read the tables, and its code with its values."""
    return {name: message and str(message), name + CODED: message}


def message_in(row: Mapping[Any, Any], name: str) -> Message:
    """The message in a row's two cells. Release 0.2.0 stored the English alone."""
    coded: Message | None = row[name + CODED]
    return coded or verbatim(row[name] or "")


def message_or_none(row: Mapping[Any, Any], name: str) -> Message | None:
    """Like ``message_in``, for cells that may be empty."""
    return None if row[name] is None else message_in(row, name)
