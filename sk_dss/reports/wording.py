"""Results in sentences: what needs attention, and a plant's verdict."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from sk_dss.glossary import VARIABLES
from sk_dss.kpi import ENDS, RANKED_KPI
from sk_dss.reports.numbers import about, figure, with_range
from sk_dss.reports.views import FleetView, PlantFacts, Row

_URGENCY = {
    "Not updated": "act",
    "Past rewritten": "act",
    "Energy rise": "act",
    "Permit": "act",
    "Silent": "act",
    "Suspect data": "check",
    "Diagnosis": "check",
}
"""The kinds of concern, the most urgent first."""


@dataclass(frozen=True)
class Concern:
    """Something about a plant that needs attention. ``level`` is "act" or "check"."""

    plant: PlantFacts
    kind: str
    text: str

    @property
    def level(self) -> str:
        return _URGENCY.get(self.kind, "check")


def day_words(day: date | None) -> str:
    """Such as "2 Jan 2027"."""
    return f"{day.day} {day:%b %Y}" if day else ""


def counted(count: int, noun: str) -> str:
    """Such as "1 plant" or "1,200 plants"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def amount(value: float, below_limit: bool, unit: str) -> str:
    """A lab result with no mark between its thousands, such as "612.5 mg/L" or "below 3 mg/L"."""
    return f"{'below ' * below_limit}{value:.10g} {unit}".strip()


def saved_result(entry: Row) -> str:
    """The notice that repeats what was saved."""
    variable = VARIABLES[entry["variable"]]
    result = (
        f"{variable.label} on {day_words(entry['day'])}, {amount(entry['value'], entry['below_limit'], variable.unit)}"
    )
    return f"The result is saved: {result}. It counts from the plant's next run."


def suspect_lines(plant: PlantFacts) -> list[Row]:
    """The findings about values that are set aside, the latest first. Each says whether it has been ``confirmed``."""

    def is_confirmed(finding: Row) -> bool:
        return any(
            each["variable"] == finding["variable"]
            and each["first_day"] <= finding["last_day"]
            and finding["first_day"] <= each["last_day"]
            for each in plant.confirmations
        )

    return [finding | {"confirmed": is_confirmed(finding)} for finding in reversed(plant.suspect_findings)]


def ranged(row: Row, name: str) -> tuple[str, str]:
    """A row's value and its range, as texts."""
    return figure(row.get(name), row.get(f"{name}_low"), row.get(f"{name}_high"))


def score_words(row: Row, name: str = "score") -> tuple[str, str]:
    """A score and its range in whole points, since finer ones mean nothing."""
    value, low, high = (f"{row[name + end]:.0f}" for end in ENDS)
    return value, "" if low == high else f"{low}–{high}"


def scenario_words(scenario: Row) -> str:
    """Such as "Pump p1: pump wearing."."""
    return f"{scenario['subject'].partition(':')[0]}: {scenario['name']}."


def plant_concerns(plant: PlantFacts, fleet_is_old: bool = False) -> Iterator[Concern]:
    """A plant's concerns. Silence is not one where the whole fleet's data is old, which is said once."""
    if plant.error:
        yield Concern(plant, "Not updated", plant.error)
    if not plant.active:
        return
    for finding in plant.findings:
        if finding["code"] == "past_rewritten":
            yield Concern(plant, "Past rewritten", finding["message"])
    for alert in plant.open_alerts:
        if not alert["acknowledged"]:
            yield Concern(plant, "Energy rise", alert["message"])
    # The ranking may end before the plant's newest samples, which must not wait for it.
    is_newer = bool(plant.row["last_day"]) and plant.row["last_day"] >= (plant.year["as_of"] or date.min)
    failed = plant.row["compliance"] == "failed"
    if plant.year["compliance"] == "failed" or (failed and is_newer):
        yield Concern(plant, "Permit", plant.row["compliance_summary"] if failed else "The effluent failed its permit.")
    if plant.silent and not fleet_is_old:
        yield Concern(plant, "Silent", f"No record has arrived since {day_words(plant.row['last_day'])}.")
    if plant.scenarios:
        yield Concern(plant, "Diagnosis", " ".join(map(scenario_words, plant.scenarios)))
    suspects = [each for each in plant.suspect_findings if plant.is_recent(each)]
    for kind, findings in (("Suspect data", suspects), ("Data", plant.warnings)):
        if findings:
            more = f" And {counted(len(findings) - 1, 'more warning')}." if len(findings) > 1 else ""
            yield Concern(plant, kind, max(reversed(findings), key=_last_day)["message"] + more)


