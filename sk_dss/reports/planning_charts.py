"""The charts of a forecast and of an audit."""

from collections.abc import Mapping, Sequence
from datetime import date

import numpy as np
import pandas as pd

from sk_dss.accounts.budgets import days_in
from sk_dss.chain.energy_review import Flow
from sk_dss.records import Columns
from sk_dss.reports.chart_parts import BLUE, INK, ORANGE, Figure, figure, short
from sk_dss.reports.language import _
from sk_dss.reports.numbers import about
from sk_dss.reports.numbers import figure as digits
from sk_dss.reports.sentences import number

_GREY, _PALE_BLUE = "#8795a1", "#a9cbd9"
_METERED_FLOW, _WORKED_OUT_FLOW = "rgba(11,106,143,.38)", "rgba(135,149,161,.25)"


def _middles(months: Sequence[str] | np.ndarray) -> list[str]:
    return [f"{month}-15" for month in months]


def flow_diagram(flows: Sequence[Flow], labels: Mapping[str, str], is_exact: bool) -> Figure:
    """A Sankey diagram in MWh. A flow that is worked out is grey, and has fewer digits."""
    nodes = list(dict.fromkeys(name for each in flows for name in (each.source, each.target)))

    def mwh(node: str) -> str:
        sides = (sum(each.kwh for each in flows if getattr(each, end) == node) for end in ("source", "target"))
        is_rough = all(each.is_worked_out for each in flows if node in (each.source, each.target))
        total = max(sides) / 1000
        return about(total) if is_rough else number(total) if is_exact else digits(total)[0]

    trace = {
        "type": "sankey",
        "arrangement": "fixed",
        "hoverinfo": "skip",
        "textfont": {"size": 14, "color": INK, "shadow": "none"},
        "node": {
            "label": [f"{labels[node]} <b>{mwh(node)}</b>" for node in nodes],
            "color": BLUE,
            "pad": 22,
            "thickness": 12,
            "line": {"width": 0},
            "align": "center",
        },
        "link": {
            "source": [nodes.index(each.source) for each in flows],
            "target": [nodes.index(each.target) for each in flows],
            "value": [each.kwh for each in flows],
            "color": [_WORKED_OUT_FLOW if each.is_worked_out else _METERED_FLOW for each in flows],
        },
    }
    return {"data": [trace], "layout": {"height": 340, "margin": {"l": 4, "r": 4, "t": 12, "b": 12}}}


def _with_baseline_shaded(chart: Figure, first: date, last: date) -> Figure:
    where = {"x0": str(first), "x1": str(last), "y0": 0, "y1": 1, "yref": "paper", "layer": "below"}
    shade = {"type": "rect", "fillcolor": "#eef2f5", "line": {"width": 0}, "name": _("baseline year")}
    chart["layout"]["shapes"] = [where | shade | {"showlegend": True}]
    return chart


def expected_and_used(months: Columns, first: date, last: date) -> Figure:
    """Each month's mean day, as used and as the baseline from ``first`` to ``last`` expects."""
    x = _middles(months["month"])
    used, expected = (short(months[name] / months["days"]) for name in ("energy_kwh", "expected_kwh"))
    traces = [
        {"x": x, "y": expected, "name": _("expected"), "mode": "lines", "line": {"color": BLUE, "dash": "5px,3px"}},
        {"x": x, "y": used, "name": _("measured"), "mode": "markers", "marker": {"color": INK, "size": 7}},
    ]
    chart = _with_baseline_shaded(figure(traces, _("kWh/d"), height=280), first, last)
    chart["layout"]["yaxis"] |= {"rangemode": "normal", "tickformat": ",.0f"}
    return chart


def cumulative_sum(months: Columns, first: date, last: date) -> Figure:
    """The running sum of what was used beyond the expected, at each month's end."""
    starts = months["month"].astype("datetime64[M]").astype("datetime64[D]")
    x = [str(starts[0]), *(starts + days_in(starts).astype("timedelta64[D]")).astype(str).tolist()]
    y = short(np.append(0, months["cumulative_excess_kwh"]) / 1000)
    trace = {"x": x, "y": y, "name": _("used less expected"), "mode": "lines+markers", "line": {"color": ORANGE}}
    chart = _with_baseline_shaded(figure([trace], "MWh", height=280), first, last)
    chart["layout"]["yaxis"]["tickformat"] = ",~f"
    return chart


def year_ahead(this_year: pd.DataFrame, last_year: pd.DataFrame, budget_kwh: np.ndarray | None) -> Figure:
    """A year's energy by month: recorded, and forecast in its range, beside the year before and the budget."""
    x, whole, recorded = (
        _middles(this_year["period"].tolist()),
        this_year["energy_kwh"],
        this_year["energy_recorded_kwh"],
    )

    def mwh(kwh: pd.Series | np.ndarray) -> np.ndarray:
        return short(np.asarray(kwh, float) / 1000)

    to_come = (whole - recorded).where(whole > recorded)
    margins = {"array": mwh(this_year["energy_kwh_high"] - whole), "color": INK}
    margins["arrayminus"] = mwh(whole - this_year["energy_kwh_low"])
    bar, line = {"type": "bar", "x": x}, {"x": x, "mode": "lines+markers"}
    traces = [
        bar | {"y": mwh(recorded.where(recorded > 0)), "name": _("recorded"), "marker": {"color": BLUE}},
        bar | {"y": mwh(to_come), "name": _("forecast"), "marker": {"color": _PALE_BLUE}, "error_y": margins},
        line | {"y": mwh(last_year["energy_kwh"]), "name": _("year before"), "line": {"color": _GREY, "width": 1.2}},
    ]
    if budget_kwh is not None:
        traces.append(line | {"y": mwh(budget_kwh), "name": _("budget"), "line": {"color": ORANGE, "dash": "5px,3px"}})
    chart = figure([each for each in traces if np.isfinite(each["y"]).any()], "MWh", barmode="stack")  # type: ignore[call-overload]
    chart["layout"]["xaxis"] |= {"tickvals": x, "tickformat": "%b"}
    chart["layout"]["yaxis"]["tickformat"] = ",~f"
    return chart
