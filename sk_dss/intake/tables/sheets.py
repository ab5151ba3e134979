"""Which of a workbook's sheets are read, if the definition names none."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from sk_dss.config.sources import ReadingOptions
from sk_dss.findings import DataError, Finding
from sk_dss.intake.tables.grid import Grid
from sk_dss.intake.tables.headers import side
from sk_dss.intake.tables.layouts.month_names import named_period, title_period


def first_sheet(grids: Sequence[Grid], source: ReadingOptions) -> list[Grid]:
    """The first table, with a finding that names the others; or all, if ``source`` asks for that."""
    return list(grids) if source.sheet == "*" else _only(grids[:1], grids)


def sheets_of_records(grids: Sequence[Grid], source: ReadingOptions) -> list[Grid]:
    """As ``first_sheet``, but sheets that are plainly parts of one plant's records are all read."""
    if len(grids) < 2:
        return list(grids)
    months = [grid for grid in grids if named_period(grid.sheet).month or title_period(grid.above).month]
    _refuse_unnamed_new_year(months)
    if source.sheet == "*":
        return list(grids)
    if len({(named_period(grid.sheet), title_period(grid.above)) for grid in months}) == len(months) > 1:
        return _only(months, grids)
    years = [grid for grid in grids if named_period(grid.sheet).year]
    sides = [grid for grid in grids if side(grid.sheet)]
    for parts, names in (
        (years, {named_period(grid.sheet) for grid in years}),
        (sides, {(side(grid.sheet), named_period(grid.sheet)) for grid in sides}),
    ):
        if len(names) == len(parts) > 1 and parts[0] is grids[0]:
            return _only(parts, grids)
    return first_sheet(grids, source)


def _only(kept: Sequence[Grid], grids: Sequence[Grid]) -> list[Grid]:
    names = [grid.sheet for grid in kept]
    if not (others := [grid.sheet for grid in grids if grid.sheet not in names]):
        return list(kept)
    read = names[0] if len(names) == 1 else f"{names[0]}' to '{names[-1]}"
    left_out = Finding("sheets_left_out", {"sheet": read, "others": others})
    return [replace(kept[0], findings=(*kept[0].findings, left_out)), *kept[1:]]


def _refuse_unnamed_new_year(months: Sequence[Grid]) -> None:
    """In a book from July to June, the year in the file's name cannot be that of every sheet."""
    for december, january in pairwise(months):
        periods = [named_period(grid.sheet).within(title_period(grid.above)) for grid in (december, january)]
        is_turn = [period.month for period in periods] == [12, 1] and periods[0].year == periods[1].year
        if is_turn and not january.has_dates:
            raise DataError(
                f"the sheet '{january.sheet}' follows '{december.sheet}', and nothing says that its year is another; "
                "write each sheet's year in its name"
            )
