"""Daily loads between laboratory samples, for the substances that have no stored model.

Every figure here is a product default.
"""

import numpy as np

from sk_dss.accounts.quantities import sums_around
from sk_dss.metrics import Floats

FEWEST_SAMPLES = 4
REACH_DAYS = 183  # a sample tells nothing of days further away
MEMORY_DAYS = 30  # after so many days, a sample's weight has fallen to 1/e
USUAL_SPREAD = 0.25  # of the log concentration; it steadies the spread of a few samples

# The power of the flow with which a concentration usually changes, and the doubt in that. Rain dilutes the influent.
USUAL_DILUTION = {"in": -0.7, "out": 0.0}
DILUTION_SD = 0.3


def load_between_samples(flow_m3: Floats, sampled_mg_l: Floats, side: str) -> tuple[Floats, Floats]:
    """Each day's load, from the day's flow and the samples nearby.

    load = level x flow ^ (1 + b)

    b comes from a regression of the samples' log concentration on the log flow. The level is a weighted mean of what
    the samples within half a year show, with most weight on the nearest. A sampled day keeps its measured load.

    Parameters
    ----------
    flow_m3 : numpy.ndarray
        The inflow on consecutive days.
    sampled_mg_l : numpy.ndarray
        The concentration, with NaN on the days with no sample.
    side : {"in", "out"}
        The influent or the effluent.

    Returns
    -------
    load : numpy.ndarray
        In kg a day. It is NaN with no flow, and with under four samples within half a year on either side.
    sd : numpy.ndarray
        Its standard deviation, which is 0 on a sampled day.
    """
    flow = np.where(flow_m3 > 0, flow_m3, np.nan)
    measured = flow * sampled_mg_l / 1000
    is_sampled, is_positive = ~np.isnan(measured), measured > 0
    log_flow, log_mg_l = np.log(flow), np.log(np.where(is_positive, sampled_mg_l, np.nan))

    x, y = log_flow, log_mg_l
    terms = np.where(is_positive, [np.ones(len(flow)), x, y, x * x, x * y, y * y], 0)
    count, *totals = sums_around(terms, REACH_DAYS)
    mean_x, mean_y, mean_xx, mean_xy, mean_yy = np.array(totals) / np.maximum(count, 1)
    sxx, sxy, syy = count * [mean_xx - mean_x**2, mean_xy - mean_x * mean_y, mean_yy - mean_y**2]
    prior = (USUAL_SPREAD / DILUTION_SD) ** 2
    power = (sxy + prior * USUAL_DILUTION[side]) / (sxx + prior)
    spread = np.sqrt((syy - 2 * power * sxy + power**2 * sxx + 3 * USUAL_SPREAD**2) / (count + 2))

    estimated, days = np.full(len(flow), np.nan), np.flatnonzero(~np.isnan(flow) & ~is_sampled)
    estimated[days] = _by_samples_nearby(days, power[days], measured, log_flow)
    return np.where(is_sampled, measured, estimated), np.where(is_sampled, 0, estimated * spread)


def _by_samples_nearby(days: np.ndarray, power: Floats, measured: Floats, log_flow: Floats) -> Floats:
    """The load of some days, as a ratio of totals, which has no bias from logarithms.

    Each sample is moved to the day's own flow by that day's ``power``.
    """
    samples = np.flatnonzero(~np.isnan(measured))
    first = np.searchsorted(samples, days - REACH_DAYS)
    count = np.searchsorted(samples, days + REACH_DAYS, "right") - first
    place = np.arange(count.max(initial=0))
    near = samples.take(first[:, None] + place, mode="clip")
    weights = np.exp(np.abs(near - days[:, None]) / -MEMORY_DAYS) * (place < count[:, None])
    like_today = np.vecdot(weights, np.exp((1 + power[:, None]) * (log_flow[near] - log_flow[days, None])))
    return np.asarray(np.vecdot(weights, measured[near]) / np.where(count >= FEWEST_SAMPLES, like_today, np.nan))
