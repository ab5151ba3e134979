"""Reading the last rows of a plain table without those above them.

Much of how a table is read is decided by all its rows: its layout, its order of dates, its decimal mark. So rows are
read alone only if they cannot change any such decision. Both functions here give None wherever that is not sure.
"""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sk_dss.config.sources import DateOrder, ReadingOptions
from sk_dss.intake.tables.cells import LOWEST_USUAL, Cells, Numbers, is_text, numbers_or_problem
from sk_dss.intake.tables.dates import Stamps, are_possible, combine
from sk_dss.intake.tables.delimited import with_plain_numbers
from sk_dss.intake.tables.grid import Grid, with_role
from sk_dss.intake.tables.headers import roles, side
from sk_dss.intake.tables.headings import Heading
from sk_dss.intake.tables.number_words import proven_marks
from sk_dss.intake.tables.readings import Origin, Readings, is_midnight, is_titled_effluent

_ENCODINGS = ("ascii", "utf-8", "cp1252")
_ARRANGING_ROLES = {"date", "time", "interval", "qualifier", "statistic"}


@dataclass(frozen=True)
class RowFormat:
    """How each row of a plain table is written: ``width`` cells, of which some are ``dated`` and some ``numeric``.

    The ``decimal`` mark ``is_proven`` if it is declared, or if the first rows show it. ``date_order`` is None for dates
    that leave no room for one, such as 2024-03-04. ``may_close`` is as in ``Origin``.
    In the long format, the other cells are a row's labels: a parameter, its unit and the like. ``parameters`` has those
    of each series, by its name. In any other table they are blank.
    """

    encoding: str
    delimiter: str
    decimal: str
    is_proven: bool
    width: int
    dated: Sequence[int]
    date_order: DateOrder | None
    may_close: bool
    numeric: Sequence[int]
    parameters: Mapping[str, Sequence[str]]


def row_format(content: bytes, grid: Grid, source: ReadingOptions, readings: Sequence[Readings]) -> RowFormat | None:
    """The format of a table in delimited text that was read as it stands, and has a date on every row."""
    origin, stamps = readings[0].origin, readings[0].stamps
    if grid.dialect is None or origin is None or stamps.rival is not None or not _has_no_layout(grid, source, origin):
        return None
    mark = grid.dialect.decimal
    plain = [
        index
        for index, cells in enumerate(grid.columns)
        if index in grid.dialect.numeric and not is_text(cells) and proven_marks(cells.words) <= {mark}
    ]
    if origin.value is None:
        numeric, parameters = [index for index in plain if _is_plain(readings[0].columns[index])], {}
    else:
        numeric = [index for index in plain if index == origin.value]
        parameters = {each.name: _last_labels(grid, origin, each) for each in readings if _is_plain(each.columns[0])}
    encoding = _encoding_of({word for labels in parameters.values() for word in labels}, content)
    if encoding is None or not numeric:
        return None
    return RowFormat(
        encoding=encoding,
        delimiter=grid.dialect.delimiter,
        decimal=mark,
        is_proven=grid.decimal == mark,
        width=len(grid.headers),
        dated=origin.dated,
        date_order=stamps.order,
        may_close=origin.may_close,
        numeric=numeric,
        parameters=parameters,
    )


def read_rows(text: bytes, written: RowFormat, of_side: str, headings: Sequence[Heading]) -> list[Readings] | None:
    """Each series in the rows of ``text``, if they all have a date, the labels of a series and else only numbers.

    The whole table is ``of_side``, and has these ``headings``.
    """
    try:
        lines = [line.decode(written.encoding) for line in text.splitlines() if line]
        rows = list(csv.reader(lines, delimiter=written.delimiter, skipinitialspace=True, strict=True))
    except (UnicodeDecodeError, csv.Error):
        return None
    if {len(row) for row in rows} != {written.width}:
        return None
    words = np.array(rows, object).T
    stamps, columns = _plain_stamps(words[written.dated], written), _plain_columns(words, written)
    labels = np.delete(words, [*written.dated, *written.numeric], axis=0).T
    if stamps is None or columns is None:
        return None
    if headings[0].position:
        numbers = [columns.get(index) for index in range(len(headings))]
        return None if any(labels.flat) else [Readings(of_side, stamps, headings, numbers)]
    named, [values] = {str(heading.identity): heading for heading in headings}, columns.values()
    known = {tuple(own): name for name, own in written.parameters.items()}
    names = np.array([known.get(tuple(row), "") for row in labels], object)
    places = {name: np.flatnonzero(names == name) for name in dict.fromkeys(names)}
    if "" in places:
        return None
    return [
        Readings(of_side, stamps.take(own), [named[name]], [_take(values, own)], places=own)
        for name, own in places.items()
    ]


