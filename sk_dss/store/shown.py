"""Daily and monthly results as users get them: the same columns for every plant, span and interface."""

from collections.abc import Iterable, Sequence
from datetime import date
from itertools import chain

import numpy as np
import pandas as pd
import sqlalchemy as sa

from sk_dss.records import Columns
from sk_dss.store import schema
from sk_dss.store.plants import plant_rows
from sk_dss.store.series import extra_names, period_of, periods, range_ends, read_days, read_months, with_ranges


def column_names(table: sa.Table, extra: Iterable[str]) -> list[str]:
    """The columns that users get: the table's own, and then the ``extra`` ones in order of name."""
    names = set(extra)
    return [*(str(column.name) for column in schema.shown_columns(table)), *sorted(names.union(range_ends(names)))]


def stored_names(connection: sa.Connection, table: sa.Table, plants: Sequence[str]) -> list[str]:
    """The columns that users get of these plants. They are the same for any span of days."""
    query, wanted = sa.select(schema.plant.c.id, schema.plant.c[f"{table.name}_extra"]), set(plants)
    found = connection.execute(query.filter_by(id=plants[0]) if len(plants) == 1 else query)
    return column_names(table, chain.from_iterable(extra for plant, extra in found if extra and plant in wanted))


def row_counts(
    connection: sa.Connection, table: sa.Table, plants: Sequence[str], span: tuple[date, date]
) -> dict[str, int]:
    """How many days or months each of these plants has in a ``span``, if it is stored at all."""
    rows = plant_rows(connection)
    return {plant: len(periods(table, rows[plant], span)) for plant in plants if plant in rows}


def read_columns(
    connection: sa.Connection, table: sa.Table, plants: Sequence[str], span: tuple[date, date], names: Sequence[str]
) -> Columns:
    """The plants' days or months with just the columns in ``names``, which are empty where a plant lacks them."""
    read = read_days if table is schema.daily else read_months
    stored = list(dict.fromkeys(name if name in table.c else "extra" for name in names if name != "plant"))
    parts = [_laid_out(table, plant, read(connection, plant, *span, stored), names) for plant in plants or [""]]
    return {name: np.concatenate([part[name] for part in parts]) for name in names}


def _laid_out(table: sa.Table, plant: str, columns: Columns, names: Sequence[str]) -> Columns:
    count = len(columns[period_of(table).name])
    known, empty = columns | {"plant": np.full(count, plant, dtype=object)}, np.full(count, np.nan)
    return {name: known.get(name, empty) for name in names}


def as_table(table: sa.Table, shown: Columns) -> pd.DataFrame:
    """What ``read_columns`` gave, with the types in which users get it."""
    frame = pd.DataFrame(shown, copy=False)
    return frame.astype(schema.frame_types(c for c in table.c if c.name in frame and not isinstance(c.type, sa.Double)))


def read_table(
    connection: sa.Connection,
    table: sa.Table,
    plants: Sequence[str],
    span: tuple[date, date] = (date.min, date.max),
    names: Sequence[str] = (),
) -> pd.DataFrame:
    """The plants' days or months as users get them. Each is read into its place, so that none is held twice."""
    names, counts = names or stored_names(connection, table, plants), row_counts(connection, table, plants, span)
    empty, start = read_columns(connection, table, [], span, names), 0
    whole = {name: np.empty(sum(counts.values()), column.dtype) for name, column in empty.items()}
    for plant in counts:
        columns = read_columns(connection, table, [plant], span, names)
        stop = start + len(columns[names[0]])  # fewer than were counted, if someone has deleted rows
        for name, column in columns.items():
            whole[name][start:stop] = column
        start = stop
    return as_table(table, {name: column[:start] for name, column in whole.items()})


def unstored_table(table: sa.Table, plant: str, columns: Columns) -> pd.DataFrame:
    """What ``read_table`` would give if ``columns`` were stored."""
    extra = extra_names(table, columns)
    return as_table(table, _laid_out(table, plant, with_ranges(columns, extra), column_names(table, extra))).copy()
