import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from mishaps import TODAY, results, small_fleet

from sk_dss.daily.job import run
from sk_dss.service.backups import back_up, back_up_and_prune, restore, scheduled_backups
from sk_dss.service.tokens import access_of, create_token, is_shared, revoke_token
from sk_dss.store import exchange, identities, lock, schema, sqlite_url
from sk_dss.store.database import Database, DatabaseError
from sk_dss.store.rows import rows_of
from sk_dss.store.snapshots import draft_beside
from sk_dss.workspace.folder import Workspace


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    workspace = Workspace(small_fleet(tmp_path_factory.mktemp("original"), "a"))
    run(workspace, today=TODAY)
    with workspace.database.writing() as connection:
        connection.execute(schema.token.insert().values(name="all", digest="0", can_write=True, plants=None))
    workspace.database.close()
    return workspace.root


@pytest.fixture
def root(original, tmp_path):
    return shutil.copytree(original, tmp_path / "a workspace, 100% ours")


def everything(url):
    with closing(Database(url)) as database, database.reading() as connection:
        nulls = connection.scalar(sa.select(sa.func.count()).where(schema.token.c.plants.is_(None)))
        return nulls, {name: rows_of(connection, table) for name, table in schema.metadata.tables.items()}


def test_a_copy_has_every_row_and_runs_go_on_from_it(cli, root, database_url):
    cli("-C", root, "db", "copy")
    assert everything(database_url) == everything(sqlite_url(root))
    assert "is not empty" in cli("-C", root, "db", "copy", exit_code=2).stderr
    small_fleet(root, "ab")
    for url in (database_url, sqlite_url(root)):
        result = run(Workspace(root, url), today=TODAY)
        assert (result.unchanged, result.updated) == (["a"], ["b"])
    assert results(database_url) == results(sqlite_url(root))


def test_a_restore_brings_back_every_row_and_saves_what_it_replaces(cli, root, database_url):
    assert "now in" not in cli("-C", root, "db", "restore", root / "sk-dss.sqlite").stderr
    then, backup = everything(database_url), Path(cli("-C", root, "db", "backup").stdout.strip())
    written = backup.read_bytes()
    with Database(database_url).writing() as connection:
        connection.execute(schema.daily.delete())
        identities.register(connection, ["a", "later"], {})
    now = everything(database_url)
    saved = restore(Workspace(root), backup)
    assert everything(database_url) == then != now
    assert everything(f"sqlite:///{shutil.copy(saved, root.parent)}") == now
    assert backup.read_bytes() == written
    assert "overwrites nothing" in cli("-C", root, "db", "backup", backup, exit_code=2).stderr


def test_a_restore_revives_no_token_and_repeats_no_edition(cli, root, database_url):
    cli("-C", root, "db", "copy")
    workspace = Workspace(root)
    tokens = {name: create_token(workspace, name) for name in ("stays", "left", "renewed")}
    backup = back_up(workspace)
    for name in ("left", "renewed"):
        revoke_token(workspace, name)
    tokens |= {"again": create_token(workspace, "renewed"), "new": create_token(workspace, "new", only=["a"])}
    with workspace.database.writing() as connection:
        exchange.next_edition(connection, lambda: "us")
    restore(workspace, backup)
    assert [name for name, token in tokens.items() if access_of(workspace, token)] == ["stays"]
    assert is_shared(workspace)
    with workspace.database.writing() as connection:
        assert exchange.next_edition(connection, lambda: "strangers") == ("us", 2)


def test_only_a_run_does_not_wait_for_the_disk(root):
    def note(connection):
        levels.append(connection.exec_driver_sql("PRAGMA synchronous").scalar())

    workspace, levels = Workspace(root), []
    run(workspace, today=TODAY, prepare=note)
    with workspace.database.writing() as connection:
        note(connection)
    assert levels == [1, 2]  # SQLite's NORMAL and FULL


def newer(path):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda path: path.write_text("date,flow\n"), "cannot be read as a backup"),
        (lambda path: path.write_bytes(path.read_bytes()[:200_000]), "cannot be read as a backup"),
        (lambda path: path.write_bytes(b""), "not a database of sk-dss"),
        (newer, "newer release"),
    ],
)
def test_a_bad_backup_is_refused(cli, root, spoil, words):
    before, backup = everything(sqlite_url(root)), back_up(Workspace(root))
    spoil(backup)
    assert words in cli("-C", root, "db", "restore", backup, exit_code=1).stderr
    assert everything(sqlite_url(root)) == before
    assert list(backup.parent.iterdir()) == [backup]


@pytest.mark.parametrize("damaged", [slice(0, 100), slice(200_000, 260_000)])
def test_a_damaged_database_is_never_backed_up_but_can_be_restored(root, damaged):
    before, backup = everything(sqlite_url(root)), back_up_and_prune(Workspace(root), keep=1)
    content = bytearray((root / "sk-dss.sqlite").read_bytes())
    content[damaged] = b"?" * len(content[damaged])
    (root / "sk-dss.sqlite").write_bytes(content)
    with pytest.raises(DatabaseError):
        back_up_and_prune(Workspace(root), keep=1)
    assert restore(Workspace(root), backup).read_bytes() == content
    assert everything(sqlite_url(root)) == before


def test_a_run_holds_up_a_restore_but_not_a_backup(cli, root, monkeypatch):
    monkeypatch.setattr(lock, "_WAIT_S", 0.05)
    workspace = Workspace(root)
    before = everything(sqlite_url(root))
    with lock.run_lock(workspace.database), workspace.database.writing() as connection:
        connection.execute(schema.daily.delete())
        backup = back_up(workspace, root.parent / "copy.sqlite")
        assert "in use by run" in cli("-C", root, "db", "restore", backup, exit_code=1).stderr
    assert everything(f"sqlite:///{backup}") == before


def test_only_old_scheduled_backups_and_abandoned_drafts_are_deleted(root):
    workspace = Workspace(root)
    manual = back_up(workspace)
    renamed = Path(shutil.copy(manual, manual.with_stem("scheduled-keep-this")))
    manual.with_name(".sk-dss-draft-killed").mkdir()
    with draft_beside(manual) as in_use:
        in_use.touch()
        made = [back_up_and_prune(workspace, keep=2) for _ in range(4)]
        assert in_use.exists()
    assert list(scheduled_backups(root).values()) == made[2:]
    assert set(manual.parent.iterdir()) == {manual, renamed, *made[2:]}


def test_there_must_be_something_to_back_up_and_somewhere_to_copy_to(cli, tmp_path):
    small_fleet(tmp_path, "a")
    assert "nothing to back up" in cli("-C", tmp_path, "db", "backup", exit_code=1).stderr
    assert "set SK_DSS_DATABASE_URL" in cli("-C", tmp_path, "db", "copy", exit_code=2).stderr


def test_a_backup_that_runs_out_of_room_leaves_nothing(assessed_demo, tmp_path):
    """The database must be larger than SQLite's cache, or the write fails too late to leave a journal."""
    root = shutil.copytree(assessed_demo, tmp_path / "demo")
    resource = pytest.importorskip("resource")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, usual[1]))
    try:
        with pytest.raises(DatabaseError):
            back_up(Workspace(root))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert list((root / "backups").iterdir()) == []
