"""Dates and times in their usual spellings. One order of day, month and year is decided for a whole column."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from sk_dss.config.sources import DateOrder
from sk_dss.findings import DataError
from sk_dss.glossary import plain
from sk_dss.intake.tables.cells import Cells, Floats, is_missing, read_numbers

Times = NDArray[np.datetime64]
DAY = 86_400
_NAT = np.datetime64("NaT", "us")

_MONTH_NAMES = (
    "january januar janner enero janvier januari",
    "february februar febrero fevrier februari",
    "march marz maerz mrz marzo mars maart mrt",
    "april abril avril",
    "may mai mayo mei",
    "june juni junio juin",
    "july juli julio juillet",
    "august agosto aout augustus",
    "september septiembre setiembre septembre",
    "october oktober octubre octobre",
    "november noviembre novembre",
    "december dezember diciembre decembre",
)
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"
}
_WEEKDAYS = """monday tuesday wednesday thursday friday saturday sunday montag dienstag mittwoch donnerstag freitag
    samstag sonntag lunes martes miercoles jueves viernes sabado domingo lundi mardi mercredi jeudi vendredi samedi
    dimanche maandag dinsdag woensdag donderdag vrijdag zaterdag zondag"""
_FILLERS = {"d", "t", "st", "nd", "rd", "th", "er", "of", "de", "del", "at"} | {
    name[:length] for name in _WEEKDAYS.split() for length in (2, 3, 4, None)
}
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?")
_DOTTED_CLOCK = re.compile(r"(\S{6,10}) (\d\d?)[.h](\d\d)(?:\.(\d\d))?")
_CLOCK = re.compile(
    r"\s*(\d\d?):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?\s*(?:([ap])\.?\s?m\.?|uhr|h)?\s*"
    r"(z|utc|gmt)?(?:([-+])(\d\d?):?(\d\d)?)?\s*",
    re.IGNORECASE,
)


class AmbiguousDatesError(DataError):
    """Dates that can be read with the day first or the month first."""


@dataclass(frozen=True)
class Stamps:
    """Times as written (NaT where there is none), with their offsets from UTC in seconds if they state them."""

    times: Times
    offsets: Floats | None = None
    order: DateOrder | None = None


@lru_cache(maxsize=4096)
def looks_like_time(word: str) -> bool:
    """Whether a word is a date, a time of day or both."""
    if _ISO.fullmatch(word):
        return True
    day, clock = _split(word)
    return bool(_readings(day) or _month(day) or not day.strip()) and bool(
        _CLOCK.fullmatch(clock) if clock else day.strip()
    )


def holds_times(cells: Cells) -> bool:
    """Whether a column mostly holds dates or times of day, written out."""
    words = [word for word in cells.words[:: len(cells.words) // 50 + 1] if not is_missing(word)]
    dates = sum(looks_like_time(word) and not word.strip().isdigit() for word in words)
    return 2 * dates > len(words) and bool(2 * np.count_nonzero(~np.isnan(cells.numbers)) < len(cells))


def read_stamps(cells: Cells, order: DateOrder | None = None, usual: DateOrder | None = None) -> Stamps:
    """A column's dates, in the declared ``order``, else the one that they prove, else the ``usual`` one."""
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
    if words and _ISO.fullmatch(words[0]) and _ISO.fullmatch(words[-1]) and len(set(map(len, words))) == 1:
        with suppress(ValueError):
            return Stamps(np.array(words, "M8[us]"))
    days: dict[str, int] = {}
    clocks: dict[str, int] = {}
    codes = np.fromiter(
        ((days.setdefault(day, len(days)), clocks.setdefault(clock, len(clocks))) for day, clock in map(_split, words)),
        (np.int32, 2),
        len(words),
    )
    dates, order = _read_days(list(days), order, usual)
    seconds, offsets = np.array([_read_clock(clock) for clock in clocks]).reshape(-1, 2).T
    times = dates[codes[:, 0]] + _duration(seconds)[codes[:, 1]]
    return Stamps(times, None if np.isnan(offsets).all() else offsets[codes[:, 1]], order)


def _split(word: str) -> tuple[str, str]:
    """A word's date and its time of day."""
    colon = word.find(":")
    if colon < 0 and (dotted := _DOTTED_CLOCK.fullmatch(word)):
        return dotted[1], ":".join(filter(None, dotted.groups()[1:]))
    cut = len(word) if colon < 0 else max(colon - 2, 0)
    return word[:cut], word[cut:]


def _read_clock(clock: str) -> tuple[float, float]:
    """The seconds since midnight and the offset from UTC; NaN for one that is wrong or absent."""
    match = _CLOCK.fullmatch(clock)
    if not match or int(match[1]) > 24:
        return (np.nan if clock else 0.0), np.nan
    hour = int(match[1]) if not match[4] else int(match[1]) % 12 + 12 * (match[4] in "pP")
    seconds = hour * 3600 + int(match[2]) * 60 + float((match[3] or "0").replace(",", "."))
    if match[6]:
        return seconds, int(match[6] + "1") * (int(match[7]) * 3600 + int(match[8] or 0) * 60)
    return seconds, 0.0 if match[5] else np.nan


