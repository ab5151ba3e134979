"""The HTML report of a comparison of gap-filling methods."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sk_dss import glossary
from sk_dss.findings import DataError
from sk_dss.imputation import Comparison, KohonenMap, permutation_importance, regress
from sk_dss.imputation.registry import complete
from sk_dss.metrics import Floats
from sk_dss.reports.filled_table import names_unit
from sk_dss.reports.plots import (
    LEGEND_ABOVE,
    MOST_POINTS,
    Figure,
    agreement,
    axes,
    colour_bar,
    plain,
    thinned,
    with_peaks,
)
from sk_dss.reports.rendering import write_page
from sk_dss.screening import runs

_MOST_DRAWN = 12
_MOST_IN_A_MATRIX = 60
_MOST_PERIODS = 300
_HEADINGS = {
    "error": "Error, standard deviations",
    "r2_nse": "R² (NSE)",
    "aae": "Absolute error (AAE)",
    "raae": "Error over the range (RAAE)",
    "mse": "Squared error (MSE)",
    "rmse": "Its root (RMSE)",
    "kgess": "Kling-Gupta skill",
    "pbias": "Bias (PBIAS), %",
    "abs_pbias": "Size of the bias, %",
}


@dataclass(frozen=True)
class _MapView:
    shape: tuple[int, int]
    quantisation_error: float
    topographic_error: float
    planes: dict[str, Figure]
    importance: Figure


def write_report(
    path: Path, name: str, comparison: Comparison, units: Mapping[str, str], regression: Sequence[str] = ()
) -> None:
    """Write the report on the table called ``name``. ``regression`` names a response and then its predictors.

    The plots after filling show what the recommended method fills with the same seed. ``units`` are by column.
    """
    numbers = comparison.numbers
    winner, protocols = comparison.winner, comparison.summary["protocol"]
    protocol = "own" if "own" in protocols.array else protocols.iloc[0]
    before = pd.DataFrame(numbers.values, numbers.axis, numbers.columns)

    def completed(method: str) -> list[pd.DataFrame]:
        tables = complete(method, numbers.values, numbers.times, comparison.seed)
        return [pd.DataFrame(table, before.index, before.columns) for table in tables]

    tables = completed(winner)
    after = sum(tables[1:], tables[0]) / len(tables)
    emptiest = before.isna().sum().sort_values(ascending=False, kind="stable").index
    drawn, in_matrices = emptiest[:_MOST_DRAWN], before.columns[before.columns.isin(emptiest[:_MOST_IN_A_MATRIX])]
    cells = comparison.cells[comparison.cells["protocol"] == protocol]
    titles = {column: _title(str(column), units.get(column, "")) for column in drawn}
    versions = {}
    if regression:
        versions = {"Before filling": [before], f"Filled by {winner}": tables}
        versions["Five tables by mice_pmm, pooled by Rubin's rules"] = completed("mice_pmm")
    write_page(
        path,
        "imputation.html",
        name=name,
        before=before,
        findings=comparison.findings,
        recommendation=comparison.recommendation,
        seed=comparison.seed,
        is_thinned=max(len(before), cells["variable"].value_counts().max()) > MOST_POINTS,
        winner=winner,
        protocols=protocols.unique(),
        summary=_headed(comparison.summary),
        best=_headed(comparison.best.filter(["protocol", "variable", "method", "error", "aae"])),
        scores=_headed(comparison.scores.drop(columns="seconds")),
        gaps=_gap_table(before),
        gap_map=_gap_map(before[in_matrices]),
        variables={
            column: (
                _scatter(cells[cells["variable"] == column], winner, titles[column]),
                _time_plot(before[column], after[column], titles[column]),
            )
            for column in drawn
        },
        correlations=[
            _matrix(table[in_matrices].corr(), 1, "Variable", "Variable", "Correlation") for table in (before, after)
        ],
        regression=regression,
        fits={label: _fit(version, regression) for label, version in versions.items()},
        kohonen=_map_view(before, titles, in_matrices, comparison.seed) if "kohonen" in cells else None,
    )


def _title(header: str, unit: str) -> str:
    """A column's header with its unit, or the glossary's words where the header is one of its names."""
    if variable := glossary.lookup(header):
        header, unit = variable.label, variable.unit
    return header if names_unit(header, unit) else f"{header}, {unit}"


def _headed(scores: pd.DataFrame) -> pd.DataFrame:
    """Scores under headings in words. A rejection stands beside the method's name, and a lone protocol is left out."""
    scores = scores.copy()
    if "rejected" in scores:
        scores["method"] += scores.pop("rejected").map({True: " (rejected)", False: ""})
    if scores["protocol"].nunique() <= 1:
        del scores["protocol"]
    return scores.rename(columns=lambda name: _HEADINGS.get(name, name.capitalize()))


def _gap_table(table: pd.DataFrame) -> pd.DataFrame:
    lengths = [stops - starts for starts, stops in map(runs, table.isna().to_numpy().T)]
    return pd.DataFrame(
        {
            "Variable": table.columns,
            "Values": table.count().to_numpy(),
            "Missing, %": (100 * table.isna().mean()).to_numpy(),
            "Gaps": list(map(len, lengths)),
            "Longest gap, rows": [sizes.max(initial=0) for sizes in lengths],
        }
    )


