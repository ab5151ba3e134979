"""Chained equations: each column in turn is predicted from all the others, and the round is repeated."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from numpy.random import Generator

from sk_dss.imputation.masks import Mask
from sk_dss.imputation.scales import moments
from sk_dss.metrics import Floats

# From the predictors and values of the rows that have a value, and the predictors of those that lack it.
Predict = Callable[[Floats, Floats, Floats], Floats]

REGRESSORS = {
    "random_forest": "ensemble.RandomForestRegressor",
    "adaboost": "ensemble.AdaBoostRegressor",
    "bagging": "ensemble.BaggingRegressor",
    "svr": "svm.SVR",
    "bayesian_ridge": "linear_model.BayesianRidge",
    "ridge": "linear_model.Ridge",
    "extra_trees": "ensemble.ExtraTreesRegressor",
    "gradient_boosting": "ensemble.GradientBoostingRegressor",
    "hist_gradient_boosting": "ensemble.HistGradientBoostingRegressor",
    "theil_sen": "linear_model.TheilSenRegressor",
}


@dataclass(frozen=True)
class ForestFill:
    """A table filled by forests, the rounds that it took, and each column's out-of-bag error.

    The error is the root of the out-of-bag mean squared error over the variance; NaN for a column without gaps.
    """

    filled: Floats
    rounds: int
    out_of_bag_error: Floats


def with_regressor(values: Floats, times: Floats, rng: Generator, *, regressor: str, rounds: int = 5) -> Floats:
    """Run scikit-learn's IterativeImputer on standardised columns, with one of its regressors at its defaults."""
    if "IterativeImputer" not in import_module("sklearn.impute").__all__:  # experimental before scikit-learn 1.10
        import_module("sklearn.experimental.enable_iterative_imputer")
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.impute import IterativeImputer

    module, name = regressor.split(".")
    estimator = getattr(import_module(f"sklearn.{module}"), name)()
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=_seed(rng))
    if "max_subpopulation" in estimator.get_params():
        estimator.set_params(max_subpopulation=500)  # Theil-Sen's 10,000 subsets take seconds for every fit
    mean, deviation = moments(values)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        imputer = IterativeImputer(estimator, max_iter=rounds, skip_complete=True)
        return np.asarray(mean + deviation * imputer.fit_transform((values - mean) / deviation))


def mice_pmm(values: Floats, times: Floats, rng: Generator, *, tables: int = 5, rounds: int = 5) -> Floats:
    """MICE with predictive mean matching (van Buuren and Groothuis-Oudshoorn).

    Coefficients are drawn from the linear regression's posterior, and a gap takes the observed value of one of the five
    rows whose fitted value is nearest to its own prediction.
    """

    def predict(seen: Floats, target: Floats, unseen: Floats) -> Floats:
        mean, deviation = moments(seen)
        seen, unseen = (np.column_stack([np.ones(len(rows)), (rows - mean) / deviation]) for rows in (seen, unseen))
        inverse = np.linalg.inv(seen.T @ seen + 1e-5 * len(seen) * np.eye(seen.shape[1]))
        centred = target - target.mean()
        slopes = inverse @ (seen.T @ centred)
        variance = np.square(centred - seen @ slopes).sum() / rng.chisquare(max(len(seen) - len(slopes), 1))
        drawn = slopes + np.sqrt(variance) * np.linalg.cholesky(inverse) @ rng.standard_normal(len(slopes))
        return _match(seen @ slopes, target, unseen @ drawn, 5, rng)

    return _chains(values, predict, rng, tables, rounds)


