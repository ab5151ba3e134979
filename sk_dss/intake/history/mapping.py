"""A source's whole history under the glossary's names, by its present definition."""

from dataclasses import dataclass, field, replace

import numpy as np

from sk_dss.config.base import unknown
from sk_dss.config.sources import ReadingOptions, Reference
from sk_dss.findings import DataError, Finding
from sk_dss.glossary import lookup
from sk_dss.intake.history.blocks import Block, History
from sk_dss.intake.history.matching import ColumnReading, Match, match_columns, why_left_out
from sk_dss.intake.history.values import Values, evaluate
from sk_dss.intake.tables.clock import as_date
from sk_dss.intake.tables.grid import find, find_all
from sk_dss.intake.tables.headers import meaning
from sk_dss.intake.tables.readings import DATE_COLUMN, TEXT_COLUMN, Heading, toml
from sk_dss.intake.tables.units import conversion

_MISSED_DAYS = 365


@dataclass(frozen=True)
class Mapped:
    """A source's variables, of which later ones outrank earlier ones, with an account of its columns.

    ``assumed`` holds, for each variable whose unit nothing states, its column.
    """

    values: list[Values] = field(default_factory=list)
    columns: list[ColumnReading] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    assumed: dict[str, Heading] = field(default_factory=dict)


def map_history(key: str, history: History, source: ReadingOptions) -> Mapped:
    """Apply a definition to all the days that a source has ever delivered."""
    mapped = Mapped(findings=list(history.findings))
    current = [block for block in history.blocks if block.current]
    matched = []
    for block in map(_as_filled, history.blocks):
        try:
            matches = match_columns(
                block.headings, source if block.current else _by_header(source, current[-1]), block.side
            )
            matches = _outflow_as_inflow(matches, block)
            values = [evaluate(match, block, source.stamp == "end") for match in matches]
        except DataError as error:
            if block.current:
                raise
            message = f"{key} used to have other columns, and its rows from then are not used: {error}."
            mapped.findings.append(Finding("history_unmapped", message))
            continue
        matched.append((block, matches))
        mapped.values.extend(values)
        mapped.findings.extend(finding for each in values for finding in each.findings)
        if not block.current:
            mapped.findings.extend(_stranded(key, block, current[-1], source, matches))
            continue
        mapped.columns.extend(_account(key, block, source, matches, values))
        for match in matches:
            if not match.terms[0].unit and match.entry.factor == 1 and match.variable.daily == "total":
                mapped.assumed[match.variable.name] = block.headings[match.terms[0].index]
    if history.blocks:
        mapped.findings.extend(_wrong_units(key, current, source, {each.variable for each in mapped.values}))
        mapped.findings.extend(_absent(key, history, source, {each.variable for each in mapped.values}))
        mapped.findings.extend(_lost(key, matched))
    return mapped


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
        replace(heading, problem="") if heading.problem == TEXT_COLUMN and not np.isnan(days).all() else heading
        for heading, days in zip(block.headings, block.layers["mean"], strict=True)
    )
    return replace(block, headings=headings)


def _by_header(source: ReadingOptions, current: Block) -> ReadingOptions:
    """The definition with today's headers for its positions, which meant other columns in a former layout."""

    def header(reference: Reference) -> Reference:
        found = find([heading.header for heading in current.headings], reference) if isinstance(reference, int) else []
        return (found and current.headings[found[0]].header) or reference

    columns = {
        name: tuple(entry.model_copy(update={"column": tuple(map(header, entry.column))}) for entry in entries)
        for name, entries in source.columns.items()
    }
    return source.model_copy(update={"columns": columns, "ignore": tuple(map(header, source.ignore))})


def _stranded(key: str, block: Block, current: Block, source: ReadingOptions, matches: list[Match]) -> list[Finding]:
    """A finding if earlier days are under a header that the definition has ceased to name."""
    used = {term.index for match in matches for term in match.terms}
    present = {heading.header for heading in current.headings}
    former = [each.label for i, each in enumerate(block.headings) if i not in used and each.header not in present]
    lacking = [
        name for name in source.columns if lookup(name) and all(match.variable.name != name for match in matches)
    ]
    if not former or not lacking:
        return []
    message = (
        f"{key} used to have other headers ({', '.join(former[:5])}), and its rows from then give no {lacking[0]}. To "
        f"use them, list both: {lacking[0]} = [{{ column = {toml(former[0])} }}, {{ column = ... }}]."
    )
    return [Finding("history_unmapped", message, "warning", lacking[0])]


