"""Every method by name, behind one way of calling it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from sk_dss.findings import ConfigError
from sk_dss.imputation import amelia, auto, chained, kalman, neighbours
from sk_dss.imputation.interpolation import interpolate
from sk_dss.imputation.kohonen import KohonenMap
from sk_dss.imputation.masks import Mask
from sk_dss.metrics import Floats


@dataclass(frozen=True)
class Method:
    """A way of filling gaps.

    ``run(values, times, rng, **options)`` gets an (n, k) table in time order, in which every column varies and some
    cell is NaN. It returns one completed table, or a stack of them. ``quick`` methods are compared by default.
    ``options`` names those that ``run`` takes.
    """

    summary: str
    run: Callable[..., Floats]
    quick: bool = True
    options: tuple[str, ...] = ()


def _miss_forest(values: Floats, times: Floats, rng: np.random.Generator, **options: int) -> Floats:
    return chained.miss_forest(values, rng, **options).filled


_FOREST = ("trees", "rounds")

METHODS = {
    "auto": Method(
        "Time and the other columns together, blended by a trial on the table",
        lambda values, times, rng: auto.blend(values, times, rng).filled,
    ),
    "mean": Method("The column's mean", lambda values, *_: np.broadcast_to(np.nanmean(values, axis=0), values.shape)),
    "linear": Method("Linear interpolation in time", lambda values, times, _: interpolate(values, times)),
    "kalman": Method("Kalman smoothing on a local linear trend", kalman.structural),
    "knn": Method("The root-n nearest rows by Gower's distance", neighbours.gower_neighbours, options=("neighbours",)),
    "regression": Method(
        "Linear regression on the other columns",
        partial(chained.with_regressor, regressor="linear_model.LinearRegression", rounds=1),
        options=("rounds",),
    ),
    "mice_pmm": Method(
        "MICE with predictive mean matching; five tables", chained.mice_pmm, options=("tables", "rounds")
    ),
    "mice_forest": Method(
        "MICE with random forests; five tables", chained.mice_forest, quick=False, options=("tables", *_FOREST)
    ),
    "missforest": Method("missForest: 100 trees, until its stopping rule", _miss_forest, quick=False, options=_FOREST),
    "missforest_quick": Method(
        "missForest: 10 trees, one round", partial(_miss_forest, trees=10, rounds=1), options=_FOREST
    ),
    "missranger": Method(
        "missRanger: chained forests with predictive mean matching",
        lambda values, _, rng, **options: chained.miss_ranger(values, rng, **options).filled,
        quick=False,
        options=(*_FOREST, "donors"),
    ),
    "amelia": Method(
        "Amelia's bootstrapped EM on a joint normal model; five tables", amelia.bootstrapped_em, options=("tables",)
    ),
    "kohonen": Method("A Kohonen self-organising map", lambda values, *_: KohonenMap.train(values).fill(values)),
} | {
    name: Method(
        f"Chained equations with {regressor.partition('.')[2]}",
        partial(chained.with_regressor, regressor=regressor),
        quick=False,
        options=("rounds",),
    )
    for name, regressor in chained.REGRESSORS.items()
}


def catalogue() -> pd.DataFrame:
    """A row for each method."""
    rows = [(name, method.quick, method.summary) for name, method in METHODS.items()]
    return pd.DataFrame(rows, columns=["method", "quick", "summary"])


def method_named(name: str, /, **options: int) -> Method:
    """Look a method up and check its options, or say which there are."""
    if not isinstance(name, str):
        raise ConfigError(f"A method is one name, such as 'auto', not a {type(name).__name__}.")
    if name not in METHODS:
        raise ConfigError(f"There is no method called {name!r}. Choose from: {', '.join(METHODS)}.")
    known = METHODS[name].options
    for option, value in options.items():
        if option not in known:
            raise ConfigError(f"The method {name} has no option {option!r}. It has: {', '.join(known) or 'none'}.")
        if not isinstance(value, int | np.integer) or value < 1:
            raise ConfigError(f"{option} must be a whole number from 1, not {value!r}.")
    return METHODS[name]


def varying(values: Floats) -> Mask:
    """The columns with at least two different values: the only ones that a model can learn from."""
    return np.asarray(np.fmax.reduce(values, initial=-np.inf) > np.fmin.reduce(values, initial=np.inf))


def complete(name: str, values: Floats, times: Floats, seed: int = 0, **options: int) -> Floats:
    """Fill an (n, k) table whose ``times`` rise, and return the method's m completed tables as (m, n, k).

    Known values are returned as they are. A constant column is filled with its value, and an empty one stays empty.
    """
    method, modelled = method_named(name), varying(values)
    tables = values[None, :, modelled]
    if np.isnan(tables).any():
        tables = method.run(values[:, modelled], times, np.random.default_rng(seed), **options)
    return merged(values, modelled, tables)


def merged(values: Floats, modelled: Mask, tables: Floats) -> Floats:
    """Put one or several estimates of the ``modelled`` columns into the gaps of the whole table, as (m, n, k)."""
    tables = np.array(tables, ndmin=3)
    estimates = np.tile(np.fmax.reduce(values, initial=np.nan), (len(tables), len(values), 1))
    estimates[..., modelled] = tables
    return np.where(np.isnan(values), estimates, values)
