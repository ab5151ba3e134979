"""Analyses of several imputed tables, pooled by Rubin's rules."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sk_dss.findings import ConfigError, DataError


def pool(estimates: ArrayLike, variances: ArrayLike, degrees_of_freedom: float = np.inf) -> pd.DataFrame:
    """Pool p quantities that were each estimated on m imputed tables, by Rubin's rules.

    ``estimates`` may have any units, and ``variances`` has their squares. Both are (m, p), or (m,) for one quantity. A
    NaN estimate makes its quantity's estimate and range NaN. ``degrees_of_freedom`` are those of a complete table.

    Returns a row for each quantity. The ``estimate`` is the mean. Its variance is T = W + (1 + 1/m) B, for the mean
    variance W within tables and the variance B between them. ``missing_share`` is the part of T that the gaps cause.
    The 90 % range uses Student's t, with Barnard and Rubin's degrees of freedom when those of a complete table are
    given.
    """
    from scipy.special import stdtrit

    points = np.column_stack([np.asarray(estimates, dtype=np.float64)])
    within = np.column_stack([np.asarray(variances, dtype=np.float64)]).mean(axis=0)
    count, mean = len(points), points.mean(axis=0)
    between = (1 + 1 / count) * points.var(axis=0, ddof=1) if count > 1 else np.zeros_like(mean)
    error = np.sqrt(within + between)
    with np.errstate(divide="ignore", invalid="ignore"):
        share = np.nan_to_num(between / (within + between))
        observed = degrees_of_freedom * (1 - 2 / (degrees_of_freedom + 3)) * (1 - share)
        freedom = 1 / (share**2 / (count - 1) + 1 / observed) if count > 1 else degrees_of_freedom
    margin = stdtrit(freedom, 0.95) * error
    return pd.DataFrame(
        {
            "estimate": mean,
            "estimate_low": mean - margin,
            "estimate_high": mean + margin,
            "standard_error": error,
            "degrees_of_freedom": freedom,
            "missing_share": share,
        }
    )


def regress(tables: Sequence[pd.DataFrame], response: Hashable, predictors: Sequence[Hashable]) -> pd.DataFrame:
    """Least squares of the column ``response`` on the ``predictors``, in each of the ``tables``, pooled by ``pool``.

    A row with a gap in any of those columns is left out; too few rows are a DataError. Returns a row for each ``term``,
    the intercept first, with the ``rows`` used and the mean ``r2``. A coefficient is in the unit of the response per
    unit of its predictor. Source of the pooled mean: "Comparison of Imputation Methods for Activated Sludge Data".
    """
    tables = [tables] if isinstance(tables, pd.DataFrame) else tables
    predictors = [predictors] if isinstance(predictors, str) else predictors
    names = [response, *predictors]
    numeric = tables[0].select_dtypes("number").columns
    if unknown := [str(name) for name in names if name not in numeric]:
        raise ConfigError(f"Cannot regress with {', '.join(unknown)}. Choose from: {', '.join(map(str, numeric))}.")
    slopes, variances, explained = [], [], []
    for table in tables:
        rows = table[names].to_numpy(dtype=np.float64, na_value=np.nan)
        rows = rows[np.isfinite(rows).all(axis=1)]
        target, design = rows[:, 0], np.column_stack([np.ones(len(rows)), rows[:, 1:]])
        sizes = np.linalg.norm(design, axis=0).clip(min=1e-300)
        if len(rows) <= len(names) or np.linalg.matrix_rank(design / sizes) < len(names) or not np.ptp(target):
            raise DataError(f"The {len(rows):,} complete rows are too few or too alike to regress {response} on.")
        solver = np.linalg.pinv(design / sizes) / sizes[:, None]
        slopes.append(solver @ target)
        misfit = np.square(target - design @ slopes[-1]).sum()
        variances.append(misfit / (len(rows) - len(names)) * np.square(solver).sum(axis=1))
        explained.append(1 - misfit / (len(rows) * target.var()))
    pooled = pool(slopes, variances, len(rows) - len(names))
    pooled.insert(0, "term", ["intercept", *predictors])
    return pooled.assign(rows=len(rows), r2=np.mean(explained))
