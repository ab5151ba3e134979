"""What a run knows of a plant before it, and what it writes of the plant after."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cache
from typing import Any

import sqlalchemy as sa

from sk_dss.config.sources import Confirmation
from sk_dss.findings import Finding
from sk_dss.records import Bill, Columns, Delivery, Entry, Revision, SourceState, Suspect
from sk_dss.store import deliveries, schema, series

Row = dict[str, Any]

# Statements that a run needs for every plant are built once: building one takes longer than executing it.
_PLANT, _MODEL = sa.bindparam("plant", type_=sa.Text), schema.model.c
_UPDATE = schema.plant.update().where(schema.plant.c.id == _PLANT)
_STATE = sa.select(
    schema.plant,
    sa.select(_MODEL.data).where(_MODEL.plant == _PLANT, _MODEL.version == schema.plant.c.model).label("active"),
    sa.select(sa.func.max(_MODEL.version)).where(_MODEL.plant == _PLANT).label("last_version"),
).where(schema.plant.c.id == _PLANT)
_FORGET_SOURCE = schema.source.delete().filter_by(plant=_PLANT, key=sa.bindparam("key"))
_UPDATE_ALERT = schema.alert.update().filter_by(id=sa.bindparam("alert"))
_inserting = cache(sa.insert)


@dataclass(frozen=True)
class PlantState:
    """A plant as it is stored: its row of ``plant``, its sources, its active model, and what operators entered."""

    row: Row
    sources: Mapping[str, SourceState] = field(default_factory=dict)
    model: bytes | None = None
    last_version: int = 0
    entries: Sequence[Entry] = ()
    confirmations: Sequence[Confirmation] = ()
    applications: Sequence[tuple[str, date]] = ()
    alerts: Sequence[Row] = ()
    findings: Sequence[Row] = ()


@dataclass(frozen=True)
class PlantUpdate:
    """What a run changes for a plant. Rows are by their tables' column names.

    ``daily`` and ``monthly`` replace what is stored from their first row on, or all of it if ``everything``.
    ``corrected`` says that the plant's past records have changed.
    """

    row: Row
    sources: Sequence[SourceState]
    deliveries: Sequence[Delivery]
    revisions: Sequence[Revision]
    model: Row | None
    daily: Columns
    monthly: Columns
    everything: bool
    corrected: bool
    bills: Sequence[Bill]
    suspects: Sequence[Suspect]
    findings: Sequence[Finding]
    scenarios: Sequence[Row]
    alerts: Sequence[Row]
    applications: Sequence[Row]


def rows_of(connection: sa.Connection, table: sa.Table, plant: str | None = None) -> list[Row]:
    """A table's rows for one plant or for all, in the order of their key."""
    found = connection.execute(_rows_query(table, plant is not None), {"plant": plant})
    names = list(found.keys())
    return [dict(zip(names, row, strict=True)) for row in found]


@cache
def _rows_query(table: sa.Table, of_plant: bool) -> sa.Select[Any]:
    query = table.select().order_by(*table.primary_key)
    return query.where(table.c.plant == _PLANT) if of_plant else query


def plant_rows(connection: sa.Connection, plant: str | None = None) -> dict[str, Row]:
    """The rows of ``plant`` by id, for one plant or for all, without their long lists."""
    lists = ("digests", "learnt_from", "daily_extra", "monthly_extra")
    query = sa.select(*(column for column in schema.plant.c if column.name not in lists)).order_by(schema.plant.c.id)
    found = connection.execute(query if plant is None else query.where(schema.plant.c.id == plant))
    return {row["id"]: dict(row) for row in found.mappings()}


def set_fields(connection: sa.Connection, plant: str, fields: Row) -> None:
    """Change some columns of a plant's row."""
    connection.execute(_UPDATE, fields | {"plant": plant})


def read_state(connection: sa.Connection, plant: str) -> PlantState:
    """All that is needed to assess a plant again."""
    found = connection.execute(_STATE, {"plant": plant}).first()
    if found is None:
        return PlantState({column.name: None for column in schema.plant.c})
    *row, model, last_version = found
    sources = rows_of(connection, schema.source, plant)
    return PlantState(
        dict(zip(schema.plant.c.keys(), row, strict=True)),
        {each["key"]: SourceState(each["key"], each["fingerprint"], each["data"], each["details"]) for each in sources},
        model,
        last_version or 0,
        [
            Entry(each["day"], each["variable"], each["value"], each["below_limit"], each["confirmed"])
            for each in rows_of(connection, schema.entry, plant)
        ],
        [
            Confirmation(start=each["first_day"], until=each["last_day"], variables=(each["variable"],))
            for each in rows_of(connection, schema.confirmation, plant)
        ],
        [(each["solution"], each["applied"]) for each in rows_of(connection, schema.application, plant)],
        rows_of(connection, schema.alert, plant),
        rows_of(connection, schema.finding, plant),
    )


