import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest
from fleets import END, add_plant, printed, records

from sk_dss.daily.job import run
from sk_dss.service.backups import back_up_and_prune
from sk_dss.service.status import status
from sk_dss.store import runs, schema
from sk_dss.store.lock import run_lock
from sk_dss.workspace.folder import Workspace

NOW = datetime.now(UTC)


def ending(days_ago):
    return records(days=230).shift((NOW.date() - END).days - days_ago, freq="D")


def codes(workspace, now=None):
    return [problem.code for problem in status(workspace, now).problems]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root = tmp_path_factory.mktemp("original")
    add_plant(root, "fresh", ending(1))
    add_plant(root, "closed", ending(100), retired=NOW.date() - timedelta(99))
    workspace = Workspace(root)
    run(workspace)
    workspace.database.close()
    return root


@pytest.fixture
def root(original, tmp_path):
    return shutil.copytree(original, tmp_path / "workspace")


def test_a_healthy_workspace_shows_its_runs_plants_and_models(cli, root, database_url):
    assert "No run" in cli("-C", root, "status", exit_code=1).stderr
    cli("-C", root, "db", "copy")
    found = json.loads(cli("-C", root, "status", "--format", "json").stdout)
    assert [(run["status"], run["plants_updated"]) for run in found["runs"]] == [("done", 2)]
    assert [(plant["plant"], plant["state"], plant["model"]) for plant in found["plants"]] == [
        ("closed", "retired", 1),
        ("fresh", "ok", 1),
    ]
    assert found["plants"][1]["last_day"] == str(NOW.date() - timedelta(1))
    assert "provisional" in cli("-C", root, "status").stdout


def test_silent_and_failed_plants_give_exit_code_3(cli, root):
    add_plant(root, "quiet", ending(8))
    add_plant(root, "lost", ending(1), source=[{"path": "missing.csv"}])
    (root / "plants" / "typo.toml").write_text("nmae = 1")
    run(Workspace(root))
    add_plant(root, "young", ending(1))
    shown = cli("-C", root, "status", "--format", "csv", exit_code=3)
    assert printed(shown)["state"].tolist() == ["retired", "ok", "failed", "silent", "failed", "new"]
    assert "lost failed: missing.csv" in shown.stderr
    (root / "sk-dss.toml").write_text("silent_after_days = 10")
    assert codes(Workspace(root)) == ["plant_failed", "plant_failed"]


def test_jobs_are_overdue_a_day_after_their_time_and_a_run_of_one_plant_does_not_count(root):
    workspace = Workspace(root)
    back_up_and_prune(workspace, keep=1)
    assert codes(workspace, datetime.now(UTC) + timedelta(hours=23)) == []
    later = NOW + timedelta(hours=50)
    with workspace.database.writing() as connection:
        partial = runs.start_run(connection, "run", later.date(), later, "host", whole_fleet=False)
        runs.finish_run(connection, partial, later, "done", 1, 0)
    assert codes(workspace, later) == ["run_overdue", "backup_overdue"]


def test_backups_that_have_never_worked_are_overdue(root):
    workspace, later = Workspace(root), NOW + timedelta(days=3)
    assert "backup_overdue" not in codes(workspace, later)  # nobody has started the scheduler
    (root / "backups").touch()
    with pytest.raises(FileExistsError):
        back_up_and_prune(workspace, keep=1)
    assert "backup_overdue" in codes(workspace, later)


def test_a_run_is_running_only_while_it_holds_the_lock(root):
    workspace = Workspace(root)
    with run_lock(workspace.database):
        with workspace.database.writing() as connection:
            runs.start_run(connection, "run", NOW.date(), NOW, "host")
        assert (status(workspace).runs["status"][0], status(workspace).exit_code) == ("running", 0)
    assert (status(workspace).runs["status"][0], codes(workspace)) == ("interrupted", ["run_interrupted"])


def test_a_failed_run_keeps_its_cause(root):
    shutil.rmtree(root / "reports")
    (root / "reports").touch()
    with pytest.raises(OSError, match="reports"):
        run(Workspace(root))
    (problem,) = status(Workspace(root)).problems
    assert (problem.code, "reports" in problem.message) == ("run_failed", True)


def test_findings_are_open_while_they_concern_an_active_plants_latest_days(root):
    workspace, yesterday = Workspace(root), NOW.date() - timedelta(1)
    findings = [
        ("fresh", "lasting", "warning", None),
        ("fresh", "recent", "error", yesterday - timedelta(6)),
        ("fresh", "past", "warning", yesterday - timedelta(7)),
        ("fresh", "remark", "info", None),
        ("closed", "lasting", "warning", None),
    ]
    with workspace.database.writing() as connection:
        connection.execute(schema.finding.delete())
        for plant, code, severity, end in findings:
            row = {"plant": plant, "code": code, "severity": severity, "last_day": end, "message": code}
            connection.execute(schema.finding.insert(), row)
    assert status(workspace).findings["code"].tolist() == ["lasting", "recent"]
    assert status(workspace).plants["open_findings"].tolist() == [0, 2]


def test_every_line_of_the_log_can_be_json(cli, root):
    (root / "data" / "fresh.csv").unlink()
    said = cli("-C", root, "--log-format", "json", "run", "--workers", 1, exit_code=3).stderr
    *_, error, summary = map(json.loads, said.splitlines())
    assert (error["level"], error["message"][:21]) == ("error", "fresh: data/fresh.csv")
    assert (summary["level"], summary["message"]) == ("info", "Plants: 0 updated, 1 unchanged, 1 failed.")
    assert datetime.fromisoformat(summary["time"]).utcoffset() == timedelta(0)
    assert json.loads(cli("-C", root / "data", "--log-format", "json", "run", exit_code=2).stderr)["level"] == "error"
