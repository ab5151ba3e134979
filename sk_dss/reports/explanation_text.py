"""How a period was graded, as `sk-dss explain` prints it."""

import pandas as pd

from sk_dss.reports.explanation import Explanation
from sk_dss.reports.tables import as_text, cell
from sk_dss.reports.terminal import with_ranges


def explanation_text(traced: Explanation) -> str:
    """The steps from grades down to source values."""
    values = traced.inputs.assign(value=with_ranges(traced.inputs, "value"))[["variable", "value", "unit", "origin"]]
    sections = {
        "Grades, and the rules that fired": _grade_lines(traced.blocks, traced.rules),
        "The benchmark for plants like this one, in kWh/PE/y": _benchmark_lines(traced),
        "KPIs": _kpi_lines(traced.kpis),
        "Source values": [as_text(values, "table")],
    }
    return "\n".join(line for title, lines in sections.items() if lines for line in ["", title, *lines])


def _grade_lines(blocks: pd.DataFrame, rules: pd.DataFrame) -> list[str]:
    is_graded = blocks["not_graded"].isna()
    fired = rules[rules["strength"] > 0].sort_values("strength", ascending=False, kind="stable")
    lines = []
    for block, score in zip(blocks[is_graded].itertuples(), with_ranges(blocks[is_graded], "score"), strict=True):
        lines.append(f"  {block.title}: {score}")
        own = fired[fired["block"] == block.block]
        lines += [f"    {each.strength:.2f}  {each.rule}: {each.text}" for each in own.itertuples()]
    return lines + [f"  {block.title}: not graded, {block.not_graded}" for block in blocks[~is_graded].itertuples()]


def _benchmark_lines(traced: Explanation) -> list[str]:
    if traced.allowances.empty:
        return []
    lines = ["  factor   good   poor"]
    for step in traced.allowances.itertuples():
        factor = "" if pd.isna(step.factor) else f"{step.factor:.2f}"
        lines.append(f"  {factor:>6} {step.good:6.1f} {step.poor:6.1f}  {step.text}")
    if traced.percentile:
        percent, low, high = traced.percentile
        lines.append(f"  Percentile: {percent:.0f} ({low:.0f}–{high:.0f}). That per cent of like plants use less.")
    return lines


def _kpi_lines(kpis: pd.DataFrame) -> list[str]:
    lines = []
    for row, value in zip(kpis.itertuples(), with_ranges(kpis, "value"), strict=True):
        formula = f" = {row.formula}" if pd.notna(row.formula) else ""
        lines.append(f"  {row.label}: {value} {row.unit}{formula}")
        if pd.notna(row.good):
            terms = f", so it is {row.terms}" if pd.notna(row.terms) else ""
            lines += [f"    good at {cell(row.good)} and poor at {cell(row.poor)}{terms}", f"    {row.source}"]
    return lines
