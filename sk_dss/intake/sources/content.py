"""What every reader of a source is asked, and what it gives."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from sk_dss.intake.sources.deadline import Servers
from sk_dss.intake.tables.delimited import has_last_line_end
from sk_dss.intake.tables.grid import Grid

RawParts: TypeAlias = Sequence[tuple[str, bytes | pd.DataFrame]]
"""What a reader gives, by name: each file's bytes, or a query's rows."""

Content: TypeAlias = bytes | pd.DataFrame | list[Grid]
Parts: TypeAlias = Sequence[tuple[str, Content]]
"""The same, or in its place one plant's share of the tables in it."""


@dataclass(frozen=True)
class Request:
    """The days that are wanted, from ``since`` to ``today``, and the folder to which paths are relative.

    ``servers`` gives a source on another machine its deadline.
    """

    root: Path
    since: date
    today: date
    servers: Servers = field(default_factory=Servers)


def ends_all_lines(parts: Parts) -> bool:
    """Whether each part is a file whose last line is ended."""
    return all(isinstance(each, bytes) and has_last_line_end(each) for _, each in parts)


def digest(content: bytes | memoryview) -> str:
    """A short text that changes whenever the content does."""
    return hashlib.sha256(content).hexdigest()[:24]


def names_digest(parts: Parts) -> str:
    """The digest of the files' names, which may say of what month or side their tables are."""
    return digest(repr([name for name, _ in parts]).encode())


def joint_digest(digests: Iterable[str]) -> str:
    """The digest of all that a source has given, from that of each part."""
    return digest("".join(digests).encode())
