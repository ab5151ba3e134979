"""The coming months of a quantity, from its own past months.

A month's mean is the sum of four parts: a level that wanders, a pattern that returns each year, spells that fade over
a few months, and noise. This is a structural time series, worked out as a Gaussian process. Nobody knows
how large each part is at a given plant, and a few years cannot tell. So 128 sets of sizes each make a forecast, and
these are averaged by how well each set explains the past. Every figure here is a product default.
"""

from dataclasses import dataclass
from functools import cache
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from sk_dss.metrics import Z90, Floats, relative_mae

MEMORY_MONTHS = 60
FEWEST_MONTHS = 3
MOST_AHEAD = 36
_LEAST_COVERAGE = 0.2  # a month with less is passed over

# The standard deviation of each part, as a share of the usual level. Two plants in three are within a factor e of it.
_USUAL_SIZES = {"season": 0.05, "wander_in_a_year": 0.05, "spells": 0.03, "noise": 0.02}
_UNSEEN_SEASON = 0.06  # the further doubt in a month of the year that the records have never shown
_SPELL_MEMORY = 0.7  # the share of a spell that is left a month later
_WIDEST_SWING = 0.2
_SETS = 128
_BACKTEST_EVERY, _BACKTEST_AHEAD = 3, 12  # months


@dataclass(frozen=True)
class Prediction:
    """The expected ``values`` of some months, and the ``covariance`` of their errors."""

    values: Floats
    covariance: Floats

    @classmethod
    def exact(cls, values: Floats) -> Self:
        """With no error."""
        return cls(values, np.zeros((len(values), len(values))))

    @property
    def sd(self) -> Floats:
        """Each month's standard error."""
        return np.sqrt(np.diag(self.covariance))

    def times(self, factors: Floats) -> Self:
        """With each month multiplied by an exact number. A month whose number is NaN spoils no other."""
        known = np.nan_to_num(factors)
        return type(self)(self.values * factors, self.covariance * np.outer(known, known))

    def plus(self, other: "Prediction") -> Self:
        """The sum with a prediction of the same months whose errors are independent."""
        return type(self)(self.values + other.values, self.covariance + other.covariance)

    def moved(self, by: int, count: int) -> Self:
        """On ``count`` months, of which this prediction's first is number ``by``. The others are 0."""
        placing = np.eye(count, len(self.values), -by)
        return type(self)(placing @ self.values, placing @ self.covariance @ placing.T)

    def total(self, rows: slice = slice(None)) -> tuple[float, float]:
        """The sum of some months, and its standard error. Their errors are alike, so they cancel only in part."""
        return float(self.values[rows].sum()), float(np.sqrt(self.covariance[rows, rows].sum()))


class Backtest(NamedTuple):
    """How past forecasts of some ``months`` did.

    ``error`` is the sum of their absolute errors over that of the true values, and ``error_last_year`` the same for
    "the same month last year". ``cover`` is the share of the months that fell inside their 90 % range.
    """

    months: int
    error: float
    error_last_year: float
    cover: float


