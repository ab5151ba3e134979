"""The reader that every command shares: any ordinary table, as a data frame under its own headers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from sk_dss.config.base import validate
from sk_dss.config.sources import DateOrder, ReadingOptions, Reference
from sk_dss.findings import DataError, Finding
from sk_dss.intake.tables.cells import PERHAPS_UNDETECTED, Cells, Mask, is_missing, is_text
from sk_dss.intake.tables.date_order import AmbiguousDatesError
from sk_dss.intake.tables.date_words import looks_like_time
from sk_dss.intake.tables.dates import holds_times, read_stamps
from sk_dss.intake.tables.formats import about, read_file, read_grids
from sk_dss.intake.tables.grid import Grid, find_all
from sk_dss.intake.tables.headings import unread_finding
from sk_dss.intake.tables.layouts import repeated_headers
from sk_dss.intake.tables.number_words import parse_number
from sk_dss.intake.tables.sheets import first_sheet

_SUMMARY = re.compile(
    r"\W*(?:(?:grand|sub|monthly|annual)\W*)?(?:totals?|sum|summe|gesamt|insgesamt|suma|somme|totaal|mean|average|avg|"
    r"mittel|mittelwert|promedio|moyenne|gemiddelde|min|max|minimum|maximum)\W*(?:\d{4}\W*)?",
    re.IGNORECASE,
)
_NOTE = re.compile(r"\s*(?:[*#(\[†¹`]|[^\W\d][^:]*:|\S+\s+\S+\s+\S)")


@dataclass(frozen=True)
class Table:
    """A table as read: numbers are float64, dates datetime64 (in UTC if they state offsets) and the rest text.

    A result such as ``<5`` is 5.0 in ``frame`` and True in ``below_limit``, which has only the columns that hold such
    results; ``above_limit`` likewise. ``units`` are by header, as written.
    """

    frame: pd.DataFrame
    below_limit: pd.DataFrame
    above_limit: pd.DataFrame
    units: dict[str, str]
    findings: tuple[Finding, ...]


def read_table(
    path: Path,
    *,
    sheet: Reference | None = None,
    text: Sequence[Reference] = (),
    decimal: str | None = None,
    date_order: DateOrder | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    header_row: int | None = None,
) -> Table:
    """Read delimited text, a sheet of a workbook or JSON, without its titles, blank rows, totals and footnotes.

    The options after ``text`` are as in a plant's source, and are needed only where the file is ambiguous.

    Parameters
    ----------
    path
        The file.
    sheet
        A workbook's sheet, by name or by position from 1. By default the first that holds a table.
    text
        Columns that stay text if they are there, by header or by position from 1.
    decimal
        The decimal mark, ``"."`` or ``","``.
    date_order
        ``"dmy"``, ``"mdy"`` or ``"ymd"``.
    encoding
        The text's encoding, such as ``"gbk"``.
    delimiter
        The character between cells.
    header_row
        The header's row, from 1; 0 if there is none.

    Returns
    -------
    Table
        The table under its own headers and in its own units, with the rows in their order.

    Raises
    ------
    DataError
        The file cannot be read, is too large, holds no rows of data, or is ambiguous.
    ConfigError
        An option has a wrong value.
    """
    hints = {"sheet": sheet, "decimal": decimal, "date_order": date_order, "encoding": encoding}
    source = validate(ReadingOptions, hints | {"delimiter": delimiter, "header_row": header_row}, path)
    with about(str(path)):
        try:
            grid = only_table(first_sheet(read_grids(read_file(Path(path)), source, text), source))
            return _typed(grid, find_all(grid.headers, text), date_order)
        except DataError as error:  # there is no definition here, only arguments of the same names
            raise DataError.of(
                replace(each, hint=each.hint and replace(each.hint, table=None)) for each in error.doubts
            ) from None


def only_table(grids: Sequence[Grid], names: int | None = None) -> Grid:
    """The one table among ``grids``, with its rows of data alone, as known by the column of ``names`` or the first."""
    if len(grids) > 1:
        raise DataError("name one sheet")
    for before, after in pairwise(repeated_headers.parts(grids[0]) if grids and len(grids[0]) else ()):
        if (before.headers, before.units) != (after.headers, after.units):
            raise DataError(
                f"its header changes from '{', '.join(before.above[-1])}' to '{', '.join(after.above[-1])}'; keep to "
                "one order and one unit"
            )
    grid = grids[0].take(_data_rows(grids[0], names)) if grids and len(grids[0]) else None
    if grid is None or not len(grid):
        raise DataError("has no rows of data")
    return grid


def _data_rows(grid: Grid, names: int | None) -> Mask:
    """The rows that are not blank, a repeated header, a total or a footnote."""
    filled = np.array([cells.filled() for cells in grid.columns])
    keep: Mask = np.asarray(filled.any(axis=0))
    used = np.flatnonzero(filled.any(axis=1))
    if not len(used):
        return keep
    index = used[0] if names is None else names
    first, header = grid.columns[index], grid.headers[index]
    labels = [word if not word[:1].isdigit() else "" for word in first.words]
    keep &= ~first.spread(
        [bool(word and (word.strip() == header or _SUMMARY.fullmatch(word))) for word in labels], False
    )
    if len(used) > 1:
        notes = first.spread([_is_note(word) for word in labels], False)
        if notes.any():
            others = [cells for cells in grid.columns if cells is not first]
            notes &= ~np.any([_has_figure(cells) for cells in others], axis=0)
            # Where the first column holds names, only what follows the last full row can be a footnote.
            if not holds_times(first) and is_text(first):
                notes &= np.arange(len(keep)) > np.flatnonzero(keep & ~notes).max(initial=len(keep) * notes.all())
            keep &= ~notes
    return keep


def _is_note(word: str) -> bool:
    return bool(word and _NOTE.match(word) and not looks_like_time(word) and not parse_number(word))


def _has_figure(cells: Cells) -> Mask:
    found: Mask = ~np.isnan(cells.numbers) | cells.spread(
        [word.lstrip("<>-=( ")[:1].isdigit() for word in cells.words], False
    )
    return found


def _typed(grid: Grid, text: set[int], order: DateOrder | None) -> Table:
    columns: dict[str, object] = {}
    below, above, units, findings = {}, {}, {}, list(grid.findings)
    for index, cells in enumerate(grid.columns):
        if not grid.headers[index] and not cells.filled().any():
            continue
        name, copy = grid.label(index), 1
        while name in columns:
            copy += 1
            name = f"{grid.label(index)} ({copy})"
        unit = grid.unit(index)
        if index not in text and holds_times(cells) and (times := _times(cells, order, not columns)) is not None:
            columns[name] = times
            if (unread := times.isna() & cells.spread([not is_missing(word) for word in cells.words], False)).any():
                findings.append(Finding("not_a_date", {"column": name, "example": cells.take(unread).strings()[0]}))
        elif index in text or is_text(cells):
            strings = cells.strings()
            columns[name] = pd.array(np.where(strings == "", np.array(None), strings), "str")
        else:
            numbers = grid.numbers(index)
            columns[name], unit = numbers.values, numbers.unit or unit
            if numbers.below is not None:
                below[name] = numbers.below
            if numbers.above is not None:
                above[name] = numbers.above
            if numbers.unread is not None:
                findings.append(unread_finding(name, cells, numbers.unread))
            findings += _doubts(name, cells)
        if unit:
            units[name] = unit
    frame = pd.DataFrame(columns)
    return Table(frame, pd.DataFrame(below, frame.index), pd.DataFrame(above, frame.index), units, tuple(findings))


def _doubts(header: str, cells: Cells) -> Iterator[Finding]:
    """Findings about the cells in a column of numbers that mean one thing in accounts and another in a lab."""
    words = [word.strip() for word in cells.words]
    if bracketed := next((word for word in words if word.startswith("(") and parse_number(word)), None):
        yield Finding("brackets_negative", {"column": header, "example": bracketed})
    if marker := next((word for word in words if word.casefold() in PERHAPS_UNDETECTED), None):
        yield Finding("perhaps_undetected", {"column": header, "example": marker})


def _times(cells: Cells, order: DateOrder | None, first: bool) -> pd.DatetimeIndex | None:
    """A column's times, or None if it is better left as text, as ambiguous dates are unless they head the rows."""
    try:
        stamps = read_stamps(cells, order)
    except AmbiguousDatesError:
        if first:
            raise
        return None
    if np.isnat(stamps.times).all():
        return None
    if stamps.offsets is None:
        return pd.DatetimeIndex(stamps.times)
    return pd.DatetimeIndex(stamps.times - np.nan_to_num(stamps.offsets).astype("m8[s]"), tz="UTC")
