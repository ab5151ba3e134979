"""Reading the last rows of a plain daily table without those above them.

Much of how a table is read is decided by all its rows: its layout, its order of dates, its decimal mark. So rows are
read alone only if they cannot change any such decision. Both functions here give None wherever that is not sure.
"""

import csv
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sk_dss.config.sources import ROLES, DateOrder, ReadingOptions
from sk_dss.findings import DataError
from sk_dss.intake.tables.cells import LOWEST_USUAL, Cells, Floats, Mask, Numbers, is_text, numbers_or_problem
from sk_dss.intake.tables.dates import Stamps, read_stamps
from sk_dss.intake.tables.delimited import breaks_off, with_plain_numbers
from sk_dss.intake.tables.grid import Grid, with_role
from sk_dss.intake.tables.headers import roles
from sk_dss.intake.tables.number_words import proven_marks
from sk_dss.intake.tables.readings import Readings, is_titled_effluent


@dataclass(frozen=True)
class RowFormat:
    """How each row of a plain daily table is written: ``width`` cells, with a date and some ``numeric`` columns.

    The ``decimal`` mark ``is_proven`` if it is declared, or if the first rows show it. ``date_order`` is None for dates
    that leave no room for one, such as 2024-03-04.
    """

    delimiter: str
    decimal: str
    is_proven: bool
    width: int
    date: int
    date_order: DateOrder | None
    numeric: Sequence[int]


@dataclass(frozen=True)
class Rows:
    """Some rows' day numbers, and for each column their ``values``, with True in ``below`` for a limit."""

    days: np.ndarray
    values: Floats
    below: Mask


def row_format(grid: Grid, source: ReadingOptions, readings: Readings) -> RowFormat | None:
    """The format of a table in delimited text that has a row for each of its days, in order, and no other rows."""
    dates = with_role(grid, source, "date")
    if grid.dialect is None or len(dates) != 1 or not _has_no_layout(grid, source, readings, dates[0]):
        return None
    if not len(grid.columns[dates[0]].words) == len(grid) == len(readings.stamps.times):
        return None
    if not _are_days_in_order(readings.stamps) or readings.stamps.rival is not None:
        return None
    mark = grid.dialect.decimal
    numeric = [
        index
        for index, (cells, numbers) in enumerate(zip(grid.columns, readings.columns, strict=False))
        if index in grid.dialect.numeric and numbers and not numbers.unit
        if not is_text(cells) and proven_marks(cells.words) <= {mark}
    ]
    order, width = readings.stamps.order, len(grid.headers)
    return RowFormat(grid.dialect.delimiter, mark, grid.decimal == mark, width, dates[0], order, numeric)


def read_rows(content: bytes, start: int, written: RowFormat, ends_lines: bool) -> Rows | None:
    """The rows from the byte ``start`` on, if each has a later day than the one before, and else only numbers."""
    try:
        lines = [line.decode("ascii") for line in content[start:].splitlines() if line]
        rows = list(csv.reader(lines, delimiter=written.delimiter, skipinitialspace=True, strict=True))
        if {len(row) for row in rows} != {written.width} or breaks_off(content, written.delimiter, ends_lines):
            return None
        words = np.array(rows, object).T
        stamps = read_stamps(_as_cells(words[written.date]), written.date_order)
    except (UnicodeDecodeError, csv.Error, DataError):
        return None
    numbers = _plain_numbers(_as_cells(words[written.numeric].ravel()), written)
    has_others = any(np.delete(words, [written.date, *written.numeric], axis=0).flat)
    if has_others or numbers is None or stamps.order != written.date_order or not _are_days_in_order(stamps):
        return None
    values, below = np.full(words.shape, np.nan), np.zeros(words.shape, bool)
    values[written.numeric] = numbers.values.reshape(-1, len(rows))
    if numbers.below is not None:
        below[written.numeric] = numbers.below.reshape(-1, len(rows))
    return Rows(stamps.times.astype("M8[D]").view(np.int64), values, below)


def _has_no_layout(grid: Grid, source: ReadingOptions, readings: Readings, date: int) -> bool:
    """Whether the table was read as it stands, and no header or title could ever have it read in another way."""
    headers = [heading.header for heading in readings.headings]
    if headers != grid.headers[: len(headers)] or grid.roles or grid.is_part or is_titled_effluent(grid):
        return False
    if source.where or any(source.references(role) for role in ROLES if role != "date"):
        return False
    return all(roles(header) <= {"value", "quantity"} for index, header in enumerate(grid.headers) if index != date)


def _are_days_in_order(stamps: Stamps) -> bool:
    """Whether these are dates as they were written, with no time of day, each later than the one before."""
    times = stamps.times
    if stamps.close or stamps.swapped or stamps.offsets is not None:
        return False
    return bool((times == times.astype("M8[D]")).all() and (times[1:] > times[:-1]).all())


def _as_cells(words: np.ndarray) -> Cells:
    return Cells(np.full(len(words), np.nan), np.arange(len(words), dtype=np.int32), words.tolist())


def _plain_numbers(cells: Cells, written: RowFormat) -> Numbers | None:
    """The numbers, unless a cell has text, a unit, another decimal mark, or what may be a logger's code."""
    cells = with_plain_numbers(cells, written.decimal)
    numbers = numbers_or_problem(cells, written.decimal if written.is_proven else None, "")
    if not isinstance(numbers, Numbers) or numbers.unread is not None or numbers.unit:
        return None
    allowed = {written.decimal} if written.is_proven else set()
    return numbers if proven_marks(cells.words) <= allowed and not (numbers.values < LOWEST_USUAL).any() else None
