"""Tables as an Excel workbook, with real dates and numbers. Text stays text, even if it looks like a formula."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import xlsxwriter

from sk_dss.chain.actions import Action
from sk_dss.config.base import LANGUAGES
from sk_dss.config.rules import Kpi
from sk_dss.findings import Message
from sk_dss.kpi import ENDS
from sk_dss.progress import Progress
from sk_dss.reports.action_words import status_words
from sk_dss.reports.actions import action_frame
from sk_dss.reports.headings import heading, with_end
from sk_dss.reports.language import _, current_language, in_language, term
from sk_dss.reports.sentences import translated
from sk_dss.reports.standing_words import permit_words

_OPTIONS = {"strings_to_formulas": False, "strings_to_urls": False, "constant_memory": True, "remove_timezone": True}
_SHIPPED_WORDS = ("grade", "size_class", "subject")


def is_our_workbook(path: Path) -> bool:
    """Whether a file is a workbook of results: one with the sheets that each of them has, in any language."""
    try:
        with zipfile.ZipFile(path) as book:
            sheets = book.read("xl/workbook.xml")
    except (zipfile.BadZipFile, KeyError):
        return False
    for language in LANGUAGES:
        with in_language(language):
            if f'"{_("Ranking, 30 days")}"'.encode() in sheets:
                return True
    return False


def for_readers(table: pd.DataFrame, kpis: Mapping[str, Kpi]) -> pd.DataFrame:
    """A table with its headings, its messages and its shipped words in the current language."""
    terms = {name: table[name].map(term, na_action="ignore") for name in _SHIPPED_WORDS if name in table}
    if "compliance" in table and current_language() != "en":  # in English it stays as in CSV
        terms["compliance"] = table["compliance"].map(permit_words, na_action="ignore")
    messages = {name: column.map(_in_words) for name, column in table.items() if column.dtype == object}
    return table.assign(**messages | terms).rename(columns=lambda name: heading(name, kpis))


def _in_words(cell: object) -> object:
    return translated(cell) if isinstance(cell, Message) else cell


def as_workbook(tables: Mapping[str, pd.DataFrame], progress: Progress = iter) -> bytes:
    """A sheet for each table, with a header that stays in view and filters. ``progress`` counts a sheet's rows."""
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, _OPTIONS | {"default_date_format": "yyyy-mm-dd"}) as book:
        bold = book.add_format({"bold": True, "text_wrap": True, "valign": "top", "bottom": 1})
        for title, table in tables.items():
            sheet = book.add_worksheet(title)
            # write() would take "{=...}" for a formula whatever the options say.
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
            for position, (name, column) in enumerate(table.items()):
                style = book.add_format({"num_format": _number_format(column)}) if column.dtype.kind == "f" else None
                sheet.set_column(position, position, _width(str(name), column), style)
            sheet.write_row(0, 0, list(table.columns), bold)
            _write_rows(sheet, table, progress)
            sheet.freeze_panes(1, 1)
            sheet.autofilter(0, 0, len(table), len(table.columns) - 1)
    return output.getvalue()


def _width(name: str, column: pd.Series) -> int:
    """In characters: enough for the heading and for the first hundred texts, within limits."""
    longest = max(map(len, map(str, column.head(100))), default=0) if column.dtype.kind == "O" else 0
    return min(max(longest, len(name) + 2, 11) + 1, 70)


def _write_rows(sheet: Any, table: pd.DataFrame, progress: Progress) -> None:
    """Beneath the header. A missing value gets no cell."""
    writers = [sheet.write_number if dtype.kind == "f" else sheet.write for dtype in table.dtypes]
    cells, is_known = table.to_numpy(object), table.notna().to_numpy()
    for row in progress(range(len(table))):
        for position in is_known[row].nonzero()[0].tolist():
            writers[position](row + 1, position, cells[row, position])


def where_to_act(actions: Sequence[Action], currency: str) -> pd.DataFrame:
    """The actions, under headings for people."""
    table = action_frame(actions, translated)
    table["remedy"], table["status"] = table["remedy"].map(term, na_action="ignore"), table["status"].map(status_words)
    labels = {"name": _("Plant"), "fault": _("Fault"), "since": _("Since"), "remedy": _("Remedy")}
    ranged = {
        "saving_money_per_year": _("Worth, {currency}/y", currency=currency),
        "saving_kwh_per_year": _("Could save, kWh/y"),
        "saving_kg_co2_per_year": _("CO₂, kg/y"),
    }
    labels |= {name + end: with_end(label, end) for name, label in ranged.items() for end in ENDS}
    labels |= {"evidence": _("Evidence"), "status": _("Status"), "owner": _("Owner")}
    labels |= {"cost": _("Cost, {currency}", currency=currency), "payback_years": _("Payback, years")}
    labels |= {"net_present_value": _("Net present value"), "done_on": _("Done on"), "proof": _("Measured saving")}
    return table[list(labels)].rename(columns=labels)


def _number_format(column: pd.Series) -> str:
    """About three digits show; the cell keeps them all."""
    largest = column.abs().max()
    return "#,##0" if largest >= 1000 else "0.0" if largest >= 10 else "0.000"
