"""From the plants' stored years to how the fleet stands to the recast directive."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from sk_dss import advice
from sk_dss.accounts.calendar import Period
from sk_dss.accounts.directive import AuditDue, Milestone, milestones, next_audit, nutrient_verdict
from sk_dss.accounts.ledger import Ledger
from sk_dss.accounts.totals import renewable_parts, renewable_share
from sk_dss.chain.results import PlantSummary
from sk_dss.config.directive import Obligation
from sk_dss.config.permits import Permit
from sk_dss.config.plant import Plant
from sk_dss.kpi.ranged import Ranged
from sk_dss.records import Columns


@dataclass(frozen=True)
class PlantDuties:
    """A plant in the ``year`` that it is judged on. ``pe`` is its legal size, or None if nothing shows it.

    ``audit`` and ``nutrients`` are None for a plant that is too small for them, or outside the EU. ``parts`` has its
    renewable power.
    """

    plant: Plant
    year: Period
    pe: float | None
    audit: AuditDue | None
    nutrients: advice.Compliance | None
    parts: Columns

    @property
    def share(self) -> Ranged | None:
        """Its renewable share, in per cent."""
        return renewable_share([self.parts])


@dataclass(frozen=True)
class FleetDuties:
    """The ``plants``, the largest first, and the ``milestones``."""

    plants: Sequence[PlantDuties]
    milestones: Sequence[Milestone]
    permit: Permit


def year_to(day: date) -> Period:
    """The 365 days up to a day."""
    return Period(str(day.year), day - timedelta(364), day)


def legal_size(plant: Plant, summary: PlantSummary) -> float | None:
    """The size in PE that decides what a plant owes."""
    return plant.legal_pe or summary.legal_pe or summary.basis.long_run_pe


def plant_duties(
    plant: Plant, summary: PlantSummary, book: Ledger, day: date, obligations: Iterable[Obligation], permit: Permit
) -> PlantDuties:
    """What the directive asks of a plant, by the year up to a ``day`` on which it operated."""
    year, pe = year_to(day).within(plant.commissioned or date.min, day), legal_size(plant, summary)
    parts = renewable_parts(book, plant, year)
    if pe is None or not plant.is_in_eu:
        return PlantDuties(plant, year, pe, None, None, parts)
    audit = next_audit(obligations, pe, plant.last_audit)
    return PlantDuties(plant, year, pe, audit, nutrient_verdict(book.days, permit, day, pe), parts)


def fleet_duties(plants: Iterable[PlantDuties], obligations: Iterable[Obligation], permit: Permit) -> FleetDuties:
    """The plants together."""
    plants = sorted(plants, key=lambda each: (-(each.pe or 0), each.plant.id))
    sized = [(each.pe or 0.0, each.parts) for each in plants if each.plant.is_in_eu]
    return FleetDuties(plants, milestones(obligations, sized) if sized else (), permit)
