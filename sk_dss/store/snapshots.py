"""Copying a SQLite database to a file that appears whole or not at all."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import filelock

from sk_dss.store.database import BUSY_TIMEOUT_S, explained

_DRAFTS = ".sk-dss-draft-"


def snapshot(source: Path, target: Path) -> None:
    """Copy a SQLite database as it stands at one moment."""
    with draft_beside(target) as draft:
        with explained(source), closing(sqlite3.connect(source, timeout=BUSY_TIMEOUT_S)) as connection:
            connection.execute("VACUUM INTO ?", [str(draft)])
        draft.replace(target)


@contextmanager
def draft_beside(path: Path) -> Iterator[Path]:
    """A name for a temporary database. It is not in the system's temporary folder, which may be small or in memory.

    A draft is locked while it is in use, so those that killed processes left can be known, and are deleted.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    for other in path.parent.glob(f"{_DRAFTS}*"):
        with suppress(OSError):  # it is in use, or another user's
            with _lock(other):
                pass
            shutil.rmtree(other)
    with TemporaryDirectory(prefix=_DRAFTS, dir=path.parent) as folder, _lock(Path(folder)):
        yield Path(folder) / "draft.sqlite"


def _lock(folder: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(folder / "lock", timeout=0)
