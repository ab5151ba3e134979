"""From the plants' priced faults, and what people have decided about them, to the list of what to do."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from statistics import median
from typing import Literal, Self

from sk_dss import advice
from sk_dss.advice.balance import StageEnergy
from sk_dss.advice.case import Loss
from sk_dss.advice.economics import Investment
from sk_dss.advice.losses import GAP, Gap, unexplained
from sk_dss.advice.performance import FEWEST_AFTER
from sk_dss.chain.results import Application, PlantSummary
from sk_dss.chain.solutions import TriedSolution, suitable
from sk_dss.chain.standings import Standing
from sk_dss.config.plant import Plant
from sk_dss.config.prices import Rates
from sk_dss.findings import Message
from sk_dss.kpi.ranged import Ranged

Status = Literal["open", "planned", "done", "dismissed"]

_REMEDY_FOR_GAP = {"modelled": "meter_large_users", "high": "aeration_control"}  # by the verdict on aeration
_REMEDY_BY_BASIS: dict[str | None, str] = {"twin": "pump_lead_with_best", "benchmark": "pump_match_duty"}
_REMEDY_FOR_REST = "survey_the_rest"


@dataclass(frozen=True)
class Plan:
    """What people have decided about a fault. ``solution`` is the remedy that they chose, if they did."""

    status: Status = "open"
    owner: str | None = None
    solution: str | None = None
    investment: Investment | None = None
    done_on: date | None = None


@dataclass(frozen=True)
class TrackedLoss:
    """A fault on record: first ``found`` in the records up to one day, and no longer in those up to ``ended``."""

    loss: Loss
    found: date
    ended: date | None = None
    plan: Plan = field(default_factory=Plan)

    @property
    def shown_from(self) -> date:
        """The day from which the records have shown it, even if no run took place then."""
        return min(self.found, self.loss.since + timedelta(FEWEST_AFTER)) if self.loss.since else self.found

    def is_same_as(self, loss: Loss) -> bool:
        """Whether a fault that is found now is this one, and not a new one of the same stage."""
        over = self.plan.done_on or self.ended or date.max
        return loss.action == self.loss.action and (loss.since is None or loss.since <= over)


@dataclass(frozen=True)
class Worth:
    """A saving a year in ``kwh``, ``money`` and ``kg_co2``, and what it makes of an investment; None if not known."""

    kwh: Ranged
    money: Ranged | None
    kg_co2: Ranged | None
    payback_years: Ranged | None
    net_present_value: Ranged | None

    @classmethod
    def of(cls, kwh: Ranged, rates: Rates, investment: Investment | None = None) -> Self:
        """At a day's rates. Power that is not generated has to be bought, so it is priced like waste."""
        money, co2 = (
            None if each is None else kwh.times(each) for each in (rates.tariff_per_kwh, rates.grid_kg_co2_per_kwh)
        )
        if money is None or investment is None:
            return cls(kwh, money, co2, None, None)
        return cls(kwh, money, co2, investment.payback_years(money), investment.net_present_value(money))


@dataclass(frozen=True)
class Action:
    """Something to do at a plant.

    ``remedies`` answer its fault, the chosen or best one first. ``worth`` is at today's rate, so a fault that is no
    longer found has none. Once it is done, ``proof`` is the measured saving, and ``proved`` its worth if claimed. It
    rests on the records up to ``as_of``.
    """

    plant: str
    name: str
    loss: Loss
    plan: Plan
    is_found: bool
    remedies: Sequence[TriedSolution]
    worth: Worth | None
    as_of: date
    proof: advice.Saving | None = None
    proved: Worth | None = None

    @property
    def title(self) -> Message:
        """The fault in a few words."""
        return title_of(self.loss)

    @property
    def is_waiting(self) -> bool:
        """Whether someone has yet to act on it, or its remedy has been measured and has not helped."""
        has_not_helped = self.proof is not None and self.proof.kwh_per_year is not None and not self.proof.claimed
        return self.plan.status in ("open", "planned") or (self.is_found and has_not_helped)

    @property
    def saved_kwh(self) -> Ranged | None:
        """What it saves a year once it is done: as proved or, until it can be measured, what its known fault cost."""
        if self.proof and self.proof.kwh_per_year is not None:
            return self.proved.kwh if self.proved else None
        return None if self.loss.action == GAP else self.loss.kwh


def title_of(loss: Loss) -> Message:
    """A fault in a few words."""
    pump = loss.action.removeprefix("pump_") if loss.action.startswith("pump_") else None
    if loss.basis == "twin":
        return Message("fault_beside_twin", {"pump": pump})
    return Message("fault", {"scenario": loss.scenario, "pump": pump, "rule": loss.evidence.values.get("rule")})


