"""What one cell's text can mean as a date or a time of day, in English, German, Spanish, French or Dutch."""

import re
from datetime import date
from functools import lru_cache

import numpy as np

from sk_dss.config.sources import DateOrder
from sk_dss.glossary import plain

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
MONTHS = {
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
ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?", re.ASCII)
_DOTTED_CLOCK = re.compile(r"(\S{6,10}) (\d\d?)[.h](\d\d)(?:\.(\d\d))?")
_CLOCK = re.compile(
    r"\s*(\d\d?):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?\s*(?:([ap])\.?\s?m\.?|uhr|h)?\s*"
    r"(z|utc|gmt)?(?:([-+])(\d\d?):?(\d\d)?)?\s*",
    re.IGNORECASE,
)


@lru_cache(maxsize=4096)
def looks_like_time(word: str) -> bool:
    """Whether a word is a date, a time of day or both."""
    if ISO.fullmatch(word):
        return True
    day, clock = split_clock(word)
    is_date = bool(possible_dates(day) or first_of_month(day))
    if not clock:
        return is_date
    return (is_date or not day.strip()) and bool(_CLOCK.fullmatch(clock))


def is_date(word: str) -> bool:
    """Whether a word is a day or a month, with or without a time of day."""
    return looks_like_time(word) and bool(split_clock(word)[0].strip())


def day_and_month(word: str) -> tuple[float, float]:
    """The day in a text such as ``3rd``, ``Mon 3`` or ``3-Mar``, and the month if it is named; otherwise NaN."""
    numbers, month = _tokens(word)
    is_day = len(numbers) == 1 and len(numbers[0]) <= 2
    return (float(numbers[0]), month or np.nan) if is_day else (np.nan, np.nan)


def split_clock(word: str) -> tuple[str, str]:
    """A word's date and its time of day."""
    colon = word.find(":")
    if colon < 0 and (dotted := _DOTTED_CLOCK.fullmatch(word)):
        return dotted[1], ":".join(filter(None, dotted.groups()[1:]))
    cut = len(word) if colon < 0 else max(colon - 2, 0)
    return word[:cut], word[cut:]


def read_clock(clock: str) -> tuple[float, float]:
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
    names = [name for name in re.findall("[^\\W\\d_]+", day) if name in MONTHS or name not in _FILLERS]
    if any(name not in MONTHS for name in names):
        return [], None
    return re.findall("[0-9]+", day), MONTHS[names[-1]] if names else None


def _date(year: str, month: str | int, day: str) -> date | None:
    if len(year) not in (2, 4) or len(day) > 2 or len(str(month)) > 2:
        return None
    try:
        return date(int(year) + (0 if len(year) == 4 else 2000 if int(year) < 69 else 1900), int(month), int(day))
    except ValueError:
        return None


@lru_cache(maxsize=8192)
def possible_dates(day: str) -> dict[DateOrder, date]:
    """The date that a text means in each order in which it is one."""
    numbers, month = _tokens(day)
    if month is None and len(numbers) == 1 and len(numbers[0]) == 8 and numbers[0].startswith(("19", "20")):
        numbers = [numbers[0][:4], numbers[0][4:6], numbers[0][6:]]
    if len(numbers) != (2 if month else 3) or re.search(r"\d,\d{1,3}\b", day):
        return {}
    first, last = numbers[0], numbers[-1]
    dates: dict[DateOrder, date | None] = {"ymd": _date(first, month or numbers[1], last)}
    if len(first) == 4:
        dates["dmy"] = dates["mdy"] = dates["ymd"]
    else:
        dates["dmy"] = _date(last, month or numbers[1], first)
        dates["mdy"] = dates["dmy"] if month else _date(last, first, numbers[1])
    return {order: found for order, found in dates.items() if found}


def first_of_month(day: str) -> date | None:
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
