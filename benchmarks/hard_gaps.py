"""The default gap filler beside stock tools where it has least to learn from: tiny tables, lone series, long outages.

Usage: python benchmarks/hard_gaps.py [TABLES of each kind, 30] [FIRST SEED, 0]

All tables are simulated. A ratio is the mean error of `auto` over that of the kind's best peer, and `chance` is its
standard error. `held` is the share of hidden values inside the 90 % ranges, and `stated` the stated error over
the true one.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from sklearn.ensemble import RandomForestRegressor
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

from sk_dss import imputation


def drift(random, rows, columns, memory):
    """Series with a variance of 1 that keep a share of their last value."""
    shocks = random.normal(size=(rows + 200, columns))
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks, axis=0)[200:]


def walks(random, rows, columns):
    return 200 + random.normal(size=(rows, columns)).cumsum(axis=0)


def cycle(random, rows, period):
    return np.sin(2 * np.pi * (np.arange(rows)[:, None] / period + random.random()))


def one_relative(random):
    table = 200 + drift(random, 45, 6, 0.5)
    table[:, 0] = 400 - table[:, 3] + 0.4 * random.normal(size=45)
    return table


def parts_of_a_sum(random):
    parts = 200 + drift(random, 42, 3, 0.7)
    return np.column_stack([parts.sum(axis=1) + 0.1 * random.normal(size=42), parts])


def dilution(random):
    flow = np.exp(0.4 * drift(random, 30, 1, 0.6))
    return np.hstack([500 / flow, 900 * flow, 300 * flow**0.5]) * random.lognormal(0, 0.08, (30, 3))


KINDS = {
    "12 rows, related": lambda r: 200 + r.normal(size=(12, 1)) * [1, -2, 1] + 0.5 * r.normal(size=(12, 3)),
    "24 rows, seasons": lambda r: 200 + cycle(r, 24, 12) * [1, 2] + 0.4 * r.normal(size=(24, 2)),
    "25 rows, random walks": lambda r: walks(r, 25, 5),
    "30 rows, dilution": dilution,
    "36 rows, trends": lambda r: 200 + np.arange(36)[:, None] * r.normal(0, 0.1, 3) + 0.5 * drift(r, 36, 3, 0.3),
    "40 rows, lone series": lambda r: 200 + drift(r, 40, 1, 0.85),
    "45 rows, one relative": one_relative,
    "50 rows, skewed": lambda r: 200 * np.exp(0.7 * drift(r, 50, 1, 0.6) + 0.3 * r.normal(size=(50, 4))),
    "90 rows, related": lambda r: 200 + drift(r, 90, 1, 0.9) + 0.3 * r.normal(size=(90, 3)),
    "18 rows, one pair": lambda r: 200 + drift(r, 18, 1, 0.4) * [2, -1] + 0.4 * r.normal(size=(18, 2)),
    "28 rows, weekly": lambda r: 200 + cycle(r, 28, 7) * r.uniform(0.5, 2, 4) + 0.6 * drift(r, 28, 4, 0.5),
    "33 rows, set point": lambda r: np.hstack([walks(r, 3, 1).repeat(11, axis=0), 200 + drift(r, 33, 2, 0.5)]),
    "42 rows, parts of a sum": parts_of_a_sum,
    "300 rows, related": lambda r: 200 + drift(r, 300, 2, 0.9) @ r.normal(size=(2, 5)) + 0.5 * r.normal(size=(300, 5)),
    "365 rows, lone walk": lambda r: walks(r, 365, 1),
    "365 rows, random walks": lambda r: walks(r, 365, 3),
    "365 rows, lone season": lambda r: 200 + cycle(r, 365, 365) + 0.25 * drift(r, 365, 1, 0.5),
}


def hide(random, shape, pattern):
    """A fifth of all cells, or one outage in the first column: two thirds of a small table, or 120 rows."""
    hidden = np.zeros(shape, dtype=bool)
    if pattern == "outage":
        length = min(2 * shape[0] // 3, 120)
        start = random.integers(shape[0] - length + 1)
        hidden[start : start + length, 0] = True
    while not hidden.any():
        hidden = random.random(shape) < 0.2
    return hidden


def chained(table, estimator=None, **options):
    scale = table.std().replace(0, 1)
    imputer = IterativeImputer(estimator, skip_complete=True, random_state=0, **options).set_output(transform="pandas")
    return imputer.fit_transform((table - table.mean()) / scale) * scale + table.mean()


def trial(truth, hidden):
    table = truth.mask(hidden)
    result = imputation.fill(table)
    forest = RandomForestRegressor(50, max_features=1 / 3, random_state=0)
    fills = {
        "auto": result.table,
        "interpolation": table.interpolate(limit_direction="both"),
        "ridge": chained(table),
        "forests": chained(table, forest, max_iter=min(hidden.any(axis=0).sum(), 2)),
    }
    errors = {name: ((fill - truth).where(hidden).abs().mean() / truth.std()).mean() for name, fill in fills.items()}
    held = ((result.low <= truth) & (truth <= result.high)).to_numpy()[hidden].mean()
    return errors | {"held": held, "stated": (result.quality.set_index("column")["error"] / truth.std()).mean()}


def summary(trials):
    best = trials[["interpolation", "ridge", "forests"]].mean().idxmin()
    ratio = trials["auto"].mean() / trials[best].mean()
    chance = (trials["auto"] - ratio * trials[best]).sem() / trials[best].mean()
    stated = trials["stated"].mean() / trials["auto"].mean()
    return (
        f"ratio {ratio:.2f}  chance {chance:.2f}  held {trials['held'].mean():.2f}  stated {stated:.2f}  best: {best}"
    )


def main(count=30, first=0, kinds=KINDS, patterns=("scattered", "outage")):
    warnings.simplefilter("ignore")
    for name, make in kinds.items():
        for pattern in patterns:
            trials = []
            for random in map(np.random.default_rng, range(first, first + count)):
                truth = pd.DataFrame(make(random)).add_prefix("x")
                trials.append(trial(truth, hide(random, truth.shape, pattern)))
            print(f"{name:24}{pattern:11}{summary(pd.DataFrame(trials))}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
