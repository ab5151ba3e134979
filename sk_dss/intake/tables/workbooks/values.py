"""A workbook's sheets as tables, with their cells as the spreadsheet program shows them."""

import io
import struct
import zipfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import ParseError
from zlib import error as ZlibError

import numpy as np

from sk_dss.config.base import unknown
from sk_dss.config.sources import ReadingOptions, Reference
from sk_dss.findings import DataError, Finding
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.cells import as_word, is_number
from sk_dss.intake.tables.dates import SERIALS, holds_times
from sk_dss.intake.tables.grid import Grid, find, from_rows
from sk_dss.intake.tables.headers import roles
from sk_dss.intake.tables.number_words import parse_number
from sk_dss.intake.tables.workbooks.markup import Formula, Markup, SheetMarkup, check_area
from sk_dss.intake.tables.workbooks.ods import OdsMarkup
from sk_dss.intake.tables.workbooks.xls import XlsMarkup
from sk_dss.intake.tables.workbooks.xlsx import XlsxMarkup

ZIP, OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_DAYS_FROM_1900_TO_1904 = 1462
_UNPACKING_ERRORS = (
    *(zipfile.BadZipFile, ZlibError, ParseError, struct.error),
    *(EOFError, OSError, RuntimeError, ValueError, LookupError),
)

Rows = list[list[Any]]


def read_workbook(content: bytes, source: ReadingOptions, text: Sequence[Reference]) -> list[Grid]:
    """The sheet that ``source`` names, or else every visible sheet that holds a table."""
    from python_calamine import CalamineError

    try:
        book = _Workbook(content)
        if source.sheet not in (None, "*"):
            # A number is a position, or failing that a name, such as a year.
            if not (found := find(book.names, source.sheet) or find(book.names, str(source.sheet))):
                raise DataError(unknown("sheet", str(source.sheet), book.names))
            return [book.grid(book.names[found[0]], source, text)]
        grids = [book.grid(name, source, text) for name in book.visible]
    except (CalamineError, *_UNPACKING_ERRORS) as error:
        raise DataError(f"is not a workbook that can be read ({error})") from None
    return [grid for grid in grids if len(grid) > 1 and _has_digits(grid)] or sorted(grids, key=len)[-1:]


def _markup_of(content: bytes) -> Markup:
    if content.startswith(OLD_EXCEL):
        return XlsMarkup(content)
    archive = zipfile.ZipFile(io.BytesIO(content))
    limits.check(sum(member.file_size for member in archive.infolist()), limits.WORKBOOK_BYTES, "bytes when unpacked")
    return OdsMarkup(archive.read("content.xml")) if "content.xml" in archive.namelist() else XlsxMarkup(archive)


