"""Queries on real servers. `.ci/postgres .ci/mariadb pytest` provides them."""

import os
import socket
import threading
import time
from types import SimpleNamespace
from uuid import uuid4

import pytest
import sqlalchemy as sa

from sk_dss.findings import DataError, SourceUnavailableError
from sk_dss.intake.sources import deadline

RECENT = "SELECT * FROM log WHERE date >= :since"
LOCK = {"sqlite": "BEGIN EXCLUSIVE", "postgres": "BEGIN; LOCK TABLE log", "mariadb": "LOCK TABLES log WRITE"}
ENDLESS = {
    "sqlite": "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n",
    "postgres": "SELECT pg_sleep(600)",
    "mariadb": "SELECT SLEEP(600)",
}
WAITING = {
    "postgres": "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'",
    "mariadb": "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND state LIKE '%lock%'",
}
KILL = {"postgres": "SELECT pg_terminate_backend({})", "mariadb": "KILL {}"}
SERVERS = ["postgres", "mariadb"]


def connected(url):
    return sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool).connect()


@pytest.fixture
def mariadb_url():
    if "SK_DSS_TEST_MARIADB_URL" not in os.environ:
        pytest.skip("SK_DSS_TEST_MARIADB_URL does not name a MariaDB server")
    server, name = sa.make_url(os.environ["SK_DSS_TEST_MARIADB_URL"]), f"sk_dss_test_{uuid4().hex}"
    with connected(server) as admin:
        admin.exec_driver_sql(f"CREATE DATABASE {name}")
        yield server.set(database=name).render_as_string(hide_password=False)
        admin.exec_driver_sql(f"DROP DATABASE {name}")


@pytest.fixture(params=["sqlite", *SERVERS])
def lims(request, run, tmp_path, monkeypatch):
    """A database with three days of flow. ``flows`` reads it as a source, and ``admin`` is another user of it."""
    monkeypatch.setattr(deadline, "FIRST_WAIT_S", 0)
    kind = request.param
    url = f"sqlite:///{tmp_path / 'lims.db'}" if kind == "sqlite" else request.getfixturevalue(f"{kind}_url")
    monkeypatch.setenv("LIMS", url)

    def flows(query=RECENT, **keys):
        read = run({"database_env": "LIMS", "query": query, "look_back_days": 10} | keys)
        return read.records.days["flow_m3"].dropna().tolist()

    with connected(url) as admin:
        admin.exec_driver_sql("CREATE TABLE log (date DATE, flow_m3 DECIMAL(9, 2))")
        admin.exec_driver_sql("INSERT INTO log VALUES ('2024-01-01', 1.5), ('2024-02-25', 2), ('2024-03-01', 3)")
        yield SimpleNamespace(kind=kind, url=url, admin=admin, flows=flows)


def fetches_have_ended(within_s):
    left = [thread for thread in threading.enumerate() if thread.name == "sk-dss fetch"]
    for thread in left:
        thread.join(within_s)
    return not any(thread.is_alive() for thread in left)


def test_statements_as_people_write_them(lims):
    queries = [
        RECENT + ";",
        f";WITH x AS ({RECENT}) SELECT * FROM x",
        f"-- it's the :daily export\nSET NOCOUNT ON;\n{RECENT} /* from :since on */",
        f"{RECENT} AND ' :00:00 :x' LIKE '% :00:00 :_'",
        RECENT.replace(":since", "':since'"),
    ]
    if lims.kind == "postgres":
        queries += ["SELECT date::date, flow_m3::float FROM log WHERE date >= :since::date"]
    for query in queries:
        assert lims.flows(query) == [1.5, 2, 3], query


def test_only_recent_days_are_asked_for_again(lims):
    lims.flows()
    lims.admin.exec_driver_sql("UPDATE log SET flow_m3 = 10 * flow_m3")
    assert lims.flows() == [1.5, 20, 30]


def test_a_faulty_query_is_not_worth_another_try_and_none_can_write(lims):
    writing = {
        "sqlite": "WITH x AS (SELECT 1) DELETE FROM log RETURNING *",
        "postgres": "WITH x AS (DELETE FROM log RETURNING *) SELECT * FROM x",
        "mariadb": "SELECT date, wipe() FROM (SELECT '2024-01-01' AS date) AS x",
    }
    if lims.kind == "mariadb":
        lims.admin.exec_driver_sql("CREATE FUNCTION wipe() RETURNS INT BEGIN DELETE FROM log; RETURN 1; END")
    for query in ("SELECT absent FROM log", "SELECT * FROM absent", "SELECT FROM WHERE", writing[lims.kind]):
        with pytest.raises(DataError, match="the database said") as raised:
            lims.flows(query)
        assert not isinstance(raised.value, SourceUnavailableError), query
    assert lims.flows() == [1.5, 2, 3]


@pytest.mark.parametrize("stall", ["locked", "endless"])
def test_a_stalled_query_fails_in_time_and_lets_go_of_the_server(lims, stall):
    if stall == "locked":
        lims.admin.exec_driver_sql(LOCK[lims.kind])
    started = time.monotonic()
    with pytest.raises(SourceUnavailableError, match=r"timeout_s = 0\.5|locked"):
        lims.flows(RECENT if stall == "locked" else ENDLESS[lims.kind], timeout_s=0.5)
    assert time.monotonic() - started < 1.9
    assert fetches_have_ended(10)


@pytest.mark.parametrize("lims", SERVERS, indirect=True)
def test_a_lost_connection_is_tried_again(lims):
    lims.admin.exec_driver_sql(LOCK[lims.kind])
    killed = []

    def kill_the_reader():
        with connected(lims.url) as other:
            for _ in range(500):
                if waiting := other.execute(sa.text(WAITING[lims.kind])).scalar():
                    killed.append(other.exec_driver_sql(KILL[lims.kind].format(waiting)))
                    break
                time.sleep(0.02)
        lims.admin.invalidate()  # which gives up the lock

    killer = threading.Thread(target=kill_the_reader)
    killer.start()
    assert lims.flows() == [1.5, 2, 3]
    killer.join()
    assert killed


@pytest.mark.parametrize("lims", SERVERS, indirect=True)
def test_a_wrong_password_is_neither_tried_again_nor_shown(lims, monkeypatch):
    monkeypatch.setenv("LIMS", sa.make_url(lims.url).set(password="hush").render_as_string(hide_password=False))
    with pytest.raises(DataError, match="password") as raised:
        lims.flows()
    assert not isinstance(raised.value, SourceUnavailableError)
    assert "hush" not in str(raised.value)


@pytest.mark.parametrize("driver", ["postgresql+psycopg", "mysql+pymysql"])
def test_a_server_that_never_greets_fails_in_time(run, driver):
    pytest.importorskip(driver.partition("+")[2])
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"{driver}://user@127.0.0.1:{silent.getsockname()[1]}/lims"
        with pytest.raises(SourceUnavailableError, match=r"timeout_s = 0\.3"):
            run({"database": url, "query": RECENT, "timeout_s": 0.3})
