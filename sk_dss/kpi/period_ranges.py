"""The 90 % range of a period's KPI: the errors of estimates, of missing days and of meters, joined."""

from collections.abc import Collection, Iterator

import numpy as np

from sk_dss.kpi.indicators import central
from sk_dss.kpi.missing_days import KnownDays
from sk_dss.kpi.scheme import Indicator, Scheme
from sk_dss.metrics import Floats
from sk_dss.records import Columns

# A day's standard deviation over the mean, where the records cannot show it. Product defaults.
USUAL_LAB_SCATTER, USUAL_METER_SCATTER = 0.3, 0.15

_NUDGE = 1e-6
_LARGEST_LOG_HALF_WIDTH = 7.0  # a factor of 1,000, which says that nothing is known


def missing_days_half_widths(
    indicators: Collection[Indicator], inputs: Columns, billed: Columns, known: KnownDays, scheme: Scheme
) -> Floats:
    """Half the width of the range that its missing days give each KPI in each period, in the KPI's unit.

    ``inputs`` are the values on the ``known`` days. A day's deviation is the sum over a KPI's inputs of
    slope x (value - mean), the slope being the formula's at the means. For energy over load that is
    (energy - KPI x load) / mean load, the usual residual of a ratio estimator. A single day shows no scatter, and nor
    do the days marked in ``billed``, which share a bill. The usual scatter stands in for theirs.
    """
    means = {name: known.mean(values) for name, values in inputs.items()}
    apart = {name: values - means[name][known.period] for name, values in inputs.items()}
    unseen = {name: _unseen_variance(name, mean, billed, known, scheme) for name, mean in means.items()}
    deviations = np.zeros((len(indicators), len(known.period)))
    unseen_variance = np.zeros((len(indicators), len(known.count)))
    for row, indicator in enumerate(indicators):
        for name, slope in _slopes(indicator, means, scheme):
            deviations[row] += slope[known.period] * apart[name]
            unseen_variance[row] += slope**2 * unseen[name]
    return known.half_widths(deviations, unseen_variance)


def _unseen_variance(name: str, mean: Floats, billed: Columns, known: KnownDays, scheme: Scheme) -> Floats:
    """The part of a day's variance in an input that each period's known days cannot show."""
    share = np.maximum(known.count == 1, known.mean(billed[name]) if name in billed else 0)
    from_lab = name in scheme.pollutants or name.endswith(("_load_kg_d", "_mg_l"))
    return np.asarray(share * (mean * (USUAL_LAB_SCATTER if from_lab else USUAL_METER_SCATTER)) ** 2)


def _slopes(indicator: Indicator, means: Columns, scheme: Scheme) -> Iterator[tuple[str, Floats]]:
    """The formula's slope in each of its daily inputs, at their means; 0 where it has none."""
    at_means = central(indicator, means, scheme)
    for name in dict.fromkeys(name for name in indicator.inputs.values() if name in means):
        step = _NUDGE * np.where(means[name] == 0, 1, np.abs(means[name]))
        slope = (central(indicator, means | {name: means[name] + step}, scheme) - at_means) / step
        yield name, np.where(np.isnan(slope), 0, slope)


def joined(
    value: Floats, estimated: Floats, half_width: Floats, by_meters: Floats, never_negative: np.ndarray
) -> Floats:
    """The low and the high end of each range. Those two are the first axis, as in ``estimated`` and ``by_meters``.

    distance to an end = root(that of the ``estimated`` range² + ``half_width``²) + that of the furthest other meter

    The first two errors are independent. The meters' doubt is added whole, so that the range holds by either meter.
    Where a KPI is ``never_negative``, the distances are between logarithms. A NaN value gives NaN.
    """
    sign = np.multiply.outer([-1, 1], np.ones_like(value))
    plain = by_meters + sign * np.hypot(estimated - value, half_width)
    in_logs = never_negative & (value > 0) & (estimated[0] > 0)
    scale = np.where(in_logs, value, np.nan)
    log_half_width = np.hypot(np.log(estimated / scale), np.minimum(half_width / scale, _LARGEST_LOG_HALF_WIDTH))
    ends = np.where(in_logs, by_meters * np.exp(sign * log_half_width), plain)
    return np.asarray(np.where(never_negative, np.maximum(ends, 0), ends))
