"""The health of a workspace, for people and for monitoring."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pandas as pd

from sk_dss.chain.attention import Kind, Line
from sk_dss.chain.models import ModelVersion
from sk_dss.config.schedule import Job, load_schedule
from sk_dss.findings import ConfigError, Finding
from sk_dss.reports.status import Status
from sk_dss.service.backups import unfinished_since
from sk_dss.service.timetable import due_at, last_done
from sk_dss.store import items, models, plants, runs
from sk_dss.workspace import pages
from sk_dss.workspace.attention import attention_table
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


@dataclass(frozen=True)
class _PlantHealth:
    """How a plant stands: ok, new, silent, failed or retired; and the days since its last record."""

    stored: plants.StoredPlant
    state: str
    age_days: int | None
    error: str | None

    @property
    def last_day(self) -> date | None:
        return self.stored.summary.last_day if self.stored.summary else None


def status(workspace: Workspace, now: datetime | None = None) -> Status:
    """How the workspace stands. Findings about a plant's data are judged open by its own last day, not by ``now``."""
    now = now or datetime.now(UTC)
    workspace.rulebook  # noqa: B018 (wrong rules stop every run before it is logged)
    last_runs = runs.last_runs(workspace.database, _RUNS_SHOWN)
    with workspace.database.reading() as connection:
        stored, active_models = plants.read_plants(connection), models.read_active(connection)
        findings, alerts = items.read_findings(connection), items.read_alerts(connection)
        last_run = runs.fleet_run_times(connection, now)[1]
    states = {key: _state(workspace, stored.get(key, plants.StoredPlant(key)), now) for key in workspace.definitions}
    open_findings = {key: _open_findings(workspace, state, findings[key], now) for key, state in states.items()}
    plant_rows = [
        _plant_row(state, active_models.get(key), len(open_findings[key]), sum(not each.closed for each in alerts[key]))
        for key, state in states.items()
    ]
    finding_rows = [[key, each.severity, each.code, each.message] for key in states for each in open_findings[key]]
    day = now.astimezone(ZoneInfo(workspace.settings.timezone)).date()
    with workspace.database.reading() as connection:
        facts = pages.read_facts(workspace, connection, pages.NO_RANKINGS, day)
    last_backup = last_done(workspace, "backup", now)
    problems = [
        *_run_problems(last_runs, last_run),
        *_overdue(workspace, {"run": last_run, "backup": last_backup or unfinished_since(workspace.root)}, now),
        *(problem for state in states.values() for problem in _plant_problems(state, facts[state.stored.id].attention)),
    ]
    return Status(
        pd.DataFrame(map(vars, last_runs), columns=_RUNS).astype(_RUN_TYPES),
        pd.DataFrame(plant_rows, columns=list(_PLANTS)).astype(_PLANTS),
        pd.DataFrame(finding_rows, columns=_FINDINGS),
        tuple(problems),
        last_backup,
        attention_table(list(facts.values()), day),
    )


def _state(workspace: Workspace, stored: plants.StoredPlant, now: datetime) -> _PlantHealth:
    plant = workspace.definitions[stored.id]
    if isinstance(plant, ConfigError):
        return _PlantHealth(stored, "failed", None, str(plant))
    today = now.astimezone(ZoneInfo(plant.timezone)).date()
    age = (today - stored.summary.last_day).days if stored.summary else None
    if not plant.is_active(today):
        state = "retired"
    elif stored.error:
        state = "failed"
    elif age is None:
        state = "new"
    else:
        state = "silent" if age > workspace.settings.silent_after_days else "ok"
    return _PlantHealth(stored, state, age, stored.error)


def _open_findings(
    workspace: Workspace, state: _PlantHealth, findings: Sequence[Finding], now: datetime
) -> list[Finding]:
    """An active plant's warnings and errors that have no end, or reach its last ``silent_after_days`` of records."""
    plant = workspace.plants.get(state.stored.id)
    if plant is None or state.last_day is None or not plant.is_active(now.date()):
        return []
    since = state.last_day - timedelta(workspace.settings.silent_after_days)
    return [each for each in findings if each.severity != "info" and (each.end is None or each.end > since)]


def _plant_row(state: _PlantHealth, model: ModelVersion | None, open_findings: int, open_alerts: int) -> list[object]:
    summary = state.stored.summary
    return [
        state.stored.id,
        state.state,
        state.last_day,
        state.age_days,
        summary and summary.last_energy_day,
        summary and summary.model,
        summary and summary.model_status,
        model and model.trained_through,
        open_findings,
        open_alerts,
        state.error,
    ]


def _plant_problems(state: _PlantHealth, lines: Sequence[Line]) -> list[Finding]:
    """A rise in energy use costs only money, and never sets off the monitoring."""
    plant = state.stored.id
    if state.state == "failed":
        return [Finding("plant_failed", {"plant": plant, "error": state.error})]
    if state.state == "silent":
        return [Finding("plant_silent", {"plant": plant, "last": state.last_day})]
    urgent = [line for line in lines if line.is_urgent and line.kind != Kind.ENERGY_RISE and state.state == "ok"]
    return [Finding("plant_needs_action", {"plant": plant, "line": line.message}) for line in urgent]


def _run_problems(last_runs: list[runs.Run], last_completed: datetime | None) -> list[Finding]:
    """The failure of a run for a few plants, by their own fault, is theirs and not the workspace's."""
    last = next((run for run in last_runs if run.status != "running"), None)
    if last and last.status == "interrupted":
        return [Finding("run_interrupted", {"run": last.id}, "error")]
    if last and last.status == "failed" and (last.error or last.whole_fleet):
        return [Finding("run_failed", {"run": last.id, "error": last.error}, "error")]
    return [] if last_completed else [Finding("never_run", severity="error")]


def _overdue(workspace: Workspace, last: Mapping[Job, datetime | None], now: datetime) -> list[Finding]:
    schedule = load_schedule(workspace.root)
    return [
        Finding(f"{job}_overdue", {"due": f"{due:%Y-%m-%d %H:%M}"}, "error")
        for job, since in last.items()
        if since and (due := due_at(workspace, schedule, job, since)) and due + _LATE < now
    ]
