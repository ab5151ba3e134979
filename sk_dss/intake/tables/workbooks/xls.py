"""The markup of an xls file of Excel 97 or later: a stream of records, which Microsoft's [MS-XLS] describes.

No library for Python gives the formulas in such a file.
"""

import io
from collections.abc import Iterator
from enum import IntEnum
from struct import iter_unpack, unpack_from

from sk_dss.intake.tables.workbooks.markup import Formula, Place, SheetMarkup, percent_formats

# The tokens that a formula is made of. Each reference has three codes, which differ in their fifth and sixth bits.
_SEE_SHARED = b"\x01"
_CELL, _CELL_FROM_HERE, _CELL_OF_SHEET = 0x04, 0x0C, 0x1A
_ROW_MOVES, _COLUMN_MOVES = 0x8000, 0x4000
_NO_NUMBER = b"\xff\xff"
_THIS_BOOK = b"\x01\x04"


class _Record(IntEnum):
    FORMULA = 0x0006
    END = 0x000A
    LINKED_SHEETS = 0x0017
    DATE_1904 = 0x0022
    PASSWORD = 0x002F
    SHEET = 0x0085
    SHORT_NUMBERS = 0x00BD
    STYLE = 0x00E0
    LINKED_BOOK = 0x01AE
    NUMBER = 0x0203
    SHORT_NUMBER = 0x027E
    FORMAT = 0x041E
    SHARED_FORMULA = 0x04BC
    BEGINNING = 0x0809


class XlsMarkup:
    """The records at the stream's start are the whole workbook's. They say where those of each sheet begin."""

    wants_computing = False

    def __init__(self, content: bytes) -> None:
        from olefile import OleFileIO

        with OleFileIO(io.BytesIO(content)) as file:
            self._stream: bytes = file.openstream("Workbook").read() if file.exists("Workbook") else b""
        self.counts_from_1904 = False
        self._starts: dict[str, int] = {}
        self._linked: dict[int, int] = {}
        codes, styles, books = {}, [], []
        for kind, data in _records(self._stream, 0):
            if kind == _Record.DATE_1904:
                self.counts_from_1904 = any(data)
            elif kind == _Record.FORMAT:
                number, length = unpack_from("<HH", data)
                codes[number] = _text(data[4:], length)
            elif kind == _Record.STYLE:
                styles.append(unpack_from("<H", data, 2)[0])
            elif kind == _Record.SHEET:
                self._starts[_text(data[7:], data[6])] = unpack_from("<I", data)[0]
            elif kind == _Record.LINKED_BOOK:
                books.append(data[2:4])
            elif kind == _Record.LINKED_SHEETS:
                links = (unpack_from("<Hh", data, place) for place in range(2, len(data) - 5, 6))
                own_books = [number for number, mark in enumerate(books) if mark == _THIS_BOOK]
                self._linked = {link: sheet for link, (book, sheet) in enumerate(links) if book in own_books}
        formats = percent_formats(codes)
        self._percent_styles = {number for number, style in enumerate(styles) if style in formats}

    def sheet(self, name: str) -> SheetMarkup:
        """One sheet's markup. The format has no room for a sheet that would take too much memory."""
        styles: dict[Place, int] = {}
        formulas: dict[Place, bytes] = {}
        shared: dict[Place, bytes] = {}
        for kind, data in _records(self._stream, self._starts.get(name, len(self._stream))):
            if kind in (_Record.NUMBER, _Record.SHORT_NUMBER, _Record.FORMULA):
                row, column, style = unpack_from("<3H", data)
                styles[row, column] = style
                if kind == _Record.FORMULA and data[12:14] != _NO_NUMBER:
                    formulas[row, column] = data
            elif kind == _Record.SHORT_NUMBERS:
                row, first = unpack_from("<HH", data)
                styles |= {(row, first + i): style for i, (style,) in enumerate(iter_unpack("<H4x", data[4:-2]))}
            elif kind == _Record.SHARED_FORMULA and styles:  # it follows the first cell that uses it
                shared[next(reversed(styles))] = data[10:]
        return SheetMarkup(
            [place for place, style in styles.items() if style in self._percent_styles],
            [self._formula(place, data, shared) for place, data in formulas.items()],
        )

    def _formula(self, place: Place, data: bytes, shared: dict[Place, bytes]) -> Formula:
        tokens, origin = data[22:], (0, 0)
        if tokens.startswith(_SEE_SHARED):
            tokens, origin = shared.get(unpack_from("<HH", tokens, 1), b""), place
        return Formula(*place, unpack_from("<d", data, 6)[0], self._copied(tokens, origin))

    def _copied(self, tokens: bytes, origin: Place) -> tuple[str, int, int] | None:
        """The cell that a formula of one token names. In a shared formula, what moves is counted from ``origin``."""
        kind, sheet = tokens[0] & 0x1F if tokens and tokens[0] > 0x1F else None, ""
        if (kind, len(tokens)) == (_CELL_OF_SHEET, 7):
            number = self._linked.get(unpack_from("<H", tokens, 1)[0], -1)
            if not 0 <= number < len(self._starts):
                return None
            sheet = list(self._starts)[number]
        elif kind not in (_CELL, _CELL_FROM_HERE) or len(tokens) != 5:
            return None
        row, column = unpack_from("<HH", tokens[-4:])
        down, across = origin[0] if column & _ROW_MOVES else 0, origin[1] if column & _COLUMN_MOVES else 0
        return sheet, (row + down) % 2**16, (column + across) % 2**8


def _records(stream: bytes, start: int) -> Iterator[tuple[int, bytes]]:
    """The kind and data of each record from a beginning to its end, without those of any chart between the two."""
    depth = 0
    while start + 4 <= len(stream):
        kind, size = unpack_from("<HH", stream, start)
        depth += (kind == _Record.BEGINNING) - (kind == _Record.END)
        if depth <= 0 or kind == _Record.PASSWORD:
            return
        if depth == 1:
            yield kind, stream[start + 4 : start + 4 + size]
        start += 4 + size


def _text(data: bytes, length: int) -> str:
    """A text, after the byte that says whether each letter takes two bytes."""
    return data[1:].decode("utf-16-le" if data[0] & 1 else "latin-1", "replace")[:length]
