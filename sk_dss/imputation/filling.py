"""Fill a table, and say how well that went."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sk_dss import metrics
from sk_dss.findings import Finding
from sk_dss.imputation import auto
from sk_dss.imputation.frames import Numbers, described
from sk_dss.imputation.masks import Mask, depths, trials
from sk_dss.imputation.registry import complete, merged, method_named, varying
from sk_dss.imputation.scales import Scale
from sk_dss.metrics import Floats
from sk_dss.screening import runs

POOR_SKILL = 0.1
_FEWEST_TRIAL_CELLS = 5
_FEWEST_FOR_A_RANGE = 19  # the fewest errors that bound a 90 % range on both sides
_DEPTH_CLASSES = (1, 4)


@dataclass(frozen=True)
class Filled:
    """A filled table.

    ``tables`` holds the m tables of a multiple imputation, or the one of any other method, and ``table`` is their mean.
    ``mask`` (true where filled), ``low`` and ``high`` (a 90 % range) have the numeric columns. ``quality`` has a row
    for each column with gaps: the ``method`` (for auto, the candidate with most weight), its mean absolute ``error`` on
    hidden values, and its ``skill``, the share of the error of the column's median that it removes.
    """

    table: pd.DataFrame
    tables: tuple[pd.DataFrame, ...]
    mask: pd.DataFrame
    low: pd.DataFrame
    high: pd.DataFrame
    quality: pd.DataFrame
    findings: tuple[Finding, ...]

    def __repr__(self) -> str:
        heading = f"Filled {self.mask.to_numpy().sum():,} gaps; see .table, .tables, .mask, .low, .high and .quality:"
        return described(heading, self.quality, self.findings)


def fill(
    table: pd.DataFrame, method: str = "auto", *, time: Hashable | None = None, seed: int = 0, **options: int
) -> Filled:
    """Fill the gaps in a table's numeric columns. Its rows, their order, its text and every observed value stay.

    ``table`` has NaN or None for a gap, and each column may have any unit. A column with no value stays empty, and an
    infinite value is neither filled nor used. ``method`` is a key of ``METHODS``, and ``options`` go to it: ``tables``,
    ``rounds``, ``trees``, ``donors`` or ``neighbours``, where it has them. The same ``seed`` gives the same result.

    The time comes from the column ``time``, else from an index of times, else from the first column of times, which may
    be ISO text. Without any, rows count as evenly spaced.

    Returns the filled table with a 90 % range for each cell, in the columns' own units, and each column's quality. Both
    come from trials in which 15 % of each column is hidden, in outages like its own gaps. The trials and the method
    "auto" are product defaults; the manual's page on gap filling gives the source of every other method.
    """
    method_named(method, **options)
    numbers = Numbers.of(table, time)
    values, modelled = numbers.values, varying(numbers.values)
    methods = np.where(modelled, method, "constant").astype(object)
    methods[np.isnan(values).all(axis=0)] = "none"
    modelled_values, rng = values[:, modelled], np.random.default_rng(seed)
    if not np.isnan(modelled_values).any():
        tables, tried = complete(method, values, numbers.times), np.full((1, *modelled_values.shape), np.nan)
    elif method == "auto":
        blend = auto.blend(modelled_values, numbers.times, rng)
        tables, tried = merged(values, modelled, blend.filled), blend.trials
        methods[modelled] = np.take(auto.CANDIDATES, blend.weights.argmax(axis=1))
    else:
        hidden = trials(~np.isnan(modelled_values), rng)
        versions = (values, *np.where(hidden, np.nan, modelled_values))
        tables, *estimates = (complete(method, version, numbers.times, seed, **options) for version in versions)
        tried = np.where(hidden, np.mean(estimates, axis=1), np.nan)

    filled = np.where(np.isnan(values) & modelled, tables.mean(axis=0), tables[0])
    low, high, scores = filled.copy(), filled.copy(), np.full((len(modelled), 2), np.nan)
    too_long = []
    if modelled.any():
        untried = _untried(modelled_values, tried)
        low[:, modelled], high[:, modelled] = _ranges(modelled_values, filled[:, modelled], tried, untried)
        scores[modelled] = list(map(_trial_scores, modelled_values.T, tried.T))
        too_long = list(numbers.columns[modelled][untried.any(axis=0)])
    gaps = table[numbers.columns].isna()
    quality = pd.DataFrame({"column": numbers.columns, "gaps": gaps.sum().to_numpy(), "method": methods})
    quality[["error", "skill"]] = scores
    quality = quality[quality["gaps"] > 0].reset_index(drop=True)
    return Filled(
        table=numbers.completed(filled),
        tables=tuple(map(numbers.completed, tables)),
        mask=gaps & numbers.frame(filled).notna(),
        low=numbers.frame(low),
        high=numbers.frame(high),
        quality=quality,
        findings=(*numbers.findings, *_findings(quality, too_long), *_negatives(numbers, tables, method)),
    )


def _trial_scores(column: Floats, tried: Floats) -> tuple[float, float]:
    """The error and skill of one column's estimates, given as (rows, trials)."""
    rows, turns = np.nonzero(~np.isnan(tried))
    if len(set(rows)) < _FEWEST_TRIAL_CELLS:
        return np.nan, np.nan
    medians = np.nanmedian(np.where(np.isnan(tried), column[:, None], np.nan), axis=0)
    observed, estimated = column[rows], tried[rows, turns]
    return metrics.mae(observed, estimated), metrics.skill(observed, estimated, medians[turns])


