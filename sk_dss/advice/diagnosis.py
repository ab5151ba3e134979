"""The scenarios that a plant is in."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sk_dss import fuzzy
from sk_dss.glossary import ELECTRICITY
from sk_dss.kpi import PlantBlock, Scheme, block_inputs, lacking, window_values
from sk_dss.records import Bill, Columns

MIN_DEGREE = 0.5  # a scenario is reported when it is more true than not


@dataclass(frozen=True)
class Scenario:
    """A fault that a block's rules describe. ``name`` is that of the strongest rule; ``degree`` is its truth."""

    block: str
    scenario: str
    subject: str
    name: str
    degree: float


def diagnosis_windows(bills: Sequence[Bill]) -> tuple[int, ...]:
    """The last 30 days and, since those hold no quarterly bill, for a plant with bills the last 365."""
    return (30, 365) if any(bill.variable in ELECTRICITY for bill in bills) else (30,)


def diagnose(days: Columns, bills: Sequence[Bill], scheme: Scheme) -> list[Scenario]:
    """The scenarios up to the last of the days, truest first.

    Each block is judged on the KPIs of the first of the ``diagnosis_windows`` that has its inputs.
    """
    found: list[Scenario] = []
    waiting = {
        key: block
        for key, block in scheme.blocks.items()
        if any(rule.scenario for rule in block.written.rules) and not block.guessed
    }
    scheme = scheme.limited_to(name for block in waiting.values() for name in block.inputs.values())
    for length in diagnosis_windows(bills):
        kpis = window_values(days, bills, length, scheme)
        for key, block in list(waiting.items()):
            if lacking(block, kpis, scheme):
                continue
            inference = fuzzy.infer(block.engine, block_inputs(block, kpis, scheme))
            if not np.isnan(inference.output[0]):
                found += _scenarios(key, waiting.pop(key), inference.strengths[:, 0].tolist())
    return sorted(found, key=lambda scenario: -scenario.degree)


def _scenarios(key: str, block: PlantBlock, of_rules: Sequence[float]) -> Iterator[Scenario]:
    strengths: dict[str, dict[str, float]] = defaultdict(dict)
    for rule, strength in zip(block.written.rules, of_rules, strict=True):
        if rule.scenario:
            strengths[rule.scenario][rule.name] = strength
    for scenario, rules in strengths.items():
        degree = min(sum(rules.values()), 1) if block.engine.operators == "product-sum" else max(rules.values())
        if degree >= MIN_DEGREE:
            yield Scenario(key, scenario, block.title, max(rules, key=rules.__getitem__), round(degree, 3))
