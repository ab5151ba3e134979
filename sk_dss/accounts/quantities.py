"""A quantity on every day, from meters, bills and estimates, and its totals over periods.

Every figure here is a product default.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from sk_dss.accounts.amounts import Amount
from sk_dss.accounts.calendar import Period
from sk_dss.estimation import period_sd
from sk_dss.estimation.period_errors import USUAL_PAUSE_CORRELATION
from sk_dss.kpi.missing_days import DRIFT_DAYS, KnownDays
from sk_dss.kpi.period_ranges import USUAL_METER_SCATTER
from sk_dss.metrics import Z90, Floats
from sk_dss.records import DAY, MONTH, Bill

REACH_DAYS = 366  # a missing day is estimated from nothing further away
FEWEST_KNOWN = 10  # days, to estimate the others from
PARTING_DOUBT = 0.3  # a bill that is parted into the shares f and 1 - f may be misplaced by this x f x (1 - f)


def rows_of(dates: np.ndarray, periods: Sequence[Period] | Sequence[Bill]) -> np.ndarray:
    """The first row of each period or bill, and the row after its last, shaped (periods, 2)."""
    ends = [(each.first, each.last) if isinstance(each, Period) else (each.start, each.end) for each in periods]
    return np.asarray(np.searchsorted(dates, np.array(ends, "datetime64[D]").reshape(-1, 2) + np.array([0, 1]) * DAY))


def sums(values: np.ndarray, rows: np.ndarray) -> Floats:
    """The sum of the values in each span of ``rows``; NaN if one of them is."""
    return np.asarray(np.add.reduceat(np.append(values, 0.0), rows.ravel())[::2] * (rows[:, 1] > rows[:, 0]))


def known_mean(values: Floats | None, default: float = np.nan) -> float:
    """The mean of the values that are known; the ``default`` if there is none."""
    return float(np.nanmean(values)) if values is not None and np.isfinite(values).any() else default


def sums_around(values: np.ndarray, reach: int) -> Floats:
    """For each day, the sum of the values within ``reach`` days of it. The days are along the last axis."""
    running = np.concatenate([np.zeros((*values.shape[:-1], 1)), values.cumsum(axis=-1)], axis=-1)
    days = np.arange(values.shape[-1])
    return np.asarray(running.take(days + reach + 1, -1, mode="clip") - running.take(days - reach, -1, mode="clip"))


@dataclass(frozen=True)
class Quantity:
    """A quantity on consecutive days. ``values`` is estimated where it is not ``known``, and NaN where it cannot be.

    ``bills`` has the rows of each bill that was shared among its days. A load that a model gave counts as known, with
    its ``sd`` and the ``correlation`` of those errors.
    """

    values: Floats
    known: np.ndarray
    bills: np.ndarray = field(default_factory=lambda: np.empty((0, 2), int))
    sd: Floats | None = None
    correlation: Sequence[float] = USUAL_PAUSE_CORRELATION

    def total(self, rows: np.ndarray, weights: Floats | float = 1.0) -> Amount:
        """The total over each span of rows.

        Parameters
        ----------
        rows : numpy.ndarray
            From ``rows_of``.
        weights : numpy.ndarray or float
            What each day is multiplied by, such as its price. It may be NaN on a day whose value is 0.

        Returns
        -------
        Amount
            Its doubt joins that of the missing days, of parted bills and of modelled loads. It is NaN for a span that
            ends before the first known day or begins after the last.
        """
        weighted = np.where((self.values == 0) | (weights == 0), 0, self.values * weights)
        known_before = np.append(0, self.known.cumsum())
        is_reached = (known_before[rows[:, 1]] > 0) & (known_before[rows[:, 0]] < known_before[-1])
        value = np.where(is_reached, sums(weighted, rows), np.nan)
        estimated = sums(np.where(self.known, 0, weighted), rows)
        has_gaps = (estimated > 0) & ~np.isnan(value)
        variance = self._parting_variance(rows, weighted) if len(self.bills) else np.zeros(len(rows))
        if has_gaps.any():
            variance[has_gaps] += (estimated[has_gaps] * self._share_in_doubt(rows[has_gaps])) ** 2
        if self.sd is not None:
            sd = np.nan_to_num(self.sd * weights)
            variance += (Z90 * period_sd(sums(sd, rows), sums(sd**2, rows), np.diff(rows)[:, 0], self.correlation)) ** 2
        return Amount.of(value, np.sqrt(variance))

    def parted(self, rows: np.ndarray) -> np.ndarray:
        """For each span of rows, the number of bills that lie only partly in it."""
        first, stop = self._overlaps(rows)
        return np.asarray(((stop > first) & (stop - first < np.diff(self.bills)[:, 0])).sum(axis=1))

    def _overlaps(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows that each span has in common with each bill, shaped (spans, bills)."""
        first = np.maximum(rows[:, :1], self.bills[:, 0])
        return first, np.maximum(np.minimum(rows[:, 1:], self.bills[:, 1]), first)

    def _parting_variance(self, rows: np.ndarray, weighted: Floats) -> Floats:
        first, stop = self._overlaps(rows)
        running = np.append(0, np.nancumsum(weighted))
        outside = 1 - (stop - first) / np.diff(self.bills)[:, 0]
        return np.asarray(((PARTING_DOUBT * (running[stop] - running[first]) * outside) ** 2).sum(axis=1))

    def _share_in_doubt(self, rows: np.ndarray) -> Floats:
        """Half the width of the 90 % range of each span's missing days, as a share of their estimate."""
        windows = _windows(self.known, rows)
        inside = [first + np.flatnonzero(self.known[first:stop]) for first, stop in windows]
        period, known_rows = np.arange(len(rows)).repeat(list(map(len, inside))), np.concatenate(inside)
        lengths, values = np.diff(windows)[:, 0], self.values[known_rows]
        pattern = KnownDays.of(period, known_rows - windows[period, 0], lengths)
        mean = pattern.mean(values)
        is_billed = ((known_rows[:, None] >= self.bills[:, 0]) & (known_rows[:, None] < self.bills[:, 1])).any(axis=1)
        # Few days, billed days, and days of one season alone do not show how far the others scatter.
        is_far = sums_around(self.known, DRIFT_DAYS) == 0
        far_share = sums(is_far, windows) / (lengths - pattern.count)
        billed_share = pattern.mean(np.asarray(is_billed, float))
        without_scatter = np.max([pattern.count < FEWEST_KNOWN, billed_share, far_share], axis=0)
        unseen = without_scatter * (mean * USUAL_METER_SCATTER) ** 2
        half_width = pattern.half_widths(np.array([values - mean[period]]), np.array([unseen]))[0] * lengths
        return np.asarray(half_width / np.where(mean > 0, mean * (lengths - pattern.count), np.inf))


