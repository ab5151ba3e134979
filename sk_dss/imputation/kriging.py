"""Kriging: a gap's expected value and its uncertainty, where too little can be hidden to try other estimates.

A column is a linear function of the other columns, plus a part that is alike in nearby rows, plus noise. How large
each part is, and what "nearby" means, is not fitted: a few dozen values cannot settle it. Instead, some hundreds of
such models are averaged by how well each explains the known values. The models and their odds are product defaults.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from sk_dss.imputation.masks import Gap, Rows
from sk_dss.imputation.neighbours import thinned
from sk_dss.imputation.scales import moments
from sk_dss.metrics import Floats
from sk_dss.progress import Progress

Kernel = Callable[[Floats, Floats], Floats]  # a covariance, from two rows' distance in time and in the other columns

MOST_KNOWN = 100  # of a column's values, for one gap
MOST_KRIGED_COLUMNS = 30  # for kriging every column of a table in a second or two
_NEAREST_KNOWN = 40
_MOST_COMPONENTS = 30
_ROWS_AT_ONCE = 2_000
_LENDERS = 4
_ROUNDING = 1e-9
_BORROWED = 0.85  # of the prior odds; the columns of a table tend to be of one kind
_NEGLIGIBLE = 2e-4  # of the mixture; under the mean share, so some model always remains


def _rough(reach: float) -> Kernel:
    return lambda lag, _: np.exp(-lag / reach)


def _smooth(reach: float) -> Kernel:
    return lambda lag, _: (1 + lag / reach) * np.exp(-lag / reach)


def _curved(reach: float) -> Kernel:
    return lambda _, distance: (1 + distance / reach) * np.exp(-distance / reach)


# Each kernel, noise and signal has its prior odds beside it. Time is counted in lengths of the table.
_KERNELS: dict[Kernel, float] = {
    lambda lag, _: -lag: 4,  # a random walk
    **{_rough(reach): 0.5 for reach in (1 / 100, 1 / 30, 1 / 10, 1 / 3)},
    **{_smooth(reach): 0.3 for reach in (1 / 30, 1 / 10, 1 / 3, 1)},
    **{_curved(reach): 1 for reach in (0.7, 2.5)},
}
_NOISES = {1e-4: 3, 0.003: 1, 0.03: 1, 0.1: 1, 0.3: 1, 1: 1, 3: 1, 10: 1, 1000: 4}  # over the kernel's variance
# The linear part's variance over all the rest: of all other columns together, or of the most related one alone.
_SIGNALS: dict[tuple[float, float], float] = {
    (0, 0): 6,
    **{(signal, 0): 1 for signal in (0.1, 0.5, 3, 20, 200, 1e4)},
    **{(0, signal): 1.5 for signal in (2, 20, 1e3)},
}
_NOISE, _OF_ALL, _OF_ONE = np.array([(noise, *signal) for noise in _NOISES for signal in _SIGNALS]).T
_ODDS = np.outer(list(_KERNELS.values()), np.outer(list(_NOISES.values()), list(_SIGNALS.values())))
_ODDS[:, (_OF_ALL + _OF_ONE >= 2) & (_NOISE >= 10)] *= 24  # a close relation usually leaves plain noise


def krige(
    values: Floats, completed: Floats, times: Floats, gaps: list[Gap], progress: Progress = iter
) -> tuple[Floats, Floats]:
    """The mean and standard deviation of each cell of the ``gaps``, as two tables that are NaN elsewhere.

    ``values`` is (n, k) with NaN for a gap, and every column varies. ``completed`` has a first estimate in each gap.
    """
    mean, deviation = np.full((2, *values.shape), np.nan)
    if not gaps:
        return mean, deviation
    known, lenders = ~np.isnan(values), {}
    if known.sum(axis=0).min() < MOST_KNOWN:
        for column in np.argsort(-known.sum(axis=0), kind="stable")[:_LENDERS]:
            lender = _Column.near(values, completed, times, (np.flatnonzero(known[:, column]), column))
            if lender.predictors:  # or it would know nothing of how the columns are related
                lenders[column] = lender.shares(_ODDS)
    for rows, column in progress(gaps):
        odds = _ODDS / _ODDS.sum()
        if lent := [shares for lender, shares in lenders.items() if lender != column]:
            odds = (1 - _BORROWED) * odds + _BORROWED * np.mean(lent, axis=0)
        fitted = _Column.near(values, completed, times, (rows, column))
        for batch in np.array_split(rows, 1 + len(rows) // _ROWS_AT_ONCE):
            mean[batch, column], deviation[batch, column] = fitted.predict(batch, odds)
    return mean, deviation


@dataclass(frozen=True)
class _Models:
    """One kernel's models, one for each noise and signal. Rows are turned so that their errors are independent."""

    kernel: Kernel
    row_means: Floats
    turn: Floats
    design: Floats
    precisions: Floats
    slopes: Floats
    slope_covariances: Floats
    residuals: Floats
    variances: Floats
    log_likelihoods: Floats

    @classmethod
    def fit(cls, kernel: Kernel, distances: Floats, design: Floats, target: Floats) -> Self:
        """Generalised least squares with a ridge on the slopes. The intercept and the variance are integrated out."""
        covariances = kernel(*distances)
        row_means = covariances.mean(axis=0)
        sizes, turn = np.linalg.eigh(_centred(kernel, covariances, row_means)[0])
        design, target = turn.T @ design, turn.T @ target
        precisions = 1 / (sizes.clip(min=0) + _NOISE[:, None])
        signals = np.column_stack([*[_OF_ALL] * (design.shape[1] - 2), _OF_ONE])
        ridges = 1 / (signals * (1 + _NOISE[:, None]) + 1e-9)
        weighted = design.T * precisions[:, None]
        information = weighted @ design + np.pad(ridges, ((0, 0), (1, 0)))[..., None] * np.eye(design.shape[1])
        slope_covariances = np.linalg.inv(information)
        slopes = np.einsum("mij,mj->mi", slope_covariances, weighted @ target)
        residuals = target - slopes @ design.T
        misfit = (precisions * residuals**2).sum(axis=1) + (ridges * slopes[:, 1:] ** 2).sum(axis=1) + 1e-12
        volume = np.linalg.slogdet(information)[1] - np.log(precisions).sum(axis=1) - np.log(ridges).sum(axis=1)
        log_likelihoods = -(volume + (len(target) - 1) * np.log(misfit)) / 2
        variances = misfit / max(len(target) - 3, 0.5)
        return cls(
            kernel,
            row_means,
            turn,
            design,
            precisions,
            slopes,
            slope_covariances,
            residuals,
            variances,
            log_likelihoods,
        )

    def predict(self, distances: Floats, design: Floats, chosen: Rows) -> tuple[Floats, Floats]:
        """The means and variances of new rows, as (chosen models, rows)."""
        covariances, own = _centred(self.kernel, self.kernel(*distances), self.row_means)
        covariances, precisions = covariances @ self.turn, self.precisions[chosen]
        means = self.slopes[chosen] @ design.T + (precisions * self.residuals[chosen]) @ covariances.T
        leverage = design - covariances @ (precisions[..., None] * self.design)
        spread = own + _NOISE[chosen, None] - precisions @ np.square(covariances).T
        spread += (leverage @ self.slope_covariances[chosen] * leverage).sum(axis=-1)
        return means, spread.clip(min=0) * self.variances[chosen, None]


