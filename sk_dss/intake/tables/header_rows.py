"""Finding the header in a table's first rows, among titles, group headings and units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from sk_dss.intake.tables.cells import as_word, as_words, is_missing, is_number
from sk_dss.intake.tables.date_words import looks_like_time
from sk_dss.intake.tables.headers import meaning, roles, side
from sk_dss.intake.tables.number_words import parse_number
from sk_dss.intake.tables.units import is_unit, split_unit

HEAD_ROWS = 40
"""The header is looked for in this many rows that are not blank."""

Row = Sequence[object]
_Kind = Literal["", "number", "time", "text"]


@dataclass(frozen=True)
class Layout:
    """The row at which the data starts, and for each column its header, its unit and whether it holds numbers."""

    start: int
    headers: list[str]
    units: list[str | None]
    numeric: list[bool]


@dataclass(frozen=True)
class _Head:
    """A table's first rows: each cell's kind, each row's number of filled cells, and which rows are data."""

    rows: Sequence[Row]
    kinds: Sequence[Sequence[_Kind]]
    filled: Sequence[int]
    is_data: Sequence[bool]
    numeric: list[bool]
    has_times: bool

    def words(self, index: int) -> list[str]:
        """A row's cells as text."""
        return as_words(self.rows[index])

    def labelled(self, index: int) -> list[int]:
        """The columns of numbers in which a row has something. The first is left out, as it may hold a row's name."""
        width = len(self.numeric)
        return [i for i in range(min(1, width - 1), width) if self.numeric[i] and self.kinds[index][i]]


def find_layout(first_rows: Sequence[Row], width: int, header_row: int | None = None) -> Layout:
    """The layout of a table that begins with these rows. ``header_row`` counts from 1; 0 says there is none.

    The main row of the header is found first. Rows below and above it may add units, or the other part of each header.
    """
    rows = [[*row, *[""] * (width - len(row))] for row in first_rows]
    kinds = [[_kind(cell) for cell in row] for row in rows]
    filled = [width - row.count("") for row in kinds]
    types, is_data = _survey(kinds, 0, width)
    main = _widest_heading(rows, kinds, is_data, filled) if header_row is None else min(header_row, len(rows)) - 1
    if main > 0:
        types, is_data = _survey(kinds, main + 1, width)  # without the dates and numbers in titles
    numeric = [kind in ("number", "") for kind in types]
    if main < 0:
        return Layout(is_data.index(True) if any(is_data) else 0, [""] * width, [None] * width, numeric)
    head = _Head(rows, kinds, filled, is_data, numeric, "time" in types)
    layout = _with_rows_below(head, main, declared=header_row is not None)
    if header_row is not None:
        return layout
    layout = _with_rows_above(head, main, layout)
    return max(layout, _stepped(head, layout), key=_understood) if layout.start > 1 else layout


def _with_rows_below(head: _Head, main: int, declared: bool) -> Layout:
    """The layout from the ``main`` row and those between it and the data, which hold units or more of the headers."""
    units: list[str | None] = [None] * len(head.numeric)
    headers, start = head.words(main), main + 1
    for index in range(main + 1, len(head.rows)):
        if _ends_header(head, index, headers):
            break
        row, labelled, start = head.words(index), head.labelled(index), index + 1
        if _are_units([row[i] for i in labelled]):
            cells = zip(row, head.kinds[index], head.numeric, strict=True)
            units = [word.strip("[]") if numeric and kind else None for word, kind, numeric in cells]
        elif labelled and "number" not in head.kinds[index]:
            was_title = head.filled[index] >= head.filled[main] and not declared
            headers = _joined(headers, row, row if was_title else _stacked(headers, row))
    return Layout(start, headers, units, head.numeric)


def _ends_header(head: _Head, index: int, headers: Sequence[str]) -> bool:
    """Whether the data begin at a row. One with nothing but its name must not be taken for more of the header."""
    labelled = head.labelled(index)
    if head.filled[index] and (head.is_data[index] or not labelled or not any(head.is_data[index:])):
        return True
    return not head.has_times and _is_a_plant(headers, head.words(index), labelled)


def _are_units(words: Sequence[str]) -> bool:
    """Whether at least half of the words are units. "In" beside "Out" is a side of the plant, and not inches."""
    return 2 * sum(map(is_unit, words)) >= len(words) and not all(map(side, words))


def _with_rows_above(head: _Head, main: int, layout: Layout) -> Layout:
    """The layout with what the two rows above the ``main`` one hold: units, or the headings of groups of columns."""
    for index in range(main - 1, max(main - 3, -1), -1):
        if head.filled[index] < 2 or set(head.kinds[index]) - {"", "text"}:
            break
        row, headers = head.words(index), layout.headers
        if not any(layout.units) and all(is_unit(word) and not side(word) for word in row if word):
            layout = replace(layout, units=[word.strip("[]") or None for word in row])
            continue
        spans = not row[0] or any(word and not header for word, header in zip(row, headers, strict=True))
        layout = replace(layout, headers=_joined(row, headers, _stacked(row, headers) if spans else headers))
    return layout


