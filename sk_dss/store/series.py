"""Daily and monthly results, between arrays and rows."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import cache
from itertools import chain, islice, repeat
from typing import Any

import numpy as np
import orjson
import pandas as pd
import sqlalchemy as sa

from sk_dss import glossary
from sk_dss.records import DAY, MONTH, Columns
from sk_dss.store import schema

_JSON = ("extra", "strengths")


def _is_strength(name: str) -> bool:
    return ": " in name


def period_of(table: sa.Table) -> sa.Column[Any]:
    """The column that says which day or month a row is of."""
    return table.c.date if table is schema.daily else table.c.month


def periods(table: sa.Table, row: Mapping[str, Any], span: tuple[date, date]) -> np.ndarray:
    """The days or months in a ``span`` that the plant of a stored ``row`` has: all from its first to its last."""
    ends = max(span[0], row["first_day"] or date.max), min(span[1], row["last_day"] or date.min)
    kind, step = ("datetime64[D]", DAY) if table is schema.daily else ("datetime64[M]", MONTH)
    first, last = np.array(ends, kind)
    return np.arange(first, last + step)


def extra_names(table: sa.Table, columns: Columns) -> list[str]:
    """Those of a plant's columns that are stored in ``extra``, since the table has none of their name."""
    return sorted(name for name in columns.keys() - table.c.keys() if not _is_strength(name))


def replace_from(connection: sa.Connection, table: sa.Table, plant: str, columns: Columns, *, everything: bool) -> None:
    """Put ``columns`` in place of the plant's rows from their first day or month on, or of ``everything`` it has."""
    period, is_sqlite = columns[period_of(table).name], connection.dialect.name == "sqlite"
    connection.execute(deletion(table, everything=everything), {"plant": plant, "first": period[:1].tolist()[0]})
    own = {name: array for name, array in columns.items() if name in table.c}
    if extra := {name: _unless_exact(name, columns) for name in extra_names(table, columns)}:
        own["extra"] = _objects(extra)
    if strengths := {name: columns[name].round(4) for name in columns if _is_strength(name)}:
        own["strengths"] = _objects(strengths, omit=0)
    # SQLite stores NaN as NULL, and its driver binds it several times as fast as None.
    null = np.nan if is_sqlite else None
    values = {"plant": [plant] * len(period)} | {name: _cells(array, null) for name, array in own.items()}
    # SQLAlchemy's handling of each row would take longer than the database's.
    quote, mark = connection.dialect.identifier_preparer.quote, "?" if is_sqlite else "%s"
    statement = f"INSERT INTO {table.name} ({', '.join(map(quote, values))}) VALUES ({', '.join([mark] * len(values))})"
    connection.exec_driver_sql(statement, list(zip(*values.values(), strict=True)))


@cache
def deletion(table: sa.Table, *, everything: bool) -> sa.Delete:
    """The statement that deletes a ``plant``'s rows: all in any table, or its days or months from the ``first`` on."""
    stale = table.delete().where(table.c.plant == sa.bindparam("plant"))
    return stale if everything else stale.where(period_of(table) >= sa.bindparam("first"))


def _unless_exact(name: str, columns: Columns) -> np.ndarray:
    """A column to store as JSON. The end of a range is left out where it is the value itself, which halves the size."""
    value, _, end = name.rpartition("_")
    if end in ("low", "high") and value in columns:
        return np.where(columns[name] == columns[value], np.nan, columns[name])
    return columns[name]


def range_ends(names: Iterable[str]) -> dict[str, str]:
    """For both ends of the range of each derived column among ``names``, that column."""
    derived = [name for name in names if not name.endswith(("_low", "_high")) and not glossary.lookup(name)]
    return {name + end: name for name in derived for end in ("_low", "_high")}


def with_ranges(columns: Columns, names: Iterable[str]) -> Columns:
    """The columns with the ends of their ranges, which are the value itself where none is given."""
    ends = ((end, columns[name]) for end, name in range_ends(names).items())
    return columns | {end: np.where(np.isnan(given := columns.get(end, value)), value, given) for end, value in ends}


