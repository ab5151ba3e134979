"""What runs have found for each plant: bills, suspect values, findings, scenarios, alerts and savings.

Each reader gives the items by plant, for all plants or ``only`` some.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import date, datetime
from operator import attrgetter
from typing import Self

import sqlalchemy as sa

from sk_dss import advice
from sk_dss.advice.diagnosis import Scenario
from sk_dss.chain.incidents import INCIDENTS
from sk_dss.chain.results import Application, LoggedAlert, PlantResult
from sk_dss.findings import Finding, Message
from sk_dss.records import Bill, Suspect
from sk_dss.store import schema
from sk_dss.store.rows import Only, Row, by_plant, deletion, for_each, insert, message_cells, message_in, replace_rows

_UPDATE_ALERT = schema.alert.update().filter_by(id=sa.bindparam("alert"))
_DELETE_ALERT = schema.alert.delete().filter_by(id=sa.bindparam("alert"))
_SAVING = [each.name for each in fields(advice.Saving) if each.name != "note"]
_AS_FOUND = attrgetter(*(each.name for each in fields(advice.Alert)))
_NO_MERE_NOTE = sa.or_(schema.finding.c.severity != "info", schema.finding.c.code.in_(INCIDENTS))
_OPEN = schema.alert.c.closed.is_(None)


@dataclass(frozen=True)
class NewItems:
    """The rows of a result's bills, suspect values and scenarios, and its applications with their savings."""

    bills: Sequence[Row]
    suspects: Sequence[Row]
    scenarios: Sequence[Row]
    applications: Sequence[Application]

    @classmethod
    def of(cls, result: PlantResult) -> Self:
        bills, suspects = list(map(_bill_row, result.bills)), list(map(_suspect_row, result.suspects))
        return cls(bills, suspects, list(map(vars, result.scenarios)), result.applications)


def read_bills(connection: sa.Connection, only: Only = None) -> Mapping[str, tuple[Bill, ...]]:
    """The bills."""

    def bill(row: Row) -> Bill:
        return Bill(row["variable"], row["first_day"], row["last_day"], row["value"], row["origin"])

    return by_plant(connection, schema.bill, only, bill)


def read_suspects(connection: sa.Connection, only: Only = None) -> Mapping[str, tuple[Suspect, ...]]:
    """What the last run set aside."""

    def suspect(row: Row) -> Suspect:
        values = {date.fromisoformat(day): value for day, value in row["values"].items()}
        return Suspect(row["variable"], row["reason"], row["first_day"], row["last_day"], row["usual"], values)

    return by_plant(connection, schema.suspect, only, suspect)


def read_findings(
    connection: sa.Connection, only: Only = None, *, notes: bool = True
) -> Mapping[str, tuple[Finding, ...]]:
    """The findings of the last run, with or without the ``notes``, which call for nothing."""

    def finding(row: Row) -> Finding:
        values = message_in(row, "message").values
        return Finding(row["code"], values, row["severity"], row["variable"], row["first_day"], row["last_day"])

    return by_plant(connection, schema.finding, only, finding, None if notes else _NO_MERE_NOTE)


def read_scenarios(connection: sa.Connection, only: Only = None) -> Mapping[str, tuple[Scenario, ...]]:
    """The faults that the last run diagnosed."""

    def scenario(row: Row) -> Scenario:
        return Scenario(row["block"], row["scenario"], row["subject"], row["name"], row["degree"])

    return by_plant(connection, schema.scenario, only, scenario)


def read_alerts(
    connection: sa.Connection, only: Only = None, *, closed: bool = True
) -> Mapping[str, tuple[LoggedAlert, ...]]:
    """The alerts, with or without the ``closed`` ones."""

    def alert(row: Row) -> LoggedAlert:
        return LoggedAlert(
            start=row["start"],
            opened=row["opened"],
            closed=row["closed"],
            rise=row["rise"],
            note=message_in(row, "message"),
            id=row["id"],
            acknowledged=row["acknowledged"],
            acknowledged_by=row["acknowledged_by"],
        )

    return by_plant(connection, schema.alert, only, alert, None if closed else _OPEN)


def read_applications(connection: sa.Connection, only: Only = None) -> Mapping[str, tuple[Application, ...]]:
    """The solutions that were applied, with their savings as last measured."""

    def application(row: Row) -> Application:
        saving = advice.Saving(message_in(row, "message"), **{name: row[name] for name in _SAVING})
        return Application(row["solution"], row["applied"], saving, row["action"], row["since"])

    return by_plant(connection, schema.application, only, application)


