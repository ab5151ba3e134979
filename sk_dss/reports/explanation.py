"""How a period was graded, as tables and a sentence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from sk_dss import kpi
from sk_dss.chain.allowances import allowances, percentile_of
from sk_dss.chain.inputs import SourceValue
from sk_dss.chain.models import ModelVersion
from sk_dss.chain.period_results import PeriodResult, term_truths
from sk_dss.estimation.validation import Validation
from sk_dss.kpi.ranged import Ranged
from sk_dss.reports.sentences import unit

_RANGE = ["value", "value_low", "value_high"]


@dataclass(frozen=True)
class Explanation:
    """How a plant was graded from ``first_day`` to ``last_day``.

    ``blocks`` has the scores, or why there is none; ``rules`` the strength of each rule; ``kpis`` their formulas,
    benchmarks and terms; ``inputs`` the values behind those, as means a day; ``model`` says what made the estimates.
    ``allowances`` leads step by step to the good and poor kWh/PE/y of plants like this one, and ``percentile`` is the
    per cent of those that use less, with its range. A ``caveat`` says why the scores are no praise.
    """

    plant: str
    first_day: date
    last_day: date
    blocks: pd.DataFrame
    rules: pd.DataFrame
    kpis: pd.DataFrame
    inputs: pd.DataFrame
    model: str
    allowances: pd.DataFrame
    percentile: Ranged | None
    caveat: str | None = None


def explanation(
    plant: str, period: PeriodResult, scheme: kpi.Scheme, values: Sequence[SourceValue], model: ModelVersion | None
) -> Explanation:
    """The explanation of a plant's graded period, which rests on these source values and this model."""
    blocks = [
        [key, grade.title, *(grade.score or [np.nan] * 3), grade.not_graded and str(grade.not_graded)]
        for key, grade in period.grades.items()
    ]
    rules = [
        [key, rule.name, rule.text, rule.scenario, strength]
        for key, grade in period.grades.items()
        for rule, strength in grade.rules
    ]
    is_one_day = period.first_day == period.last_day
    inputs = [[each.variable, unit(each.variable), *each.value, _origin_words(each, is_one_day)] for each in values]
    steps = [[each.matter, str(each.note), each.factor, each.good, each.poor] for each in allowances(scheme)]
    return Explanation(
        plant,
        period.first_day,
        period.last_day,
        pd.DataFrame(blocks, columns=["block", "title", "score", "score_low", "score_high", "not_graded"]),
        pd.DataFrame(rules, columns=["block", "rule", "text", "scenario", "strength"]),
        pd.DataFrame(
            _kpi_rows(period, scheme),
            columns=["kpi", "label", "unit", *_RANGE, "formula", "good", "poor", "terms", "source"],
        ),
        pd.DataFrame(inputs, columns=["variable", "unit", *_RANGE, "origin"]),
        _model_words(model, scheme.basis),
        pd.DataFrame(steps, columns=["allowance", "text", "factor", "good", "poor"]),
        percentile_of(period.kpis[kpi.RANKED_KPI], scheme) if kpi.RANKED_KPI in period.kpis else None,
    )


def _kpi_rows(period: PeriodResult, scheme: kpi.Scheme) -> Iterator[list[object]]:
    terms = {
        name: ", ".join(f"{term} {truth:.2f}" for term, truth in truths.items() if truth > 0)
        for name, truths in term_truths(period, scheme).items()
    }
    for name, value in period.kpis.items():
        indicator, benchmark = scheme.indicators[name], scheme.indicators[name].benchmark
        good, poor, source = (benchmark.good, benchmark.poor, benchmark.source) if benchmark else (np.nan, np.nan, None)
        formula = None if indicator.formula in (name, *indicator.inputs) else indicator.formula
        yield [name, indicator.label, indicator.unit, *value, formula, good, poor, terms.get(name), source]


def _origin_words(value: SourceValue, is_one_day: bool) -> str:
    if is_one_day:
        return next(iter(value.origins))
    return ", ".join(f"{count} days {origin}" for origin, count in value.origins.items())


def _model_words(model: ModelVersion | None, basis: kpi.Basis) -> str:
    size = (
        f" Benchmarks are placed at {basis.long_run_pe:,.0f} PE, from {basis.pollutant}." if basis.long_run_pe else ""
    )
    if model is None:
        return f"There is no model, so nothing is estimated.{size}"
    scores = "; ".join(_score_words(pollutant, validation) for pollutant, validation in model.validation.items())
    return f"Model {model.version} ({model.method}), trained to {model.trained_through}: {scores}.{size}"


def _score_words(pollutant: str, validation: Validation) -> str:
    remark = validation.shortfall or f"error {validation.relative_mae:.0%}"
    return f"{pollutant.upper()} is {validation.status}, from {validation.samples} samples ({remark})"
