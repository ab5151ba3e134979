"""Daily and monthly results, between arrays and rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from itertools import islice, repeat
from math import nan
from typing import Any, Literal, Self

import numpy as np
import sqlalchemy as sa

from sk_dss import glossary
from sk_dss.chain.results import PlantSummary
from sk_dss.findings import Message
from sk_dss.records import DAY, MONTH, Columns
from sk_dss.serial import from_json, to_json
from sk_dss.store import schema
from sk_dss.store.rows import deletion, for_each

Series = Literal["daily", "monthly"]
TABLES: dict[Series, sa.Table] = {"daily": schema.daily, "monthly": schema.monthly}
PERIOD: dict[Series, str] = {"daily": "date", "monthly": "month"}
"""The column that says which day or month a row is of."""

_ROWS_AT_ONCE = 256  # as Python objects, years of days would not fit into the processor's cache
_JSON = ("extra", "strengths")
_NAMES = {series: frozenset(table.c.keys()) for series, table in TABLES.items()}
_CAST_TO: dict[type, str] = {sa.Double: "float8", sa.Integer: "float8", sa.Text: "text", sa.Date: "date"}


def _is_strength(name: str) -> bool:
    return ": " in name


def periods(series: Series, summary: PlantSummary | None, span: tuple[date, date]) -> np.ndarray:
    """The days or months in a ``span`` that a plant has: all from its first to its last."""
    kind, step = ("datetime64[D]", DAY) if series == "daily" else ("datetime64[M]", MONTH)
    if summary is None:
        return np.array([], kind)
    first, last = np.array([max(span[0], summary.first_day), min(span[1], summary.last_day)], kind)
    return np.arange(first, last + step)


def extra_names(series: Series, columns: Columns) -> list[str]:
    """Those of a plant's columns that are stored in ``extra``, since the table has none of their name."""
    return sorted(name for name in columns.keys() - _NAMES[series] if not _is_strength(name))


def with_reasons_in_words(columns: Columns) -> Columns:
    """The columns as they are stored: with the reason why a day has no grade in words, not as its code."""
    if "not_graded" not in columns:
        return columns
    words = columns["not_graded"].copy()
    for code in set(words) - {None}:
        words[columns["not_graded"] == code] = str(Message(code))
    return columns | {"not_graded": words}


@dataclass(frozen=True)
class NewRows:
    """A plant's days or months from the ``first`` on, as the table's columns with these ``names``.

    The first of those columns are in ``numbers``, a row each, and the rest in ``others``. Two objects pass between
    processes much faster than an array for each column. A column with no value is left out.
    """

    first: date | str
    names: Sequence[str]
    numbers: np.ndarray
    others: Sequence[Sequence[object]]

    @classmethod
    def of(cls, series: Series, columns: Columns) -> Self:
        """What the table has no column for is gathered as JSON."""
        own = {name: array for name, array in with_reasons_in_words(columns).items() if name in _NAMES[series]}
        own[PERIOD[series]] = own[PERIOD[series]].astype(str)
        numbers = {name: array for name, array in own.items() if array.dtype.kind == "f"}
        others = {name: array.tolist() for name, array in own.items() if name not in numbers}
        if extra := {name: _unless_exact(name, columns) for name in extra_names(series, columns)}:
            others["extra"] = _objects(extra)
        if strengths := {name: columns[name].round(4) for name in columns if _is_strength(name)}:
            others["strengths"] = _objects(strengths, omit=0)
        others = {name: cells for name, cells in others.items() if cells.count(None) < len(cells)}
        first = columns[PERIOD[series]].item(0)
        return cls(first, [*numbers, *others], np.array(list(numbers.values())), list(others.values()))


def replace_from(connection: sa.Connection, series: Series, rows: Mapping[str, NewRows], whole: Sequence[str]) -> None:
    """Put each plant's ``rows`` in place of those from their first day or month on.

    The ``whole`` plants keep none of their earlier rows either.
    """
    table, firsts = TABLES[series], [{"plant": plant, "first": own.first} for plant, own in rows.items()]
    for_each(connection, deletion(table), [{"plant": plant} for plant in whole])
    for_each(connection, _deletion_from_first(series), firsts)
    # SQLAlchemy's handling of each row would take longer than the database's.
    insert = _insert_rows if connection.dialect.name == "sqlite" else _insert_arrays
    for plant, own in rows.items():
        insert(connection, table, plant, own)


