"""Looking after a workspace's database: backing it up, restoring, upgrading and moving it."""

import shutil
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from sk_dss.findings import ConfigError
from sk_dss.store import copying, sqlite_url
from sk_dss.store.database import Database, DatabaseError
from sk_dss.store.lock import run_lock
from sk_dss.store.upgrading import BACKUP_TIME, backup_path, current_revision, upgrade
from sk_dss.workspace.folder import DATABASE_VARIABLE, Workspace

RESTORE_STEPS, COPY_STEPS = 3, 2
"""How often ``restore`` and ``copy_database`` call their ``progress``."""

_SCHEDULED = "scheduled"
_UNFINISHED = ".backup-unfinished"  # not in backups/, which may be what fails


def back_up(workspace: Workspace, path: Path | None = None) -> Path:
    """Write the database, without upgrading it, to a new SQLite file: ``path``, or one in ``backups/``."""
    path = path or backup_path(workspace.root, "manual", datetime.now(UTC))
    if path.exists():
        raise ConfigError(f"{path} exists already, and a backup overwrites nothing")
    with closing(Database(workspace.database_url)) as database:
        copying.write_backup(database, path)
    return path


def scheduled_backups(root: Path) -> dict[datetime, Path]:
    """The backups that the scheduler made, by their time, oldest first. One that was renamed is no longer its own."""
    found = {}
    for path in sorted((root / "backups").glob(f"{_SCHEDULED}-*.sqlite")):
        with suppress(ValueError):
            found[datetime.strptime(path.stem, f"{_SCHEDULED}-{BACKUP_TIME}").replace(tzinfo=UTC)] = path
    return found


def unfinished_since(root: Path) -> datetime | None:
    """When the scheduler first tried the backup that it has not yet managed to make, if there is one."""
    try:
        return datetime.fromtimestamp((root / _UNFINISHED).stat().st_mtime, UTC)
    except FileNotFoundError:
        return None


def back_up_and_prune(workspace: Workspace, keep: int) -> Path:
    """Make a scheduled backup. Only once it is whole, delete the oldest scheduled ones, so that ``keep`` remain."""
    path = backup_path(workspace.root, _SCHEDULED, datetime.now(UTC))
    if unfinished_since(workspace.root) is None:
        (workspace.root / _UNFINISHED).touch()
    back_up(workspace, path)
    (workspace.root / _UNFINISHED).unlink()
    others = [each for each in scheduled_backups(workspace.root).values() if each != path]
    for old in others[::-1][keep - 1 :]:
        old.unlink()
    return path


def restore(workspace: Workspace, backup: Path, progress: Callable[[], object] = lambda: None) -> Path | None:
    """Put a backup in place of the database. Returns where what it replaced was saved, unless that was empty."""
    saved = backup_path(workspace.root, "replaced", datetime.now(UTC))
    with (
        closing(Database(workspace.database_url)) as database,
        run_lock(database, "restore"),
        copying.opened_backup(backup, saved) as source,
    ):
        progress()
        _set_aside(database, saved)
        copying.carry_over(database, source, datetime.now(UTC))
        progress()
        copying.replace_contents(database, source)
        progress()
    return saved if saved.exists() else None


def _set_aside(database: Database, saved: Path) -> None:
    """A SQLite file that is too damaged to be backed up is moved there as it is."""
    try:
        if not copying.is_empty(database):
            copying.write_backup(database, saved)
    except DatabaseError as error:
        if not getattr(error.__cause__, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise
        database.close()
        for suffix in ("-wal", "-shm", ""):
            with suppress(FileNotFoundError):
                shutil.move(f"{database.path}{suffix}", f"{saved}{suffix}")


def upgrade_database(workspace: Workspace) -> tuple[str | None, Path | None]:
    """Bring the tables up to this release. Returns the revision that they had, and the backup if one was made."""
    with closing(Database(workspace.database_url)) as database:
        with database.reading() as connection:
            before = current_revision(connection)
        return before, upgrade(database)


def copy_database(workspace: Workspace, progress: Callable[[], object] = lambda: None) -> Database:
    """Copy the workspace's own SQLite file, which stays as it is, to its empty database; return that."""
    own, target = Database(sqlite_url(workspace.root)), Database(workspace.database_url)
    path = Path(str(own))
    if target.path == path:
        raise ConfigError(f"set {DATABASE_VARIABLE} to the database to copy to, such as postgresql://user@host/name")
    if not path.exists():
        raise ConfigError(f"there is nothing to copy: {path} does not exist")
    with closing(target), run_lock(own, "copy"), run_lock(target, "copy"):
        if not copying.is_empty(target):
            raise ConfigError(f"{target} is not empty. `sk-dss db restore {path}` backs it up, and then replaces it.")
        with copying.opened_backup(path, path) as source:
            progress()
            copying.replace_contents(target, source)
            progress()
    return target
