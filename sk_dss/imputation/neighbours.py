"""Filling from the most similar rows."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from sk_dss.imputation.scales import Scale
from sk_dss.metrics import Floats

_PAIRS_AT_ONCE = 1_000_000
_MOST_DONORS = 10_000
_MOST_ANALOGUE_DONORS = 2_000
_ANALOGUES = 9
_CLOSEST = 3
_UNMATCHED_COST = 0.5  # in variances, for each value that a row has and its donor lacks


def gower_neighbours(values: Floats, times: Floats, rng: Generator, *, neighbours: int | None = None) -> Floats:
    """Fill a gap with the mean of its k nearest rows that have the value, each weighted by 1 - distance.

    Gower's distance is the mean of |difference| / range over the columns that both rows have, and 1 where they share
    none. k is the root of the number of rows by default, as in the prune-and-replace paper. In a table of over 10,000
    rows, that many evenly spaced ones are the donors.
    """
    span = np.nanmax(values, axis=0) - np.nanmin(values, axis=0)
    scaled = ((values - np.nanmin(values, axis=0)) / span).astype(np.float32)
    known = (~np.isnan(values)).astype(np.float32)
    donors = thinned(np.arange(len(values)), _MOST_DONORS)
    neighbours = neighbours or round(np.sqrt(len(donors)))
    filled = np.where(known, values, np.nanmean(values, axis=0))
    for rows in _batches(np.flatnonzero(~known.all(axis=1)), len(donors)):
        total = sum(np.fmax(np.abs(column[rows, None] - column[donors]), 0) for column in scaled.T)
        shared = known[rows] @ known[donors].T
        distance = np.where(shared > 0, total / np.maximum(shared, 1), 1)
        for column, target in zip(values.T, filled.T, strict=True):
            gaps, able = np.isnan(column[rows]), ~np.isnan(column[donors])
            if gaps.any() and able.any():
                candidates = distance[gaps][:, able]
                nearest = _nearest(candidates, neighbours)
                weights = 1 + 1e-6 - np.take_along_axis(candidates, nearest, axis=1).astype(np.float64)
                target[rows[gaps]] = np.average(column[donors[able]][nearest], axis=1, weights=weights)
    return filled


def analogues(values: Floats, completed: Floats, times: Floats, *, with_own_past: bool) -> Floats:
    """Fill a gap with the median of the rows that are nearest in the columns that matter to it.

    This follows curves and thresholds that a linear model cannot. ``completed`` is the table in normal scores, with a
    first estimate in each gap. A column's weight grows with its bearing on the gap's column, and time has a small
    weight of its own. ``with_own_past`` adds the line between the column's own neighbouring values as one more column.
    """
    filled = values.copy()
    scores = Scale.normal(values).forward(values)
    age = (times - times[0]) / (np.ptp(times) or 1)
    for number in np.flatnonzero(np.isnan(values).any(axis=0)):
        gaps = np.isnan(values[:, number])
        features = np.delete(completed, number, axis=1)
        if with_own_past:
            features = np.column_stack([features, _between_neighbours(scores[:, number], times)])
        donors = thinned(np.flatnonzero(~gaps), _MOST_ANALOGUE_DONORS)
        weights = _relevance(features[donors], scores[donors, number])
        points = np.column_stack([features * weights, age / 2]).astype(np.float32)
        lengths = np.square(points[donors]).sum(axis=1)
        for rows in _batches(np.flatnonzero(gaps), len(donors)):
            nearest = _nearest(lengths - 2 * points[rows] @ points[donors].T, _ANALOGUES)
            filled[rows, number] = np.median(values[donors[nearest], number], axis=1)
    return filled


def closest_rows(values: Floats) -> Floats:
    """Fill a gap with the median of the three rows that are closest in the measured values of the gap's row.

    Unlike ``analogues`` it leans on no first estimate, so it follows an exact curve closely.
    """
    filled = values.copy()
    known = ~np.isnan(values)
    has, scores = known.astype(np.float32), np.nan_to_num(Scale.standard(values).forward(values)).astype(np.float32)
    for column, target, present in zip(values.T, filled.T, known.T, strict=True):
        donors = thinned(np.flatnonzero(present), _MOST_ANALOGUE_DONORS)
        of_donors = np.hstack([has[donors], scores[donors] ** 2, -2 * scores[donors]]).T
        for rows in _batches(np.flatnonzero(~present), len(donors)):
            squares = np.hstack([scores[rows] ** 2, has[rows], scores[rows]]) @ of_donors  # over the shared columns
            shared = has[rows] @ has[donors].T
            distances = squares / np.maximum(shared, 1) - _UNMATCHED_COST * shared
            target[rows] = np.median(column[donors[_nearest(distances, _CLOSEST)]], axis=1)
        target[~known.any(axis=1)] = np.nanmedian(column)
    return filled


def _relevance(features: Floats, target: Floats) -> Floats:
    """A weight for each feature, from its ridge coefficients as a straight line and as a parabola."""
    terms = np.hstack([features, np.square(features) / np.sqrt(2)])
    terms -= terms.mean(axis=0)
    slopes = np.linalg.solve(terms.T @ terms + 0.1 * len(terms) * np.eye(terms.shape[1]), terms.T @ target)
    return np.asarray(np.hypot(*slopes.reshape(2, -1)) ** 0.75)


def _between_neighbours(column: Floats, times: Floats) -> Floats:
    """At each row, the line between the known values before and after it, leaving out the row's own value."""
    known = np.flatnonzero(~np.isnan(column))
    estimate = np.interp(times, times[known], column[known])
    if len(known) > 1:
        before, after = np.r_[known[1], known[:-1]], np.r_[known[1:], known[-2]]
        span = times[after] - times[before]
        along = np.divide(times[known] - times[before], span, out=np.zeros(len(known)), where=span > 0)
        estimate[known] = column[before] + along * (column[after] - column[before])
    return np.asarray(estimate)


def _nearest(distances: NDArray[np.floating], count: int) -> NDArray[np.intp]:
    count = min(count, distances.shape[1])
    return distances.argpartition(count - 1, axis=1)[:, :count]


def thinned(rows: NDArray[np.intp], most: int) -> NDArray[np.intp]:
    """At most so many of the rows, evenly spaced."""
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(np.intp)]


def _batches(rows: NDArray[np.intp], donors: int) -> Iterator[NDArray[np.intp]]:
    size = _PAIRS_AT_ONCE // donors
    return (rows[start : start + size] for start in range(0, len(rows), size))
