"""How far the mean of a period's known days can lie from the mean of all its days.

Days are taken as the sum of four parts: the day's own luck, weather that lasts a few days, slow changes such as the
season, and a weekly pattern. Every figure here is a product default, but for Student's t.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Self

import numpy as np

from sk_dss.metrics import Z90, Floats

WEATHER_DAYS, DRIFT_DAYS = 3, 45  # after so many days, the correlation has fallen to 1/e
USUAL_SHARES = np.array([0.3, 0.3, 0.3, 0.1])  # of the four parts in the variance
MOST_FREEDOM = 10  # days are alike, so even a year of them shows only a few independent slow changes
STEPS = np.array([1, 7])  # each known day is compared with the one so many known days later
STEP_EVIDENCE = 3.0  # n such comparisons give their log ratio to the variance with a variance of this over n

_MIXES = np.array(list(product([1.0], [0.01, 0.3, 1.5, 10], [0.003, 0.5, 2, 6, 20], [0.02, 0.4])))
_MIXES /= _MIXES.sum(axis=1, keepdims=True)
"""The shares of the four parts, among which a period's own days choose."""

_TINY = 1e-30
STUDENT_T = np.array([0, 6.314, 2.920, 2.353, 2.132, 2.015, 1.943, 1.895, 1.860, 1.833, 1.812])
"""The 95 % quantile for 1 to ``MOST_FREEDOM`` degrees of freedom. A table saves every run the time to import SciPy."""


@dataclass(frozen=True, eq=False)
class KnownDays:
    """Which days of some periods are known, and what follows from that pattern alone.

    The known days of all periods are in one row, in order, and ``period`` tells whose each is. ``error`` is the
    variance of the mean's error that a part with a variance of 1 gives, shaped (periods, parts). Two more are what
    each mix is expected to give, over the variance among the known days: ``mix_error`` is that same variance, shaped
    (periods, mixes), and ``mix_steps`` the logarithm of half the mean squared difference at each of ``STEPS``, shaped
    (steps, periods, mixes). Such differences are between the known days ``earlier`` and ``later``; they belong to the
    cell ``pair_cell`` of ``pairs``, which counts them and is shaped (steps, periods).
    """

    period: np.ndarray
    count: Floats
    error: Floats
    mix_error: Floats
    mix_steps: Floats
    earlier: np.ndarray
    later: np.ndarray
    pair_cell: np.ndarray
    pairs: Floats

    @classmethod
    def of(cls, period: np.ndarray, day: np.ndarray, lengths: np.ndarray) -> Self:
        """From each known day's period and its place in it, counted from 0. Every period needs a known day.

        The error of the mean is sum(w x), with w = 1/n - 1/N on the n known days and -1/N on the rest of the N. Its
        variance is the sum of w w' x correlation over all pairs of days. For luck alone that is (1 - n/N) / n, the
        finite-population correction; it is larger where the missing days lie in one block.
        """
        count, longest = np.bincount(period).astype(float), int(lengths.max())
        known = np.zeros((len(lengths), longest))
        known[period, day] = 1 / count[period]
        every = (np.arange(longest) < lengths[:, None]) / lengths[:, None]
        correlation, spectrum = _parts(longest)
        error, of_mean = np.abs(np.fft.rfft([known - every, known], 2 * longest)) ** 2 @ spectrum
        scatter = np.maximum((1 - of_mean) @ _MIXES.T * (count / np.maximum(count - 1, 1))[:, None], _TINY)

        pairs = np.maximum(count - STEPS[:, None], 0)
        step, earlier = np.nonzero(np.arange(len(period)) + STEPS[:, None] < count.cumsum()[period])
        later, pair_cell = earlier + STEPS[step], step * len(count) + period[earlier]
        at_lag = np.bincount(pair_cell * longest + day[later] - day[earlier], minlength=pairs.size * longest)
        steps = at_lag.reshape(*pairs.shape, longest) @ (1 - correlation) / np.maximum(pairs, 1)[..., None]
        mix_steps = np.log(steps @ _MIXES.T / scatter + _TINY)
        return cls(period, count, error, error @ _MIXES.T / scatter, mix_steps, earlier, later, pair_cell, pairs)

    def mean(self, values: Floats) -> Floats:
        """Each period's mean of a value for each known day."""
        return np.asarray(np.bincount(self.period, values) / self.count)

    def half_widths(self, deviations: Floats, unseen_variance: Floats) -> Floats:
        """Half the width of each period's 90 % range, in the unit of the known days' ``deviations`` from their mean.

        Both arguments and the result have a row for each of some quantities that are known on the same days.

        half width² = t² x variance of the deviations x ``mix_error`` + 1.645² x ``unseen_variance`` x ``error``

        t is Student's for n - 1 degrees of freedom, and at most 10. ``unseen_variance`` is a day's variance that the
        deviations cannot show, as with a single day. The first term is averaged over the mixes of the four parts, each
        by how well it explains the differences between the days.
        """
        variance = _sums(self.period, deviations**2, len(self.count)) / np.maximum(self.count - 1, 1)
        seen = variance * (self._weights(deviations, variance) * self.mix_error).sum(axis=-1)
        unseen = unseen_variance * (self.error @ USUAL_SHARES)
        t = STUDENT_T[np.minimum(self.count - 1, MOST_FREEDOM).astype(int)]
        return np.asarray(np.sqrt(t**2 * seen + Z90**2 * unseen))

    def _weights(self, deviations: Floats, variance: Floats) -> Floats:
        """How likely each mix is, shaped (quantities, periods, mixes). With few days, all are about equally likely."""
        differences = deviations[:, self.later] - deviations[:, self.earlier]
        squares = _sums(self.pair_cell, differences**2, self.pairs.size).reshape(-1, *self.pairs.shape)
        found = squares / np.maximum(2 * self.pairs * variance[:, None], _TINY)
        log_ratio = np.log(found + _TINY)[..., None] - self.mix_steps
        misfit = (log_ratio**2 * self.pairs[..., None]).sum(axis=1) / (2 * STEP_EVIDENCE)
        weights = np.exp(misfit.min(axis=-1, keepdims=True) - misfit)
        return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def _sums(cell: np.ndarray, rows: Floats, count: int) -> Floats:
    """For each of the ``rows``, the sum of its values in each of so many cells."""
    return np.array([np.bincount(cell, row, count) for row in rows], float)


@lru_cache(maxsize=64)
def _parts(length: int) -> tuple[Floats, Floats]:
    """Each part's correlation at the lags in a period, and its spectrum, by which a sum over pairs of days is quick."""
    lag = np.minimum(np.arange(2 * length), np.arange(2 * length, 0, -1))
    season = (np.exp(-lag / DRIFT_DAYS) + np.cos(2 * np.pi * lag / 365.25)) / 2  # half drift, half a yearly wave
    correlation = np.column_stack([lag == 0, np.exp(-lag / WEATHER_DAYS), season, lag % 7 == 0])
    spectrum = np.fft.rfft(correlation, axis=0).real / length
    spectrum[[0, -1]] /= 2  # every other frequency stands for its mirror image too
    return correlation[:length], spectrum
