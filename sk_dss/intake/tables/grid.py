"""A table's cells under their headers, whichever format they came in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, zip_longest
from typing import Self

import numpy as np
import pandas as pd

from sk_dss.config.base import unknown
from sk_dss.config.sources import ReadingOptions, Reference
from sk_dss.findings import DataError, Finding
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.cells import Cells, Numbers, as_word, read_numbers
from sk_dss.intake.tables.headers import roles, squeezed
from sk_dss.intake.tables.layout import HEAD_ROWS, Row, find_layout
from sk_dss.intake.tables.number_words import proven_marks
from sk_dss.intake.tables.units import split_unit


@dataclass(frozen=True)
class Grid:
    """Columns of cells. A header may be empty or repeated; ``units`` are those of a row of units.

    ``decimal`` is the table's decimal mark, where that is declared or known from its first rows.
    """

    headers: Sequence[str]
    units: Sequence[str | None]
    columns: Sequence[Cells]
    decimal: str | None = None
    sheet: str = ""
    findings: tuple[Finding, ...] = ()

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def take(self, rows: np.ndarray) -> Self:
        """The same table with only these rows, given as a mask or as indices in order."""
        whole = rows.all() if rows.dtype == bool else len(rows) == len(self)
        return self if whole else replace(self, columns=[cells.take(rows) for cells in self.columns])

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
        return self.units[index] or split_unit(self.headers[index])[1]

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
    """The columns that the definition names for a role, or else those whose headers suggest it."""
    if references := source.references(role):
        return [one_column(grid.headers, reference) for reference in references]
    return [i for i, header in enumerate(grid.headers) if role in roles(header)]


def first_with_role(grid: Grid, source: ReadingOptions, role: str, taken: Sequence[int] = ()) -> list[int]:
    """As ``with_role``, but of the columns that headers suggest only the first that is not ``taken``."""
    found = with_role(grid, source, role)
    return found if source.references(role) else [i for i in found if i not in taken][:1]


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
    return Grid(layout.headers, layout.units, columns, source.decimal, sheet)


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
