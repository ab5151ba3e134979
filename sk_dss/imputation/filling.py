"""Fill a table, and say how well that went."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sk_dss.findings import Finding
from sk_dss.imputation import auto
from sk_dss.imputation.frames import Numbers, described
from sk_dss.imputation.masks import trials
from sk_dss.imputation.registry import complete, merged, method_named, varying
from sk_dss.imputation.uncertainty import judge
from sk_dss.metrics import Floats
from sk_dss.progress import Progress

POOR_SKILL = 0.1


@dataclass(frozen=True)
class Filled:
    """A filled table.

    ``tables`` holds the m tables of a multiple imputation, or the one of any other method, and ``table`` is their mean.
    ``mask`` (true where filled), ``low`` and ``high`` (a 90 % range) have the numeric columns. ``quality`` has a row
    for each column with gaps: the ``method`` (for auto, the candidate with most weight), the mean absolute ``error``
    to expect, and its ``skill``, the share of the error of the column's median that it removes.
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
    table: pd.DataFrame,
    method: str = "auto",
    *,
    time: Hashable | None = None,
    seed: int = 0,
    progress: Progress = iter,
    **options: int,
) -> Filled:
    """Fill the gaps in a table's numeric columns. Its rows, their order, its text and every observed value stay.

    ``table`` has NaN or None for a gap, and each column may have any unit. A column with no value stays empty, and an
    infinite value is neither filled nor used. ``method`` is a key of ``METHODS``, and ``options`` go to it: ``tables``,
    ``rounds``, ``trees``, ``donors`` or ``neighbours``, where it has them. The same ``seed`` gives the same result.
    ``progress`` wraps each list of steps, as ``tqdm`` does.

    The time comes from the column ``time``, else from an index of times, else from the first column of times, which may
    be ISO text. Without any, rows count as evenly spaced.

    Returns the filled table with a 90 % range for each cell, in the columns' own units, and each column's quality. Both
    come from trials in which 15 % of each column is hidden, in outages like its own gaps, or from kriging where a gap
    is too long to try. The trials and the method "auto" are product defaults; the manual's page on gap filling gives
    the source of every other method.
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
        blend = auto.blend(modelled_values, numbers.times, rng, progress)
        tables, tried = merged(values, modelled, blend.filled), blend.trials
        methods[modelled] = np.take(auto.CANDIDATES, blend.weights.argmax(axis=1))
    else:
        hidden = trials(~np.isnan(modelled_values), rng)
        versions = progress([values, *np.where(hidden, np.nan, modelled_values)])
        tables, *estimates = (complete(method, version, numbers.times, seed, **options) for version in versions)
        tried = np.where(hidden, np.mean(estimates, axis=1), np.nan)

    filled = np.where(np.isnan(values) & modelled, tables.mean(axis=0), tables[0])
    low, high, scores = filled.copy(), filled.copy(), np.full((len(modelled), 2), np.nan)
    if np.isnan(modelled_values).any():
        judged = judge(modelled_values, filled[:, modelled], numbers.times, tried)
        low[:, modelled], high[:, modelled] = judged.low, judged.high
        scores[modelled] = np.column_stack([judged.error, judged.skill])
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
        findings=(*numbers.findings, *_findings(quality), *_negatives(numbers, tables, method)),
    )


def _findings(quality: pd.DataFrame) -> Iterator[Finding]:
    for name, gaps, method, error, skill in quality.itertuples(index=False):
        if method == "none":
            yield Finding("column_empty", variable=str(name))
        elif method == "constant":
            yield Finding("column_constant", {"gaps": gaps}, "info", str(name))
        elif np.isnan(error):
            yield Finding("fill_unchecked", {"gaps": gaps}, variable=str(name))
        elif skill < POOR_SKILL:
            yield Finding("fill_poor", {"error": error, "share_of_median_error": 1 - skill}, variable=str(name))


def _negatives(numbers: Numbers, tables: Floats, method: str) -> Iterator[Finding]:
    for name in numbers.columns[(tables < 0).any(axis=(0, 1)) & ~(numbers.values < 0).any(axis=0)]:
        yield Finding("fill_negative", {"method": method}, variable=str(name))
