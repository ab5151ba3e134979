"""Several readings a day, summed up in every way that a mapping might ask for."""

import numpy as np
from numpy.typing import NDArray

from sk_dss.intake.history import counters
from sk_dss.intake.tables.cells import Floats, Mask
from sk_dss.intake.tables.dates import DAY

LEAST_COVERAGE = 0.8
"""A day's total needs readings for this share of the day; it is then scaled up to the whole."""

USUAL_OF = 25
"""A logger's interval around a reading is the median of so many."""

_DAILY_S = 20 * 3600
_HOLD_S = 3600

Days = NDArray[np.int64]


def summaries(seconds: Floats, days: Days, values: Floats, midnights: Floats, ends: bool) -> dict[str, Floats]:
    """The layers of ``Block`` for one column's readings, which are in order of time.

    ``days`` has each reading's day, counted from the first of ``midnights``. With ``ends``, a reading's time closes the
    interval that it stands for.
    """
    length = np.diff(midnights)

    def total(weights: Floats | Mask | None = None, of: Days = days) -> Floats:
        return np.bincount(of, weights, len(length)).astype(float)

    def ratio(above: Floats, below: Floats) -> Floats:
        return above / np.where(below > 0, below, np.nan)

    def whole_day(amount: Floats, logged: Floats) -> Floats:
        return np.where(logged >= LEAST_COVERAGE * length, amount * np.maximum(ratio(length, logged), 1), np.nan)

    number = total()
    if number.max() == 1:
        return {"mean": ratio(total(values), number)}
    between = np.diff(seconds)
    usual = _usual_interval(between)
    # A reading stands for the time to the next one, or from the last one if stamps end their intervals.
    edge = (0, usual[0]) if ends else (len(between), usual[-1])
    gap, step = np.insert(between, *edge), np.insert(usual, *edge)
    sub_daily = total(step < _DAILY_S) > 0
    held = np.where(gap <= np.maximum(1.5 * step, _HOLD_S), gap, step)
    mean = np.where(number > 3, ratio(total(values * held), total(held)), ratio(total(values), number))
    covered = np.minimum(total(held) / length, 1)
    layers = {
        "covered": covered,
        "integral": mean * length / DAY,
        "total": whole_day(total(values), total(np.where(gap <= 1.5 * step, gap, step))),
    }
    if counters.mostly_rises(values):
        keep = counters.sound(values)
        added, taken, on = counters.increases(values[keep]), np.diff(seconds[keep]), days[keep]
        good = ~np.isnan(added) & ((taken <= 1.5 * step[keep][1:]) | (on[1:] == on[:-1]))
        on = (on[1:] if ends else on[:-1])[good]
        layers["rise"] = whole_day(total(added[good], on), total(taken[good], on))
        layers["rising"] = ratio(total(np.diff(values) > 0, days[1:]), number)
    if seconds[-1] + step[-1] * (0.5 if ends else 1.5) <= midnights[days[-1] + 1]:
        # The record stops before this day does, so the rest is still to come and is not made up for.
        covered[days[-1]] = min(covered[days[-1]], LEAST_COVERAGE / 2)
        if "rise" in layers:
            layers["rise"][days[-1]] = np.nan
    return {"mean": mean} | {name: np.where(sub_daily, layer, np.nan) for name, layer in layers.items()}


def _usual_interval(between: Floats) -> Floats:
    """The logger's interval around each reading; it may change in the course of a record."""
    if between.min() == between.max():
        return between
    from scipy.ndimage import median_filter

    return np.asarray(median_filter(between, size=min(USUAL_OF, len(between) // 2 * 2 - 1), mode="mirror"))
