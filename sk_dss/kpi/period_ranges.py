"""The 90 % range of a period's KPI: the errors of estimates, of missing days and of meters, joined."""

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


def missing_days_half_width(
    indicator: Indicator, inputs: Columns, billed: Columns, known: KnownDays, scheme: Scheme
) -> Floats:
    """Half the width of the range that its missing days give each period's KPI, in the KPI's unit.

    ``inputs`` are the values on the ``known`` days. A day's deviation is the sum over the inputs of
    slope x (value - mean), the slope being the formula's at the means. For energy over load that is
    (energy - KPI x load) / mean load, the usual residual of a ratio estimator. A single day shows no scatter, and nor
    do the days marked in ``billed``, which share a bill. The usual scatter stands in for theirs.
    """
    means = np.array([known.mean(values) for values in inputs.values()])
    steps = _NUDGE * np.where(means == 0, 1, np.abs(means))
    # For each input, a row with all inputs at their means, and then a row for each one nudged in turn.
    nudged = means[:, None] + np.eye(len(means), len(means) + 1, 1)[:, :, None] * steps[:, None]
    results = central(indicator, dict(zip(inputs, nudged, strict=True)), scheme)
    slopes = np.nan_to_num((results[1:] - results[0]) / steps)
    deviations, unseen_variance = np.zeros(len(known.period)), np.zeros(len(known.count))
    for (name, values), mean, slope in zip(inputs.items(), means, slopes, strict=True):
        deviations += slope[known.period] * (values - mean[known.period])
        unseen_share = np.maximum(known.count == 1, known.mean(billed[name]) if name in billed else 0)
        from_lab = name in scheme.pollutants or name.endswith(("_load_kg_d", "_mg_l"))
        unseen_variance += unseen_share * (slope * mean * (USUAL_LAB_SCATTER if from_lab else USUAL_METER_SCATTER)) ** 2
    return known.half_width(deviations, unseen_variance)


def joined(
    value: Floats, estimated: Floats, half_width: Floats, by_other_meters: list[Floats], never_negative: np.ndarray
) -> Floats:
    """The low and the high end of each period's range, shaped (2, periods).

    distance to an end = root(that of the ``estimated`` range² + ``half_width``²) + that of the furthest other meter

    The first two errors are independent. The meters' doubt is added whole, so that the range holds by either meter.
    Where a KPI is ``never_negative``, the distances are between logarithms. A NaN value gives NaN.
    """
    by_meters = np.array([np.fmin.reduce([value, *by_other_meters]), np.fmax.reduce([value, *by_other_meters])])
    sign = np.array([[-1], [1]])
    plain = by_meters + sign * np.hypot(estimated - value, half_width)
    in_logs = never_negative & (value > 0) & (estimated[0] > 0)
    scale = np.where(in_logs, value, np.nan)
    log_half_width = np.hypot(np.log(estimated / scale), np.minimum(half_width / scale, _LARGEST_LOG_HALF_WIDTH))
    ends = np.where(in_logs, by_meters * np.exp(sign * log_half_width), plain)
    return np.asarray(np.where(never_negative, np.maximum(ends, 0), ends))
