"""What is on record of each plant as a whole, and what a run needs of that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from sk_dss.advice.balance import StageEnergy
from sk_dss.chain.models import ModelState
from sk_dss.chain.provenance import LearntFrom
from sk_dss.chain.results import Checkpoint, PlantSummary
from sk_dss.kpi.ranged import Ranged
from sk_dss.records import Entered, SourceState, Verdicts
from sk_dss.store import entries, items, models, schema
from sk_dss.store.rows import (
    PLANT,
    PLANTS,
    Only,
    Row,
    by_plant,
    chosen,
    for_each,
    insert,
    message_or_none,
)

_plant, _model = schema.plant.c, schema.model.c
_LONG_COLUMNS = ("digests", "learnt_from", "verdicts", "daily_extra", "monthly_extra")
_PLANTS = sa.select(*(column for column in _plant if column.name not in _LONG_COLUMNS)).order_by(_plant.id)
_UPDATE = schema.plant.update().where(_plant.id == PLANT)
_OWN_MODEL = _model.plant == _plant.id
_STATES = sa.select(*_plant["id", "error", "last_day", "settings_key", "entries_key"]).where(_plant.id.in_(PLANTS))
_CHECKPOINTS = sa.select(
    *(column for column in _plant if not column.name.endswith("_extra")),
    sa.select(_model.data).where(_OWN_MODEL, _model.version == _plant.model).label("model_data"),
    sa.select(sa.func.max(_model.version)).where(_OWN_MODEL).label("last_version"),
).where(_plant.id.in_(PLANTS), _plant.last_day.is_not(None))
_FORGET_SOURCE = schema.source.delete().filter_by(plant=PLANT, key=sa.bindparam("key"))


@dataclass(frozen=True)
class StoredPlant:
    """A plant on record. It has no ``summary`` until it has been assessed, and an ``error`` if its last run failed.

    ``added`` is the time that its definition stated. ``settings_key`` and ``entries_key`` are hashes of what its
    results were made from, in the ``run`` with that id.
    """

    id: str
    name: str | None = None
    error: str | None = None
    added: datetime | None = None
    is_removed: bool = False
    summary: PlantSummary | None = None
    settings_key: str | None = None
    entries_key: str | None = None
    run: int | None = None


@dataclass(frozen=True)
class PlantState:
    """What tells a run whether a plant has work, and what to fetch. The fields are as in ``StoredPlant``."""

    sources: Mapping[str, SourceState]
    entered: Entered
    is_assessed: bool = False
    error: str | None = None
    settings_key: str | None = None
    entries_key: str | None = None


def read_plants(connection: sa.Connection, only: Only = None) -> dict[str, StoredPlant]:
    """The plants on record by id, all or ``only`` some."""
    found = connection.execute(_PLANTS if only is None else _PLANTS.where(_plant.id.in_(PLANTS)), chosen(only))
    return {row["id"]: _stored_plant(row) for row in found.mappings()}


def read_summary(connection: sa.Connection, plant: str) -> PlantSummary | None:
    """A plant's summary, if it has been assessed."""
    return read_plants(connection, plant).get(plant, StoredPlant(plant)).summary


def read_sources(connection: sa.Connection, plant: str) -> dict[str, SourceState]:
    """All that each of a plant's sources has delivered, by its key."""
    return {state.key: state for state in by_plant(connection, schema.source, plant, _source)[plant]}


def read_states(connection: sa.Connection, plants: Sequence[str]) -> dict[str, PlantState]:
    """The states of a batch of plants, by id. One that is not on record has an empty state."""
    rows = {row.id: row for row in connection.execute(_STATES, chosen(plants))}
    sources = by_plant(connection, schema.source, plants, _source)
    entered, states = entries.read_all_entered(connection, plants), {}
    for plant in plants:
        row = rows.get(plant)
        known = (row.last_day is not None, row.error, row.settings_key, row.entries_key) if row else ()
        states[plant] = PlantState({each.key: each for each in sources[plant]}, entered[plant], *known)
    return states


