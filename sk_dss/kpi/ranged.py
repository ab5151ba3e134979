"""A value with its range."""

from typing import NamedTuple, Self

import numpy as np

from sk_dss.kpi.inputs import ENDS
from sk_dss.metrics import Z90
from sk_dss.records import Columns


class Ranged(NamedTuple):
    """A value and the ends of its 90 % range."""

    value: float
    low: float
    high: float

    @classmethod
    def first_of(cls, columns: Columns, name: str) -> Self:
        """From the first row of a column, and of its ends if it has any."""
        return cls(*(float(columns.get(name + end, columns[name])[0]) for end in ENDS))

    @classmethod
    def of(cls, result: object, name: str) -> Self | None:
        """From an attribute and those of its ends; None if it is."""
        return None if getattr(result, name, None) is None else cls(*(getattr(result, name + end) for end in ENDS))

    @classmethod
    def normal(cls, value: float, sd: float) -> Self:
        """With a normal error of this standard deviation."""
        return cls(float(value), float(value - Z90 * sd), float(value + Z90 * sd))

    @classmethod
    def within_factor(cls, value: float, factor: float) -> Self:
        """From the value over the factor to the value times the factor."""
        return cls(float(value), *sorted([float(value / factor), float(value * factor)]))

    @classmethod
    def between(cls, low: float, high: float) -> Self:
        """With the geometric mean of two positive ends for its value."""
        return cls(float(np.sqrt(low * high)), low, high)

    def times(self, factor: float) -> Self:
        """Multiplied by an exact number."""
        return type(self)(self.value * factor, *sorted([self.low * factor, self.high * factor]))

    def times_uncertain(self, factor: "Ranged") -> Self:
        """Multiplied by a positive number whose error is independent. This value must not be negative."""
        if self.low <= 0 or factor.low <= 0:
            return type(self)(self.value * factor.value, self.low * factor.low, self.high * factor.high)
        value = self.value * factor.value
        below = np.hypot(np.log(self.value / self.low), np.log(factor.value / factor.low))
        above = np.hypot(np.log(self.high / self.value), np.log(factor.high / factor.value))
        return type(self)(value, float(value * np.exp(-below)), float(value * np.exp(above)))

    def plus(self, other: "Ranged") -> Self:
        """The sum with a value whose error is independent."""
        value = self.value + other.value
        below = np.hypot(self.value - self.low, other.value - other.low)
        above = np.hypot(self.high - self.value, other.high - other.value)
        return type(self)(value, float(value - below), float(value + above))

    def less(self, other: "Ranged") -> Self:
        """The difference from a value whose error is independent."""
        return self.plus(other.times(-1))

    def at_least(self, floor: float) -> Self:
        """With nothing below the floor."""
        return type(self)(*(max(each, floor) for each in self))


def with_ends(*names: str) -> list[str]:
    """The columns of some values and their ranges: ``pe``, ``pe_low`` and ``pe_high`` for "pe"."""
    return [name + end for name in names for end in ENDS]


def as_cells(**figures: Ranged | None) -> dict[str, float]:
    """Some figures under their ``with_ends``. NaN stands for what is unknown, and for an end that is infinite."""
    values = [value for ranged in figures.values() for value in ranged or [np.nan] * len(ENDS)]
    finite = [value if np.isfinite(value) else np.nan for value in values]
    return dict(zip(with_ends(*figures), finite, strict=True))
