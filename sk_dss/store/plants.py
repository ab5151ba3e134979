"""What a run knows of a plant before it, and what it writes of the plant after."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime

import sqlalchemy as sa

from sk_dss.advice.balance import StageEnergy
from sk_dss.chain.models import ModelState
from sk_dss.chain.provenance import LearntFrom
from sk_dss.chain.results import Checkpoint, PlantResult, PlantSummary
from sk_dss.kpi.ranged import Ranged
from sk_dss.records import Delivery, Entered, Revision, SourceState, Verdicts
from sk_dss.store import actions, deliveries, entries, items, models, schema, series
from sk_dss.store.rows import PLANT, Row, insert, message_cells, message_or_none, rows_of

_plant, _model = schema.plant.c, schema.model.c
_LONG_COLUMNS = ("digests", "learnt_from", "verdicts", "daily_extra", "monthly_extra")
_PLANTS = sa.select(*(column for column in _plant if column.name not in _LONG_COLUMNS)).order_by(_plant.id)
_UPDATE = schema.plant.update().where(_plant.id == PLANT)
_STATE = sa.select(
    schema.plant,
    sa.select(_model.data).where(_model.plant == PLANT, _model.version == _plant.model).label("model_data"),
    sa.select(sa.func.max(_model.version)).where(_model.plant == PLANT).label("last_version"),
).where(_plant.id == PLANT)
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
    """What a run changes for a plant: its ``result``, the hashes of what that was made from, and what was delivered."""

    result: PlantResult
    settings_key: str
    entries_key: str
    sources: Sequence[SourceState]
    deliveries: Sequence[Delivery]
    revisions: Sequence[Revision]


def read_plants(connection: sa.Connection, only: str | None = None) -> dict[str, StoredPlant]:
    """The plants on record by id, all or ``only`` one."""
    found = connection.execute(_PLANTS if only is None else _PLANTS.where(_plant.id == only))
    return {row["id"]: _stored_plant(row) for row in found.mappings()}


def read_summary(connection: sa.Connection, plant: str) -> PlantSummary | None:
    """A plant's summary, if it has been assessed."""
    return read_plants(connection, plant).get(plant, StoredPlant(plant)).summary


def read_sources(connection: sa.Connection, plant: str) -> dict[str, SourceState]:
    """All that each of a plant's sources has delivered, by its key."""
    rows = rows_of(connection, schema.source, plant)
    return {row["key"]: SourceState(row["key"], row["fingerprint"], row["data"], row["details"]) for row in rows}


def read_state(connection: sa.Connection, plant: str) -> PlantState:
    """The state of a plant, which is empty if it is not on record."""
    row = connection.execute(_STATE, {"plant": plant}).mappings().first()
    stored, checkpoint = _stored_plant(row) if row else StoredPlant(plant), None
    if row and stored.summary:
        model = ModelState(
            version=row["model"],
            data=row["model_data"],
            basis=stored.summary.basis,
            last_version=row["last_version"] or 0,
            is_pinned=row["model_pinned"],
            checked=row["model_checked"],
            learnt_from=LearntFrom(**row["learnt_from"]) if row["learnt_from"] else None,
        )
        alerts, findings = items.read_alerts(connection, plant), items.read_findings(connection, plant)
        verdicts = {name: Verdicts(**each) for name, each in (row["verdicts"] or {}).items()}
        checkpoint = Checkpoint(stored.summary, model, row["digests"], alerts[plant], findings[plant], verdicts)
    return PlantState(stored, read_sources(connection, plant), entries.read_entered(connection, plant), checkpoint)


def write_update(connection: sa.Connection, update: PlantUpdate, run: int, now: datetime) -> None:
    """Store all of a plant's update."""
    result, plant = update.result, update.result.plant.id
    keys = {"settings_key": update.settings_key, "entries_key": update.entries_key, "updated_run": run}
    _set(connection, plant, _plant_row(result) | keys)
    write_sources(connection, plant, update.sources)
    deliveries.write_deliveries(connection, plant, update.deliveries, update.revisions, now)
    if result.trained:
        models.add_version(connection, plant, result.trained, result.model_state.data, now)
    series.replace_from(connection, "daily", plant, result.days, everything=result.is_whole)
    series.replace_from(connection, "monthly", plant, result.months, everything=result.is_whole)
    items.write_items(connection, result)
    actions.write_faults(connection, plant, result.losses, result.summary.last_day)


def write_sources(connection: sa.Connection, plant: str, states: Sequence[SourceState]) -> None:
    """Store these sources' states, in place of those that they had."""
    for state in states:
        connection.execute(_FORGET_SOURCE, {"plant": plant, "key": state.key})
    insert(connection, schema.source, [vars(state) for state in states], plant=plant)


def write_error(connection: sa.Connection, plant: str, error: str) -> None:
    """Record why a plant could not be assessed."""
    _set(connection, plant, {"error": error.replace("\0", "")})


def mark_corrected(connection: sa.Connection, plant: str) -> None:
    """Record that a plant's stored records have been changed, so that its next run assesses it."""
    _set(connection, plant, {"entries_key": None, "corrected": True})


def _set(connection: sa.Connection, plant: str, cells: Row) -> None:
    connection.execute(_UPDATE, cells | {"plant": plant})


def _plant_row(result: PlantResult) -> Row:
    summary, model = result.summary, result.model_state
    row = vars(summary) | message_cells("compliance_summary", summary.compliance_summary)
    row |= {
        "name": result.plant.name,
        "error": None,
        "basis": asdict(summary.basis),
        "balance": [vars(stage) for stage in summary.balance],
        "digests": result.digests,
        "verdicts": result.verdicts,
        "model_pinned": model.is_pinned,
        "model_checked": model.checked,
        "learnt_from": model.learnt_from and vars(model.learnt_from),
        "daily_extra": series.extra_names("daily", result.days),
        "monthly_extra": series.extra_names("monthly", result.months),
    }
    return row | {"corrected": True} if result.is_corrected else row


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
