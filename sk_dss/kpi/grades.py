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
    """The name under which a rule's strength is kept beside its grade.

    Parameters
    ----------
    block : str
        The block's key in the plant's scheme.
    rule : str
        The rule's name.

    Returns
    -------
    str
        The name of a column of ``with_grades``.
    """
    return f"{block}: {rule}"


def lacking(block: PlantBlock, kpis: Columns, scheme: Scheme) -> list[Message]:
    """What a block lacks, so that it cannot be graded at all.

    The block that plants are ranked by needs no stated unit, since a flow or an energy in a wrong one is refused by its
    kWh/m3.

    Parameters
    ----------
    block : PlantBlock
        One of the scheme's blocks.
    kpis : dict of numpy.ndarray
        The plant's KPIs. Only their names matter.
    scheme : Scheme
        How the plant is assessed.

    Returns
    -------
    list of Message
        One for each missing unit, KPI or benchmark; empty if the block can be graded.
    """
    units = [Message("lacks_unit", {"variable": name}) for name in block.guessed if block.score != "score"]
    return units + [
        Message("lacks_kpi" if kpi not in kpis else "lacks_benchmark", {"kpi": kpi})
        for kpi, spec in zip(block.inputs.values(), block.written.inputs.values(), strict=True)
        if kpi not in kpis or (spec.scale == "benchmark" and scheme.indicators[kpi].benchmark is None)
    ]


def block_inputs(block: PlantBlock, kpis: Columns, scheme: Scheme, end: str = "") -> Columns:
    """A block's inputs, on the scales of their terms.

    Parameters
    ----------
    block : PlantBlock
        A block that lacks nothing.
    kpis : dict of numpy.ndarray
        The KPIs and their ranges, each in its own unit.
    scheme : Scheme
        How the plant is assessed.
    end : {"", "_low", "_high"}
        The KPIs themselves, or one end of their ranges.

    Returns
    -------
    dict of numpy.ndarray
        By input. On the benchmark's scale, 0 is good and 1 is poor. Any other input keeps its KPI's unit.
    """
    values = {}
    for (name, kpi), spec in zip(block.inputs.items(), block.written.inputs.values(), strict=True):
        benchmark = scheme.indicators[kpi].benchmark
        values[name] = (
            benchmark.position(kpis[kpi + end]) if benchmark and spec.scale == "benchmark" else kpis[kpi + end]
        )
    return values


def score(engine: fuzzy.RuleBlock, values: Columns, lows: Columns, highs: Columns) -> Scores:
    """Scores by fuzzy inference, with a range that spans the scores at the ends of the inputs' ranges.

    Parameters
    ----------
    engine : fuzzy.RuleBlock
        The compiled rules.
    values, lows, highs : dict of numpy.ndarray
        The inputs and the ends of their 90 % ranges, as ``block_inputs`` gives them.

    Returns
    -------
    Scores
        Scores from 0 to 100, and the rules' strengths from 0 to 1. A missing input gives NaN.

    Notes
    -----
    The scale and its five grades are product defaults.
    """
    points = [tuple(values.values()), *product(*((lows[name], highs[name]) for name in values))]
    inference = fuzzy.infer(engine, dict(zip(values, np.concatenate(points, axis=1), strict=True)))
    scores = inference.output.clip(0, 100).round(6).reshape(len(points), -1)
    return Scores(scores[0], scores.min(axis=0), scores.max(axis=0), inference.strengths[:, : scores.shape[1]])


def with_grades(kpis: Columns, scheme: Scheme) -> Columns:
    """The KPIs with the score of each block that they allow, its range, and its rules' strengths.

    Parameters
    ----------
    kpis : dict of numpy.ndarray
        From ``row_kpis`` or ``period_kpis``.
    scheme : Scheme
        How the plant is assessed.

    Returns
    -------
    dict of numpy.ndarray
        The given columns and the new ones. Scores run from 0 to 100, and strengths from 0 to 1. A block that is
        ``lacking`` something has no columns.

    Notes
    -----
    The rules are those of ``kpi_rules/blocks.toml``.
    """
    grades: Columns = {}
    for key, block in scheme.blocks.items():
        if not lacking(block, kpis, scheme):
            scores = score(block.engine, *(block_inputs(block, kpis, scheme, end) for end in ENDS))
            grades |= {block.score: scores.value, f"{block.score}_low": scores.low, f"{block.score}_high": scores.high}
            for rule, strength in zip(block.written.rules, scores.strengths, strict=True):
                grades[strength_column(key, rule.name)] = strength
    return kpis | grades


def grade_word(score: float) -> str:
    """The grade that is nearest to a score.

    Parameters
    ----------
    score : float
        From 0 to 100, and not NaN.

    Returns
    -------
    str
        "very poor" (0), "poor" (25), "fair" (50), "good" (75) or "excellent" (100). Midway, it is the lower one.

    Notes
    -----
    The grades are product defaults.
    """
    return min(GRADES, key=lambda word: abs(GRADES[word][1] - score))
