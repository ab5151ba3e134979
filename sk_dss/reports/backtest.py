"""The HTML report of a backtest: how well a plant's hidden samples were estimated."""

from pathlib import Path

import pandas as pd

from sk_dss.estimation import Backtest
from sk_dss.estimation.verdict import verdicts
from sk_dss.reports.plots import LEGEND_ABOVE, MOST_POINTS, Figure, agreement, axes, with_peaks
from sk_dss.reports.rendering import write_page

_PERCENTAGES = {
    "day_error": "Error by day, %",
    "month_error": "Error by month, %",
    "bias": "Bias, %",
    "coverage": "Inside the 90 % range, %",
}


def write_backtest(path: Path, plant_name: str, backtest: Backtest) -> None:
    """Write the verdicts, the scores and, for each pollutant, the plant's own method against the hidden values."""
    scores = backtest.table
    table = pd.DataFrame(
        {"Pollutant": scores["pollutant"].str.upper(), "Method": scores["method"], "Hidden values": scores["hidden"]}
        | {heading: 100 * scores[name] for name, heading in _PERCENTAGES.items()}
        | {"Error against the recipe's, %": 100 * scores["ratio_to_recipe"]}
    )
    own = backtest.days[backtest.days["method"] == backtest.method].drop_duplicates(["pollutant", "date"])
    plots = {
        pollutant.upper(): (_scatter(shown, pollutant.upper()), _time_plot(shown, pollutant.upper()))
        for pollutant, days in own.sort_values("date").groupby("pollutant", sort=False)
        for shown in [days.loc[with_peaks(days["measured"]).index]]
    }
    write_page(
        path,
        "backtest.html",
        name=plant_name,
        backtest=backtest,
        verdicts=verdicts(backtest),
        scores=table,
        plots=plots,
        is_thinned=own["pollutant"].value_counts().max() > MOST_POINTS,
    )


def _scatter(days: pd.DataFrame, pollutant: str) -> Figure:
    titles = (f"Measured influent {pollutant}, mg/L", f"Estimated influent {pollutant}, mg/L")
    return agreement(days["measured"], days["estimated"], titles, text=_dates(days))


def _time_plot(days: pd.DataFrame, pollutant: str) -> Figure:
    """Points with no line between them, since nothing was tested on the days between."""

    def points(column: str, name: str, colour: str) -> Figure:
        marker = {"size": 4, "color": colour}
        return {"x": _dates(days), "y": days[column].to_numpy(), "name": name, "mode": "markers", "marker": marker}

    ranges = {
        "array": (days["high"] - days["estimated"]).to_numpy(),
        "arrayminus": (days["estimated"] - days["low"]).to_numpy(),
        "color": "rgba(11,106,143,0.25)",
        "width": 0,
    }
    return {
        "data": [
            points("estimated", "estimated, with its 90 % range", "#0b6a8f") | {"error_y": ranges},
            points("measured", "measured", "#d55e00"),
        ],
        "layout": LEGEND_ABOVE | axes("Day", f"Influent {pollutant}, mg/L"),
    }


def _dates(days: pd.DataFrame) -> list[str]:
    return list(days["date"].dt.strftime("%Y-%m-%d"))
