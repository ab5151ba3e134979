"""The rankings that runs reported, and the fleet's frozen benchmark."""

from datetime import date
from typing import Any

import sqlalchemy as sa

from sk_dss.chain.standings import COLUMNS, Standing
from sk_dss.config.rules import Benchmark
from sk_dss.store import schema
from sk_dss.store.rows import Row, insert, message_cells, message_or_none
from sk_dss.store.runs import COMPLETED

_MESSAGES = ("reason", "target_basis")
_ROWS_AT_ONCE = 1000
_ranking, _run = schema.ranking.c, schema.run.c


def reported_run(connection: sa.Connection, window: int, on: date = date.max) -> int | None:
    """The run whose ranking over ``window`` days stood at the end of the day ``on``."""
    has_ranking = sa.exists().where(_ranking.run == _run.id, _ranking.window_days == window)
    latest = sa.select(_run.id).where(_run.day <= on, has_ranking).order_by(_run.id.desc()).limit(1)
    run: int | None = connection.scalar(latest)
    return run


def was_reported_on(connection: sa.Connection, day: date) -> bool:
    """Whether a run on that day reported a ranking, be it new or the one that stood."""
    return bool(connection.scalar(sa.select(sa.exists().where(_run.day == day, _run.status.in_(COMPLETED)))))


def last_reporting_run(connection: sa.Connection) -> int | None:
    """The last run that reported any new ranking."""
    run: int | None = connection.scalar(sa.select(sa.func.max(_ranking.run)))
    return run


def read_ranking(connection: sa.Connection, window: int, on: date = date.max) -> list[Standing]:
    """The ranking that stood at the end of the day ``on``, in order; empty if there was none."""
    return list(map(_standing, connection.execute(_in_order(connection, window, on)).mappings()))


def read_ranks(connection: sa.Connection, window: int, on: date) -> dict[str | None, int | None]:
    """Of that ranking, only each plant's rank."""
    query = _in_order(connection, window, on).with_only_columns(_ranking.plant, _ranking.rank)
    return {row.plant: row.rank for row in connection.execute(query)}


def _in_order(connection: sa.Connection, window: int, on: date = date.max) -> sa.Select[Any]:
    query = schema.ranking.select().filter_by(run=reported_run(connection, window, on), window_days=window)
    return query.order_by(_ranking.rank.is_(None), _ranking.rank, _ranking.plant)


def write_ranking(connection: sa.Connection, run: int, window: int, standings: list[Standing]) -> None:
    """Store a ranking, unless it is the one that stands already. On a new day, even its first row differs."""
    first = connection.execute(_in_order(connection, window).limit(1)).mappings()
    if standings[:1] == list(map(_standing, first)) and standings == read_ranking(connection, window):
        return
    for start in range(0, len(standings), _ROWS_AT_ONCE):
        rows = list(map(_row, standings[start : start + _ROWS_AT_ONCE]))
        insert(connection, schema.ranking, rows, run=run, window_days=window)


def _row(each: Standing) -> Row:
    return vars(each) | message_cells("reason", each.reason) | message_cells("target_basis", each.target_basis)


def _standing(row: sa.RowMapping) -> Standing:
    cells: Row = {name: message_or_none(row, name) if name in _MESSAGES else row[name] for name in COLUMNS}
    return Standing(**cells)


def read_fleet_benchmark(connection: sa.Connection) -> Benchmark | None:
    """The fleet's quartiles as last frozen."""
    frozen = schema.fleet_benchmark.c
    latest = connection.scalar(sa.select(frozen.benchmark).order_by(frozen.run.desc()).limit(1))
    return Benchmark.model_validate(latest) if latest else None


def is_fleet_benchmark_outdated(connection: sa.Connection) -> bool:
    """Whether any plant's past, or the peers, have changed since the fleet's quartiles were frozen."""
    return bool(connection.scalar(sa.select(sa.exists().where(schema.plant.c.corrected))))


def write_fleet_benchmark(connection: sa.Connection, run: int, benchmark: Benchmark | None) -> None:
    """Freeze the fleet's quartiles, or with None go back to the published benchmark."""
    connection.execute(schema.plant.update().values(corrected=False))
    insert(
        connection, schema.fleet_benchmark, [{"benchmark": benchmark and benchmark.model_dump(mode="json")}], run=run
    )