def mice_forest(
    values: Floats, times: Floats, rng: Generator, *, tables: int = 5, rounds: int = 5, trees: int = 10
) -> Floats:
    """MICE with random forests: a gap takes an observed value from the leaf that it reaches in a random tree."""

    def predict(seen: Floats, target: Floats, unseen: Floats) -> Floats:
        forest = _forest(trees, 1 / 3, rng, min_samples_leaf=5).fit(seen, target)
        leaves = (forest.apply(seen) * trees + np.arange(trees)).ravel()  # numbered apart from tree to tree
        tree = rng.integers(trees, size=len(unseen))
        reached = forest.apply(unseen)[np.arange(len(unseen)), tree] * trees + tree
        order = leaves.argsort(kind="stable")
        first, last = (np.searchsorted(leaves[order], reached, side) for side in ("left", "right"))
        return np.asarray(target[order[rng.integers(first, last)] // trees])

    return _chains(values, predict, rng, tables, rounds)


def miss_forest(values: Floats, rng: Generator, *, trees: int = 100, rounds: int = 10) -> ForestFill:
    """Run missForest: chained forests from a start at the means. Of p predictors, a split tries the root of p.

    ``values`` is (n, k) in any units, with NaN for a gap; every column must vary. ``rng`` gives the random draws. Each
    forest has ``trees`` trees, and there are at most ``rounds`` rounds. Returns the filled table, in the same units.

    It stops when sum((new - old)^2) / sum(new^2) first fails to fall, and returns the round before. The sums are over
    standardised columns, so that no unit decides it. Source: Stekhoven and Bühlmann's method, as described in
    "Comparison of Imputation Methods for Activated Sludge Data".
    """
    mean, deviation = moments(values)

    def change(old: Floats, new: ForestFill) -> float:
        return float(np.square((new.filled - old) / deviation).sum() / np.square((new.filled - mean) / deviation).sum())

    return _forest_rounds(values, rng, trees, rounds, donors=0, criterion=change)


def miss_ranger(values: Floats, rng: Generator, *, trees: int = 100, rounds: int = 10, donors: int = 10) -> ForestFill:
    """Run missRanger: chained forests whose predictions are matched to observed values.

    ``values``, ``rng``, ``trees``, ``rounds`` and the result are as in ``miss_forest``. A gap takes the value of one of
    the ``donors`` rows with the nearest out-of-bag prediction. It stops when the mean out-of-bag error first fails to
    fall, and returns the round before.

    Source: Mayer's method, as described in "Comparison of Imputation Methods for Activated Sludge Data".
    """

    def error(old: Floats, new: ForestFill) -> float:
        return float(np.nansum(np.square(new.out_of_bag_error)))

    return _forest_rounds(values, rng, trees, rounds, donors=donors, criterion=error)


def _forest_rounds(
    values: Floats,
    rng: Generator,
    trees: int,
    rounds: int,
    *,
    donors: int,
    criterion: Callable[[Floats, ForestFill], float],
) -> ForestFill:
    gaps = np.isnan(values)
    errors: list[float] = []

    def predict(seen: Floats, target: Floats, unseen: Floats) -> Floats:
        forest = _forest(trees, "sqrt", rng, min_samples_split=6).fit(seen, target)
        out_of_bag = _out_of_bag(forest, seen)
        scored = ~np.isnan(out_of_bag)
        if not scored.any():
            out_of_bag, scored = np.full(len(target), target.mean()), ~scored
        errors.append(np.sqrt(np.square(out_of_bag - target)[scored].mean() / target.var()))
        predicted: Floats = forest.predict(unseen)
        return _match(out_of_bag[scored], target[scored], predicted, donors, rng) if donors else predicted

    best = ForestFill(np.where(gaps, np.nanmean(values, axis=0), values), 0, np.full(values.shape[1], np.nan))
    lowest = np.inf
    for number in range(1, rounds + 1):
        errors.clear()
        latest = ForestFill(_round(best.filled, gaps, predict), number, np.full(values.shape[1], np.nan))
        latest.out_of_bag_error[_visiting_order(gaps)] = errors
        if (score := criterion(best.filled, latest)) >= lowest:
            break
        best, lowest = latest, score
    return best


def _chains(values: Floats, predict: Predict, rng: Generator, tables: int, rounds: int) -> Floats:
    """Independent chains, each started from random observed values."""
    gaps = np.isnan(values)
    completed = np.repeat(values[None], tables, axis=0)
    for table in completed:
        for column, missing in zip(table.T, gaps.T, strict=True):
            column[missing] = rng.choice(column[~missing], missing.sum())
        for _ in range(rounds):
            table[:] = _round(table, gaps, predict)
    return completed


def _round(table: Floats, gaps: Mask, predict: Predict) -> Floats:
    table = table.copy()
    mean, deviation = moments(table)
    for number in _visiting_order(gaps):
        missing = gaps[:, number]
        others = np.delete((table - mean) / deviation, number, axis=1) if len(mean) > 1 else np.zeros_like(table)
        table[missing, number] = predict(others[~missing], table[~missing, number], others[missing])
    return table


def _visiting_order(gaps: Mask) -> list[int]:
    """The columns with gaps, fewest gaps first."""
    counts = gaps.sum(axis=0)
    return [number for number in counts.argsort(kind="stable") if counts[number]]


def _match(fitted: Floats, observed: Floats, predicted: Floats, donors: int, rng: Generator) -> Floats:
    """For each prediction, the observed value of a random one of the ``donors`` rows with the nearest fitted value."""
    order = np.lexsort([rng.random(len(fitted)), fitted])
    ranked = fitted[order]
    donors = min(donors, len(order))
    # The nearest rows are consecutive in rank. Their window moves on where the row after it is nearer than its first.
    turns = (ranked[:-donors] + ranked[donors:]) / 2
    first = rng.integers(np.searchsorted(turns, predicted), np.searchsorted(turns, predicted, "right") + 1)
    return np.asarray(observed[order[first + rng.integers(donors, size=len(predicted))]])


def _forest(trees: int, features: float | str, rng: Generator, **limits: int) -> Any:
    from sklearn.ensemble import RandomForestRegressor

    return RandomForestRegressor(trees, max_features=features, random_state=_seed(rng), **limits)


def _out_of_bag(forest: Any, rows: Floats) -> Floats:
    """Each row's prediction by the trees that never saw it; NaN, not scikit-learn's 0, where every tree did."""
    total, votes = np.zeros((2, len(rows)))
    for tree, sample in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        unseen = np.bincount(sample, minlength=len(rows)) == 0
        total += unseen * tree.predict(rows)
        votes += unseen
    return np.asarray(total / np.where(votes > 0, votes, np.nan))


def _seed(rng: Generator) -> int:
    return int(rng.integers(2**31))
