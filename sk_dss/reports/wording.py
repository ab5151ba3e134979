"""Results in sentences: a plant's verdict, and the figures in it."""

from sk_dss.advice.diagnosis import Scenario
from sk_dss.chain import PeriodResult, Standing
from sk_dss.chain.solutions import TriedSolution
from sk_dss.kpi import ENDS, RANKED_KPI
from sk_dss.reports.language import day_words
from sk_dss.reports.numbers import about, figure, with_range
from sk_dss.reports.views import FleetView, PlantFacts


def counted(count: int, noun: str) -> str:
    """Such as "1 plant" or "1,200 plants"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def ranged(standing: Standing, name: str) -> tuple[str, str]:
    """One of a standing's figures and its range, as texts."""
    return figure(*(getattr(standing, name + end, None) for end in ENDS))


def points(score: float, low: float, high: float) -> tuple[str, str]:
    """A score and its range in whole points, since finer ones mean nothing."""
    lower, upper = f"{low:.0f}", f"{high:.0f}"
    return f"{score:.0f}", "" if lower == upper else f"{lower}–{upper}"


def score_words(standing: Standing) -> tuple[str, str]:
    """A ranked plant's score and its range."""
    return points(*(getattr(standing, f"score{end}") for end in ENDS))


def scenario_words(scenario: Scenario) -> str:
    """Such as "Pump p1: pump wearing."."""
    return f"{scenario.subject.partition(':')[0]}: {scenario.name}."


def fleet_saving(fleet: FleetView, name: str) -> tuple[str, str]:
    """The sum of the reader's plants' potentials. The range adds their ends, as if all erred the same way."""
    rows = [row for row in fleet.ranking if getattr(row, name) is not None]
    if not rows:
        return "", ""
    value, low, high = (about(sum(getattr(row, name + end) for row in rows)) for end in ENDS)
    return value, "" if low == high else f"{low}–{high}"


def verdict(plant: PlantFacts, last_year: PeriodResult | None, currency: str) -> str:
    """How the plant stands, and what it could save."""
    year, month = plant.year, plant.month
    if not year.rank:
        return _why_unranked(year, last_year)
    use = "the electricity that it bought" if year.energy_basis == "bought" else "its energy use"
    text = (
        f"Over the year {use} was {year.grade}: {ranged(year, RANKED_KPI)[0]} kWh per PE, where "
        f"{year.benchmark_good:.0f} is good for its size and {year.benchmark_poor:.0f} is poor."
    )
    if month.rank and month.grade != year.grade:
        text += f" The last 30 days were {month.grade}, at {ranged(month, RANKED_KPI)[0]}."
    if not year.saving_kwh_per_year_low:
        return f"{text} It is at or near its target, so no saving is certain."
    worth = f", or {ranged(year, 'saving_money_per_year')[0]} {currency}" if year.saving_money_per_year else ""
    return (
        f"{text} Reaching {year.target_kwh_per_pe_year:.0f}, the {year.target_basis}, could save about "
        f"{ranged(year, 'saving_kwh_per_year')[0]} kWh a year{worth}."
    )


def _why_unranked(year: Standing, last_year: PeriodResult | None) -> str:
    text = f"It is not ranked ({year.reason or 'it has not been assessed yet'})."
    if year.energy_kwh_per_pe_year is not None:
        use = with_range(*(getattr(year, RANKED_KPI + end) for end in ENDS))
        text += f" Over the year it used {use} kWh per PE. Mend the treatment before saving energy."
    if year.last_score is not None:
        text += f" Its last score was {year.last_score:.0f}, on {day_words(year.last_score_date)}."
    if last_year and RANKED_KPI in last_year.kpis:
        use, pe = with_range(*last_year.kpis[RANKED_KPI]), with_range(*last_year.kpis["pe"])
        text += f" In the year to that day it used {use} kWh per PE, at a load of {pe} PE."
    return text


def track_record(solution: TriedSolution) -> str:
    """What a solution has done across the fleet."""
    if not solution.applied:
        return "Not yet tried in this fleet."
    tried = f"Applied {counted(solution.applied, 'time')} in this fleet"
    if solution.saving_share is None:
        return f"{tried}; no saving has been measured yet."
    share, low, high = (100 * end for end in solution.saving_share)
    if low <= 0 <= high:
        return f"{tried}, with no change in energy use beyond doubt."
    change = "saving" if share > 0 else "raising use by"
    return f"{tried}, {change} about {about(abs(share))} % ({min(abs(low), abs(high)):.0f}–{max(-low, high):.0f} %)."
