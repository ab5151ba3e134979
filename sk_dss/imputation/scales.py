"""Scales on which the models work, and the way back to each column's own unit."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

from sk_dss.metrics import Floats

_SCORES = np.linspace(-6, 6, 1201)
_SHARES = np.array([NormalDist().cdf(score) for score in _SCORES])


def moments(values: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation, ignoring gaps. A constant column has a deviation of 1."""
    deviation = np.nanstd(values, axis=0)
    return np.nanmean(values, axis=0), np.where(deviation > 0, deviation, 1.0)


def limits(values: Floats) -> tuple[Floats, Floats]:
    """The least and the most that each column can be taken to hold, beyond what it shows.

    A column keeps its sign, and one between 0 and 1, or 0 and 100, may be a share.
    """
    least, most = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
    ceiling = np.select([most <= 0, least < 0, most <= 1, most <= 100], [0, np.inf, 1, 100], np.inf)
    return np.where(least >= 0, 0, -np.inf), ceiling


@dataclass(frozen=True)
class Scale:
    """A rising, piecewise linear map for each column. Neither direction leaves the range that it was made from."""

    values: list[Floats]
    scores: list[Floats]

    @classmethod
    def standard(cls, table: Floats) -> Self:
        """Standard deviations from the mean, which keeps sums and other linear relations."""
        ends = np.array([np.nanmin(table, axis=0), np.nanmax(table, axis=0)])
        mean, deviation = moments(table)
        return cls(list(ends.T), list(((ends - mean) / deviation).T))

    @classmethod
    def normal(cls, table: Floats) -> Self:
        """The normal quantile of each value's mid-rank, which tames skew and spikes whatever the sign."""
        levels = [np.unique(column[~np.isnan(column)], return_counts=True) for column in table.T]
        shares = [(counts.cumsum() - counts / 2) / counts.sum() for _, counts in levels]
        return cls([values for values, _ in levels], [np.interp(share, _SHARES, _SCORES) for share in shares])

    def forward(self, table: Floats) -> Floats:
        """Values as scores; gaps stay gaps."""
        return _mapped(table, self.values, self.scores)

    def back(self, table: Floats) -> Floats:
        """Scores as values; gaps stay gaps."""
        return _mapped(table, self.scores, self.values)


def _mapped(table: Floats, sources: list[Floats], targets: list[Floats]) -> Floats:
    mapped = np.array(list(map(np.interp, table.T, sources, targets))).T
    return np.where(np.isnan(table), np.nan, mapped)
