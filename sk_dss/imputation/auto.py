"""The default method: several estimates of every gap, blended for each column by a trial on the table itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from numpy.random import Generator

from sk_dss.imputation.amelia import conditional_means
from sk_dss.imputation.interpolation import interpolate
from sk_dss.imputation.kriging import MOST_KNOWN, MOST_KRIGED_COLUMNS, krige
from sk_dss.imputation.masks import Gap, Mask, depths, longest_outage, trials, untried
from sk_dss.imputation.neighbours import analogues, closest_rows
from sk_dss.imputation.scales import Scale, limits
from sk_dss.imputation.spectral import smooth
from sk_dss.metrics import Floats
from sk_dss.progress import Progress

CANDIDATES = (
    "spectral on ranks",  # most measured series: smoothness, cycles, and columns that move together or lag
    "spectral on values",  # keeps sums and other linear relations
    "interpolation",  # set points, counters and very smooth signals
    "similar rows",  # curves and thresholds
    "similar rows and past",  # the same, also matching on the column's own neighbouring values
    "closest rows",  # exact curves, in a table of several columns
    "regression",  # linear relations in a small table
    "kriging",  # few values and long gaps
)

_MOST_ROWS_FOR_REGRESSION = 200  # with more, the spectral model learns the same relations
_MOST_COLUMNS_FOR_REGRESSION = 30
_REGRESSION_TOLERANCE = 0.005
_TINY_ROWS = 60
_KRIGED_SHARE = 0.75
_MOSTLY_KRIGED_UP_TO = 400  # values of a column, in its long gaps
_TRUST, _TRUST_IF_TINY = 0.75, 3.0  # in the trial; a tiny table would otherwise get a nearly even blend
_MIXTURES = 300
_MOST_TRIAL_CELLS = 5_000
_BORROWED_CELLS = 60  # what the other columns' trial is worth to a column, in cells of its own
_OTHER_DEPTH_WEIGHT = 0.2
_ENOUGH_TO_BE_COUNTS = 30
_TIMES_AT_A_STOP = 5


@dataclass(frozen=True)
class Blend:
    """The filled table, each trial's estimates (NaN where nothing was hidden) and each column's mean weights."""

    filled: Floats
    trials: Floats
    weights: Floats


def blend(values: Floats, times: Floats, rng: Generator, progress: Progress = iter) -> Blend:
    """Fill an (n, k) table with a weighted mean of the ``CANDIDATES``.

    A share of each column is hidden in outages shaped like its own gaps, and the weights are those that recover it with
    the least absolute error. Cells next to a known value and cells deeper in a gap get separate weights. Kriging takes
    over where such a trial says little: in a column with few values, and in a gap that is too long to try. It alone can
    leave a column's observed range. A long column of whole numbers is filled with whole numbers.
    """
    gaps = np.isnan(values)
    hidden = trials(~gaps, rng)
    versions = np.where(hidden, np.nan, values)
    stacks = _estimates([*versions, values], times, rng, progress)
    tried = np.array([next(stacks) for _ in versions])
    trust = _TRUST_IF_TINY if len(values) <= _TINY_ROWS else _TRUST
    errors, trial_depth = np.concatenate(tried - values[..., None]), np.concatenate(hidden * depths(gaps | hidden))
    weights = _weights(errors, trial_depth, trust, rng)
    [of_the_gaps] = stacks

    def mixed(shown: Floats, estimates: Floats, to_krige: list[tuple[Gap, float]]) -> Floats:
        shallow, deep = np.einsum("nkc,dkc->dnk", estimates, weights)
        table = np.where(depths(np.isnan(shown)) > 1, deep, shallow)
        table = np.where(np.isnan(shown), table.clip(np.nanmin(values, axis=0), np.nanmax(values, axis=0)), shown)
        kriged, _ = krige(shown, table, times, [gap for gap, _ in to_krige], progress)
        for gap, share in to_krige:
            table[gap] += share * (kriged[gap] - table[gap])
        return _plausible(table, values)

    to_krige = _long_gaps(gaps, hidden)
    in_short_gaps = gaps.copy()
    for gap, _ in to_krige:
        in_short_gaps[gap] = False
    to_krige += _in_scant_columns(in_short_gaps, gaps)
    retried = [
        mixed(shown, estimates, _in_scant_columns(cells, gaps))
        for shown, estimates, cells in zip(versions, tried, hidden, strict=True)
    ]
    return Blend(
        filled=np.where(gaps, mixed(values, of_the_gaps, to_krige), values),
        trials=np.where(hidden, retried, np.nan),
        weights=_mean_weights(weights, to_krige, gaps),
    )


def _long_gaps(gaps: Mask, hidden: Mask) -> list[tuple[Gap, float]]:
    """The gaps that are too long to try, each with kriging's weight.

    That is 1 if it can learn from all of the column's values, and falls as the column grows beyond them.
    """
    known = (~gaps).sum(axis=0)
    shares = np.where(known <= MOST_KNOWN, 1, _KRIGED_SHARE * np.minimum(_MOSTLY_KRIGED_UP_TO / known, 1))
    return [(gap, shares[gap[1]]) for gap in untried(gaps, hidden) if len(gap[0]) > longest_outage(len(gaps))]


def _in_scant_columns(cells: Mask, gaps: Mask) -> list[tuple[Gap, float]]:
    """Those of the ``cells`` whose column has gaps and few values, column by column, each with kriging's weight."""
    if gaps.shape[1] > MOST_KRIGED_COLUMNS:
        return []
    is_scant = cells.any(axis=0) & gaps.any(axis=0) & ((~gaps).sum(axis=0) <= MOST_KNOWN)
    return [((np.flatnonzero(cells[:, column]), int(column)), _KRIGED_SHARE) for column in np.flatnonzero(is_scant)]