def write_items(connection: sa.Connection, items: Mapping[str, NewItems]) -> None:
    """Put some plants' bills, suspect values, scenarios and savings in place of their stored ones."""
    replace_rows(connection, schema.bill, {plant: own.bills for plant, own in items.items()})
    replace_rows(connection, schema.suspect, {plant: own.suspects for plant, own in items.items()})
    replace_rows(connection, schema.scenario, {plant: own.scenarios for plant, own in items.items()})
    for plant, own in items.items():
        for each in own.applications:  # one that has been withdrawn meanwhile stays so
            stored = schema.application.update().filter_by(plant=plant, solution=each.solution, applied=each.applied)
            connection.execute(stored, _saving_cells(each.saving))


def write_findings(connection: sa.Connection, rows: Mapping[str, Sequence[Row]]) -> None:
    """Put some plants' findings, each as its ``finding_row``, in place of their stored ones."""
    for_each(connection, deletion(schema.finding), [{"plant": plant} for plant in rows])
    insert(connection, schema.finding, [row | {"plant": plant} for plant, own in rows.items() for row in own])


def write_alerts(connection: sa.Connection, alerts: Mapping[str, Sequence[advice.Alert]]) -> None:
    """Put some plants' alerts in place of their stored ones.

    An alert keeps its id and acknowledgement even if corrected records move its dates, as long as it overlaps.
    """
    stored, new, changed, gone = read_alerts(connection, list(alerts)), [], [], []
    for plant, own in alerts.items():
        unmatched = list(stored[plant])
        for alert in own:
            same = next((old for old in unmatched if _overlap(old, alert)), None)
            if same is None:
                new.append(_alert_row(alert) | {"plant": plant})
                continue
            unmatched.remove(same)
            if not are_same_alerts([same], [alert]):
                changed.append(_alert_row(alert) | {"alert": same.id})
        gone += [{"alert": old.id} for old in unmatched]
    insert(connection, schema.alert, new)
    for_each(connection, _UPDATE_ALERT, changed)
    for_each(connection, _DELETE_ALERT, gone)


def are_same_alerts(some: Sequence[advice.Alert], others: Sequence[advice.Alert]) -> bool:
    """Whether they tell the same, whatever id and acknowledgement they have on record."""
    return list(map(_AS_FOUND, some)) == list(map(_AS_FOUND, others))


def add_application(connection: sa.Connection, plant: str, application: Application) -> None:
    """Record that a plant applied a solution."""
    remove_application(connection, plant, application.solution, application.applied)
    key = {"plant": plant, "solution": application.solution, "applied": application.applied}
    stage = {"action": application.action, "since": application.since}
    insert(connection, schema.application, [key | stage | _saving_cells(application.saving)])


def remove_application(connection: sa.Connection, plant: str, solution: str, day: date) -> bool:
    """Take back an application, and say whether there was one."""
    removing = schema.application.delete().filter_by(plant=plant, solution=solution, applied=day)
    return bool(connection.execute(removing).rowcount)


def acknowledge_alert(connection: sa.Connection, alert: LoggedAlert, by: str | None, now: datetime) -> None:
    """Note who has seen an alert, unless someone has before."""
    first_time = schema.alert.update().filter_by(id=alert.id, acknowledged=None)
    connection.execute(first_time, {"acknowledged": now, "acknowledged_by": by})


def _span(item: Bill | Finding | Suspect) -> Row:
    return {"variable": item.variable, "first_day": item.start, "last_day": item.end}


def _bill_row(bill: Bill) -> Row:
    return _span(bill) | {"value": bill.value, "origin": bill.origin}


def _suspect_row(suspect: Suspect) -> Row:
    values = {day.isoformat(): value for day, value in suspect.values.items()}
    return _span(suspect) | {"reason": suspect.reason, "usual": suspect.usual, "values": values}


def finding_row(finding: Finding) -> Row:
    """A finding as it is stored: in English, and as its code with its values."""
    cells = {"message": finding.message, "message" + schema.CODED: Message(finding.code, finding.values)}
    return _span(finding) | cells | {"code": finding.code, "severity": finding.severity}


def _saving_cells(saving: advice.Saving) -> Row:
    return {name: getattr(saving, name) for name in _SAVING} | message_cells("message", saving.note)


def _alert_row(alert: advice.Alert) -> Row:
    row = {"start": alert.start, "opened": alert.opened, "closed": alert.closed, "rise": alert.rise}
    return row | message_cells("message", alert.note)


def _overlap(one: advice.Alert, other: advice.Alert) -> bool:
    return one.opened <= (other.closed or date.max) and other.opened <= (one.closed or date.max)
