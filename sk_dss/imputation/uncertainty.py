"""How far filled values may be from the truth: by trials on hidden values, or by kriging where no trial can tell."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from sk_dss import metrics
from sk_dss.imputation.kriging import MOST_KRIGED_COLUMNS, krige
from sk_dss.imputation.masks import Gap, Mask, depths, untried
from sk_dss.imputation.scales import Scale, limits
from sk_dss.metrics import Floats

_FEWEST_VALUES = 5  # for a mean error
_FEWEST_FOR_A_RANGE = 19  # the fewest errors that bound a 90 % range on both sides
_DEPTH_CLASSES = (1, 4)
_REACH = 1.8  # deviations for 90 %; a normal error would need 1.64, but a long gap also hides changes of behaviour
_LIKELY_SCORES = np.array([NormalDist().inv_cdf(share) for share in np.arange(0.025, 1, 0.05)])


@dataclass(frozen=True)
class Uncertainty:
    """Each cell's 90 % range, and each column's mean absolute error and skill; NaN if it has too few values."""

    low: Floats
    high: Floats
    error: Floats
    skill: Floats


def judge(values: Floats, filled: Floats, times: Floats, tried: Floats) -> Uncertainty:
    """The uncertainty of a ``filled`` table, given the trials' estimates as (trials, n, k), NaN where not hidden."""
    gaps = np.isnan(values)
    mean, deviation = krige(values, filled, times, _gaps_to_krige(gaps, ~np.isnan(tried)))
    kriged, (floor, ceiling) = ~np.isnan(mean), limits(values)
    low, high = _trial_ranges(values, filled, tried)
    low = np.where(kriged, (mean - _REACH * deviation).clip(floor, ceiling), low)
    high = np.where(kriged, (mean + _REACH * deviation).clip(floor, ceiling), high)

    errors = np.array(list(map(_trial_errors, values.T, tried.T)))  # of the method, and of the column's median
    for column in np.flatnonzero(kriged.any(axis=0)):
        cells = np.flatnonzero(kriged[:, column]), column
        likely = (mean[cells] + np.outer(_LIKELY_SCORES, deviation[cells])).clip(floor[column], ceiling[column])
        expected = [np.abs(likely - guess).mean() for guess in (filled[cells], np.nanmedian(values[:, column]))]
        share = kriged[:, column].sum() / gaps[:, column].sum()
        errors[column] = expected if share == 1 else errors[column] + share * (expected - errors[column])
    errors[(~gaps).sum(axis=0) < _FEWEST_VALUES] = np.nan
    error, median_error = errors.T
    skill = 1 - error / np.where(median_error > 0, median_error, np.nan)
    return Uncertainty(np.minimum(low, filled), np.maximum(high, filled), error, skill)


def _gaps_to_krige(gaps: Mask, hidden: Mask) -> list[Gap]:
    """All gaps of a column with too few errors for a range, and each gap that is too long to try."""
    # In a wide table kriging is slow, and the range of enough observed values is safe.
    evidence = hidden.sum(axis=(0, 1)) if gaps.shape[1] <= MOST_KRIGED_COLUMNS else (~gaps).sum(axis=0)
    scant = gaps.any(axis=0) & (evidence < _FEWEST_FOR_A_RANGE)
    is_bare = gaps.sum(axis=1) - 1 > (gaps.shape[1] - 1) / 2  # such a row's other cells are mostly estimates too
    whole_columns = [
        (np.flatnonzero(cells), int(column))
        for column in np.flatnonzero(scant)
        for cells in (gaps[:, column] & is_bare, gaps[:, column] & ~is_bare)
        if cells.any()
    ]
    return whole_columns + [(rows, column) for rows, column in untried(gaps, hidden) if not scant[column]]


def _trial_errors(column: Floats, tried: Floats) -> tuple[float, float]:
    """The mean absolute error of one column's estimates, given as (rows, trials), and that of its median."""
    rows, turns = np.nonzero(~np.isnan(tried))
    if len(set(rows)) < _FEWEST_VALUES:
        return np.nan, np.nan
    medians = np.nanmedian(np.where(np.isnan(tried), column[:, None], np.nan), axis=0)
    return metrics.mae(column[rows], tried[rows, turns]), metrics.mae(column[rows], medians[turns])


def _trial_ranges(values: Floats, filled: Floats, tried: Floats) -> tuple[Floats, Floats]:
    """The 5 and 95 % points of the trials' errors at a like depth in a gap, placed around each filled value.

    Errors are taken in normal scores, so a skewed column gets a skewed range that widens with the value. With too few
    errors, the range is that of the column's observed values.
    """
    scale, gaps, hidden = Scale.normal(values), np.isnan(values), ~np.isnan(tried)
    errors = scale.forward(values) - scale.forward(tried)
    kinds, trial_kinds = (np.searchsorted(_DEPTH_CLASSES, depths(missing)) for missing in (gaps, gaps | hidden))
    offsets = np.zeros((2, *values.shape))
    for column, kind in np.ndindex(values.shape[1], len(_DEPTH_CLASSES) + 1):
        alike = hidden[..., column] & (trial_kinds[..., column] == kind)
        sample = errors[alike if alike.sum() >= _FEWEST_FOR_A_RANGE else hidden[..., column], column]
        enough = len(sample) >= _FEWEST_FOR_A_RANGE
        bounds = np.quantile(sample, [0.05, 0.95], method="weibull") if enough else [-np.inf, np.inf]
        offsets[:, kinds[:, column] == kind, column] = np.c_[bounds]
    low, high = map(scale.back, scale.forward(filled) + offsets)
    return low, high
