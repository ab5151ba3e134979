"""From what was fetched and what was known to a plant's records."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import pandas as pd

from sk_dss.config.sources import ReadingOptions, Source
from sk_dss.findings import DataError, Finding, Hint
from sk_dss.glossary import VARIABLES, lookup
from sk_dss.intake.history import merging
from sk_dss.intake.history.clock import day_number
from sk_dss.intake.history.delivery import extended
from sk_dss.intake.history.fetching import Fetched
from sk_dss.intake.history.former import former_sources
from sk_dss.intake.history.mapping import Mapped, map_history
from sk_dss.intake.history.revising import Change, change_between
from sk_dss.intake.history.source_history import SourceHistory
from sk_dss.intake.history.values import Values
from sk_dss.intake.sources.readers import source_keys
from sk_dss.intake.tables.formats import about, read_file
from sk_dss.intake.tables.headings import Heading
from sk_dss.intake.tables.matching import ColumnReading, entry_for, entry_hint
from sk_dss.intake.tables.units import likely_units
from sk_dss.quality.checks import implausible_intensity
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

    Returns
    -------
    Intake
        The daily records in the glossary's units, the histories to store, and an account of the reading.

    Raises
    ------
    DataError
        A table cannot be read or is ambiguous, or no column gives the flow.
    """
    now, delivered = day_number(today), {each.key: each for each in fetched}
    listed = dict(zip(source_keys(sources), sources, strict=True))
    read = [
        _ingest_source(key, source, known.get(key), delivered.get(key), timezone, now) for key, source in listed.items()
    ]
    values: list[Values] = []
    columns: list[ColumnReading] = []
    assumed: dict[str, Heading] = {}
    for each in read:
        values += each.mapped.values
        columns += each.mapped.columns
        assumed |= each.mapped.assumed

    former, findings = former_sources(listed, known, values, now)
    records = merging.to_records(former + values, now)
    for each in read:
        findings += each.mapped.findings + each.change.findings
    findings += merging.disagreements([(each.key, each.mapped.values) for each in read], now)
    findings += _assumed_units(records, assumed)
    if "flow_m3" not in records.days and (fetched or known):
        with about(", ".join(listed)):
            raise _no_flow_error(columns, sources, today)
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
    history = extended(old, fetched.parts, source, timezone, today)
    with about(key):
        mapped = map_history(key, history, source)
    change = change_between(key, old, history, mapped.values, today)
    history = replace(history, findings=(*history.findings, *change.findings))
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


def _assumed_units(records: Records, assumed: Mapping[str, Heading]) -> list[Finding]:
    """Findings about totals whose unit nothing states; a DataError if the glossary's units are evidently wrong."""
    doubtful = [name for name in ("flow_m3", "energy_kwh") if name in assumed]
    if doubtful:
        columns = {name: column.to_numpy() for name, column in records.days.items()}
        if "energy_bought_kwh" in columns:
            columns.setdefault("energy_kwh", columns["energy_bought_kwh"])
        if (intensity := implausible_intensity(columns)) is not None:
            raise _wrong_unit_error({name: assumed[name] for name in doubtful}, intensity)
    return [
        Finding(
            "unit_assumed",
            {"entry_toml": entry_for(heading, unit=f"{variable.unit}/d")},
            "info" if name == "rain_mm" else "warning",
            name,
        )
        for name, heading in assumed.items()
        if (variable := lookup(name))
    ]


def _wrong_unit_error(doubtful: Mapping[str, Heading], kwh_per_m3: float) -> DataError:
    problem = (
        f"no unit is stated for {' or '.join(doubtful)}, and as m3 and kWh a day the plant would use "
        f"{kwh_per_m3:.3g} kWh per m3."
    )
    fitting = [(name, unit) for name in doubtful for unit in likely_units(VARIABLES[name], kwh_per_m3)]
    if fitting:
        problem += f" It would be usual with {' or '.join(f'{name} in {unit}' for name, unit in fitting)}."
    name, unit = fitting[0] if fitting else (next(iter(doubtful)), "UNIT")
    return DataError(problem, entry_hint(VARIABLES[name], doubtful[name], ", or whichever unit is true", unit=unit))


def _no_flow_error(columns: Sequence[ColumnReading], sources: Sequence[Source], today: date) -> DataError:
    if not columns:
        conditions = (f" where {header} is '{value}'" for each in sources for header, value in each.where.items())
        return DataError("has no rows of data" + "".join(conditions))
    if any(column.variable == "flow_m3" for column in columns):
        return DataError(f"has no whole day of flow before {today}")
    problem = "no column is known to be the inflow."
    if unused := [column.column for column in columns if not column.variable]:
        problem += f" The columns left out are {', '.join(map(repr, unused[:20]))}."
    return DataError(problem, Hint("[source.columns]", "flow_m3", '{ column = "HEADER", unit = "m3/d" }'))
