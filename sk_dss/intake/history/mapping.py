"""A source's whole history under the glossary's names, by its present definition."""

from dataclasses import dataclass, field, replace

import numpy as np

from sk_dss.config.sources import ReadingOptions, Reference
from sk_dss.findings import DataError, Finding, verbatim
from sk_dss.intake.history import column_checks
from sk_dss.intake.history.blocks import Block
from sk_dss.intake.history.source_history import SourceHistory
from sk_dss.intake.history.values import Values, evaluate
from sk_dss.intake.tables.grid import find_all
from sk_dss.intake.tables.headings import HOLDS_DATES, HOLDS_TEXT, Heading
from sk_dss.intake.tables.matching import ColumnReading, Match, match_columns, why_left_out


@dataclass(frozen=True)
class Mapped:
    """A source's variables, of which later ones outrank earlier ones, with an account of its columns.

    ``assumed`` holds, for each variable whose unit nothing states, its column.
    """

    values: list[Values] = field(default_factory=list)
    columns: list[ColumnReading] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    assumed: dict[str, Heading] = field(default_factory=dict)


def map_history(key: str, history: SourceHistory, source: ReadingOptions) -> Mapped:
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
            mapped.findings.append(Finding("history_unmapped", {"source": key, "error": verbatim(str(error))}))
            continue
        matched.append((block, matches))
        mapped.values.extend(values)
        mapped.findings.extend(finding for each in values for finding in each.findings)
        if not block.current:
            mapped.findings.extend(column_checks.unused_former_columns(key, block, current[-1], source, matches))
            continue
        mapped.columns.extend(_account_of_columns(key, block, source, matches, values))
        for match in matches:
            if not match.terms[0].unit and match.entry.factor == 1 and match.variable.daily == "total":
                mapped.assumed[match.variable.name] = block.headings[match.terms[0].index]
    if history.blocks:
        found = {each.variable for each in mapped.values}
        mapped.findings.extend(column_checks.unfit_units(key, current, source, found))
        mapped.findings.extend(column_checks.absent_columns(key, history, source, found))
        mapped.findings.extend(column_checks.lost_columns(key, matched))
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
    key: str, block: Block, source: ReadingOptions, matches: list[Match], values: list[Values]
) -> list[ColumnReading]:
    used: dict[int, list[ColumnReading]] = {}
    for match, read in zip(matches, values, strict=True):
        note = ", ".join(map(str, read.how))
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
            note = str(why_left_out(heading, source, block.side, index in ignored))
            account.append(ColumnReading(key, heading.label, "", heading.unit or "", note))
    return account
