"""Daily and monthly results as users get them: the same columns for every plant, span and interface."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import chain
from math import isnan

import numpy as np
import pandas as pd
import sqlalchemy as sa

from sk_dss.records import Columns
from sk_dss.store import few_or_all, schema
from sk_dss.store.plants import read_plants
from sk_dss.store.series import (
    PERIOD,
    TABLES,
    Series,
    extra_names,
    periods,
    range_ends,
    read_days,
    read_months,
    with_ranges,
    with_reasons_in_words,
)

Span = tuple[date, date]


@dataclass(frozen=True)
class Slice:
    """Some rows of a table that has ``total`` of them, as a list of cells for each column. A gap is None or NaN.

    For a few hundred rows, a frame would cost more than the query.
    """

    cells: dict[str, list[object]]
    total: int


def column_names(series: Series, extra: Iterable[str] = ()) -> list[str]:
    """The columns that users get: the table's own, and then the ``extra`` ones in order of name."""
    own, names = (str(column.name) for column in schema.shown_columns(TABLES[series])), set(extra)
    return [*own, *sorted(names.union(range_ends(names)))]


def stored_names(connection: sa.Connection, series: Series, plants: Sequence[str]) -> list[str]:
    """The columns that users get of these plants. They are the same for any span of days."""
    query, wanted = sa.select(schema.plant.c.id, schema.plant.c[f"{series}_extra"]), set(plants)
    found = connection.execute(query.filter_by(id=plants[0]) if len(plants) == 1 else query)
    return column_names(series, chain.from_iterable(extra for plant, extra in found if extra and plant in wanted))


def stored_periods(
    connection: sa.Connection, series: Series, plants: Sequence[str], span: Span
) -> dict[str, np.ndarray]:
    """The days or months that each of these plants has in a ``span``, if it is stored at all."""
    stored = read_plants(connection, few_or_all(plants))
    return {plant: periods(series, stored[plant].summary, span) for plant in plants if plant in stored}


def read_columns(
    connection: sa.Connection, series: Series, plants: Sequence[str], span: Span, names: Sequence[str]
) -> Columns:
    """The plants' days or months with just the columns in ``names``, which are empty where a plant lacks them."""
    read, stored = read_days if series == "daily" else read_months, [name for name in names if name != "plant"]
    parts = [_laid_out(series, plant, read(connection, plant, *span, stored), names) for plant in plants or [""]]
    return {name: np.concatenate([part[name] for part in parts]) for name in names}


def _laid_out(series: Series, plant: str, columns: Columns, names: Sequence[str]) -> Columns:
    count = len(columns[PERIOD[series]])
    known, empty = columns | {"plant": np.full(count, plant, dtype=object)}, np.full(count, np.nan)
    return {name: known.get(name, empty) for name in names}


def as_table(series: Series, shown: Columns) -> pd.DataFrame:
    """What ``read_columns`` gave, with the types in which users get it."""
    frame = pd.DataFrame(shown, copy=False)
    typed = (column for column in TABLES[series].c if column.name in frame and not isinstance(column.type, sa.Double))
    return frame.astype(schema.frame_types(typed))


def read_table(
    connection: sa.Connection,
    series: Series,
    plants: Sequence[str],
    span: Span = (date.min, date.max),
    names: Sequence[str] = (),
) -> pd.DataFrame:
    """The plants' days or months as users get them. Each is read into its place, so that none is held twice."""
    names, stored = names or stored_names(connection, series, plants), stored_periods(connection, series, plants, span)
    empty, start = read_columns(connection, series, [], span, names), 0
    whole = {name: np.empty(sum(map(len, stored.values())), column.dtype) for name, column in empty.items()}
    for plant in stored:
        columns = read_columns(connection, series, [plant], span, names)
        stop = start + len(columns[names[0]])  # fewer than were counted, if someone has deleted rows
        for name, column in columns.items():
            whole[name][start:stop] = column
        start = stop
    return as_table(series, {name: column[:start] for name, column in whole.items()})


def read_slice(
    connection: sa.Connection, series: Series, plants: Sequence[str], span: Span, offset: int, limit: int
) -> Slice:
    """Up to ``limit`` rows from ``offset`` of the plants' days or months in a ``span``, ordered by plant and time.

    A plant has a row for every period between its first and its last, so the slice is found without counting rows.
    """
    names, total = stored_names(connection, series, plants), 0
    cells: dict[str, list[object]] = {name: [] for name in names}
    whole_numbers = [column.name for column in TABLES[series].c if isinstance(column.type, sa.Integer)]
    for plant, own in stored_periods(connection, series, plants, span).items():
        if len(wanted := own[max(offset - total, 0) : max(offset + limit - total, 0)]):
            for name, column in read_columns(connection, series, [plant], wanted[[0, -1]].tolist(), names).items():
                cells[name] += _whole(column) if name in whole_numbers else column.tolist()
        total += len(own)
    return Slice(cells, total)


def _whole(numbers: np.ndarray) -> list[int | None]:
    return [None if isnan(number) else int(number) for number in numbers.tolist()]


def unstored_table(series: Series, plant: str, columns: Columns) -> pd.DataFrame:
    """What ``read_table`` would give if ``columns`` were stored."""
    extra = extra_names(series, columns)
    laid_out = _laid_out(series, plant, with_ranges(with_reasons_in_words(columns), extra), column_names(series, extra))
    return as_table(series, laid_out).copy()
