"""The month and the year that a title, a sheet's name or a file's name states."""

import re
from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import lru_cache
from typing import NamedTuple, Self

from sk_dss.glossary import plain
from sk_dss.intake.tables.date_words import MONTHS, possible_dates, split_clock
from sk_dss.intake.tables.headers import roles

_YEAR = r"(?<!\d)((?:19[5-9]|20\d)\d)"
_MONTH = r"(0?[1-9]|1[0-2])"
_FULL_DATE = re.compile(r"(?<!\d)\d{1,4}([-./_])\d\d?\1\d{1,4}(?!\d)|(?<!\d)\d{8}(?!\d)")
_YEAR_AND_MONTH = re.compile(rf"{_YEAR}(?:[-./_ 年]|(?=\d\d)){_MONTH}(?!\d)")
_MONTH_AND_YEAR = re.compile(rf"(?<!\d){_MONTH}[-./_]{_YEAR}(?!\d)")
_TWO_YEARS = re.compile(rf"{_YEAR}[-/_](?:1[3-9]|[2-9]\d)(?!\d)")


class Period(NamedTuple):
    """A year and a month, of which either may be unknown."""

    year: int | None = None
    month: int | None = None

    def within(self, other: Self) -> "Period":
        """This period, with what it lacks from another."""
        return Period(self.year or other.year, self.month or other.month)


@lru_cache(maxsize=1024)
def named_period(text: str) -> Period:
    """The period in a text such as ``March 2024``, ``Mar-24`` or ``report_2024-03``. A day's date names none."""
    text = _FULL_DATE.sub(" ", plain(text[:200]))
    years = {int(year) for year in re.findall(rf"{_YEAR}(?!\d)", text)}
    months = set()
    for name, short_year in re.findall(r"([^\W\d_]+)(?:[-.'_ ]{0,2}(\d\d)$)?", text.strip()):
        if name in MONTHS:
            months.add(MONTHS[name])
            years |= {2000 + int(short_year)} if short_year and not years else set()
    if not months:
        pairs = _YEAR_AND_MONTH.findall(text) + [pair[::-1] for pair in _MONTH_AND_YEAR.findall(text)]
        years |= {int(year) for year, _ in pairs}
        months = {int(month) for _, month in pairs} | {int(month) for month in re.findall(rf"(?<!\d){_MONTH}月", text)}
    return Period(None if _TWO_YEARS.search(text) else _only(years), _only(months))


def title_period(rows: Sequence[Sequence[str]]) -> Period:
    """The one period that the rows above a table name."""
    periods = [each for row in rows for each in _periods_in([cell for cell in row if cell][:20])]
    with_month = [period for period in periods if period.month]
    year = _only(period.year for period in with_month) or _only(period.year for period in periods)
    return Period(year, _only(period.month for period in with_month))


def _periods_in(cells: Sequence[str]) -> list[Period]:
    periods = []
    for before, cell in zip(["", *cells], cells, strict=False):
        days = set(possible_dates(split_clock(cell)[0]).values())
        if "month" in roles(before) and re.fullmatch(_MONTH, cell):
            periods.append(Period(month=int(cell)))
        elif not days:
            periods.append(named_period(cell))
        elif len(days) == 1 and not re.search("print|export|creat|druck|stand|sign", before, re.IGNORECASE):
            # A spreadsheet keeps "March 2024" as 1 March, and a reporting period ends with its month.
            [day] = days
            if "month" in roles(before) or 1 in (day.day, (day + timedelta(day.year < 9999)).day):
                periods.append(Period(day.year, day.month))
    return periods


def _only(numbers: Iterable[int | None]) -> int | None:
    found = set(numbers) - {None}
    return found.pop() if len(found) == 1 else None
