"""Gathering all the doubts about a plant's sources, and those that only its records as a whole can raise."""

import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date

from sk_dss.config.sources import Source
from sk_dss.findings import DataError, Doubt, Finding, Hint
from sk_dss.glossary import ELECTRICITY, VARIABLES
from sk_dss.intake.history.candidates import PerhapsInflow
from sk_dss.intake.history.mapping import Assumed, Mapped
from sk_dss.intake.tables.matching import ColumnReading
from sk_dss.intake.tables.snippets import columns_hint
from sk_dss.intake.tables.units import likely_units
from sk_dss.quality.checks import implausible_intensity
from sk_dss.records import Records

_MOST_ROUNDS = 6


def with_later_doubts(
    error: DataError, sources: Mapping[str, Source], attempt: Callable[[Mapping[str, Source]], object]
) -> DataError:
    """The error with the doubts that lie behind its own, which show once its first hints are taken.

    A hint is thus tried before it is given. One that changes nothing, or after which its doubt stays, is dropped.
    """
    doubts, new, sources = list(error.doubts), error.doubts, dict(sources)
    for _ in range(_MOST_ROUNDS):
        if not (hints := [(doubt.source, doubt.hint) for doubt in new if doubt.hint and doubt.source]):
            break
        for key, hint in hints:
            sources[key] = settled(sources[key], hint)
        try:
            attempt(sources)
            break
        except DataError as later:
            stayed = {doubt.problem for doubt in later.doubts}
            new = tuple(doubt for doubt in later.doubts if all(doubt.problem not in each.problem for each in doubts))
            doubts = [replace(doubt, hint=None) if doubt.problem in stayed else doubt for doubt in doubts]
            doubts += new
    return error.of(_one_for_each_key(doubts))


def settled(source: Source, hint: Hint) -> Source:
    """The source with a hint's line in its definition."""
    value = tomllib.loads(f"value = {hint.value}")["value"]
    keys = {name: getattr(source, name) for name in source.model_fields_set}
    line = {"columns": {**source.columns, hint.key: value}} if hint.table == "[source.columns]" else {hint.key: value}
    return type(source).model_validate(keys | line)


def _one_for_each_key(doubts: Sequence[Doubt]) -> list[Doubt]:
    """Doubts that one key settles as one, since a definition has each key once. The later hint holds the earlier."""
    kept: dict[object, Doubt] = {}
    for doubt in doubts:
        key = (doubt.source, doubt.hint.table, doubt.hint.key) if doubt.hint else doubt
        if (earlier := kept.get(key)) and earlier.hint == doubt.hint:
            continue
        if earlier and earlier.hint and doubt.hint:
            choices = dict.fromkeys([*doubt.hint.alternatives, *earlier.hint.alternatives])
            wording = doubt.hint.wording if not earlier.hint.alternatives else "{write} {line}"
            hint = replace(doubt.hint, wording=wording, alternatives=tuple(choices))
            also = doubt.problem.removeprefix(f"{doubt.source}: ")
            doubt = replace(earlier, problem=f"{earlier.problem} Also, {also}", hint=hint)
        kept[key] = doubt
    return list(kept.values())


def assumed_units(records: Records, assumed: Mapping[str, Assumed]) -> list[Finding]:
    """Findings about totals whose unit nothing states; a DataError if the glossary's units are evidently wrong."""
    if doubtful := {name: assumed[name] for name in ("flow_m3", "energy_kwh") if name in assumed}:
        columns = {name: column.to_numpy() for name, column in records.days.items()}
        if "energy_bought_kwh" in columns:
            columns.setdefault("energy_kwh", columns["energy_bought_kwh"])
        if (intensity := implausible_intensity(columns)) is not None:
            raise _wrong_unit_error(doubtful, intensity)
    return [
        Finding(
            "unit_assumed",
            {"entry_toml": each.match.hint(each.headings, [{"unit": f"{each.match.variable.unit}/d"}]).value},
            "info" if name == "rain_mm" else "warning",
            name,
        )
        for name, each in assumed.items()
    ]


def _wrong_unit_error(doubtful: Mapping[str, Assumed], kwh_per_m3: float) -> DataError:
    problem = (
        f"no unit is stated for {' or '.join(doubtful)}, and as m3 and kWh a day the plant would use "
        f"{kwh_per_m3:.3g} kWh per m3."
    )
    fitting = [(name, unit) for name in doubtful for unit in likely_units(VARIABLES[name], kwh_per_m3)]
    if not fitting:
        return DataError(f"{problem} No usual unit explains that; state the true ones under [source.columns].")
    problem += f" It would be usual with {' or '.join(f'{name} in {unit}' for name, unit in fitting)}."
    column = doubtful[fitting[0][0]]
    units = [{"unit": unit} for name, unit in fitting if name == fitting[0][0]]
    hint = column.match.hint(column.headings, units, ", or whichever unit is true")
    return DataError.of([Doubt(f"{column.source}: {problem}", hint, (column.sample,), column.source)])


def without_inflow(records: Records, read: Mapping[str, Mapped], sources: Mapping[str, Source], today: date) -> Finding:
    """The finding about a plant that has only samples for its permit. Any other plant with no inflow is refused."""
    columns = [column for each in read.values() for column in each.columns]
    _refuse_empty(columns, sources, today)
    candidates = sorted((each for mapped in read.values() for each in mapped.perhaps_inflow), reverse=True)
    given = {*map(str, records.days), *(bill.variable for bill in records.bills)}
    needs_flow = given & {*ELECTRICITY} or (candidates and any(name.endswith("_in_mg_l") for name in given))
    if any(name.endswith("_out_mg_l") for name in given) and not needs_flow:
        return Finding("effluent_only")
    findings = [each for mapped in read.values() for each in mapped.findings]
    raise _no_inflow_error(", ".join(sources), columns, findings, candidates)


def _refuse_empty(columns: Sequence[ColumnReading], sources: Mapping[str, Source], today: date) -> None:
    if not columns:
        wheres = (f" where {header} is '{value}'" for each in sources.values() for header, value in each.where.items())
        raise DataError(f"{', '.join(sources)}: has no rows of data{''.join(wheres)}")
    if any(column.variable == "flow_m3" for column in columns):
        raise DataError(f"{', '.join(sources)}: has no whole day of flow before {today}")


def _no_inflow_error(
    names: str, columns: Sequence[ColumnReading], findings: Sequence[Finding], candidates: Sequence[PerhapsInflow]
) -> DataError:
    """The error, with the findings that may explain it, and a hint at the likeliest ``candidates``."""
    problem = "no column is known to be the inflow."
    if unused := [column.column for column in columns if not column.variable]:
        problem += f" The columns left out are {', '.join(map(repr, unused[:20]))}."
    for finding in findings:
        if finding.code in ("formulas_without_values", "sheets_left_out", "column_left_out"):
            problem += f" {finding}"
    if not (own := [each for each in candidates if each.source == candidates[0].source][:3]):
        return DataError(f"{names}: {problem} Connect the file that has the inflow as well.")
    wording = "If one of these is the inflow, write under [source.columns] {line}"
    hint = columns_hint("flow_m3", [each.entry for each in own], wording)
    return DataError.of([Doubt(f"{own[0].source}: {problem}", hint, tuple(each.sample for each in own), own[0].source)])
