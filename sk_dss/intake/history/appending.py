"""The short way for a source that has changed only at its end: just its last rows or files are read.

It leaves the very history that reading everything would. Wherever that is not sure, everything is read.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from sk_dss.findings import DataError
from sk_dss.intake.history.blocks import Block
from sk_dss.intake.history.bookmarking import LINE_ENDS, Parsed, bookmark_after, headings_digest, times_digest
from sk_dss.intake.history.daily import Delivered, to_days, worst_heading
from sk_dss.intake.history.reading import blocks_of, parse
from sk_dss.intake.history.rhythm import Rhythm
from sk_dss.intake.history.source_history import Bookmark, SourceHistory
from sk_dss.intake.sources.content import Parts, ends_all_lines
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.appended import RowFormat, read_rows
from sk_dss.intake.tables.delimited import breaks_off
from sk_dss.intake.tables.readings import Readings

_MOST_GROWTH = 1.5  # beyond this, the reader of whole files is the quicker
_COUNTER_LAYERS = ("rise", "rising")


def appended(old: SourceHistory, parts: Parts, today: int) -> SourceHistory | None:
    """The history with what follows its bookmark, or None. The ``parts`` are as they were up to there.

    The last days that were read are read again. They may have been unfinished, and show how the new rows follow on.
    """
    mark = old.bookmark
    if mark is None or not _is_within_limits(old.blocks[0], today):
        return None
    with suppress(DataError):  # reading everything will say what is wrong
        parsed = _last_rows(old, mark, mark.written, parts) if mark.written else _last_files(old, mark, parts)
        return _with_days(old, mark, parts, parsed, today) if parsed else None
    return None


def _is_within_limits(block: Block, today: int) -> bool:
    days = today - block.first
    return block.end <= today and days <= (limits.YEARS - 1) * 366 and days * len(block.headings) <= limits.DAILY_VALUES


def _last_rows(old: SourceHistory, mark: Bookmark, written: RowFormat, parts: Parts) -> Parsed | None:
    """The rows of the only file from the bookmark on, if those that were read have stayed rows of their own."""
    [block], content = old.blocks, parts[0][1]
    if len(parts) > 1 or not isinstance(content, bytes) or len(content) > _MOST_GROWTH * mark.size:
        return None
    if not (content.startswith(LINE_ENDS, mark.size - 1) or content.startswith(LINE_ENDS, mark.size)):
        return None
    if breaks_off(content, written.delimiter, old.ends_lines):
        return None
    if len(content) > limits.ROWS:
        limits.check_shape(max(map(content.count, LINE_ENDS)), written.width)
    readings = read_rows(content[mark.start :], written, block.side, block.headings)
    return Parsed([readings], written) if readings else None


def _last_files(old: SourceHistory, mark: Bookmark, parts: Parts) -> Parsed | None:
    """The files from the bookmark on, if they change nothing in how the earlier ones are read, or what is said."""
    known, parsed = parse(old, parts[mark.start :])
    if known.findings or (known.date_order, known.decimal) != (old.date_order, old.decimal):
        return None
    if headings_digest(parsed.files[mark.files - 1 - mark.start]) != mark.last_headings:
        return None
    return replace(parsed, written=None)  # even if only one file was read, it is one of several


def _with_days(old: SourceHistory, mark: Bookmark, parts: Parts, parsed: Parsed, today: int) -> SourceHistory | None:
    [block], series = old.blocks, parsed.series()
    if any(each[0].shape != block.shape or each[0].name not in mark.rhythms for each in series):
        return None
    rhythms = [mark.rhythms[each[0].name] for each in series]
    tables = [to_days(each, old.source, own.zone or "UTC", today) for each, own in zip(series, rhythms, strict=True)]
    bookmark = bookmark_after(parts, parsed, tables, today, mark)
    if bookmark is None or not _follow_on(series, tables, mark) or not _have_no_new_problem(tables, block):
        return None
    [days] = blocks_of([_what_is_sure(table, rhythm) for table, rhythm in zip(tables, rhythms, strict=True)])
    if (grown := _with_last_days(block, days, mark.cut)) is None:
        return None
    read = {table.block.headings[0].identity for table in tables}
    open_rows = [each for each in old.open_rows if each.headings[0].identity not in read]
    return replace(
        old,
        blocks=(grown,),
        findings=(),
        ends_lines=ends_all_lines(parts),
        pending=min((table.pending for table in tables if table.pending is not None), default=None),
        open_rows=(*open_rows, *(table.open_rows for table in tables if table.open_rows)),
        bookmark=bookmark,
    )


def _follow_on(series: Sequence[Sequence[Readings]], tables: Sequence[Delivered], mark: Bookmark) -> bool:
    """Whether the rows that were read before are there again, and all others come after the last of their series.

    One may be a late result for an old day, but not for a day of which other rows were not read again.
    """
    again = []
    for parts, table in zip(series, tables, strict=True):
        rhythm = mark.rhythms[parts[0].name]
        is_new = table.clock.seconds > rhythm.last
        if rhythm.last_day < mark.cut and (table.clock.days[is_new] == rhythm.last_day).any():
            return False
        again.append(np.concatenate([part.stamps.times for part in parts])[~is_new])
    return times_digest(again) == mark.times


def _have_no_new_problem(tables: Sequence[Delivered], block: Block) -> bool:
    stored = {heading.identity: heading for heading in block.headings}
    pairs = ((stored[heading.identity], heading) for table in tables for heading in table.block.headings)
    return all(was == now or worst_heading([was, now]) == was for was, now in pairs)


def _what_is_sure(table: Delivered, rhythm: Rhythm) -> Delivered:
    """The table without what only earlier rows would have put right: a log's first days, and what seems a counter."""
    if not rhythm.paces:
        return table
    block, kinds = table.block, np.array([[pace.kind] for pace in rhythm.paces])
    block = block.without((kinds != "daily") & (np.arange(block.first, block.end) < rhythm.cut))
    layers = dict(block.layers)
    for name in layers.keys() & _COUNTER_LAYERS:
        layers[name] = np.where(kinds == "counter", layers[name], np.nan)
        if np.isnan(layers[name]).all():
            del layers[name]
    return replace(table, block=replace(block, layers=layers))


def _with_last_days(block: Block, days: Block, cut: int) -> Block | None:
    """The block with these days, which are all that there are from ``cut`` on, unless they take something back."""
    first = min(days.first, cut, block.end - 1)
    had = block.since(first)
    now = replace(had.updated(days), headings=block.headings)
    was, recent = had.laid_on(now).layers["mean"], now.since(cut)
    revised = (~np.isnan(was) & (was != now.layers["mean"])).any(axis=0)
    if np.count_nonzero(revised) > 1 or not recent.has_values_of(days.laid_on(recent)):
        return None
    return (block.until(first).followed_by(now) if first > block.first else now).trimmed()
