"""How samples covary in time, and the regression and kriging that rest on it.

What the predictors leave unexplained is a sum of Gaussian processes: the day's noise, swings that fade over days,
weeks and a year, and a weekly pattern that changes slowly. Each has a part that COD and BOD share, through which they
inform each other, and a part of their own.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from sk_dss.estimation.history import Ints
from sk_dss.metrics import Floats

# Product defaults. The processes, in order: noise, the three swings, and the weekly pattern.
SWING_DAYS = (2, 20, 400)
WEEKLY_PATTERN_DAYS = 200
EXPECTED_SHARES = (0.44, 0.29, 0.11, 0.1, 0.06)  # of the unexplained variance
EXPECTED_IN_COMMON = (0.45, 0.75, 0.75, 0.6, 0.75)  # of each process, between COD and BOD
EXPECTED_TOTAL = 0.8  # of the variance of the log concentration
PRIOR_SAMPLES = 6  # how many samples' worth of evidence those expectations count as
SURPRISE = 2.5  # standard deviations, beyond which a sample is trusted less

LONGEST_LAG = 1100  # days; samples further apart are taken as this far apart
RUN_SAMPLES = 64
ITERATIONS = 3  # more make the estimates no better


@dataclass(frozen=True)
class Cells:
    """Pairs of a day and a pollutant's position, in order of day."""

    day: Ints
    pollutant: Ints

    def __getitem__(self, part: slice) -> "Cells":
        return Cells(self.day[part], self.pollutant[part])

    def pairs(self, other: "Cells") -> Ints:
        """Where each pair's covariance is in a ``covariance_table``, shaped (own cells, the other's)."""
        lag = np.minimum(np.abs(self.day[:, None] - other.day), LONGEST_LAG)
        return np.asarray(2 * lag + (self.pollutant[:, None] == other.pollutant))


@dataclass(frozen=True, eq=False)
class Regression:
    """Coefficients with their posterior covariance, and the variance of each process."""

    coefficients: Floats
    uncertainty: Floats
    variances: Floats


@cache
def _processes() -> Floats:
    """Correlations of the shared processes, then the own ones; at each lag, between pollutants and within one."""
    lag = np.arange(LONGEST_LAG + 1).repeat(2)
    swings = [np.exp(-lag / days) for days in SWING_DAYS]
    shared = np.array([lag == 0, *swings, (lag % 7 == 0) * np.exp(-lag / WEEKLY_PATTERN_DAYS)])
    return np.vstack([shared, shared * (np.arange(len(lag)) % 2)])


def covariance_table(variances: Floats) -> Floats:
    """Every covariance that two cells can have, to be indexed by ``Cells.pairs``."""
    return variances @ _processes()


