"""The page of a water quality index."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

import pandas as pd

from sk_dss.findings import Finding, Message
from sk_dss.reports.frame import write_page
from sk_dss.reports.plots import Figure
from sk_dss.reports.words import say
from sk_dss.water_quality.summary import Overview

MAX_SITES = 2000


def write_index_page(path: Path, title: Message, source: str, overview: Overview, findings: Sequence[Finding]) -> None:
    """Samples by class, failures by characteristic, and means by month and by site, the worst site first."""
    result, sites, months = overview.result, overview.sites, overview.months
    value, label = result.columns[:2]
    failures = overview.failures[overview.failures > 0].sort_values(ascending=False)
    if sites is not None:
        sites = sites.sort_values(value, ascending=value != "irca")
    write_page(
        path,
        "wqi.html",
        title=say(title),
        source=source,
        label=label,
        values=result[value],
        classes=_bars(result[label].value_counts(sort=False)),
        failures=_bars(failures) if len(failures) else None,
        trend=None if months is None else _trend(months, value),
        sites=sites,
        most_sites=MAX_SITES,
        findings=findings,
    )


def _bars(counts: pd.Series) -> Figure:
    bars = {"type": "bar", "x": list(counts.index), "y": counts.tolist(), "text": counts.tolist()}
    return {"data": [bars], "layout": {"xaxis": {"type": "category"}, "yaxis": {"title": {"text": "samples"}}}}


def _trend(months: pd.DataFrame, value: str) -> Figure:
    months = months.dropna(subset="month")
    names = [escape("-".join(map(str, parts))) for parts in months.filter(["year", "month"]).itertuples(index=False)]
    lines = [
        {"x": names, "y": months[column].tolist(), "name": column, "line": {"dash": dash}}
        for column, dash in (
            (value, "solid"),
            ("irca_lowest", "dot"),
            ("irca_highest", "dot"),
            ("irca_estimate", "dash"),
        )
        if column in months
    ]
    return {"data": lines, "layout": {"xaxis": {"type": "category"}, "yaxis": {"range": [0, 102]}}}
