"""Delimited text: the first rows show how it is written, and pandas reads the rest in pieces."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sk_dss.config.sources import ReadingOptions, Reference
from sk_dss.findings import DataError, Finding
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.cells import MISSING, PERHAPS_UNDETECTED, Cells, as_words, is_missing
from sk_dss.intake.tables.date_words import looks_like_time
from sk_dss.intake.tables.grid import Dialect, Grid, find_all
from sk_dss.intake.tables.header_rows import HEAD_ROWS, find_layout
from sk_dss.intake.tables.number_words import parse_number, proven_marks

_PIECE_CELLS = 500_000
_FEW_WORDS = 200_000
_LARGE_BYTES = 500_000
_LINE_CHARACTERS = 1_000_001
_TAIL_BYTES = 8_000
_NO_MARK = "\x01"  # a decimal mark that no number has, so that pandas reads whole numbers only


@dataclass(frozen=True)
class _Preview:
    """A text's delimiter, and its first and last rows. ``lines_before[i]`` counts the lines above row ``i``.

    The ``head`` ``is_full`` if no further row would be a part of it.
    """

    delimiter: str
    head: list[list[str]]
    lines_before: list[int]
    tail: list[list[str]]
    is_full: bool

    @property
    def width(self) -> int:
        """The most cells in a row. A footnote may hold more delimiters than any row of the table."""
        return max(map(len, self.head + self.tail), default=0)


def read_delimited(content: bytes, source: ReadingOptions, text: Sequence[Reference], ends_lines: bool) -> Grid:
    """The table in delimited text, in UTF-8. The columns that ``text`` names keep their numbers as words."""
    try:
        return _read(content, source, text, ends_lines)
    except csv.Error as error:
        raise DataError(f"is not a table in text: {error}") from None


def _read(content: bytes, source: ReadingOptions, text: Sequence[Reference], ends_lines: bool) -> Grid:
    preview = _preview(content, source)
    width, feeds, returns = preview.width, content.count(b"\n"), content.count(b"\r")
    limits.check_shape(max(feeds, returns), width)
    layout = find_layout(preview.head, width, source.header_row)
    first_rows = preview.head[layout.start :]
    if not any(map(any, first_rows)):
        return Grid(layout.headers, layout.units, [Cells.of(np.empty(0))] * width)

    sample = {row[i] for row in first_rows for i in range(len(row)) if layout.numeric[i]}
    marks: set[str] = {source.decimal} if source.decimal else _marks(sample)
    words = find_all(layout.headers, text) | {i for i in range(width) if not layout.numeric[i]}
    missing = _missing_markers(sample, is_large=len(content) > _LARGE_BYTES)
    decimal = _mark_for_pandas(marks, preview.delimiter)
    options = {
        "sep": preview.delimiter,
        "decimal": decimal,
        "dtype": dict.fromkeys(words, object),
        "na_values": {i: {""} if i in words else missing for i in range(width)},
        "keep_default_na": False,
        "skipinitialspace": True,
    }
    columns = _body(content, preview.lines_before[layout.start], (feeds + returns + 1, width), options)
    above = [as_words(row) for row in preview.head[: layout.start] if any(row)]
    grid = Grid(layout.headers, layout.units, columns, marks.pop() if len(marks) == 1 else None, above=above)
    if layout.start and any(layout.headers):
        _refuse_overflow(grid, max(map(len, preview.head[: layout.start])))
    if breaks_off(content, preview.delimiter, ends_lines):
        return replace(grid.take(np.arange(len(grid)) < len(grid) - 1), findings=(Finding("row_cut_short"),))
    if preview.is_full and decimal != _NO_MARK:
        named = {i for i in range(width) if layout.headers[i]}
        return replace(grid, dialect=Dialect(preview.delimiter, decimal, frozenset(named - words)))
    return grid


def _stream(content: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8")


def _preview(content: bytes, source: ReadingOptions) -> _Preview:
    stream = _stream(content)
    lines = _first_lines(stream, HEAD_ROWS + (source.header_row or 0))
    delimiter = source.delimiter or max("\t;|,", key=lambda candidate: _regularity(lines, candidate))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    head, lines_before = [], [0]
    for row in reader:
        head.append(row)
        lines_before.append(reader.line_num)
    return _Preview(delimiter, head, lines_before, _last_rows(content, delimiter), is_full=bool(stream.read(1)))


def _last_rows(content: bytes, delimiter: str) -> list[list[str]]:
    lines = (line.decode(errors="replace") for line in content[-_TAIL_BYTES:].splitlines()[-8:])
    return [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in lines]


def _mark_for_pandas(proven: set[str], delimiter: str) -> str:
    """The decimal mark by which pandas may read numbers at once. Other cells stay words, and are read later."""
    if len(proven) == 1:
        return next(iter(proven))
    if delimiter == "," and not proven:  # where commas part the cells, 1.234 is what it seems
        return "."
    return _NO_MARK


def _missing_markers(sample: set[str], is_large: bool) -> set[str]:
    """The words that pandas is to read as no value.

    Others are found later, more slowly. In a small file that costs less than telling pandas of them all.
    """
    markers = {"", *filter(is_missing, sample), *(MISSING if is_large else ())}
    return {word for word in markers if word.strip().casefold() not in PERHAPS_UNDETECTED}


def _body(content: bytes, skipped_lines: int, shape: tuple[int, int], options: dict[str, Any]) -> list[Cells]:
    """The columns below the header, with pandas' complaints in plain words."""
    stream = _stream(content)
    for _ in range(skipped_lines):
        stream.readline()
    try:
        return _columns(stream, shape, options)
    except pd.errors.ParserError as error:
        if found := re.search(r"line (\d+), saw (\d+)", str(error)):
            line_number = int(found[1]) + skipped_lines
            raise DataError(f"line {line_number} has {found[2]} cells, but the table has {shape[1]}") from None
        raise DataError("has a quotation mark that is never closed") from None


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
        return 0 if delimiter == ";" else -1  # a single column, in which a comma would be a decimal one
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
            place = slice(count, count + len(frame))
            count += len(frame)
            for i, column in frame.items():
                piece = Cells.of(column.to_numpy())
                if i not in options["dtype"]:
                    piece = with_plain_numbers(piece, options["decimal"])
                numbers[i, place] = piece.numbers
                if piece.words:
                    codes[i][place] = np.where(piece.codes < 0, -1, piece.codes + len(words[i]))
                    words[i] += piece.words
            if most <= rows:  # that was all, and asking pandas for another piece would cost as much as a small file
                break
    columns = [
        Cells(own, codes[i][:count], words[i]) if i in words else Cells.of(own)
        for i, own in enumerate(numbers[:, :count])
    ]
    return columns if count <= rows else list(map(_with_each_word_once, columns))


