"""The fleet's page, a plant's page and the daily summary. Written and served pages come from the same templates."""

from collections.abc import Callable

from sk_dss.chain import Standing
from sk_dss.chain.entry_checks import quoted
from sk_dss.chain.inputs import energy_supply, energy_uses
from sk_dss.kpi import RANKED_KPI
from sk_dss.reports import attention, breakdown, charts, filtering, wording
from sk_dss.reports.frame import render
from sk_dss.reports.language import day_words
from sk_dss.reports.views import FleetView, PlantView, Visit, entry_link, plant_link

_MOST_BARS = 8


def _fleet_words(fleet: FleetView) -> dict[str, object]:
    return {
        "fleet": fleet,
        "headline": attention.headline(fleet.plants.values(), fleet.day),
        "blind_spots": attention.blind_spots(fleet.plants.values(), fleet.day),
        "age_warning": attention.age_warning(fleet),
        "link": plant_link,
    }


def _leaders(fleet: FleetView, name: str) -> list[Standing]:
    rows = [row for row in fleet.ranking if row.plant in fleet.plants and getattr(row, name)]
    return sorted(rows, key=lambda row: -getattr(row, name))[:_MOST_BARS]


def fleet_page(fleet: FleetView, visit: Visit | None = None) -> str:
    """The page of the whole fleet."""
    plants, query = fleet.plants.values(), visit.query if visit else ""
    permits = [plant.year.compliance for plant in plants if plant.active and plant.summary]
    return render(
        "fleet.html",
        root="",
        visit=visit,
        query=query,
        labels=filtering.labels,
        size_chart=charts.size_chart(fleet, query),
        saving=wording.fleet_saving(fleet, "saving_kwh_per_year"),
        worth=wording.fleet_saving(fleet, "saving_money_per_year"),
        co2=wording.fleet_saving(fleet, "saving_kg_co2_per_year"),
        unpriced=sum(bool(p.year.saving_kwh_per_year) and p.year.saving_money_per_year is None for p in plants),
        met=permits.count("met"),
        failed=permits.count("failed"),
        untested=permits.count("unknown") + permits.count(None),
        savers=_leaders(fleet, "saving_kwh_per_year"),
        generators=_leaders(fleet, "self_sufficiency_pct"),
        left_out=[plant for plant in plants if not plant.year.rank or (plant.silent and not fleet.is_old)],
        **_fleet_words(fleet),
    )


FLEET_PAGES: dict[str, Callable[[FleetView, Visit | None], str]] = {"index.html": fleet_page}
"""The pages about the whole fleet, by file name. Each run writes them, and the server serves them."""


def summary(fleet: FleetView, dashboard: str | None = None, most: int | None = None, style: str = "html") -> str:
    """The day's summary of the view's ``plants``, in the ``style`` html or txt, with lists of at ``most`` so many."""
    rows = [row for row in fleet.ranked if row.plant in fleet.plants]
    return render(f"summary.{style}", dashboard=dashboard, rows=rows, most=most, **_fleet_words(fleet))


def plant_page(view: PlantView, visit: Visit | None = None, stamp: str = "") -> str:
    """A plant's page. ``stamp`` stands in its head."""
    facts, details = view.facts, view.details
    parts = details and {
        "energy_charts": list(charts.energy_charts(facts, details)),
        "evidence_charts": list(charts.evidence_charts(details)),
        "load_charts": list(charts.load_charts(facts, details)),
        "uses": energy_uses(details.meters),
        "has_total": "energy_kwh" in details.meters,
        "supply": energy_supply(details.meters),
        "rules": breakdown.rules_behind(facts.year, details.scheme),
        "benchmark": details.scheme.indicators[RANKED_KPI].benchmark,
        "grades": [] if facts.treats_too_little else list(breakdown.grade_lines(details)),
        "readings": list(breakdown.kpi_lines(details)),
        "period": f"{day_words(details.recent.first_day)} to {day_words(details.recent.last_day)}",
    }
    return render(
        "plant.html",
        root="../",
        visit=visit,
        stamp=stamp,
        plant=facts,
        currency=view.currency,
        verdict=wording.verdict(facts, details.last_year if details else None, view.currency),
        solutions=view.solutions,
        suggested=view.suggested,
        titles={solution.id: solution.title for solution in view.solutions},
        details=parts,
        meter_label=breakdown.meter_label,
        link=plant_link,
        entry_link=entry_link,
        quoted=quoted,
        suspects=facts.suspect_findings[::-1],
    )