def _last_day(finding: Row) -> date:
    last: date = finding["last_day"] or date.max
    return last


def concerns(fleet: FleetView) -> list[Concern]:
    """What needs attention: the most urgent kind first, and within a kind the plant that could save most."""
    order, old = [*_URGENCY, "Data"], fleet.is_old
    found = [concern for plant in fleet.plants.values() for concern in plant_concerns(plant, old)]
    return sorted(found, key=lambda each: (order.index(each.kind), -(each.plant.year["saving_kwh_per_year"] or 0)))


def headline(fleet: FleetView, found: list[Concern]) -> str:
    """The day in one sentence."""
    urgent = {each.plant.id for each in found if each.level == "act"}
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
    rows = [row for row in fleet.ranking if row[name] is not None]
    if not rows:
        return "", ""
    value, low, high = (about(sum(row[name + end] for row in rows)) for end in ENDS)
    return value, "" if low == high else f"{low}–{high}"


def verdict(plant: PlantFacts, last_year: Row, currency: str) -> str:
    """How the plant stands, and what it could save."""
    year = plant.year
    if not year["rank"]:
        last = year["last_score"]
        before = "" if last is None else f" Its last score was {last:.0f}, on {day_words(year['last_score_date'])}."
        if last_year:
            use, pe = (with_range(*(last_year[name + end] for end in ENDS)) for name in (RANKED_KPI, "pe"))
            before += f" In the year to that day it used {use} kWh per PE, at a load of {pe} PE."
        return f"It is not ranked ({year['reason'] or 'it has not been assessed yet'}).{before}"
    use = "the electricity that it bought" if year["energy_basis"] == "bought" else "its energy use"
    text = (
        f"Over the year {use} was {year['grade']}: {ranged(year, RANKED_KPI)[0]} kWh per PE, where "
        f"{year['benchmark_good']:.0f} is good for its size and {year['benchmark_poor']:.0f} is poor."
    )
    if (month := plant.month)["rank"] and month["grade"] != year["grade"]:
        text += f" The last 30 days were {month['grade']}, at {ranged(month, RANKED_KPI)[0]}."
    if not year["saving_kwh_per_year_low"]:
        return f"{text} It is at or near its target, so no saving is certain."
    worth = f", or {ranged(year, 'saving_money_per_year')[0]} {currency}" if year["saving_money_per_year"] else ""
    return (
        f"{text} Reaching {year['target_kwh_per_pe_year']:.0f}, the {year['target_basis']}, could save about "
        f"{ranged(year, 'saving_kwh_per_year')[0]} kWh a year{worth}."
    )


def track_record(solution: Row) -> str:
    """What a solution has done across the fleet."""
    if not solution["applied"]:
        return "Not yet tried in this fleet."
    tried = f"Applied {counted(solution['applied'], 'time')} in this fleet"
    if solution["saving_share"] is None:
        return f"{tried}; no saving has been measured yet."
    share, low, high = (100 * solution[f"saving_share{end}"] for end in ("", "_low", "_high"))
    if low <= 0 <= high:
        return f"{tried}, with no change in energy use beyond doubt."
    change = "saving" if share > 0 else "raising use by"
    return f"{tried}, {change} about {about(abs(share))} % ({min(abs(low), abs(high)):.0f}–{max(-low, high):.0f} %)."