def _plausible(table: Floats, values: Floats) -> Floats:
    """Estimates within their columns' limits, and rounded where the known ``values`` are counts.

    An extreme that a column reaches again and again is a limit too, such as a pump's full speed.
    """
    extremes = np.array([np.nanmin(values, axis=0), np.nanmax(values, axis=0)])
    is_stop = (values[:, None] == extremes).sum(axis=0) >= _TIMES_AT_A_STOP
    table = table.clip(*np.where(is_stop, extremes, limits(values)))
    known = ~np.isnan(values)
    are_counts = (~known | (values == values.round())).all(axis=0) & (known.sum(axis=0) >= _ENOUGH_TO_BE_COUNTS)
    return np.where(are_counts, table.round() + 0.0, table)


def _mean_weights(weights: Floats, to_krige: list[tuple[Gap, float]], gaps: Mask) -> Floats:
    """Each candidate's mean weight in each column's gaps, as (columns, candidates)."""
    counts = np.maximum(gaps.sum(axis=0), 1)
    deep = ((depths(gaps) > 1).sum(axis=0) / counts)[:, None]
    means = np.zeros((len(counts), len(CANDIDATES)))
    for (rows, column), share in to_krige:
        means[column, -1] += share * len(rows) / counts[column]
    means[:, : weights.shape[-1]] = (1 - means[:, -1:]) * ((1 - deep) * weights[0] + deep * weights[1])
    return means


def _estimates(tables: list[Floats], times: Floats, rng: Generator, progress: Progress) -> Iterator[Floats]:
    """For each table in turn, the estimates that suit its shape, as (rows, columns, candidates)."""
    count = CANDIDATES.index(_last_suited(*tables[0].shape)) + 1
    estimates = chain.from_iterable(islice(_candidates(table, times, rng), count) for table in tables)
    stack = []
    for _ in progress(list(range(len(tables) * count))):
        stack.append(next(estimates))
        if len(stack) == count:
            yield np.stack(stack, axis=-1)
            stack = []


def _last_suited(rows: int, columns: int) -> str:
    """The last of the ``CANDIDATES`` to try on a table. Kriging is never tried: it starts from the others' blend."""
    if columns == 1:
        return "similar rows and past"
    if columns > _MOST_COLUMNS_FOR_REGRESSION or rows > _MOST_ROWS_FOR_REGRESSION:
        return "closest rows"
    return "regression"


def _candidates(values: Floats, times: Floats, rng: Generator) -> Iterator[Floats]:
    """The estimates in the order of ``CANDIDATES``, each worked out only when it is asked for."""
    normal, standard = Scale.normal(values), Scale.standard(values)
    scores = smooth(normal.forward(values), times, rng)
    yield normal.back(scores)
    yield standard.back(smooth(standard.forward(values), times, rng))
    yield interpolate(values, times)
    similar = analogues(values, scores, times, with_own_past=False)
    yield similar
    yield analogues(values, (scores + normal.forward(similar)) / 2, times, with_own_past=True)
    yield closest_rows(values)
    yield standard.back(conditional_means(standard.forward(values), _REGRESSION_TOLERANCE))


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
