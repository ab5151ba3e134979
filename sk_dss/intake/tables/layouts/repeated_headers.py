"""Tables that were appended to one another, each under its own header."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sk_dss.intake.tables import limits
from sk_dss.intake.tables.cells import Cells, Mask
from sk_dss.intake.tables.grid import Grid
from sk_dss.intake.tables.header_rows import HEAD_ROWS, find_layout
from sk_dss.intake.tables.headers import meaning, roles, sides_mentioned, squeezed
from sk_dss.intake.tables.layouts.month_names import title_period
from sk_dss.intake.tables.number_words import parse_number
from sk_dss.intake.tables.units import is_unit, split_unit

_TITLE_ROWS = 6
_MOST_WORDS = 200  # a column with more holds remarks or names
_MOST_PARTS = 1_000


def parts(grid: Grid) -> list[Grid]:
    """The table, cut wherever a header comes with another order or unit, or under another month's or side's title."""
    rows = np.flatnonzero(_header_rows(grid))
    if not len(rows):
        return [grid]
    heads, starts, stops = [replace(grid, is_part=True)], [0], []
    for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1):
        first, last = int(run[0]), int(run[-1])
        top = _top_of_title(grid, first, starts[-1])
        title, header = [grid.row(i) for i in range(top, first)], [grid.row(i) for i in run]
        is_same = {*map(_key, header)} <= {*map(_key, heads[-1].above)}
        has_new_month = title_period(title).month and not grid.has_dates
        if is_same and not has_new_month and not any(sides_mentioned(" ".join(row)) for row in title):
            continue
        head = heads[-1] if is_same else _under(heads[-1], header, [grid.row(i) for i in _following(grid, last)])
        heads.append(replace(head, above=[*title, *header], findings=()))
        stops.append(top if has_new_month else first)
        starts.append(last + 1)
        limits.check(len(heads), _MOST_PARTS, "headers")
    if len(heads) == 1:
        return [grid]
    cut = zip(heads, starts, [*stops, len(grid)], strict=True)
    return [head.take(np.arange(start, stop)) for head, start, stop in cut if stop > start] or [grid]


def _header_rows(grid: Grid) -> Mask:
    """The rows with no figure, and with the words of a header in two columns that seldom hold such words."""
    known = {_name(cell) for row in grid.above for cell in row} - {""}
    hits = np.zeros(len(grid), np.int16)
    for cells in grid.columns if known else ():
        if not cells.words or (min(cells.words)[:1].isdigit() and max(cells.words)[:1].isdigit()):
            continue  # all its words start with a digit, and this is the quick way to see so
        words = {word for word in cells.words if not word[:1].isdigit()}
        if len(words) <= _MOST_WORDS and (words := {word for word in words if _is_heading(word, known)}):
            found = cells.spread([word in words for word in cells.words], False)
            hits += found if np.count_nonzero(found) <= max(len(grid) / 3, 1) else 0
    rows: Mask = hits >= max(min(2, sum(map(bool, grid.headers))), 1)
    if rows.any():
        rows[rows] = ~np.any([_has_number(cells.take(rows)) for cells in grid.columns], axis=0)
    return rows


def _is_heading(word: str, known: set[str]) -> bool:
    return len(word) < 200 and bool(_name(word) in known or meaning(word) or roles(word) or is_unit(word))


def _name(header: str) -> str:
    return squeezed(split_unit(header)[0])


def _key(row: Sequence[str]) -> str:
    return "\t".join(row).casefold().rstrip()


def _has_number(cells: Cells) -> Mask:
    return np.asarray(~np.isnan(cells.numbers) | cells.spread([word[:1].isdigit() for word in cells.words], False))


def _top_of_title(grid: Grid, header: int, earliest: int) -> int:
    """The first of the rows without a number that stand above a header."""
    top = header
    while top > max(earliest, header - _TITLE_ROWS) and not any(map(parse_number, grid.row(top - 1))):
        top -= 1
    return top


def _following(grid: Grid, row: int) -> range:
    return range(row + 1, min(row + HEAD_ROWS // 4, len(grid)))


def _under(before: Grid, header: list[list[str]], data: list[list[str]]) -> Grid:
    """The table with new headers. A column keeps its unit if the new header states none."""
    if len(header) == 1 and all(is_unit(cell) for cell in header[0][1:] if cell):
        return replace(before, units=[cell.strip("[]") if is_unit(cell) else None for cell in header[0]])
    layout = find_layout([*header, *data], len(before.headers))
    former = dict(zip(before.headers, before.units, strict=True))
    units = [unit or former.get(name) for name, unit in zip(layout.headers, layout.units, strict=True)]
    return replace(before, headers=layout.headers, units=units)
