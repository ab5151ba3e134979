"""When each scheduled job is next due. The database and the backups say what was done, so no restart forgets."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from apscheduler.triggers.cron import CronTrigger

from sk_dss.config.schedule import Job, Schedule, When
from sk_dss.service.backups import scheduled_backups
from sk_dss.service.reporting import outstanding
from sk_dss.store import runs
from sk_dss.workspace.folder import Workspace


def next_time(when: When, timezone: str, after: datetime) -> datetime | None:
    """The first of these times that is later than ``after``, in UTC; None if there is no time.

    A time that comes twice as the clocks go back counts the first time. One that they skip counts an hour later.
    """
    zone, found = ZoneInfo(timezone), []
    days = {"day_of_week": ",".join(when.weekdays) or "*", "day": ",".join(map(str, when.days)) or "*"}
    for at in when.at:
        # A trigger in the zone itself fires twice in a repeated hour, so this one counts wall-clock times as if UTC.
        trigger = CronTrigger(hour=at.hour, minute=at.minute, timezone=UTC, **days)
        wall = after.astimezone(UTC) - timedelta(days=1)
        while (moment := _in_utc(wall := trigger.get_next_fire_time(None, wall), zone)) <= after:
            wall += timedelta(minutes=1)
        found.append(moment)
    return min(found, default=None)


def _in_utc(wall: datetime, zone: ZoneInfo) -> datetime:
    return wall.replace(tzinfo=zone, fold=0).astimezone(UTC)


def last_done(workspace: Workspace, job: Job, now: datetime) -> datetime | None:
    """When a job last began that needs no repeating, whoever started it.

    A retraining does a run's work too, and the first run trains, so each counts as the other. A report that is
    outstanding has been so since the month began.
    """
    if job == "report":
        local = now.astimezone(ZoneInfo(workspace.settings.timezone))
        month_began = local.replace(day=1, hour=0, minute=0, second=0, microsecond=0) - timedelta(seconds=1)
        return month_began if outstanding(workspace, local.date()) else now
    if job == "backup":
        return max((made for made in scheduled_backups(workspace.root) if made <= now), default=None)
    with workspace.database.reading() as connection:
        if job == "run":
            return runs.fleet_run_times(connection, now, ["done"])[1]
        retrained = runs.fleet_run_times(connection, now, kind="retrain")[1]
        return retrained or runs.fleet_run_times(connection, now)[0] or now


def due_at(workspace: Workspace, schedule: Schedule, job: Job, since: datetime | None) -> datetime | None:
    """When a job that last began at ``since`` is due: long ago if it never has, and None if it is turned off."""
    when: When = getattr(schedule, job)
    return next_time(when, schedule.timezone or workspace.settings.timezone, since or datetime(2000, 1, 1, tzinfo=UTC))