def _has_no_layout(grid: Grid, source: ReadingOptions, origin: Origin) -> bool:
    """Whether no header or title could ever have the table read in another way, whatever rows it gains."""
    if source.where or source.references("start") or grid.is_part or is_titled_effluent(grid):
        return False
    if any(roles(header) & {"start", "end"} for header in grid.headers) or not _has_plain_dates(grid, origin.dated):
        return False
    others = {index: roles(header) for index, header in enumerate(grid.headers) if index not in origin.dated}
    if origin.value is None:
        is_declared_long = any(source.references(role) for role in ("parameter", "value", "unit"))
        return not is_declared_long and all(own <= {"value", "quantity"} for own in others.values())
    # Under any other header, "Influent" and "Effluent" are sampling points only as long as most rows have them.
    named = {origin.value, *with_role(grid, source, "parameter")[:1], *with_role(grid, source, "point")}
    has_sides = any(side(word) for index in others.keys() - named for word in grid.columns[index].words)
    return not has_sides and not any(own & _ARRANGING_ROLES for own in others.values())


def _has_plain_dates(grid: Grid, dated: Sequence[int]) -> bool:
    """Whether the dates are words, perhaps with clock times beside them, or else a year, a month and a day."""
    if len(dated) > 2:
        return len(dated) == 3
    columns = [grid.columns[index] for index in dated]
    are_words = all(np.isnan(cells.numbers).all() for cells in columns)
    return are_words and all(":" in word for cells in columns[1:] for word in cells.words)


def _is_plain(numbers: Numbers | None) -> bool:
    return numbers is not None and not numbers.unit


def _last_labels(grid: Grid, origin: Origin, parameter: Readings) -> list[str]:
    row = grid.row(parameter.rows()[-1])
    return [word for index, word in enumerate(row) if index not in (*origin.dated, origin.value)]


def _encoding_of(labels: set[str], content: bytes) -> str | None:
    """The narrowest encoding in which a file has these labels."""
    for encoding in _ENCODINGS:
        coded = {word: word.encode(encoding, "ignore") for word in labels}
        if all(own.decode(encoding) == word and own in content for word, own in coded.items()):
            return encoding
    return None


def _as_cells(words: np.ndarray) -> Cells:
    """As ``Cells.of``, but quicker for words that seldom repeat."""
    return Cells(np.full(len(words), np.nan), np.arange(len(words), dtype=np.int32), words.tolist())


def _plain_stamps(words: np.ndarray, written: RowFormat) -> Stamps | None:
    """The times, unless one is missing or impossible, has another order, or is 24:00."""
    if len(words) == 2 and not all(":" in word for word in words[1]):
        return None
    columns = [_as_cells(words[0])] if len(words) == 1 else [Cells.of(column) for column in words]
    stamps = combine(columns, written.date_order, None)
    if stamps.order != written.date_order or stamps.close or stamps.swapped or not are_possible(stamps.times).all():
        return None
    return replace(stamps, close=written.may_close and is_midnight(stamps.times[-1]))


def _plain_columns(words: np.ndarray, written: RowFormat) -> dict[int, Numbers] | None:
    """The numeric columns, unless a cell has text, a unit, another decimal mark, or what may be a logger's code."""
    cells, count = with_plain_numbers(_as_cells(words[written.numeric].ravel()), written.decimal), words.shape[1]
    numbers = numbers_or_problem(cells, written.decimal if written.is_proven else None, "")
    if not isinstance(numbers, Numbers) or numbers.unread is not None or numbers.unit:
        return None
    allowed = {written.decimal} if written.is_proven else set()
    if not proven_marks(cells.words) <= allowed or (numbers.values < LOWEST_USUAL).any():
        return None
    return {index: _take(numbers, slice(n * count, (n + 1) * count)) for n, index in enumerate(written.numeric)}


def _take(numbers: Numbers, rows: slice | np.ndarray) -> Numbers:
    return Numbers(numbers.values[rows], None if numbers.below is None else numbers.below[rows])
