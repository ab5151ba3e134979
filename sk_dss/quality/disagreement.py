"""The range of a reading that another meter lastingly disagrees with. All figures here are product defaults."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sk_dss.metrics import Floats

TOLERANCE = 1.05
LASTING_DAYS = 7
OTHER_UNIT = 4.0
"""From this factor on, the other meter is in another unit or measures something else, and is no witness."""


def holding_both(reading: Floats, other: Floats) -> tuple[Floats, Floats]:
    """The range of each day's reading, where another meter lastingly disagrees with it.

    The meters disagree on a day if the median of their ratio, over the last seven days that have both, is more than 5 %
    from 1. Water that is stored for a day or two thus raises no doubt. The first six days with both readings take the
    median of the seventh; no other day's range depends on a later day.

    Parameters
    ----------
    reading, other : numpy.ndarray
        The daily readings of the two meters, in the same unit, with NaN for what is missing.

    Returns
    -------
    low, high : numpy.ndarray
        In that unit. Where the meters disagree, they are the two readings. On all other days both equal ``reading``.

    Notes
    -----
    A meter that differs by a factor of 4 or more is taken to be in another unit, and raises no doubt. The figures are
    product defaults.
    """
    both = np.flatnonzero((reading > 0) & (other > 0))
    second = reading.copy()
    if len(both) >= LASTING_DAYS:
        ratios = np.log(reading[both] / other[both])
        lasting = np.abs(np.sort(sliding_window_view(ratios, LASTING_DAYS))[:, LASTING_DAYS // 2])
        lasting = np.concatenate([np.full(LASTING_DAYS - 1, lasting[0]), lasting])
        apart = both[(lasting > np.log(TOLERANCE)) & (np.maximum(lasting, np.abs(ratios)) < np.log(OTHER_UNIT))]
        second[apart] = other[apart]
    return np.minimum(reading, second), np.maximum(reading, second)
