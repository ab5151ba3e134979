"""Finding the columns that say when each row was measured."""

from dataclasses import dataclass, field

import numpy as np

from sk_dss.config.sources import ReadingOptions
from sk_dss.findings import DataError
from sk_dss.intake.tables.cells import Cells
from sk_dss.intake.tables.dates import EARLIEST, holds_clocks, holds_times, read_stamps
from sk_dss.intake.tables.grid import Grid, first_with_role, with_role
from sk_dss.intake.tables.headers import meaning, roles
from sk_dss.intake.tables.snippets import columns_hint


class NoDatesError(DataError):
    """A table that has no dates, and so is not one of records."""


@dataclass(frozen=True)
class When:
    """The ``columns`` that make up a row's time, and those that make up the ``start`` of a period that ends then."""

    columns: list[int]
    start: list[int] = field(default_factory=list)


def date_columns(grid: Grid, source: ReadingOptions) -> When:
    """Find the columns with a row's time.

    The first of these that the table has is taken: the columns that the definition names; a start and an end; a year
    and a month; one column of dates, perhaps with one of times.
    """

    def having(role: str) -> list[int]:
        return first_with_role(grid, source, role)

    declared_start = having("start") if source.references("start") else []
    if source.references("date") or "date" in grid.roles:
        named = having("date")
        return When(named if len(named) > 1 else _with_time(grid, source, named[0]), declared_start)
    start, end = (_moment(grid, source, role) for role in ("start", "end"))
    called_date = with_role(grid, source, "date")
    # Beside a sample's own date, a start time and an end time only say how long it was collected.
    if start and end and not (called_date and len(start) == 1 and _has_clock(grid, start[0])):
        return When(end, start)
    if having("year") and having("month") and not any(holds_times(grid.columns[i]) for i in called_date):
        day = having("day") or called_date[:1]
        return When(_until_one_is_missing(having("year"), having("month"), day, having("time"), having("minute")))
    found = called_date or _holding_dates(grid, having("time"), declared_start)
    if len(found) == 2 and not declared_start and _lead_into_each_other(grid, *found):
        return When(found[1:], found[:1])
    return When(_with_time(grid, source, _only_one(grid, found)), declared_start)


def _lead_into_each_other(grid: Grid, start: int, end: int) -> bool:
    """Whether two columns are the ends of intervals, whatever their headers: each row ends as another starts."""
    starts, ends = (grid.columns[i].take(np.arange(min(len(grid), 20))) for i in (start, end))
    if not _has_clock(grid, start) or len(ends.words) < 4 or len({*ends.words} - {*starts.words}) != 1:
        return False
    return bool((read_stamps(starts, usual="dmy").times < read_stamps(ends, usual="dmy").times).all())


def closes_intervals(grid: Grid, when: When) -> bool:
    """Whether the header of a row's time of day says that it is the end of an interval."""
    last = when.columns[-1]
    return not when.start and "end" in roles(grid.headers[last]) and (len(when.columns) > 1 or _has_clock(grid, last))


def _moment(grid: Grid, source: ReadingOptions, role: str) -> list[int]:
    """The column with the date of a period's start or end, and the one with its time of day if there is one."""
    found = with_role(grid, source, role)
    clocks = [i for i in found if holds_clocks(grid.columns[i])]
    dates = [i for i in found if i not in clocks and (role == "start" or holds_times(grid.columns[i]))]
    return dates[:1] + clocks[:1] if dates else []


def _with_time(grid: Grid, source: ReadingOptions, date: int) -> list[int]:
    """A column of dates, and the one that gives the time of day if the dates do not."""
    time = first_with_role(grid, source, "time")
    if _has_clock(grid, date) or date in time:
        return [date]
    if time:
        return [date, *time]
    others = [i for i in range(len(grid.headers)) if i != date and not meaning(grid.headers[i])]
    starts, ends = ([i for i in others if role in roles(grid.headers[i])] for role in ("start", "end"))
    has_candidates = starts or ends or any(holds_times(grid.columns[i]) for i in others)
    if not has_candidates or not _repeats(grid.columns[date]):
        return [date]
    for index in (*starts, *ends, *others):
        is_hour = index in starts + ends and 23 <= np.nanmax(grid.columns[index].numbers, initial=0) <= 25
        if holds_clocks(grid.columns[index]) or is_hour:
            return [date, index]
        if index in starts + ends and _has_clock(grid, index):
            return [index]
    return [date]


def _repeats(dates: Cells) -> bool:
    """Whether a quarter of the rows or more have a date that another has too."""
    return len(dates.words) + len(np.unique(dates.numbers[dates.codes < 0])) <= 0.75 * len(dates)


def _has_clock(grid: Grid, index: int) -> bool:
    words = grid.columns[index].words
    return any(":" in word and " 00:00" not in word.replace("T", " ").replace(" 0:", " 00:") for word in words[:5])


def _until_one_is_missing(*parts: list[int]) -> list[int]:
    """The columns of a time's parts, from the year down. An hour is of no use without a day, say."""
    columns = []
    for part in parts:
        if not part:
            break
        columns += part
    return columns


def _holding_dates(grid: Grid, time: list[int], start: list[int]) -> list[int]:
    """The columns whose cells look like dates. The one that is called the ``time`` counts only if no other does."""
    found = [i for i, cells in enumerate(grid.columns) if holds_times(cells) and not holds_clocks(cells)]
    found = [i for i in found if i not in start]
    return [i for i in found if i not in time] or found or time


def _only_one(grid: Grid, found: list[int]) -> int:
    """The one column that can be the date, or an error that says how to name it."""
    if not found:
        raise no_dates_error(grid, "has no column of dates.", ())
    if len(found) > 1:
        first, second = (grid.label(index) for index in found[:2])
        found = sorted(found, key=lambda i: (not holds_times(grid.columns[i]), not _has_clock(grid, i)))[:4]
        hint = columns_hint("date", [grid.reference(index) for index in found])
        raise DataError(f"both '{first}' and '{second}' could be the date.", hint, [grid.sample(i) for i in found])
    return found[0]


def no_dates_error(grid: Grid, problem: str, tried: tuple[int, ...]) -> NoDatesError:
    """The error, with a hint at any other column whose words or rising numbers can be dates."""
    found = []
    for index, cells in enumerate(grid.columns):
        numbers = cells.take(~np.isnan(cells.numbers))
        rises = (numbers.numbers[1:] >= numbers.numbers[:-1]).all()
        are_counts = len(numbers) > 1 and rises and not meaning(grid.headers[index])
        are_dates = holds_times(cells) and not holds_clocks(cells)
        if index not in tried and (are_dates or (are_counts and (read_stamps(numbers).times >= EARLIEST).all())):
            found.append(index)
    if not found:
        return NoDatesError(f"{problem} Each row needs its day, or its year, month and day.")
    hint = columns_hint("date", [grid.reference(index) for index in found[:4]])
    return NoDatesError(problem, hint, [grid.sample(index) for index in found[:4]])
