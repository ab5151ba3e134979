"""The charts of a plant's energy, flow and load, and of the fleet."""

from collections.abc import Iterator, Sequence
from html import escape

import numpy as np
import pandas as pd

from sk_dss.advice import Alert
from sk_dss.chain import Standing
from sk_dss.kpi import ENDS, RANKED_KPI, BenchmarkRange
from sk_dss.records import Columns
from sk_dss.reports.chart_parts import (
    BLUE,
    INK,
    ORANGE,
    Figure,
    benchmark_lines,
    estimates,
    figure,
    has,
    meter,
    short,
    span_of,
)
from sk_dss.reports.language import _
from sk_dss.reports.sentences import label, unit
from sk_dss.reports.standing_words import ranged
from sk_dss.reports.views import FleetView, PlantDetails, PlantFacts, plant_link

MOST_CHARTED = 1000  # plants
_MOST_PEERS = 2000
_MOST_LABELS = 20


def _months(months: Columns, benchmark: BenchmarkRange | None) -> Figure:
    middles = [f"{month}-15" for month in months["month"]]
    values, low, high = (months[RANKED_KPI + end] for end in ENDS)
    exact = high - low < 1e-9 * values
    traces = benchmark_lines([f"{months['month'][0]}-01", f"{months['month'][-1]}-28"], benchmark)
    if (high > low).any():
        errors = {"array": short(high - values), "arrayminus": short(values - low), "width": 0, "color": BLUE}
        marker = {"symbol": "circle-open", "color": BLUE, "size": 7}
        y = short(np.where(exact, np.nan, values))
        traces.append({"x": middles, "y": y, "name": _("estimated, 90 % range"), "marker": marker, "error_y": errors})
        traces[-1]["mode"] = "markers"
    if exact.any():
        y = short(np.where(exact, values, np.nan))
        traces.append({"x": middles, "y": y, "name": _("measured"), "mode": "markers", "marker": {"color": INK}})
    return figure(traces, _("kWh/PE/y"), xaxis={"type": "date", "hoverformat": "%b %Y"}, meta="whole")


def _with_alerts(chart: Figure, alerts: Sequence[Alert], days: Columns) -> Figure:
    first, last = days["date"][[0, -1]].tolist()
    area = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below", "fillcolor": "rgba(194,87,12,.13)"}
    caption = {"text": _("alert"), "textposition": "bottom center", "font": {"size": 11, "color": ORANGE}}
    chart["layout"]["shapes"] = [
        area
        | {"x0": str(max(alert.start, first)), "x1": str(alert.closed or last), "line": {"width": 0}}
        | {"label": caption}
        for alert in alerts
        if (alert.closed or last) > first
    ]
    return chart


def energy_charts(facts: PlantFacts, details: PlantDetails) -> Iterator[tuple[str, Figure]]:
    """Captions and figures: kWh/PE/y by day and by month over the benchmark, then electricity and flow."""
    days, scheme = details.days, details.scheme
    benchmark = None if facts.treats_too_little else scheme.indicators[RANKED_KPI].benchmark  # it would flatter
    if has(days, RANKED_KPI):
        sampled = (days[f"{scheme.basis.pollutant}_in_origin"] == "measured") & (days["flow_origin"] == "measured")
        traces = [*benchmark_lines(span_of(days), benchmark), *estimates(days, RANKED_KPI, sampled, _("measured"))]
        yield _("Energy per PE by day"), figure(traces, _("kWh/PE/y"))
    if has(details.months, RANKED_KPI):
        yield _("Energy per PE by month"), _months(details.months, benchmark)
    if has(days, "energy_kwh") or _suspect_values(facts, days, "energy_kwh"):
        chart = _with_suspects(meter(days, "energy_kwh", _("kWh a day")), facts, days, "energy_kwh")
        caption = (
            _("Electricity bought")
            if "bought" in days["energy_basis"] and "meter" not in days["energy_basis"]
            else _("Electricity consumed")
        )
        yield caption, _with_alerts(chart, facts.alerts, days)
    if has(days, "flow_m3") or _suspect_values(facts, days, "flow_m3"):
        chart = meter(days, "flow_m3", _("m³ a day"), days["flow_origin"] == "filled")
        yield _("Inflow"), _with_suspects(chart, facts, days, "flow_m3")


def _suspect_values(facts: PlantFacts, days: Columns, name: str) -> dict[str, float]:
    """A variable's daily values that are set aside, on the charted days."""
    first, last = days["date"][[0, -1]].tolist()
    daily = [each for each in facts.suspects if each.variable == name and not each.is_bill]
    return {str(day): value for each in daily for day, value in each.values.items() if first <= day <= last}


