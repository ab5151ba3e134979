"""Which module reads which kind of source, and what a source is called.

To add a kind of source: describe its keys in ``sk_dss.config.sources``, write a module here with the two functions of
``Reader``, and enter it in ``_READERS``.
"""

from collections.abc import Sequence
from typing import Any, Protocol

from sk_dss.config.sources import FileSource, QuerySource, Source, WebSource
from sk_dss.findings import ConfigError
from sk_dss.intake.sources import files, query, web
from sk_dss.intake.sources.content import RawParts, Request, digest, joint_digest


class Reader(Protocol):
    """A module that reads one kind of source."""

    def place(self, source: Any, /) -> str:
        """Where the source is. This is shown and stored, so it must hold no secret."""

    def read(self, source: Any, name: str, request: Request, /) -> RawParts:
        """The source's content. ``name`` is what messages call the source."""


_READERS: dict[type, Reader] = {FileSource: files, WebSource: web, QuerySource: query}


def obtain(source: Source, request: Request) -> tuple[str, RawParts]:
    """A digest of what a source holds now, and that content."""
    if type(source) not in _READERS:
        raise ConfigError("a source needs a path, a url or a query")
    parts = _READERS[type(source)].read(source, source.name or place(source), request)
    contents = (each if isinstance(each, bytes) else each.to_csv(index=False).encode() for _, each in parts)
    return joint_digest(map(digest, contents)), parts


def place(source: Source) -> str:
    """Where a source is, as far as that can be shown, with its sheet."""
    where = _READERS[type(source)].place(source) if type(source) in _READERS else "table"
    return where if source.sheet is None else f"{where} [{source.sheet}]"


def source_keys(sources: Sequence[Source]) -> list[str]:
    """What each source's history is kept under.

    Parameters
    ----------
    sources
        A plant's sources, in the order of its definition.

    Returns
    -------
    list[str]
        For each, its name, or else where it is and which rows it selects. No two are alike, and none shows a secret.
    """
    keys: list[str] = []
    for source in sources:
        key = base = source.name or " ".join([place(source), *(f"{k}={v}" for k, v in sorted(source.where.items()))])
        while key in keys:
            key = f"{base} #{sum(other.startswith(base) for other in keys) + 1}"
        keys.append(key)
    return keys
