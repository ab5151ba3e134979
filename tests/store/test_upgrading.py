import shutil
import socket

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from mishaps import PATIENCE_S, PROCESSES, open_workspace

from sk_dss.config.base import shipped
from sk_dss.store import identities, schema, upgrading
from sk_dss.store.database import Database, DatabaseError
from sk_dss.store.lock import BusyError, run_lock
from sk_dss.store.rows import rows_of
from sk_dss.store.upgrading import alembic_config, current_revision, newest_revision, upgrade

HEAD = newest_revision()
MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "next", "{head}"

def upgrade():
    op.create_table("novelty", sa.Column("id", sa.Integer))
    with op.batch_alter_table("plant") as plant:
        plant.alter_column("name", type_=sa.String(200))
    {more}
"""


@pytest.fixture
def root(tmp_path):
    (tmp_path / "plants").mkdir()
    return tmp_path


@pytest.fixture
def database(database_url):
    database = Database(database_url)
    assert upgrade(database) is None
    with database.writing() as connection:
        identities.register(connection, ["a"], {})
        connection.execute(schema.finding.insert().values(plant="a", code="c", message="m", severity="info"))
    return database


@pytest.fixture
def new_release(tmp_path, monkeypatch):
    def install(more=""):
        folder = shutil.copytree(shipped("migrations"), tmp_path / "migrations")
        (folder / "versions" / "next.py").write_text(MIGRATION.format(head=HEAD, more=more))
        monkeypatch.setattr(upgrading, "shipped", lambda _: folder)

    return install


def state(database):
    with database.reading() as connection:
        findings = len(rows_of(connection, schema.finding))
        return current_revision(connection), sa.inspect(connection).has_table("novelty"), findings


def test_the_migrations_give_the_tables_of_the_models(database):
    assert ScriptDirectory.from_config(alembic_config()).get_heads() == [HEAD]
    with database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, schema.metadata) == []


def test_a_migration_keeps_the_rows_and_sqlite_is_backed_up_first(database, new_release):
    new_release()
    backup = upgrade(database)
    assert state(database) == ("next", True, 1)
    if database.is_sqlite:
        assert state(Database.at(backup)) == (HEAD, False, 1)


@pytest.mark.parametrize("fault", ["op.execute('SELECT nonsense')", "1 / 0", "op.execute('DELETE FROM plant')"])
def test_a_migration_that_fails_changes_nothing(database, new_release, fault):
    new_release(fault)
    with pytest.raises(DatabaseError, match="left as it is"):
        upgrade(database)
    assert state(database) == (HEAD, False, 1)
    assert not database.path or list(database.path.parent.glob("backups/*")) == []


def test_tables_are_not_changed_under_a_run(database, database_url, new_release):
    new_release()
    with run_lock(Database(database_url)), pytest.raises(BusyError):
        upgrade(database)
    assert state(database) == (HEAD, False, 1)


def test_a_database_from_a_newer_release_is_refused(cli, root, database):
    assert "already at revision" in cli("-C", root, "db", "upgrade").stderr
    with database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    for words in (["status"], ["db", "upgrade"]):
        assert "newer release" in cli("-C", root, *words, exit_code=1).stderr
    assert state(database) == ("9999", False, 1)


def test_services_may_start_together_on_a_new_database(root, database_url):
    together = PROCESSES.Barrier(3)
    services = [PROCESSES.Process(target=open_workspace, args=(root, database_url, together)) for _ in range(3)]
    for service in services:
        service.start()
    for service in services:
        service.join(PATIENCE_S)
    assert [service.exitcode for service in services] == [0, 0, 0]


@pytest.mark.parametrize(
    ("address", "exit_code"),
    [
        ("postgresql://user:hunter%252@127.0.0.1:{port}/name", 1),
        ("postgresql://user@127.0.0.1:{port}/name?password=hunter2", 1),
        ("postgresql://user:x@hunter2@127.0.0.1:{port}/name", 2),
        ("postgresql://user:hunter2/name", 2),
        ("host=127.0.0.1 password=hunter2", 2),
        ("mysql://user:hunter2@127.0.0.1:{port}/name", 2),
        ("sqlite://", 2),
    ],
)
def test_no_message_shows_a_password(cli, root, monkeypatch, address, exit_code):
    pytest.importorskip("psycopg")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("SK_DSS_DATABASE_URL", address.format(port=closed.getsockname()[1]))
        said = cli("-C", root, "status", exit_code=exit_code).output
    assert "database" in said
    assert "hunter" not in said