def _tokens(day: str) -> tuple[list[str], int | None]:
    """The numbers in a date and the month that it names; nothing if it holds other words."""
    if len(day) > 60:
        return [], None
    day = day.lower() if day.isascii() else plain(day)
    names = [name for name in re.findall("[^\\W\\d_]+", day) if name in _MONTHS or name not in _FILLERS]
    if any(name not in _MONTHS for name in names):
        return [], None
    return re.findall("[0-9]+", day), _MONTHS[names[-1]] if names else None


def _date(year: str, month: str | int, day: str) -> date | None:
    if len(year) not in (2, 4) or len(day) > 2 or len(str(month)) > 2:
        return None
    try:
        return date(int(year) + (0 if len(year) == 4 else 2000 if int(year) < 69 else 1900), int(month), int(day))
    except ValueError:
        return None


@lru_cache(maxsize=8192)
def _readings(day: str) -> dict[DateOrder, date]:
    """The date that a text means in each order in which it is one."""
    numbers, month = _tokens(day)
    if month is None and len(numbers) == 1 and len(numbers[0]) == 8 and numbers[0].startswith(("19", "20")):
        numbers = [numbers[0][:4], numbers[0][4:6], numbers[0][6:]]
    if len(numbers) != (2 if month else 3) or re.search(r"\d,\d{1,3}\b", day):
        return {}
    first, last = numbers[0], numbers[-1]
    readings: dict[DateOrder, date | None] = {"ymd": _date(first, month or numbers[1], last)}
    if len(first) == 4:
        readings["dmy"] = readings["mdy"] = readings["ymd"]
    else:
        readings["dmy"] = _date(last, month or numbers[1], first)
        readings["mdy"] = readings["dmy"] if month else _date(last, first, numbers[1])
    return {order: found for order, found in readings.items() if found}


def _month(day: str) -> date | None:
    """The first day of a month written like ``2024-03`` or ``March 2024``."""
    numbers, month = _tokens(day)
    numbers.sort(key=len)
    if (
        len(numbers) != (1 if month else 2)
        or not re.fullmatch(r"(19|20)\d\d", numbers[-1])
        or re.search(r"\d[.,]\d", day)
    ):
        return None
    return _date(numbers[-1], month or numbers[0], "1")


def _read_days(days: list[str], order: DateOrder | None, usual: DateOrder | None) -> tuple[Times, DateOrder | None]:
    readings = [_readings(day) for day in days]
    if not any(readings):
        return np.array([_month(day) for day in days], "M8[D]"), None
    orders: list[DateOrder] = [order] if order else ["dmy", "mdy", "ymd"]
    dates = {each: np.array([reading.get(each) for reading in readings], "M8[D]") for each in orders}
    counts = {each: np.count_nonzero(~np.isnat(dates[each])) for each in orders}
    if not order and counts["ymd"] and (rivals := [o for o in orders[:2] if counts[o] >= 0.9 * counts["ymd"]]):
        # 15.01.24 could be in 2015, but that is not considered if it would spread the records over more years.
        spans = {each: np.nanmax(dates[each]) - np.nanmin(dates[each]) for each in (*rivals, "ymd")}
        if usual != "ymd" and spans.pop("ymd") >= min(spans.values()):
            orders.remove("ymd")
    possible, most = orders, max(counts[each] for each in orders)
    orders = [each for each in orders if counts[each] == most]
    best = orders[0]
    others = {"dmy", "mdy"} if order else set(possible)
    if strays := [day for day, found in zip(days, readings, strict=True) if best not in found and others & set(found)]:
        cause = f'does not fit date_order = "{order}"' if order else "has another order than the other dates"
        raise DataError(f"the date '{strays[0].strip()}' {cause}; write all dates in one way")
    rival = next((each for each in orders if not np.array_equal(dates[each], dates[best], equal_nan=True)), None)
    if rival is None:
        return dates[best], best if len(orders) == 1 else None
    if usual in orders:
        return dates[usual], usual
    row = next(i for i, reading in enumerate(readings) if reading.get(best) != reading.get(rival))
    choices = " or ".join(f'date_order = "{each}"' for each in orders)
    raise AmbiguousDatesError(
        f"the date '{days[row].strip()}' could be {dates[best][row]} or {dates[rival][row]}, and no other date shows "
        f"which. Under [[source]], write {choices}"
    )


def _whole(cells: Cells) -> Floats:
    """A column of years, days or months, which may be named."""
    named = cells.spread([_MONTHS.get(plain(word).strip(" ."), np.nan) for word in cells.words], np.nan, float)
    return np.where(np.isnan(named), read_numbers(cells, ".", "date").values, named)


def _time_of_day(cells: Cells) -> NDArray[np.timedelta64]:
    """A column of clock times, of hours, or of fractions of a day as spreadsheets keep them."""
    numbers = read_numbers(cells, ".", "time").values
    seconds = np.round(numbers * (DAY if np.nanmax(numbers, initial=0) < 1 else 3600))
    clocks = cells.spread([_read_clock(_split(word)[1] or word.strip())[0] for word in cells.words], 0.0)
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
