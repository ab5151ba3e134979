"""The e-nose's pages: maps and clusters, and a model's validation."""

from pathlib import Path

import numpy as np
import pandas as pd

from sk_dss.enose import Exploration, NoseModel, Validation
from sk_dss.enose.exploration import ellipse
from sk_dss.reports.plots import LEGEND_ABOVE, Figure, axes, plain
from sk_dss.reports.rendering import write_page

COLOURS = (
    *("#0b6a8f", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#555555", "#7b3294", "#8c510a", "#a6b800", "#e7004c", "#000000"),
)
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x")  # with the colours, 60 different pairs
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
MAX_MISTAKES = 100
_ABOUT_A_MISTAKE = ["where", "label", "predicted", "sample", "batch", "time"]
_HEADINGS = {
    "size": "Rows",
    "max_dissimilarity": "Greatest distance to the medoid",
    "mean_dissimilarity": "Mean distance to the medoid",
    "kappa": "Cohen's kappa",
    "f1": "F1",
    "auc": "AUC",
    "features_per_split": "Features tried at a split",
    "label": "True class",
    "predicted": "Taken for",
}
_TSNE_AXES = ["t-SNE direction 1 (no unit)", "t-SNE direction 2 (no unit)"]


def write_exploration_page(path: Path, found: Exploration, origins: pd.Series) -> None:
    """The maps by label and by cluster, the silhouettes, and the clusters' tables. ``origins`` names rows."""
    points = found.points.assign(origin=origins)
    clusters = "cluster " + points["cluster"].sort_values().astype("str")
    labels = clusters if found.against_labels is None else points["label"].dropna()
    pca = [f"Component {axis} ({100 * share:.0f} % of the variance)" for axis, share in enumerate(found.explained, 1)]
    write_page(
        path,
        "enose_explore.html",
        found=found,
        cluster_table=_headed(found.clusters),
        pca=_map(points[["pca_1", "pca_2", "origin"]], labels, pca),
        tsne=_map(points[["tsne_1", "tsne_2", "origin"]], labels, _TSNE_AXES),
        tsne_clusters=_map(points[["tsne_1", "tsne_2", "origin"]], clusters, _TSNE_AXES),
        silhouettes=_silhouettes(points),
    )


def write_training_page(path: Path, model: NoseModel, validation: Validation, origins: pd.Series) -> None:
    """The held-out scores, confusion matrix and ROC curves, the tuning, and the misread rows by their ``origins``."""
    predictions = validation.predictions
    mistakes = predictions[predictions["label"] != predictions["predicted"]]
    write_page(
        path,
        "enose_train.html",
        model=model,
        validation=validation,
        confusion=_confusion(validation.confusion),
        roc=_roc(validation.roc),
        scores=_headed(validation.scores.to_frame().T),
        by_class=_headed(validation.by_class),
        tuning=_headed(validation.tuning),
        mistakes=_headed(mistakes.assign(where=origins[mistakes.index]).filter(_ABOUT_A_MISTAKE)),
        mix_ups=mistakes.value_counts(["label", "predicted"]),
        most_mistakes=MAX_MISTAKES,
    )


def _headed(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns=lambda name: _HEADINGS.get(name, name.replace("_", " ").capitalize()))


def _with_legend(entries: int) -> Figure:
    """A legend above the plot, with room for all its entries."""
    return LEGEND_ABOVE | {"height": 440 + 12 * entries}


def _colour(number: int) -> dict[str, str]:
    return {"color": COLOURS[number % len(COLOURS)]}


def _map(places: pd.DataFrame, groups: pd.Series, titles: list[str]) -> Figure:
    traces = []
    for number, (name, members) in enumerate(places.loc[groups.index].groupby(groups, sort=False)):
        shared = {"name": plain(name), "legendgroup": str(number)}
        rows = list(map(plain, members.pop("origin")))
        x, y = members.to_numpy().T
        marker = _colour(number) | {"symbol": _SYMBOLS[number % len(_SYMBOLS)]}
        traces.append(shared | {"x": x.tolist(), "y": y.tolist(), "text": rows, "mode": "markers", "marker": marker})
        if len(members) >= 3:
            x, y = ellipse(members.to_numpy()).T
            outline = {
                "mode": "lines",
                "line": _colour(number) | {"width": 1},
                "showlegend": False,
                "hoverinfo": "skip",
            }
            traces.append(shared | outline | {"x": x.tolist(), "y": y.tolist()})
    return {
        "data": traces,
        "layout": _with_legend(groups.nunique()) | axes(*titles, x={"zeroline": False}, y={"zeroline": False}),
    }


def _silhouettes(points: pd.DataFrame) -> Figure:
    ordered = points.sort_values(["cluster", "silhouette"], ascending=[True, False], ignore_index=True)
    bars = [
        {
            "type": "bar",
            "name": f"cluster {cluster}",
            "x": list(values.index),
            "y": list(values),
            "marker": _colour(cluster - 1),
        }
        for cluster, values in ordered.groupby("cluster")["silhouette"]
    ]
    titles = axes("Rows, cluster by cluster", "Silhouette, from -1 to 1 (best)")
    return {"data": bars, "layout": _with_legend(len(bars)) | titles | {"bargap": 0, "barmode": "overlay"}}


def _confusion(counts: pd.DataFrame) -> Figure:
    names = list(map(plain, counts.index))
    shares = np.asarray(counts.div(counts.sum(axis=1), axis=0))
    cells = {
        "x": names,
        "y": names,
        "z": shares.tolist(),
        "text": counts.to_numpy().tolist(),
        "texttemplate": "%{text}",
    }
    look = {
        "type": "heatmap",
        "colorscale": [[0, "#f4f7f9"], [1, COLOURS[0]]],
        "showscale": False,
        "hoverinfo": "x+y+text",
    }
    every_name: Figure = {"type": "category", "dtick": 1}
    layout = axes("Predicted class", "True class", x=every_name, y=every_name | {"autorange": "reversed"})
    layout["height"] = max(460, 200 + 22 * len(names))
    return {"data": [cells | look], "layout": layout}


def _roc(curves: pd.DataFrame) -> Figure:
    lines = [
        {
            "name": plain(name),
            "x": (100 * curve["false_positive_rate"]).tolist(),
            "y": (100 * curve["true_positive_rate"]).tolist(),
            "mode": "lines",
            "line": _colour(number) | {"dash": _DASHES[number % len(_DASHES)]},
        }
        for number, (name, curve) in enumerate(curves.groupby("class", sort=False))
    ]
    whole = {"range": [-2, 102]}
    titles = axes("Other rows taken for the class, %", "Rows of the class found, %", x=whole, y=whole)
    return {"data": lines, "layout": _with_legend(len(lines)) | titles}