@dataclass(frozen=True)
class _Column:
    """All models of one column, fitted to its standardised values in the rows ``seen``."""

    centre: float
    scale: float
    seen: Rows
    predictors: int
    times: Floats
    others: Floats
    design: Floats
    models: list[_Models]

    @classmethod
    def near(cls, values: Floats, completed: Floats, times: Floats, gap: Gap) -> Self:
        """Fit on the values nearest to a gap and on some from all over, with the columns measured here and there."""
        rows, column = gap
        seen = _sample(np.flatnonzero(~np.isnan(values[:, column])), rows)
        usable = np.maximum(np.isnan(values[rows]).mean(axis=0), np.isnan(values[seen]).mean(axis=0)) <= 0.5
        usable[column] = False
        sample = np.union1d(seen, thinned(rows, MOST_KNOWN))
        mean, deviation = moments(completed[sample])
        usable &= np.ptp(completed[sample], axis=0) > _ROUNDING * np.abs(mean)  # a set point may not move on these rows
        scores = ((completed - mean) / deviation)[:, usable]
        others, weighted = _components(scores, sample)
        times = (times - times[0]) / (np.ptp(times) or 1)
        centre, scale = map(float, moments(values[seen, column]))
        target, distances = (values[seen, column] - centre) / scale, _distances(times, others, seen, seen)
        design = np.column_stack([np.ones(len(values)), weighted, _most_related(scores, seen, target)])
        models = [_Models.fit(kernel, distances, design[seen], target) for kernel in _KERNELS]
        return cls(centre, scale, seen, int(usable.sum()), times, others, design, models)

    def shares(self, odds: Floats) -> Floats:
        """Each model's posterior probability."""
        log_likelihoods = np.array([models.log_likelihoods for models in self.models])
        odds = odds / np.where(_OF_ONE, max(self.predictors, 1), 1)  # the more columns, the likelier a chance relation
        shares = odds * np.exp(log_likelihoods - log_likelihoods.max())
        return np.asarray(shares / shares.sum())

    def predict(self, rows: Rows, odds: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of the models' mixture, in the column's unit."""
        shares, distances = self.shares(odds), _distances(self.times, self.others, rows, self.seen)
        likely = shares > _NEGLIGIBLE
        predictions = [
            models.predict(distances, self.design[rows], np.flatnonzero(chosen))
            for models, chosen in zip(self.models, likely, strict=True)
            if chosen.any()
        ]
        means, variances = np.concatenate(predictions, axis=1)
        mean = np.average(means, axis=0, weights=shares[likely])
        variance = np.average(variances + np.square(means - mean), axis=0, weights=shares[likely])
        return self.centre + self.scale * mean, self.scale * np.sqrt(variance)


def _sample(known: Rows, rows: Rows) -> Rows:
    """At most ``MOST_KNOWN`` of the known rows: those nearest to ``rows``, and evenly spaced others."""
    by_distance = known[np.maximum(rows[0] - known, known - rows[-1]).argsort(kind="stable")]
    nearest, rest = np.split(by_distance, [_NEAREST_KNOWN])
    return np.union1d(nearest, thinned(np.sort(rest), MOST_KNOWN - _NEAREST_KNOWN))


def _components(table: Floats, rows: Rows) -> tuple[Floats, Floats]:
    """Standard scores' principal components with a total variance of 1, and the same with more weight on the first.

    What many columns share is more likely to bear on one more column than what each has alone.
    """
    _, sizes, directions = np.linalg.svd(table[rows], full_matrices=False)
    plain = table @ directions[:_MOST_COMPONENTS].T
    plain, weighted = (
        each / (np.sqrt(each[rows].var(axis=0).sum()) or 1) for each in (plain, plain * sizes[:_MOST_COMPONENTS])
    )
    return plain, weighted


def _most_related(scores: Floats, seen: Rows, target: Floats) -> Floats:
    """The column that has the highest correlation with the target, of either sign; zeros if there is no column."""
    if not scores.size:
        return np.zeros(len(scores))
    return np.asarray(scores[:, np.argmax(np.abs(target @ scores[seen]) / moments(scores[seen])[1])])


def _distances(times: Floats, others: Floats, rows: Rows, seen: Rows) -> Floats:
    """From each of ``rows`` to each seen row: in time, and in the other columns."""
    squares = np.square(others).sum(axis=1)
    apart = np.sqrt((squares[rows, None] + squares[seen] - 2 * others[rows] @ others[seen].T).clip(min=0))
    return np.array([np.abs(times[rows, None] - times[seen]), apart])


def _centred(kernel: Kernel, covariances: Floats, row_means: Floats) -> tuple[Floats, Floats]:
    """Rows' covariances with the seen rows, and their variances, about the seen rows' mean and over their variance.

    This puts all kernels on one scale, also the random walk's, which has no variance of its own.
    """
    at_zero, overall = kernel(np.zeros(1), np.zeros(1)).item(), row_means.mean()
    own_means, scale = covariances.mean(axis=1), max(at_zero - overall, 1e-9)
    return (covariances - row_means - own_means[:, None] + overall) / scale, (at_zero - 2 * own_means + overall) / scale
