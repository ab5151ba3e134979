"""The fleet's page, a plant's page and the daily summary. Written and served pages come from the same templates."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from sk_dss import glossary
from sk_dss.kpi import RANKED_KPI
from sk_dss.records import Entry
from sk_dss.reports import breakdown, charts, wording
from sk_dss.reports.frame import render
from sk_dss.reports.views import FleetView, PlantView, Row, Visit, plant_link

LAB_VARIABLES = {
    name: variable
    for name, variable in glossary.VARIABLES.items()
    if name.endswith(("_in_mg_l", "_out_mg_l")) or name in ("ph_in", "ph_out", "conductivity_in_us_cm")
}
"""What an operator can enter. Flow and energy come from meters alone."""

_MOST_BARS = 8


def _fleet_words(fleet: FleetView) -> dict[str, object]:
    concerns = wording.concerns(fleet)
    return {
        "fleet": fleet,
        "concerns": concerns,
        "headline": wording.headline(fleet, concerns),
        "age_warning": wording.age_warning(fleet),
        "link": plant_link,
    }


def _leaders(fleet: FleetView, name: str) -> list[Row]:
    rows = [row for row in fleet.ranking if row["plant"] in fleet.plants and row[name]]
    return sorted(rows, key=lambda row: -row[name])[:_MOST_BARS]


def fleet_page(fleet: FleetView, visit: Visit | None = None) -> str:
    """The page of the whole fleet."""
    plants, query = fleet.plants.values(), visit.query if visit else ""
    permits = [plant.year["compliance"] for plant in plants if plant.active]
    return render(
        "fleet.html",
        root="",
        visit=visit,
        query=query,
        size_chart=charts.size_chart(fleet, query),
        saving=wording.fleet_saving(fleet, "saving_kwh_per_year"),
        worth=wording.fleet_saving(fleet, "saving_money_per_year"),
        co2=wording.fleet_saving(fleet, "saving_kg_co2_per_year"),
        unpriced=sum(bool(p.year["saving_kwh_per_year"]) and p.year["saving_money_per_year"] is None for p in plants),
        met=permits.count("met"),
        failed=permits.count("failed"),
        untested=permits.count("unknown") + permits.count(None),
        savers=_leaders(fleet, "saving_kwh_per_year"),
        generators=_leaders(fleet, "self_sufficiency_pct"),
        left_out=[plant for plant in plants if not plant.year["rank"] or (plant.silent and not fleet.is_old)],
        **_fleet_words(fleet),
    )


def summary(fleet: FleetView, dashboard: str | None = None, most: int | None = None, style: str = "html") -> str:
    """The day's summary of the view's ``plants``, in the ``style`` html or txt, with lists of at ``most`` so many."""
    rows = [row for row in fleet.ranked if row["plant"] in fleet.plants]
    return render(f"summary.{style}", dashboard=dashboard, rows=rows, most=most, **_fleet_words(fleet))


def plant_page(view: PlantView, visit: Visit | None = None, stamp: str = "", scenarios: Sequence[str] = ()) -> str:
    """A plant's page. ``stamp`` stands in its head; ``scenarios`` are offered in the form for a new solution."""
    facts, history = view.facts, view.history
    details = history and {
        "energy_charts": list(charts.energy_charts(facts, history)),
        "evidence_charts": list(charts.evidence_charts(view.evidence, history)),
        "load_charts": list(charts.load_charts(facts, history)),
        "uses": breakdown.energy_uses(history.meters),
        "has_total": "energy_kwh" in history.meters,
        "supply": breakdown.energy_supply(history.meters),
        "rules": breakdown.ranked_rules(facts.year, history.scheme) if facts.year["rank"] else [],
        "benchmark": history.scheme.indicators[RANKED_KPI].benchmark,
        "grades": list(breakdown.grades(history)),
        "readings": list(breakdown.readings(history)),
        "period": " to ".join(wording.day_words(history.recent[end].item()) for end in ("first_day", "last_day")),
    }
    return render(
        "plant.html",
        root="../",
        visit=visit,
        stamp=stamp,
        plant=facts,
        currency=view.currency,
        verdict=wording.verdict(facts, view.last_year, view.currency),
        solutions=view.solutions,
        suggested=view.suggested,
        titles={solution["id"]: solution["title"] for solution in view.solutions},
        details=details,
        link=plant_link,
        lab_variables=LAB_VARIABLES,
        variable_of=glossary.lookup,
        suspects=wording.suspect_lines(facts),
        scenarios=scenarios,
    )


@dataclass(frozen=True)
class TypedResult:
    """A lab result as it was ``typed``, and its ``meanings``. With a ``usual`` value, it is far from that."""

    plant: str
    day: date
    variable: glossary.Variable
    typed: str
    meanings: Sequence[Entry]
    usual: float | None


def question_page(result: TypedResult, root: str, form_key: str) -> str:
    """The page that asks about a result before it is saved."""
    unit = result.variable.unit
    amounts = [wording.amount(each.value, each.below_limit, unit) for each in result.meanings]
    # With five decimals, no number can be read in two ways.
    exact = [f"{'<' * each.below_limit}{each.value:.5f}" for each in result.meanings]
    if result.usual is not None:
        question = (
            f"{amounts[0]} is far from this plant's usual {wording.amount(float(f'{result.usual:.3g}'), False, unit)}."
        )
        answers = [(f"{amounts[0]} is right: save it", exact[0], True)]
    elif result.meanings:
        question = f"{result.typed} could mean {' or '.join(amounts)}."
        answers = [(f"I mean {amount}", value, False) for amount, value in zip(amounts, exact, strict=True)]
    else:
        question = f"“{result.typed}” is not a result. Type a number such as 612.5 or 612,5, or a limit such as <3."
        answers = []
    context = {"day": result.day, "variable": result.variable, "typed": result.typed, "back": plant_link(result.plant)}
    return render(
        "question.html", root=root, visit=None, form_key=form_key, question=question, answers=answers, **context
    )
