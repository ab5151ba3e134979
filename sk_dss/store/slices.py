"""Pages of the daily and monthly results, as plain rows. For a few hundred rows, a frame costs more than the query."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from math import isnan

import sqlalchemy as sa

from sk_dss.records import Columns
from sk_dss.store import series, shown
from sk_dss.store.plants import Row, plant_rows


@dataclass(frozen=True)
class Slice:
    """Some ``rows`` of a table that has ``total`` of them. Each has all ``columns``, with None or NaN for gaps."""

    columns: list[str]
    rows: list[Row]
    total: int


def read_slice(
    connection: sa.Connection, table: sa.Table, chosen: Sequence[str], span: tuple[date, date], offset: int, limit: int
) -> Slice:
    """Up to ``limit`` rows from ``offset`` of the plants' days or months in a ``span``, ordered by plant and time.

    A plant has a row for every period between its first and its last, so the slice is found without counting rows.
    """
    names, rows, total = shown.stored_names(connection, table, chosen), [], 0
    stored = plant_rows(connection, chosen[0] if len(chosen) == 1 else None)
    for plant in filter(stored.get, chosen):
        periods = series.periods(table, stored[plant], span)
        if len(wanted := periods[max(offset - total, 0) : max(offset + limit - total, 0)]):
            rows += _rows(table, shown.read_columns(connection, table, [plant], wanted[[0, -1]].tolist(), names))
        total += len(periods)
    return Slice(names, rows, total)


def _rows(table: sa.Table, columns: Columns) -> list[Row]:
    cells = {name: column.tolist() for name, column in columns.items()}
    for name in (column.name for column in table.c if isinstance(column.type, sa.Integer)):
        cells[name] = [None if isnan(number) else int(number) for number in cells[name]]
    return [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]
