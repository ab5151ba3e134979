"""What a run knows of a plant before it, and what it writes of the plant after."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from sk_dss.advice.balance import StageEnergy
from sk_dss.chain.models import ModelState
from sk_dss.chain.provenance import LearntFrom
from sk_dss.chain.results import Checkpoint, PlantResult, PlantSummary
from sk_dss.kpi.ranged import Ranged
from sk_dss.records import Delivery, Entered, Revision, SourceState, Verdicts
from sk_dss.store import actions, deliveries, entries, items, models, schema, series
from sk_dss.store.rows import (
    PLANT,
    PLANTS,
    Only,
    Row,
    by_plant,
    chosen,
    for_each,
    insert,
    message_cells,
    message_or_none,
)

_plant, _model = schema.plant.c, schema.model.c
_LONG_COLUMNS = ("digests", "learnt_from", "verdicts", "daily_extra", "monthly_extra")
_PLANTS = sa.select(*(column for column in _plant if column.name not in _LONG_COLUMNS)).order_by(_plant.id)
_UPDATE = schema.plant.update().where(_plant.id == PLANT)
_OWN_MODEL = _model.plant == _plant.id
_STATES = sa.select(
    *(column for column in _plant if not column.name.endswith("_extra")),
    sa.select(_model.data).where(_OWN_MODEL, _model.version == _plant.model).label("model_data"),
    sa.select(sa.func.max(_model.version)).where(_OWN_MODEL).label("last_version"),
).where(_plant.id.in_(PLANTS))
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
    """All that is needed to assess a plant again."""

    stored: StoredPlant
    sources: Mapping[str, SourceState]
    entered: Entered
    checkpoint: Checkpoint | None


@dataclass(frozen=True)
class PlantUpdate:
    """What a run changes for a plant: its ``result``, the hashes of what that was made from, and what was delivered.

    On most days the findings and the alerts are those that are stored, and need not be written again.
    """

    result: PlantResult
    settings_key: str
    entries_key: str
    sources: Sequence[SourceState]
    deliveries: Sequence[Delivery]
    revisions: Sequence[Revision]
    has_same_findings: bool = False
    has_same_alerts: bool = False

    @property
    def plant(self) -> str:
        return self.result.plant.id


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


def read_state(connection: sa.Connection, plant: str) -> PlantState:
    """The state of a plant, which is empty if it is not on record."""
    return read_states(connection, [plant])[plant]


def read_states(connection: sa.Connection, plants: Sequence[str]) -> dict[str, PlantState]:
    """The same for a batch of plants, by id. It takes no more queries than one plant does."""
    rows = {row["id"]: row for row in connection.execute(_STATES, chosen(plants)).mappings()}
    alerts, findings = items.read_alerts(connection, plants), items.read_findings(connection, plants)
    sources = by_plant(connection, schema.source, plants, _source)
    entered, states = entries.read_all_entered(connection, plants), {}
    for plant in plants:
        stored, checkpoint = _stored_plant(rows[plant]) if plant in rows else StoredPlant(plant), None
        if stored.summary:
            row, model = rows[plant], _model_state(rows[plant], stored.summary)
            verdicts = {name: Verdicts(**each) for name, each in (row["verdicts"] or {}).items()}
            checkpoint = Checkpoint(stored.summary, model, row["digests"], alerts[plant], findings[plant], verdicts)
        states[plant] = PlantState(stored, {each.key: each for each in sources[plant]}, entered[plant], checkpoint)
    return states


def write_updates(connection: sa.Connection, updates: Sequence[PlantUpdate], run: int, now: datetime) -> None:
    """Store all of the updates of a batch of plants."""
    results = {each.plant: each.result for each in updates}
    for_each(connection, _UPDATE, [_plant_row(each) | {"updated_run": run} for each in updates])
    corrected = [{"plant": plant, "corrected": True} for plant, result in results.items() if result.is_corrected]
    for_each(connection, _UPDATE, corrected)
    _replace_sources(connection, [vars(state) | {"plant": each.plant} for each in updates for state in each.sources])
    for each in updates:
        deliveries.write_deliveries(connection, each.plant, each.deliveries, each.revisions, now)
        if trained := each.result.trained:
            models.add_version(connection, each.plant, trained, each.result.model_state.data, now)
    whole = [plant for plant, result in results.items() if result.is_whole]
    series.replace_from(connection, "daily", {plant: result.days for plant, result in results.items()}, whole)
    series.replace_from(connection, "monthly", {plant: result.months for plant, result in results.items()}, whole)
    items.write_items(connection, results)
    items.write_findings(
        connection, {each.plant: each.result.findings for each in updates if not each.has_same_findings}
    )
    items.write_alerts(connection, {each.plant: each.result.alerts for each in updates if not each.has_same_alerts})
    actions.write_faults(connection, {plant: (each.losses, each.summary.last_day) for plant, each in results.items()})


def write_sources(connection: sa.Connection, plant: str, states: Sequence[SourceState]) -> None:
    """Store these sources' states, in place of those that they had."""
    _replace_sources(connection, [vars(state) | {"plant": plant} for state in states])


def _replace_sources(connection: sa.Connection, rows: Sequence[Row]) -> None:
    for_each(connection, _FORGET_SOURCE, [{"plant": row["plant"], "key": row["key"]} for row in rows])
    insert(connection, schema.source, rows)


def write_error(connection: sa.Connection, plant: str, error: str) -> None:
    """Record why a plant could not be assessed."""
    _set(connection, plant, {"error": error.replace("\0", "")})


def mark_corrected(connection: sa.Connection, plant: str) -> None:
    """Record that a plant's stored records have been changed, so that its next run assesses it."""
    _set(connection, plant, {"entries_key": None, "corrected": True})


def _set(connection: sa.Connection, plant: str, cells: Row) -> None:
    connection.execute(_UPDATE, cells | {"plant": plant})


def _plant_row(update: PlantUpdate) -> Row:
    result = update.result
    summary, model = result.summary, result.model_state
    row = vars(summary) | message_cells("compliance_summary", summary.compliance_summary)
    return row | {
        "plant": update.plant,
        "settings_key": update.settings_key,
        "entries_key": update.entries_key,
        "name": result.plant.name,
        "error": None,
        "basis": vars(summary.basis),
        "balance": [vars(stage) for stage in summary.balance],
        "digests": result.digests,
        "verdicts": result.verdicts,
        "model_pinned": model.is_pinned,
        "model_checked": model.checked,
        "learnt_from": model.learnt_from and vars(model.learnt_from),
        "daily_extra": series.extra_names("daily", result.days),
        "monthly_extra": series.extra_names("monthly", result.months),
    }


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
