"""The page that shows rule blocks."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from sk_dss import fuzzy
from sk_dss.config.rules import Block, BlockInput, Kpi
from sk_dss.kpi.rulebook import RANKED_BLOCK, Rulebook
from sk_dss.reports.plots import LEGEND_ABOVE, Figure, axes, colour_bar, plain
from sk_dss.reports.rendering import write_page

_SCORE = "Score, 0 to 100 (best)"
_SCORE_COLOURS = [[0, "#e8843c"], [0.5, "#f7f7f7"], [1, "#4fa3c4"]]
_DASHES = ("solid", "dash", "dot", "dashdot")


def write_rules(path: Path, rulebook: Rulebook, names: Sequence[str]) -> None:
    """Write the rules of each named block, its inputs' terms, and its score over its inputs."""
    sections = [
        (name, rulebook.blocks[name].title, _rule_table(rulebook.blocks[name]), list(_charts(rulebook, name)))
        for name in names
    ]
    write_page(path, "rules.html", sections=sections, ranked=rulebook.blocks[RANKED_BLOCK].title)


def _rule_table(block: Block) -> pd.DataFrame:
    rows = [(rule.name, rule.text, rule.scenario) for rule in block.rules]
    return pd.DataFrame(rows, columns=["Situation", "Rule", "Code of the fault"])


def _charts(rulebook: Rulebook, block: str) -> Iterator[tuple[str, Figure]]:
    engine = rulebook.engines[block]
    spans, labels, titles = {}, {}, {}
    for (name, terms), spec in zip(engine.inputs.items(), rulebook.blocks[block].inputs.values(), strict=True):
        low, high = np.min(list(terms.values())), np.max(list(terms.values()))
        spans[name] = np.linspace(low - (high - low) / 10, high + (high - low) / 10, 61)
        kpi = rulebook.kpis[spec.kpi]
        labels[name], titles[name] = kpi.label, _title(kpi, spec)
        truths = enumerate(fuzzy.memberships(terms, spans[name]).items())
        lines = [
            {"x": spans[name], "y": y, "name": plain(term), "line": {"dash": _DASHES[n % 4]}} for n, (term, y) in truths
        ]
        layout = axes(titles[name], "How far the term is true, 0 to 1") | LEGEND_ABOVE
        yield f"{kpi.label}: the terms of “{name}” in the rules", {"data": lines, "layout": layout}
    if len(spans) == 1:
        line = {"x": spans[name], "y": fuzzy.infer(engine, spans).output}
        yield "Score", {"data": [line], "layout": axes(titles[name], _SCORE, y={"range": [-2, 102]})}
    for x, y in combinations(spans, 2):
        across, up = np.meshgrid(spans[x], spans[y])
        middles = {name: np.full(up.size, span.mean()) for name, span in spans.items()}
        scores = fuzzy.infer(engine, middles | {x: across.ravel(), y: up.ravel()}).output.reshape(up.shape).round(1)
        surface: Figure = {"type": "contour", "x": spans[x], "y": spans[y], "z": scores, "colorscale": _SCORE_COLOURS}
        surface |= {"zmin": 0, "zmax": 100, "contours": {"showlabels": True}} | colour_bar(_SCORE)
        caption = f"Score by “{labels[x]}” and “{labels[y]}”"
        if len(spans) > 2:
            caption += ", with the other inputs in their middle"
        yield caption, {"data": [surface], "layout": axes(titles[x], titles[y])}


def _title(kpi: Kpi, spec: BlockInput) -> str:
    if spec.scale == "benchmark":
        return f"{kpi.label}\non its benchmark: 0 good, 1 poor"
    return f"{kpi.label}, {kpi.unit}" if kpi.unit else kpi.label