def read_checkpoints(connection: sa.Connection, plants: Sequence[str]) -> dict[str, Checkpoint]:
    """What the last results left for the next, by id, for those of these plants that have been assessed."""
    alerts, findings = items.read_alerts(connection, plants), items.read_findings(connection, plants)
    checkpoints = {}
    for row in connection.execute(_CHECKPOINTS, chosen(plants)).mappings():
        plant, summary = row["id"], _summary(row)
        verdicts = {name: Verdicts(**each) for name, each in (row["verdicts"] or {}).items()}
        model = _model_state(row, summary)
        checkpoints[plant] = Checkpoint(summary, model, row["digests"], alerts[plant], findings[plant], verdicts)
    return checkpoints


def write_sources(connection: sa.Connection, states: Mapping[str, Sequence[SourceState]]) -> None:
    """Store the states of some plants' sources, in place of those that they had."""
    rows = [vars(state) | {"plant": plant} for plant, own in states.items() for state in own]
    for_each(connection, _FORGET_SOURCE, [{"plant": row["plant"], "key": row["key"]} for row in rows])
    insert(connection, schema.source, rows)


def write_error(connection: sa.Connection, plant: str, error: str) -> None:
    """Record why a plant could not be assessed."""
    write_cells(connection, {plant: {"error": error.replace("\0", "")}})


def mark_corrected(connection: sa.Connection, plant: str) -> None:
    """Record that a plant's stored records have been changed, so that its next run assesses it."""
    write_cells(connection, {plant: {"entries_key": None, "corrected": True}})


def write_cells(connection: sa.Connection, cells: Mapping[str, Row]) -> None:
    """Set the same columns in the rows of some plants."""
    for_each(connection, _UPDATE, [own | {"plant": plant} for plant, own in cells.items()])


def _source(row: Row) -> SourceState:
    return SourceState(row["key"], row["fingerprint"], row["data"], row["details"])


def _model_state(row: sa.RowMapping, summary: PlantSummary) -> ModelState:
    return ModelState(
        version=row["model"],
        data=row["model_data"],
        basis=summary.basis,
        last_version=row["last_version"] or 0,
        is_pinned=row["model_pinned"],
        checked=row["model_checked"],
        learnt_from=LearntFrom(**row["learnt_from"]) if row["learnt_from"] else None,
    )


def _stored_plant(row: sa.RowMapping) -> StoredPlant:
    return StoredPlant(
        id=row["id"],
        name=row["name"],
        error=row["error"],
        added=row["added"],
        is_removed=row["removed"],
        summary=_summary(row) if row["last_day"] else None,
        settings_key=row["settings_key"],
        entries_key=row["entries_key"],
        run=row["updated_run"],
    )


def _summary(row: sa.RowMapping) -> PlantSummary:
    return PlantSummary(
        first_day=row["first_day"],
        last_day=row["last_day"],
        last_energy_day=row["last_energy_day"],
        basis=models.as_basis(row["basis"]),
        guessed=tuple(row["guessed"] or ()),
        derived=tuple(row["derived"] or ()),
        variables=tuple(row["variables"] or ()),
        model=row["model"],
        model_status=row["model_status"],
        compliance=row["compliance"],
        compliance_summary=message_or_none(row, "compliance_summary"),
        treats_too_little=bool(row["treats_too_little"]),
        legal_pe=row["legal_pe"],
        detectable_step=row["detectable_step"],
        balance=tuple(map(_stage, row["balance"] or ())),
    )


def _stage(stored: Row) -> StageEnergy:
    oxygen = stored["oxygen_kg_d"] and Ranged(*stored["oxygen_kg_d"])
    return StageEnergy(stored["stage"], Ranged(*stored["expected"]), stored["metered"], tuple(stored["meters"]), oxygen)
