"""Tables with a column, or a number, for each interval of the day."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from sk_dss.config.sources import ReadingOptions
from sk_dss.glossary import ELECTRICITY
from sk_dss.intake.tables.cells import Cells, Floats
from sk_dss.intake.tables.date_words import read_clock
from sk_dss.intake.tables.grid import Grid, names_a_variable, with_role
from sk_dss.intake.tables.headers import meaning, roles, squeezed
from sk_dss.intake.tables.number_words import parse_number
from sk_dss.intake.tables.units import split_unit

_INTERVALS_A_DAY = (24, 48, 96, 144, 288)
_TIME = r"\d\d?[:.h]\d\d(?::\d\d)?(?: ?[ap]m)?|\d{4}|\d\d? ?[ap]m"
_BEFORE = r"(?P<before>(?:kwh|kw|wh|he|hh|hr|h|hour(?: ending)?|stunde|period|interval|int|value|val|v)[ _-]?)?"
_AFTER = r"(?:h|kwh usage)?"
_UNIT = re.compile(r"(?<![a-z])(?:[km]?wh|kw)(?![a-z])", re.IGNORECASE)
_INTERVAL = re.compile(
    rf"{_BEFORE}(?:(?P<time>{_TIME})(?P<until> ?(?:-|–|to) ?(?:{_TIME}))?|(?P<number>\d+)) ?{_AFTER}"
)


def down(grid: Grid, source: ReadingOptions) -> list[Grid]:
    """A table with a row for each day and a column for each interval, with a row for each interval instead."""
    if len(grid.headers) <= _INTERVALS_A_DAY[0]:
        return [grid]
    indices, hours = _interval_columns(grid.headers)
    if not indices:  # they may run from right to left
        backwards, hours = _interval_columns(grid.headers[::-1])
        indices = [len(grid.headers) - 1 - index for index in backwards]
    if not indices or any(names_a_variable(grid, source, i) for i in indices):
        return [grid]
    labels, daily, totals = _other_columns(grid, source, indices)
    titles = [cell for row in grid.above[:-1] for cell in row]
    said = _UNIT.search(" ".join([grid.headers[indices[0]], *(grid.unit(i) or "" for i in totals), *titles]))
    unit = grid.unit(indices[0]) or (said[0] if said and not with_role(grid, source, "unit") else None)
    long = grid.only(labels).stacked([grid.columns[i] for i in indices], unit)
    times = np.repeat(hours, len(grid))
    days = np.tile(np.arange(len(grid)), len(indices))
    if hours[-1] >= 24 and hours[0] == 0:
        times = _within_the_day(times, days, long.columns[-1].numbers > 0)
    long = long.plus("Time", Cells.of(times), role="time").take(~np.isnan(times))
    long = long.in_order(np.argsort(days[~np.isnan(times)], kind="stable"))
    return [long, grid.only(sorted({*labels, *daily}))] if daily else [long]


def _other_columns(grid: Grid, source: ReadingOptions, intervals: list[int]) -> tuple[list[int], list[int], list[int]]:
    """The columns that say what a row is, those with other daily values, and those with the intervals' total."""
    labels, daily, totals = [], [], []
    for index in sorted({*range(len(grid.headers))} - {*intervals}):
        header = grid.headers[index]
        variable = found.variable if (found := meaning(header)) else ""
        if names_a_variable(grid, source, index) or (variable and variable not in ELECTRICITY):
            daily.append(index)
        elif variable or squeezed(split_unit(header)[0]) in ("total", "sum", "summe"):
            totals.append(index)
        elif index == 0 or roles(header) or _holds_words(grid.columns[index]):
            labels.append(index)
    return labels, daily, totals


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
    time = re.sub(r"^(\d\d?) ?(?=[ap]m)", r"\1:00 ", time)
    return read_clock(re.sub(r"^(\d\d?)[.h]?(\d\d)\b", r"\1:\2", time))[0] / 3600


def _within_the_day(hours: Floats, days: np.ndarray, has_value: np.ndarray) -> Floats:
    """The hours, with those of a day that uses its 25th pressed into 24, and NaN for the 25th of any other."""
    is_long = np.isin(days, days[(hours >= 24) & has_value])
    return np.where(is_long, hours * 24 / 25, np.where(hours < 24, hours, np.nan))


def numbers_as_times(grid: Grid, source: ReadingOptions) -> list[Grid]:
    """A table that numbers each day's intervals from 1, with the time at which each begins."""
    for index in [] if with_role(grid, source, "time") else with_role(grid, source, "interval"):
        numbers = grid.columns[index].numbers
        last = np.nanmax(numbers, initial=0)
        count = next((n for n in _INTERVALS_A_DAY if last in (n, n + n // 24)), None)
        if count and np.nanmin(numbers) == 1:
            hours = _within_the_day((numbers - 1) * 24 / count, np.cumsum(numbers == 1), ~np.isnan(numbers))
            return [grid.with_column(index, Cells.of(hours), role="time")]
    return [grid]
