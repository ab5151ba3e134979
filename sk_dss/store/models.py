"""The versions of the plants' models."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from sk_dss.chain.models import ModelVersion
from sk_dss.estimation.validation import Validation
from sk_dss.kpi import Basis
from sk_dss.store import schema
from sk_dss.store.rows import PLANTS, Only, chosen, insert, message_cells, message_in

_model, _plant = schema.model.c, schema.plant.c
_VERSIONS = sa.select(*(column for column in _model if column.name != "data")).order_by(_model.plant, _model.version)
_ACTIVE = _VERSIONS.join(schema.plant, sa.and_(_plant.id == _model.plant, _plant.model == _model.version))


def read_versions(connection: sa.Connection, only: str | None = None) -> dict[str, list[ModelVersion]]:
    """Every version, oldest first, by plant; for all plants that have one, or ``only`` one."""
    versions: dict[str, list[ModelVersion]] = {}
    for row in connection.execute(_VERSIONS if only is None else _VERSIONS.where(_model.plant == only)).mappings():
        versions.setdefault(row["plant"], []).append(_version(row))
    return versions


def read_active(connection: sa.Connection, only: Only = None) -> dict[str, ModelVersion]:
    """The active version by plant; for all plants that have one, or ``only`` some."""
    found = connection.execute(_ACTIVE if only is None else _ACTIVE.where(_model.plant.in_(PLANTS)), chosen(only))
    return {row["plant"]: _version(row) for row in found.mappings()}


def read_data(connection: sa.Connection, plant: str, version: int) -> bytes:
    """The bytes of a model that is on record."""
    data: bytes = connection.execute(sa.select(_model.data).filter_by(plant=plant, version=version)).scalar_one()
    return data


def add_version(connection: sa.Connection, plant: str, model: ModelVersion, data: bytes | None, now: datetime) -> None:
    """Record a newly trained model."""
    row = vars(model) | message_cells("reason", model.reason)
    row["validation"] = {pollutant: scores.to_plain() for pollutant, scores in model.validation.items()}
    row["basis"] = asdict(model.basis)
    insert(connection, schema.model, [row], plant=plant, data=data, trained=now)


def activate(connection: sa.Connection, plant: str, model: ModelVersion) -> None:
    """Pin a version, so that the plant's next run grades all its days with it."""
    pinning = schema.plant.update().filter_by(id=plant)
    connection.execute(
        pinning.values(
            model=model.version,
            model_status=model.status,
            model_pinned=True,
            model_checked=_plant.last_day,  # or a challenger may try at once
            basis=asdict(model.basis),
            learnt_from=None,
            settings_key=None,
        )
    )


def as_basis(stored: Mapping[str, Any] | None) -> Basis:
    """A basis from its JSON."""
    if stored is None:
        return Basis()
    correlation = {pollutant: tuple(values) for pollutant, values in stored["correlation"].items()}
    return Basis(**{**stored, "correlation": correlation})


def _version(row: sa.RowMapping) -> ModelVersion:
    return ModelVersion(
        version=row["version"],
        method=row["method"],
        status=row["status"],
        reason=message_in(row, "reason"),
        trained_through=row["trained_through"],
        validation={pollutant: Validation.from_plain(scores) for pollutant, scores in row["validation"].items()},
        importance=row["importance"],
        basis=as_basis(row["basis"]),
    )
