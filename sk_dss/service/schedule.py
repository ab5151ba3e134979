"""The scheduler. Each minute it does whatever is outstanding, so a late start or a restart needs no special care."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from apscheduler.schedulers.background import BackgroundScheduler

from sk_dss.config.schedule import JOBS, Job, Schedule, load_schedule
from sk_dss.findings import ConfigError, SkDssError
from sk_dss.service.attempt import Attempt, perform_apart
from sk_dss.service.timetable import due_at, last_done
from sk_dss.store.database import Database
from sk_dss.store.lock import lock_holder
from sk_dss.workspace.folder import Workspace

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Retry:
    attempt: Attempt
    at: datetime
    number: int


class Scheduler:
    """Decides what is due, and has ``perform`` do it; that returns what should be tried again."""

    def __init__(
        self,
        root: Path,
        perform: Callable[[Attempt, Path, Schedule], Attempt | None],
        stop: threading.Event,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self.root, self.perform, self.stop, self.clock = root, perform, stop, clock
        self.schedule = load_schedule(root)
        self._tried: dict[Job, datetime] = {}
        self._retries: dict[Job, _Retry] = {}
        self._said: dict[str, str] = {}

    def tick(self) -> None:
        """Do the jobs that are due, one after another. However many of a job's times were missed, it is done once."""
        try:
            self.schedule = load_schedule(self.root)
            self._said.pop("schedule", None)
        except ConfigError as error:
            self._say("schedule", logging.ERROR, f"the schedule stays as it was: {error}")
        try:
            workspace = Workspace(self.root)
            with closing(workspace.database):
                for job in JOBS:
                    if not self.stop.is_set():
                        self._consider(workspace, job)
            self._said.pop("workspace", None)
        except (SkDssError, OSError) as error:
            self._say("workspace", logging.ERROR, f"nothing can be done until this is put right: {error}")

    def _consider(self, workspace: Workspace, job: Job) -> None:
        now = self.clock()
        began = [last_done(workspace, job, now), self._tried.get(job)]
        due = due_at(workspace, self.schedule, job, max((each for each in began if each and each <= now), default=None))
        retry = self._retries.get(job)
        if due is None:
            self._say(job, logging.INFO, f"{job} is turned off")
        elif due > now and not (retry and retry.at <= now):
            self._say(
                job, logging.INFO, f"{job} is next due at {min(due, retry.at if retry else due):%Y-%m-%d %H:%M} UTC"
            )
        elif job != "backup" and (holder := lock_holder(workspace.database)):
            self._say(job, logging.WARNING, f"{job} is waiting for {holder}")
        elif due > now and retry:
            self._try(retry.attempt, retry.number)
        else:
            self._tried[job] = now
            self._try(Attempt(job), 0)

    def _try(self, attempt: Attempt, retries: int) -> None:
        job, waits = attempt.job, self.schedule.retry_minutes
        try:
            again = self.perform(attempt, self.root, self.schedule)
        except OSError as error:
            log.error("%s could not be started: %s", job, error, extra={"job": job})
            again = attempt
        self._retries.pop(job, None)
        if again is None or self.stop.is_set():
            return
        if retries < len(waits):
            at = self.clock().replace(second=0, microsecond=0) + timedelta(minutes=waits[retries])
            self._retries[job] = _Retry(again, at, retries + 1)
            log.warning("%s will be tried again in %d min", job, waits[retries], extra={"job": job})
        else:
            log.error("%s has failed %d times, and waits for its next time", job, retries + 1, extra={"job": job})

    def _say(self, topic: str, level: int, message: str) -> None:
        """Log a state of affairs when it changes, not each minute."""
        if self._said.get(topic) != message:
            self._said[topic] = message
            log.log(level, message, extra={"job": topic} if topic in JOBS else None)


def run_schedule(root: Path, json_logs: bool = False) -> None:
    """Keep to the workspace's schedule until KeyboardInterrupt, which also stops a job under way.

    Wrong settings are refused at once. A database that is down is waited for.
    """
    workspace = Workspace(root)
    workspace.rulebook  # noqa: B018 (loading it checks it, and the settings)
    Database(workspace.database_url)  # checks the address
    stop = threading.Event()
    scheduler = Scheduler(workspace.root, partial(perform_apart, stop=stop, json_logs=json_logs), stop)
    logging.getLogger("apscheduler").setLevel(logging.ERROR)  # it warns of each minute that a job outlasts
    timer = BackgroundScheduler(timezone=UTC)
    timer.add_job(
        scheduler.tick, "cron", second=0, next_run_time=datetime.now(UTC), coalesce=True, misfire_grace_time=None
    )
    log.info("keeping the schedule of %s", workspace.root)
    try:
        timer.start()
        with suppress(KeyboardInterrupt):
            while True:
                time.sleep(1)
    finally:
        stop.set()
        if timer.running:  # or APScheduler raises an error of its own
            timer.shutdown()
    log.info("stopped")
