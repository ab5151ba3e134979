"""One plant's figures for a ranking, or the reason why it has none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import date, timedelta
from typing import Any

import numpy as np

from sk_dss import advice, kpi
from sk_dss.chain.days import between
from sk_dss.chain.results import GradedPlant, PlantSummary
from sk_dss.findings import Message
from sk_dss.glossary import GENERATED
from sk_dss.kpi import RANKED_KPI
from sk_dss.records import Bill, Suspect

MIN_COVERAGE = 0.5  # of the window's days; product default
KPIS = ("pe", RANKED_KPI, "energy_kwh_per_m3", "self_sufficiency_pct")
"""Those that a ranking shows."""

TREATS_TOO_LITTLE = "treats_too_little"
"""The code of the one reason for having no rank with which a plant keeps its kWh/PE/y."""

METER_RANGES = ("flow_m3_low", "flow_m3_high", "energy_kwh_low", "energy_kwh_high")
_INPUTS = ("date", "flow_m3", "flow_origin", "energy_kwh", "energy_basis", "pe")


@dataclass(frozen=True)
class Standing:
    """A plant's row in a ranking. None stands for what is not known, and an unranked plant has a ``reason``."""

    plant: str | None = None
    rank: int | None = None
    rank_low: int | None = None
    rank_high: int | None = None
    score: float | None = None
    score_low: float | None = None
    score_high: float | None = None
    energy_kwh_per_pe_year: float | None = None
    energy_kwh_per_pe_year_low: float | None = None
    energy_kwh_per_pe_year_high: float | None = None
    grade: str | None = None
    reason: Message | None = None
    name: str | None = None
    as_of: date | None = None
    benchmark_good: float | None = None
    benchmark_poor: float | None = None
    percentile: float | None = None
    percentile_low: float | None = None
    percentile_high: float | None = None
    outside_fit: str | None = None
    long_run_pe: float | None = None
    long_run_flow_m3: float | None = None
    pe: float | None = None
    pe_low: float | None = None
    pe_high: float | None = None
    energy_kwh_per_m3: float | None = None
    energy_kwh_per_m3_low: float | None = None
    energy_kwh_per_m3_high: float | None = None
    flow_m3_d: float | None = None
    self_sufficiency_pct: float | None = None
    coverage: float | None = None
    saving_kwh_per_year: float | None = None
    saving_kwh_per_year_low: float | None = None
    saving_kwh_per_year_high: float | None = None
    saving_money_per_year: float | None = None
    saving_money_per_year_low: float | None = None
    saving_money_per_year_high: float | None = None
    saving_kg_co2_per_year: float | None = None
    saving_kg_co2_per_year_low: float | None = None
    saving_kg_co2_per_year_high: float | None = None
    target_kwh_per_pe_year: float | None = None
    target_basis: Message | None = None
    compliance: str | None = None
    energy_basis: str | None = None
    pe_basis: str | None = None
    model_status: str | None = None
    region: str | None = None
    process: str | None = None
    treatment: str | None = None
    size_class: str | None = None
    simulated: bool | None = None
    last_score: float | None = None
    last_score_date: date | None = None


@dataclass(frozen=True)
class PlantFigures(Standing):
    """A standing before it is compared with the others, with the prices of the plant's energy."""

    tariff_per_kwh: float | None = None
    grid_kg_co2_per_kwh: float | None = None


COLUMNS = tuple(each.name for each in fields(Standing))


def needed_columns(summary: PlantSummary) -> tuple[str, ...]:
    """The daily columns that ``plant_figures`` uses."""
    pollutant = summary.basis.pollutant
    load = (f"{pollutant}_load_kg_d", f"{pollutant}_load_kg_d_sd") if pollutant else ()
    return (*_INPUTS, *summary.among([*GENERATED, *METER_RANGES]), *load)


def needed_from(summary: PlantSummary, bills: Sequence[Bill], day: date, window: int) -> date:
    """The first day that ``plant_figures`` may use: a plant whose energy data has ended shows its last score."""
    return kpi.window_start(min(day, summary.last_energy_day or day), window, bills)


def needs_records(summary: PlantSummary, day: date) -> bool:
    """Whether the permit must be tested anew for the year up to a day."""
    return day != summary.last_day and summary.first_day <= day < summary.last_day + timedelta(365)


def plant_figures(
    graded: GradedPlant, rulebook: kpi.Rulebook, day: date, windows: Sequence[int], is_active: bool, priced_on: date
) -> list[PlantFigures]:
    """The plant's figures for each window of days up to ``day``, with the rates of the day ``priced_on``."""
    plant, summary, rates = graded.plant, graded.summary, graded.plant.rates_on(priced_on)
    scheme = kpi.scheme_for(rulebook, plant, summary.basis)
    benchmark = scheme.indicators[RANKED_KPI].benchmark
    compliance, treats_too_little = _compliance(graded, day)
    facts = PlantFigures(
        plant=plant.id,
        name=plant.name,
        region=plant.region,
        process=plant.process,
        treatment=plant.treatment,
        simulated=plant.simulated,
        tariff_per_kwh=rates.tariff_per_kwh,
        grid_kg_co2_per_kwh=rates.grid_kg_co2_per_kwh,
        as_of=day,
        long_run_pe=summary.basis.long_run_pe,
        long_run_flow_m3=summary.basis.long_run_flow_m3,
        pe_basis=summary.basis.pollutant,
        model_status=summary.model_status,
        compliance=compliance,
        benchmark_good=float(benchmark.good) if benchmark else None,
        benchmark_poor=float(benchmark.poor) if benchmark else None,
    )
    if not is_active:
        return [replace(facts, reason=Message("retired", {"day": plant.retired}))] * len(windows)
    of_windows = zip(windows, _window_kpis(graded, scheme, day, windows), strict=True)
    figures = [_over_window(facts, graded, scheme, day, window, kpis) for window, kpis in of_windows]
    if treats_too_little:  # it keeps its figures, but must not win by them
        return [
            replace(each, reason=each.reason or Message(TREATS_TOO_LITTLE), last_score=None, last_score_date=None)
            for each in figures
        ]
    return figures


