"""Bringing a database's tables up to this release."""

from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory

from sk_dss import __version__
from sk_dss.config.base import shipped
from sk_dss.store.database import Database, DatabaseError
from sk_dss.store.lock import BusyError, lock_holder
from sk_dss.store.snapshots import snapshot

BACKUP_TIME = "%Y%m%dT%H%M%S.%fZ"


def current_revision(connection: sa.Connection) -> str | None:
    """The last migration applied; None for a new database."""
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(sa.text("SELECT version_num FROM alembic_version"))  # type: ignore[no-any-return]


def alembic_config(connection: sa.Connection | None = None) -> Config:
    """Alembic's settings. It is handed a connection, since it mangles and prints passwords in a URL."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(shipped("migrations")).replace("%", "%%"))
    return config


def newest_revision() -> str:
    """The last migration that this release has."""
    return str(ScriptDirectory.from_config(alembic_config()).get_current_head())


def backup_path(root: Path, label: str, now: datetime) -> Path:
    """Where a backup made now goes: ``backups/<label>-<time in UTC>.sqlite``."""
    return root / "backups" / f"{label}-{now.astimezone(UTC):{BACKUP_TIME}}.sqlite"


def refuse_unknown(revision: str, database: object) -> None:
    """Raise DatabaseError unless this release has the migration ``revision``."""
    if revision not in {script.revision for script in ScriptDirectory.from_config(alembic_config()).walk_revisions()}:
        raise DatabaseError(
            f"{database} is from a newer release of sk-dss than this one, {__version__}, or from another program: "
            f"its tables are at revision {revision}, and the newest known is {newest_revision()}. It was left as it is."
        )


def migrate(connection: sa.Connection, revision: str = "head") -> None:
    """Apply the migrations up to ``revision``, within the connection's transaction."""
    command.upgrade(alembic_config(connection), revision)


def upgrade(database: Database, *, back_up: bool = True) -> Path | None:
    """Apply all outstanding migrations, or none. A SQLite database is backed up first, to the path returned."""
    newest = newest_revision()
    with database.reading() as connection:
        if current_revision(connection) == newest:
            return None
    backup = None
    with database.migrating() as connection:
        revision = current_revision(connection)
        if revision == newest:  # another process came first
            return None
        if revision is not None:
            refuse_unknown(revision, database)
            if holder := lock_holder(database):
                raise BusyError(holder)
            if database.path and back_up:
                backup = backup_path(database.path.parent, f"revision-{revision}", datetime.now(UTC))
                snapshot(database.path, backup)
        try:
            migrate(connection)
        except Exception as error:
            if backup:  # or a service that keeps trying would fill the disk with copies
                backup.unlink()
            cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            raise DatabaseError(f"{database} could not be upgraded, and was left as it is: {cause}") from error
    return backup
