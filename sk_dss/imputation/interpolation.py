"""Straight lines between known values, with NumPy alone."""

import numpy as np

from sk_dss.metrics import Floats
from sk_dss.screening import runs


def interpolate(values: Floats, times: Floats | None = None) -> Floats:
    """Fill each column's gaps on the line between the known values on either side.

    ``values`` is (n,) or (n, k) with NaN for a gap, and ``times`` rises (row numbers by default). A gap at either end
    takes the nearest known value, and a column with none stays empty.
    """
    filled = np.array(values, dtype=np.float64)
    times = np.arange(len(filled), dtype=np.float64) if times is None else times
    for column in np.atleast_2d(filled.T):
        gaps = np.isnan(column)
        if gaps.any() and not gaps.all():
            column[gaps] = np.interp(times[gaps], times[~gaps], column[~gaps])
    return filled


def fill_short_gaps(values: Floats, longest: int) -> Floats:
    """A copy of ``values`` in which short gaps are filled on the straight line between their neighbours.

    ``values`` is (n,) or (n, k) in any unit, with evenly spaced rows and NaN for a gap. A gap of more than ``longest``
    rows stays NaN as a whole, and so does one at either end. Those two limits are product defaults.

    >>> fill_short_gaps(np.array([1, np.nan, 3, np.nan]), longest=1).tolist()
    [1.0, 2.0, 3.0, nan]
    """
    if not np.isnan(values).any():
        return np.array(values, dtype=np.float64)
    filled = interpolate(values)
    for column, gaps in zip(np.atleast_2d(filled.T), np.atleast_2d(np.isnan(values).T), strict=True):
        starts, stops = runs(gaps)
        left_open = (stops - starts > longest) | (starts == 0) | (stops == len(gaps))
        column[np.flatnonzero(gaps)[np.repeat(left_open, stops - starts)]] = np.nan
    return filled
