"""The Kohonen self-organising map of the activated-sludge paper: hexagonal, trained in batches, aware of gaps."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from sk_dss.imputation.masks import scattered
from sk_dss.imputation.scales import moments
from sk_dss.metrics import Floats

_EPOCHS = 30
_ROWS_AT_ONCE = 2_000


def map_shape(rows: int, eigenvalue_ratio: float) -> tuple[int, int]:
    """Sides of a map of about 5 x root(rows) units, in the ratio of the roots of the two largest eigenvalues."""
    units = 5 * np.sqrt(rows)
    short = max(round(np.sqrt(units / np.sqrt(eigenvalue_ratio))), 2)
    return max(int(units / short), short), short


@dataclass(frozen=True)
class KohonenMap:
    """A trained map: each unit's place on the grid, and its prototype row in standard deviations from the mean."""

    shape: tuple[int, int]
    positions: Floats
    prototypes: Floats
    mean: Floats
    deviation: Floats

    @classmethod
    def train(cls, values: Floats) -> Self:
        """Train on an (n, k) table whose gaps are NaN, starting from the plane of its first two principal components.

        In each epoch a prototype becomes the mean of the known values, weighted by exp(-d^2 / 2 radius^2), where d is
        the grid distance to each row's best unit. The radius shrinks from a quarter of the long side to 1.

        The columns may have any units. Source of the map's size and shape: "Comparison of Imputation Methods for
        Activated Sludge Data". The 30 epochs and the radii are product defaults.
        """
        mean, deviation = moments(values)
        scores = (values - mean) / deviation
        known, zeroed = ~np.isnan(scores), np.nan_to_num(scores)
        pairs = known.T.astype(np.float64) @ known
        eigenvalues, axes = np.linalg.eigh(np.pad(zeroed.T @ zeroed / np.maximum(pairs, 1), (0, 1)))
        largest, axes = eigenvalues[:-3:-1].clip(min=1e-9), axes[:-1, :-3:-1]
        shape = map_shape(len(values), largest[0] / largest[1])

        row, column = np.indices(shape).reshape(2, -1)
        positions = np.column_stack([row * np.sqrt(3) / 2, column + row % 2 / 2])
        apart = np.square(positions[:, None] - positions).sum(axis=-1)
        prototypes = (2 * positions / positions.max(axis=0) - 1) * np.sqrt(largest) @ axes.T
        for radius in np.geomspace(max(shape[0] / 4, 1), 1, _EPOCHS):
            best = _best_units(scores, prototypes)
            sums, counts = (
                np.column_stack([np.bincount(best, part, len(positions)) for part in parts.T])
                for parts in (zeroed, known)
            )
            pull = np.exp(-apart / (2 * radius**2)) + 1e-30
            prototypes = pull @ sums / (pull @ counts)
        return cls(shape, positions, prototypes, mean, deviation)

    @property
    def component_planes(self) -> Floats:
        """Each column's value at each unit, in the column's own unit, as (long side, short side, columns)."""
        return (self.mean + self.deviation * self.prototypes).reshape(*self.shape, -1)

    def fill(self, values: Floats) -> Floats:
        """Fill each row's gaps from the unit nearest to its known values; an empty row takes the means.

        Units that bridge clusters, or the arms of a curve, resemble no real row, so a few gaps can be filled far off.
        """
        scores = self._scores(values)
        nearest = self.prototypes[_best_units(scores, self.prototypes)]
        nearest[np.isnan(values).all(axis=1)] = 0
        return np.where(np.isnan(values), self.mean + self.deviation * nearest, values)

    def quantisation_error(self, values: Floats) -> float:
        """The mean distance from a row to its best unit, over its known values, in standard deviations."""
        scores = self._scores(values[~np.isnan(values).all(axis=1)])
        misses = scores - self.prototypes[_best_units(scores, self.prototypes)]
        return float(np.sqrt(np.nansum(np.square(misses), axis=1)).mean())

    def topographic_error(self, values: Floats) -> float:
        """The share of rows whose two best units are not neighbours on the grid."""
        scores = self._scores(values[~np.isnan(values).all(axis=1)])
        best = _best_units(scores, self.prototypes)
        second = _best_units(scores, self.prototypes, barred=best)
        return float((np.linalg.norm(self.positions[best] - self.positions[second], axis=1) > 1.01).mean())

    def _scores(self, values: Floats) -> Floats:
        return (values - self.mean) / self.deviation


def permutation_importance(values: Floats, rng: Generator) -> Floats:
    """How much a Kohonen map relies on each column to estimate each other.

    ``values`` is (n, k) in any units, with NaN for a gap, and ``rng`` gives the random draws. Returns (k, k): how much
    shuffling the column i raises the RMSE of the column j, in standard deviations of j. Gaps are never scored.

    Source: "Comparison of Imputation Methods for Activated Sludge Data". By product default, the errors are those of a
    fifth of the cells, which the map is trained without.
    """
    hidden = scattered(~np.isnan(values), 0.2, rng)
    shown = np.where(hidden, np.nan, values)
    trained = KohonenMap.train(shown)

    def errors(table: Floats) -> Floats:
        misses = np.where(hidden, trained.fill(table) - values, 0) / trained.deviation
        return np.asarray(np.sqrt(np.square(misses).sum(axis=0) / np.maximum(hidden.sum(axis=0), 1)))

    rises = []
    for number, known in enumerate(~np.isnan(shown).T):
        shuffled = shown.copy()
        shuffled[known, number] = rng.permutation(shown[known, number])
        rises.append(errors(shuffled))
    return np.array(rises) - errors(shown)


def _best_units(scores: Floats, prototypes: Floats, barred: NDArray[np.intp] | None = None) -> NDArray[np.intp]:
    """Each row's nearest unit by Euclidean distance over its known values, other than its ``barred`` one."""
    terms = np.hstack([~np.isnan(scores), np.nan_to_num(scores)])
    factors = np.hstack([np.square(prototypes), -2 * prototypes]).T
    best = np.empty(len(scores), dtype=np.intp)
    for start in range(0, len(scores), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        distances = terms[rows] @ factors
        if barred is not None:
            np.put_along_axis(distances, barred[rows, None], np.inf, axis=1)
        best[rows] = distances.argmin(axis=1)
    return best