def _windows(known: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """The rows that each span's missing days are estimated from: the span, widened if it has too few known days."""
    rows, first, stop = np.flatnonzero(known), spans[:, :1], spans[:, 1:]
    if not len(rows):
        return spans
    # The nearest known days are among the few before the span, within it, and after it.
    nearby = np.searchsorted(rows, first) + np.arange(-FEWEST_KNOWN, 2 * FEWEST_KNOWN)
    near, exists = rows.take(nearby, mode="clip"), (nearby >= 0) & (nearby < len(rows))
    distances = np.where(exists, np.maximum(first - near, near + 1 - stop), np.inf)
    farthest = np.sort(distances)[:, min(FEWEST_KNOWN, len(rows)) - 1]
    reach = np.clip(2 * farthest, 0, REACH_DAYS).astype(int)
    return np.asarray(np.clip(spans + np.outer(reach, [-1, 1]), 0, len(known)))


def with_gaps_estimated(values: Floats, dates: np.ndarray) -> Floats:
    """The values, with each missing day at the mean of its month's known days.

    A month with under ten known days also takes those around it, so a long gap is estimated from both its sides.

    Parameters
    ----------
    values : numpy.ndarray
        In any unit a day, with NaN for what is missing.
    dates : numpy.ndarray of datetime64
        Consecutive days.

    Returns
    -------
    numpy.ndarray
        Still NaN in a month with no known day within a year of it.
    """
    known = ~np.isnan(values)
    starts = np.arange(dates[0], dates[-1].astype("datetime64[M]") + 2 * MONTH, dtype="datetime64[M]")
    edges = np.searchsorted(dates, starts.astype("datetime64[D]"))
    windows = _windows(known, np.column_stack([edges[:-1], edges[1:]]))
    count = sums(known, windows)
    means = sums(np.where(known, values, 0), windows) / np.where(count > 0, count, np.nan)
    return np.where(known, values, means.repeat(np.diff(edges)))


def with_bills_shared(metered: Floats, dates: np.ndarray, bills: Sequence[Bill]) -> tuple[Floats, np.ndarray]:
    """The daily values with each bill in place of its days, and the bills' rows.

    A bill is shared as the meter's days are if the meter has them all, and else evenly.
    """
    values, rows = metered.copy(), rows_of(dates, bills)
    for bill, (first, stop) in zip(bills, rows, strict=True):
        shape, length = metered[first:stop], (bill.end - bill.start).days + 1
        is_metered = len(shape) == length and shape.sum() > 0
        values[first:stop] = bill.value * (shape / shape.sum() if is_metered else 1 / length)
    return values, rows[rows[:, 1] > rows[:, 0]]
