"""A table's cells under their headers, whichever format they came in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice, zip_longest
from typing import Self

import numpy as np
import pandas as pd

from sk_dss.config.base import unknown
from sk_dss.config.sources import ReadingOptions, Reference
from sk_dss.findings import DataError, Finding
from sk_dss.glossary import lookup
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.cells import Cells, Numbers, as_word, as_words, is_text, read_numbers
from sk_dss.intake.tables.date_words import is_date
from sk_dss.intake.tables.header_rows import HEAD_ROWS, Row, find_layout
from sk_dss.intake.tables.headers import roles, squeezed
from sk_dss.intake.tables.number_words import proven_marks
from sk_dss.intake.tables.units import is_electric, split_unit


@dataclass(frozen=True)
class Dialect:
    """How delimited text is written, as its first rows have settled for all later ones."""

    delimiter: str
    decimal: str
    numeric: frozenset[int]


@dataclass(frozen=True)
class Grid:
    """Columns of cells. A header may be empty or repeated; ``units`` are those of a row of units.

    ``decimal`` is the table's decimal mark, where that is declared or known from its first rows. ``above`` has the rows
    above the data, as text. ``roles`` has the columns to which a layout has given a role, whatever their headers. The
    table ``is_part`` if it is one of several in a sheet or a file.
    """

    headers: Sequence[str]
    units: Sequence[str | None]
    columns: Sequence[Cells]
    decimal: str | None = None
    sheet: str = ""
    findings: tuple[Finding, ...] = ()
    above: Sequence[Sequence[str]] = ()
    roles: Mapping[str, int] = field(default_factory=dict)
    file: str = ""
    is_part: bool = False
    dialect: Dialect | None = None

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def take(self, rows: np.ndarray) -> Self:
        """The same table with only these rows, given as a mask or as indices in order."""
        whole = rows.all() if rows.dtype == bool else len(rows) == len(self)
        return self if whole else self.in_order(rows)

    def in_order(self, rows: np.ndarray) -> Self:
        """The table with the rows that have these indices, in any order and any number of times."""
        return replace(self, columns=[cells.take(rows) for cells in self.columns])

    def only(self, indices: Sequence[int]) -> Self:
        """The table with only these columns."""
        return replace(
            self,
            headers=[self.headers[i] for i in indices],
            units=[self.units[i] for i in indices],
            columns=[self.columns[i] for i in indices],
            roles={role: indices.index(i) for role, i in self.roles.items() if i in indices},
        )

    def plus(self, header: str, cells: Cells, unit: str | None = None, role: str | None = None) -> Self:
        """The table with one more column, at its right."""
        wider = replace(
            self, headers=[*self.headers, header], units=[*self.units, unit], columns=[*self.columns, cells]
        )
        return wider.with_role(role, len(self.headers)) if role else wider

    def stacked(self, values: Sequence[Cells], unit: str | None = None) -> Self:
        """A column of these ``values``, one below the other, each beside a copy of this table's rows."""
        limits.check_shape(len(self) * len(values), len(self.headers) + 2)
        copies = self.in_order(np.tile(np.arange(len(self)), len(values)))
        return copies.plus("Value", Cells.joined(values), unit, role="value")

    def with_column(self, index: int, cells: Cells, unit: str | None = None, role: str | None = None) -> Self:
        """The table with other cells in a column, and perhaps another unit or a role."""
        columns, units = list(self.columns), list(self.units)
        columns[index], units[index] = cells, unit or units[index]
        changed = replace(self, columns=columns, units=units)
        return changed.with_role(role, index) if role else changed

    def with_role(self, role: str, index: int) -> Self:
        """The table with a role for one of its columns."""
        return replace(self, roles={**self.roles, role: index})

    def row(self, index: int) -> list[str]:
        """One row as text."""
        words = (
            each.words[each.codes[index]] if each.codes[index] >= 0 else each.numbers[index] for each in self.columns
        )
        return as_words(words)

    def numeric_columns(self) -> list[int]:
        """The columns that hold numbers, and whose headers give them no role such as a date's or a meter's."""
        return [
            i
            for i, cells in enumerate(self.columns)
            if roles(self.headers[i]) <= {"value", "quantity"} and cells.filled().any() and not is_text(cells)
        ]

    def sample(self, index: int) -> str:
        """A column's name and its first few values, for a person to judge what it holds."""
        cells = self.columns[index]
        words = cells.take(np.flatnonzero(cells.filled())[:200]).strings()
        return f"{self.label(index)}: {', '.join(word[:30] for word in list(dict.fromkeys(words))[:5])}"

    def reference(self, index: int) -> Reference:
        """How a definition can name a column: by its header if that is its alone, or else by its position."""
        return reference_to(self.headers, index)

    @cached_property
    def has_dates(self) -> bool:
        """Whether whole dates run down a column."""
        samples = (cells.words[:: len(cells.words) // 5 + 1] for cells in self.columns)
        return any(sum(map(is_date, words)) > 1 for words in samples)

    def numbers(self, index: int) -> Numbers:
        """A column as numbers, or a DataError if its decimal mark is in doubt."""
        return read_numbers(self.columns[index], self.mark_for(index), self.label(index))

    def mark_for(self, index: int) -> str | None:
        """The table's decimal mark, if a column needs one. Finding it takes time."""
        return self.decimal_mark if self.columns[index].words else None

    def label(self, index: int) -> str:
        """What to call a column."""
        return self.headers[index] or f"column {index + 1}"

    def unit(self, index: int) -> str | None:
        """A column's unit, from the row of units or else from its header."""
        header = self.headers[index]
        return (
            self.units[index] or split_unit(header)[1] or (header if len(header) > 1 and is_electric(header) else None)
        )

    @cached_property
    def decimal_mark(self) -> str | None:
        """The decimal mark that is declared, or that the table's numbers prove."""
        if self.decimal:
            return self.decimal
        marks = proven_marks(word for cells in self.columns for word in islice(cells.words, 2_000))
        return marks.pop() if len(marks) == 1 else None


def find(headers: Sequence[str], reference: Reference) -> list[int]:
    """The indices of the headers that a reference names: exactly, else loosely, else leaving their units aside."""
    if isinstance(reference, int):
        return [reference - 1] if reference <= len(headers) else []
    wanted = squeezed(reference) or reference
    return (
        [i for i, header in enumerate(headers) if header == " ".join(reference.split())]
        or [i for i, header in enumerate(headers) if squeezed(header) == wanted]
        or [i for i, header in enumerate(headers) if squeezed(split_unit(header)[0]) == wanted]
    )


def reference_to(headers: Sequence[str], index: int) -> Reference:
    """A column's header if that names it alone, or else its position."""
    return headers[index] if headers[index] and find(headers, headers[index]) == [index] else index + 1


def one_column(names: Sequence[str], reference: Reference) -> int:
    """The index of the one column that a definition names."""
    found = find(names, reference)
    if len(found) > 1:
        positions = " or ".join(str(index + 1) for index in found)
        raise DataError(f"several columns are called '{reference}'; name the one you mean by its position, {positions}")
    if not found:
        raise DataError(
            unknown("column", str(reference), [name for name in names if name and isinstance(reference, str)])
        )
    return found[0]


def with_role(grid: Grid, source: ReadingOptions, role: str) -> list[int]:
    """The columns that the definition or a layout names for a role, or else those whose headers suggest it."""
    if references := source.references(role):
        return [one_column(grid.headers, reference) for reference in references]
    if role in grid.roles:
        return [grid.roles[role]]
    return [i for i, header in enumerate(grid.headers) if role in roles(header)]


def first_with_role(grid: Grid, source: ReadingOptions, role: str, taken: Sequence[int] = ()) -> list[int]:
    """As ``with_role``, but of the columns that headers suggest only the first that is not ``taken``."""
    found = with_role(grid, source, role)
    return found if source.references(role) else [i for i in found if i not in taken][:1]


def is_long(grid: Grid, source: ReadingOptions) -> bool:
    """Whether a table has a row for each parameter. The German "Tag" over the days is no column of parameters."""
    named = source.references("parameter") or any(
        "day" not in roles(grid.headers[i]) or is_text(grid.columns[i]) for i in with_role(grid, source, "parameter")
    )
    return bool(named and with_role(grid, source, "value"))


def variable_references(source: ReadingOptions) -> list[Reference]:
    """The columns that the definition names for its variables."""
    return [
        each for name, entries in source.columns.items() if lookup(name) for entry in entries for each in entry.column
    ]


def names_a_variable(grid: Grid, source: ReadingOptions, index: int) -> bool:
    """Whether the definition names a column for a variable. No layout takes such a column away."""
    return any(index in find(grid.headers, reference) for reference in variable_references(source))


def find_all(headers: Sequence[str], references: Sequence[Reference]) -> set[int]:
    """The indices of the headers that any of the references names."""
    loose = {squeezed(name) for header in headers for name in (header, split_unit(header)[0])}
    possible = (each for each in references if isinstance(each, int) or squeezed(each) in loose)
    return {index for reference in possible for index in find(headers, reference)}


def head_of(rows: Sequence[Row], source: ReadingOptions) -> Sequence[Row]:
    """The rows in which to look for the header."""
    filled = (i for i, row in enumerate(rows) if any(as_word(cell).strip() for cell in row))
    return rows[: next(islice(filled, HEAD_ROWS + (source.header_row or 0), None), len(rows))]


def from_rows(rows: Sequence[Row], source: ReadingOptions, text: Sequence[Reference], sheet: str = "") -> Grid:
    """The table among a sheet's rows. The columns that ``text`` names keep their numbers as words."""
    width = max(map(len, rows), default=0)
    layout = find_layout(head_of(rows, source), width, source.header_row)
    body = list(zip_longest(*rows[layout.start :])) or [()] * width
    kept = find_all(layout.headers, text)
    columns = [Cells.of(np.fromiter(cells, object, len(cells)), text=i in kept) for i, cells in enumerate(body)]
    above = [as_words(row) for row in rows[: layout.start] if any(row)]
    return Grid(layout.headers, layout.units, columns, source.decimal, sheet, above=above)


def from_frame(frame: pd.DataFrame, source: ReadingOptions, text: Sequence[Reference]) -> Grid:
    """A data frame as a table. Its index is a column too, if it has a name or holds anything but whole numbers."""
    limits.check_shape(*frame.shape)
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(names=[name or "" for name in frame.index.names], allow_duplicates=True)
    headers = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in frame.columns]
    kept = find_all(headers, text)
    columns = [
        Cells.of((column.astype(str) if column.dtype.kind == "M" else column).to_numpy(), text=i in kept)
        for i, (_, column) in enumerate(frame.items())
    ]
    return Grid(headers, [None] * len(headers), columns, source.decimal or ".")
