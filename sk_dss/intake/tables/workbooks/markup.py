"""What a workbook says beyond its values, whatever its format: its cells' formats, and their formulas."""

import re
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias

from sk_dss.findings import DataError
from sk_dss.intake.tables import limits

Place: TypeAlias = tuple[int, int]
"""A cell's row and column, from 0."""


@dataclass(frozen=True)
class Formula:
    """A formula's place, from 0, and the number that was ``stored`` with it, if any.

    If it only ``copies`` a cell, that is its sheet (empty for the formula's own), row and column.
    """

    row: int
    column: int
    stored: float | None
    copies: tuple[str, int, int] | None


@dataclass(frozen=True)
class SheetMarkup:
    """The cells that show 0.6 as 60 %, and the formulas that give numbers or were never worked out."""

    percentages: list[Place] = field(default_factory=list)
    formulas: list[Formula] = field(default_factory=list)


class Markup(Protocol):
    """A workbook's markup. It ``wants_computing`` if its writer says that the stored results are not to be trusted."""

    counts_from_1904: bool
    wants_computing: bool

    def sheet(self, name: str) -> SheetMarkup:
        """One sheet's markup, or a DataError if its values would take too much memory."""


def check_area(sheet: str, rows: int, columns: int, filled: int) -> None:
    """Refuse a sheet that is too large, or that a stray cell makes so. Memory is taken for all the area."""
    if rows * columns > max(limits.EMPTY_CELLS, 20 * filled):
        raise DataError(
            f"the sheet '{sheet}' reaches to row {rows:,} and column {columns:,}, but is nearly empty; delete the "
            "stray cells far below or to the right of the table"
        )
    limits.check_shape(rows, columns)


def column_number(letters: str) -> int:
    """The number, from 0, of a column such as ``AB``."""
    number = 0
    for letter in letters[:8].upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1


def percent_formats(codes: dict[int, str]) -> set[int]:
    """The numbers of Excel's formats with a percent sign that is not mere text, as it is in ``0" %"``."""
    built_in = {9, 10}  # 0% and 0.00%
    return built_in | {number for number, code in codes.items() if "%" in re.sub(r'"[^"]*"|[\\_*].', "", code)}
