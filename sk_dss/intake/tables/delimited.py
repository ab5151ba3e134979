"""Delimited text: the first rows show how it is written, and pandas reads the rest in pieces."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes
from numpy.typing import NDArray

from sk_dss.config.sources import ReadingOptions, Reference
from sk_dss.findings import DataError, Finding
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.cells import MISSING, PERHAPS_UNDETECTED, Cells, is_missing, parse_number, proven_marks
from sk_dss.intake.tables.dates import looks_like_time
from sk_dss.intake.tables.grid import Grid, find_all
from sk_dss.intake.tables.layout import HEAD_ROWS, find_layout

_PIECE_CELLS = 500_000
_LARGE_BYTES = 500_000
_LINE_CHARACTERS = 1_000_001
_TAIL_BYTES = 8_000


def decoded(content: bytes, encoding: str | None) -> io.TextIOWrapper:
    """Bytes as text, in the declared encoding, or else in Unicode or Windows' western one."""
    matches = from_bytes(
        content,
        cp_isolation=[encoding] if encoding else ["utf_8", "utf_16", "cp1252"],
        threshold=10,
        preemptive_behaviour=False,
    )
    match = min(matches, key=lambda each: each.encoding == "cp1252", default=None)  # nearly any bytes pass for that
    if match is None:
        raise DataError('is not text in a known encoding. Under [[source]], write its own, like encoding = "gbk"')
    return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig" if match.encoding == "utf_8" else match.encoding)


def read_delimited(content: bytes, source: ReadingOptions, text: Sequence[Reference]) -> Grid:
    """The table in delimited text. The columns that ``text`` names keep their numbers as words."""
    stream = decoded(content, source.encoding)
    try:
        return _read(stream, content, source, text)
    except (csv.Error, UnicodeError) as error:
        raise DataError(f"is not a table in text: {error}") from None


def _read(stream: io.TextIOWrapper, content: bytes, source: ReadingOptions, text: Sequence[Reference]) -> Grid:
    lines = _first_lines(stream, HEAD_ROWS + (source.header_row or 0))
    delimiter = source.delimiter or max("\t;|,", key=lambda candidate: _regularity(lines, candidate))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    head, ends = [], [0]
    for row in reader:
        head.append(row)
        ends.append(reader.line_num)
    # A footnote may hold more delimiters than any row of the table.
    ending = (line.decode("latin-1") for line in content[-_TAIL_BYTES:].splitlines()[-8:])
    tail = [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in ending]
    width = max(map(len, head + tail), default=0)
    feeds, returns = content.count(b"\n"), content.count(b"\r")
    limits.check_shape(max(feeds, returns), width)
    layout = find_layout(head, width, source.header_row)
    if not any(map(any, head[layout.start :])):
        return Grid(layout.headers, layout.units, [Cells.of(np.empty(0))] * width)

    sample = {row[i] for row in head[layout.start :] for i in range(len(row)) if layout.numeric[i]}
    marks = {source.decimal} if source.decimal else _marks(sample)
    mark = next(iter(marks)) if len(marks) == 1 else None
    stream.seek(0)
    for _ in range(ends[layout.start]):
        stream.readline()
    # With no mark proven, only whole numbers are read at once; but where commas part the cells, 1.234 is what it seems.
    parse_as = mark or ("." if delimiter == "," and not marks else "\x01")
    # Other markers are found later, more slowly; in a small file that costs less than telling pandas of them all.
    missing = {"", *filter(is_missing, sample), *(MISSING if len(content) > _LARGE_BYTES else ())}
    missing = {word for word in missing if word.strip().casefold() not in PERHAPS_UNDETECTED}
    words = find_all(layout.headers, text) | {i for i in range(width) if not layout.numeric[i]}
    options = {
        "sep": delimiter,
        "decimal": parse_as,
        "dtype": dict.fromkeys(words, object),
        "na_values": {i: {""} if i in words else missing for i in range(width)},
        "keep_default_na": False,
        "skipinitialspace": True,
    }
    try:
        columns = _columns(stream, (feeds + returns + 1, width), options)
    except pd.errors.ParserError as error:
        if found := re.search(r"line (\d+), saw (\d+)", str(error)):
            line_number = int(found[1]) + ends[layout.start]
            raise DataError(f"line {line_number} has {found[2]} cells, but the table has {width}") from None
        raise DataError("has a quotation mark that is never closed") from None
    grid = Grid(layout.headers, layout.units, columns, mark)
    if layout.start and any(layout.headers):
        _refuse_overflow(grid, max(map(len, head[: layout.start])))
    if content[-1:] not in b"\r\n\0" and _breaks_off(tail):
        finding = Finding("row_cut_short", "The last row breaks off, as if the file were cut short, and was left out.")
        grid = replace(grid.take(np.arange(len(grid)) < len(grid) - 1), findings=(finding,))
    return grid


