"""Amelia's multiple imputation: a joint normal model, fitted by EM to bootstrap samples (Honaker, King, Blackwell)."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from sk_dss.imputation.scales import moments
from sk_dss.metrics import Floats

_PRIOR_ROWS = 0.5  # of independent standard columns; keeps collinear and barely measured columns invertible
_TOLERANCE = 0.0001  # as in Amelia, which also has no limit on the rounds
_ENTRIES_AT_ONCE = 2_000_000


def bootstrapped_em(values: Floats, times: Floats, rng: Generator, *, tables: int = 5) -> Floats:
    """``tables`` completed tables, each drawn from the mean and covariance of one bootstrap sample of the rows."""
    centre, deviation = moments(values)
    scores = (values - centre) / deviation
    overall = fit_normal(scores)
    completed = np.repeat(scores[None], tables, axis=0)
    for table in completed:
        mean, covariance = fit_normal(rng.choice(scores, len(scores)), start=overall)
        for cells, means, covariances in _conditionals(scores, mean, covariance):
            noise = rng.standard_normal(means.shape)
            table[cells] = means + np.einsum("rij,rj->ri", np.linalg.cholesky(covariances), noise)
    return centre + deviation * completed


def conditional_means(scores: Floats, tolerance: float) -> Floats:
    """Standardised rows with each gap set to its mean under the joint normal model, given the rest of its row."""
    filled = scores.copy()
    for cells, means, _ in _conditionals(scores, *fit_normal(scores, tolerance=tolerance)):
        filled[cells] = means
    return filled


def fit_normal(
    scores: Floats, start: tuple[Floats, Floats] | None = None, tolerance: float = _TOLERANCE
) -> tuple[Floats, Floats]:
    """The mean and covariance of standardised rows with gaps, by EM, until no entry moves by ``tolerance``."""
    rows, columns = scores.shape
    mean, covariance = start or (np.zeros(columns), np.eye(columns))
    while True:
        expected, spread = scores.copy(), _PRIOR_ROWS * np.eye(columns)
        for cells, means, covariances in _conditionals(scores, mean, covariance):
            expected[cells] = means
            entries = cells[1][:, :, None] * columns + cells[1][:, None, :]
            spread += np.bincount(entries.ravel(), covariances.ravel(), columns**2).reshape(columns, columns)
        before = np.vstack([mean, covariance])
        mean = expected.mean(axis=0)
        covariance = ((expected - mean).T @ (expected - mean) + spread) / (rows + _PRIOR_ROWS)
        if np.abs(np.vstack([mean, covariance]) - before).max() < tolerance:
            return mean, covariance


def _conditionals(
    scores: Floats, mean: Floats, covariance: Floats
) -> Iterator[tuple[tuple[NDArray[np.intp], NDArray[np.intp]], Floats, Floats]]:
    """For batches of rows with equally many gaps: the gaps' index, and their conditional means and covariances."""
    precision = np.linalg.inv(covariance)
    gaps = np.isnan(scores)
    pull = np.nan_to_num(scores - mean) @ precision
    counts = gaps.sum(axis=1)
    for count in np.unique(counts[counts > 0]):
        alike = np.flatnonzero(counts == count)
        for rows in np.array_split(alike, 1 + len(alike) * count**2 // _ENTRIES_AT_ONCE):
            columns = np.nonzero(gaps[rows])[1].reshape(-1, count)
            covariances = np.linalg.inv(precision[columns[:, :, None], columns[:, None, :]])
            cells = (rows[:, None], columns)
            yield cells, mean[columns] - np.einsum("rij,rj->ri", covariances, pull[cells]), covariances
