"""Totals with two kinds of doubt: their own, and that of a factor which all plants share."""

from dataclasses import dataclass

import numpy as np

from sk_dss.config.gases import Factor
from sk_dss.metrics import Floats

SHARED_ERROR = 0.3  # the correlation of two plants' errors, since they share the weather; product default


@dataclass(frozen=True)
class Amount:
    """A ``value`` for each of some periods; NaN where it cannot be worked out.

    ``doubt`` is half the width of the 90 % range that the plant's own records leave. It averages out between plants.
    ``below`` and ``above`` are how far a factor could move the value. Those add up between plants.
    """

    value: Floats
    doubt: Floats
    below: Floats
    above: Floats

    @classmethod
    def of(cls, value: Floats, doubt: Floats | float = 0.0) -> "Amount":
        """An amount that rests on no factor."""
        return cls(value, doubt + 0 * value, 0 * value, 0 * value)

    def scaled(self, by: Floats | float) -> "Amount":
        """Multiplied by an exact number that is not negative."""
        return Amount(self.value * by, self.doubt * by, self.below * by, self.above * by)

    def times(self, factor: Factor) -> "Amount":
        """Multiplied by a factor, whose range joins the shared doubt."""
        (low, high), scaled = factor.ends, self.scaled(factor.value)
        below = scaled.value - (self.value - self.below) * low
        above = (self.value + self.above) * high - scaled.value
        return Amount(scaled.value, scaled.doubt, below, above)

    def plus(self, other: "Amount") -> "Amount":
        """The sum with an amount from other records. Where one of the two is NaN, it is the other."""
        is_unknown = np.isnan(self.value) & np.isnan(other.value)
        value, doubt, below, above = (np.nan_to_num([vars(self)[name], vars(other)[name]]) for name in vars(self))
        sums = value.sum(axis=0), np.hypot(*doubt), below.sum(axis=0), above.sum(axis=0)
        return Amount(*(np.where(is_unknown, np.nan, each) for each in sums))

    def less(self, other: "Amount") -> "Amount":
        """What is left after another amount, and never under zero. Nothing is taken away where that one is NaN."""
        value, doubt, below, above = np.nan_to_num([other.value, other.doubt, other.below, other.above])
        left = np.maximum(self.value - value, 0)
        least, most = np.maximum(self.value - value - above, 0), np.maximum(self.value - value + below, 0)
        return Amount(left, np.hypot(self.doubt, doubt), self.below + left - least, self.above + most - left)


def joint_sd(sum_of_sds: Floats | float, sum_of_variances: Floats | float) -> Floats:
    """The standard error of a sum over plants, from the sums of their own errors and of their squares."""
    return np.asarray(np.sqrt(SHARED_ERROR * sum_of_sds**2 + (1 - SHARED_ERROR) * sum_of_variances))
