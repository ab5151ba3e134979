"""The health of a workspace, for people and for monitoring."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pandas as pd
import sqlalchemy as sa

from sk_dss.config.schedule import Job, load_schedule
from sk_dss.findings import ConfigError, Finding
from sk_dss.reports.status import Status
from sk_dss.service.timetable import due_at, last_done
from sk_dss.store import plants, runs, schema
from sk_dss.store.plants import Row
from sk_dss.workspace.folder import Workspace

_RUNS_SHOWN = 5
_LATE = timedelta(days=1)  # product default; leaves room for retries, and for runs that cron starts at another hour
_RUNS = ("id", "kind", "started", "finished", "status", "host", "plants_updated", "plants_failed", "error")
_RUN_TYPES = {
    "started": "datetime64[us, UTC]",
    "finished": "datetime64[us, UTC]",
    "plants_updated": "Int64",
    "plants_failed": "Int64",
}
_PLANTS = {
    "plant": "str",
    "state": "str",
    "last_day": "datetime64[s]",
    "age_days": "Int64",
    "last_energy_day": "datetime64[s]",
    "model": "Int64",
    "model_status": "str",
    "trained_through": "datetime64[s]",
    "open_findings": "Int64",
    "open_alerts": "Int64",
    "error": "str",
}
_FINDINGS = ("plant", "severity", "code", "message")


def status(workspace: Workspace, now: datetime | None = None) -> Status:
    """How the workspace stands. Findings about a plant's data are judged open by its own last day, not by ``now``."""
    now = now or datetime.now(UTC)
    workspace.rulebook  # noqa: B018 (wrong rules stop every run before it is logged)
    last_runs = runs.last_runs(workspace.database, _RUNS_SHOWN)
    with workspace.database.reading() as connection:
        stored = _stored_plants(connection)
        findings = _open_findings(workspace, connection, stored, now)
        last_run = runs.fleet_run_times(connection, now)[1]
    counts = Counter(finding["plant"] for finding in findings)
    rows = [_plant(workspace, key, stored, now) | {"open_findings": counts[key]} for key in workspace.definitions]
    last_backup = last_done(workspace, "backup", now)
    problems = [
        *_run_problems(last_runs, last_run),
        *_overdue(workspace, {"run": last_run, "backup": last_backup}, now),
        *(problem for row in rows for problem in _plant_problems(row)),
    ]
    return Status(
        pd.DataFrame(last_runs, columns=_RUNS).astype(_RUN_TYPES),
        pd.DataFrame(rows, columns=list(_PLANTS)).astype(_PLANTS),
        pd.DataFrame(findings, columns=_FINDINGS),
        tuple(problems),
        last_backup,
    )


def _stored_plants(connection: sa.Connection) -> dict[str, Row]:
    plant, model, alert = schema.plant.c, schema.model.c, schema.alert.c
    trained = sa.select(model.trained_through).where(model.plant == plant.id, model.version == plant.model)
    alerts = sa.select(sa.func.count()).where(alert.plant == plant.id, alert.closed.is_(None))
    query = sa.select(plant.id, trained.label("trained_through"), alerts.label("open_alerts"))
    rows = plants.plant_rows(connection)
    return {more["id"]: rows[more["id"]] | dict(more) for more in connection.execute(query).mappings()}


def _open_findings(workspace: Workspace, connection: sa.Connection, stored: dict[str, Row], now: datetime) -> list[Row]:
    """Active plants' warnings and errors that have no end, or reach their last ``silent_after_days`` of records."""
    recent = timedelta(workspace.settings.silent_after_days)
    active = {key for key, plant in workspace.plants.items() if plant.is_active(now.date())}
    finding = schema.finding.c
    query = schema.finding.select().where(finding.severity != "info").order_by(finding.plant, finding.id)
    return [
        dict(row)
        for row in connection.execute(query).mappings()
        if row["plant"] in active
        and (not row["last_day"] or row["last_day"] > stored[row["plant"]]["last_day"] - recent)
    ]


def _plant(workspace: Workspace, key: str, stored: dict[str, Row], now: datetime) -> Row:
    row: Row = stored.get(key, {}) | {"plant": key}
    plant = workspace.definitions[key]
    if isinstance(plant, ConfigError):
        return row | {"state": "failed", "error": str(plant)}
    today = now.astimezone(ZoneInfo(plant.timezone)).date()
    age = (today - row["last_day"]).days if row.get("last_day") else None
    if not plant.is_active(today):
        state = "retired"
    elif row.get("error"):
        state = "failed"
    else:
        state = "new" if age is None else "silent" if age > workspace.settings.silent_after_days else "ok"
    return row | {"state": state, "age_days": age}


def _plant_problems(row: Row) -> list[Finding]:
    if row["state"] == "failed":
        return [Finding("plant_failed", f"{row['plant']} failed: {row['error']}")]
    if row["state"] == "silent":
        return [Finding("plant_silent", f"{row['plant']} has sent no record since {row['last_day']}.")]
    return []


def _run_problems(last_runs: list[Row], last_completed: datetime | None) -> list[Finding]:
    """The failure of a run for a few plants, by their own fault, is theirs and not the workspace's."""
    last = next((run for run in last_runs if run["status"] != "running"), None)
    if last and last["status"] == "interrupted":
        return [Finding("run_interrupted", f"Run {last['id']} was interrupted. The next does what it left.", "error")]
    if last and last["status"] == "failed" and (last["error"] or last["whole_fleet"]):
        return [Finding("run_failed", f"Run {last['id']} failed: {last['error'] or 'no plant could be done'}", "error")]
    return [] if last_completed else [Finding("never_run", "No run of the whole fleet has been completed.", "error")]


def _overdue(workspace: Workspace, last: dict[Job, datetime | None], now: datetime) -> list[Finding]:
    schedule = load_schedule(workspace.root)
    return [
        Finding(f"{job}_overdue", f"The {job} that was due at {due:%Y-%m-%d %H:%M} UTC has not been done.", "error")
        for job, since in last.items()
        if since and (due := due_at(workspace, schedule, job, since)) and due + _LATE < now
    ]