def _gap_map(table: pd.DataFrame) -> Figure:
    step = -(-len(table) // _MOST_PERIODS)
    shares = 100 * table.isna().groupby(np.arange(len(table)) // step).mean()
    trace: Figure = {"type": "heatmap", "x": _positions(table.index[::step]), "y": _labels(table.columns)}
    trace |= {"z": shares.to_numpy().T, "zmin": 0, "zmax": 100, "colorscale": [[0, "#eef2f5"], [1, "#d55e00"]]}
    layout = axes(_order_title(table.index), "Variable", y=_names_axis(reverse=True))
    return {"data": [trace | colour_bar("Missing, %")], "layout": layout | {"height": 140 + 18 * table.shape[1]}}


def _scatter(cells: pd.DataFrame, method: str, title: str) -> Figure | None:
    """None if nothing of the variable was hidden, or the method was not among those compared."""
    if cells.empty or method not in cells:
        return None
    cells = thinned(cells)
    return agreement(cells["observed"], cells[method], (f"{title}\nas observed, then hidden", f"{title}\nas estimated"))


def _time_plot(before: pd.Series, after: pd.Series, title: str) -> Figure:
    traces = []
    for label, values, marker in (
        ("filled", after[before.isna().to_numpy()], {"size": 3, "color": "#d55e00"}),
        ("observed", before.dropna(), {"size": 4, "color": "#0b6a8f"}),
    ):
        shown = with_peaks(values)
        points = {"x": _positions(shown.index), "y": shown.to_numpy(), "mode": "markers", "marker": marker}
        traces.append(points | {"name": label})
    return {"data": traces, "layout": LEGEND_ABOVE | axes(_order_title(before.index), title)}


def _order_title(index: pd.Index) -> str:
    return "Time" if index.dtype.kind in "mM" else str(index.name or "Row")


def _matrix(matrix: pd.DataFrame, reach: float, across: str, up: str, meaning: str) -> Figure:
    trace = {"type": "heatmap", "x": _labels(matrix.columns), "y": _labels(matrix.index), "z": matrix.to_numpy()}
    trace |= {"zmin": -reach, "zmax": reach, "colorscale": [[0, "#0b6a8f"], [0.5, "#f7f7f7"], [1, "#d55e00"]]}
    layout = axes(across, up, x=_names_axis(reverse=False), y=_names_axis(reverse=True))
    return {"data": [trace | colour_bar(meaning)], "layout": layout | {"height": max(340, 200 + 14 * len(matrix))}}


def _fit(tables: list[pd.DataFrame], names: Sequence[str]) -> pd.DataFrame | str:
    """A regression's table, or why there is none."""
    if not set(names) <= set(tables[0].columns):
        return "One of its columns is empty or constant."
    try:
        fit = regress(tables, names[0], names[1:])
    except DataError as error:
        return str(error)
    headings = {"term": "Term", "estimate": "Coefficient", "estimate_low": "5 %", "estimate_high": "95 %"}
    headings |= {"standard_error": "Standard error", "rows": "Rows", "r2": "R²"}
    return fit[list(headings)].rename(columns=headings)


def _map_view(table: pd.DataFrame, titles: Mapping[str, str], in_matrices: pd.Index, seed: int) -> _MapView:
    values = table.to_numpy()
    trained = KohonenMap.train(values)
    planes = pd.DataFrame(trained.component_planes.reshape(-1, table.shape[1]), columns=table.columns)
    rises = permutation_importance(table[in_matrices].to_numpy(), np.random.default_rng(seed))
    wording = ("Estimated variable", "Shuffled variable", "Rise in RMSE, standard deviations")
    return _MapView(
        trained.shape,
        trained.quantisation_error(values),
        trained.topographic_error(values),
        {column: _plane(trained.positions, planes[column].to_numpy(), title) for column, title in titles.items()},
        _matrix(pd.DataFrame(rises, in_matrices, in_matrices), np.abs(rises).max(), *wording),
    )


def _plane(positions: Floats, values: Floats, title: str) -> Figure:
    length, width = np.ptp(positions, axis=0) + 2
    pixels = min(280 / length, 220 / width)  # between neighbouring units
    marker = {"symbol": "hexagon2", "size": 1.15 * pixels, "color": values, "colorscale": "Viridis", "showscale": True}
    marker |= colour_bar(title)
    return {
        "data": [
            {"x": positions[:, 0], "y": positions[:, 1], "mode": "markers", "marker": marker, "hoverinfo": "skip"}
        ],
        "layout": {
            "width": 360,
            "height": 240,
            "margin": {"l": 0, "r": 80, "t": 10, "b": 10, "autoexpand": False},
            "xaxis": {"visible": False, "range": [-1, 280 / pixels - 1]},
            "yaxis": {"visible": False, "range": [-1, 220 / pixels - 1]},
        },
    }


def _names_axis(*, reverse: bool) -> Figure:
    return {"type": "category", "dtick": 1, "autorange": "reversed" if reverse else True}


def _labels(names: pd.Index) -> list[str]:
    return list(map(plain, names))


def _positions(index: pd.Index) -> list[Any]:
    return list(index.astype(str) if index.dtype.kind in "mM" else index)
