"""How a plant stood on a past day, worked out again from its records up to that day."""

from dataclasses import replace
from datetime import date, timedelta

from sk_dss import advice, intake
from sk_dss.chain.actions import known_on
from sk_dss.chain.incidents import Review, review
from sk_dss.chain.results import LoggedAlert
from sk_dss.config.plant import Plant
from sk_dss.findings import DataError, Message
from sk_dss.reports.views import PlantFacts
from sk_dss.store import Connection, entries, plants
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.pages import is_silent, with_attention


def as_it_stood(workspace: Workspace, connection: Connection, facts: PlantFacts, day: date) -> PlantFacts:
    """The facts as the records up to a past ``day`` give them. Only the latest run's errors and scenarios are kept."""
    facts = replace(
        facts,
        error=None if facts.definition else facts.error,
        scenarios=[],
        among_peers=None,
        losses=known_on(facts.losses, day),
        alerts=[_alert_on(alert, day) for alert in facts.alerts if alert.opened <= day],
        applications=[each for each in facts.applications if each.applied <= day],
    )
    if not (facts.definition and facts.summary and (then := _reviewed(workspace, connection, facts.definition, day))):
        unknown = replace(facts, summary=None, silent=False, findings=[], suspects=[], attention=())
        return with_attention(unknown, day) if facts.error else unknown
    summary = replace(
        facts.summary,
        last_day=then.last_day,
        last_energy_day=then.last_energy_day,
        compliance=then.compliance.status,
        compliance_summary=then.compliance.note,
        treats_too_little=then.compliance.treats_too_little,
    )
    if facts.open_alerts:  # a stored alert tells of the whole rise, also of its later days
        watched = advice.energy_alerts(then.measured.frame(), workspace.settings.alerts)
        risen = {each.opened: each for each in watched.alerts}
        facts = replace(facts, alerts=[_sized_like(alert, risen.get(alert.opened, alert)) for alert in facts.alerts])
    silent = facts.active and is_silent(workspace, summary, day)
    facts = replace(facts, summary=summary, silent=silent, findings=then.findings, suspects=then.suspects)
    return with_attention(facts, day)


def _reviewed(workspace: Workspace, connection: Connection, plant: Plant, day: date) -> Review | None:
    """None if the records had not begun by that day."""
    sources, entered = plants.read_sources(connection, plant.id), entries.read_entered(connection, plant.id)
    try:
        read = intake.ingest(plant.sources, [], sources, timezone=plant.timezone, today=day + timedelta(1))
        entered = replace(entered, results=tuple(each for each in entered.results if each.day <= day))
        return review(read.records, plant, workspace.permits[plant.permit], entered)
    except DataError:
        return None


def _sized_like(alert: LoggedAlert, then: advice.Alert) -> LoggedAlert:
    return replace(alert, rise=then.rise, note=then.note)


def _alert_on(alert: LoggedAlert, day: date) -> LoggedAlert:
    """An alert without an end or an acknowledgement that came after the ``day``."""
    if alert.acknowledged and alert.acknowledged.date() > day:
        alert = replace(alert, acknowledged=None, acknowledged_by=None)
    if alert.closed and alert.closed > day:
        values = alert.note.values
        note = Message(alert.note.code, {**values, "closed": None}) if "closed" in values else alert.note
        alert = replace(alert, closed=None, note=note)
    return alert
