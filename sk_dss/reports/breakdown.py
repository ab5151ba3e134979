"""What lies behind a plant's figures, as its page lists it: meters, rules and KPIs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sk_dss import kpi
from sk_dss.chain import Standing
from sk_dss.chain.period_results import FiredRule, ranked_rules
from sk_dss.glossary import metered_pumps
from sk_dss.reports.language import N_, _, term
from sk_dss.reports.numbers import figure
from sk_dss.reports.standing_words import points
from sk_dss.reports.views import PlantDetails

_LEAST_STRENGTH = 0.005  # a weaker rule would show as 0.00
_METERS = {
    "aeration_kwh": N_("Aeration"),
    "submeter_aeration_kwh": N_("Aeration"),
    "energy_bought_kwh": N_("Bought"),
    "energy_generated_kwh": N_("Generated"),
    "energy_exported_kwh": N_("Exported"),
}


@dataclass(frozen=True)
class GradeLine:
    """A block's score with its range as texts, and the rules that fired, the strongest first."""

    title: str
    score: float
    text: tuple[str, str]
    rules: list[FiredRule]


@dataclass(frozen=True)
class KpiLine:
    """A KPI with its range as texts, and its benchmark if it has one."""

    label: str
    unit: str
    text: tuple[str, str]
    benchmark: kpi.BenchmarkRange | None


def meter_label(meter: str | None) -> str:
    """Such as "Aeration" for submeter_aeration_kwh, or "Bought" for energy_bought_kwh."""
    if meter is None:
        return _("Not metered apart")
    if meter in _METERS:
        return _(_METERS[meter])
    if pumps := metered_pumps([meter]):
        return term(f"Pump {pumps[0]}")
    name = meter.removeprefix("submeter_") if meter.startswith("submeter_") else meter.removeprefix("energy_")
    return name.removesuffix("_kwh").replace("_", " ").capitalize()


def rules_behind(year: Standing, scheme: kpi.Scheme) -> list[FiredRule]:
    """The rules that fire for a plant's figure in the ranking; none if it is not ranked."""
    if not (year.rank and year.energy_kwh_per_pe_year) or year.benchmark_good is None or year.benchmark_poor is None:
        return []
    benchmark = kpi.BenchmarkRange(year.benchmark_good, year.benchmark_poor, "")
    return _fired(ranked_rules(year.energy_kwh_per_pe_year, benchmark, scheme))


def grade_lines(details: PlantDetails) -> Iterator[GradeLine]:
    """The blocks for which the recent period has the data."""
    for grade in details.recent.grades.values():
        if grade.score:
            rules = sorted(_fired(grade.rules), key=lambda each: -each.strength)
            yield GradeLine(term(grade.title), grade.score.value, points(*grade.score), rules)


def kpi_lines(details: PlantDetails) -> Iterator[KpiLine]:
    """The KPIs for which the recent period has the data."""
    for name, value in details.recent.kpis.items():
        indicator = details.scheme.indicators[name]
        benchmark = None if name == "pe" else indicator.benchmark  # a load is usual or low, not good or poor
        yield KpiLine(term(indicator.label), term(indicator.unit), figure(*value), benchmark)


def _fired(rules: Iterable[FiredRule]) -> list[FiredRule]:
    return [each for each in rules if each.strength >= _LEAST_STRENGTH]
