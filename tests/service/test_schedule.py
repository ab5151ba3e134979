import json
import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from multiprocessing import active_children
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
from fleets import add_plant, records
from hypothesis import given
from hypothesis import strategies as st
from mishaps import PATIENCE_S, small_fleet

from sk_dss.config.schedule import When, load_schedule
from sk_dss.findings import ConfigError
from sk_dss.service.attempt import Attempt, perform, perform_apart
from sk_dss.service.backups import scheduled_backups
from sk_dss.service.schedule import Scheduler
from sk_dss.service.timetable import next_time
from sk_dss.store import runs
from sk_dss.store.lock import run_lock
from sk_dss.store.upgrading import backup_path
from sk_dss.workspace.folder import Workspace


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def write_schedule(root, text):
    (root / "scheduler").mkdir(exist_ok=True)
    (root / "scheduler" / "schedule.toml").write_text(text)


class World:
    """A clock to turn, and jobs that only leave their trace."""

    def __init__(self, root):
        (root / "plants").mkdir()
        self.root, self.done, self.again = root, [], lambda attempt: None

    def start(self, now):
        self.now, self.scheduler = utc(now), Scheduler(self.root, self.perform, threading.Event(), lambda: self.now)
        return self.pass_until(now)

    def pass_until(self, end, minutes=30):
        self.done = []
        while self.now <= utc(end):
            self.scheduler.tick()
            self.now += timedelta(minutes=minutes)
        self.now = utc(end)
        return self.done

    def perform(self, attempt, root, schedule):
        self.done.append(" ".join([f"{self.now:%d %H:%M}", attempt.job, *attempt.only]))
        again = self.again(attempt)
        if attempt.job == "backup":
            (root / "backups").mkdir(exist_ok=True)
            backup_path(root, "scheduled", self.now).touch()
        else:
            with closing(Workspace(root).database) as database, database.writing() as connection:
                run = runs.start_run(connection, attempt.job, self.now.date(), self.now, "host", not attempt.only)
                runs.finish_run(connection, run, self.now, "partly done" if again else "done", 0, 0)
        return again


@pytest.fixture
def world(tmp_path):
    return World(tmp_path)


def test_what_was_missed_is_done_once_and_what_was_done_is_not_repeated(world, database_url):
    assert world.start("2025-01-06 12:00") == ["06 12:00 run", "06 12:00 backup"]
    assert world.start("2025-01-06 13:00") == []
    assert world.start("2025-01-07 05:00") == ["07 05:00 backup"]
    assert world.pass_until("2025-01-07 07:00") == ["07 06:00 run"]
    assert world.start("2025-03-20 09:00") == ["20 09:00 run", "20 09:00 retrain", "20 09:00 backup"]
    assert world.start("2025-03-20 09:30") == []


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        # Berlin's clocks skipped 02:30 on 30 March 2025, and showed it at 00:30 and 01:30 UTC on 26 October.
        ("2025-03-29 00:00", "2025-03-31 02:00", ["29 01:30 run", "30 01:30 run", "31 00:30 run"]),
        ("2025-10-25 00:00", "2025-10-27 02:00", ["25 00:30 run", "26 00:30 run", "27 01:30 run"]),
    ],
)
def test_a_job_runs_once_on_both_daylight_saving_days(world, start, end, expected):
    (world.root / "sk-dss.toml").write_text('timezone = "Europe/Berlin"')
    write_schedule(world.root, 'run.at = "02:30"\nbackup.at = []')
    world.start(start)
    assert world.pass_until(end) == expected


