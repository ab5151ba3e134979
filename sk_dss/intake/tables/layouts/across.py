"""Tables in which time runs across the columns: a column for each date, or for each interval of the day."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sk_dss.config.sources import ReadingOptions
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.cells import Cells, Floats
from sk_dss.intake.tables.date_words import is_date, read_clock
from sk_dss.intake.tables.grid import Grid, names_a_variable, with_role
from sk_dss.intake.tables.headers import meaning, roles, side, squeezed
from sk_dss.intake.tables.number_words import parse_number
from sk_dss.intake.tables.units import is_unit, split_unit

_INTERVALS_A_DAY = (24, 48, 96, 144, 288)
_TIME = r"\d\d?[:.h]\d\d(?::\d\d)?(?: ?[ap]m)?|\d{4}"
_BEFORE = r"(?P<before>(?:kwh|kw|wh|he|hh|hr|h|hour(?: ending)?|stunde|period|interval|int|value|val|v)[ _-]?)?"
_INTERVAL = re.compile(rf"{_BEFORE}(?:(?P<time>{_TIME})(?P<until> ?(?:-|–|to) ?(?:{_TIME}))?|(?P<number>\d+)) ?h?")


def dates_down(grid: Grid) -> Grid:
    """A table with a column for each date, or for each day of a month, in the long format."""
    if grid.has_dates:
        return grid
    head = [*grid.above, *(grid.row(i) for i in range(min(3, len(grid))))]
    for position, row in enumerate(head):
        if (dated := _dated_cells(row)) and (body := _rows_after(grid, position - len(grid.above))):
            named = [i for i in range(dated[0]) if body.columns[i].words]
            if named and not any(is_date(word) for word in body.columns[dated[-1]].words[:5]):
                labels = _labels(body, row, named, dated)
                long = _stacked(labels, [body.columns[i] for i in dated])
                dates = Cells.of(np.array([row[i] for i in dated], object)).take(
                    np.repeat(range(len(dated)), len(body))
                )
                long = replace(long, above=head[: position + 1]).plus("Date", dates)
                return long.take(long.columns[long.roles["parameter"]].filled())
    return grid


def _dated_cells(row: Sequence[str]) -> list[int]:
    """Where a row has three dates or more side by side, or the numbers of a month's days."""
    dated = [i for i, cell in enumerate(row) if is_date(cell)]
    if len(dated) >= 3 and dated[2] == dated[0] + 2:
        return dated
    numbered = [i for i, cell in enumerate(row) if cell.isdecimal()]
    days = [row[i].lstrip("0") for i in numbered]
    return numbered if 28 <= len(days) <= 31 and days == [str(day + 1) for day in range(len(days))] else []


def _rows_after(grid: Grid, row: int) -> Grid:
    return grid.take(np.arange(len(grid)) > row)


def _labels(body: Grid, header: Sequence[str], named: list[int], dated: list[int]) -> Grid:
    """The columns that say what each row is, with the roles of the parameter's and the unit's."""
    units = [i for i in named if "unit" in roles(header[i]) or _mostly_units(body.columns[i].words)][:1]
    units = units if len(named) > 1 else []
    others = [i for i in named if i not in units]
    parameter = max(reversed(others), key=lambda i: sum(bool(meaning(word)) for word in body.columns[i].words[:200]))
    words = {i: body.columns[i].strings() for i in named}
    for index in (i for i in others if i < parameter):  # a group's name stands once, as in merged cells
        words[index] = words[index][np.maximum.accumulate(np.where(words[index] != "", np.arange(len(body)), 0))]
    has_values = np.any([body.columns[i].filled() for i in dated], axis=0)
    section, seen = "", Counter[tuple[str, ...]]()
    for row, name in enumerate(words[parameter]):
        if not has_values[row]:
            section = name if side(name) else section if meaning(name) or not name else ""
            words[parameter][row] = ""
            continue
        if name and section and meaning(f"{section} {name}"):
            words[parameter][row] = f"{section} {name}"
        seen[key := tuple(words[i][row] for i in named)] += 1
        if name and seen[key] > 1:
            words[parameter][row] += f" (row number {seen[key]})"
    given = {role: named.index(i) for role, i in zip(("parameter", "unit"), [parameter, *units], strict=False)}
    columns = [Cells.of(words[i]) for i in named]
    return replace(body, headers=[header[i] for i in named], units=[None] * len(named), columns=columns, roles=given)


def _mostly_units(words: Sequence[str]) -> bool:
    return 2 * sum(is_unit(word) and not side(word) for word in words[:200]) > len(words[:200])


