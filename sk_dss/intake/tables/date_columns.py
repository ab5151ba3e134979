"""Finding the columns that say when each row was measured."""

from sk_dss.config.sources import ReadingOptions
from sk_dss.findings import DataError, Hint
from sk_dss.intake.tables.dates import holds_times
from sk_dss.intake.tables.grid import Grid, find, first_with_role, with_role
from sk_dss.intake.tables.snippets import as_toml


class NoDatesError(DataError):
    """A table that has no dates, and so is not one of records."""


def date_columns(grid: Grid, source: ReadingOptions) -> tuple[list[int], int | None]:
    """The columns that make up a row's time, and the one with its period's start.

    The first of these that the table has is taken: the columns that the definition names; a start and an end; a year
    and a month; one column of dates, perhaps with one of times.
    """

    def having(role: str) -> list[int]:
        return first_with_role(grid, source, role)

    declared_start = having("start")[0] if source.references("start") else None
    if source.references("date"):
        return having("date"), declared_start
    if having("start") and having("end") and holds_times(grid.columns[having("end")[0]]):
        return having("end"), having("start")[0]
    called_date = with_role(grid, source, "date")
    if having("year") and having("month") and not any(holds_times(grid.columns[i]) for i in called_date):
        day = having("day") or called_date[:1]
        return _until_one_is_missing(having("year"), having("month"), day, having("time"), having("minute")), None
    time = having("time")
    date = _only_one(grid, called_date or _holding_dates(grid, time, declared_start))
    has_own_times = any(":" in word and "00:00" not in word for word in grid.columns[date].words[:5])
    if has_own_times or date in time:
        return [date], declared_start
    return [date, *time], declared_start


def _until_one_is_missing(*parts: list[int]) -> list[int]:
    """The columns of a time's parts, from the year down. An hour is of no use without a day, say."""
    columns = []
    for part in parts:
        if not part:
            break
        columns += part
    return columns


def _holding_dates(grid: Grid, time: list[int], start: int | None) -> list[int]:
    """The columns whose cells look like dates. The one that is called the ``time`` counts only if no other does."""
    found = [i for i, cells in enumerate(grid.columns) if holds_times(cells) and i != start]
    return [i for i in found if i not in time] or found or time


def _only_one(grid: Grid, found: list[int]) -> int:
    """The one column that can be the date, or an error that says how to name it."""
    if not found:
        hint = Hint("[source.columns]", "date", '"HEADER"', '{write} {line}, or date = ["year", "month", "day"]')
        raise NoDatesError("has no column of dates.", hint)
    if len(found) > 1:
        first, second = (grid.label(index) for index in found[:2])
        reference = first if len(find(grid.headers, first)) == 1 else found[0] + 1
        hint = Hint("[source.columns]", "date", as_toml(reference), "{write}, say, {line}")
        raise DataError(f"both '{first}' and '{second}' could be the date.", hint)
    return found[0]