def _cells(array: np.ndarray, null: Any) -> list[Any]:
    if array.dtype.kind == "M":
        array = array.astype(str)
    elif array.dtype.kind == "O" or (array.dtype.kind == "f" and null is None):
        array = np.where(pd.isna(array), null, array)
    cells: list[Any] = array.tolist()
    return cells


def _objects(columns: Columns, omit: float = np.nan) -> np.ndarray:
    """Each row as a JSON object of the values that it has, or None."""
    table = np.column_stack(list(columns.values()))
    kept = ~np.isnan(table) & (table != omit)
    pairs = zip(np.array(list(columns), object)[kept.nonzero()[1]].tolist(), table[kept].tolist(), strict=True)
    objects = (dict(islice(pairs, count)) for count in kept.sum(axis=1).tolist())
    return np.array([orjson.dumps(each).decode() if each else None for each in objects], object)


@cache
def _query(table: sa.Table, names: tuple[str, ...]) -> sa.Select[Any]:
    period = period_of(table)
    span = period.between(sa.bindparam("first"), sa.bindparam("last"))
    return (
        sa.select(*(table.c[name] for name in names))
        .where(table.c.plant == sa.bindparam("plant"), span)
        .order_by(period)
    )


def read_days(
    connection: sa.Connection, plant: str, first: date = date.min, last: date = date.max, names: Sequence[str] = ()
) -> Columns:
    """A plant's stored days: the columns in ``names``, or all but the rules' strengths. Empty numbers are left out."""
    return _read(connection, schema.daily, names, plant=plant, first=first, last=last)


def read_months(
    connection: sa.Connection, plant: str, first: date = date.min, last: date = date.max, names: Sequence[str] = ()
) -> Columns:
    """A plant's stored months, like its days."""
    return _read(connection, schema.monthly, names, plant=plant, first=first.isoformat()[:7], last=last.isoformat()[:7])


def _read(connection: sa.Connection, table: sa.Table, names: Sequence[str], **where: object) -> Columns:
    period = period_of(table).name
    others = (column.name for column in table.c if column.name not in ("plant", "strengths"))
    names = tuple(dict.fromkeys([period, *(names or others)]))
    with connection.execute(_query(table, names), where) as result:
        # The driver's own tuples, each dropped at once: kept by the thousand, they set off the garbage collector.
        every: list[Any] = list(chain.from_iterable(result.cursor))  # type: ignore[arg-type]
    columns: Columns = {}
    for position, name in enumerate(names):
        cells = every[position :: len(names)]
        if name in _JSON:
            columns |= _spread(cells)
        elif name == "date":
            columns[name] = np.array(cells, "datetime64[D]")
        elif isinstance(table.c[name].type, sa.Text):
            columns[name] = np.array(cells, dtype=object)
        elif any(cells) or 0 in cells:
            columns[name] = np.array(cells, dtype=float)
    return _with_every_day(columns) if table is schema.daily else columns


def _with_every_day(columns: Columns) -> Columns:
    """A day whose row someone has deleted is a day on which nothing is known."""
    dates = columns["date"]
    if not len(dates) or dates[-1] - dates[0] < len(dates) * DAY:
        return columns
    every = np.arange(dates[0], dates[-1] + DAY)
    return {name: every if name == "date" else _placed(column, dates, every) for name, column in columns.items()}


def _placed(column: np.ndarray, periods: np.ndarray, every: np.ndarray) -> np.ndarray:
    whole = np.full(len(every), None if column.dtype.kind == "O" else np.nan, column.dtype)
    whole[np.searchsorted(every, periods)] = column
    return whole


def _spread(cells: Sequence[str | None]) -> Columns:
    if not any(cells):
        return {}
    rows = orjson.loads(f"[{','.join(cell or '{}' for cell in cells)}]")
    names = sorted(set().union(*rows))
    columns = {name: np.fromiter(map(dict.get, rows, repeat(name), repeat(np.nan)), float, len(rows)) for name in names}
    return with_ranges(columns, names)
