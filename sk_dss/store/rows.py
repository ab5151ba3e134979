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
Only = str | Sequence[str] | None
"""The id of one plant, the ids of a batch of plants, or None for all."""
Condition = sa.ColumnElement[bool] | None
"""One that is built once, since its query is kept."""

# Statements that a run needs for every plant are built once: building one takes longer than executing it.
PLANT = sa.bindparam("plant", type_=sa.Text)
PLANTS = sa.bindparam("plants", type_=sa.Text, expanding=True)
_inserting = cache(sa.insert)


def chosen(only: Only) -> Row:
    """The parameter of a statement that has ``PLANTS``."""
    return {"plants": [only] if isinstance(only, str) else only}


def rows_of(connection: sa.Connection, table: sa.Table, only: Only = None, where: Condition = None) -> list[Row]:
    """A table's rows for all plants or ``only`` some, ``where`` a condition holds, in the order of their key."""
    found = connection.execute(_rows_query(table, only is not None, where), chosen(only))
    names = list(found.keys())
    return [dict(zip(names, row, strict=True)) for row in found.all()]


@cache
def _rows_query(table: sa.Table, of_some: bool, where: Condition) -> sa.Select[Any]:
    query = table.select().order_by(*table.primary_key)
    query = query if where is None else query.where(where)
    return query.where(table.c.plant.in_(PLANTS)) if of_some else query


def by_plant(
    connection: sa.Connection, table: sa.Table, only: Only, build: Callable[[Row], T], where: Condition = None
) -> Mapping[str, tuple[T, ...]]:
    """What ``build`` makes of each of the ``rows_of`` a table, by plant. A plant with no row has an empty tuple."""
    grouped = defaultdict(list)
    for row in rows_of(connection, table, only, where):
        grouped[row["plant"]].append(build(row))
    return defaultdict(tuple, {plant: tuple(items) for plant, items in grouped.items()})


def for_each(connection: sa.Connection, statement: sa.Executable, rows: Sequence[Row]) -> None:
    """Execute a statement with each row's values, if there is any."""
    if rows:
        connection.execute(statement, rows)


def insert(connection: sa.Connection, table: sa.Table, rows: Sequence[Row], **shared: object) -> None:
    """Add rows, each with the ``shared`` values as well."""
    for_each(connection, _inserting(table), [row | shared for row in rows])


def replace_rows(connection: sa.Connection, table: sa.Table, rows: Mapping[str, Sequence[Row]]) -> None:
    """Put some plants' rows in place of those that they have, unless they are the same."""
    stored = by_plant(connection, table, list(rows), lambda row: row)
    changed = [plant for plant, own in rows.items() if not _are_same(stored[plant], own)]
    for_each(connection, deletion(table), [{"plant": plant} for plant in changed])
    insert(connection, table, [row | {"plant": plant} for plant in changed for row in rows[plant]])


def _are_same(stored: Sequence[Row], rows: Sequence[Row]) -> bool:
    return len(stored) == len(rows) and all(old | new == old for old, new in zip(stored, rows, strict=True))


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
