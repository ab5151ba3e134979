"""From what was fetched and what was known to a plant's records."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import pandas as pd

from sk_dss.config.sources import ReadingOptions, Source
from sk_dss.findings import DataError, Finding
from sk_dss.glossary import VARIABLES, lookup
from sk_dss.intake.history import merging
from sk_dss.intake.history.blocks import History
from sk_dss.intake.history.delivery import extended
from sk_dss.intake.history.fetching import Fetched
from sk_dss.intake.history.former import former_sources
from sk_dss.intake.history.mapping import Mapped, map_history
from sk_dss.intake.history.matching import ColumnReading, entry_for
from sk_dss.intake.history.revising import account_for
from sk_dss.intake.sources.readers import source_keys
from sk_dss.intake.tables.clock import day_number
from sk_dss.intake.tables.formats import about, read_file
from sk_dss.intake.tables.readings import Heading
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


def ingest(
    sources: Sequence[Source],
    fetched: Sequence[Fetched],
    known: Mapping[str, SourceState],
    *,
    timezone: str,
    today: date,
) -> Intake:
    """Add what was fetched to each source's history, and make the records of the days before ``today``.

    Nothing is read from anywhere. With nothing fetched, the records are rebuilt from ``known`` alone. Where sources
    overlap, the one listed last counts. A DataError names what is ambiguous, or says that no column gives the flow.
    """
    now, delivered = day_number(today), {each.key: each for each in fetched}
    listed = dict(zip(source_keys(sources), sources, strict=True))
    mapped: dict[str, Mapped] = {}
    states, revisions, deliveries = [], [], []
    for key, source in listed.items():
        old = history = History.from_state(known[key]) if key in known else History(source, timezone)
        if (new := delivered.get(key)) and (new.changed or old.timezone != timezone):
            history = extended(old, new.parts, source, timezone, now)
        with about(key):
            mapped[key] = map_history(key, history, source)
        if new and history is not old:
            change = account_for(key, old, history, mapped[key].values, now)
            revisions += change.revisions
            deliveries += [change.delivery] if change.delivery else []
            mapped[key].findings.extend(change.findings)
            history = replace(history, findings=(*history.findings, *change.findings))
            states.append(history.to_state(key, new.fingerprint))

    values = [each for one in mapped.values() for each in one.values]
    former, findings = former_sources(listed, known, values, now)
    records = merging.to_records(former + values, now)
    findings += [finding for one in mapped.values() for finding in one.findings]
    findings += merging.disagreements([(key, one.values) for key, one in mapped.items()], now)
    assumed = {name: column for one in mapped.values() for name, column in one.assumed.items()}
    findings += _assumed_units(records, assumed)
    columns = tuple(column for one in mapped.values() for column in one.columns)
    if "flow_m3" not in records.days and (fetched or known):
        raise DataError(f"{', '.join(listed)}: {_no_flow(columns, sources, today)}")
    return Intake(
        records,
        tuple(states),
        tuple(revisions),
        tuple(dict.fromkeys(findings)),
        columns,
        tuple(deliveries),
        tuple(sorted(assumed)),
    )


def read_records(
    data: Path | pd.DataFrame, *, source: ReadingOptions | None = None, timezone: str = "UTC", today: date
) -> Intake:
    """The records in one file or data frame. ``source`` gives hints and a mapping of columns; its place is not used."""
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
            raise DataError(
                f"no unit is stated for {' or '.join(doubtful)}, and as m3 and kWh a day the plant would use "
                f"{intensity:.3g} kWh per m3. {_unit_advice({name: assumed[name] for name in doubtful}, intensity)}"
            )
    return [
        Finding(
            "unit_assumed",
            f"{variable.label} has no stated unit and was read as {variable.unit} a day. "
            f"{entry_for(variable, heading, unit=f'{variable.unit}/d')}, or its true unit. "
            "Until then, no diagnosis rests on it.",
            "info" if name == "rain_mm" else "warning",
            name,
        )
        for name, heading in assumed.items()
        if (variable := lookup(name))
    ]


def _unit_advice(doubtful: Mapping[str, Heading], intensity: float) -> str:
    fitting = [(name, unit) for name in doubtful for unit in likely_units(VARIABLES[name], intensity)]
    name, unit = fitting[0] if fitting else (next(iter(doubtful)), "UNIT")
    fits = f"It would be usual with {' or '.join(f'{n} in {u}' for n, u in fitting)}. " if fitting else ""
    return f"{fits}{entry_for(VARIABLES[name], doubtful[name], unit=unit)}, or whichever unit is true"


def _no_flow(columns: Sequence[ColumnReading], sources: Sequence[Source], today: date) -> str:
    if not columns:
        return "has no rows of data" + "".join(
            f" where {k} is '{v}'" for each in sources for k, v in each.where.items()
        )
    if any(column.variable == "flow_m3" for column in columns):
        return f"has no whole day of flow before {today}"
    unused = [column.column for column in columns if not column.variable]
    among = f" The columns left out are {', '.join(map(repr, unused[:20]))}." if unused else ""
    advice = 'Under [source.columns], write flow_m3 = { column = "HEADER", unit = "m3/d" }'
    return f"no column is known to be the inflow.{among} {advice}"
