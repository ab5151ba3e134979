"""Getting each source's content. This module and ``remote`` do all of a run's reading; nothing is interpreted yet."""

import glob
import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

import pandas as pd

from sk_dss.config.sources import Source
from sk_dss.findings import ConfigError, SourceUnavailableError
from sk_dss.intake.history.blocks import History, last_day
from sk_dss.intake.history.delivery import Parts
from sk_dss.intake.sources.sharing import Obtained, SharedSources, same_cells
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.clock import as_date, day_number
from sk_dss.intake.tables.formats import about, read_file
from sk_dss.records import SourceState

_BEGINNING = date(1950, 1, 1)


@dataclass(frozen=True)
class Fetched:
    """A source's content. It has ``changed`` if it or its definition is new, or a day left unfinished has ended."""

    key: str
    fingerprint: str
    changed: bool
    parts: Parts = field(repr=False)


def source_keys(sources: Sequence[Source]) -> list[str]:
    """What each source's history is kept under: its name, or else where it is. No key shows a secret."""
    keys: list[str] = []
    for source in sources:
        key = base = source.name or " ".join([place(source), *(f"{k}={v}" for k, v in sorted(source.where.items()))])
        while key in keys:
            key = f"{base} #{sum(other.startswith(base) for other in keys) + 1}"
        keys.append(key)
    return keys


def place(source: Source) -> str:
    """Where a source is, as far as that can be shown. Any part of an address but its host may be a secret."""
    if source.url is not None:
        url = urlsplit(source.url)
        where = f"{_host(url)} {_digest((url.path + url.query).encode())[:6]}"
    elif source.query is not None:
        database = source.database_env or str(source.database).rpartition("@")[2]
        where = f"query {_digest(' '.join([database, *source.query.split()]).encode())[:6]}"
    else:
        where = source.path or "table"
    return where if source.sheet is None else f"{where} [{source.sheet}]"


def _host(url: SplitResult) -> str:
    """The host's name. In an address that is malformed, what stands in its place may be a user or a session."""
    host = url.hostname or ""
    return host if re.fullmatch(r"[\w.:-]+", host) and "@" not in url.path + url.query + url.fragment else "web"


def fetch(
    sources: Sequence[Source],
    root: Path,
    known: Mapping[str, SourceState],
    today: date,
    shared: SharedSources | None = None,
) -> list[Fetched]:
    """Read each source's files, address or query. Paths are relative to ``root``.

    A query or an address is asked only for the days since ``look_back_days`` before the last one in ``known``,
    unless its definition has changed. What is ``shared`` with other plants is read once for them all.
    """
    fetched = []
    for key, source in zip(source_keys(sources), sources, strict=True):
        state, definition = known.get(key), _digest(source.model_dump_json(exclude={"database"}).encode())
        same = state is not None and state.fingerprint.startswith(definition)
        last = last_day(state) if state and same and source.path is None else None
        since = _BEGINNING if last is None else as_date(last) - timedelta(source.look_back_days)
        obtain = partial(_obtain, source, root, since, today)
        # If the cells are now read in another way, the former way needs the file itself once more.
        if shared and (state is None or same or same_cells(History.from_state(state).source, source)):
            digest, parts = shared.delivery(source, since, obtain)
        else:
            digest, parts = obtain()
        pending = state.details.get("pending") if state else None
        fingerprint = definition + digest
        changed = not state or state.fingerprint != fingerprint or (pending is not None and pending < day_number(today))
        fetched.append(Fetched(key, fingerprint, changed, parts))
    return fetched


def _obtain(source: Source, root: Path, since: date, today: date) -> Obtained:
    parts: Sequence[tuple[str, bytes | pd.DataFrame]]
    if source.path is not None:
        parts = _files(source.path, root)
    elif source.url is not None or source.query is not None:
        from sk_dss.intake.sources import remote

        with about(name := source.name or place(source)):
            parts = [
                (name, remote.download(source, since, today) if source.url else remote.run_query(source, root, since))
            ]
    else:
        raise ConfigError("a source needs a path, a url or a query")
    contents = (each if isinstance(each, bytes) else each.to_csv(index=False).encode() for _, each in parts)
    return _digest("".join(map(_digest, contents)).encode()), parts


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def _files(pattern: str, root: Path) -> list[tuple[str, bytes]]:
    """The files that a path or a glob names, in order of name, without the lock files of spreadsheet programs."""
    names = [pattern]
    if not (root / pattern).is_file():
        matches = sorted(glob.glob(pattern, root_dir=root, recursive=True))  # noqa: PTH207 (it may be absolute)
        names = [name for name in matches if (root / name).is_file() and not Path(name).name.startswith("~$")]
    if not names:
        raise SourceUnavailableError(f"{pattern}: there is no such file in {root.resolve()}")
    with about(pattern):
        limits.check(sum((root / name).stat().st_size for name in names), limits.FILE_BYTES, "bytes")
    parts = []
    for name in names:
        with about(name):
            parts.append((name, read_file(root / name)))
    return parts
