"""What every reader of a source is asked, and what it gives."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from sk_dss.intake.sources.deadline import Servers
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


def only_file(parts: Parts) -> bytes | None:
    """The bytes of a delivery that is one file or download."""
    return parts[0][1] if len(parts) == 1 and isinstance(parts[0][1], bytes) else None


def digest(content: bytes) -> str:
    """A short text that changes whenever the content does."""
    return hashlib.sha256(content).hexdigest()[:24]


def joint_digest(contents: Iterable[bytes]) -> str:
    """The digest of all that a source has given."""
    return digest("".join(map(digest, contents)).encode())