def _ranges(values: Floats, filled: Floats, tried: Floats, untried: Mask) -> tuple[Floats, Floats]:
    """The 5 and 95 % points of the trials' errors at a like depth in a gap, placed around each filled value.

    Errors are taken in normal scores, so a skewed column gets a skewed range that widens with the value. With too few
    errors, or deep in a gap that is longer than any trial, the range is that of the column's observed values.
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
    offsets[:, untried] = [[-np.inf], [np.inf]]
    low, high = map(scale.back, scale.forward(filled) + offsets)
    return np.minimum(low, filled), np.maximum(high, filled)


def _untried(values: Floats, tried: Floats) -> Mask:
    """The cells deep in those gaps that reach deeper than any cell that was hidden in their column."""
    gaps, hidden = np.isnan(values), ~np.isnan(tried)
    depth, deepest_tried = depths(gaps), np.where(hidden, depths(gaps | hidden), 0).max(axis=(0, 1))
    too_long = np.zeros_like(gaps)
    for column in np.flatnonzero(depth.max(axis=0) > deepest_tried):
        for start, stop in zip(*runs(gaps[:, column]), strict=True):
            too_long[start:stop, column] = depth[start:stop, column].max() > deepest_tried[column]
    return np.asarray(too_long & (depth > _DEPTH_CLASSES[-1]))


def _findings(quality: pd.DataFrame, too_long: list[Hashable]) -> Iterator[Finding]:
    for name, gaps, method, error, skill in quality.itertuples(index=False):
        if method == "none":
            yield Finding("column_empty", variable=str(name))
        elif method == "constant":
            yield Finding("column_constant", {"gaps": gaps}, "info", str(name))
        elif np.isnan(error):
            yield Finding("fill_unchecked", {"gaps": gaps}, variable=str(name))
        elif skill < POOR_SKILL:
            yield Finding("fill_poor", {"error": error, "share_of_median_error": 1 - skill}, variable=str(name))
        elif name in too_long:
            yield Finding("gap_too_long", variable=str(name))


def _negatives(numbers: Numbers, tables: Floats, method: str) -> Iterator[Finding]:
    for name in numbers.columns[(tables < 0).any(axis=(0, 1)) & ~(numbers.values < 0).any(axis=0)]:
        yield Finding("fill_negative", {"method": method}, variable=str(name))