def _first_lines(stream: io.TextIOWrapper, wanted: int) -> list[str]:
    """The lines up to the ``wanted``-th that is not blank."""
    lines: list[str] = []
    while wanted and (line := stream.readline(_LINE_CHARACTERS)):
        limits.check(len(line), _LINE_CHARACTERS - 1, "characters in a line")
        lines.append(line)
        wanted -= bool(line.strip(",;\t \n"))
    if "\0" in "".join(lines):
        raise DataError("is neither a table in text nor a workbook")
    return lines


def _regularity(lines: Sequence[str], delimiter: str) -> int:
    """In how many rows a delimiter gives one and the same number of cells."""
    if not any(delimiter in line for line in lines):
        return -(delimiter != ";")  # a single column, in which a comma would be a decimal one
    widths = Counter(len(row) for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True) if len(row) > 1)
    return max(widths.values(), default=0)


def _marks(sample: set[str]) -> set[str]:
    """The decimal marks that a sample of cells proves; few cells need a look unless commas are among them."""
    commas = [word for word in sample if "," in word]
    points = (word for word in sample if "." in word and (number := parse_number(word)) and number.mark)
    return proven_marks([*commas, *islice(points, None if commas else 1)])


def _columns(stream: io.TextIOWrapper, shape: tuple[int, int], options: dict[str, Any]) -> list[Cells]:
    """The rest of a stream, of at most this shape. It is read piece by piece into place, to keep memory low."""
    most, width = shape
    numbers, count = np.empty((width, most)), 0
    codes: dict[int, NDArray[np.int32]] = defaultdict(lambda: np.full(most, -1, np.int32))
    words: dict[int, list[str]] = defaultdict(list)
    rows = max(_PIECE_CELLS // width, 1_000)
    with pd.read_csv(stream, names=range(width), low_memory=False, chunksize=rows, **options) as frames:
        for frame in frames:
            place = slice(count, count := count + len(frame))
            for i, column in frame.items():
                piece = Cells.of(column.to_numpy())
                if i not in options["dtype"]:
                    piece = _with_plain_numbers(piece, options["decimal"])
                numbers[i, place] = piece.numbers
                if piece.words:
                    codes[i][place] = np.where(piece.codes < 0, -1, piece.codes + len(words[i]))
                    words[i] += piece.words
            if most <= rows:  # that was all, and asking pandas for another piece would cost as much as a small file
                break
    return [
        Cells(own, codes[i][:count], words[i]) if i in words else Cells.of(own)
        for i, own in enumerate(numbers[:, :count])
    ]


def _with_plain_numbers(cells: Cells, decimal: str) -> Cells:
    """A piece in which one odd word kept pandas from reading numbers, with those that it would have read."""
    if not cells.words or decimal not in ".,":
        return cells
    swap = str.maketrans(",.", ".,") if decimal == "," else {}
    plain = pd.to_numeric(np.array([word.translate(swap) for word in cells.words], object), errors="coerce")
    numbers = np.where(cells.codes < 0, cells.numbers, cells.spread(plain.tolist(), np.nan, float))
    odd = Cells(numbers, np.where(np.isnan(numbers), cells.codes, np.int32(-1)), cells.words)
    return odd.take(np.ones(len(odd), bool))


def _breaks_off(tail: Sequence[Sequence[str]]) -> bool:
    """Whether the last row is one of data with fewer cells than those before it."""
    short = len(tail) > 3 and len(tail[-1]) < min(map(len, tail[-4:-1]))
    return short and (tail[-1][0][:1].isdigit() or any(map(looks_like_time, tail[-1])))


def _refuse_overflow(grid: Grid, width: int) -> None:
    """Numbers beyond the header's end mean that a row has slipped, as it does at an unquoted decimal comma."""
    for cells in grid.columns[width:]:
        if len(rows := np.flatnonzero(~np.isnan(cells.numbers))):
            row = np.arange(len(grid)) == rows[0]
            raise DataError(
                f"the row that starts with '{grid.columns[0].take(row).strings()[0]}' has more cells than the header's "
                f"{width}; name every column, and put quotation marks around numbers that hold the delimiter"
            )
