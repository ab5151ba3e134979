"""Results in sentences: what needs attention, and a plant's verdict."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from enum import Enum

from sk_dss.advice.diagnosis import Scenario
from sk_dss.chain import PeriodResult, Standing
from sk_dss.chain.solutions import TriedSolution
from sk_dss.findings import Finding
from sk_dss.glossary import VARIABLES
from sk_dss.kpi import ENDS, RANKED_KPI
from sk_dss.records import Entry
from sk_dss.reports.numbers import about, figure, with_range
from sk_dss.reports.views import FleetView, PlantFacts


class Kind(Enum):
    """The kinds of concern, the most urgent first, each with its label and its level: "act" or "check"."""

    NOT_UPDATED = "Not updated", "act"
    PAST_REWRITTEN = "Past rewritten", "act"
    ENERGY_RISE = "Energy rise", "act"
    PERMIT = "Permit", "act"
    SILENT = "Silent", "act"
    SUSPECT_DATA = "Suspect data", "check"
    DIAGNOSIS = "Diagnosis", "check"
    DATA = "Data", "check"

    def __init__(self, label: str, level: str) -> None:
        self.label, self.level = label, level


@dataclass(frozen=True)
class Concern:
    """Something about a plant that needs attention."""

    plant: PlantFacts
    kind: Kind
    text: str


def day_words(day: date | None) -> str:
    """Such as "2 Jan 2027"."""
    return f"{day.day} {day:%b %Y}" if day else ""


def counted(count: int, noun: str) -> str:
    """Such as "1 plant" or "1,200 plants"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def amount(value: float, below_limit: bool, unit: str) -> str:
    """A lab result with no mark between its thousands, such as "612.5 mg/L" or "below 3 mg/L"."""
    return f"{'below ' * below_limit}{value:.10g} {unit}".strip()


def saved_result(entry: Entry) -> str:
    """The notice that repeats what was saved."""
    variable = VARIABLES[entry.variable]
    result = f"{variable.label} on {day_words(entry.day)}, {amount(entry.value, entry.below_limit, variable.unit)}"
    return f"The result is saved: {result}. It counts from the plant's next run."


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


def plant_concerns(plant: PlantFacts, fleet_is_old: bool = False) -> Iterator[Concern]:
    """A plant's concerns. Silence is not one where the whole fleet's data is old, which is said once."""
    if plant.error:
        yield Concern(plant, Kind.NOT_UPDATED, plant.error)
    if not plant.active:
        return
    for finding in plant.findings:
        if finding.code == "past_rewritten":
            yield Concern(plant, Kind.PAST_REWRITTEN, finding.message)
    for alert in plant.open_alerts:
        if not alert.acknowledged:
            yield Concern(plant, Kind.ENERGY_RISE, alert.message)
    if failure := _permit_failure(plant):
        yield Concern(plant, Kind.PERMIT, failure)
    if plant.silent and not fleet_is_old:
        yield Concern(plant, Kind.SILENT, f"No record has arrived since {day_words(plant.last_day)}.")
    if plant.scenarios:
        yield Concern(plant, Kind.DIAGNOSIS, " ".join(map(scenario_words, plant.scenarios)))
    if suspects := list(filter(plant.is_recent, plant.suspect_findings)):
        yield Concern(plant, Kind.SUSPECT_DATA, _latest_of(suspects))
    if warnings := plant.warnings:
        yield Concern(plant, Kind.DATA, _latest_of(warnings))


def _permit_failure(plant: PlantFacts) -> str | None:
    """The ranking may end before the plant's newest samples, which must not wait for it."""
    summary, failed_in_ranking = plant.summary, plant.year.compliance == "failed"
    if summary and summary.compliance == "failed":
        is_newer = summary.last_day >= (plant.year.as_of or date.min)
        return str(summary.compliance_summary) if is_newer or failed_in_ranking else None
    return "The effluent failed its permit." if failed_in_ranking else None


def _latest_of(findings: list[Finding]) -> str:
    latest = max(reversed(findings), key=lambda finding: finding.end or date.max)
    more = f" And {counted(len(findings) - 1, 'more warning')}." if len(findings) > 1 else ""
    return latest.message + more


def concerns(fleet: FleetView) -> list[Concern]:
    """What needs attention: the most urgent kind first, and within a kind the plant that could save most."""
    order, old = list(Kind), fleet.is_old
    found = [concern for plant in fleet.plants.values() for concern in plant_concerns(plant, old)]
    return sorted(found, key=lambda each: (order.index(each.kind), -(each.plant.year.saving_kwh_per_year or 0)))


def headline(fleet: FleetView, found: list[Concern]) -> str:
    """The day in one sentence."""
    urgent = {each.plant.id for each in found if each.kind.level == "act"}
    others = {each.plant.id for each in found} - urgent
    if urgent:
        more = f", and {len(others):,} more {'is' if len(others) == 1 else 'are'} worth a look" if others else ""
        return f"{counted(len(urgent), 'plant')} {'needs' if len(urgent) == 1 else 'need'} action{more}."
    if fleet.is_old:
        return "The data is too old to say what needs action today."
    if others:
        return f"Nothing is urgent; {counted(len(others), 'plant')} {'is' if len(others) == 1 else 'are'} worth a look."
    return "Nothing needs attention."


def age_warning(fleet: FleetView) -> str | None:
    """A sentence for the top of the page if the data is old."""
    if fleet.as_of is None or not fleet.is_old:
        return None
    days = counted((fleet.day - fleet.as_of).days, "day")
    return f"This data is old: the figures end on {day_words(fleet.as_of)}, {days} before this report."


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
