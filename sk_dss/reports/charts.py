"""The fleet's and the plants' charts, as Plotly figures. A measured value is a dot, and an estimate a dashed line.

A trace of the type "band", with ``low`` and ``high``, is drawn by charts.js as an area that leaves gaps open.
"""

from collections.abc import Iterator, Sequence, Sized
from html import escape
from typing import Any

import numpy as np

from sk_dss.advice import Alert
from sk_dss.chain import Standing
from sk_dss.kpi import ENDS, RANKED_KPI, BenchmarkRange
from sk_dss.records import Columns
from sk_dss.reports.language import _
from sk_dss.reports.views import FleetView, PlantDetails, PlantFacts, plant_link
from sk_dss.reports.wording import ranged

Figure = dict[str, Any]

_BLUE, _INK, _ORANGE = "#0b6a8f", "#14232e", "#c2570c"
_RANGE_FILL, _BENCHMARK_FILL = "rgba(11,106,143,.2)", "rgba(190,160,70,.16)"
_DAY_MS = 86_400_000
_MOST_LABELS = 20


def _short(values: np.ndarray) -> np.ndarray:
    """Rounded so that the largest keeps five digits, which keeps pages small."""
    largest = np.fmax.reduce(np.abs(values), initial=1e-9)
    return np.asarray(values.round(4 - int(np.log10(largest))))


def _has(columns: Columns, name: str) -> bool:
    return name in columns and not np.isnan(columns[name]).all()


