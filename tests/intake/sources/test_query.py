import os
import shutil
import sqlite3
import sys
from contextlib import closing
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from sk_dss import intake
from sk_dss.config.sources import parse_source
from sk_dss.findings import DataError
from sk_dss.intake.sources import deadline, query

TODAY, NOBODY = date(2024, 3, 2), 65534
QUERY = {"database": "sqlite:///lims.db", "query": "SELECT * FROM log WHERE date >= :since", "look_back_days": 10}


@pytest.fixture
def sql(tmp_path):
    def execute(statement):
        with closing(sqlite3.connect(tmp_path / "lims.db")) as connection, connection:
            return connection.execute(statement).fetchall()

    execute("CREATE TABLE log (date TEXT, flow_m3 REAL)")
    execute("INSERT INTO log VALUES ('2024-01-01', 1), ('2024-02-25', 2), ('2024-03-01', 3)")
    return execute


def flows(read):
    return read.records.days["flow_m3"].dropna().tolist()


def test_a_query_looks_back_for_late_results_and_reads_all_again_when_its_definition_changes(run, sql):
    assert flows(run(QUERY)) == [1, 2, 3]
    sql("UPDATE log SET flow_m3 = 10 * flow_m3")
    assert flows(run(QUERY)) == [1, 20, 30]
    run(QUERY)
    assert run.changed == [False]
    assert flows(run(QUERY | {"look_back_days": 11})) == [10, 20, 30]


@pytest.mark.parametrize("query", ["DELETE FROM log", "WITH x AS (SELECT 1) DELETE FROM log RETURNING *"])
def test_a_query_cannot_write(run, sql, query):
    with pytest.raises(DataError, match=r"must start with SELECT|readonly"):
        run(QUERY | {"query": query})
    assert sql("SELECT count(*) FROM log") == [(3,)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"query": "SELECT * FROM absent"}, "no such table"),
        ({"database": "sqlite:///absent.db"}, "no database file"),
        ({"database": "user:hush@nowhere"}, "URL is not like"),
        ({"database": None, "database_env": "SK_DSS_NOT_SET"}, "variable that database_env names is not set"),
    ],
)
def test_faults_of_a_query_are_named(run, sql, change, cause):
    with pytest.raises(DataError, match=cause) as raised:
        run(QUERY | change)
    assert "hush" not in str(raised.value)


@pytest.fixture
def unwritable(tmp_path, run, sql):
    """A copy of the database in WAL mode, in a folder that can only be read. Root becomes nobody meanwhile."""
    if sys.platform == "win32":
        pytest.skip("a folder's permissions are not set in this way on Windows")
    sql("PRAGMA journal_mode = WAL")
    run(QUERY | {"query": "SELECT * FROM log"})  # which imports all that is needed
    with TemporaryDirectory(suffix=" lab #1") as folder:
        path, user = Path(shutil.copy(tmp_path / "lims.db", folder)), os.geteuid()
        os.chown(path, user or NOBODY, -1)
        path.parent.chmod(0o555)
        os.seteuid(user or NOBODY)
        yield path
        os.seteuid(user)


def read_all(path):
    source = parse_source({"database": f"sqlite:///{path}", "query": "SELECT * FROM log", "timeout_s": 2})
    return intake.ingest([source], intake.fetch([source], path.parent, {}, TODAY), {}, timezone="UTC", today=TODAY)


def test_a_file_in_wal_mode_is_read_from_a_folder_that_cannot_be_written(unwritable):
    with closing(sqlite3.connect(unwritable)) as plain, pytest.raises(sqlite3.OperationalError, match="readonly"):
        plain.execute("SELECT * FROM log")
    assert flows(read_all(unwritable)) == [1, 2, 3]


def test_rows_that_were_read_with_no_lock_are_read_again_if_the_file_changed(unwritable, monkeypatch):
    read_rows, readings = query._rows, []

    def disturbed(*arguments):
        readings.append(read_rows(*arguments))
        if len(readings) == 1:
            os.utime(unwritable, (0, 0))
        return readings[-1]

    monkeypatch.setattr(deadline, "FIRST_WAIT_S", 0)
    monkeypatch.setattr(query, "_rows", disturbed)
    assert (flows(read_all(unwritable)), len(readings)) == ([1, 2, 3], 2)
