"""A column of dates and times. One order of day, month and year is decided for a whole column."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import NDArray

from sk_dss.config.sources import DateOrder
from sk_dss.findings import DataError, Hint
from sk_dss.glossary import plain
from sk_dss.intake.tables.cells import Cells, Floats, is_missing, read_numbers
from sk_dss.intake.tables.date_words import (
    ISO,
    MONTHS,
    first_of_month,
    looks_like_time,
    possible_dates,
    read_clock,
    split_clock,
)
from sk_dss.intake.tables.snippets import as_toml

Times = NDArray[np.datetime64]
DAY = 86_400
_NAT = np.datetime64("NaT", "us")


class AmbiguousDatesError(DataError):
    """Dates that can be read with the day first or the month first."""


@dataclass(frozen=True)
class Stamps:
    """Times as written (NaT where there is none), with their offsets from UTC in seconds if they state them."""

    times: Times
    offsets: Floats | None = None
    order: DateOrder | None = None


def holds_times(cells: Cells) -> bool:
    """Whether a column mostly holds dates or times of day, written out."""
    words = [word for word in cells.words[:: len(cells.words) // 50 + 1] if not is_missing(word)]
    dates = sum(looks_like_time(word) and not word.strip().isdigit() for word in words)
    return 2 * dates > len(words) and bool(2 * np.count_nonzero(~np.isnan(cells.numbers)) < len(cells))


def read_stamps(cells: Cells, order: DateOrder | None = None, usual: DateOrder | None = None) -> Stamps:
    """Read a column of dates, with or without times of day.

    Parameters
    ----------
    cells
        The column.
    order
        The declared order of day, month and year. Without it, the order that the dates prove is used.
    usual
        The order to take if the dates prove none.

    Returns
    -------
    Stamps
        The times as they are written, with NaT for a cell that holds no date.

    Raises
    ------
    DataError
        The dates have several orders, or nothing shows their order.
    """
    stamps = _read_words(cells.words, order, usual)
    times = np.append(stamps.times, _NAT)[cells.codes]
    if (numeric := ~np.isnan(cells.numbers)).any():
        times[numeric] = _from_numbers(cells.numbers[numeric])
    return Stamps(
        times, None if stamps.offsets is None else cells.spread(stamps.offsets.tolist(), np.nan), stamps.order
    )


def combine(columns: Sequence[Cells], order: DateOrder | None, usual: DateOrder | None) -> Stamps:
    """The times in one column, in a date and a time, or in year, month and (if there) day, hour and minute."""
    if len(columns) == 1:
        return read_stamps(columns[0], order, usual)
    if len(columns) == 2 and np.nanmax(_whole(columns[0]), initial=0) not in range(1000, 3000):
        stamps = read_stamps(columns[0], order, usual)
        # A log may state the date only on each day's first row.
        stated = columns[0].filled()
        timed = columns[1].filled()
        rows = np.arange(len(stated))
        days = stamps.times[np.where(timed, np.maximum.accumulate(np.where(stated, rows, 0)), rows)].astype("M8[D]")
        return Stamps(days + _time_of_day(columns[1]), stamps.offsets, stamps.order)
    year, month = _whole(columns[0]), _whole(columns[1])
    day = _whole(columns[2]) if len(columns) > 2 else np.ones(len(year))
    times = _from_parts(np.where(year < 100, year + np.where(year < 69, 2000, 1900), year), month, day)
    if len(columns) > 3:
        times = times + _time_of_day(columns[3])
    if len(columns) > 4:
        times = times + _duration(_whole(columns[4]) * 60)
    return Stamps(times)


def _read_words(words: Sequence[str], order: DateOrder | None, usual: DateOrder | None) -> Stamps:
    if words and ISO.fullmatch(words[0]) and ISO.fullmatch(words[-1]) and len(set(map(len, words))) == 1:
        with suppress(ValueError):
            return Stamps(np.array(words, "M8[us]"))
    days: dict[str, int] = {}
    clocks: dict[str, int] = {}
    codes = np.fromiter(
        (
            (days.setdefault(day, len(days)), clocks.setdefault(clock, len(clocks)))
            for day, clock in map(split_clock, words)
        ),
        (np.int32, 2),
        len(words),
    )
    dates, order = _read_days(list(days), order, usual)
    seconds, offsets = np.array([read_clock(clock) for clock in clocks]).reshape(-1, 2).T
    times = dates[codes[:, 0]] + _duration(seconds)[codes[:, 1]]
    return Stamps(times, None if np.isnan(offsets).all() else offsets[codes[:, 1]], order)


def _read_days(days: list[str], order: DateOrder | None, usual: DateOrder | None) -> tuple[Times, DateOrder | None]:
    """The dates in some texts, and their order if only one order gives these dates."""
    possible = [possible_dates(day) for day in days]
    if not any(possible):
        return np.array([first_of_month(day) for day in days], "M8[D]"), None
    dates = _in_each_order(possible, order, usual)
    most = max(map(_count, dates.values()))
    fitting = [each for each in dates if _count(dates[each]) == most]
    best = fitting[0]
    others = {"dmy", "mdy"} if order else dates.keys()
    for day, by_order in zip(days, possible, strict=True):
        if best not in by_order and others & by_order.keys():
            raise _other_order_error(day.strip(), order)
    rival = next((each for each in fitting if not np.array_equal(dates[each], dates[best], equal_nan=True)), None)
    if rival is None:
        return dates[best], best if len(fitting) == 1 else None
    if usual in fitting:
        return dates[usual], usual
    row = next(i for i, by_order in enumerate(possible) if by_order.get(best) != by_order.get(rival))
    raise AmbiguousDatesError(
        f"the date '{days[row].strip()}' could be {dates[best][row]} or {dates[rival][row]}, and no other date shows "
        "which.",
        Hint("[[source]]", "date_order", as_toml(best), alternatives=tuple(map(as_toml, fitting[1:]))),
    )


def _in_each_order(
    possible: Sequence[Mapping[DateOrder, date]], declared: DateOrder | None, usual: DateOrder | None
) -> dict[DateOrder, Times]:
    """The column's dates in each order that is worth considering, with NaT for a text that is no date in it."""
    orders: list[DateOrder] = [declared] if declared else ["dmy", "mdy", "ymd"]
    dates = {order: np.array([by_order.get(order) for by_order in possible], "M8[D]") for order in orders}
    if not declared and usual != "ymd" and _year_first_is_unlikely(dates):
        del dates["ymd"]
    return dates