def _figure(traces: list[Figure], unit: str, **layout: object) -> Figure:
    axes = {"xaxis": {"type": "date"}, "yaxis": {"title": {"text": unit}, "rangemode": "tozero", "hoverformat": ",.3r"}}
    legend = {"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0, "traceorder": "normal"}
    return {"data": traces, "layout": {"height": 300, "legend": legend, "showlegend": True, **axes, **layout}}


def _benchmark(x: Sized, benchmark: BenchmarkRange | None) -> list[Figure]:
    if benchmark is None:
        return []
    good, poor = (np.resize(end, len(x)) for end in (benchmark.good, benchmark.poor))
    line = {"x": x, "mode": "lines", "hoverinfo": "skip"}
    filled = {"fill": "tonexty", "fillcolor": _BENCHMARK_FILL}
    return [
        line | {"y": good, "name": "good", "line": {"color": "#2f7d4f", "width": 1.5}},
        line | {"y": poor, "name": "poor", "line": {"color": "#a33a2a", "width": 1.5, "dash": "longdash"}} | filled,
    ]


def _band(columns: Columns, name: str, x: Figure) -> Figure:
    ends = {end: _short(columns[f"{name}_{end}"]) for end in ("low", "high")}
    return {"type": "band", "name": "90 % range", "fillcolor": _RANGE_FILL, **x, **ends}


def _daily_axis(days: Columns) -> Figure:
    return {"x0": str(days["date"][0]), "dx": _DAY_MS}


def _estimates(days: Columns, name: str, measured: np.ndarray, dots: str) -> list[Figure]:
    """An estimated series in its range, with a dot on each day that was measured."""
    x, values = _daily_axis(days), _short(days[name])
    traces = []
    if (~measured & ~np.isnan(values)).any():
        line = {"color": _BLUE, "width": 1.2, "dash": "3px,2px"}
        traces += [_band(days, name, x), x | {"y": values, "name": "estimated", "mode": "lines", "line": line}]
    at = {"x": days["date"][measured].astype(str).tolist(), "y": values[measured]}
    return [*traces, at | {"name": dots, "mode": "markers", "marker": {"color": _INK, "size": 5}}]


def _months(months: Columns, benchmark: BenchmarkRange | None) -> Figure:
    middles = [f"{month}-15" for month in months["month"]]
    values, low, high = (months[RANKED_KPI + end] for end in ("", "_low", "_high"))
    exact = high - low < 1e-9 * values
    traces = _benchmark([f"{months['month'][0]}-01", f"{months['month'][-1]}-28"], benchmark)
    if (high > low).any():
        errors = {"array": _short(high - values), "arrayminus": _short(values - low), "width": 0, "color": _BLUE}
        marker = {"symbol": "circle-open", "color": _BLUE, "size": 7}
        y = _short(np.where(exact, np.nan, values))
        traces.append({"x": middles, "y": y, "name": "estimated, 90 % range", "marker": marker, "error_y": errors})
        traces[-1]["mode"] = "markers"
    if exact.any():
        y = _short(np.where(exact, values, np.nan))
        traces.append({"x": middles, "y": y, "name": "measured", "mode": "markers", "marker": {"color": _INK}})
    return _figure(traces, "kWh/PE/y", xaxis={"type": "date", "hoverformat": "%b %Y"})


def _meter(days: Columns, name: str, unit: str, filled: np.ndarray | None = None) -> Figure:
    x, values = _daily_axis(days), _short(days.get(name, np.full(len(days["date"]), np.nan)))
    style = {"mode": "lines+markers", "line": {"color": _INK, "width": 0.8}, "marker": {"size": 2}}
    traces = [x | style | {"y": values if filled is None else np.where(filled, np.nan, values), "name": "measured"}]
    if filled is not None and filled.any():
        at = {"x": days["date"][filled].astype(str).tolist(), "y": values[filled]}
        traces.append(
            at | {"name": "filled in", "mode": "markers", "marker": {"symbol": "x-thin-open", "color": _BLUE}}
        )
    return _figure(traces, unit, height=240)


def _with_alerts(figure: Figure, alerts: Sequence[Alert], days: Columns) -> Figure:
    first, last = days["date"][[0, -1]].tolist()
    area = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below", "fillcolor": "rgba(194,87,12,.13)"}
    label = {"text": "alert", "textposition": "bottom center", "font": {"size": 11, "color": _ORANGE}}
    figure["layout"]["shapes"] = [
        area
        | {"x0": str(max(alert.start, first)), "x1": str(alert.closed or last), "line": {"width": 0}}
        | {"label": label}
        for alert in alerts
        if (alert.closed or last) > first
    ]
    return figure


def energy_charts(facts: PlantFacts, details: PlantDetails) -> Iterator[tuple[str, Figure]]:
    """Captions and figures: kWh/PE/y by day and by month over the benchmark, then electricity and flow."""
    days, scheme = details.days, details.scheme
    benchmark = scheme.indicators[RANKED_KPI].benchmark
    if _has(days, RANKED_KPI):
        sampled = (days[f"{scheme.basis.pollutant}_in_origin"] == "measured") & (days["flow_origin"] == "measured")
        span = days["date"][[0, -1]].astype(str).tolist()
        traces = [*_benchmark(span, benchmark), *_estimates(days, RANKED_KPI, sampled, "measured")]
        yield "Energy per PE by day", _figure(traces, "kWh/PE/y")
    if _has(details.months, RANKED_KPI):
        yield "Energy per PE by month", _months(details.months, benchmark)
    if _has(days, "energy_kwh") or _suspect_values(facts, days, "energy_kwh"):
        figure = _with_suspects(_meter(days, "energy_kwh", "kWh a day"), facts, days, "energy_kwh")
        caption = (
            "Electricity bought"
            if "bought" in days["energy_basis"] and "meter" not in days["energy_basis"]
            else "Electricity consumed"
        )
        yield caption, _with_alerts(figure, facts.alerts, days)
    if _has(days, "flow_m3") or _suspect_values(facts, days, "flow_m3"):
        figure = _meter(days, "flow_m3", "m³ a day", days["flow_origin"] == "filled")
        yield "Inflow", _with_suspects(figure, facts, days, "flow_m3")


def _suspect_values(facts: PlantFacts, days: Columns, name: str) -> dict[str, float]:
    """A variable's daily values that are set aside, on the charted days."""
    first, last = days["date"][[0, -1]].tolist()
    daily = [each for each in facts.suspects if each.variable == name and not each.is_bill]
    return {str(day): value for each in daily for day, value in each.values.items() if first <= day <= last}


def _with_suspects(figure: Figure, facts: PlantFacts, days: Columns, name: str) -> Figure:
    """A value that is off the scale stands at its edge, so that the sound ones stay legible."""
    if values := _suspect_values(facts, days, name):
        highest = np.fmax.reduce(days.get(name, []), initial=0) or np.inf
        trace = {"x": list(values), "y": _short(np.minimum(list(values.values()), 2 * highest)), "mode": "markers"}
        hover = {"hovertext": [f"{value:,.6g}, suspect" for value in values.values()], "hoverinfo": "x+text"}
        marker = {"symbol": "x", "color": _ORANGE, "size": 6}
        figure["data"].append(trace | hover | {"name": "suspect, not counted", "marker": marker})
    return figure


def evidence_charts(details: PlantDetails) -> Iterator[tuple[str, Figure]]:
    """Captions and figures: each KPI behind a diagnosis, over its benchmark."""
    days = details.days
    span = days["date"][[0, -1]].astype(str).tolist()
    for name, indicator in details.scheme.indicators.items():
        if name in details.evidence and _has(days, name):
            measured = (days[f"{name}_low"] == days[f"{name}_high"]) & (details.days["flow_origin"] != "filled")
            traces = [*_benchmark(span, indicator.benchmark), *_estimates(days, name, measured, "measured")]
            yield indicator.label, _figure(traces, escape(indicator.unit, False), height=260)


def load_charts(facts: PlantFacts, details: PlantDetails) -> Iterator[tuple[str, Figure]]:
    """Captions and figures: the lab's samples among the estimates."""
    for pollutant in ("cod", "bod"):
        if _has(details.days, name := f"{pollutant}_in_mg_l"):
            sampled = details.days[f"{pollutant}_in_origin"] == "measured"
            traces = _estimates(details.days, name, sampled, "lab sample")
            yield f"Influent {pollutant.upper()}", _with_suspects(_figure(traces, "mg/L"), facts, details.days, name)


def size_chart(fleet: FleetView, query: str) -> Figure | None:
    """Each ranked plant's kWh/PE/y against its size, over the benchmark. A click opens the plant."""
    rows = [row for row in fleet.ranked if row.plant in fleet.plants]
    if not rows:
        return None
    traces = [_own_benchmarks(rows)]
    for name, symbol, is_provisional in (("plant", "circle", False), ("provisional model", "diamond-open", True)):
        if group := [row for row in rows if (row.model_status == "provisional") == is_provisional]:
            mode = "markers+text" if len(rows) <= _MOST_LABELS else "markers"
            marker = {"color": _BLUE, "symbol": symbol, "size": 9 if len(rows) <= 100 else 5}
            traces.append(_plant_points(group, query) | {"name": name, "mode": mode, "marker": marker})
    size_axis = {"type": "log", "title": {"text": "size, PE"}, "dtick": "D2", "tickformat": "~s"}
    return _figure(traces, "kWh/PE/y", height=380, xaxis=size_axis, meta="links", hovermode="closest")


def _values(rows: Sequence[Standing], name: str) -> np.ndarray:
    return np.array([getattr(row, name) for row in rows], float)


def _own_benchmarks(rows: Sequence[Standing]) -> Figure:
    """A bar from good to poor behind each plant, since no two plants have the same marks."""
    size, good, poor = (_values(rows, name) for name in ("long_run_pe", "benchmark_good", "benchmark_poor"))
    gaps = np.full(len(rows), np.nan)
    bars = {"x": np.column_stack([size, size, gaps]).round().ravel(), "y": np.column_stack([good, poor, gaps]).ravel()}
    line = {"color": "rgba(190,160,70,.45)", "width": 10 if len(rows) <= _MOST_LABELS else 2}
    return bars | {
        "y": _short(bars["y"]),
        "name": _("good to poor"),
        "mode": "lines",
        "line": line,
        "hoverinfo": "skip",
    }


def _plant_points(rows: Sequence[Standing], query: str) -> Figure:
    value, low, high = (_values(rows, RANKED_KPI + end) for end in ENDS)
    return {
        "x": _values(rows, "long_run_pe").round().astype(int),
        "y": _short(value),
        "error_y": {"array": _short(high - value), "arrayminus": _short(value - low), "width": 0},
        "text": [str(row.rank) for row in rows],
        "textposition": "top center",
        "cliponaxis": False,
        "hovertext": [f"{escape(str(row.name), False)}: {ranged(row, RANKED_KPI)[0]}" for row in rows],
        "hoverinfo": "text",
        "customdata": [plant_link(str(row.plant)) + query for row in rows],
    }
