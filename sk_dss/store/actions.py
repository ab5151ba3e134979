"""The faults that runs have priced, past and present, with what people have decided about each."""

from collections.abc import Mapping, Sequence
from datetime import date

import sqlalchemy as sa

from sk_dss.advice.case import Loss
from sk_dss.advice.economics import Investment
from sk_dss.advice.losses import GAP
from sk_dss.chain.actions import Plan, TrackedLoss
from sk_dss.kpi.inputs import ENDS
from sk_dss.kpi.ranged import Ranged
from sk_dss.store import schema
from sk_dss.store.rows import Row, by_plant, insert, message_cells, message_in, rows_of

_UPDATE = schema.action.update().filter_by(id=sa.bindparam("row"))
_PLAIN = ("action", "scenario", "since", "basis", "kpi", "is_generation")
_KWH = [f"saving_kwh_per_year{end}" for end in ENDS]
_INVESTMENT = ("cost", "lifetime_years", "discount_rate_pct")


def read_losses(connection: sa.Connection, only: str | None = None) -> Mapping[str, tuple[TrackedLoss, ...]]:
    """The faults by plant, for all plants or ``only`` one, oldest first."""
    return by_plant(connection, schema.action, only, _tracked)


def write_faults(connection: sa.Connection, plant: str, losses: Sequence[Loss], day: date) -> None:
    """Bring a plant's faults up to date with its records to a day. One that is found again keeps its plan."""
    stored = [row for row in rows_of(connection, schema.action, plant) if row["action"] != GAP]
    _renew(connection, plant, stored, losses, day)


def write_gaps(connection: sa.Connection, gaps: Mapping[str, tuple[Loss | None, date]]) -> None:
    """The same for each plant's unexplained gap, which follows from the ranking."""
    stored = by_plant(connection, schema.action, None, lambda row: row)
    for plant, (gap, day) in gaps.items():
        _renew(connection, plant, [row for row in stored[plant] if row["action"] == GAP], [gap] if gap else [], day)


def write_plan(connection: sa.Connection, plant: str, action: str, plan: Plan) -> None:
    """Record a decision about the latest of a plant's faults of this name."""
    latest = sa.select(sa.func.max(schema.action.c.id)).filter_by(plant=plant, action=action)
    cells: Row = {name: getattr(plan, name) for name in ("status", "owner", "solution", "done_on")}
    cells |= {name: getattr(plan.investment, name, None) for name in _INVESTMENT}
    connection.execute(_UPDATE, cells | {"row": connection.scalar(latest)})


def _renew(connection: sa.Connection, plant: str, stored: list[Row], losses: Sequence[Loss], day: date) -> None:
    latest, continued = {row["action"]: row for row in stored}, []
    for loss in losses:
        row = latest.get(loss.action)
        if row is None or not _tracked(row).is_same_as(loss):
            insert(connection, schema.action, [_loss_cells(loss)], plant=plant, found=day, status="open")
            continue
        continued.append(row)
        if row["ended"] or _loss(row) != loss:
            connection.execute(_UPDATE, _loss_cells(loss) | {"ended": None, "row": row["id"]})
    for row in stored:
        if row["ended"] is None and row not in continued:
            connection.execute(_UPDATE, {"ended": day, "row": row["id"]})


def _loss_cells(loss: Loss) -> Row:
    cells = {name: getattr(loss, name) for name in _PLAIN} | message_cells("evidence", loss.evidence)
    return cells | dict(zip(_KWH, loss.kwh or [None] * 3, strict=True))


def _loss(row: Row) -> Loss:
    kwh = None if row[_KWH[0]] is None else Ranged(*(row[name] for name in _KWH))
    return Loss(evidence=message_in(row, "evidence"), kwh=kwh, **{name: row[name] for name in _PLAIN})


def _tracked(row: Row) -> TrackedLoss:
    investment = None if row["cost"] is None else Investment(*(row[name] for name in _INVESTMENT))
    plan = Plan(row["status"], row["owner"], row["solution"], investment, row["done_on"])
    return TrackedLoss(_loss(row), row["found"], row["ended"], plan)
