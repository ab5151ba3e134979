import sqlite3
from contextlib import closing

import pytest

from sk_dss.findings import DataError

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
