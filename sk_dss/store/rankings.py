"""The rankings that runs reported, and the fleet's frozen benchmark."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import pandas as pd
import sqlalchemy as sa

from sk_dss.records import as_rows
from sk_dss.store import schema

COLUMNS = [column for column in schema.ranking.c if column.name not in ("run", "window_days")]
_TYPES = schema.frame_types(COLUMNS)


def as_ranking(table: pd.DataFrame) -> pd.DataFrame:
    """A ranking with the stored columns and types, so that a fresh and a stored one look alike."""
    return table.reindex(columns=list(_TYPES)).astype(_TYPES)


def reported_run(connection: sa.Connection, window: int, on: date = date.max) -> int | None:
    """The run whose ranking over ``window`` days stood at the end of the day ``on``."""
    runs, ranking = schema.run.c, schema.ranking.c
    has_ranking = sa.exists().where(ranking.run == runs.id, ranking.window_days == window)
    latest = sa.select(runs.id).where(runs.day <= on, has_ranking).order_by(runs.id.desc()).limit(1)
    run: int | None = connection.scalar(latest)
    return run


def read_ranking(connection: sa.Connection, window: int, on: date = date.max) -> pd.DataFrame | None:
    """The ranking that stood at the end of the day ``on``, in order; None if there was none."""
    if not (rows := _reported(connection, window, on)):
        return None
    columns = zip(_TYPES.items(), zip(*rows, strict=True), strict=True)
    return pd.DataFrame({name: pd.Series(cells, dtype=kind).array for (name, kind), cells in columns}, copy=False)


def write_ranking(connection: sa.Connection, run: int, window: int, table: pd.DataFrame) -> None:
    """Store a ranking, unless it is the one that stands already."""
    rows = as_rows(table)
    if rows and [tuple(row.values()) for row in rows] != _reported(connection, window):
        connection.execute(schema.ranking.insert(), [row | {"run": run, "window_days": window} for row in rows])


def _reported(connection: sa.Connection, window: int, on: date = date.max) -> Sequence[sa.Row[Any]]:
    ranking = schema.ranking.c
    query = sa.select(*COLUMNS).filter_by(run=reported_run(connection, window, on), window_days=window)
    return connection.execute(query.order_by(ranking.rank.is_(None), ranking.rank, ranking.plant)).all()


def read_fleet_benchmark(connection: sa.Connection) -> dict[str, Any] | None:
    """The fleet's quartiles as last frozen."""
    frozen = schema.fleet_benchmark.c
    latest: dict[str, Any] | None = connection.scalar(sa.select(frozen.benchmark).order_by(frozen.run.desc()).limit(1))
    return latest


def is_fleet_benchmark_outdated(connection: sa.Connection) -> bool:
    """Whether any plant's past has been corrected since the fleet's quartiles were frozen."""
    return bool(connection.scalar(sa.select(sa.exists().where(schema.plant.c.corrected))))


def write_fleet_benchmark(connection: sa.Connection, run: int, benchmark: dict[str, Any]) -> None:
    """Freeze the fleet's quartiles."""
    connection.execute(schema.plant.update().values(corrected=False))
    connection.execute(schema.fleet_benchmark.insert(), {"run": run, "benchmark": benchmark})
