"""Scores from KPIs, by the plant's rule blocks."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from sk_dss import fuzzy
from sk_dss.findings import Message
from sk_dss.kpi.inputs import ENDS
from sk_dss.kpi.rulebook import GRADES
from sk_dss.kpi.scheme import PlantBlock, Scheme
from sk_dss.metrics import Floats
from sk_dss.records import Columns


@dataclass(frozen=True)
class Scores:
    """Scores, their 90 % range, and the strength of each rule (rules by rows)."""

    value: Floats
    low: Floats
    high: Floats
    strengths: Floats


def strength_column(block: str, rule: str) -> str:
    """The name under which a rule's strength is kept beside its grade."""
    return f"{block}: {rule}"


def lacking(block: PlantBlock, kpis: Columns, scheme: Scheme) -> list[Message]:
    """The KPIs, benchmarks or units for want of which a block cannot be graded at all.

    The rank needs no stated unit, since a flow or an energy in a wrong one is refused by its kWh/m3.
    """
    units = [Message("lacks_unit", {"variable": name}) for name in block.guessed if block.score != "score"]
    return units + [
        Message("lacks_kpi" if kpi not in kpis else "lacks_benchmark", {"kpi": kpi})
        for kpi, spec in zip(block.inputs.values(), block.written.inputs.values(), strict=True)
        if kpi not in kpis or (spec.scale == "benchmark" and scheme.indicators[kpi].benchmark is None)
    ]


def block_inputs(block: PlantBlock, kpis: Columns, scheme: Scheme, end: str = "") -> Columns:
    """A block's inputs on the scales of their terms, at one ``end`` of the KPIs' ranges."""
    values = {}
    for (name, kpi), spec in zip(block.inputs.items(), block.written.inputs.values(), strict=True):
        benchmark = scheme.indicators[kpi].benchmark
        values[name] = (
            benchmark.position(kpis[kpi + end]) if benchmark and spec.scale == "benchmark" else kpis[kpi + end]
        )
    return values


def score(engine: fuzzy.RuleBlock, values: Columns, lows: Columns, highs: Columns) -> Scores:
    """Scores from 0 to 100. Their range spans those at the ends of the inputs' ranges; a missing input gives NaN."""
    points = [tuple(values.values()), *product(*((lows[name], highs[name]) for name in values))]
    inference = fuzzy.infer(engine, dict(zip(values, np.concatenate(points, axis=1), strict=True)))
    scores = inference.output.clip(0, 100).round(6).reshape(len(points), -1)
    return Scores(scores[0], scores.min(axis=0), scores.max(axis=0), inference.strengths[:, : scores.shape[1]])


def with_grades(kpis: Columns, scheme: Scheme) -> Columns:
    """The KPIs with the score of each block that they allow, its range, and its rules' strengths."""
    grades: Columns = {}
    for key, block in scheme.blocks.items():
        if not lacking(block, kpis, scheme):
            scores = score(block.engine, *(block_inputs(block, kpis, scheme, end) for end in ENDS))
            grades |= {block.score: scores.value, f"{block.score}_low": scores.low, f"{block.score}_high": scores.high}
            for rule, strength in zip(block.written.rules, scores.strengths, strict=True):
                grades[strength_column(key, rule.name)] = strength
    return kpis | grades


def grade_word(score: float) -> str:
    """The grade, such as "fair", that is nearest to a score."""
    return min(GRADES, key=lambda word: abs(GRADES[word][1] - score))
