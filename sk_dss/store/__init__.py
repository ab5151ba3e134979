"""The database. All SQL is here; other packages only pass connections on, and get dataclasses and frames back."""

from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import URL, Connection

__all__ = ["URL", "Connection", "few_or_all", "sqlite_url"]

_FEW_PLANTS = 500  # each is a parameter of the query, and an old SQLite takes only 999


def sqlite_url(root: Path) -> URL:
    """The address of the database file of the workspace at ``root``."""
    return URL.create("sqlite", database=str(root.resolve() / "sk-dss.sqlite"))


def few_or_all(plants: Sequence[str]) -> Sequence[str] | None:
    """The ``only`` for a reader: these plants if they are few, and else None, so that one query reads them all."""
    return plants if len(plants) <= _FEW_PLANTS else None
