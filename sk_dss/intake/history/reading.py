"""Reading all the files and sheets of a delivery into days, with the habits that the source has shown before."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sk_dss.findings import Finding, Value
from sk_dss.intake.history.blocks import Block
from sk_dss.intake.history.bookmarking import Parsed, bookmark_after
from sk_dss.intake.history.clock import as_date
from sk_dss.intake.history.consistency import refuse_rival_sheets, refuse_turned_dates
from sk_dss.intake.history.daily import Delivered, to_days
from sk_dss.intake.history.open_days import continued
from sk_dss.intake.history.source_history import SourceHistory
from sk_dss.intake.sources.content import Content, Parts, ends_all_lines
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.appended import row_format
from sk_dss.intake.tables.date_columns import NoDatesError
from sk_dss.intake.tables.date_order import AmbiguousDatesError
from sk_dss.intake.tables.formats import about, grids_of
from sk_dss.intake.tables.grid import Grid
from sk_dss.intake.tables.readings import Readings, read_readings
from sk_dss.intake.tables.selection import select


def read_delivery(known: SourceHistory, parts: Parts, today: int) -> tuple[SourceHistory, list[Delivered]]:
    """The delivery's tables, read with the definition and habits in ``known``; and that, with what they have shown."""
    known, parsed = parse(known, parts)
    series = parsed.series()
    with about(parts[0][0]):
        _check_size([part for each in series for part in each], len(series))
        groups = [continued(each, known.open_rows) for each in series]
        tables = [to_days(group, known.source, known.timezone, today) for group in groups]
    is_continued = sum(map(len, groups)) > sum(map(len, series))
    known = replace(known, bookmark=None if is_continued else bookmark_after(parts, parsed, tables, today))
    if future := {day for table in tables for day in table.future.tolist()}:
        values: dict[str, Value] = {
            "source": parts[0][0],
            "first_day": as_date(min(future)),
            "later_days": len(future) - 1,
        }
        known = replace(known, findings=(*known.findings, Finding("future_date", values)))
    pending = min((table.pending for table in tables if table.pending is not None), default=None)
    open_rows = tuple(table.open_rows for table in tables if table.open_rows)
    return replace(known, pending=pending, open_rows=open_rows if tables else known.open_rows), tables


def blocks_of(tables: Sequence[Delivered]) -> list[Block]:
    """One block for each shape. Only the long format has several tables of one shape, one for each parameter."""
    alike: dict[str, list[Block]] = {}
    for table in tables:
        alike.setdefault(table.block.shape, []).append(table.block)
    return [blocks[0] if len(blocks) == 1 else Block.side_by_side(blocks) for blocks in alike.values()]


def _check_size(readings: Sequence[Readings], tables: int) -> None:
    """Refuse many parameters over many years before the days of each take their memory."""
    if tables > 1:
        first, last = (
            min(each.stamps.times.min() for each in readings),
            max(each.stamps.times.max() for each in readings),
        )
        limits.check(tables, limits.COLUMNS, "parameters")
        limits.check_days(int((last - first) / np.timedelta64(1, "D")), tables)


def parse(known: SourceHistory, parts: Parts) -> tuple[SourceHistory, Parsed]:
    """Every table's readings. One table may prove the order of dates or the decimal mark for another."""
    source, order, tables = known.source, known.date_order, _named_tables(parts, known)
    decimal = next((grid.decimal for _, grid in reversed(tables) if grid.decimal), known.decimal)
    read: dict[int, tuple[list[Readings], list[Finding]]] = {}
    for last_try in (False, True):
        for index, (name, grid) in enumerate(tables):
            if index in read:
                continue
            try:
                with about(name):
                    read[index] = read_readings(replace(grid, decimal=grid.decimal or decimal), source, order)
                order = next((each.stamps.order for each in read[index][0] if each.stamps.order), order)
            except (AmbiguousDatesError, NoDatesError) as error:
                if last_try and (name == grid.file or isinstance(error, AmbiguousDatesError) or not read):
                    raise
                if last_try:
                    read[index] = [], [Finding("sheets_left_out", {"others": []}, "info")]
    _refuse_contradictions([(name, grid, read[i][0]) for i, (name, grid) in enumerate(tables)], known)
    findings = [
        replace(each, values={**each.values, "table": tables[i][0]}) for i in sorted(read) for each in read[i][1]
    ]
    if tables and not any(each.code == "row_cut_short" for each in findings):
        known = replace(known, ends_lines=ends_all_lines(parts))
    files: dict[str, list[Readings]] = {name: [] for name, _ in parts}
    for index, (_, grid) in enumerate(tables):
        files[grid.file] += read[index][0]
    content, written = parts[0][1], None
    if len(parts) == len(tables) == 1 and isinstance(content, bytes) and read[0][0]:
        written = row_format(content, tables[0][1], source, read[0][0])
    known = replace(known, findings=tuple(findings[-10:]), date_order=order, decimal=decimal)
    return known, Parsed(list(files.values()), written, frozenset(grid.decimal for _, grid in tables if grid.decimal))


def _named_tables(parts: Parts, known: SourceHistory) -> list[tuple[str, Grid]]:
    """Each table, and what messages call it: its file, and its sheet if several are read."""
    source, tables = known.source, []
    for file, content in parts:
        with about(file):
            grids = _own_rows(content, known)
        for grid in grids:
            name = f"{file}, sheet '{grid.sheet}'" if grid.sheet and (len(grids) > 1 or source.sheet == "*") else file
            tables.append((name, replace(grid, file=file)))
    return tables


def _own_rows(content: Content, known: SourceHistory) -> list[Grid]:
    """The tables with just the rows that ``where`` keeps, as a share of them already is."""
    if not isinstance(content, list):
        content = [select(grid, known.source) for grid in grids_of(content, known.source, known.ends_lines)]
    return [grid for grid in content if len(grid)]


def _refuse_contradictions(tables: Sequence[tuple[str, Grid, list[Readings]]], known: SourceHistory) -> None:
    files: dict[str, dict[str, list[Readings]]] = {}
    stamps = [each.stamps for _, _, readings in tables for each in readings]
    for name, grid, readings in tables:
        files.setdefault(grid.file, {}).setdefault(grid.sheet, []).extend(readings)
        with about(name):
            refuse_turned_dates([each.stamps for each in readings], stamps, known.blocks)
    for file, sheets in files.items():
        with about(file):
            refuse_rival_sheets(sheets)
