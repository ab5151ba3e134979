"""The short way for a file that has only gained rows at its end: those are read, and added to the history's end.

It leaves the very history that reading the whole file would. Wherever that is not sure, the whole file is read.
"""

from dataclasses import replace

import numpy as np

from sk_dss import __version__
from sk_dss.intake.history.blocks import Block
from sk_dss.intake.history.source_history import Bookmark, SourceHistory
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.appended import RowFormat, Rows, read_rows
from sk_dss.intake.tables.delimited import has_last_line_end

_LINE_ENDS = (b"\n", b"\r")
_MOST_GROWTH = 1.5  # beyond this, the reader of whole files is the quicker


def bookmark_at_end(content: bytes, written: RowFormat) -> Bookmark:
    """The bookmark for a file that has been read to its end."""
    end = len(content)
    while content.endswith(_LINE_ENDS, 0, end):
        end -= 1
    last_row = max(content.rfind(each, 0, end) for each in _LINE_ENDS) + 1
    return Bookmark(__version__, written, len(content), last_row)


def appended(old: SourceHistory, content: bytes, today: int) -> SourceHistory | None:
    """The history with the rows after its bookmark, or None. Up to there, the ``content`` is known to be as it was.

    The last row that was read is read again. It may have been today's, and it shows how the new rows follow on.
    """
    mark = old.bookmark
    if mark is None or len(content) > _MOST_GROWTH * mark.size:
        return None
    if not (content.startswith(_LINE_ENDS, mark.size - 1) or content.startswith(_LINE_ENDS, mark.size)):
        return None
    [block], rows = old.blocks, read_rows(content, mark.last_row, mark.written, old.ends_lines)
    if rows is None or not block.end - 1 <= rows.days[0] <= rows.days[-1] <= today or block.end > today:
        return None
    if old.pending not in (None, rows.days[0]) or not _is_within_limits(block, today):
        return None
    return replace(
        old,
        blocks=(block.followed_by(_new_days(block, rows, today)),),
        findings=(),
        ends_lines=has_last_line_end(content),
        pending=today if rows.days[-1] == today else None,
        bookmark=bookmark_at_end(content, mark.written),
    )


def _is_within_limits(block: Block, today: int) -> bool:
    days = today - block.first
    return days <= (limits.YEARS - 1) * 366 and days * len(block.headings) <= limits.DAILY_VALUES


def _new_days(block: Block, rows: Rows, today: int) -> Block:
    """The days from the end of the ``block`` to the last one that has ended and has a value."""
    taken = (rows.days >= block.end) & (rows.days < today) & ~np.isnan(rows.values).all(axis=0)
    places, width = rows.days[taken] - block.end, len(block.headings)
    by_row = {"mean": rows.values} | ({"below": np.where(rows.below, 1.0, np.nan)} if rows.below.any() else {})
    layers = {name: np.full((width, places.max(initial=-1) + 1), np.nan) for name in by_row}
    for name, layer in by_row.items():
        layers[name][:, places] = layer[:width, taken]
    return replace(block, first=block.end, layers=layers)
