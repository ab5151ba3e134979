"""One try at a scheduled job, in a process of its own, which reads the workspace afresh and gives all memory back."""

import logging
import multiprocessing
import signal
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from pathlib import Path

from sk_dss.config.schedule import Job, Schedule
from sk_dss.daily.job import RunResult, run
from sk_dss.findings import ConfigError, SkDssError, SourceUnavailableError
from sk_dss.service.backups import back_up_and_prune
from sk_dss.service.logs import logging_to_stderr
from sk_dss.service.reporting import issue_and_send
from sk_dss.workers.pool import usable_cores
from sk_dss.workspace.folder import Workspace

log = logging.getLogger(__name__)

GRACE_S = 20
"""How long a job has to end once it is told to."""


@dataclass(frozen=True)
class Attempt:
    """A job to try: for the whole fleet, or ``only`` for some plants."""

    job: Job
    only: tuple[str, ...] = ()


def perform(attempt: Attempt, root: Path, schedule: Schedule) -> Attempt | None:
    """Do the job and log it. Returns what is worth trying again: nothing that only a person can put right."""
    job, about = attempt.job, {"job": attempt.job}
    log.info("%s started%s", job, f" for {', '.join(attempt.only)}" if attempt.only else "", extra=about)
    try:
        workspace = Workspace(root)
        if job == "backup":
            path = back_up_and_prune(workspace, schedule.keep_backups)
            log.info("backup ended: %s", path, extra=about | {"path": path})
            return None
        if job == "report":
            pages, is_sent = issue_and_send(workspace)
            log.info("report ended: %s", ", ".join(map(str, pages)) or "nothing to report", extra=about)
            return None if is_sent else attempt
        only = [plant for plant in attempt.only if plant in workspace.definitions]
        workers = schedule.workers or usable_cores()
        result = run(workspace, only, retrain=job == "retrain", workers=workers, cluster=schedule.cluster)
    except Exception as error:
        log.error("%s failed: %s", job, error, extra=about, exc_info=not isinstance(error, SkDssError | OSError))
        return None if isinstance(error, ConfigError) else attempt
    _log_result(job, result)
    unreached = tuple(plant for plant, error in result.failed.items() if isinstance(error, SourceUnavailableError))
    return Attempt(job, unreached) if unreached else None


def perform_apart(
    attempt: Attempt, root: Path, schedule: Schedule, stop: threading.Event, json_logs: bool = False
) -> Attempt | None:
    """``perform`` in a child process, which is ended when ``stop`` is set or the schedule's time is up."""
    context = multiprocessing.get_context("spawn")
    answers, sender = context.Pipe(duplex=False)
    child = context.Process(target=_child, args=(attempt, root, schedule, json_logs, sender))
    with answers:
        with sender:
            child.start()
        deadline = time.monotonic() + schedule.timeout_hours * 3600
        try:
            # On Windows, a child that dies while it starts leaves the pipe open, so its end is watched too.
            while not (has_ended := wait([answers, child.sentinel], 0.2)):
                if stop.is_set() or time.monotonic() > deadline:
                    break
            with suppress(EOFError, OSError):
                if answers.poll():
                    return answers.recv()  # type: ignore[no-any-return]
            child.terminate()
        finally:
            child.join(GRACE_S)
            child.kill()
            child.join()
            child.close()
    why = "the scheduler is stopping" if stop.is_set() else f"it took over {schedule.timeout_hours:g} hours"
    if has_ended:
        why = "its process was killed, perhaps for lack of memory"
    level = logging.INFO if stop.is_set() else logging.ERROR
    log.log(level, "%s was interrupted: %s", attempt.job, why, extra={"job": attempt.job})
    return attempt


def _child(attempt: Attempt, root: Path, schedule: Schedule, json_logs: bool, sender: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the scheduler too, which passes it on
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt, BrokenPipeError), logging_to_stderr(json_logs):
        sender.send(perform(attempt, root, schedule))


def _log_result(job: Job, result: RunResult) -> None:
    for plant, findings in result.findings.items():
        for finding in findings:
            if finding.severity != "info":
                log.warning("%s: %s", plant, finding.message, extra={"job": job, "plant": plant, "code": finding.code})
    for plant, error in result.failed.items():
        log.error("%s: %s", plant, error, extra={"job": job, "plant": plant})
    counts = {"updated": len(result.updated), "unchanged": len(result.unchanged), "failed": len(result.failed)}
    summary = ", ".join(f"{count} {name}" for name, count in counts.items())
    log.info("%s ended. Plants: %s", job, summary, extra={"job": job, **counts})
