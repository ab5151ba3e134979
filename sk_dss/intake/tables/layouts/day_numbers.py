"""A sheet or a file for each month, whose rows have only the day's number."""

import re
from pathlib import PurePath

import numpy as np

from sk_dss.config.sources import ReadingOptions
from sk_dss.findings import DataError
from sk_dss.intake.tables.cells import Cells, Floats
from sk_dss.intake.tables.date_columns import NoDatesError
from sk_dss.intake.tables.date_words import day_and_month
from sk_dss.intake.tables.dates import SERIALS, holds_clocks, holds_times, whole_numbers
from sk_dss.intake.tables.grid import Grid, with_role
from sk_dss.intake.tables.headers import meaning
from sk_dss.intake.tables.layouts.month_names import Period, named_period, title_period


def with_dates(grid: Grid, source: ReadingOptions) -> list[Grid]:
    """The table with whole dates for its day numbers, by the month that its sheet, title or file names."""
    if grid.has_dates or len(source.references("date")) > 1 or with_role(grid, source, "year"):
        return [grid]
    named = with_role(grid, source, "date") + with_role(grid, source, "day")
    if any(map(_holds_one_date, grid.columns)) or any(grid.unit(i) or _holds_counts(grid.columns[i]) for i in named):
        return [grid]
    for index in named or [i for i in range(min(2, len(grid.headers))) if not meaning(grid.headers[i])]:
        days, months = _days(grid.columns[index])
        for other in with_role(grid, source, "month")[:1]:
            months = whole_numbers(grid.columns[other])
            days[~np.isin(months, range(1, 13))] = np.nan
        known = days[~np.isnan(days)]
        is_numbered = len(known) > np.count_nonzero(grid.columns[index].filled()) / 3
        if is_numbered and (named or (len(known) >= 28 and (np.diff(known) == 1).all())):
            return [grid.with_column(index, _dates(grid, index, days, months), role="date")]
    return [grid]


def _holds_one_date(cells: Cells) -> bool:
    """Whether a column has a whole date on most rows, as one day's log does."""
    return holds_times(cells) and not holds_clocks(cells) and bool(cells.filled().mean() > 0.5)


def _holds_counts(cells: Cells) -> bool:
    """Whether a column holds dates as numbers, such as 20240301."""
    return bool(np.mean(cells.numbers > SERIALS[0]) > 0.5)


def _days(cells: Cells) -> tuple[Floats, Floats]:
    """Each cell's day and, if it is written like "1-Mar", its month."""
    by_word = [day_and_month(word) for word in cells.words[:1000]] + [(np.nan, np.nan)] * (len(cells.words) - 1000)
    days, months = (cells.spread([pair[part] for pair in by_word], np.nan, float) for part in (0, 1))
    days = np.where(np.isnan(days), cells.numbers, days)
    return np.where(np.isin(days, range(1, 32)), days, np.nan), months


def _dates(grid: Grid, index: int, days: Floats, months: Floats) -> Cells:
    period, is_day = _period(grid), ~np.isnan(days)
    months = np.where(np.isnan(months), period.month or np.nan, months)[is_day]
    if period.year is None or np.isnan(months).any():
        raise NoDatesError(
            f"the column '{grid.label(index)}' has only days, and nothing names their "
            f"{'month' if period.year else 'year'}; write the month and the year above the table, or in the name of "
            "the sheet or the file"
        )
    if "parameter" not in grid.roles and (np.diff(months * 31 + days[is_day]) < -20).any():
        raise DataError(f"the days in '{grid.label(index)}' start again; give each month its own title and header")
    words = grid.columns[index].strings()
    words[is_day] = [
        f"{period.year}-{month:02.0f}-{day:02.0f}" for month, day in zip(months, days[is_day], strict=True)
    ]
    return Cells.of(words)


def _period(grid: Grid) -> Period:
    sheet, title = named_period(grid.sheet), title_period(grid.above)
    if not sheet.month and re.fullmatch(r"0[1-9]|1[0-2]", grid.sheet):
        sheet = Period(month=int(grid.sheet))
    if sheet.month and title.month and sheet.within(title) != title.within(sheet):
        raise DataError("the sheet's name and its title give different months; mend the wrong one")
    own, file = (title.within(sheet) if title.month else sheet.within(title)), named_period(PurePath(grid.file).stem)
    if not grid.sheet and file.month and own.month and own.within(file) != file.within(own) and not grid.is_part:
        raise DataError("the file's name and its title give different months; mend the wrong one")
    return own.within(file).within(Period(named_period(PurePath(grid.file).parent.name).year))
