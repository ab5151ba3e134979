"""A source's whole history under the glossary's names, by its present definition."""

from dataclasses import dataclass, field, replace

import numpy as np

from sk_dss.config.sources import ReadingOptions, Reference
from sk_dss.findings import DataError, Doubt, Finding, Message, Value, verbatim
from sk_dss.intake.history import column_checks, lists
from sk_dss.intake.history.blocks import Block
from sk_dss.intake.history.candidates import PerhapsInflow, perhaps_effluent, perhaps_fractions, perhaps_inflow
from sk_dss.intake.history.source_history import SourceHistory
from sk_dss.intake.history.values import KIND_NOTES, Values, evaluate
from sk_dss.intake.sources.content import digest
from sk_dss.intake.tables.grid import find_all
from sk_dss.intake.tables.headings import HOLDS_DATES, HOLDS_TEXT, Heading
from sk_dss.intake.tables.matching import (
    ColumnDoubt,
    ColumnReading,
    Match,
    match_columns,
    overruled_units,
    why_left_out,
)
from sk_dss.serial import to_json

_NEEDED = (
    *("flow_m3", "cod_in_mg_l", "bod_in_mg_l"),
    *("energy_kwh", "energy_bought_kwh", "energy_generated_kwh", "energy_exported_kwh"),
)
"""The variables that a grade rests on. Doubt about any other leaves its column out, unless the definition names it."""


@dataclass(frozen=True)
class Assumed:
    """A column of a source whose unit nothing states, with a ``sample`` of its values."""

    source: str
    match: Match
    headings: tuple[Heading, ...]
    sample: str


@dataclass(frozen=True)
class Mapped:
    """A source's variables, of which later ones outrank earlier ones, with an account of its columns.

    ``assumed`` holds, for each variable whose unit nothing states, its column. ``perhaps_inflow`` is filled only if the
    source gives no inflow.
    """

    values: list[Values] = field(default_factory=list)
    columns: list[ColumnReading] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    assumed: dict[str, Assumed] = field(default_factory=dict)
    perhaps_inflow: list[PerhapsInflow] = field(default_factory=list)

    def day_by_day(self) -> str | None:
        """A digest of how the columns were read, if each day's values come from that day's cells alone.

        As long as it stays the same, new days change no earlier ones. A counter's or a bill's may.
        """
        if any(note.code in KIND_NOTES.values() for each in self.values for note in each.how):
            return None
        return digest(to_json(self.columns))


def map_history(key: str, history: SourceHistory, source: ReadingOptions) -> Mapped:
    """Apply a definition to all the days that a source has ever delivered."""
    mapped = Mapped(findings=list(history.findings))
    current = [block for block in history.blocks if block.current]
    matched, grave = [], []
    for block in map(_as_filled, history.blocks):
        read, doubts = _read_block(block, source if block.current else _by_header(source, current[-1]))
        needed = [_with_samples(each, block) for each in doubts if _is_grave(each, source)]
        if needed and block.current:
            grave += needed
        elif needed:
            mapped.findings.append(Finding("history_unmapped", {"source": key, "error": verbatim(str(needed[0]))}))
        else:
            matched.append((block, [match for match, _ in read]))
            _add_block(mapped, key, block, source, read, doubts)
    if grave:
        raise DataError.of(grave)
    if history.blocks:
        found = {each.variable for each in mapped.values}
        mapped.findings.extend(column_checks.unused_former_columns(key, matched, current[-1], source))
        mapped.findings.extend(column_checks.unfit_units(key, current, source, found))
        mapped.findings.extend(column_checks.absent_columns(key, history, source, found))
        mapped.findings.extend(column_checks.lost_columns(key, matched))
        if not found:
            mapped.findings.append(column_checks.nothing_known(key, current[-1]))
        if "flow_m3" not in found:
            mapped.perhaps_inflow.extend(
                each for pair in matched if pair[0].current for each in perhaps_inflow(key, *pair)
            )
    return mapped


def _read_block(block: Block, source: ReadingOptions) -> tuple[list[lists.Read], list[ColumnDoubt]]:
    """Each match with its values, and the doubts that keep other columns from giving any."""
    matching = match_columns(block.headings, source, block.side)
    matching.doubts += perhaps_effluent(block, source, matching.matches) + perhaps_fractions(block, matching.matches)
    doubted = {index for doubt in matching.doubts for index in doubt.indices}
    read = []
    for match in _outflow_as_inflow(matching.matches, block):
        if match.entry.column or match.terms[0].index not in doubted:
            with matching.doubting(match.variable, [term.index for term in match.terms]):
                read.append((match, evaluate(match, block, source.stamp == "end")))
    return read, matching.doubts


