"""One column of a table: its numbers, and what is known about it."""

from dataclasses import dataclass, replace

import numpy as np

from sk_dss.findings import Finding, Message
from sk_dss.intake.tables.cells import Cells, Mask, Numbers, is_text, numbers_or_problem
from sk_dss.intake.tables.grid import Grid
from sk_dss.intake.tables.number_words import parse_number
from sk_dss.intake.tables.units import expression

HOLDS_DATES = Message("column_holds_dates")
HOLDS_TEXT = Message("column_holds_text")


@dataclass(frozen=True)
class Heading:
    """A column of a source. ``problem`` says why it gave no numbers; ``remark`` is about the cells that gave none.

    ``position`` counts from 1. It is 0 for a parameter of the long format, which has no column of its own.
    """

    header: str
    unit: str | None
    position: int
    problem: Message | None = None
    remark: Message | None = None

    @property
    def label(self) -> str:
        """What to call the column."""
        return self.header or f"column {self.position}"

    @property
    def identity(self) -> tuple[str, str | None, int]:
        """What makes it the same column in another table."""
        return self.header, self.unit, self.position

    def findings(self, variable: str) -> list[Finding]:
        """The remark, if there is one, as a finding about the variable that the column gives."""
        return [Finding("not_a_number", self.remark.values, variable=variable)] if self.remark else []


def read_column(grid: Grid, index: int, dated: bool = False) -> tuple[Heading, Numbers | None]:
    """A column's numbers, or why it gives none. That matters only if the column comes to be used."""
    heading, cells = Heading(grid.headers[index], grid.unit(index), index + 1), grid.columns[index]
    if dated:
        return replace(heading, problem=HOLDS_DATES), None
    if len(cells.words) > 1_000 and is_text(cells):
        return replace(heading, problem=HOLDS_TEXT), None
    numbers = numbers_or_problem(cells, grid.mark_for(index), heading.label)
    if isinstance(numbers, Message):
        return replace(heading, problem=numbers), None
    if numbers.unit and expression(numbers.unit) != expression(heading.unit or "mg/L"):
        numbers = _without_stray_units(cells, numbers)
    if numbers.unread is not None:
        if np.isnan(numbers.values).all():
            return replace(heading, problem=HOLDS_TEXT), None
        heading = replace(heading, remark=unread_finding(heading.label, cells, numbers.unread))
    return replace(heading, unit=numbers.unit) if numbers.unit else heading, numbers


def _without_stray_units(cells: Cells, numbers: Numbers) -> Numbers:
    """A unit in a few cells says nothing about all the others, so those few are not read."""
    has_unit = cells.spread([bool((number := parse_number(word)) and number.unit) for word in cells.words], False)
    if 2 * np.count_nonzero(has_unit) >= np.count_nonzero(~np.isnan(numbers.values)):
        return numbers
    unread = has_unit if numbers.unread is None else has_unit | numbers.unread
    return replace(numbers, values=np.where(has_unit, np.nan, numbers.values), unread=unread, unit=None)


def unread_finding(header: str, cells: Cells, unread: Mask) -> Finding:
    """The finding about the words in a column of numbers."""
    words = cells.take(unread).strings()
    examples = [word[:30] for word in list(dict.fromkeys(words))[:3]]
    return Finding("not_a_number", {"column": header, "rows": len(words), "examples": examples})
