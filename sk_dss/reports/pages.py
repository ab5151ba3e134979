"""The fleet's pages, a plant's page and the daily summary. Written and served pages come from the same templates."""

from collections.abc import Callable

from sk_dss.chain import Standing
from sk_dss.chain.allowances import allowances
from sk_dss.chain.entry_checks import quoted
from sk_dss.chain.inputs import energy_supply, energy_uses
from sk_dss.kpi import RANKED_KPI
from sk_dss.reports import action_words, attention, breakdown, charts, fault_charts, lists, standing_words
from sk_dss.reports.language import _, ngettext
from sk_dss.reports.rendering import render
from sk_dss.reports.views import SPANS, USUAL_SPAN, FleetView, PlantDetails, PlantView, Visit, entry_link, plant_link

_MOST_BARS = 8
_MOST_ACTIONS = 5  # on the first screen, and in the summary


def _fleet_words(fleet: FleetView) -> dict[str, object]:
    some_simulated = ngettext("{count} simulated plant", "{count} simulated plants", fleet.simulated)
    return {
        "fleet": fleet,
        "headline": attention.headline(fleet.plants.values(), fleet.day),
        "blind_spots": attention.blind_spots(fleet.plants.values(), fleet.day),
        "age_warning": attention.age_warning(fleet),
        "simulated": _("Simulated data") if fleet.simulated == len(fleet.plants) else some_simulated,
        "waiting": fleet.waiting,
        "most_actions": _MOST_ACTIONS,
        "money_line": action_words.money_line(fleet.actions, fleet.currency),
        "currency": fleet.currency,
        "link": plant_link,
    }


def _of_site(fleet: FleetView, visit: Visit | None) -> dict[str, object]:
    where = {"root": "", "visit": visit, "query": visit.query if visit else ""}
    return where | _fleet_words(fleet)


def _generators(fleet: FleetView) -> list[Standing]:
    rows = [row for row in fleet.ranking if row.plant in fleet.plants and row.self_sufficiency_pct]
    return sorted(rows, key=lambda row: -(row.self_sufficiency_pct or 0))[:_MOST_BARS]


def fleet_page(fleet: FleetView, visit: Visit | None = None) -> str:
    """The page of the whole fleet."""
    plants = fleet.plants.values()
    permits = [plant.year.compliance for plant in plants if plant.active and plant.summary]
    return render(
        "fleet.html",
        size_chart=charts.size_chart(fleet, visit.query if visit else ""),
        totals=fleet.totals,
        met=permits.count("met"),
        failed=permits.count("failed"),
        untested=permits.count("unknown") + permits.count(None),
        generators=_generators(fleet),
        league=lists.league(fleet, visit),
        left_out=lists.left_out(fleet, visit),
        charted=charts.MOST_CHARTED,
        **_of_site(fleet, visit),
    )


def actions_page(fleet: FleetView, visit: Visit | None = None) -> str:
    """The list of what to do at all plants."""
    doubt = action_words.unknown_cause_line(fleet.actions, fleet.currency)
    return render("actions.html", action_list=lists.actions(fleet, visit), doubt=doubt, **_of_site(fleet, visit))


def attention_page(fleet: FleetView, visit: Visit | None = None) -> str:
    """The whole list of what needs a person, where the fleet's page has room for only its start."""
    return render("attention_list.html", lines=lists.attention(fleet, visit), **_of_site(fleet, visit))


FLEET_PAGES: dict[str, Callable[[FleetView, Visit | None], str]] = {
    "index.html": fleet_page,
    "actions.html": actions_page,
    "attention.html": attention_page,
}
"""The pages about the whole fleet, by file name. Each run writes them, and the server serves them."""


def summary(fleet: FleetView, dashboard: str | None = None, most: int | None = None, style: str = "html") -> str:
    """The day's summary of the view's ``plants``, in the ``style`` html or txt, with lists of at ``most`` so many."""
    rows = [row for row in fleet.ranked if row.plant in fleet.plants]
    ranked = max((plant.ranked for plant in fleet.plants.values()), default=0)
    return render(f"summary.{style}", dashboard=dashboard, rows=rows, ranked=ranked, most=most, **_fleet_words(fleet))


def plant_page(view: PlantView, visit: Visit | None = None, stamp: str = "") -> str:
    """A plant's page. ``stamp`` stands in its head."""
    facts, details = view.facts, view.details
    proofs = {(each.plan.solution, each.plan.done_on) for each in view.actions}
    return render(
        "plant.html",
        root="../",
        visit=visit,
        query=visit.query if visit else "",
        stamp=stamp,
        plant=facts,
        currency=view.currency,
        actions=view.actions,
        nothing_to_do=action_words.nothing_to_do(view),
        applications=[each for each in facts.applications if (each.solution, each.applied) not in proofs],
        verdict=standing_words.verdict(facts, details.last_year if details else None),
        titles={solution.id: solution.title for solution in view.solutions},
        details=details and _parts(view, details, is_served=visit is not None),
        meter_label=breakdown.meter_label,
        link=plant_link,
        entry_link=entry_link,
        quoted=quoted,
        suspects=facts.suspect_findings[::-1],
    )


def _parts(view: PlantView, details: PlantDetails, is_served: bool) -> dict[str, object]:
    """A written page can show no more days than it holds."""
    facts, recent = view.facts, details.recent
    return {
        "spans": SPANS if is_served else [days for days in SPANS if days <= USUAL_SPAN],
        "usual_span": USUAL_SPAN,
        "fault_charts": fault_charts.by_action(view.actions, details),
        "effluent_charts": list(fault_charts.effluent_charts(facts, details)),
        "energy_charts": list(charts.energy_charts(facts, details)),
        "load_charts": list(charts.load_charts(facts, details)),
        "meter_advice": action_words.meter_advice(facts.summary.balance if facts.summary else ()),
        "uses": energy_uses(details.meters),
        "has_total": "energy_kwh" in details.meters,
        "supply": energy_supply(details.meters),
        "allowances": allowances(details.scheme),
        "rules": breakdown.rules_behind(facts.year, details.scheme),
        "benchmark": details.scheme.indicators[RANKED_KPI].benchmark,
        "grades": [] if facts.treats_too_little else list(breakdown.grade_lines(details)),
        "readings": list(breakdown.kpi_lines(details)),
        "period": _("{first} to {last}", first=recent.first_day, last=recent.last_day),
    }