class _Workbook:
    """The values, which calamine reads, and the markup, which says what calamine does not."""

    def __init__(self, content: bytes) -> None:
        from python_calamine import load_workbook

        self._markup = _markup_of(content)  # first, as it refuses what would take too much memory
        self._book = load_workbook(io.BytesIO(content))
        self._sheets: dict[str, SheetMarkup] = {}
        self._values: dict[str, Rows] = {}

    @property
    def names(self) -> list[str]:
        return list(self._book.sheet_names)

    @property
    def visible(self) -> list[str]:
        from python_calamine import SheetVisibleEnum

        return [sheet.name for sheet in self._book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]

    def values(self, name: str) -> Rows:
        if name not in self._values:
            self._sheets[name] = self._markup.sheet(name)
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.end:
                check_area(name, sheet.end[0] + 1, sheet.end[1] + 1, sheet.height * sheet.width)
            self._values[name] = sheet.to_python(skip_empty_area=False)
        return self._values[name]

    def grid(self, name: str, source: ReadingOptions, text: Sequence[Reference]) -> Grid:
        rows = self.values(name)
        self._scale_percentages(name, rows)
        never_computed = self._blank_false_zeros(name, rows)
        grid = from_rows(rows, source, text, name)
        if labels := [grid.label(column) for column in never_computed if column < len(grid.headers)]:
            grid = replace(grid, findings=(Finding("formulas_without_values", {"columns": labels[:10]}),))
        return _counted_from_1900(grid) if self._markup.counts_from_1904 else grid

    def _scale_percentages(self, name: str, rows: Rows) -> None:
        """Make 60 of a 0.6 that is shown as 60 %, and of a 0.6 that was typed as text in such a column."""
        counts: Counter[int] = Counter()
        for row, column in self._sheets[name].percentages:
            if is_number(cell := _cell(rows, row, column)):
                rows[row][column] = round(cell * 100, 10)
                counts[column] += 1
        for column in (column for column, count in counts.items() if count > len(rows) / 2):
            for cells in rows:
                typed = parse_number(cells[column]) if isinstance(cells[column], str) else None
                if typed and not typed.unit and not typed.limit and typed.value(None) < 1:
                    cells[column] = round(typed.value(None) * 100, 10)

    def _blank_false_zeros(self, name: str, rows: Rows) -> list[int]:
        """Empty the cells whose 0 is no result, and give the columns whose formulas were never worked out.

        A program that writes formulas stores no value for them, or 0. A formula that copies an empty cell gives 0 too.
        """
        by_column: dict[int, list[Formula]] = defaultdict(list)
        for formula in self._sheets[name].formulas:
            by_column[formula.column].append(formula)
        never_computed = []
        stored = [each.stored for formulas in by_column.values() for each in formulas]
        is_uncomputed = self._markup.wants_computing or (len(stored) > 2 and {*stored} <= {None, 0})
        for column, formulas in by_column.items():
            empty = [each for each in formulas if not each.stored]
            are_all_zero = is_uncomputed and len(empty) == len(formulas)
            lost = [each for each in empty if are_all_zero or each.stored is None]
            for each in {*lost, *(each for each in empty if self._copies_a_blank(each, name))}:
                if _cell(rows, each.row, column) != "":
                    rows[each.row][column] = ""
            if any(_starts_with_figure(rows, each.row) for each in lost):  # which a row of totals does not
                never_computed.append(column)
        return never_computed

    def _copies_a_blank(self, formula: Formula, own_sheet: str) -> bool:
        if formula.copies is None:
            return False
        sheet, row, column = formula.copies
        return (sheet or own_sheet) in self.names and _cell(self.values(sheet or own_sheet), row, column) == ""


def _cell(rows: Rows, row: int, column: int) -> Any:
    return rows[row][column] if 0 <= row < len(rows) and column < len(rows[row]) else ""


def _starts_with_figure(rows: Rows, row: int) -> bool:
    words = (as_word(cell) for cell in (rows[row] if 0 <= row < len(rows) else ()))
    return next(filter(None, words), "0")[0].isdigit()


def _counted_from_1900(grid: Grid) -> Grid:
    """The table of a workbook that counts its days from 1904, with its bare counts as in any other workbook."""
    columns = list(grid.columns)
    for index, cells in enumerate(columns):
        if roles(grid.headers[index]) & {"date", "day", "time", "start", "end"} or _mostly_dates(grid, index):
            is_serial = (cells.numbers > SERIALS[0]) & (cells.numbers < SERIALS[1])
            columns[index] = replace(cells, numbers=cells.numbers + is_serial * _DAYS_FROM_1900_TO_1904)
    return replace(grid, columns=columns)


def _mostly_dates(grid: Grid, index: int) -> bool:
    cells = grid.columns[index]
    return holds_times(cells.take(np.isnan(cells.numbers)))


def _has_digits(grid: Grid) -> bool:
    """Whether at least two columns hold figures, which those of a cover sheet do not."""
    figures = (
        not np.isnan(cells.numbers).all() or any(word[:1].isdigit() for word in cells.words) for cells in grid.columns
    )
    return sum(figures) >= 2 or bool(grid.findings)