def _stepped(head: _Head, layout: Layout) -> Layout:
    """The layout if each column has one name, and perhaps a unit, in any of the rows just above the data."""
    headers, units = [""] * len(layout.headers), list[str | None]([None] * len(layout.headers))
    for index in range(layout.start - 1, max(layout.start - 6, -1), -1):
        cells = [(i, word, is_unit(word) and not side(word)) for i, word in enumerate(head.words(index)) if word]
        if any(headers[i] for i, _, _ in cells) or set(head.kinds[index]) - {"", "text"}:
            break
        for i, word, as_unit in cells:
            if as_unit and head.numeric[i]:
                units[i] = word.strip("[]()")
            else:
                headers[i] = word
    names = [header for header in headers if header]
    loses_side = any(map(side, " ".join(layout.headers).split())) and not any(map(side, " ".join(names).split()))
    return layout if loses_side or len(set(names)) < len(names) else replace(layout, headers=headers, units=units)


def _understood(layout: Layout) -> int:
    """How many of a layout's headers are known, and of their units."""
    known = [i for i, header in enumerate(layout.headers) if meaning(header) or roles(header)]
    return 2 * len(known) + sum(bool(split_unit(layout.headers[i])[1] or is_unit(layout.units[i] or "")) for i in known)


def _survey(kinds: Sequence[Sequence[_Kind]], first: int, width: int) -> tuple[list[_Kind], list[bool]]:
    """What each column holds from the row ``first`` on, and which rows are data by that."""
    types: list[_Kind] = [_column_type(column) for column in zip(*kinds[first:], strict=True)] or [""] * width
    return types, [_is_data(row, types) for row in kinds]


def _kind(cell: object) -> _Kind:
    if not isinstance(cell, str):
        return "number" if is_number(cell) and cell == cell else _kind(as_word(cell))
    if cell.replace(".", "", 1).isdecimal():
        return "number"
    if is_missing(cell):
        return ""
    if looks_like_time(cell):
        return "time"
    return "number" if parse_number(cell) else "text"


def _column_type(column: Sequence[_Kind]) -> _Kind:
    """What a column mostly holds from its first value on; nothing if there is no more than a heading."""
    first = next((i for i, kind in enumerate(column) if kind in ("number", "time")), None)
    if first is None:
        return "text" if column.count("text") > 3 or column[-1] == "text" else ""
    order: tuple[_Kind, ...] = ("number", "time", "text")
    return max(order, key=column[first:].count)


def _is_data(row: Sequence[_Kind], types: Sequence[_Kind]) -> bool:
    pairs = [(kind, of) for kind, of in zip(row, types, strict=True) if kind and of in ("number", "time")]
    times = [kind for kind, of in pairs if of == "time"]
    if times:
        return times[0] != "text"
    return 2 * sum(kind != "text" for kind, _ in pairs) > len(pairs)


def _is_a_plant(headers: Sequence[str], row: Sequence[str], labelled: Sequence[int]) -> bool:
    """Whether a row names a plant, and has a figure or else words that are neither units nor headers."""
    named = any(word and roles(header) & {"plant", "name"} for header, word in zip(headers, row, strict=True))
    cells = [row[i] for i in labelled]
    return named and (any(map(parse_number, cells)) or not any(is_unit(c) or meaning(c) or roles(c) for c in cells))


def _widest_heading(
    rows: Sequence[Row], kinds: Sequence[Sequence[_Kind]], data: Sequence[bool], filled: Sequence[int]
) -> int:
    """The first of the fullest rows of text above the data, or -1 if the table has no header.

    A key with its date or number, in a preamble, is no row of data. Among equals, one that names the date is taken.
    """
    last = max((i for i, is_data in enumerate(data) if is_data), default=len(data))
    is_keyed = [len(row) > 1 and row[0] == "text" and count == 2 for row, count in zip(kinds, filled, strict=True)]
    has_preamble = not is_keyed[last] if last < len(data) else False
    counted = [is_data and not (keyed and has_preamble) for is_data, keyed in zip(data, is_keyed, strict=True)]
    found = [i for i in range(last) if not data[i] and "text" in kinds[i] and sum(counted[:i]) <= 3]

    def merit(index: int) -> tuple[int, bool]:
        is_after_keys = filled[index] == 2 and index > 0
        return filled[index], is_after_keys and "date" in roles(as_word(rows[index][0]))

    best = max(found, key=merit, default=-1)
    if found and any(data[best : found[-1]]) and "date" in roles(as_word(rows[found[-1]][0])):
        is_another = filled[found[-1]] < filled[best] and filled[found[-1]] >= max(filled[found[-1] :])
        if is_another:  # the wider row heads a preamble whose values stand below their keys
            return found[-1]
    return best if found and 2 * filled[best] >= max(filled) else -1


def _joined(upper: list[str], lower: list[str], likely: list[str]) -> list[str]:
    """The headers in two rows, of which one may be a title or a row of tags.

    Both count where one alone would leave columns alike or lose their side. Otherwise the reading with the most
    known headers is taken, and among equals the ``likely`` one.
    """
    if any(word.endswith(":") for word in upper):
        return lower
    stacked, named = _stacked(upper, lower), [word for word in lower if word]
    if len(set(named)) < len(named) or (any(map(side, upper)) and any(map(meaning, lower))):
        return stacked
    readings = (stacked, lower) if any(map(side, named)) else (stacked, lower, upper)
    return max(likely, *readings, key=lambda headers: len({meaning(header) for header in headers} - {None}))


def _stacked(upper: Sequence[str], lower: Sequence[str]) -> list[str]:
    """Two rows of headers as one. A group's heading runs on to the right, as over merged cells."""
    headers, group = [], ""
    for above, below in zip(upper, lower, strict=True):
        group = (above or group) if below else ""
        headers.append(f"{group} {below}".strip() if below and below != group else above or below)
    return headers
