"""How a plant's own errors set its ranges: their usual size, their size of late, and its spills.

Every error here is that of a sample's log concentration when its own day is left out. Every figure is a product
default.
"""

from typing import NamedTuple

import numpy as np

from sk_dss.estimation.history import Ints
from sk_dss.metrics import Z90, Floats

CALIBRATION_SAMPLES = 20  # with this many, a plant's own errors count as much as the normal distribution
SPILL = 3.5  # standard deviations, above which a sample is taken as a spill
NEARBY_DAYS = 120  # an error this far away counts 1/e as much as one of the day itself
NEARBY_SAMPLES = 5  # with this many days' errors nearby, they count as much as the plant's usual error
LARGEST_MISS = 3.0  # standard deviations; a larger error says no more about its neighbours


class Calibration(NamedTuple):
    """For one pollutant: what is added to the log of an ordinary day, and the factor on its standard deviation.

    Spills multiply the mean by ``spill_factor``, and add ``spill_variance`` times the squared mean to its variance.
    """

    correction: float
    widening: float
    spill_factor: float
    spill_variance: float


def calibrate(error: Floats, sd: Floats) -> Calibration:
    """From the samples' errors and their expected standard deviations.

    correction = log(mean(exp(error))), with spills capped; widening = 90 % quantile of |error - middle| / sd / 1.645.
    With few samples both are drawn to what normal errors would give. What the cap takes from the mean and from the
    variance is returned apart, since it comes on few days. The largest spill counts only as much as the next largest
    error: one may be an accident or a slip of the pen, but two are a habit.
    """
    trust = len(error) / (len(error) + CALIBRATION_SAMPLES)
    ordinary = np.exp(np.minimum(error, SPILL * sd))
    correction = trust * np.log(ordinary.mean()) + (1 - trust) * np.median(sd) ** 2 / 2
    middle = correction - sd**2 / 2  # of the range, which the correction moves
    width = np.quantile(np.abs(error - middle) / sd, 0.9, method="weibull") / Z90
    widening = trust * min(width, 2) + (1 - trust)
    next_largest = np.sort(error)[-2:][0]
    every = np.maximum(ordinary, np.exp(np.minimum(error, next_largest)))
    spill_variance = max(every.var() - ordinary.var(), 0) / every.mean() ** 2
    return Calibration(correction, widening, every.mean() / ordinary.mean(), spill_variance)


def miss(error: Floats, variance: Floats) -> Floats:
    """The size of each error in standard deviations, capped so that one spill does not widen a whole season."""
    return np.minimum(np.abs(error) / np.sqrt(variance), LARGEST_MISS)


def nearby_scale(day: Ints, sample_day: Ints, misses: Floats, counted: np.ndarray | bool = True) -> Floats:
    """How large the errors around each day are, as a factor on the plant's usual ones.

    scale = (sum(weight x miss) + 5) / (sum(weight) + 5), with weight = exp(-distance in days / 120)

    ``misses`` are the samples', over their usual size. A day's two samples share its weight. ``counted``, shaped
    (days, samples), can leave some out. With no sample nearby the scale is 1.
    """
    on_same_day = np.searchsorted(sample_day, sample_day, "right") - np.searchsorted(sample_day, sample_day)
    weights = np.exp(np.abs(day[:, None] - sample_day) / -NEARBY_DAYS) * (counted / on_same_day)
    total = np.vecdot(weights, misses)  # the last bits of a matrix product would vary with the number of days
    return np.asarray((total + NEARBY_SAMPLES) / (weights.sum(axis=1) + NEARBY_SAMPLES))