def runs_of(count: int) -> list[slice]:
    """So many samples, in runs of about equal length and at most ``RUN_SAMPLES``."""
    return [slice(run[0], run[-1] + 1) for run in np.array_split(np.arange(count), -(-count // RUN_SAMPLES))]


def regress(
    cells: Cells, values: Floats, design: Floats, prior_mean: Floats, prior_covariance: Floats
) -> tuple[Regression, Floats, Floats]:
    """Bayesian generalised least squares, in turn with the processes' variances and the outliers' weights.

    Runs of consecutive samples are taken as independent of each other, so time grows in step with their number.
    Also returns each sample's error when it is predicted from other days, and that error's variance.
    """
    count, common = len(values), np.array(EXPECTED_IN_COMMON)
    runs = runs_of(count)
    pairs = [cells[run].pairs(cells[run]) for run in runs]
    shares = (np.array([common, 1 - common]) * EXPECTED_SHARES).ravel()
    variances, extra = EXPECTED_TOTAL * shares, np.zeros(count)
    centred, prior_precision = values - design @ prior_mean, np.linalg.inv(prior_covariance)
    for _ in range(ITERATIONS):
        table = covariance_table(variances)
        precisions = [
            np.linalg.inv(table.take(pair) + np.diag(extra[run])) for run, pair in zip(runs, pairs, strict=True)
        ]
        weighted = np.vstack([precision @ design[run] for run, precision in zip(runs, precisions, strict=True)])
        uncertainty = np.linalg.inv(prior_precision + design.T @ weighted)
        shift = uncertainty @ (weighted.T @ centred)
        residual = centred - design @ shift
        seen, expected = np.zeros((2, len(table)))
        error, variance = np.empty((2, count))
        for run, pair, precision in zip(runs, pairs, precisions, strict=True):
            pull = precision @ residual[run]
            projection = precision - weighted[run] @ uncertainty @ weighted[run].T
            seen += np.bincount(pair.ravel(), np.outer(pull, pull).ravel(), len(table))
            expected += np.bincount(pair.ravel(), projection.ravel(), len(table))
            error[run], variance[run] = _without_own_day(projection, pull, cells.day[run])
        variance -= extra
        extra = _outlier_variance(error, variance)
        variances = _updated(variances, _processes() @ seen, _processes() @ expected, shares)
    return Regression(prior_mean + shift, uncertainty, variances), error, variance


def kriging_weights(among: Floats, between: Floats, day: Ints, residuals: Floats) -> tuple[Floats, Floats, Floats]:
    """Each sample's weight in each wanted cell, from the covariances ``among`` samples and ``between`` cells and them.

    A sample that its neighbours contradict, such as a spill, weighs less. Also returns each sample's error when it
    is predicted from the other days, and that error's variance.
    """
    precision = np.asarray(np.linalg.inv(among), np.float64)
    error, variance = _without_own_day(precision, precision @ residuals, day)
    extra = _outlier_variance(error, variance)
    if (odd := np.flatnonzero(extra)).size:  # Woodbury's identity saves a second inversion
        rows = precision[odd]
        precision -= rows.T @ np.linalg.solve(rows[:, odd] + np.diag(1 / extra[odd]), rows)
    return np.asarray(between @ precision), error, variance


def from_other_days(among: Floats, day: Ints, residuals: Floats) -> tuple[Floats, Floats]:
    """Each sample's error and its variance, given the samples of all other days."""
    precision = np.asarray(np.linalg.inv(among), np.float64)
    return _without_own_day(precision, precision @ residuals, day)


def from_earlier_days(among: Floats, day: Ints, residuals: Floats) -> tuple[Floats, Floats]:
    """Each sample's expected value and variance, given only the samples of earlier days."""
    earlier = day[:, None] > day

    def given_earlier(covariance: Floats) -> tuple[Floats, Floats]:
        factor = np.linalg.cholesky(covariance)
        return (factor * earlier) @ np.linalg.solve(factor, residuals), (factor**2 * ~earlier).sum(axis=1)

    expected, variance = given_earlier(among)
    extra = _outlier_variance(residuals - expected, variance)
    expected, variance = given_earlier(among + np.diag(extra))
    return expected, variance - extra


def _without_own_day(precision: Floats, pull: Floats, day: Ints) -> tuple[Floats, Floats]:
    """Each sample's error and its variance, given the other days; ``pull`` is the precision times the residuals.

    The day's other pollutant is left out too: it shares the day's luck, and would vouch for a spill.
    """
    first = np.flatnonzero(day[:-1] == day[1:])
    own, partner = np.concatenate([first, first + 1]), np.concatenate([first + 1, first])
    link = precision[own, partner] / precision[partner, partner]
    pull, certainty = pull.copy(), precision.diagonal().copy()
    pull[own] -= link * pull[partner]
    certainty[own] -= link * precision[own, partner]
    return pull / certainty, 1 / certainty


def _outlier_variance(error: Floats, variance: Floats) -> Floats:
    """The noise to add to each sample so that none is more of a ``SURPRISE`` than is usual."""
    return np.maximum((error / SURPRISE) ** 2 - variance, 0)


def _updated(variances: Floats, seen: Floats, expected: Floats, shares: Floats) -> Floats:
    """A fixed-point step towards the restricted likelihood's peak, drawing each variance to its share of the total."""
    squares, freedom = variances**2 * seen, variances * expected
    total = ((squares / shares).sum() + PRIOR_SAMPLES * EXPECTED_TOTAL) / (freedom.sum() + PRIOR_SAMPLES)
    return np.asarray((squares + PRIOR_SAMPLES * total * shares) / (freedom + PRIOR_SAMPLES))