def gap_of(standing: Standing, summary: PlantSummary, tracked: Iterable[TrackedLoss]) -> Loss | None:
    """The use above the benchmark that none of a plant's faults explains; None if it has no yearly rank."""
    row, kwh = standing, Ranged.of(standing, "saving_kwh_per_year")
    if not (kwh and row.energy_kwh_per_pe_year and row.benchmark_good and row.pe and row.as_of):
        return None
    if summary.treats_too_little:
        return None
    gap = Gap(kwh, row.energy_kwh_per_pe_year, row.benchmark_good, row.pe, row.as_of, bool(row.outside_fit))
    gap = replace(gap, allows_for_nitrogen=summary.basis.removes_nitrogen)
    # A fault that has ended still accounts for its days in the year.
    faults = [(each.loss, each.ended) for each in tracked if each.loss.action != GAP]
    return unexplained(gap, faults, [each.stage for each in summary.balance if each.verdict == "high"])


def known_on(tracked: Iterable[TrackedLoss], day: date) -> list[TrackedLoss]:
    """The faults that stood on a past day. Of the plans, only the day on which one was done is on record."""
    stood = (each for each in tracked if each.shown_from < day <= (each.ended or date.max))
    return [
        TrackedLoss(each.loss, each.found, None, each.plan if (each.plan.done_on or date.max) <= day else Plan())
        for each in stood
    ]


def plant_actions(
    plant: Plant,
    summary: PlantSummary,
    tracked: Iterable[TrackedLoss],
    solutions: Sequence[TriedSolution],
    applications: Sequence[Application],
    rates: Rates,
) -> list[Action]:
    """An action for each fault that is found, and for each former one that is planned or done, at today's ``rates``."""
    actions = []
    for each in tracked:
        loss, plan, is_found = each.loss, each.plan, each.ended is None
        if not is_found and plan.status not in ("planned", "done"):
            continue
        proof = next((a.saving for a in applications if (a.solution, a.applied) == (plan.solution, plan.done_on)), None)
        proved = Ranged.of(proof, "kwh_per_year") if proof and proof.claimed else None
        actions.append(
            Action(
                plant=plant.id,
                name=plant.name,
                loss=loss,
                plan=plan,
                is_found=is_found,
                remedies=remedies_for(each, summary, solutions),
                worth=Worth.of(loss.kwh, rates, plan.investment) if loss.kwh and is_found else None,
                as_of=summary.last_day,
                proof=proof,
                proved=Worth.of(proved, rates, plan.investment) if proved else None,
            )
        )
    return by_value(actions)


def remedies_for(
    tracked: TrackedLoss, summary: PlantSummary, solutions: Sequence[TriedSolution]
) -> list[TriedSolution]:
    """The chosen remedy; then those that have proved most; then those that are meant for this fault above all."""
    scenario, chosen = tracked.loss.scenario, tracked.plan.solution
    first = _remedy_for_gap(summary.balance) if tracked.loss.action == GAP else _REMEDY_BY_BASIS.get(tracked.loss.basis)
    fitting = suitable(solutions, [scenario], summary.treats_too_little)
    fitting += [each for each in solutions if each.id == chosen and each not in fitting]
    return sorted(
        fitting,
        key=lambda each: (each.id != chosen, -each.proven_share, each.id != first, each.scenarios[0] != scenario),
    )


def _remedy_for_gap(balance: tuple[StageEnergy, ...]) -> str:
    aeration = next((each.verdict for each in balance if each.stage == "aeration"), "usual")
    return _REMEDY_FOR_GAP.get(aeration, _REMEDY_FOR_REST)


def by_value(actions: Iterable[Action]) -> list[Action]:
    """Those that wait, the most valuable first; then those that are done, and those that were dismissed.

    For this order alone, a kWh at a plant with no tariff is taken to cost what it does at most others.
    """
    actions = list(actions)
    priced = [each.worth for each in actions if each.worth and each.worth.money]
    tariff = median(worth.money.value / worth.kwh.value for worth in priced if worth.money) if priced else 1

    def place(action: Action) -> tuple[bool, bool, float, str, str]:
        worth = action.worth or action.proved
        value = 0 if worth is None else worth.money.value if worth.money else worth.kwh.value * tariff
        return not action.is_waiting, action.plan.status == "dismissed", -value, action.plant, action.loss.action

    return sorted(actions, key=place)


def total(actions: Iterable[Action], name: Literal["kwh", "money", "kg_co2"]) -> Ranged | None:
    """The worth of the actions that wait. The range adds their ends, as if all erred the same way."""
    parts = [part for each in actions if each.is_waiting and each.worth and (part := getattr(each.worth, name))]
    return Ranged(*map(sum, zip(*parts, strict=True))) if parts else None