def predict(means: Floats, coverage: Floats, ahead: int) -> Prediction | None:
    """The mean day of the last of some months, and of each of the months after it.

    Parameters
    ----------
    means : numpy.ndarray
        The mean a day of consecutive months, in any unit; NaN where it is unknown. Only the last 60 are used.
    coverage : numpy.ndarray
        The share of each month that was measured. A month weighs less with less, and nothing with under a fifth.
    ahead : int
        How many months to predict after the last.

    Returns
    -------
    Prediction or None
        ``ahead`` + 1 months, in the unit of ``means``, with no value below zero. The first stands for what is left of
        the last month. None with fewer than three known months.

    Examples
    --------
    >>> seasons = np.tile([90.0, 90, 100, 110, 110, 100], 8)
    >>> predict(seasons, np.ones(48), ahead=3).values[1:].round().tolist()
    [90.0, 90.0, 100.0]
    """
    means, coverage = means[-MEMORY_MONTHS:], coverage[-MEMORY_MONTHS:]
    known = np.flatnonzero(np.isfinite(means) & (coverage >= _LEAST_COVERAGE))
    if len(known) < FEWEST_MONTHS:
        return None
    if not means[known].any():  # such as the power bought by a plant that makes all its own
        return Prediction.exact(np.zeros(ahead + 1))
    level = float(means[known][-12:].mean())
    # A remainder, such as the power that a plant with an engine buys, swings widely about a small level.
    scale = max(level, float(means[known].std()) / _WIDEST_SWING)
    wanted, count = np.arange(len(means) - 1, len(means) + ahead), len(known)
    prior = _covariances(np.concatenate([known, wanted]), np.concatenate([coverage[known], np.ones(len(wanted))]))
    # With the covariance as L L', the past is L times independent surprises, and the future carries those on.
    lower = np.linalg.cholesky(prior)
    past, carried, ahead_alone = lower[:, :count, :count], lower[:, count:, :count], lower[:, count:, count:]
    surprises = _forward_solved(past, (means[known] - level) / scale)
    log_likelihood = -(surprises**2).sum(axis=1) / 2 - np.log(np.diagonal(past, axis1=1, axis2=2)).sum(axis=1)
    weights = np.exp(log_likelihood - log_likelihood.max())
    weights /= weights.sum()

    by_set = np.vecdot(carried, surprises[:, None])
    expected = weights @ by_set
    within = np.tensordot(weights, ahead_alone @ ahead_alone.mT, 1)
    between = (by_set - expected).T * weights @ (by_set - expected)
    # Months that have been calm do not show that the other seasons are.
    unseen = _UNSEEN_SEASON * ~np.isin(wanted % 12, known % 12)
    seasons = np.outer(unseen, unseen) * _SPELL_MEMORY ** np.abs(wanted[:, None] - wanted)
    return Prediction(np.maximum(level + scale * expected, 0), scale**2 * (within + between + seasons))


def backtest(means: Floats, coverage: Floats) -> Backtest | None:
    """Cut the months short after a year and then after every quarter, and predict the next twelve each time.

    Parameters
    ----------
    means, coverage : numpy.ndarray
        As for ``predict``.

    Returns
    -------
    Backtest or None
        None if no predicted month is known both then and a year earlier.
    """
    means = np.where(coverage >= _LEAST_COVERAGE, means, np.nan)
    rows = [np.empty((0, 4))]
    for cut in range(12, len(means), _BACKTEST_EVERY):
        truth = means[cut : cut + _BACKTEST_AHEAD]
        if found := predict(means[:cut], coverage[:cut], len(truth)):
            rows.append(np.column_stack([truth, means[cut - 12 :][: len(truth)], found.values[1:], found.sd[1:]]))
    table = np.concatenate(rows)
    truth, last_year, values, sd = table[np.isfinite(table.sum(axis=1))].T
    if not len(truth):
        return None
    cover = float(np.mean(np.abs(values - truth) <= Z90 * sd))
    return Backtest(len(truth), relative_mae(truth, values), relative_mae(truth, last_year), cover)


def _forward_solved(lower: np.ndarray, values: Floats) -> Floats:
    """For each lower triangle L, the x with L x = values. NumPy has no solver that makes use of a triangle."""
    solved = np.zeros(lower.shape[:2])
    for row, value in enumerate(values):
        solved[:, row] = (value - np.vecdot(lower[:, row], solved)) / lower[:, row, row]
    return solved


def _covariances(months: np.ndarray, coverage: Floats) -> Floats:
    """For each set of sizes, the covariance of these months before anything is known of them."""
    apart, harmonics = np.abs(months[:, None] - months), np.arange(1, 7)
    # A yearly pattern is mostly smooth, so each faster wave in it is smaller.
    yearly = np.cos(2 * np.pi * np.outer(np.arange(12), harmonics) / 12) @ harmonics**-2.0
    parts = {
        "season": yearly[apart % 12] / yearly[0],
        "wander_in_a_year": np.minimum(months[:, None], months) / 12,
        "spells": _SPELL_MEMORY**apart,
        "noise": np.diag(1 / coverage),
    }
    covariances = np.tensordot(_sizes() ** 2, np.array([parts[name] for name in _USUAL_SIZES]), 1)
    covariances += 1  # the level itself is unknown
    return covariances


@cache
def _sizes() -> Floats:
    """Log-normal about the usual sizes. Multiples of primes' roots spread the sets more evenly than chance would."""
    quantiles = np.outer(np.arange(1, _SETS + 1), np.sqrt([2, 3, 5, 7])) % 1
    scores = np.vectorize(NormalDist().inv_cdf)(quantiles)
    return np.asarray(np.array(list(_USUAL_SIZES.values())) * np.exp(scores))
