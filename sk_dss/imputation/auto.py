"""The default method: several estimates of every gap, blended for each column by a trial on the table itself."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from sk_dss.imputation.amelia import conditional_means
from sk_dss.imputation.interpolation import interpolate
from sk_dss.imputation.masks import Mask, depths, trials
from sk_dss.imputation.neighbours import analogues, closest_rows
from sk_dss.imputation.scales import Scale
from sk_dss.imputation.spectral import smooth
from sk_dss.metrics import Floats

CANDIDATES = (
    "spectral on ranks",
    "spectral on values",
    "interpolation",
    "similar rows",
    "similar rows and past",
    "closest rows",
    "regression",
)

_MOST_ROWS_FOR_REGRESSION = 200  # with more, the spectral model learns the same relations
_MOST_COLUMNS_FOR_REGRESSION = 30
_REGRESSION_TOLERANCE = 0.005
_TINY_ROWS = 60
_TRUST, _TRUST_IF_TINY = 0.75, 3.0  # in the trial; a tiny table would otherwise get a nearly even blend
_MIXTURES = 300
_MOST_TRIAL_CELLS = 5_000
_BORROWED_CELLS = 60  # what the other columns' trial is worth to a column, in cells of its own
_OTHER_DEPTH_WEIGHT = 0.2
_ENOUGH_TO_BE_COUNTS = 30


@dataclass(frozen=True)
class Blend:
    """The filled table, each trial's estimates (NaN where nothing was hidden) and each column's mean weights."""

    filled: Floats
    trials: Floats
    weights: Floats


def blend(values: Floats, times: Floats, rng: Generator) -> Blend:
    """Fill an (n, k) table with a weighted mean of the ``CANDIDATES``.

    A share of each column is hidden in outages shaped like its own gaps, and the weights are those that recover it with
    the least absolute error. Cells next to a known value and cells deeper in a gap get separate weights. No estimate
    leaves its column's observed range, and a long column of whole numbers is filled with whole numbers.
    """
    gaps = np.isnan(values)
    hidden = trials(~gaps, rng)
    tried = np.array([_candidates(shown, times, rng) for shown in np.where(hidden, np.nan, values)])
    trial_depth = depths(gaps | hidden)
    trust = _TRUST_IF_TINY if len(values) <= _TINY_ROWS else _TRUST
    weights = _weights(np.concatenate(tried - values[..., None]), np.concatenate(hidden * trial_depth), trust, rng)

    def mixed(estimates: Floats, depth: Floats) -> Floats:
        shallow, deep = np.einsum("...kc,dkc->d...k", estimates, weights)
        estimate = np.where(depth > 1, deep, shallow).clip(np.nanmin(values, axis=0), np.nanmax(values, axis=0))
        counts = (gaps | (values == values.round())).all(axis=0) & ((~gaps).sum(axis=0) >= _ENOUGH_TO_BE_COUNTS)
        return np.asarray(np.where(counts, estimate.round() + 0.0, estimate))

    depth = depths(gaps)
    deep_share = ((depth > 1).sum(axis=0) / np.maximum(gaps.sum(axis=0), 1))[:, None]
    return Blend(
        filled=np.where(gaps, mixed(_candidates(values, times, rng), depth), values),
        trials=np.where(hidden, mixed(tried, trial_depth), np.nan),
        weights=(1 - deep_share) * weights[0] + deep_share * weights[1],
    )


def _candidates(values: Floats, times: Floats, rng: Generator) -> Floats:
    """The estimates, as (rows, columns, candidates). The last two need several columns, and the last a small table."""
    normal, standard = Scale.normal(values), Scale.standard(values)
    scores = smooth(normal.forward(values), times, rng)
    similar = analogues(values, scores, times, with_own_past=False)
    estimates = [
        normal.back(scores),
        standard.back(smooth(standard.forward(values), times, rng)),
        interpolate(values, times),
        similar,
        analogues(values, (scores + normal.forward(similar)) / 2, times, with_own_past=True),
    ]
    rows, columns = values.shape
    if columns > 1:
        estimates.append(closest_rows(values))
    if 1 < columns <= _MOST_COLUMNS_FOR_REGRESSION and rows <= _MOST_ROWS_FOR_REGRESSION:
        estimates.append(standard.back(conditional_means(standard.forward(values), _REGRESSION_TOLERANCE)))
    return np.stack(estimates, axis=-1)


def _weights(errors: Floats, depth: Floats, trust: float, rng: Generator) -> Floats:
    """Weights as (shallow or deep, columns, candidates), from the errors of the cells whose ``depth`` is not 0.

    Picking the one best mixture would chase the trial's noise. Instead, random mixtures are averaged by their
    likelihood under Laplace errors, and a column with little evidence leans on the others'. ``trust`` is the
    power to which that likelihood is raised.
    """
    count = errors.shape[-1]
    mixtures = np.vstack([np.eye(count), rng.dirichlet(np.full(count, 0.25), _MIXTURES)])
    regret = np.zeros((2, depth.shape[1], len(mixtures)))
    cells = np.zeros((2, depth.shape[1], 1))
    classes: tuple[Mask, Mask] = (depth == 1, depth > 1)
    for deep, column in np.ndindex(2, depth.shape[1]):
        rows = rng.permutation(np.flatnonzero(classes[deep][:, column]))[:_MOST_TRIAL_CELLS]
        if errors[rows, column].any():
            loss = np.abs(errors[rows, column] @ mixtures.T).mean(axis=0)
            loss += 1e-6 * loss.max()
            regret[deep, column] = np.log(loss / loss.min())
            cells[deep, column] = (depth[rows, column] ** -0.5).sum()  # errors within one outage are alike

    own = cells * regret
    total = cells.sum(axis=1, keepdims=True)
    borrowed = (cells * regret.clip(max=0.5)).sum(axis=1, keepdims=True) / np.maximum(total / _BORROWED_CELLS, 1)
    evidence = (own + borrowed + _OTHER_DEPTH_WEIGHT * own.sum(axis=0)) * trust
    likelihood = np.exp(evidence.min(axis=-1, keepdims=True) - evidence)
    return np.asarray(likelihood @ mixtures / likelihood.sum(axis=-1, keepdims=True))
