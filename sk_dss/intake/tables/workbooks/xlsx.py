"""The markup of an xlsx file. A sheet's XML is searched and not parsed, which takes a fraction of the time."""

import html
import re
from collections.abc import Iterator
from functools import cached_property
from xml.etree import ElementTree
from zipfile import ZipFile

from sk_dss.intake.tables.workbooks.markup import Formula, SheetMarkup, check_area, column_number, percent_formats

_CELL = rb"<(?:\w+:)?c\s"
_PLACE = rb"""(?=[^<>]*?\br=["']([A-Za-z]+)(\d+)["'])"""
_FILLED_CELL = re.compile(_CELL + _PLACE + rb"[^<>]*(?<!/)>(?!</)")
_FORMULA = re.compile(
    _CELL + _PLACE + rb"([^<>]*)(?<!/)>\s*<(?:\w+:)?f\b([^<>]*?)(?:/>|>([^<]*)</[\w:]+>)\s*(?:<(?:\w+:)?v>([^<]+))?"
)
_SHARED = re.compile(rb"""\bsi=["'](\d+)""")
_ONE_CELL = re.compile(r"\+?(?:'?([^'!]+)'?!)?(\$?)([A-Z]{1,3})(\$?)(\d{1,7})")


class XlsxMarkup:
    """Each sheet is looked at only when it is asked for."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._names = {name.lower(): name for name in archive.namelist()}
        workbook = self._part("xl/workbook.xml")
        self.counts_from_1904 = bool(re.search(rb"""date1904=["'](?:1|true)""", workbook))
        self.wants_computing = bool(re.search(rb"""fullCalcOnLoad=["'](?:1|true)""", workbook))

    def sheet(self, name: str) -> SheetMarkup:
        """One sheet's markup, or a DataError if its values would take too much memory."""
        xml = self._part(self._sheet_parts.get(name, ""))
        _check_size(name, xml)
        percentages = []
        if styles := b"|".join(self._percent_styles):
            styled = re.compile(_CELL + rb"""(?=[^<>]*?\bs=["'](?:%s)["'])""" % styles + _PLACE)
            percentages = [(int(cell[2]) - 1, column_number(cell[1].decode())) for cell in styled.finditer(xml)]
        return SheetMarkup(percentages, list(_formulas(xml)))

    def _part(self, name: str) -> bytes:
        stored = self._names.get(name.lower())
        return self._archive.read(stored) if stored else b""

    def _elements(self, part: str, path: str) -> list[ElementTree.Element]:
        xml = self._part(part)
        return ElementTree.fromstring(xml).findall(path) if xml else []

    @cached_property
    def _sheet_parts(self) -> dict[str, str]:
        links = self._elements("xl/_rels/workbook.xml.rels", "*")
        targets = {link.get("Id"): "xl/" + re.sub("^/?xl/", "", link.get("Target", "")) for link in links}
        return {
            sheet.get("name", ""): targets.get(link, "")
            for sheet in self._elements("xl/workbook.xml", "{*}sheets/*")
            for key, link in sheet.items()
            if key.endswith("}id")
        }

    @cached_property
    def _percent_styles(self) -> list[bytes]:
        listed = self._elements("xl/styles.xml", "{*}numFmts/*")
        formats = percent_formats({int(each.get("numFmtId", 0)): each.get("formatCode", "") for each in listed})
        styles = self._elements("xl/styles.xml", "{*}cellXfs/*")
        return [b"%d" % number for number, style in enumerate(styles) if int(style.get("numFmtId", 0)) in formats]


def _check_size(sheet: str, xml: bytes) -> None:
    rows = count = 0
    letters = {b"A"}
    for cell in _FILLED_CELL.finditer(xml):
        letters.add(cell[1])
        rows, count = max(rows, int(cell[2][:12])), count + 1
    check_area(sheet, rows, max(column_number(each.decode()) for each in letters) + 1, count)


def _formulas(xml: bytes) -> Iterator[Formula]:
    """A formula that was filled down is written in its first cell only. The others name it by a number."""
    first_cells: dict[bytes, tuple[bytes, int, int]] = {}
    for cell in _FORMULA.finditer(xml) if re.search(rb"[<:]f[ >/]", xml) else ():
        letters, digits, of_cell, of_formula, text, value = cell.groups()
        row, column = int(digits) - 1, column_number(letters.decode())
        first = text or b"", row, column
        if shared := _SHARED.search(of_formula):
            first = first_cells.setdefault(shared[1], first)
        if not re.search(rb"""\bt=["'](?:str|e|b|d|inlineStr)["']""", of_cell):
            stored = float(value) if value and value.strip() else None
            copies = _copied(first[0], row - first[1], column - first[2]) if stored == 0 else None
            yield Formula(row, column, stored, copies)


def _copied(formula: bytes, down: int, across: int) -> tuple[str, int, int] | None:
    """The one cell that a formula names, once it is moved so many cells. What follows a ``$`` does not move."""
    if not (found := _ONE_CELL.fullmatch(html.unescape(formula.decode(errors="replace")))):
        return None
    sheet, keeps_column, letters, keeps_row, digits = found.groups()
    row = int(digits) - 1 + (0 if keeps_row else down)
    return sheet or "", row, column_number(letters) + (0 if keeps_column else across)