def _is_grave(doubt: ColumnDoubt, source: ReadingOptions) -> bool:
    return not doubt.minor and (doubt.variable in _NEEDED or doubt.variable in source.columns)


def _with_samples(doubt: ColumnDoubt, block: Block) -> Doubt:
    return replace(doubt.doubt, samples=tuple(filter(None, map(block.sample, doubt.indices[:5]))))


def _add_block(
    mapped: Mapped, key: str, block: Block, source: ReadingOptions, read: list[lists.Read], doubts: list[ColumnDoubt]
) -> None:
    values = lists.combined(read, block)
    mapped.values.extend(values)
    mapped.findings.extend(finding for each in values for finding in each.findings)
    if not block.current:
        return
    for each in doubts:
        labels = [block.headings[index].label for index in each.indices]
        said: dict[str, Value] = {"source": key, "columns": labels, "doubt": verbatim(str(each.doubt))}
        mapped.findings.append(Finding("column_left_out", said, "warning", each.variable))
    doubted = {index for each in doubts for index in each.indices}
    mapped.columns.extend(_account_of_columns(key, block, source, read, doubted))
    for match, _ in read:
        mapped.findings.extend(overruled_units(match, block.headings))
        if not match.terms[0].unit and match.entry.factor == 1 and match.variable.daily == "total":
            mapped.assumed[match.variable.name] = Assumed(
                key, match, block.headings, block.sample(match.terms[0].index)
            )


def _outflow_as_inflow(matches: list[Match], block: Block) -> list[Match]:
    """An outflow with no unit takes the inflow's, if their numbers are within a factor of two of each other."""
    inflows, outflows = (
        [each for each in matches if each.variable.name == name] for name in ("flow_m3", "flow_out_m3")
    )
    if len(inflows) != 1 or len(outflows) != 1 or len(inflows[0].terms + outflows[0].terms) != 2:
        return matches
    [inflow], [outflow] = inflows, outflows
    [given], [bare] = inflow.terms, outflow.terms
    if bare.unit or not given.unit or any(each.entry.factor != 1 or each.entry.kind for each in (inflow, outflow)):
        return matches
    entering, leaving = (block.layers["mean"][term.index] for term in (given, bare))
    both = (entering > 0) & (leaving > 0)
    if not both.any() or not 0.5 < np.median(leaving[both] / entering[both]) < 2:
        return matches
    return [replace(each, terms=(replace(given, index=bare.index),)) if each is outflow else each for each in matches]


def _as_filled(block: Block) -> Block:
    """The block, with no column marked as text that has had a number in any delivery."""
    headings = tuple(
        replace(heading, problem=None) if heading.problem == HOLDS_TEXT and not np.isnan(days).all() else heading
        for heading, days in zip(block.headings, block.layers["mean"], strict=True)
    )
    return replace(block, headings=headings)


def _by_header(source: ReadingOptions, current: Block) -> ReadingOptions:
    """The definition with today's headers for its positions, which meant other columns in a former layout."""

    def header(reference: Reference) -> Reference:
        if isinstance(reference, int) and reference <= len(current.headings):
            return current.headings[reference - 1].header or reference
        return reference

    columns = {
        name: tuple(entry.model_copy(update={"column": tuple(map(header, entry.column))}) for entry in entries)
        for name, entries in source.columns.items()
    }
    return source.model_copy(update={"columns": columns, "ignore": tuple(map(header, source.ignore))})


def _account_of_columns(
    key: str, block: Block, source: ReadingOptions, read: list[lists.Read], doubted: set[int]
) -> list[ColumnReading]:
    used: dict[int, list[ColumnReading]] = {}
    for match, values in read:
        note = ", ".join(map(str, values.how))
        for term in match.terms:
            label, unit = block.headings[term.index].label, term.unit or match.variable.unit
            used.setdefault(term.index, []).append(ColumnReading(key, label, match.variable.name, unit, note))
    ignored = find_all([heading.header for heading in block.headings], source.ignore)
    account = []
    for index, heading in enumerate(block.headings):
        if index in used:
            account += used[index]
        elif heading.problem == HOLDS_DATES:
            account.append(ColumnReading(key, heading.label, "date", "", ""))
        else:
            is_ignored, sample = index in ignored, block.sample(index).removeprefix(f"{heading.label}: ")
            note = str(
                Message("column_doubtful")
                if index in doubted
                else why_left_out(heading, source, block.side, is_ignored)
            )
            account.append(ColumnReading(key, heading.label, "", heading.unit or "", note, sample))
    return account
