"""What an estimator is given and what it returns, as plain arrays. A day is its ``date.toordinal()``."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sk_dss.estimation.period_errors import YearOfErrors
from sk_dss.findings import DataError
from sk_dss.forests import Arrays
from sk_dss.metrics import Z90, Floats
from sk_dss.records import DAY, as_columns

Ints = NDArray[np.int64]

POLLUTANTS = ("cod", "bod")
FLOW = "flow_m3"
MIN_SAMPLES = 6
MIN_DAILY_SHARE = 0.5  # of the days with flow, for a variable to count as daily; product default
MAX_SPREAD = 2.0  # of a log concentration: a range of 700 to 1, which says that nothing is known


def column(pollutant: str) -> str:
    """The glossary's name for a pollutant's concentration at the inlet."""
    return f"{pollutant}_in_mg_l"


def weekday(days: Ints) -> Ints:
    """0 for Monday to 6 for Sunday."""
    return (days - 1) % 7


@dataclass(frozen=True)
class History:
    """A plant's records on the days from ``start`` up to, but not including, ``stop``."""

    start: int
    stop: int
    columns: dict[str, Floats]

    @classmethod
    def of(cls, days: "pd.DataFrame | History") -> "History":
        """From a frame with a row for every calendar day."""
        if isinstance(days, History):
            return days
        dates = days.index
        if len(days) and not (
            isinstance(dates, pd.DatetimeIndex)
            and (np.diff((dates.tz_localize(None) if dates.tz else dates).to_numpy()) == DAY).all()
        ):
            raise DataError('the frame needs a row for every day, on an index of dates: `.sort_index().asfreq("D")`')
        start = days.index[0].toordinal() if len(days) else 1
        return cls(start, start + len(days), as_columns(days))

    def values(self, name: str, start: int) -> Floats:
        """A copy of a variable from any day to the history's end, NaN where it was not recorded."""
        values = np.full(self.stop - start, np.nan)
        if name in self.columns:
            values[max(self.start - start, 0) :] = self.columns[name][max(start - self.start, 0) :]
        return values

    def on(self, name: str, days: Ints) -> Floats:
        """A recorded variable on some of the history's days."""
        return self.columns[name][days - self.start]

    def before(self, stop: int) -> "History":
        """What was known before a day."""
        return History(self.start, stop, {name: values[: stop - self.start] for name, values in self.columns.items()})

    def daily(self, names: Sequence[str]) -> tuple[str, ...]:
        """Those of the variables that are recorded on enough days to serve as predictors."""
        counts = {name: np.isfinite(self.columns.get(name, ())).sum() for name in (FLOW, *names)}
        return tuple(name for name in names if counts[name] >= max(MIN_DAILY_SHARE * counts[FLOW], 1))

    def sample_days(self, pollutant: str) -> Ints:
        """The days with a result that can be learnt from: one above zero."""
        return self.start + np.flatnonzero(self.columns.get(column(pollutant), np.empty(0)) > 0)

    def sampled(self, least: int = MIN_SAMPLES) -> tuple[str, ...]:
        """The pollutants with at least so many samples."""
        return tuple(name for name in POLLUTANTS if len(self.sample_days(name)) >= least)


@dataclass(frozen=True)
class Prediction:
    """Concentrations in mg/L: log-normal on ordinary days, with the logarithm's deviation ``spread``, and spills.

    ``mean`` includes the spills, which make it ``spill_factor`` times that of ordinary days. They add
    ``spill_variance`` times its square to the variance. ``nearby_scale`` is the factor by which the errors of the
    samples nearby have changed the spread.
    """

    mean: Floats
    spread: Floats
    spill_factor: Floats
    spill_variance: Floats
    nearby_scale: Floats

    @classmethod
    def of(cls, mean: Floats, spread: Floats) -> Self:
        """With no spills, and a spread that no sample nearby has changed."""
        ones = np.ones_like(mean)
        return cls(mean, np.minimum(spread, MAX_SPREAD), ones, np.zeros_like(mean), ones)

    def __getitem__(self, cells: np.ndarray | tuple[Ints, Ints]) -> "Prediction":
        return Prediction(*(values[cells] for values in vars(self).values()))

    @property
    def low(self) -> Floats:
        return self.mean / self.spill_factor * np.exp(-Z90 * self.spread - self.spread**2 / 2)

    @property
    def high(self) -> Floats:
        """Never under the mean, where rare and very large spills could leave it."""
        return np.maximum(self.mean / self.spill_factor * np.exp(Z90 * self.spread - self.spread**2 / 2), self.mean)

    @property
    def sd(self) -> Floats:
        return self.mean * np.sqrt(np.expm1(self.spread**2) / self.spill_factor**2 + self.spill_variance)


class Estimator(Protocol):
    """A fitted method."""

    @property
    def pollutants(self) -> tuple[str, ...]: ...

    def predict(self, history: History, start: int) -> Prediction:
        """Every day from ``start`` on, shaped (days, pollutants). Only the days without a sample mean anything."""

    def forecast(self, history: History, start: int) -> tuple[Ints, Ints, Prediction]:
        """Each sample from ``start`` on: its day, its pollutant's position, and what earlier samples gave for it."""

    def errors(self, sampled: Ints) -> YearOfErrors:
        """How errors would covary, up to a factor, in a year that begins on a Monday and is sampled on these days."""

    def importance(self, history: History) -> dict[str, dict[str, float]]:
        """For each pollutant, each variable's share in what the predictors explain."""

    def to_arrays(self) -> tuple[Arrays, dict[str, list[str]]]:
        """Its numbers and its names, for ``from_arrays``."""
