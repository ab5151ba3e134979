"""From what was fetched and what was known to a plant's records."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from pathlib import Path

import pandas as pd

from sk_dss.config.sources import ReadingOptions, Source
from sk_dss.findings import DataError, Finding
from sk_dss.intake.history import doubts, merging
from sk_dss.intake.history.appending import appended
from sk_dss.intake.history.clock import day_number
from sk_dss.intake.history.delivery import extended
from sk_dss.intake.history.fetching import Fetched
from sk_dss.intake.history.former import former_sources
from sk_dss.intake.history.mapping import Assumed, Mapped, map_history
from sk_dss.intake.history.revising import Change, change_between, change_by_new_days
from sk_dss.intake.history.source_history import SourceHistory, stored_bookmark
from sk_dss.intake.history.values import Values
from sk_dss.intake.sources.readers import source_keys
from sk_dss.intake.tables.formats import about, read_file
from sk_dss.intake.tables.matching import ColumnReading
from sk_dss.records import Delivery, Records, Revision, SourceState


@dataclass(frozen=True)
class Intake:
    """A plant's records, the states to store (only those that changed), and an account of the reading.

    ``guessed`` names the variables whose unit nothing states.
    """

    records: Records
    states: tuple[SourceState, ...]
    revisions: tuple[Revision, ...]
    findings: tuple[Finding, ...]
    columns: tuple[ColumnReading, ...]
    deliveries: tuple[Delivery, ...] = ()
    guessed: tuple[str, ...] = ()


@dataclass(frozen=True)
class _ReadSource:
    """One source's variables, what its delivery changed, and its history to store if there was a delivery."""

    key: str
    mapped: Mapped
    change: Change
    state: SourceState | None


def ingest(
    sources: Sequence[Source],
    fetched: Sequence[Fetched],
    known: Mapping[str, SourceState],
    *,
    timezone: str,
    today: date,
    afresh: bool = False,
) -> Intake:
    """Add what was fetched to each source's history, and make the plant's records. Nothing is read from anywhere.

    Parameters
    ----------
    sources
        The plant's sources. Where they overlap, the one listed last counts.
    fetched
        What ``fetch`` gave for them. With nothing, the records are made from ``known`` alone.
    known
        The stored histories, by the keys that ``source_keys`` gives.
    timezone
        Where the plant's days begin, such as ``"Europe/Berlin"``.
    today
        The present day at the plant. The records end before it.
    afresh
        Read the whole of each file of which only the new rows would be read, also if it has none.

    Returns
    -------
    Intake
        The daily records in the glossary's units, the histories to store, and an account of the reading.

    Raises
    ------
    DataError
        A table cannot be read or is ambiguous, or no column gives the flow. The error holds every doubt at once.
    """
    listed = dict(zip(source_keys(sources), sources, strict=True))
    delivered = {each.key: _afresh(each, known.get(each.key)) if afresh else each for each in fetched}
    attempt = partial(_ingest, delivered=delivered, known=known, timezone=timezone, today=today)
    try:
        return attempt(listed)
    except DataError as error:
        raise doubts.with_later_doubts(error, listed, attempt) from None


def _afresh(fetched: Fetched, stored: SourceState | None) -> Fetched:
    """A file with no bookmark was read whole already, or its delivery was undone and must stay so."""
    return replace(fetched, changed=True, only_grown=False) if stored and stored_bookmark(stored) else fetched


def _ingest(
    listed: Mapping[str, Source],
    delivered: Mapping[str, Fetched],
    known: Mapping[str, SourceState],
    timezone: str,
    today: date,
) -> Intake:
    now, read, unsettled = day_number(today), [], []
    for key, source in listed.items():
        try:
            read.append(_ingest_source(key, source, known.get(key), delivered.get(key), timezone, now))
        except DataError as error:
            unsettled += [replace(doubt, source=key) for doubt in error.doubts]
    if unsettled:
        raise DataError.of(unsettled)
    values: list[Values] = []
    columns: list[ColumnReading] = []
    assumed: dict[str, Assumed] = {}
    for each in read:
        values += each.mapped.values
        columns += each.mapped.columns
        assumed |= each.mapped.assumed

    former, findings = former_sources(listed, known, values, now)
    records = merging.to_records(former + values, now)
    for each in read:
        findings += each.mapped.findings + each.change.findings
    findings += merging.disagreements([(each.key, each.mapped.values) for each in read], now)
    findings += doubts.assumed_units(records, assumed)
    if "flow_m3" not in records.days and (delivered or known):
        findings.append(doubts.without_inflow(records, {each.key: each.mapped for each in read}, listed, today))
    return Intake(
        records,
        states=tuple(each.state for each in read if each.state),
        revisions=tuple(revision for each in read for revision in each.change.revisions),
        findings=tuple(dict.fromkeys(findings)),
        columns=tuple(columns),
        deliveries=tuple(each.change.delivery for each in read if each.change.delivery),
        guessed=tuple(sorted(assumed)),
    )


def _ingest_source(
    key: str, source: Source, stored: SourceState | None, fetched: Fetched | None, timezone: str, today: int
) -> _ReadSource:
    old = SourceHistory.from_state(stored) if stored else SourceHistory(source, timezone)
    if fetched is None or (not fetched.changed and old.timezone == timezone):
        with about(key):
            return _ReadSource(key, map_history(key, old, source), Change(), None)
    only_grown = fetched.only_grown and old.timezone == timezone
    grown = appended(replace(old, source=source), fetched.parts, today) if only_grown else None
    history = grown or extended(old, fetched.parts, source, timezone, today)
    with about(key):
        mapped = map_history(key, history, source)
    bookmark = history.bookmark and replace(history.bookmark, mapping=mapped.day_by_day())
    is_mapped_alike = bookmark and old.bookmark and bookmark.mapping and bookmark.mapping == old.bookmark.mapping
    keeps_past = grown and is_mapped_alike and grown.blocks[0].until(old.blocks[0].end).has_values_of(old.blocks[0])
    change = (change_by_new_days if keeps_past else change_between)(key, old, history, mapped.values, today)
    # A finding about this delivery has to stay until the next one, so nothing may read the file again before that.
    bookmark = None if change.findings else bookmark
    history = replace(history, findings=(*history.findings, *change.findings), bookmark=bookmark)
    return _ReadSource(key, mapped, change, history.to_state(key, fetched.fingerprint))


def read_records(
    data: Path | pd.DataFrame, *, source: ReadingOptions | None = None, timezone: str = "UTC", today: date
) -> Intake:
    """Read the daily records in one file or data frame, with no history.

    Parameters
    ----------
    data
        The file, or a frame with dates in a column or in its index.
    source
        How to read it, and which column holds what. If it says where a source is, that is not used.
    timezone
        Where the plant's days begin, such as ``"Europe/Berlin"``.
    today
        The records end before this day.

    Returns
    -------
    Intake
        The daily records in the glossary's units, and an account of the reading.

    Raises
    ------
    DataError
        The table cannot be read or is ambiguous, or no column gives the flow.
    """
    name = "the table" if isinstance(data, pd.DataFrame) else str(data)
    with about(name):
        content = data if isinstance(data, pd.DataFrame) else read_file(Path(data))
    named = (source or ReadingOptions()).model_copy(update={"name": name})
    return ingest([named], [Fetched(name, "", True, [(name, content)])], {}, timezone=timezone, today=today)
