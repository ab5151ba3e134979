"""Screening one series for outliers, steps and runs. Nothing here knows what the values are."""

import numpy as np
from numpy.typing import NDArray

from sk_dss.metrics import Floats

Z_LIMIT = 3.0
MODIFIED_Z_LIMIT = 3.5


def median(values: Floats) -> float:
    """The median of a series; several times quicker than ``np.median`` on short ones.

    Parameters
    ----------
    values : numpy.ndarray
        At least one value, in any unit. NaN is not allowed.

    Returns
    -------
    float
        In the unit of the values.
    """
    ordered = np.sort(values)
    return float(ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2


def z_scores(values: Floats) -> Floats:
    """How many standard deviations each value lies from the mean.

    z = (x - mean) / sd, with the sample's standard deviation.

    Parameters
    ----------
    values : numpy.ndarray
        At least two values, in any unit. NaN is not allowed.

    Returns
    -------
    numpy.ndarray
        A score without unit for each value; 0 if all values are equal.

    Notes
    -----
    This is the usual definition. The limit that ``outliers`` puts on it is a product default.
    """
    deviations = values - values.mean()
    spread = np.sqrt(deviations @ deviations / (len(values) - 1))
    return deviations / spread if spread > 0 else np.zeros(len(values))


def modified_z_scores(values: Floats) -> Floats:
    """A Z-score that the outliers themselves hardly move.

    z = 0.6745 (x - median) / MAD, where MAD is the median absolute deviation.

    Parameters
    ----------
    values : numpy.ndarray
        In any unit. NaN is not allowed.

    Returns
    -------
    numpy.ndarray
        A score without unit for each value; 0 if the MAD is 0.

    Notes
    -----
    The factor 0.6745 is the MAD of a standard normal distribution. The limit that ``outliers`` puts on the score is a
    product default.
    """
    deviations = values - median(values)
    spread = median(np.abs(deviations))
    return 0.6745 * deviations / spread if spread > 0 else np.zeros(len(values))


def outliers(values: Floats) -> NDArray[np.bool_]:
    """The values whose Z-score passes 3 and whose modified Z-score passes 3.5.

    Either alone flags too much: the Z-score in a long and even record, the modified one in every wet week.

    Parameters
    ----------
    values : numpy.ndarray
        In any unit. NaN is not allowed.

    Returns
    -------
    numpy.ndarray of bool
        True for each outlier, high or low.

    Notes
    -----
    The limits are product defaults.
    """
    return (np.abs(z_scores(values)) > Z_LIMIT) & (np.abs(modified_z_scores(values)) > MODIFIED_Z_LIMIT)


def runs(flags: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where each unbroken run of True starts and stops.

    Parameters
    ----------
    flags : numpy.ndarray of bool
        The series to search.

    Returns
    -------
    starts, stops : numpy.ndarray of int
        For each run, its first index and the index after its last.
    """
    padded = np.concatenate([[False], flags, [False]])
    edges = np.flatnonzero(padded[1:] != padded[:-1])
    return edges[::2], edges[1::2]


def steps(values: Floats, window: int, least: float) -> list[tuple[int, float]]:
    """Abrupt and lasting changes in the level of a series.

    The medians before and after must differ by the factor ``least`` or more. Nine in ten values of either side must
    also lie nearer to their own median, in ratio, than to the other.

    Parameters
    ----------
    values : numpy.ndarray
        Positive values, in any unit.
    window : int
        The number of values that are compared on each side of a step.
    least : float
        The smallest factor that counts as a step, up or down; above 1.

    Returns
    -------
    list of (int, float)
        For each step, in order, the index of the first new value and the ratio of new to old.

    Notes
    -----
    The method is a product default.
    """
    if len(values) < 2 * window or values.max() < least * values.min():
        return []
    logs = np.log(values)
    sums = np.concatenate([[0], np.cumsum(logs)])
    change = np.abs(sums[2 * window :] - 2 * sums[window:-window] + sums[: -2 * window]) / window
    found = []
    while change[peak := int(change.argmax())] >= 0.8 * np.log(least):
        change[max(peak - window, 0) : peak + window] = 0
        before, after = logs[peak : peak + window], logs[peak + window : peak + 2 * window]
        old, new = median(before), median(after)
        middle, sign = (old + new) / 2, np.sign(new - old)
        apart = min(np.mean(sign * (middle - before) > 0), np.mean(sign * (after - middle) > 0))
        if abs(new - old) >= np.log(least) and apart >= 0.9:
            found.append((peak + window, float(np.exp(new - old))))
    return sorted(found)
