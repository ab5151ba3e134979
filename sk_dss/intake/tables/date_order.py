"""Deciding on one order of day, month and year for a whole column of dates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
from numpy.typing import NDArray

from sk_dss.config.sources import DateOrder
from sk_dss.findings import DataError
from sk_dss.intake.tables.date_words import (
    ISO,
    first_of_month,
    possible_dates,
)
from sk_dss.intake.tables.snippets import source_hint

Times = NDArray[np.datetime64]


class AmbiguousDatesError(DataError):
    """Dates that can be read with the day first or the month first."""


@dataclass(frozen=True)
class OrderedDates:
    """The dates in some texts, their order if that is settled, and the fields of ``Stamps`` that share their names."""

    dates: Times
    order: DateOrder | None = None
    rival: Times | None = None
    swapped: int = 0


def read_days(days: list[str], order: DateOrder | None, usual: DateOrder | None) -> OrderedDates:
    """The dates in the declared ``order``, or else in the one that they prove, or else in the ``usual`` one."""
    possible = [possible_dates(day) for day in days]
    if not any(possible):
        return OrderedDates(np.array([first_of_month(day) for day in days], "M8[D]"))
    dates = _in_each_order(possible, order, usual)
    most = max(map(_count, dates.values()))
    fitting = [each for each in dates if _count(dates[each]) == most]
    best = fitting[0]
    others = {"dmy", "mdy"} if order else dates.keys()
    for day, by_order in zip(days, possible, strict=True):
        if best not in by_order and others & by_order.keys():
            raise _other_order_error(day.strip(), order, possible)
    rival = next((each for each in fitting if not np.array_equal(dates[each], dates[best], equal_nan=True)), None)
    if rival is None:
        return _unswapped(days, OrderedDates(dates[best], best if len(fitting) == 1 else None))
    if usual in fitting:
        return OrderedDates(dates[usual], usual, dates[rival if usual == best else best])
    row = next(i for i, by_order in enumerate(possible) if by_order.get(best) != by_order.get(rival))
    raise AmbiguousDatesError(
        f"the date '{days[row].strip()}' could be {dates[best][row]} or {dates[rival][row]}, and no other date shows "
        "which.",
        source_hint("date_order", sorted(fitting, key=lambda each: _path(dates[each])) if most > 2 else fitting),
        [", ".join(day.strip() for day in days[:5])],
    )


def _path(dates: Times) -> int:
    """The days from each date to the next, added up. The right reading of a column seldom has the longer path."""
    return int(np.abs(np.diff(dates[~np.isnat(dates)]).astype(np.int64)).sum())


def _unswapped(texts: list[str], read: OrderedDates) -> OrderedDates:
    """The dates, mended if a spreadsheet has turned some of them round.

    A program that expects the month first makes a date of 02/01/2024, and the wrong one, but leaves 13/01/2024 as text.
    So every date cell, which reads year first here, has a day up to 12, and every text a later one.
    """
    is_known, is_cell = ~np.isnat(read.dates), np.array([bool(ISO.fullmatch(text.strip())) for text in texts])
    if not (is_cell & is_known).any() or is_cell[is_known].all():
        return read
    months = read.dates.astype("M8[M]")
    day, month = (read.dates - months).astype(np.int64) + 1, months.astype(np.int64) % 12 + 1
    if ((day <= 12) != is_cell)[is_known].any():
        return read
    turned = np.where(is_cell & is_known, (months + (day - month) * is_known).astype("M8[D]") + month - 1, read.dates)
    if _path(turned) >= _path(read.dates):
        return read
    return replace(read, dates=turned, swapped=int(np.count_nonzero((turned != read.dates) & is_known)))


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


def _other_order_error(day: str, declared: DateOrder | None, possible: Sequence[Mapping[DateOrder, date]]) -> DataError:
    if not declared:
        return DataError(f"the date '{day}' has another order than the other dates; write all dates in one way")
    problem = f"the date '{day}' does not fit the declared order, {declared}"
    if fitting := [order for order in ("dmy", "mdy", "ymd") if all(order in each for each in possible if each)]:
        return DataError(f"{problem}.", source_hint("date_order", fitting[:1]))
    return DataError(f"{problem}; write all dates in one way")
