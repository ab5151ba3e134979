"""The page of a water quality index."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from sk_dss.findings import Finding, Message, Value
from sk_dss.reports.plots import LEGEND_ABOVE, Figure, axes, plain
from sk_dss.reports.rendering import write_page
from sk_dss.reports.sentences import in_english
from sk_dss.water_quality.summary import Overview, counted_names, failure_marks

MAX_SITES = 2000
_MOST_SITES_NAMED = 3
_MOST_CAUSES_NAMED = 3  # beside the poisons and parasites, which are always named
_SCALES = {"irca": "IRCA, from 0 (no risk) to 100", "wqi": "Index, from 0 to 100 (best)"}
_HEADINGS = {
    "irca": "Mean IRCA",
    "risk": "Risk of the mean",
    "wqi": "Mean index",
    "class": "Class of the mean",
    "worst": "Worst sample",
    "failing": "Fails on (samples)",
    "irca_lowest": "Lowest possible",
    "irca_highest": "Highest possible",
    "irca_estimate": "Estimate",
    "analysed_pct": "Analysed, %",
}
_SPELLINGS = {"ph": "pH", "e_coli": "E. coli", "bod": "BOD", "pah": "PAH", "toc": "TOC"}
_LINES = {
    "irca": {"color": "#0b6a8f"},
    "wqi": {"color": "#0b6a8f"},
    "irca_estimate": {"color": "#e69f00", "dash": "dash"},
    "irca_lowest": {"color": "#8a97a3", "dash": "dot"},
    "irca_highest": {"color": "#d55e00", "dash": "dot"},
}


def write_index_page(path: Path, title: Message, source: str, overview: Overview, findings: Sequence[Finding]) -> None:
    """The verdict, each site's mean, worst sample and failures, and charts by class, characteristic and month."""
    result, sites, months = overview.result, overview.sites, overview.months
    value, label = result.columns[:2]
    failures = overview.failures[overview.failures > 0].sort_values(ascending=False)
    write_page(
        path,
        "wqi.html",
        title=in_english(title),
        verdict=_verdict(overview),
        source=source,
        label=label,
        values=result[value],
        classes=_bars(result[label].value_counts(sort=False), label.capitalize()),
        failures=_bars(failures.rename(_in_words), "Characteristic") if len(failures) else None,
        trend=None if months is None else _trend(months, value),
        sites=None if sites is None else _site_table(sites, value),
        most_sites=MAX_SITES,
        findings=findings,
    )


def _verdict(overview: Overview) -> Message:
    """What the worst samples are, where they were taken, and why they are bad."""
    value, label = overview.result.columns[:2]
    rated = overview.result.dropna(subset=value).sort_values(value, ascending=value != "irca", kind="stable")
    if rated.empty:
        return Message("no_index", {})
    is_worst = (rated[label] == rated[label].iloc[0]) | (rated[value] == rated[value].iloc[0])
    worst = rated[is_worst]
    places = overview.places.reindex(worst.index).dropna(how="all").drop_duplicates()
    named = [" / ".join(map(str, place.dropna())) for _, place in places.head(_MOST_SITES_NAMED).iterrows()]
    values: dict[str, Value] = {
        "samples": len(rated),
        "count": len(worst),
        "worst": float(worst[value].iloc[0]),
        "worst_class": str(worst[label].iloc[0]) if worst[label].notna().any() else None,
        "sites": Message("some_words", {"first": named, "more": len(places) - len(named)}) if named else None,
    }
    if value == "irca":
        counts = failure_marks(worst).sum()
        is_named = counts.index.isin([*counts.nlargest(_MOST_CAUSES_NAMED).index, *overview.decisive])
        causes = _in_words(counted_names(counts[is_named].to_dict()))
        return Message("irca_verdict", values | {"causes": causes, "failing": int((rated["failing"] != "").sum())})
    weakest = worst.filter(regex="^q_").mean().idxmin().removeprefix("q_")
    return Message("weighted_verdict", values | {"mean": float(rated[value].mean()), "weakest": _in_words(weakest)})


def _site_table(sites: pd.DataFrame, value: str) -> pd.DataFrame:
    """The site with the worst sample first, and the columns that say why before the others."""
    first = [*sites.columns[: sites.columns.get_loc("samples")], *sites.filter(["worst", "failing"])]
    table = sites.sort_values(["worst", value], ascending=value != "irca")[[*first, *sites.columns.drop(first)]]
    if "failing" in table:
        table["failing"] = table["failing"].map(_in_words)
    return table.rename(columns=lambda name: _HEADINGS.get(name) or _heading(name))


def _in_words(text: str) -> str:
    """Text with the names of characteristics as people write them."""
    return re.sub(r"\w+", lambda name: _SPELLINGS.get(name[0], name[0].replace("_", " ")), text)


def _heading(name: str) -> str:
    return f"Sub-index of {_in_words(name[2:])}" if name.startswith("q_") else name.capitalize()


def _bars(counts: pd.Series, title: str) -> Figure:
    bars = {"type": "bar", "x": list(map(plain, counts.index)), "y": counts.tolist(), "text": counts.tolist()}
    return {"data": [bars], "layout": axes(title, "Number of samples", x={"type": "category", "dtick": 1})}


def _trend(months: pd.DataFrame, value: str) -> Figure | None:
    """Means by month. Where the months are dated, one without a sample is a gap in the line."""
    months = months.dropna(subset="month")
    if months.empty:
        return None
    names = [plain("-".join(map(str, parts))) for parts in months.filter(["year", "month"]).itertuples(index=False)]
    months = months.set_axis(names).select_dtypes(float)
    if is_dated := months.index.str.fullmatch(r"\d{4}-(?:0[1-9]|1[0-2])").all():
        months = months.reindex(pd.period_range(names[0], names[-1], freq="M").astype(str))
    shared = {"x": list(months.index), "mode": "lines+markers"}
    lines = [
        shared | {"y": months[column].to_numpy(), "name": _HEADINGS[column], "line": line}
        for column, line in _LINES.items()
        if column in months
    ]
    dated = {"type": "date", "tickformat": "%b %Y", "dtick": f"M{len(months) // 6 + 1}"}
    layout = axes("Month", _SCALES[value], x=dated if is_dated else {"type": "category"}, y={"range": [-3, 103]})
    return {"data": lines, "layout": layout | LEGEND_ABOVE}
