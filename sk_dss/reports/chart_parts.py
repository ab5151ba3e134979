"""The parts of which the pages' charts are made, for Plotly. A measured value is a dot, and an estimate a dashed line.

A trace of the type "band", with ``low`` and ``high``, is drawn by charts.js as an area that leaves gaps open.
"""

from collections.abc import Sized
from typing import Any

import numpy as np

from sk_dss.kpi import BenchmarkRange
from sk_dss.records import Columns
from sk_dss.reports.language import _

Figure = dict[str, Any]

BLUE, INK, ORANGE, RED = "#0b6a8f", "#14232e", "#c2570c", "#a33a2a"
_RANGE_FILL, _BENCHMARK_FILL = "rgba(11,106,143,.2)", "rgba(190,160,70,.16)"
_DAY_MS = 86_400_000


def short(values: np.ndarray) -> np.ndarray:
    """Rounded so that the largest keeps five digits, which keeps pages small."""
    largest = np.fmax.reduce(np.abs(values), initial=1e-9)
    return np.asarray(values.round(4 - int(np.log10(largest))))


def has(columns: Columns, name: str) -> bool:
    """Whether a column has any value."""
    return name in columns and not np.isnan(columns[name]).all()


def figure(traces: list[Figure], unit: str, **layout: object) -> Figure:
    """A chart over time, whose values are in the ``unit``."""
    axes = {"xaxis": {"type": "date"}, "yaxis": {"title": {"text": unit}, "rangemode": "tozero", "hoverformat": ",.3r"}}
    legend = {"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0, "traceorder": "normal"}
    return {"data": traces, "layout": {"height": 300, "legend": legend, "showlegend": True, **axes, **layout}}


def benchmark_lines(x: Sized, benchmark: BenchmarkRange | None) -> list[Figure]:
    """The good and the poor mark, with the area between them."""
    if benchmark is None:
        return []
    good, poor = (short(np.full(len(x), end, float)) for end in (benchmark.good, benchmark.poor))
    line = {"x": x, "mode": "lines", "hoverinfo": "skip"}
    filled = {"fill": "tonexty", "fillcolor": _BENCHMARK_FILL}
    return [
        line | {"y": good, "name": _("good"), "line": {"color": "#2f7d4f", "width": 1.5}},
        line | {"y": poor, "name": _("poor"), "line": {"color": RED, "width": 1.5, "dash": "longdash"}} | filled,
    ]


def _band(columns: Columns, name: str, x: Figure) -> Figure:
    ends = {end: short(columns[f"{name}_{end}"]) for end in ("low", "high")}
    return {"type": "band", "name": _("90 % range"), "fillcolor": _RANGE_FILL, **x, **ends}


def span_of(days: Columns) -> list[str]:
    """The first and the last day."""
    return [str(day) for day in days["date"][[0, -1]]]


def _daily_axis(days: Columns) -> Figure:
    return {"x0": str(days["date"][0]), "dx": _DAY_MS}


def estimates(days: Columns, name: str, measured: np.ndarray, dots: str, size: int = 5) -> list[Figure]:
    """An estimated series in its range, with a dot on each day that was measured."""
    x, values = _daily_axis(days), short(days[name])
    traces = []
    if (~measured & ~np.isnan(values)).any():
        line = {"color": BLUE, "width": 1.2, "dash": "3px,2px"}
        traces += [_band(days, name, x), x | {"y": values, "name": _("estimated"), "mode": "lines", "line": line}]
    at = {"x": days["date"][measured].astype(str).tolist(), "y": values[measured]}
    return [*traces, at | {"name": dots, "mode": "markers", "marker": {"color": INK, "size": size}}]


def meter(days: Columns, name: str, unit: str, filled: np.ndarray | None = None) -> Figure:
    """A chart of a meter's days, with a cross on those that were ``filled`` in."""
    x, values = _daily_axis(days), short(days.get(name, np.full(len(days["date"]), np.nan)))
    style = {"mode": "lines+markers", "line": {"color": INK, "width": 0.8}, "marker": {"size": 2}}
    traces = [x | style | {"y": values if filled is None else np.where(filled, np.nan, values), "name": _("measured")}]
    if filled is not None and filled.any():
        at = {"x": days["date"][filled].astype(str).tolist(), "y": values[filled]}
        traces.append(
            at | {"name": _("filled in"), "mode": "markers", "marker": {"symbol": "x-thin-open", "color": BLUE}}
        )
    return figure(traces, unit, height=240)