def _with_each_word_once(cells: Cells) -> Cells:
    """A column of labels without the copies that each piece has added, since layouts count its words."""
    if not 0 < len(cells.words) <= _FEW_WORDS:
        return cells
    places, words = pd.factorize(np.array(cells.words, object))
    return Cells(cells.numbers, cells.spread(places.tolist(), -1, np.int32), words.tolist())


def with_plain_numbers(cells: Cells, decimal: str) -> Cells:
    """A piece in which one odd word kept pandas from reading numbers, with those that it would have read."""
    if not cells.words or decimal not in ".,":
        return cells
    swap = str.maketrans(",.", ".,") if decimal == "," else {}
    plain = pd.to_numeric(np.array([word.translate(swap) for word in cells.words], object), errors="coerce")
    numbers = np.where(cells.codes < 0, cells.numbers, cells.spread(plain.tolist(), np.nan, float))
    odd = Cells(numbers, np.where(np.isnan(numbers), cells.codes, np.int32(-1)), cells.words)
    return odd.take(np.ones(len(odd), bool))


def has_last_line_end(content: bytes) -> bool:
    """Whether a text's last line is ended, also in UTF-16."""
    return content.endswith((b"\r", b"\n", b"\r\0", b"\n\0"))


def breaks_off(content: bytes, delimiter: str, ends_lines: bool) -> bool:
    """Whether the last row has no end of line, and is one of data with fewer cells than those before it.

    If the file's writer ``ends_lines``, a last cell that is shorter than all above it shows a cut as well. From other
    writers such a cell proves nothing.
    """
    if has_last_line_end(content) or content.endswith(b"\0") or len(tail := _last_rows(content, delimiter)) <= 3:
        return False
    *above, last = tail
    if not (last[0][:1].isdigit() or any(map(looks_like_time, last))):
        return False
    if ends_lines and _may_be_cut(last[-1], [row[-1] for row in above if len(row) == len(last)]):
        return True
    return len(last) < min(map(len, above[-3:]))


def _may_be_cut(cell: str, above: Sequence[str]) -> bool:
    """Whether a cell with figures is shorter than all such cells above it, or is a number with none above it."""
    if not any(map(str.isdigit, cell)):
        return False
    lengths = [len(each) for each in above if any(map(str.isdigit, each))]
    return len(cell) < min(lengths) if lengths else parse_number(cell) is not None


def _refuse_overflow(grid: Grid, width: int) -> None:
    """Numbers beyond the header's end mean that a row has slipped, as it does at an unquoted decimal comma."""
    for cells in grid.columns[width:]:
        if len(rows := np.flatnonzero(~np.isnan(cells.numbers))):
            row = np.arange(len(grid)) == rows[0]
            raise DataError(
                f"the row that starts with '{grid.columns[0].take(row).strings()[0]}' has more cells than the header's "
                f"{width}; name every column, and put quotation marks around numbers that hold the delimiter"
            )
