"""The months and years that accounts are kept for."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import date, timedelta

from sk_dss.findings import ConfigError, Message


@dataclass(frozen=True)
class Period:
    """The days from ``first`` to ``last``, both included. ``label`` is such as "2026" or "2026-11"."""

    label: str
    first: date
    last: date

    @property
    def days(self) -> int:
        """Its length; 0 or less if it has no day."""
        return (self.last - self.first).days + 1

    @property
    def is_month(self) -> bool:
        """Whether it is a month or a part of one, and not of a year."""
        return "-" in self.label

    def within(self, first: date, last: date) -> "Period":
        """The part of it that lies between two days."""
        return Period(self.label, max(self.first, first), min(self.last, last))

    def year_before(self) -> "Period":
        """The same days a year earlier. The end of February stays the end of February."""
        label = f"{int(self.label[:4]) - 1}{self.label[4:]}"
        return Period(label, _year_before(self.first), _year_before(self.last + timedelta(1)) - timedelta(1))


def _year_before(day: date) -> date:
    return date(day.year - 1, day.month, 1) + timedelta(day.day - 1)


def month_of(day: date) -> Period:
    """The calendar month that holds a day."""
    return Period(day.isoformat()[:7], day.replace(day=1), day.replace(day=monthrange(day.year, day.month)[1]))


def year_of(day: date, starts: int = 1) -> Period:
    """The year that holds a day, if years start with the month ``starts``. It is named after the year of its start."""
    year = day.year - (day.month < starts)
    return Period(str(year), date(year, starts, 1), date(year + 1, starts, 1) - timedelta(1))


def months(first: date, last: date) -> list[Period]:
    """The months that hold any day from ``first`` to ``last``."""
    counts = range(12 * first.year + first.month - 1, 12 * last.year + last.month) if first <= last else ()
    return [month_of(date(count // 12, count % 12 + 1, 1)) for count in counts]


def years(first: date, last: date, starts: int = 1) -> list[Period]:
    """The years that hold any day from ``first`` to ``last``."""
    return list(dict.fromkeys(year_of(month.first, starts) for month in months(first, last)))


def parse_period(text: str | int, starts: int = 1) -> Period:
    """The year or the month that a text such as "2026" or "2026-11" names; else a ConfigError."""
    found = re.fullmatch(r"((?:19|20)[0-9]{2})(?:-(0?[1-9]|1[0-2]))?", str(text).strip())
    if not found:
        raise ConfigError(Message("period_unclear", {"typed": str(text)[:30]}))
    year, month = int(found[1]), found[2]
    return month_of(date(year, int(month), 1)) if month else year_of(date(year, starts, 1), starts)
