"""The charts that show what is wrong: each fault from before it began, and the effluent against its limits."""

from collections.abc import Iterator, Sequence
from datetime import date
from html import escape

import numpy as np

from sk_dss.advice.case import Loss
from sk_dss.chain.actions import Action
from sk_dss.config.permits import Limit
from sk_dss.records import Columns
from sk_dss.reports.chart_parts import (
    INK,
    ORANGE,
    RED,
    Figure,
    benchmark_lines,
    estimates,
    figure,
    has,
    meter,
    short,
    span_of,
)
from sk_dss.reports.language import _, term
from sk_dss.reports.sentences import label, unit
from sk_dss.reports.views import PlantDetails, PlantFacts


def by_action(actions: Sequence[Action], details: PlantDetails) -> dict[str, tuple[str, Figure]]:
    """A caption and a figure for each fault that a KPI or the consumption shows, with a line where it began."""
    found = {}
    for loss in (each.loss for each in actions if each.is_found):
        if chart := _of_fault(loss, details):
            found[loss.action] = chart[0], _with_start(chart[1], loss.since)
    return found


def _of_fault(loss: Loss, details: PlantDetails) -> tuple[str, Figure] | None:
    days, name = details.fault_days, loss.kpi
    if name is None:
        is_shown = loss.since and has(days, "energy_kwh")
        return (_("Electricity consumed"), meter(days, "energy_kwh", _("kWh a day"))) if is_shown else None
    if name not in details.scheme.indicators or not has(days, name):
        return None
    indicator = details.scheme.indicators[name]
    is_measured = (days[f"{name}_low"] == days[f"{name}_high"]) & (days["flow_origin"] != "filled")
    traces = [
        *benchmark_lines(span_of(days), indicator.benchmark),
        *estimates(days, name, is_measured, _("measured"), 3),
    ]
    return term(indicator.label), figure(traces, escape(term(indicator.unit), False), height=250)


def _with_start(chart: Figure, since: date | None) -> Figure:
    chart["layout"]["meta"] = "whole"  # it keeps its span, whichever the reader chooses for the others
    if since:
        at = {"type": "line", "x0": str(since), "x1": str(since), "yref": "paper", "y0": 0, "y1": 1}
        chart["layout"]["shapes"] = [at | {"line": {"color": ORANGE, "width": 2, "dash": "dot"}}]
    return chart


def effluent_charts(facts: PlantFacts, details: PlantDetails) -> Iterator[tuple[str, Figure]]:
    """Captions and figures: the samples of each pollutant whose concentration the permit limits."""
    for pollutant in dict.fromkeys(limit.pollutant for limit in facts.limits if limit.mg_l):
        if has(details.days, name := f"{pollutant}_out_mg_l"):
            limits = [limit for limit in facts.limits if limit.pollutant == pollutant]
            traces = [*_limit_lines(limits, details.days), *_samples(limits, details.days, name)]
            yield label(name), figure(traces, unit(name), height=220)


def _limit_lines(limits: Sequence[Limit], days: Columns) -> Iterator[Figure]:
    for limit in (each for each in limits if each.mg_l):
        name = _("limit on the yearly mean") if limit.test == "mean" else _("limit")
        line = {"color": RED, "width": 1.5, "dash": "dot" if limit.test == "mean" else "solid"}
        yield {"x": span_of(days), "y": [limit.mg_l] * 2, "name": name, "mode": "lines", "line": line}


def _samples(limits: Sequence[Limit], days: Columns, name: str) -> Iterator[Figure]:
    most = min((limit.mg_l for limit in limits if limit.mg_l and limit.test != "mean"), default=np.inf)
    values = days[name]
    kinds = (
        (values <= most, _("lab sample"), {"color": INK, "size": 5}),
        (values > most, _("over the limit"), {"color": RED, "size": 8, "symbol": "triangle-up"}),
    )
    for rows, words, marker in kinds:
        if rows.any():
            at = {"x": days["date"][rows].astype(str).tolist(), "y": short(values[rows])}
            yield at | {"name": words, "mode": "markers", "marker": marker}
