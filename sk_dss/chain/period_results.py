"""A plant's KPIs and grades over one period, such as a day, the last 30 days or a ranking's year."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np

from sk_dss import fuzzy, kpi
from sk_dss.chain.days import between
from sk_dss.config.rules import BlockRule
from sk_dss.findings import Message
from sk_dss.kpi.ranged import Ranged
from sk_dss.records import Bill, Columns


class FiredRule(NamedTuple):
    """A rule, and the degree from 0 to 1 to which it holds."""

    rule: BlockRule
    strength: float


@dataclass(frozen=True)
class Grade:
    """A block's score from 0 to 100, with all its rules; or else why it is ``not_graded``."""

    title: str
    score: Ranged | None
    rules: tuple[FiredRule, ...] = ()
    not_graded: Message | None = None


@dataclass(frozen=True)
class PeriodResult:
    """The ``kpis`` for which a period has the data, by name, and the ``grades`` of all blocks, by key.

    ``coverage`` is the share of its days that have both energy and a load.
    """

    first_day: date
    last_day: date
    coverage: float
    kpis: Mapping[str, Ranged]
    grades: Mapping[str, Grade]


def period_result(days: Columns, bills: Sequence[Bill], scheme: kpi.Scheme, end: date, length: int) -> PeriodResult:
    """Grade the ``length`` days up to ``end``. A bill that lies mostly inside them is taken in whole.

    Parameters
    ----------
    days, bills
        Those of a ``PlantResult``. One day is graded as it stands there, even if its flow was filled.
    scheme
        How the plant is assessed, from ``PlantSummary.scheme``.
    end, length
        The period's last day, and its length in days.

    Returns
    -------
    PeriodResult
        Each KPI is a total over a total, in its own unit. ``kpi.period_kpis`` tells the method.
    """
    if length == 1:
        graded = kpi.with_grades(between(days, end, end), scheme)
        first_day, coverage, no_score = end, float(_has(graded, "score")), kpi.not_graded(graded)[0]
    else:
        graded = kpi.with_grades(kpi.window_kpis(days, bills, end, length, scheme), scheme)
        first_day, coverage, no_score = graded["first_day"].item(), graded["coverage"].item(), None
    kpis = {name: Ranged.first_of(graded, name) for name in scheme.indicators if _has(graded, name)}
    return PeriodResult(first_day, end, coverage, kpis, dict(_grades(graded, scheme, no_score)))


def term_truths(period: PeriodResult, scheme: kpi.Scheme) -> dict[str, dict[str, float]]:
    """For each KPI behind a score, how true each of its terms is, such as "poor", in the first block that uses it."""
    columns = {name: np.array([each.value]) for name, each in period.kpis.items()}
    truths: dict[str, dict[str, float]] = {}
    for key, block in scheme.blocks.items():
        if period.grades[key].score is None:
            continue
        for name, values in kpi.block_inputs(block, columns, scheme).items():
            memberships = fuzzy.memberships(block.engine.inputs[name], values)
            truths.setdefault(block.inputs[name], {term: float(truth[0]) for term, truth in memberships.items()})
    return truths


def ranked_rules(kwh_per_pe_year: float, benchmark: kpi.BenchmarkRange, scheme: kpi.Scheme) -> list[FiredRule]:
    """The rules behind the score that a ranking gives a figure against its benchmark."""
    block = scheme.blocks[kpi.RANKED_BLOCK]
    position = benchmark.position(np.array([kwh_per_pe_year]))
    strengths = fuzzy.infer(block.engine, dict.fromkeys(block.inputs, position)).strengths[:, 0]
    return list(map(FiredRule, block.written.rules, strengths.tolist()))


def _has(columns: Columns, name: str) -> bool:
    return name in columns and not np.isnan(columns[name][0])


def _grades(graded: Columns, scheme: kpi.Scheme, no_score: str | None) -> Iterator[tuple[str, Grade]]:
    """``no_score`` is the code of the reason why a single day has no score in the ranked block."""
    for key, block in scheme.blocks.items():
        if _has(graded, block.score):
            rules = block.written.rules
            fired = (FiredRule(rule, float(graded[kpi.strength_column(key, rule.name)][0])) for rule in rules)
            yield key, Grade(block.title, Ranged.first_of(graded, block.score), tuple(fired))
        elif key == kpi.RANKED_BLOCK and no_score:
            yield key, Grade(block.title, None, not_graded=Message(no_score))
        else:
            missing = [Message("lacks_kpi", {"kpi": name}) for name in block.inputs.values() if not _has(graded, name)]
            reason = Message("block_lacks", {"lacking": missing or kpi.lacking(block, graded, scheme)})
            yield key, Grade(block.title, None, not_graded=reason)
