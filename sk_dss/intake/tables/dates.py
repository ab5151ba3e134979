"""Dates and times, in one column or spread over several, as words or as numbers."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sk_dss.config.sources import DateOrder
from sk_dss.glossary import plain
from sk_dss.intake.tables.cells import Cells, Floats, Mask, is_missing, read_numbers
from sk_dss.intake.tables.date_order import Times, read_days
from sk_dss.intake.tables.date_words import (
    ISO,
    MONTHS,
    is_date,
    looks_like_time,
    read_clock,
    split_clock,
)

DAY = 86_400
EARLIEST, LATEST = np.datetime64("1950-01-01"), np.datetime64("2200-01-01")
SERIALS = (18_000, 80_000)
"""The numbers that can be a spreadsheet's count of days."""
_NAT = np.datetime64("NaT", "us")


@dataclass(frozen=True)
class Stamps:
    """Times as written (NaT where there is none), with their offsets from UTC in seconds if they state them.

    They ``close`` their intervals if they evidently do, as times up to 24:00 do. ``rival`` has the days in the other
    order of day and month, if only habit chose between the two. ``swapped`` counts the dates that were turned round.
    """

    times: Times
    offsets: Floats | None = None
    order: DateOrder | None = None
    close: bool = False
    rival: Times | None = None
    swapped: int = 0

    def take(self, rows: Mask | NDArray[np.intp]) -> Self:
        """The times of only these rows."""
        return replace(self, times=self.times[rows], offsets=None if self.offsets is None else self.offsets[rows])


def are_possible(times: Times) -> Mask:
    """Which of these times a record can have. NaT is none of them."""
    return (times >= EARLIEST) & (times < LATEST)


def holds_clocks(cells: Cells) -> bool:
    """Whether a column mostly holds times of day with no date, or intervals such as 00:00-00:30."""
    words = [word for word in cells.words[:: len(cells.words) // 20 + 1] if not is_missing(word)]
    clocks = sum(not np.isnan(_seconds_in_day(word)) and not is_date(word) for word in words)
    return 2 * clocks > len(words) and bool(2 * np.count_nonzero(~np.isnan(cells.numbers)) < len(cells))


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
    offsets = None if stamps.offsets is None else cells.spread(stamps.offsets.tolist(), np.nan)
    return replace(stamps, times=times, offsets=offsets)


def combine(columns: Sequence[Cells], order: DateOrder | None, usual: DateOrder | None) -> Stamps:
    """The times in one column, in a date and a time, or in year, month and (if there) day, hour and minute."""
    if len(columns) == 1:
        return read_stamps(columns[0], order, usual)
    if len(columns) == 2 and np.nanmax(whole_numbers(columns[0]), initial=0) not in range(1000, 3000):
        stamps = read_stamps(columns[0], order, usual)
        # A log may state the date only on each day's first row.
        stated = columns[0].filled()
        timed = columns[1].filled()
        rows = np.arange(len(stated))
        days = stamps.times[np.where(timed, np.maximum.accumulate(np.where(stated, rows, 0)), rows)].astype("M8[D]")
        return _at_times(replace(stamps, times=days), _time_of_day(columns[1]))
    year, month = whole_numbers(columns[0]), whole_numbers(columns[1])
    day = whole_numbers(columns[2]) if len(columns) > 2 else np.ones(len(year))
    times = _from_parts(np.where(year < 100, year + np.where(year < 69, 2000, 1900), year), month, day)
    if len(columns) <= 3:
        return Stamps(times)
    minutes = whole_numbers(columns[4]) * 60 if len(columns) > 4 else 0
    return _at_times(Stamps(times), _time_of_day(columns[3]) + minutes)


def _at_times(days: Stamps, seconds: Floats) -> Stamps:
    """Dates with their times of day. A day's rows that end with 24:00, or with 00:00 after 23:30, close intervals."""
    is_last = np.append(False, (seconds[1:] == 0) & (seconds[:-1] > DAY * 0.9) & (days.times[1:] == days.times[:-1]))
    if is_last.any() and np.count_nonzero(is_last) == np.count_nonzero(seconds == 0):
        seconds = np.where(is_last, DAY, seconds)
    return replace(days, times=days.times + _duration(seconds), close=_run_to_midnight(seconds))


def _run_to_midnight(seconds: Floats) -> bool:
    return bool((seconds == DAY).any() and not (seconds == 0).any())


def _read_words(words: Sequence[str], order: DateOrder | None, usual: DateOrder | None) -> Stamps:
    if words and ISO.fullmatch(words[0]) and ISO.fullmatch(words[-1]) and len(set(map(len, words))) == 1:
        with suppress(ValueError, UserWarning), warnings.catch_warnings():
            warnings.simplefilter("error")  # NumPy would take a stray sign for an offset, and only warn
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
    read = read_days(list(days), order, usual)
    seconds, offsets = np.array([read_clock(clock) for clock in clocks]).reshape(-1, 2).T
    times = read.dates[codes[:, 0]] + _duration(seconds)[codes[:, 1]]
    close = _run_to_midnight(seconds[[bool(clock) for clock in clocks]] if clocks else seconds)
    stated = None if np.isnan(offsets).all() else offsets[codes[:, 1]]
    return Stamps(times, stated, read.order, close, read.rival, read.swapped)


def whole_numbers(cells: Cells) -> Floats:
    """A column of years, days or months, which may be named."""
    named = cells.spread([MONTHS.get(plain(word).strip(" ."), np.nan) for word in cells.words], np.nan, float)
    return np.where(np.isnan(named), read_numbers(cells, ".", "date").values, named)


def _time_of_day(cells: Cells) -> Floats:
    """The seconds in a column of clock times, of hours, of numbers such as 2330, or of fractions of a day."""
    numbers = read_numbers(cells, ".", "time").values
    highest = np.nanmax(numbers, initial=0)
    if highest >= 100:
        numbers = numbers // 100 + numbers % 100 / 60
    are_fractions = highest < 1 or (highest == 1 and (numbers % 1 > 0).any())
    seconds = np.round(np.where(np.abs(numbers) < 100, numbers, np.nan) * (DAY if are_fractions else 3600))
    clocks = cells.spread([0.0 if not word.strip() else _seconds_in_day(word) for word in cells.words], 0.0)
    return np.where(np.isnan(numbers), clocks, seconds)


def _seconds_in_day(word: str) -> float:
    """The time of day in a word, or that at which an interval such as 00:00 - 00:30 begins; NaN if there is none."""
    word = re.sub(r"(?<=\d:\d\d) ?(?:-|–|to) ?\d\d?:\d\d$", "", word.strip())
    return read_clock(split_clock(word)[1] or word or "?")[0]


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
            (numbers > SERIALS[0]) & (numbers < SERIALS[1]),
            (numbers > 3e8) & (numbers < 5e9),
            (numbers > 3e11) & (numbers < 5e12),
        ],
        [np.round((numbers - 25_569) * DAY), numbers, numbers / 1000],
        np.nan,
    )
    packed = _from_parts(numbers // 10_000, numbers // 100 % 100, numbers % 100)
    return np.where((numbers > 19e6) & (numbers < 22e6), packed, np.datetime64(0, "us") + _duration(seconds))