def _stacked(labels: Grid, values: Sequence[Cells], unit: str | None = None) -> Grid:
    """The columns of ``values`` one below the other, each beside a copy of the ``labels``."""
    limits.check_shape(len(labels) * len(values), len(labels.headers) + 2)
    rows = np.tile(np.arange(len(labels)), len(values))
    repeated = replace(labels, columns=[cells.take(rows) for cells in labels.columns])
    return repeated.plus("Value", Cells.joined(values), unit, role="value")


def intervals_down(grid: Grid, source: ReadingOptions) -> list[Grid]:
    """A table with a row for each day and a column for each interval, with a row for each interval instead."""
    if len(grid.headers) <= _INTERVALS_A_DAY[0]:
        return [grid]
    indices, hours = _interval_columns(grid.headers)
    if not indices or any(names_a_variable(grid, source, i) for i in indices):
        return [grid]
    rest = {i: meaning(header) for i, header in enumerate(grid.headers) if i not in indices}
    totals = [i for i, found in rest.items() if found and found.variable.startswith("energy")]
    totals += [i for i in rest if squeezed(split_unit(grid.headers[i])[0]) in ("total", "sum", "summe")]
    daily = [i for i, found in rest.items() if (found and i not in totals) or names_a_variable(grid, source, i)]
    labels = [i for i in rest if not rest[i] and (roles(grid.headers[i]) or _holds_words(grid.columns[i]) or i == 0)]
    prefix = re.match("kwh|kw|wh", grid.headers[indices[0]], re.IGNORECASE)
    unit = grid.unit(indices[0]) or (prefix[0] if prefix else next(filter(None, map(grid.unit, totals)), None))
    long = _stacked(grid.only(labels), [grid.columns[i] for i in indices], unit)
    times = np.repeat(hours, len(grid))
    days = np.tile(np.arange(len(grid)), len(indices))
    if hours[-1] >= 24 and hours[0] == 0:
        times = _within_the_day(times, days, long.columns[-1].numbers > 0)
    long = long.plus("Time", Cells.of(times), role="time").take(~np.isnan(times))
    long = long.in_order(np.argsort(days[~np.isnan(times)], kind="stable"))
    return [long, grid.only(sorted({*labels, *daily}))] if daily else [long]


def _holds_words(cells: Cells) -> bool:
    return any(not parse_number(word) for word in cells.words[:20])


def _interval_columns(headers: Sequence[str]) -> tuple[list[int], Floats]:
    """The columns that make up a day, and the hour at which each begins. An hour more is for when clocks go back."""
    alike: dict[object, dict[int, re.Match[str]]] = defaultdict(dict)
    for index, header in enumerate(headers):
        if found := _INTERVAL.fullmatch(split_unit(header)[0].casefold()):
            alike[found["before"], found["time"] is None][index] = found
    labels = max(alike.values(), key=len, default={})
    if not (count := next((n for n in _INTERVALS_A_DAY if len(labels) in (n, n + n // 24)), None)):
        return [], np.empty(0)
    step, first = 24 / count, next(iter(labels.values()))
    if first["number"]:
        numbers = [int(each["number"]) for each in labels.values()]
        is_day = numbers[0] in (0, 1) and set(np.diff(numbers)) == {1}
        return list(labels) if is_day else [], np.arange(len(labels), dtype=float) * step
    hours = np.array([_hour(each["time"]) for each in labels.values()])
    hours = np.floor(hours / step + 0.25) * step  # 00:01 is 00:00
    if np.isclose(hours[0], step) and not first["until"]:
        hours -= step  # each column is headed by its interval's end
    hours = hours[0] + (hours - hours[0]) % 24
    return list(labels) if np.mean(np.isclose(np.diff(hours), step)) > 0.9 else [], hours


def _hour(time: str) -> float:
    return read_clock(re.sub(r"^(\d\d?)[.h]?(\d\d)\b", r"\1:\2", time))[0] / 3600


def _within_the_day(hours: Floats, days: np.ndarray, has_value: np.ndarray) -> Floats:
    """The hours, with those of a day that uses its 25th pressed into 24, and NaN for the 25th of any other."""
    is_long = np.isin(days, days[(hours >= 24) & has_value])
    return np.where(is_long, hours * 24 / 25, np.where(hours < 24, hours, np.nan))


def interval_numbers_as_times(grid: Grid, source: ReadingOptions) -> list[Grid]:
    """A table that numbers each day's intervals from 1, with the time at which each begins."""
    for index in [] if with_role(grid, source, "time") else with_role(grid, source, "interval"):
        numbers = grid.columns[index].numbers
        last = np.nanmax(numbers, initial=0)
        count = next((n for n in _INTERVALS_A_DAY if last in (n, n + n // 24)), None)
        if count and np.nanmin(numbers) == 1:
            hours = _within_the_day((numbers - 1) * 24 / count, np.cumsum(numbers == 1), ~np.isnan(numbers))
            return [grid.with_column(index, Cells.of(hours), role="time")]
    return [grid]
