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
from sk_dss.store.rows import Only, Row, by_plant, for_each, insert, message_cells, message_in

Found = tuple[Sequence[Loss], date]
"""What a plant's records show, and their last day."""

_UPDATE = schema.action.update().filter_by(id=sa.bindparam("row"))
_PLAIN = ("action", "scenario", "since", "basis", "kpi", "is_generation")
_KWH = [f"saving_kwh_per_year{end}" for end in ENDS]
_INVESTMENT = ("cost", "lifetime_years", "discount_rate_pct")


def read_losses(connection: sa.Connection, only: Only = None) -> Mapping[str, tuple[TrackedLoss, ...]]:
    """The faults by plant, for all plants or ``only`` some, oldest first."""
    return by_plant(connection, schema.action, only, _tracked)


def write_faults(connection: sa.Connection, faults: Mapping[str, Found]) -> None:
    """Bring some plants' faults up to date. One that is found again keeps its plan."""
    _renew(connection, faults, are_gaps=False)


def write_gaps(connection: sa.Connection, gaps: Mapping[str, Found]) -> None:
    """The same for their unexplained gaps, which follow from the ranking."""
    _renew(connection, gaps, are_gaps=True)


def write_plan(connection: sa.Connection, plant: str, action: str, plan: Plan) -> None:
    """Record a decision about the latest of a plant's faults of this name."""
    latest = sa.select(sa.func.max(schema.action.c.id)).filter_by(plant=plant, action=action)
    cells: Row = {name: getattr(plan, name) for name in ("status", "owner", "solution", "done_on")}
    cells |= {name: getattr(plan.investment, name, None) for name in _INVESTMENT}
    connection.execute(_UPDATE, cells | {"row": connection.scalar(latest)})


def _renew(connection: sa.Connection, found: Mapping[str, Found], *, are_gaps: bool) -> None:
    on_record, new, changed, ended = by_plant(connection, schema.action, list(found), lambda row: row), [], [], []
    for plant, (losses, day) in found.items():
        stored = [row for row in on_record[plant] if (row["action"] == GAP) == are_gaps]
        latest, continued = {row["action"]: row for row in stored}, set()
        for loss in losses:
            row = latest.get(loss.action)
            if row is None or not (tracked := _tracked(row)).is_same_as(loss):
                new.append(_loss_cells(loss) | {"plant": plant, "found": day, "status": "open"})
                continue
            continued.add(row["id"])
            if tracked.ended or tracked.loss != loss:
                changed.append(_loss_cells(loss) | {"ended": None, "row": row["id"]})
        ended += [{"ended": day, "row": row["id"]} for row in stored if not row["ended"] and row["id"] not in continued]
    insert(connection, schema.action, new)
    for_each(connection, _UPDATE, changed)
    for_each(connection, _UPDATE, ended)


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
