"""What the XML inside a workbook says beyond its values: where its cells lie, their formats and their formulas.

The XML is searched and not parsed, which takes a fraction of the time that reading the values does.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from xml.etree import ElementTree

from sk_dss.findings import DataError
from sk_dss.intake.tables import limits

_PERCENT_FORMATS = {"9", "10"}  # built in: 0% and 0.00%
_CELL = rb"<(?:\w+:)?c\s"
_PLACE = rb"""(?=[^<>]*?\br=["']([A-Za-z]+)(\d+)["'])"""
_FILLED_CELL = re.compile(_CELL + _PLACE + rb"[^<>]*(?<!/)>(?!</)")
_FORMULA = re.compile(
    _CELL + _PLACE + rb"([^<>]*)(?<!/)>\s*<(?:\w+:)?f\b[^<>]*?(?:/>|>([^<]*)</[\w:]+>)\s*(?:<(?:\w+:)?v>([^<]+))?"
)
_ONE_CELL = re.compile(r"\+?(?:'?([^'!]+)'?!)?\$?([A-Z]{1,3})\$?(\d{1,7})")
_ODS_ROW_OR_CELL = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)(?=[\s>/])([^<>]*)>")


@dataclass(frozen=True)
class Formula:
    """A formula's place, from 0, and the value that was ``stored`` with it, if any.

    If it only ``copies`` a cell, that is its sheet (empty for the formula's own), row and column.
    """

    row: int
    column: int
    stored: bytes | None
    copies: tuple[str, int, int] | None


class Markup:
    """The XML of an xlsx or ods file. For any other workbook, ``content`` is None and nothing is found."""

    def __init__(self, content: bytes | None) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(content)) if content else None
        members = self._archive.infolist() if self._archive else []
        limits.check(sum(member.file_size for member in members), limits.WORKBOOK_BYTES, "bytes when unpacked")
        self._names = {member.filename.lower(): member.filename for member in members}
        self._latest = ("", b"")
        self._check_ods()
        workbook = self._part("xl/workbook.xml")
        self.counts_from_1904 = bool(re.search(rb"""date1904=["'](?:1|true)""", workbook))
        self.wants_computing = bool(re.search(rb"""fullCalcOnLoad=["'](?:1|true)""", workbook))

    def check_size(self, sheet: str) -> None:
        """Refuse a sheet that would take too much memory, which is taken for all the area that its cells span."""
        rows = count = 0
        letters = {b"A"}
        for cell in _FILLED_CELL.finditer(self._sheet(sheet)):
            letters.add(cell[1])
            rows, count = max(rows, int(cell[2][:12])), count + 1
        self.check_area(sheet, rows, max(map(_column, letters)) + 1, count)

    @staticmethod
    def check_area(sheet: str, rows: int, columns: int, filled: int) -> None:
        """Refuse a sheet that is too large, or that a stray cell makes so."""
        if rows * columns > max(limits.EMPTY_CELLS, 20 * filled):
            raise DataError(
                f"the sheet '{sheet}' reaches to row {rows:,} and column {columns:,}, but is nearly empty; delete the "
                "stray cells far below or to the right of the table"
            )
        limits.check_shape(rows, columns)

    def percentages(self, sheet: str) -> Iterator[tuple[int, int]]:
        """The row and column of each cell that shows 0.6 as 60 %."""
        if styles := b"|".join(self._percent_styles):
            styled = re.compile(_CELL + rb"""(?=[^<>]*?\bs=["'](?:%s)["'])""" % styles + _PLACE)
            yield from ((int(cell[2]) - 1, _column(cell[1])) for cell in styled.finditer(self._sheet(sheet)))

    def formulas(self, sheet: str) -> Iterator[Formula]:
        """The formulas that give numbers, or that were never worked out."""
        xml = self._sheet(sheet)
        for cell in _FORMULA.finditer(xml) if re.search(rb"[<:]f[ >/]", xml) else ():
            letters, row, attributes, text, stored = cell.groups()
            if re.search(rb"""\bt=["'](?:str|e|b|inlineStr)["']""", attributes):
                continue
            other = _ONE_CELL.fullmatch(text.decode(errors="replace")) if text and stored == b"0" else None
            copies = (other[1] or "", int(other[3]) - 1, _column(other[2].encode())) if other else None
            yield Formula(int(row) - 1, _column(letters), stored, copies)

    def _part(self, name: str) -> bytes:
        stored = self._names.get(name.lower())
        return self._archive.read(stored) if self._archive and stored else b""

    def _elements(self, part: str, path: str) -> list[ElementTree.Element]:
        xml = self._part(part)
        return ElementTree.fromstring(xml).findall(path) if xml else []

    def _sheet(self, name: str) -> bytes:
        """A sheet's XML. Only the latest is held, as it may be large."""
        if self._latest[0] != name:
            self._latest = name, self._part(self._sheet_parts.get(name, ""))
        return self._latest[1]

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
        """The numbers of the styles with a percent sign that is not mere text, as it is in ``0" %"``."""
        codes = {
            each.get("numFmtId"): each.get("formatCode", "") for each in self._elements("xl/styles.xml", "{*}numFmts/*")
        }
        formats = _PERCENT_FORMATS | {key for key, code in codes.items() if "%" in re.sub(r'"[^"]*"|[\\_*].', "", code)}
        styles = self._elements("xl/styles.xml", "{*}cellXfs/*")
        return [b"%d" % number for number, style in enumerate(styles) if style.get("numFmtId") in formats]

    def _check_ods(self) -> None:
        """An ods file is read whole when it is opened, and a few bytes in it can repeat a row a million times."""
        name, row, column, rows, columns, count = "", 0, 0, 0, 0, 0
        for element in _ODS_ROW_OR_CELL.finditer(self._part("content.xml")):
            kind, attributes = element.groups()
            times = int(found[1][:12]) if (found := re.search(rb'-repeated="(\d+)', attributes)) else 1
            if kind == b"table":
                named = re.search(rb'name="([^"]*)', attributes)
                name, row, rows, columns, count = named[1].decode(errors="replace") if named else "", 0, 0, 0, 0
            elif kind == b"table-row":
                row, column = row + times, 0
            else:
                column += times
                if b"value-type" in attributes:
                    rows, columns, count = row, max(columns, column), count + 1
                    self.check_area(name, rows, columns, count)


def _column(letters: bytes) -> int:
    """The number, from 0, of a column such as ``AB``."""
    number = 0
    for letter in letters[:8].upper():
        number = number * 26 + letter - ord("A") + 1
    return number - 1
