"""Classes of an index, and its means by site and period."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sk_dss.config.base import listed, unknown
from sk_dss.config.indices import Index
from sk_dss.findings import ConfigError, DataError
from sk_dss.glossary import plain
from sk_dss.water_quality.samples import Samples, judge

# Municipalities of different departments share names, so a site is all the place columns that a table has.
GROUPINGS = {"site": ("department", "municipality", "site"), "year": ("year",), "month": ("year", "month")}


def class_of(values: ArrayLike, classes: Mapping[str, float]) -> pd.Categorical:
    """The class of each of the ``values`` of an index, as ordered categories.

    ``classes`` gives the value at which each class starts. NaN has no class, nor has a value below the lowest. Values
    are first rounded to two decimals, as in SIVICAP's tables: 14.089 is low risk, and 14.098 medium.
    """
    names = sorted(classes, key=lambda name: classes[name])
    rounded = np.round(np.asarray(values, float), 2)
    codes = np.searchsorted([classes[name] for name in names], rounded, side="right") - 1
    return pd.Categorical.from_codes(np.where(np.isnan(rounded), -1, codes), names, ordered=True)


def means(result: pd.DataFrame, samples: Samples, classes: Mapping[str, float], by: Sequence[str]) -> pd.DataFrame:
    """The means of a per-sample index ``by`` site, year or month, each with the class of that mean.

    ``result`` starts with the index and its class, as from ``irca`` or ``weighted_index``. ``samples`` says where and
    when each of its rows was taken, and ``classes`` is as in ``class_of``.

    Returns a row for each group, with the number of its ``samples`` and the plain mean of each figure in ``result``. By
    product default, samples without an index are not counted, and those without a site or date form a group of their
    own. A mean can hide one bad sample, so ``worst`` is the index of the group's worst sample. For IRCA, ``failing``
    names what the group fails on, each with its number of samples.
    """
    value, label = result.columns[:2]
    groups = grouped(result.select_dtypes(float).where(result[value].notna(), axis=0), samples, by)
    table = groups.mean()
    table.insert(0, "samples", groups[value].count())
    table.insert(2, label, class_of(table[value], classes))
    table["worst"] = groups[value].max() if value == "irca" else groups[value].min()
    if "failing" in result:
        counts = grouped(failure_marks(result), samples, by).sum()
        table["failing"] = [counted_names(dict(zip(counts.columns, row, strict=True))) for row in counts.to_numpy()]
    return ungrouped(table, by)


def failure_marks(result: pd.DataFrame) -> pd.DataFrame:
    """For a ``result`` of ``irca``, a column for each characteristic that any sample fails on: 1 where it does."""
    codes, patterns = pd.factorize(result["failing"])
    return pd.Series(patterns, dtype="str").str.get_dummies("; ").iloc[codes].set_axis(result.index)


def counted_names(counts: Mapping[str, int]) -> str:
    """The names with a count, the most frequent first, as in ``turbidity (3); arsenic (1)``."""
    return "; ".join(f"{name} ({count})" for name, count in sorted(counts.items(), key=lambda pair: -pair[1]) if count)


@dataclass(frozen=True)
class Overview:
    """An index of many samples.

    ``result`` has a row per sample, and starts with the index and its class. ``failures`` counts the samples that fail
    on each characteristic. ``sites`` and ``months`` hold means, and are None if the samples do not say where or when.
    ``places`` names each sample's site, and is empty if they do not say where. ``decisive`` names the
    characteristics that make a sample unfit by themselves.
    """

    result: pd.DataFrame
    failures: pd.Series
    sites: pd.DataFrame | None
    months: pd.DataFrame | None
    places: pd.DataFrame
    decisive: tuple[str, ...]


def overview(result: pd.DataFrame, samples: Samples, index: Index) -> Overview:
    """The overview of a ``result`` of ``irca`` or ``weighted_index``."""
    places = pd.DataFrame({key.name: key.set_axis(result.index) for key in keys(samples, "site")})
    sites = means(result, samples, index.classes, ["site"]) if len(places.columns) else None
    months = means(result, samples, index.classes, ["month"]) if keys(samples, "month") else None
    decisive = tuple(name for name, criterion in index.criteria.items() if criterion.decisive)
    return Overview(result, judge(samples, index.criteria).failing.sum(), sites, months, places, decisive)


def keys(samples: Samples, grouping: str) -> list[pd.Series]:
    """The columns that group samples by site, year or month; none if the samples do not say."""
    context = samples.context
    if grouping not in GROUPINGS:
        raise ConfigError(unknown("grouping", grouping, list(GROUPINGS)))
    dates = context.filter(["date", "month"]).select_dtypes(["datetime", "datetimetz"])
    if grouping != "site" and len(dates.columns):
        return [dates.iloc[:, 0].dt.tz_localize(None).dt.to_period(grouping[0].upper()).rename(grouping)]
    if grouping == "month" and "month" not in context:
        return []
    found = [context[name] for name in GROUPINGS[grouping] if name in context]
    return list(map(_in_one_spelling, found)) if grouping == "site" else found


def _in_one_spelling(names: pd.Series) -> pd.Series:
    """Names that differ only in capitals, accents or spaces all take the spelling that comes first."""
    first: dict[str, object] = {}
    return names.map(
        {name: first.setdefault(" ".join(plain(str(name)).split()), name) for name in names.dropna().unique()}
    )


def grouped(table: pd.DataFrame | pd.Series, samples: Samples, by: Sequence[str]) -> Any:
    """A table with a row per sample, grouped ``by`` any of site, year and month; by none, as one group."""
    columns: dict[str, pd.Series] = {}
    for grouping in listed(by):
        if not (found := keys(samples, grouping)):
            dates = '--date-order "dmy" or "mdy" for dates such as 01/02/2024, or --column date=HEADER'
            advice = "--column site=HEADER" if grouping == "site" else dates
            raise DataError(f"the table does not clearly give each sample's {grouping}; see {advice}")
        columns |= {key.name: key.set_axis(table.index) for key in found}
    return table.groupby(list(columns.values()) or np.zeros(len(table), int), dropna=False)


def ungrouped(table: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """A result of ``grouped``, with its keys as its first columns; a month is text such as 2024-03."""
    table = table.reset_index(drop=not by)
    periods = [name for name, dtype in table.dtypes.items() if isinstance(dtype, pd.PeriodDtype)]
    return table.astype(dict.fromkeys(periods, "str"))
