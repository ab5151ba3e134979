"""The scenarios that a plant is in."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sk_dss.glossary import ELECTRICITY
from sk_dss.kpi import PlantBlock, Scheme, strength_column, window_kpis, with_grades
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
    needed = {name: scheme.indicators[name] for block in waiting.values() for name in block.inputs.values()}
    scheme = replace(scheme, indicators=needed, blocks=dict(waiting))
    for length in diagnosis_windows(bills):
        graded = with_grades(window_kpis(days, bills, days["date"][-1].item(), length, scheme), scheme)
        for key, block in list(waiting.items()):
            if block.score in graded and not np.isnan(graded[block.score][0]):
                found += _scenarios(key, waiting.pop(key), graded)
    return sorted(found, key=lambda scenario: -scenario.degree)


def _scenarios(key: str, block: PlantBlock, graded: Columns) -> Iterator[Scenario]:
    strengths: dict[str, dict[str, float]] = defaultdict(dict)
    for rule in block.written.rules:
        if rule.scenario:
            strengths[rule.scenario][rule.name] = float(graded[strength_column(key, rule.name)][0])
    for scenario, rules in strengths.items():
        degree = min(sum(rules.values()), 1) if block.engine.operators == "product-sum" else max(rules.values())
        if degree >= MIN_DEGREE:
            yield Scenario(key, scenario, block.title, max(rules, key=rules.__getitem__), round(degree, 3))
