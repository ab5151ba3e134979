"""The range of a reading that another meter lastingly disagrees with. All figures here are product defaults."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sk_dss.metrics import Floats

TOLERANCE = 1.05
LASTING_DAYS = 7
OTHER_UNIT = 4.0
"""From this factor on, the other meter is in another unit or measures something else, and is no witness."""


def holding_both(reading: Floats, other: Floats) -> tuple[Floats, Floats]:
    """The low and the high end of each day's range, in the unit of both meters.

    The meters disagree on a day if the median of their ratio, over the last seven days that have both, is more than
    5 % from 1. The range then runs from one reading to the other. On all other days both ends equal ``reading``.
    Water that is stored for a day or two raises no doubt, and no day's range depends on a later day.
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
