"""The uncertainty of a period's total load, whose days' errors are correlated."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sk_dss.metrics import Floats

MONTH_DAYS = 30
YEAR_DAYS = 12 * MONTH_DAYS
PERIOD_DAYS = (3, 8, MONTH_DAYS, 90, YEAR_DAYS)  # the lengths at which a model's correlation is given

# Product defaults.
SHORTEST_PAUSE = 15  # days in a row without a sample; shorter stretches are part of the usual sampling
USUAL_PAUSE_CORRELATION = (0.45, 0.35, 0.25, 0.2, 0.15)  # for a model that states none of its own


def period_sd(sum_sd: ArrayLike, sum_sd_squared: ArrayLike, days: ArrayLike, correlation: Sequence[float]) -> Floats:
    """The standard deviation of each period's total load, with the usual sampling.

    variance = sum(sd²) + r x (sum(sd)² - sum(sd²))

    The sums are over the period's days. A day's sd is its flow times the deviation of its concentration, and 0 when
    that is measured. r is the mean correlation between two days' errors in a period of that length. Beyond a year r
    stays as it is, which errs on the wide side. ``pause_variance`` gives what a pause in the sampling adds.

    Parameters
    ----------
    sum_sd : array_like
        Each period's sum(sd), in a unit of load such as kg.
    sum_sd_squared : array_like
        Each period's sum(sd²), in the square of that unit.
    days : array_like
        Each period's length in days.
    correlation : sequence of float
        A model's r at each of ``PERIOD_DAYS`` with its usual sampling, and then with no sample at all.

    Returns
    -------
    numpy.ndarray
        In the unit of ``sum_sd``. NaN gives NaN.

    Notes
    -----
    The formula is that of the variance of a sum. The lengths at which r is given are product defaults.
    """
    squares = np.asarray(sum_sd_squared, float)
    mean_correlation = _at_length(days, correlation[: len(PERIOD_DAYS)])
    return np.asarray(np.sqrt(squares + mean_correlation * (np.square(sum_sd) - squares)))


def pause_variance(sd: Floats, period: NDArray[np.int64], count: int, correlation: Sequence[float]) -> Floats:
    """What pauses in the sampling add to the variance of each period's total load.

    With no sample to correct them, errors are more alike than usual. So each stretch of 15 days or more without one
    adds (r with no sample - usual r) x (sum(sd)² - sum(sd²)), with r taken at the stretch's length.

    Parameters
    ----------
    sd : numpy.ndarray
        The standard deviation of each day's load, in a unit such as kg, for one period after another. It is 0 when
        measured, and NaN for a day that is not in the total.
    period : numpy.ndarray of int
        Each day's period, counted from 0.
    count : int
        The number of periods.
    correlation : sequence of float
        As for ``period_sd``.

    Returns
    -------
    numpy.ndarray
        A variance for each period, in the square of the unit of ``sd``.

    Notes
    -----
    The 15 days are a product default. So is r with no sample, for a model that states none of its own.
    """
    begins = sd == 0
    begins[:1] = True
    begins[1:] |= period[1:] != period[:-1]
    stretch = begins.cumsum() - 1
    length = np.bincount(stretch, sd != 0)
    if not (length >= SHORTEST_PAUSE).any():
        return np.zeros(count)
    usual, paused = correlation[: len(PERIOD_DAYS)], correlation[len(PERIOD_DAYS) :] or USUAL_PAUSE_CORRELATION
    more_alike = np.maximum(_at_length(length, paused) - _at_length(length, usual), 0) * (length >= SHORTEST_PAUSE)
    known = np.nan_to_num(sd)
    pairs = np.bincount(stretch, known) ** 2 - np.bincount(stretch, known**2)
    return np.asarray(np.bincount(period[begins], more_alike * pairs, count), float)


def _at_length(days: ArrayLike, correlation: Sequence[float]) -> Floats:
    return np.asarray(np.exp(np.interp(np.log(np.maximum(days, 1)), np.log(PERIOD_DAYS), np.log(correlation))))


def sampling_pattern(sample_days: NDArray[np.int64]) -> NDArray[np.int64]:
    """The days of a year that would be sampled at the latest intervals, none being over 120 days.

    The year begins on a Monday, and the latest sample keeps its weekday.
    """
    gaps = np.resize(np.diff(sample_days)[::-1].clip(max=120), YEAR_DAYS)
    latest = YEAR_DAYS - 1 - gaps[0] // 2
    latest -= (latest - (sample_days[-1] - 1)) % 7  # day 1 of the calendar was a Monday
    days = latest - np.append(0, np.cumsum(gaps))
    return np.asarray(days[days >= 0][::-1])


@dataclass(frozen=True, eq=False)
class YearOfErrors:
    """The covariance of a year's daily errors: a stationary process's and the weekdays', less what samples explain.

    ``weekdays`` is the covariance of seven lasting effects, Monday first. Samples explain ``explained.T @ explained``.
    """

    autocovariance: Floats
    weekdays: Floats
    explained: Floats

    @classmethod
    def given(cls, autocovariance: Floats, sampled: NDArray[np.int64], weekdays: Floats | None = None) -> Self:
        """What is left of a process, with a covariance for each lag, once it is known on the days ``sampled``."""
        weekdays, days = np.zeros((7, 7)) if weekdays is None else weekdays, np.arange(YEAR_DAYS)
        between = autocovariance[np.abs(sampled[:, None] - days)] + weekdays[sampled % 7][:, days % 7]
        return cls(autocovariance, weekdays, np.linalg.inv(np.linalg.cholesky(between[:, sampled])) @ between)

    def total_variance(self, length: int) -> float:
        """The variance of a period's total, on average over the year's periods of that length."""
        return float(self._variances(np.arange(0, YEAR_DAYS, length), length).mean())

    def correlation(self) -> tuple[float, ...]:
        """The mean correlation between two days' errors, in periods of each of ``PERIOD_DAYS``."""
        return tuple(self._correlation(np.arange(0, YEAR_DAYS, length), length) for length in PERIOD_DAYS)

    def correlation_from(self, first: int) -> tuple[float, ...]:
        """The same for the one period of each length that begins on the day ``first``, as far as the year goes."""
        return tuple(self._correlation(np.array([first]), min(length, YEAR_DAYS - first)) for length in PERIOD_DAYS)

    @cached_property
    def _sd(self) -> Floats:
        unsampled = self.autocovariance[0] + np.resize(self.weekdays.diagonal(), YEAR_DAYS)
        return np.asarray(np.sqrt(np.maximum(unsampled - (self.explained**2).sum(axis=0), 0)))

    def _variances(self, firsts: NDArray[np.int64], length: int) -> Floats:
        """The variance of the total of each period; they follow each other without a break."""
        lags = np.arange(1, length)
        stationary = length * self.autocovariance[0] + 2 * (length - lags) @ self.autocovariance[lags]
        each_weekday = length // 7 + ((np.arange(7) - firsts[:, None]) % 7 < length % 7)
        weekly = (each_weekday @ self.weekdays * each_weekday).sum(axis=1)
        explained = self.explained[:, firsts[0] : firsts[-1] + length].reshape(-1, len(firsts), length).sum(axis=2)
        return np.asarray(np.maximum(stationary + weekly - (explained**2).sum(axis=0), 0))

    def _correlation(self, firsts: NDArray[np.int64], length: int) -> float:
        sd = self._sd[firsts[:, None] + np.arange(length)]
        if_independent, if_alike = (sd**2).sum(), (sd.sum(axis=1) ** 2).sum()
        total = self._variances(firsts, length).sum()
        return float(np.clip((total - if_independent) / (if_alike - if_independent), 1e-3, 1))