def _insert_rows(connection: sa.Connection, table: sa.Table, plant: str, rows: NewRows) -> None:
    """For SQLite. It stores NaN as NULL, and its driver binds that several times as fast as None."""
    others = [[nan if cell is None else cell for cell in cells] if None in cells else cells for cells in rows.others]
    statement = f"INSERT INTO {table.name} (plant, {', '.join(rows.names)}) VALUES (?{', ?' * len(rows.names)})"
    for start in range(0, len(others[0]), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        columns = (*rows.numbers[:, part].tolist(), *(cells[part] for cells in others))
        connection.exec_driver_sql(statement, list(zip(repeat(plant), *columns)))


def _insert_arrays(connection: sa.Connection, table: sa.Table, plant: str, rows: NewRows) -> None:
    """For PostgreSQL, which takes each column as one JSON array, and lays them side by side."""
    names, arrays = ", ".join(rows.names), ", ".join(["json_array_elements_text(%s::json)"] * len(rows.names))
    cells = ", ".join(f"{name}::{_CAST_TO[type(table.c[name].type)]}" for name in rows.names)
    given = f"SELECT %s, {cells} FROM ROWS FROM ({arrays}) AS given ({names})"
    texts = (to_json(each).decode() for each in (*rows.numbers, *rows.others))
    connection.exec_driver_sql(f"INSERT INTO {table.name} (plant, {names}) {given}", (plant, *texts))


@cache
def _deletion_from_first(series: Series) -> sa.Delete:
    table = TABLES[series]
    return deletion(table).where(table.c[PERIOD[series]] >= sa.bindparam("first"))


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


def _objects(columns: Columns, omit: float = np.nan) -> list[str | None]:
    """Each row as a JSON object of the values that it has, or None."""
    table = np.column_stack(list(columns.values()))
    kept = ~np.isnan(table) & (table != omit)
    pairs = zip(np.array(list(columns), object)[kept.nonzero()[1]].tolist(), table[kept].tolist(), strict=True)
    objects = (dict(islice(pairs, count)) for count in kept.sum(axis=1).tolist())
    return [to_json(each).decode() if each else None for each in objects]


@cache
def _query(series: Series, names: tuple[str, ...]) -> sa.Select[Any]:
    table = TABLES[series]
    period = table.c[PERIOD[series]]
    # NumPy reads a day from text much faster than from a date.
    columns = [sa.cast(period, sa.Text) if name == period.name else table.c[name] for name in names]
    span = period.between(sa.bindparam("first"), sa.bindparam("last"))
    return sa.select(*columns).where(table.c.plant == sa.bindparam("plant"), span).order_by(period)


def read_days(
    connection: sa.Connection, plant: str, first: date = date.min, last: date = date.max, names: Iterable[str] = ()
) -> Columns:
    """A plant's stored days: the columns in ``names``, or all but the rules' strengths.

    The name "extra" stands for all that the table has no column for. A column of numbers that is empty throughout is
    left out.
    """
    return _with_every_day(_read(connection, "daily", names, plant=plant, first=first, last=last))


def read_months(
    connection: sa.Connection, plant: str, first: date = date.min, last: date = date.max, names: Iterable[str] = ()
) -> Columns:
    """A plant's stored months, like its days."""
    return _read(connection, "monthly", names, plant=plant, first=first.isoformat()[:7], last=last.isoformat()[:7])


def _read(connection: sa.Connection, series: Series, names: Iterable[str], **where: object) -> Columns:
    table, names = TABLES[series], list(names)
    wanted = [name if name in _NAMES[series] else "extra" for name in names]
    wanted = wanted or [column.name for column in table.c if column.name not in ("plant", "strengths")]
    selected = tuple(dict.fromkeys([PERIOD[series], *wanted]))
    rows = connection.execute(_query(series, selected), where).all()
    by_column = list(zip(*rows, strict=True)) or [()] * len(selected)
    columns: Columns = {}
    for name, cells in zip(selected, by_column, strict=True):
        if name in _JSON:
            columns |= _spread(cells, () if name in names else names)
        elif name == "date":
            columns[name] = np.array(cells, "datetime64[D]")
        elif isinstance(table.c[name].type, sa.Text):
            columns[name] = np.array(cells, dtype=object)
        elif cells.count(None) < len(cells):
            columns[name] = np.array(cells, dtype=float)
    return columns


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


def _spread(cells: Sequence[str | None], wanted: Sequence[str]) -> Columns:
    """JSON objects as a column for each key, or for those that are ``wanted``, with the ends of their ranges."""
    text, stems = ",".join(cell or "{}" for cell in cells), set(map(_without_end, wanted))
    if stems and not any(stem in text for stem in stems):  # searching is far quicker than parsing
        return {}
    rows: list[dict[str, float]] = from_json(f"[{text}]")
    names = sorted(name for name in set().union(*rows) if not stems or _without_end(name) in stems)
    columns = {name: np.array([row.get(name, np.nan) for row in rows], float) for name in names}
    return with_ranges(columns, names)


def _without_end(name: str) -> str:
    return name.removesuffix("_low").removesuffix("_high")
