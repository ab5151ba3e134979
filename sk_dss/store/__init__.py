"""The database. All SQL is here; other packages only pass connections on, and get dataclasses and frames back."""

from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import URL, Connection

__all__ = ["URL", "Connection", "sole", "sqlite_url"]


def sqlite_url(root: Path) -> URL:
    """The address of the database file of the workspace at ``root``."""
    return URL.create("sqlite", database=str(root.resolve() / "sk-dss.sqlite"))


def sole(plants: Sequence[str]) -> str | None:
    """The ``only`` for a reader: the plant if there is just one, and else None, so that one query reads them all."""
    return plants[0] if len(plants) == 1 else None
