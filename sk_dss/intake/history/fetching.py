"""Asking each source for what is new, given its history. This is all of a run's reading; nothing is interpreted yet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from sk_dss.config.sources import RemoteSource, Source
from sk_dss.intake.history.clock import as_date, day_number
from sk_dss.intake.history.source_history import SourceHistory, last_day, stored_bookmark
from sk_dss.intake.sources.content import Parts, Request, digest, joint_digest, names_digest
from sk_dss.intake.sources.readers import obtain, source_keys
from sk_dss.intake.sources.sharing import SharedSources, same_cells
from sk_dss.records import SourceState

_BEGINNING = date(1950, 1, 1)


@dataclass(frozen=True)
class Fetched:
    """A source's content. It has ``changed`` if it or its definition is new, or a day left unfinished has ended.

    It has ``only_grown`` if its files are as they were, but for new rows at the end of the only one, or else but for
    the last of several and any new ones after it.
    """

    key: str
    fingerprint: str
    changed: bool
    parts: Parts = field(repr=False)
    only_grown: bool = False


def fetch(
    sources: Sequence[Source],
    root: Path,
    known: Mapping[str, SourceState],
    today: date,
    shared: SharedSources | None = None,
) -> list[Fetched]:
    """Read each source's files, address or query.

    A query or an address is asked only for the days since ``look_back_days`` before the last one that is known,
    unless its definition has changed.

    Parameters
    ----------
    sources
        A plant's sources.
    root
        The folder to which paths are relative.
    known
        The stored histories, by the keys that ``source_keys`` gives.
    today
        The present day at the plant.
    shared
        Holds what several plants select their rows from, so that it is read once for them all.

    Returns
    -------
    list[Fetched]
        Each source's content, in the order of ``sources``, for ``ingest``.

    Raises
    ------
    SourceUnavailableError
        A source cannot be reached now, is locked, or gave no whole answer within its ``timeout_s``.
    DataError
        A source refuses the request, or holds more than the limits allow.
    ConfigError
        A source does not say where it is.
    """
    shared = shared or SharedSources()
    return [
        _fetch_one(key, source, root, known.get(key), today, shared)
        for key, source in zip(source_keys(sources), sources, strict=True)
    ]


def _fetch_one(
    key: str, source: Source, root: Path, state: SourceState | None, today: date, shared: SharedSources
) -> Fetched:
    definition = _definition_digest(source)
    edited = state is not None and not state.fingerprint.startswith(definition)
    since = _BEGINNING if state is None or edited else _first_day_wanted(source, state)
    read = partial(obtain, source, Request(root, since, today, shared.servers))
    # If the cells are now read in another way, the former way needs the file itself once more.
    needs_whole_file = state is not None and edited and not same_cells(SourceHistory.from_state(state).source, source)
    content_digest, parts = read() if needs_whole_file else shared.delivery(source, since, read)
    fingerprint = definition + content_digest
    changed = state is None or state.fingerprint != fingerprint or _pending_day_has_ended(state, today)
    only_grown = state is not None and changed and _begins_as_before(parts, definition, state)
    return Fetched(key, fingerprint, changed, parts, only_grown)


def _begins_as_before(parts: Parts, definition: str, state: SourceState) -> bool:
    mark = stored_bookmark(state)
    if mark is None or names_digest(parts[: mark.files]) != mark.names:
        return False
    *earlier, last = (content for _, content in parts[: mark.files])
    if not isinstance(last, bytes):
        return False
    digests = [digest(content) for content in earlier if isinstance(content, bytes)]
    digests.append(mark.last_file or digest(memoryview(last)[: mark.size]))
    return definition + joint_digest(digests) == state.fingerprint


def _definition_digest(source: Source) -> str:
    """Of the keys that are written: ``stamp = "start"`` overrules a header, although it is the default."""
    return digest(source.model_dump_json(exclude_unset=True, exclude={"database", "timeout_s"}).encode())


def _first_day_wanted(source: Source, state: SourceState) -> date:
    if isinstance(source, RemoteSource) and (last := last_day(state)) is not None:
        return as_date(last) - timedelta(source.look_back_days)
    return _BEGINNING


def _pending_day_has_ended(state: SourceState, today: date) -> bool:
    pending = state.details.get("pending")
    return pending is not None and pending < day_number(today)
