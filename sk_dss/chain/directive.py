"""From the plants' stored years to how the fleet stands to the recast directive."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from sk_dss import advice
from sk_dss.accounts.calendar import Period
from sk_dss.accounts.directive import Audit, Milestone, milestones, next_audit, nutrient_verdict
from sk_dss.accounts.totals import joined, known, table
from sk_dss.chain.results import PlantSummary
from sk_dss.config.directive import Obligation
from sk_dss.config.permits import Permit
from sk_dss.config.plant import Plant
from sk_dss.kpi.ranged import Ranged
from sk_dss.records import Columns


@dataclass(frozen=True)
class PlantDuties:
    """A plant in the ``year`` that it is judged on. ``pe`` is its legal size, or None if nothing shows it.

    ``audit`` and ``nutrients`` are None for a plant that is too small for them. ``parts`` has that year's totals.
    """

    plant: Plant
    year: Period
    pe: float | None
    audit: Audit | None
    nutrients: advice.Compliance | None
    parts: Columns


@dataclass(frozen=True)
class FleetDuties:
    """The ``plants``, the largest first, with their renewable ``shares`` in per cent, and the ``milestones``."""

    plants: Sequence[PlantDuties]
    shares: Sequence[Ranged | None]
    milestones: Sequence[Milestone]
    permit: Permit


def year_to(day: date) -> Period:
    """The 365 days up to a day."""
    return Period(str(day.year), day - timedelta(364), day)


def plant_duties(
    plant: Plant,
    summary: PlantSummary,
    days: Columns,
    parts: Columns,
    year: Period,
    obligations: Iterable[Obligation],
    permit: Permit,
) -> PlantDuties:
    """What the directive asks of a plant, from its stored ``days`` and the ``parts`` of its totals in a ``year``."""
    pe = plant.legal_pe or summary.legal_pe or summary.basis.long_run_pe
    if pe is None:
        return PlantDuties(plant, year, None, None, None, parts)
    audit = next_audit(obligations, pe, plant.last_audit)
    return PlantDuties(plant, year, pe, audit, nutrient_verdict(days, permit, year.last, pe), parts)


def fleet_duties(plants: Iterable[PlantDuties], obligations: Iterable[Obligation], permit: Permit) -> FleetDuties:
    """The plants together."""
    plants = sorted(plants, key=lambda each: (-(each.pe or 0), each.plant.id))
    if not plants:
        return FleetDuties((), (), (), permit)
    parts = joined([each.parts for each in plants])
    rows = {row.plant: row for row in table(parts, ["plant"]).itertuples()}
    shares = [known(rows[each.plant.id], "renewable_share_pct") for each in plants]
    sizes = {each.plant.id: each.pe or 0.0 for each in plants}
    return FleetDuties(plants, shares, milestones(obligations, parts, sizes), permit)
