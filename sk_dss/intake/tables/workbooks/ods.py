"""The markup of an ods file. Its XML is searched and not parsed, which takes a fraction of the time."""

import html
import re
from collections.abc import Iterator
from itertools import product

from sk_dss.intake.tables.workbooks.markup import Formula, SheetMarkup, check_area, column_number

_ELEMENT = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)(?=[\s>/])([^<>]*)>")
_ONE_CELL = re.compile(r"\w+:=\+?\[\$?'?([^'\[\]]*)'?\.\$?([A-Z]{1,3})\$?(\d{1,7})\]")


class OdsMarkup:
    """All sheets are looked at first, since calamine reads them all when it opens the file."""

    wants_computing = False

    def __init__(self, xml: bytes) -> None:
        self.counts_from_1904 = bool(re.search(rb'<table:null-date[^<>]*"1904-01-01', xml))
        self._sheets: dict[str, SheetMarkup] = {}
        for name, rows, columns, attributes in _filled_cells(xml):
            sheet = self._sheets.setdefault(name, SheetMarkup())
            if b'office:value-type="percentage"' in attributes:
                sheet.percentages.extend(product(rows, columns))
            if b"table:formula=" in attributes:
                sheet.formulas.extend(_formulas(rows, columns, attributes))

    def sheet(self, name: str) -> SheetMarkup:
        """One sheet's markup."""
        return self._sheets.get(name, SheetMarkup())


def _filled_cells(xml: bytes) -> Iterator[tuple[str, range, range, bytes]]:
    """Each cell's sheet, rows, columns and attributes. A few bytes can repeat a cell a million times."""
    name, rows, columns, widest, count = "", range(0), range(0), 0, 0
    for element in _ELEMENT.finditer(xml):
        kind, attributes = element.groups()
        times = int(found[1][:12]) if (found := re.search(rb'-repeated="(\d+)', attributes)) else 1
        if kind == b"table":
            name, rows, widest, count = _attribute("table:name", attributes), range(0), 0, 0
        elif kind == b"table-row":
            rows, columns = range(rows.stop, rows.stop + times), range(0)
        else:
            columns = range(columns.stop, columns.stop + times)
            if b"value-type" in attributes or b"table:formula=" in attributes:
                widest, count = max(widest, columns.stop), count + 1
                check_area(name, rows.stop, widest, count)
                yield name, rows, columns, attributes


def _formulas(rows: range, columns: range, attributes: bytes) -> list[Formula]:
    value = _attribute("office:value", attributes)
    if not value and b"value-type" in attributes:
        return []  # it gives text or a date
    other = _ONE_CELL.fullmatch(_attribute("table:formula", attributes))
    copies = (other[1], int(other[3]) - 1, column_number(other[2])) if other else None
    return [Formula(row, column, float(value) if value else None, copies) for row, column in product(rows, columns)]


def _attribute(name: str, attributes: bytes) -> str:
    found = re.search(rb'%s="([^"]*)' % name.encode(), attributes)
    return html.unescape(found[1].decode(errors="replace")) if found else ""
