"""What the toolbox's pages draw alike, as Plotly figures."""

from html import escape
from typing import Any

import numpy as np
import pandas as pd

Figure = dict[str, Any]

MOST_POINTS = 2_000
LEGEND_ABOVE: Figure = {"showlegend": True, "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom"}}


def thinned(rows: pd.DataFrame | pd.Series) -> Any:
    """As many evenly spaced rows as a plot can show."""
    return rows.iloc[:: len(rows) // MOST_POINTS + 1]


def with_peaks(values: pd.Series) -> pd.Series:
    """As many of the values as a plot can show: of a long series, the lowest and the highest of each short stretch."""
    if len(values) <= MOST_POINTS:
        return values
    stretches = values.reset_index(drop=True).groupby(np.arange(len(values)) * (MOST_POINTS // 2) // len(values))
    return values.iloc[np.union1d(stretches.idxmin(), stretches.idxmax())]


def plain(name: object) -> str:
    """A user's name for something as a label. Plotly would read tags in it."""
    return escape(str(name), quote=False)


def axes(across: str, up: str, *, x: Figure | None = None, y: Figure | None = None) -> Figure:
    """The part of a layout that titles both axes; a title may have two lines. ``x`` and ``y`` hold other settings."""
    return {
        "xaxis": {"title": {"text": plain(across).replace("\n", "<br>"), "standoff": 10}, **(x or {})},
        "yaxis": {"title": {"text": plain(up).replace("\n", "<br>"), "standoff": 10}, **(y or {})},
    }


def colour_bar(title: str) -> Figure:
    """The part of a trace that says what its colours mean."""
    return {"colorbar": {"title": {"text": plain(title), "side": "right"}, "thickness": 14}}


def agreement(known: pd.Series, estimated: pd.Series, titles: tuple[str, str], **points: object) -> Figure:
    """Estimates against the known values, with the line on which they would agree. ``points`` adds to their trace."""
    ends = [min(known.min(), estimated.min()), max(known.max(), estimated.max())]
    marks = {"x": known.to_numpy(), "y": estimated.to_numpy(), "mode": "markers", "marker": {"size": 5, "opacity": 0.6}}
    return {
        "data": [marks | points, {"x": ends, "y": ends, "mode": "lines", "line": {"color": "#555555", "width": 1}}],
        "layout": {"showlegend": False} | axes(*titles),
    }