def _window_kpis(graded: GradedPlant, scheme: kpi.Scheme, day: date, windows: Sequence[int]) -> list[dict[str, Any]]:
    """The KPIs of each window. They are worked out together, unless bills count in one window and not in another."""
    if graded.bills and len(windows) > 1:
        return [kpis for window in windows for kpis in _window_kpis(graded, scheme, day, [window])]
    firsts = [kpi.window_start(day, window, graded.bills) for window in windows]
    starts, ends = np.array([firsts, [day] * len(windows)], "datetime64[D]")
    kpis = kpi.period_kpis(between(graded.days, min(firsts), day), graded.bills, starts, ends, scheme)
    return [{name: column.item(row) for name, column in kpis.items()} for row in range(len(windows))]


def _over_window(
    facts: PlantFigures, graded: GradedPlant, scheme: kpi.Scheme, day: date, window: int, kpis: Mapping[str, Any]
) -> PlantFigures:
    figures = replace(facts, **{name: kpis[name] for name in COLUMNS if name in kpis})
    reason = _lacks_basics(graded, figures) or _lacks_days(graded, figures, day, window, kpis["withheld_days"])
    if reason is None:
        return figures
    last_score = _last_score(graded, scheme, day, window)
    return replace(
        figures,
        reason=reason,
        energy_kwh_per_pe_year=None,
        energy_kwh_per_pe_year_low=None,
        energy_kwh_per_pe_year_high=None,
        last_score=last_score,
        last_score_date=None if last_score is None else graded.summary.last_energy_day,
    )


def _compliance(graded: GradedPlant, day: date) -> tuple[str | None, bool]:
    """The permit's verdict on the year up to the day, and on no other; and whether the plant treated too little."""
    if day == graded.summary.last_day:
        return graded.summary.compliance, graded.summary.treats_too_little
    if not (needs_records(graded.summary, day) and graded.records and graded.permit):
        return "unknown", False
    verdict = advice.compliance(advice.each_sample(graded.records), graded.permit, day, graded.plant.legal_pe)
    return verdict.status, verdict.treats_too_little


def _lacks_basics(graded: GradedPlant, figures: PlantFigures) -> Message | None:
    """Why the plant could be ranked in no window."""
    if graded.summary.last_energy_day is None:
        is_bought_only = any(finding.code == "energy_bought_only" for finding in graded.findings)
        return Message("bought_only" if is_bought_only else "no_energy")
    if figures.pe_basis is None:
        return Message("no_load")
    return Message("no_benchmark") if figures.benchmark_good is None else None


def _lacks_days(graded: GradedPlant, figures: PlantFigures, day: date, window: int, withheld: float) -> Message | None:
    """Why the plant cannot be ranked in this window, of whose days some are ``withheld`` as implausible."""
    coverage, last_energy_day = figures.coverage or 0, graded.summary.last_energy_day or day
    if coverage >= MIN_COVERAGE:
        return None if (figures.energy_kwh_per_m3 or 0) > 0 else Message("implausible_per_m3")
    if suspect := _longest_suspect(graded.suspects, day, window):
        return Message("suspect_data", {"variable": suspect.variable, "start": suspect.start, "end": suspect.end})
    if withheld > coverage * window:
        return Message("implausible_per_pe")
    if (day - last_energy_day).days >= window * MIN_COVERAGE:
        return Message("stale", {"last": last_energy_day})
    has_model = graded.summary.model is not None
    return Message("too_few_days", {"coverage": coverage, "window": window, "has_model": has_model})


def _longest_suspect(suspects: Sequence[Suspect], day: date, window: int) -> Suspect | None:
    """The suspect spell of flow or energy that takes most of the window's days, if that is a tenth or more."""

    def days_taken(suspect: Suspect) -> int:
        return (min(suspect.end, day) - max(suspect.start, day - timedelta(window - 1))).days + 1

    meters = [each for each in suspects if each.variable == "flow_m3" or each.variable.endswith("_kwh")]
    return max((each for each in meters if days_taken(each) >= window / 10), key=days_taken, default=None)


def _last_score(graded: GradedPlant, scheme: kpi.Scheme, day: date, window: int) -> float | None:
    """The score of the window that ends with the plant's energy data, if that is before the day."""
    last = graded.summary.last_energy_day
    if last is None or last >= day:
        return None
    days = between(graded.days, kpi.window_start(last, window, graded.bills), last)
    own = kpi.with_grades(kpi.window_kpis(days, graded.bills, last, window, scheme), scheme)
    return float(own["score"][0]) if own["coverage"][0] >= MIN_COVERAGE and "score" in own else None
