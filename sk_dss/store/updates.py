"""What a run writes of a plant. Its worker makes the rows, so that the one process which writes has little to do."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self

import sqlalchemy as sa

from sk_dss.advice import Alert
from sk_dss.chain.days import between
from sk_dss.chain.models import ModelVersion
from sk_dss.chain.results import Checkpoint, PlantResult
from sk_dss.records import Delivery, Revision, SourceState
from sk_dss.store import actions, deliveries, items, models, plants, series
from sk_dss.store.rows import Row, message_cells


@dataclass(frozen=True)
class Received:
    """What a plant's sources have delivered in a run, and the states of those ``sources`` that changed."""

    sources: Sequence[SourceState]
    deliveries: Sequence[Delivery]
    revisions: Sequence[Revision]


@dataclass(frozen=True)
class PlantUpdate:
    """What a run changes for a plant. ``cells`` are those of its own row, and ``model_data`` is that of a new model.

    Unless it ``is_whole``, its earlier days and months stay. On most days the findings and the alerts are those that
    are stored, and are then None.
    """

    plant: str
    cells: Row
    received: Received
    is_whole: bool
    is_corrected: bool
    days: series.NewRows
    months: series.NewRows
    trained: ModelVersion | None
    model_data: bytes | None
    items: items.NewItems
    findings: Sequence[Row] | None
    alerts: Sequence[Alert] | None
    faults: actions.Found

    @classmethod
    def of(
        cls, result: PlantResult, before: Checkpoint | None, received: Received, settings_key: str, entries_key: str
    ) -> Self:
        """From a ``result``, the checkpoint ``before`` it, and the hashes of what it was made from."""
        same_findings = before is not None and before.findings == result.findings
        same_alerts = before is not None and items.are_same_alerts(before.alerts, result.alerts)
        return cls(
            plant=result.plant.id,
            cells=_cells(result) | {"settings_key": settings_key, "entries_key": entries_key},
            received=received,
            is_whole=result.is_whole,
            is_corrected=result.is_corrected,
            days=series.NewRows.of("daily", between(result.days, result.changed_from)),
            months=series.NewRows.of("monthly", result.months),
            trained=result.trained,
            model_data=result.model_state.data if result.trained else None,
            items=items.NewItems.of(result),
            findings=None if same_findings else list(map(items.finding_row, result.findings)),
            alerts=None if same_alerts else result.alerts,
            faults=(result.losses, result.summary.last_day),
        )


def write_updates(connection: sa.Connection, updates: Sequence[PlantUpdate], run: int, now: datetime) -> None:
    """Store all of the updates of a batch of plants."""
    plants.write_cells(connection, {each.plant: each.cells | {"updated_run": run} for each in updates})
    plants.write_cells(connection, {each.plant: {"corrected": True} for each in updates if each.is_corrected})
    plants.write_sources(connection, {each.plant: each.received.sources for each in updates})
    deliveries.write_deliveries(connection, {each.plant: each.received.deliveries for each in updates}, now)
    deliveries.write_revisions(connection, {each.plant: each.received.revisions for each in updates}, now)
    for each in updates:
        if each.trained:
            models.add_version(connection, each.plant, each.trained, each.model_data, now)
    whole = [each.plant for each in updates if each.is_whole]
    series.replace_from(connection, "daily", {each.plant: each.days for each in updates}, whole)
    series.replace_from(connection, "monthly", {each.plant: each.months for each in updates}, whole)
    items.write_items(connection, {each.plant: each.items for each in updates})
    items.write_findings(connection, {each.plant: each.findings for each in updates if each.findings is not None})
    items.write_alerts(connection, {each.plant: each.alerts for each in updates if each.alerts is not None})
    actions.write_faults(connection, {each.plant: each.faults for each in updates})


def _cells(result: PlantResult) -> Row:
    summary, model = result.summary, result.model_state
    cells = vars(summary) | message_cells("compliance_summary", summary.compliance_summary)
    return cells | {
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
