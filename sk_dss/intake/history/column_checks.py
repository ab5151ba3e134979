"""Findings about the columns that a definition needs, and that a source lacks, has lost or has renamed."""

from sk_dss.config.base import nearest, unknown
from sk_dss.config.sources import ReadingOptions
from sk_dss.findings import DataError, Finding, Value
from sk_dss.glossary import lookup
from sk_dss.intake.history.blocks import Block
from sk_dss.intake.history.clock import as_date
from sk_dss.intake.history.source_history import SourceHistory
from sk_dss.intake.tables.grid import find, find_all
from sk_dss.intake.tables.headers import roles
from sk_dss.intake.tables.matching import Match, heading_meaning, reference_for
from sk_dss.intake.tables.snippets import as_toml
from sk_dss.intake.tables.units import fits, is_electric

_MISSED_DAYS = 365


def unused_former_columns(
    key: str, matched: list[tuple[Block, list[Match]]], newest: Block, source: ReadingOptions
) -> list[Finding]:
    """Findings about earlier days, or sheets, that are under a header which the definition does not name."""
    present, findings = {heading.header for heading in newest.headings}, []
    for block, matches in matched:
        beside = [others for other, others in matched if other.first < block.end and block.first < other.end]
        given = {match.variable.name for each in (beside if block.current else [matches]) for match in each}
        used = {term.index for match in matches for term in match.terms}
        former = [each.label for i, each in enumerate(block.headings) if i not in used and each.header not in present]
        lacking = [name for name in source.columns if lookup(name) and name not in given]
        if former and lacking and block.count:
            values: dict[str, Value] = {"source": key, "columns": former[:5], "column_toml": as_toml(former[0])}
            findings.append(Finding("history_unmapped", values, "warning", lacking[0]))
    return findings


def nothing_known(key: str, block: Block) -> Finding:
    """The finding about a source of which no column is used, with the entry that reads any in kWh as bought."""
    usable = [index for index, heading in enumerate(block.headings) if not heading.problem]
    meters = [reference_for(block.headings, i) for i in usable if is_electric(block.headings[i].unit)]
    entry = as_toml(meters if block.is_long and len(meters) > 1 else meters[0]) if meters else None
    if entry is None and len(usable) == 1 and "value" in roles(block.headings[usable[0]].header):
        entry = as_toml({"column": reference_for(block.headings, usable[0]), "unit": "kWh"})
    labels = [block.headings[index].label for index in usable[:10]]
    return Finding("source_unused", {"source": key, "columns": labels, "entry_toml": entry})


def unfit_units(key: str, blocks: list[Block], source: ReadingOptions, found: set[str]) -> list[Finding]:
    """Findings about the variables that are lacking only because their column has a unit that does not fit."""
    findings = []
    for block in blocks:
        ignored = find_all([heading.header for heading in block.headings], source.ignore)
        for index, heading in enumerate(block.headings):
            named = heading_meaning(heading, block.side)
            variable = lookup(named.variable) if named and named.variable not in found else None
            if variable and heading.unit and index not in ignored and not fits(heading.unit, variable):
                values = {"source": key, "column": heading.label, "stated_unit": heading.unit}
                findings.append(Finding("unit_unfit", values, "warning", variable.name))
    return findings


def absent_columns(key: str, history: SourceHistory, source: ReadingOptions, found: set[str]) -> list[Finding]:
    """Refuse a definition that names a column which the source has never had."""
    findings = []
    ever = [[heading.header for heading in block.headings] for block in history.blocks]
    now = [names for names, block in zip(ever, history.blocks, strict=True) if block.current]
    long = any(block.is_long for block in history.blocks)
    for name in filter(lookup, source.columns):
        references = [reference for entry in source.columns[name] for reference in entry.column]
        if not references and name not in found:
            raise DataError(f'no header is known to mean {name}; add column = "HEADER" to its entry')
        for reference in references:
            if any(find(names, reference) for names in ever):
                continue
            column, headers = str(reference), list(filter(None, now[-1])) if isinstance(reference, str) else []
            if not long:  # a laboratory may simply have no result for a parameter yet
                raise DataError(f"{name}: {unknown('column', column, headers)}")
            values: dict[str, Value] = {
                "source": key,
                "column": column,
                "nearest": nearest(column, headers),
                "was_there": False,
            }
            findings.append(Finding("column_missing", values, "warning", name))
    return findings


def lost_columns(key: str, matched: list[tuple[Block, list[Match]]]) -> list[Finding]:
    """Findings about the variables that the source's newest table lacks, and that an earlier one gave within a year."""
    matched = sorted(matched, key=lambda each: each[0].end)
    if len(matched) < 2 or not (current := [each for each in matched if each[0].current]):
        return []
    newest, given = current[-1]
    # Tables that run side by side, as a sheet of meters and one of samples do, have lost nothing to each other.
    kept = {match.variable.name for block, matches in current if block.end > newest.first for match in matches}
    last = {match.variable.name: (block, match) for block, matches in matched for match in matches}
    used = {term.index for match in given for term in match.terms}
    unused = [heading.header for index, heading in enumerate(newest.headings) if index not in used]
    return [
        _lost_column(key, block, match, unused)
        for name, (block, match) in last.items()
        if name not in kept and newest.count and block.end >= newest.end - _MISSED_DAYS
    ]


def _lost_column(key: str, block: Block, match: Match, unused: list[str]) -> Finding:
    """The finding about a match in an earlier block. If one of today's ``unused`` headers is new, it is suggested."""
    before = [heading.header for heading in block.headings]
    old = [before[term.index] for term in match.terms]
    new = [header for header in unused if header not in before]
    keys = match.entry.model_dump(include={"unit", "factor", "kind"}, exclude_defaults=True)
    old_entry = as_toml({"column": old[0] if len(old) == 1 else old, **keys})
    new_entry = as_toml({"column": new[0] if len(new) == 1 else "NEW HEADER", **keys})
    return Finding(
        "column_missing",
        {"source": key, "column": old[-1], "entries_toml": f"[{old_entry}, {new_entry}]", "was_there": True},
        "warning",
        match.variable.name,
        as_date(block.end),
    )
