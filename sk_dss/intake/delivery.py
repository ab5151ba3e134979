"""Adding what a source has just delivered to its history."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeAlias

import pandas as pd

from sk_dss.config.sources import ROLES, Source
from sk_dss.findings import DataError, Finding
from sk_dss.intake.clock import as_date
from sk_dss.intake.daily import to_days
from sk_dss.intake.dates import AmbiguousDatesError
from sk_dss.intake.formats import about, read_grids
from sk_dss.intake.grid import Grid
from sk_dss.intake.headers import role_headers
from sk_dss.intake.history import Block, History
from sk_dss.intake.readings import NoDatesError, Readings, read_readings
from sk_dss.intake.selection import select

Content: TypeAlias = bytes | pd.DataFrame | list[Grid]
Parts = Sequence[tuple[str, Content]]
"""What a source delivered, by name: each file's bytes, a query's rows, or a plant's share of their tables."""

_READING_KEYS = ("encoding", "delimiter", "header_row", "decimal", "date_order", "timezone", "stamp", "records")


def extended(old: History, parts: Parts, source: Source, timezone: str, today: int) -> History:
    """The history with a new delivery. Values are added or corrected, and none is removed.

    The exception is a change in how the source is read, such as its order of day and month: what the former way makes
    of this delivery is then taken out first, since it lies on the wrong days.
    """
    blocks = {block.shape: block for block in old.blocks}
    if blocks and (old.timezone, _way_of_reading(old.source)) != (timezone, _way_of_reading(source)):
        with suppress(DataError):
            for wrong in _delivered(old, parts, today).blocks:
                if wrong.shape in blocks:
                    blocks[wrong.shape] = blocks[wrong.shape].without(wrong)
    new = _delivered(replace(old, source=source, timezone=timezone), parts, today)
    if new.blocks:
        blocks = {shape: replace(block, current=False) for shape, block in blocks.items()}
    else:
        empty = Finding("source_empty", f"{parts[0][0]} has no rows of data. What it gave before is kept.")
        new = replace(new, findings=(empty,))
    for block in new.blocks:
        blocks[block.shape] = blocks.pop(block.shape).updated(block) if block.shape in blocks else block
    return replace(new, blocks=tuple(blocks.values()))


def grids_of(content: bytes | pd.DataFrame, source: Source) -> list[Grid]:
    """The tables that have rows in a file or a query's result. The names of plants stay words."""
    return [grid for grid in read_grids(content, source, [*source.where, *role_headers("plant")]) if len(grid)]


def _own_rows(content: Content, source: Source) -> list[Grid]:
    """The tables with just the rows that ``where`` keeps, as a share of them already is."""
    grids = content if isinstance(content, list) else [select(grid, source) for grid in grids_of(content, source)]
    return [grid for grid in grids if len(grid)]


def _way_of_reading(source: Source) -> list[object]:
    return [getattr(source, key) for key in _READING_KEYS] + [source.references(role) for role in ROLES]


def _delivered(known: History, parts: Parts, today: int) -> History:
    """The delivery alone, read with the definition and the proven habits in ``known``."""
    known, readings = _read(known, parts)
    alike: dict[object, list[Readings]] = {}
    for part in readings:
        key = part.shape, *(heading.identity for heading in part.headings)
        alike[key] = [*alike.pop(key, []), part]
    blocks: dict[str, Block] = {}
    pending, future = [], []
    for group in alike.values():
        with about(parts[0][0]):
            block, later, foretold = to_days(group, known.source, known.timezone, today)
        blocks[block.shape] = blocks[block.shape].updated(block) if block.shape in blocks else block
        pending += [] if later is None else [later]
        future += foretold.tolist()
    if future:
        known = replace(known, findings=(*known.findings, _in_future(parts[0][0], sorted(set(future)))))
    return replace(known, blocks=tuple(blocks.values()), pending=min(pending, default=None))


def _in_future(name: str, days: Sequence[int]) -> Finding:
    when = f"{as_date(days[0])}" + (f" and {len(days) - 1:,} later" if len(days) > 1 else "")
    message = (
        f"{name} has values for days that have not begun ({when}), which are left out until those days have ended. "
        "Check the dates, and the plant's time zone."
    )
    return Finding("future_date", message)


def _read(known: History, parts: Parts) -> tuple[History, list[Readings]]:
    """Every table's readings. One table may prove the order of dates or the decimal mark for another."""
    source, order, decimal = known.source, known.date_order, known.decimal
    tables = []
    for name, content in parts:
        with about(name):
            for grid in _own_rows(content, source):
                tables.append((f"{name}, sheet '{grid.sheet}'" if source.sheet == "*" else name, grid))
                decimal = grid.decimal or decimal
    read: dict[int, tuple[list[Readings], list[Finding]]] = {}
    for last_try in (False, True):
        for index, (name, grid) in enumerate(tables):
            if index in read:
                continue
            try:
                with about(name):
                    read[index] = read_readings(replace(grid, decimal=grid.decimal or decimal), source, order)
                order = read[index][0][0].stamps.order or order
            except (AmbiguousDatesError, NoDatesError) as error:
                if last_try and (source.sheet != "*" or isinstance(error, AmbiguousDatesError) or not read):
                    raise
                if last_try:
                    read[index] = [], [Finding("sheets_left_out", "This sheet has no dates, and was left out.", "info")]
    findings = [replace(each, message=f"{tables[i][0]}: {each.message}") for i in sorted(read) for each in read[i][1]]
    known = replace(known, findings=tuple(findings[-10:]), date_order=order, decimal=decimal)
    return known, [part for index in sorted(read) for part in read[index][0]]
