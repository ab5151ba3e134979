"""The database. All SQL is here; other packages only pass connections on, and get dataclasses and frames back."""

from pathlib import Path

from sqlalchemy import URL, Connection

__all__ = ["URL", "Connection", "sqlite_url"]


def sqlite_url(root: Path) -> URL:
    """The address of the database file of the workspace at ``root``."""
    return URL.create("sqlite", database=str(root.resolve() / "sk-dss.sqlite"))