def read_bills(connection: sa.Connection, plant: str | None = None) -> dict[str, list[Bill]]:
    """The bills of each plant that has any."""
    bills: dict[str, list[Bill]] = {}
    for row in rows_of(connection, schema.bill, plant):
        bills.setdefault(row["plant"], []).append(
            Bill(row["variable"], row["first_day"], row["last_day"], row["value"], row["origin"])
        )
    return bills


def read_suspects(connection: sa.Connection, plant: str) -> list[Suspect]:
    """What the plant's last run set aside."""
    return [as_suspect(row) for row in rows_of(connection, schema.suspect, plant)]


def as_suspect(row: Row) -> Suspect:
    """A row of the table ``suspect``."""
    values = {date.fromisoformat(day): value for day, value in row["values"].items()}
    return Suspect(row["variable"], row["reason"], row["first_day"], row["last_day"], row["usual"], values)


def write_sources(connection: sa.Connection, plant: str, states: Sequence[SourceState]) -> None:
    """Store these sources' states, in place of those that they had."""
    for state in states:
        connection.execute(_FORGET_SOURCE, {"plant": plant, "key": state.key})
    _insert(connection, schema.source, [vars(state) for state in states], plant=plant)


def write_update(connection: sa.Connection, plant: str, update: PlantUpdate, now: datetime) -> None:
    """Store all of a plant's update."""
    extras = {
        "daily_extra": series.extra_names(schema.daily, update.daily),
        "monthly_extra": series.extra_names(schema.monthly, update.monthly),
    }
    set_fields(connection, plant, update.row | extras | ({"corrected": True} if update.corrected else {}))
    write_sources(connection, plant, update.sources)
    deliveries.write_deliveries(connection, plant, update.deliveries, update.revisions, now)
    _insert(connection, schema.model, [update.model] if update.model else [], plant=plant, trained=now)
    series.replace_from(connection, schema.daily, plant, update.daily, everything=update.everything)
    series.replace_from(connection, schema.monthly, plant, update.monthly, everything=update.everything)
    for table, rows in (
        (schema.bill, [_dated(bill) for bill in update.bills]),
        (schema.suspect, [_suspect_row(suspect) for suspect in update.suspects]),
        (schema.finding, [_dated(finding) for finding in update.findings]),
        (schema.scenario, update.scenarios),
    ):
        stored = rows_of(connection, table, plant)
        if len(stored) != len(rows) or any(old | new != old for old, new in zip(stored, rows, strict=True)):
            connection.execute(series.deletion(table, everything=True), {"plant": plant})
            _insert(connection, table, rows, plant=plant)
    _write_alerts(connection, plant, update.alerts)
    for row in update.applications:
        applied = schema.application.update().filter_by(plant=plant, solution=row["solution"], applied=row["applied"])
        connection.execute(applied, row)


def _suspect_row(suspect: Suspect) -> Row:
    return _dated(suspect) | {"values": {day.isoformat(): value for day, value in suspect.values.items()}}


def _dated(item: Bill | Finding | Suspect) -> Row:
    row = dict(vars(item))
    if isinstance(item, Finding):
        del row["values"]
        row["message"] = item.message
    row["first_day"], row["last_day"] = row.pop("start"), row.pop("end")
    return row


def _insert(connection: sa.Connection, table: sa.Table, rows: Sequence[Row], **shared: object) -> None:
    if rows:
        connection.execute(_inserting(table), [row | shared for row in rows])


def _write_alerts(connection: sa.Connection, plant: str, alerts: Sequence[Row]) -> None:
    """An alert keeps its id and acknowledgement even if corrected records move its dates, as long as it overlaps."""
    stored = rows_of(connection, schema.alert, plant)
    for alert in alerts:
        ends = alert["closed"] or date.max
        same = next(
            (old for old in stored if old["opened"] <= ends and alert["opened"] <= (old["closed"] or date.max)), None
        )
        if same is None:
            _insert(connection, schema.alert, [alert], plant=plant)
            continue
        stored.remove(same)
        if same | alert != same:
            connection.execute(_UPDATE_ALERT, alert | {"alert": same["id"]})
    for old in stored:
        connection.execute(schema.alert.delete().filter_by(id=old["id"]))