@given(
    st.sampled_from(["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "Pacific/Kiritimati", "Etc/GMT+12"]),
    st.sampled_from(["00:00", "02:15", "23:30"]),
    st.sampled_from(["2025-03-28", "2025-04-04", "2025-09-05", "2025-10-03", "2025-10-24"]),
)
def test_any_time_in_any_zone_comes_once_a_day(zone, at, start):
    times = [utc(start)]
    for _ in range(5):
        times.append(next_time(When(at=at), zone, times[-1]))
    days = [time.astimezone(ZoneInfo(zone)).toordinal() for time in times[1:]]
    assert days == list(range(days[0], days[0] + 5))
    assert times[1] - times[0] <= timedelta(hours=25)


def test_weekdays_and_days_of_the_month_mean_what_they_say(tmp_path):
    assert next_time(load_schedule(tmp_path).retrain, "UTC", utc("2025-01-06")) == utc("2025-02-02 07:30")
    twice = When(at=["18:00", "06:00"], weekdays="mon")
    assert next_time(twice, "Asia/Tokyo", utc("2025-01-05 12:00")) == utc("2025-01-05 21:00")


def test_a_failed_source_is_tried_again_ever_later_and_then_left_until_the_next_day(world):
    write_schedule(world.root, "retry_minutes = [5, 15, 45]\nbackup.at = []")
    world.again = lambda attempt: Attempt("run", ("b",))
    assert world.start("2025-01-06 06:00") == ["06 06:00 run"]
    assert world.pass_until("2025-01-06 09:00", 5) == ["06 06:05 run b", "06 06:20 run b", "06 07:05 run b"]
    assert world.pass_until("2025-01-07 06:00", 180) == ["07 06:00 run"]
    world.again = lambda attempt: None
    assert world.pass_until("2025-01-07 08:00", 5) == ["07 06:05 run b"]


def test_a_due_run_waits_for_the_lock(world):
    with run_lock(Workspace(world.root).database):
        assert world.start("2025-01-06 06:00") == ["06 06:00 backup"]
    assert world.pass_until("2025-01-06 06:00") == ["06 06:00 run"]


def test_edits_are_seen_and_faults_are_logged_once_and_outlived(world, caplog, monkeypatch):
    world.start("2025-01-06 06:00")
    write_schedule(world.root, 'run.at = "07:00"')
    assert world.pass_until("2025-01-06 07:00") == ["06 07:00 run"]
    write_schedule(world.root, 'run.at = "25:00"')
    with monkeypatch.context() as patch:
        patch.setenv("SK_DSS_DATABASE_URL", f"sqlite:///{world.root / 'unmounted' / 'x.sqlite'}")
        assert world.pass_until("2025-01-07 06:00", 240) == []
    assert [record.levelname for record in caplog.records] == ["ERROR", "ERROR"]
    assert world.pass_until("2025-01-07 07:00") == ["07 06:00 backup", "07 07:00 run"]


def test_a_run_dated_in_the_future_by_a_wrong_clock_holds_nothing_up(world):
    world.start("2035-01-06 06:00")
    assert world.pass_until("2025-01-06 06:00") == []
    assert world.pass_until("2025-01-06 06:00") == ["06 06:00 run", "06 06:00 backup"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("run.at = 6", '"06:00"'),
        ('run.at = "06:00+02:00"', "key timezone"),
        ('timezone = "Berlin"', "Europe/Berlin"),
        ('backups.at = "01:00"', "nearest is 'backup'"),
        ('run = {at = "06:00", weekdays = [0]}', "'mon'"),
    ],
)
def test_a_wrong_schedule_is_explained(tmp_path, text, words):
    write_schedule(tmp_path, text)
    with pytest.raises(ConfigError, match=words):
        load_schedule(tmp_path)


def test_only_what_may_pass_is_tried_again(tmp_path):
    write_schedule(small_fleet(tmp_path, ("fine", "late", "garbled")), "workers = 1")
    (tmp_path / "data" / "late.csv").rename(tmp_path / "late.csv")
    (tmp_path / "data" / "garbled.csv").write_text("no,records\n")
    again = perform(Attempt("run"), tmp_path, load_schedule(tmp_path))
    assert again == Attempt("run", ("late",))
    (tmp_path / "late.csv").rename(tmp_path / "data" / "late.csv")
    assert perform(again, tmp_path, load_schedule(tmp_path)) is None
    assert [run.plants_updated for run in runs.last_runs(Workspace(tmp_path).database, 5)] == [1, 1]


def test_a_job_that_takes_too_long_is_stopped_to_be_tried_again(tmp_path, caplog):
    write_schedule(small_fleet(tmp_path, "a"), "timeout_hours = 1e-9")
    assert perform_apart(Attempt("run"), tmp_path, load_schedule(tmp_path), threading.Event()) == Attempt("run")
    assert "it took over" in caplog.text


def test_a_job_that_is_killed_is_tried_again(tmp_path, caplog):
    others = set(active_children())
    kill_at_first_look = SimpleNamespace(is_set=lambda: any(job.kill() for job in set(active_children()) - others))
    again = perform_apart(Attempt("run"), small_fleet(tmp_path, "a"), load_schedule(tmp_path), kill_at_first_look)
    assert again == Attempt("run")
    assert "was killed" in caplog.text


@pytest.mark.skipif(sys.platform == "win32", reason="uses SIGTERM")
def test_the_service_stops_cleanly_in_mid_run_and_catches_up_when_started_again(tmp_path):
    def serve(wait):
        command = [sys.executable, "-m", "sk_dss", "-C", tmp_path, "--log-format=json", "schedule"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as service:
            watchdog = threading.Timer(PATIENCE_S, service.kill)
            watchdog.start()
            log = map(json.loads, service.stderr)
            try:
                wait(log)
            finally:
                service.send_signal(signal.SIGTERM)
                rest = [record["message"] for record in log]
                watchdog.cancel()
        assert (service.returncode, rest[-1]) == (0, "stopped")
        return [run.status for run in runs.last_runs(Workspace(tmp_path).database, 5)]

    write_schedule(tmp_path, "workers = 1")
    with socket.create_server(("127.0.0.1", 0)) as server, ExitStack() as callers:
        server.settimeout(PATIENCE_S)
        never_answers = {"url": f"http://127.0.0.1:{server.getsockname()[1]}/a.csv", "timeout_s": PATIENCE_S}
        add_plant(tmp_path, "a", records(days=230), source=[never_answers])
        assert serve(lambda log: callers.enter_context(server.accept()[0])) == ["interrupted"]
    small_fleet(tmp_path, "a")
    assert serve(lambda log: next(record for record in log if "path" in record))[-2:] == ["done", "interrupted"]
    assert len(scheduled_backups(tmp_path)) == 1