def _wrong_units(key: str, blocks: list[Block], source: ReadingOptions, found: set[str]) -> list[Finding]:
    """Findings about the variables that are lacking only because their column has a unit that does not fit."""
    findings = []
    for block in blocks:
        ignored = find_all([heading.header for heading in block.headings], source.ignore)
        for index, heading in enumerate(block.headings):
            named = meaning(heading.header, block.side)
            variable = lookup(named.variable) if named and named.variable not in found else None
            if variable and heading.unit and index not in ignored and not conversion(heading.unit, variable):
                message = (
                    f"The column '{heading.label}' of {key} was left out, since {heading.unit} is not a unit of "
                    f"{variable.name}. If it is that all the same, declare its true unit."
                )
                findings.append(Finding("unit_unfit", message, "warning", variable.name))
    return findings


def _absent(key: str, history: History, source: ReadingOptions, found: set[str]) -> list[Finding]:
    """Refuse a definition that names a column which the source has never had."""
    findings = []
    ever = [[heading.header for heading in block.headings] for block in history.blocks]
    now = [names for names, block in zip(ever, history.blocks, strict=True) if block.current]
    long = any(block.is_long for block in history.blocks)
    for name, entries in source.columns.items():
        references = [reference for entry in entries for reference in entry.column] if lookup(name) else []
        for reference in references:
            if not any(find(names, reference) for names in ever):
                message = unknown(
                    "column", str(reference), [each for each in now[-1] if each and isinstance(reference, str)]
                )
                if not long:  # a laboratory may simply have no result for a parameter yet
                    raise DataError(f"{name}: {message}")
                findings.append(Finding("column_missing", f"{key} gives no {name}: {message}.", "warning", name))
        if lookup(name) and not references and name not in found:
            raise DataError(f'no header is known to mean {name}; add column = "HEADER" to its entry')
    return findings


def _lost(key: str, matched: list[tuple[Block, list[Match]]]) -> list[Finding]:
    """Findings about the variables that the source's newest table lacks, and that an earlier one gave within a year."""
    matched = sorted(matched, key=lambda each: each[0].end)
    if len(matched) < 2 or not (current := [each for each in matched if each[0].current]):
        return []
    newest, given = current[-1]
    # Tables that run side by side, as a sheet of meters and one of samples do, have lost nothing to each other.
    kept = {match.variable.name for block, matches in current if block.end > newest.first for match in matches}
    last = {match.variable.name: (block, match) for block, matches in matched for match in matches}
    used = {term.index for match in given for term in match.terms}
    findings = []
    for name, (block, match) in last.items():
        if name in kept or not newest.count or block.end < newest.end - _MISSED_DAYS:
            continue
        before = [heading.header for heading in block.headings]
        old = [before[term.index] for term in match.terms]
        new = [each.header for i, each in enumerate(newest.headings) if i not in used and each.header not in before]
        keys = match.entry.model_dump(include={"unit", "factor", "kind"}, exclude_defaults=True)
        rest = "".join(f", {each} = {toml(value)}" for each, value in keys.items())
        columns = (old[0] if len(old) == 1 else old, new[0] if len(new) == 1 else "NEW HEADER")
        both = ", ".join(f"{{ column = {toml(column)}{rest} }}" for column in columns)
        message = (
            f"{key} no longer has the column '{old[-1]}', so it gives no new {name}. If that was renamed, list both "
            f"under [source.columns]: {name} = [{both}]."
        )
        findings.append(Finding("column_missing", message, "warning", name, as_date(block.end)))
    return findings


def _account(
    key: str, block: Block, source: ReadingOptions, matches: list[Match], values: list[Values]
) -> list[ColumnReading]:
    used: dict[int, list[ColumnReading]] = {}
    for match, read in zip(matches, values, strict=True):
        for term in match.terms:
            label, unit = block.headings[term.index].label, term.unit or match.variable.unit
            used.setdefault(term.index, []).append(ColumnReading(key, label, match.variable.name, unit, read.how))
    ignored = find_all([heading.header for heading in block.headings], source.ignore)
    account = []
    for index, heading in enumerate(block.headings):
        if index in used:
            account += used[index]
        elif heading.problem == DATE_COLUMN:
            account.append(ColumnReading(key, heading.label, "date", "", ""))
        else:
            note = why_left_out(heading, source, block.side, index in ignored)
            account.append(ColumnReading(key, heading.label, "", heading.unit or "", note))
    return account