def _with_suspects(chart: Figure, facts: PlantFacts, days: Columns, name: str) -> Figure:
    """A value that is off the scale stands at its edge, so that the sound ones stay legible."""
    if values := _suspect_values(facts, days, name):
        highest = np.fmax.reduce(days.get(name, []), initial=0) or np.inf
        trace = {"x": list(values), "y": short(np.minimum(list(values.values()), 2 * highest)), "mode": "markers"}
        hover = {
            "hovertext": [_("{value:,.6g}, suspect", value=value) for value in values.values()],
            "hoverinfo": "x+text",
        }
        marker = {"symbol": "x", "color": ORANGE, "size": 6}
        chart["data"].append(trace | hover | {"name": _("suspect, not counted"), "marker": marker})
    return chart


def load_charts(facts: PlantFacts, details: PlantDetails) -> Iterator[tuple[str, Figure]]:
    """Captions and figures: the lab's samples among the estimates."""
    for pollutant in ("cod", "bod"):
        if has(details.days, name := f"{pollutant}_in_mg_l"):
            sampled = details.days[f"{pollutant}_in_origin"] == "measured"
            traces = estimates(details.days, name, sampled, _("lab sample"))
            yield label(name), _with_suspects(figure(traces, unit(name)), facts, details.days, name)


def size_chart(fleet: FleetView, query: str) -> Figure | None:
    """Each ranked plant's kWh/PE/y against its size, over the benchmark. A click opens the plant."""
    rows = [row for row in fleet.ranked if row.plant in fleet.plants]
    if not rows:
        return None
    if len(rows) > MOST_CHARTED:
        rows = [rows[place] for place in np.linspace(0, len(rows) - 1, MOST_CHARTED).round().astype(int)]
    traces = [_own_benchmarks(rows)]
    if fleet.peers is not None:
        traces.append(_peer_points(fleet.peers))
    for name, symbol, is_provisional in ((_("plant"), "circle", False), (_("provisional model"), "diamond-open", True)):
        if group := [row for row in rows if (row.model_status == "provisional") == is_provisional]:
            mode = "markers+text" if len(rows) <= _MOST_LABELS else "markers"
            marker = {"color": BLUE, "symbol": symbol, "size": 9 if len(rows) <= 100 else 5}
            traces.append(_plant_points(group, query) | {"name": name, "mode": mode, "marker": marker})
    size_axis = {"type": "log", "title": {"text": _("size, PE")}, "dtick": "D2", "tickformat": "~s"}
    return figure(traces, _("kWh/PE/y"), height=380, xaxis=size_axis, meta="links", hovermode="closest")


def _values(rows: Sequence[Standing], name: str) -> np.ndarray:
    return np.array([getattr(row, name) for row in rows], float)


def _own_benchmarks(rows: Sequence[Standing]) -> Figure:
    """A bar from good to poor behind each plant, since no two plants have the same marks."""
    size, good, poor = (_values(rows, name) for name in ("long_run_pe", "benchmark_good", "benchmark_poor"))
    gaps = np.full(len(rows), np.nan)
    bars = {"x": np.column_stack([size, size, gaps]).round().ravel(), "y": np.column_stack([good, poor, gaps]).ravel()}
    line = {"color": "rgba(190,160,70,.45)", "width": 10 if len(rows) <= _MOST_LABELS else 2}
    return bars | {
        "y": short(bars["y"]),
        "name": _("good to poor"),
        "mode": "lines",
        "line": line,
        "hoverinfo": "skip",
    }


def _peer_points(peers: pd.DataFrame) -> Figure:
    """They come in the order of their pseudonyms, so the first of many are a random sample."""
    size, use = peers[["long_run_pe", RANKED_KPI]].to_numpy(float)[:_MOST_PEERS].T
    return {
        "x": size.round().astype(int),
        "y": short(use),
        "name": _("other utilities"),
        "mode": "markers",
        "marker": {"color": "#7d8890", "symbol": "x-thin-open", "size": 7 if len(size) <= 100 else 4},
        "hoverinfo": "skip",
    }


def _plant_points(rows: Sequence[Standing], query: str) -> Figure:
    value, low, high = (_values(rows, RANKED_KPI + end) for end in ENDS)
    return {
        "x": _values(rows, "long_run_pe").round().astype(int),
        "y": short(value),
        "error_y": {"array": short(high - value), "arrayminus": short(value - low), "width": 0},
        "text": [str(row.rank) for row in rows],
        "textposition": "top center",
        "cliponaxis": False,
        "hovertext": [f"{escape(str(row.name), False)}: {ranged(row, RANKED_KPI)[0]}" for row in rows],
        "hoverinfo": "text",
        "customdata": [plant_link(str(row.plant)) + query for row in rows],
    }
