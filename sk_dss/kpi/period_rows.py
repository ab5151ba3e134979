"""Sums and means over the rows of many periods at once."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sk_dss.kpi.missing_days import KnownDays
from sk_dss.metrics import Floats
from sk_dss.records import DAY


@dataclass(frozen=True)
class PeriodRows:
    """Periods as row spans of a table of days.

    ``bounds`` has each period's first row and the row after its last, in turn, as ``np.add.reduceat`` takes them.
    ``rows`` are the rows of one period after another. ``period`` tells whose each is, and ``day`` its place there.
    """

    bounds: np.ndarray
    lengths: np.ndarray
    rows: np.ndarray
    period: np.ndarray
    day: np.ndarray

    @classmethod
    def of(cls, dates: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> Self:
        first_rows, stop_rows = np.searchsorted(dates, starts), np.searchsorted(dates, ends + DAY)
        counts = stop_rows - first_rows
        period = np.arange(len(starts)).repeat(counts)
        rows_before = counts.cumsum() - counts
        rows = first_rows[period] + np.arange(len(period)) - rows_before[period]
        bounds = np.column_stack([first_rows, stop_rows]).ravel()
        return cls(bounds, (ends - starts).astype(int) + 1, rows, period, (dates[rows] - starts[period]).astype(int))

    def known_days(self, where: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, KnownDays]:
        """The rows marked in ``where`` of the ``chosen`` periods, and their pattern."""
        kept = where[self.rows] & chosen[self.period]
        period = (chosen.cumsum() - 1)[self.period[kept]]
        return self.rows[kept], KnownDays.of(period, self.day[kept], self.lengths[chosen])

    def totals(self, where: np.ndarray, *columns: np.ndarray) -> Floats:
        """For each period, the number of days marked in ``where``, and then each column's sum over those days."""
        table = np.zeros((1 + len(columns), len(where) + 1))  # with a last day of zeros, for a bound past the end
        np.copyto(table[:, :-1], (where, *columns), where=where)
        sums = np.add.reduceat(table, self.bounds, axis=1)[:, ::2]  # every other span lies between two periods
        has_rows = self.bounds[1::2] > self.bounds[::2]
        return sums * has_rows

    def count(self, where: np.ndarray) -> Floats:
        """For each period, the number of days marked in ``where``."""
        return np.asarray(np.bincount(self.period, where[self.rows], len(self.lengths)), float)

    def means(self, where: np.ndarray, *columns: np.ndarray) -> Floats:
        totals = self.totals(where, *columns)
        return divided(totals[1:], totals[0])


def divided(numerator: Floats, denominator: Floats) -> Floats:
    """NaN where the denominator is not positive."""
    return numerator / np.where(denominator > 0, denominator, np.nan)
