"""Scores of estimates against observed values.

Each takes equally long arrays in one unit, ``observed`` first. They must have no gaps: one NaN makes the score NaN,
except where a function says otherwise. A score that would divide by zero is NaN too.

The sources are the studies that the manual's page on gap filling lists: the one of activated sludge, and the one of the
drinking-water index IRCA.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

Z90 = 1.6448536269514722  # a 90 % range is this many standard deviations to either side


def significant(value: float, digits: int) -> float:
    """A value rounded to so many significant digits."""
    return float(f"{value:.{digits}g}")


def _ratio(numerator: float, denominator: float) -> float:
    return float(numerator / denominator) if denominator else float("nan")


def mae(observed: Floats, estimated: Floats) -> float:
    """Mean absolute error, mean(|estimated - observed|), in the values' own unit; NaN if any value is.

    Source: the activated-sludge study, which calls it AAE.
    """
    return float(np.abs(estimated - observed).mean())


def relative_mae(observed: Floats, estimated: Floats) -> float:
    """sum(|estimated - observed|) / sum(|observed|), without unit; NaN if any value is, or if all observed are 0.

    The SK-DSS thesis limits an error to 0.2 and gives no unit. Reading that as this score is a product default.
    """
    return _ratio(mae(observed, estimated), np.abs(observed).mean())


def mse(observed: Floats, estimated: Floats) -> float:
    """Mean squared error, mean((estimated - observed)^2), in the square of the values' unit; NaN if any value is.

    Source: the activated-sludge study.
    """
    return float(np.square(estimated - observed).mean())


def rmse(observed: Floats, estimated: Floats) -> float:
    """Root of the mean squared error of ``estimated`` against ``observed``, in their unit; NaN if any value is.

    Source: the activated-sludge study.
    """
    return float(np.sqrt(mse(observed, estimated)))


def cv_rmse(observed: Floats, estimated: Floats) -> float:
    """The RMSE of ``estimated`` over the mean of ``observed``, without unit. A product default.

    It is NaN if any value is, or if that mean is 0.
    """
    return _ratio(rmse(observed, estimated), observed.mean())


def nse(observed: Floats, estimated: Floats) -> float:
    """Nash-Sutcliffe efficiency, 1 - MSE / variance of ``observed``, without unit: 1 is perfect, and the mean scores 0.

    It is NaN if any value is, or if ``observed`` is constant. Source: the IRCA study. It is also called R2.
    """
    return 1 - _ratio(mse(observed, estimated), observed.var())


def bias(observed: Floats, estimated: Floats) -> float:
    """sum(estimated - observed) / sum(observed), without unit; positive when the estimates are too high.

    It is NaN if any value is, or if the observed sum is 0. A product default; ``pbias`` is the published form.
    """
    return _ratio((estimated - observed).sum(), observed.sum())


def coverage(observed: Floats, low: Floats, high: Floats) -> float:
    """The share, from 0 to 1, of ``observed`` values that lie from ``low`` to ``high``, both included.

    A NaN in any of the three counts as outside. A product default.
    """
    return float(((low <= observed) & (observed <= high)).mean())


def skill(observed: Floats, estimated: Floats, baseline: Floats) -> float:
    """1 - MAE of ``estimated`` / MAE of ``baseline``: the share of the baseline's error that the estimates remove.

    It is negative when they are worse, and NaN if any value is, or if the baseline is perfect. A product default.
    """
    return 1 - _ratio(mae(observed, estimated), mae(observed, baseline))


def raae(observed: Floats, estimated: Floats) -> float:
    """Relative average absolute error: the MAE of ``estimated`` over the range of ``observed``, without unit.

    It is NaN if any value is, or if ``observed`` is constant. Source: the activated-sludge study.
    """
    return _ratio(mae(observed, estimated), np.ptp(observed))


def pbias(observed: Floats, estimated: Floats) -> float:
    """Percent bias, 100 x sum(observed - estimated) / sum(observed); positive when the estimates are too low.

    It is NaN if any value is, or if the observed sum is 0. Source: the IRCA study.
    """
    return -100 * bias(observed, estimated)


def kge_skill(observed: Floats, estimated: Floats) -> float:
    """Kling-Gupta skill score, KGEss = 1 - sqrt(((r - 1)^2 + (A - 1)^2 + (B - 1)^2) / 2).

    r is the correlation, A the ratio of the coefficients of variation and B that of the means, estimated over observed.
    A constant estimate has r = 0, so the observed mean scores 0; a perfect estimate scores 1.

    The score has no unit. It is NaN if any value is, if ``observed`` is constant, or if a mean is 0. Source: the IRCA
    study.
    """
    covariance = ((observed - observed.mean()) * (estimated - estimated.mean())).mean()
    correlation = _ratio(covariance, observed.std() * estimated.std()) if np.ptp(estimated) else 0.0
    means = _ratio(estimated.mean(), observed.mean())
    variations = _ratio(_ratio(estimated.std(), observed.std()), means)
    return float(1 - np.sqrt(np.square([correlation - 1, variations - 1, means - 1]).sum() / 2))