def _count(dates: Times) -> int:
    return int(np.count_nonzero(~np.isnat(dates)))


def _year_first_is_unlikely(dates: Mapping[DateOrder, Times]) -> bool:
    """15.01.24 could be in 2015, but that is not considered if it would spread the records over more years."""

    def span(times: Times) -> int:
        return int(np.ptp(times[~np.isnat(times)].view(np.int64)))

    year_first = dates["ymd"]
    if not _count(year_first):
        return False
    rivals = [times for times in (dates["dmy"], dates["mdy"]) if _count(times) >= 0.9 * _count(year_first)]
    return any(span(rival) <= span(year_first) for rival in rivals)


def _other_order_error(day: str, declared: DateOrder | None) -> DataError:
    if declared:
        hint = Hint(None, "date_order", as_toml(declared), "{line}; write all dates in one way")
        return DataError(f"the date '{day}' does not fit", hint)
    return DataError(f"the date '{day}' has another order than the other dates; write all dates in one way")


def _whole(cells: Cells) -> Floats:
    """A column of years, days or months, which may be named."""
    named = cells.spread([MONTHS.get(plain(word).strip(" ."), np.nan) for word in cells.words], np.nan, float)
    return np.where(np.isnan(named), read_numbers(cells, ".", "date").values, named)


def _time_of_day(cells: Cells) -> NDArray[np.timedelta64]:
    """A column of clock times, of hours, or of fractions of a day as spreadsheets keep them."""
    numbers = read_numbers(cells, ".", "time").values
    seconds = np.round(numbers * (DAY if np.nanmax(numbers, initial=0) < 1 else 3600))
    clocks = cells.spread([read_clock(split_clock(word)[1] or word.strip())[0] for word in cells.words], 0.0)
    return _duration(np.where(np.isnan(seconds), clocks, seconds))


def _duration(seconds: Floats) -> NDArray[np.timedelta64]:
    return np.round(np.where(np.abs(seconds) < 1e11, seconds, np.nan) * 1e6).astype("m8[us]")


def _from_parts(year: Floats, month: Floats, day: Floats) -> Times:
    possible = (year >= 1) & (year < 9999) & np.isin(month, range(1, 13)) & np.isin(day, range(1, 32))
    months = np.where(possible, (year - 1970) * 12 + month - 1, 0).astype(np.int64).astype("M8[M]")
    days = months.astype("M8[D]") + np.where(possible, day - 1, 0).astype("m8[D]")
    return np.where(possible & (days.astype("M8[M]") == months), days, _NAT)


def _from_numbers(numbers: Floats) -> Times:
    """Dates kept as numbers: 20240131, a spreadsheet's count of days, or seconds or milliseconds since 1970."""
    numbers = np.where(np.isfinite(numbers), numbers, 0)
    seconds = np.select(
        [
            (numbers > 18_000) & (numbers < 80_000),
            (numbers > 3e8) & (numbers < 5e9),
            (numbers > 3e11) & (numbers < 5e12),
        ],
        [np.round((numbers - 25_569) * DAY), numbers, numbers / 1000],
        np.nan,
    )
    packed = _from_parts(numbers // 10_000, numbers // 100 % 100, numbers % 100)
    return np.where((numbers > 19e6) & (numbers < 22e6), packed, np.datetime64(0, "us") + _duration(seconds))
