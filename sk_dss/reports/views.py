"""What the pages show, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from urllib.parse import quote

import pandas as pd

from sk_dss.advice.diagnosis import Scenario
from sk_dss.chain import PeriodResult, PlantSummary, Standing
from sk_dss.chain.actions import Action, TrackedLoss, by_value, plant_actions, total
from sk_dss.chain.attention import Line, in_order
from sk_dss.chain.incidents import INCIDENTS
from sk_dss.chain.models import ModelVersion
from sk_dss.chain.peers import PeerPlace
from sk_dss.chain.results import Application, LoggedAlert
from sk_dss.chain.solutions import TriedSolution
from sk_dss.chain.standings import TREATS_TOO_LITTLE
from sk_dss.config.permits import Limit
from sk_dss.config.plant import Plant
from sk_dss.config.prices import Rates
from sk_dss.config.rules import Benchmark
from sk_dss.findings import Finding
from sk_dss.kpi import Scheme
from sk_dss.kpi.ranged import Ranged
from sk_dss.records import Bill, Columns, ConfirmedSpell, Entry, Suspect

USUAL_SPAN = 180
SPANS = (30, 90, USUAL_SPAN, 365, 1095)
"""The days that the charts of a plant can show."""


@dataclass(frozen=True)
class PlantFacts:
    """All that is stored of a plant, apart from its days and months, as the ``run`` with that id left it.

    ``definition`` is None if its file is wrong, and ``summary`` if it has never been assessed. ``year`` and ``month``
    are its rows in the rankings over 365 and 30 days, and ``ranked`` is the number of plants with a rank in the first.
    ``moved`` counts the places that it has gained, and ``attention`` is what needs a person there. ``losses`` are its
    faults on record, and ``limits`` those of its permit.
    """

    id: str
    name: str
    definition: Plant | None
    summary: PlantSummary | None
    error: str | None
    active: bool
    silent: bool
    year: Standing
    month: Standing
    ranked: int
    moved: int | None
    findings: Sequence[Finding]
    alerts: Sequence[LoggedAlert]
    applications: Sequence[Application]
    suspects: Sequence[Suspect]
    confirmations: Sequence[ConfirmedSpell]
    run: int | None
    attention: Sequence[Line] = ()
    losses: Sequence[TrackedLoss] = ()
    limits: Sequence[Limit] = ()
    rates: Rates = field(default_factory=Rates)
    among_peers: PeerPlace | None = None
    model: ModelVersion | None = None
    bills: Sequence[Bill] = ()
    scenarios: Sequence[Scenario] = ()
    entries: Sequence[Entry] = ()

    def actions(self, solutions: Sequence[TriedSolution]) -> list[Action]:
        """What to do at the plant, with remedies from among the ``solutions``."""
        if not (self.definition and self.summary and self.active):
            return []
        return plant_actions(self.definition, self.summary, self.losses, solutions, self.applications, self.rates)

    def in_brief(self) -> "PlantFacts":
        """Without the history that only the plant's own page tells, so that a large fleet fits into memory."""
        current = replace(self, findings=self.warnings, alerts=self.open_alerts, model=None)
        return replace(current, bills=(), scenarios=(), entries=(), suspects=(), confirmations=())

    @property
    def last_day(self) -> date | None:
        return self.summary.last_day if self.summary else None

    @property
    def treats_too_little(self) -> bool:
        """Whether it fails its permit by count or mean: by its newest samples, or in the year of the ranking."""
        is_unranked_for_it = self.year.reason is not None and self.year.reason.code == TREATS_TOO_LITTLE
        return is_unranked_for_it or (self.summary is not None and self.summary.treats_too_little)

    @property
    def open_alerts(self) -> list[LoggedAlert]:
        return [alert for alert in self.alerts if alert.closed is None]

    @property
    def suspect_findings(self) -> list[Finding]:
        """The findings about values that are set aside until someone confirms them."""
        spells = {(each.variable, each.start, each.end) for each in self.suspects}
        return [
            each
            for each in self.findings
            if each.code in ("suspect_value", "stuck_meter") and (each.variable, each.start, each.end) in spells
        ]

    @property
    def warnings(self) -> list[Finding]:
        """The other findings that call for action, and reach into the last year of records."""
        suspect = self.suspect_findings
        doubts = (each for each in self.findings if each.severity != "info" and each.code not in INCIDENTS)
        return [each for each in doubts if self.is_recent(each) and each not in suspect]

    @property
    def notes(self) -> list[Finding]:
        """The findings that are neither of those."""
        told = {id(each) for each in (*self.suspect_findings, *self.warnings)}
        return [each for each in self.findings if id(each) not in told]

    def is_recent(self, finding: Finding) -> bool:
        """Whether a finding reaches into the last year of records."""
        return finding.end is None or self.last_day is None or (self.last_day - finding.end).days <= 365

    def is_confirmed(self, finding: Finding) -> bool:
        """Whether someone has confirmed any of the values that a finding is about."""
        start, end = finding.start or date.min, finding.end or date.max
        own = [each for each in self.confirmations if each.variable == finding.variable]
        return any(each.start <= end and start <= each.end for each in own)


@dataclass(frozen=True)
class FleetView:
    """The fleet on ``day``, as one reader may see it.

    The facts of its ``plants`` may be ``in_brief``.
    ``ranking`` has a row without a ``plant`` for each that is closed to the reader. Moves are since ``compared_with``.
    ``peers`` are other utilities' plants, as ``peer_figures`` gives them.
    """

    day: date
    plants: Mapping[str, PlantFacts]
    ranking: Sequence[Standing]
    compared_with: date | None
    findings: Sequence[Finding]
    benchmark: Benchmark | None
    currency: str
    silent_after_days: int
    solutions: Sequence[TriedSolution] = ()
    peers: pd.DataFrame | None = None

    @cached_property
    def actions(self) -> list[Action]:
        """What to do at any of the plants, the most valuable first."""
        return by_value(action for plant in self.plants.values() for action in plant.actions(self.solutions))

    @cached_property
    def waiting(self) -> list[Action]:
        """Those of the actions that are open or planned."""
        return [action for action in self.actions if action.is_waiting]

    @cached_property
    def totals(self) -> dict[str, Ranged | None]:
        """What they are worth together, in kwh, money and kg_co2."""
        return {name: total(self.waiting, name) for name in ("kwh", "money", "kg_co2")}

    @cached_property
    def attention(self) -> list[Line]:
        """What needs a person at any of the plants, the most urgent first."""
        return in_order((line for plant in self.plants.values() for line in plant.attention), self.day)

    @cached_property
    def attention_by_kind(self) -> list[list[Line]]:
        """The same lines, with those of each kind together."""
        kinds = dict.fromkeys(line.kind for line in self.attention)
        return [[line for line in self.attention if line.kind == kind] for kind in kinds]

    @cached_property
    def has_peers(self) -> bool:
        return any(plant.among_peers for plant in self.plants.values())

    @cached_property
    def ranked(self) -> list[Standing]:
        return [row for row in self.ranking if row.rank]

    @cached_property
    def as_of(self) -> date | None:
        """The ranking's last day, or without a ranked plant that of the newest record."""
        days = [row.as_of for row in self.ranked] or [plant.last_day for plant in self.plants.values()]
        return max(filter(None, days), default=None)

    @property
    def is_old(self) -> bool:
        return self.as_of is not None and (self.day - self.as_of).days > self.silent_after_days

    @cached_property
    def simulated(self) -> int:
        return sum(bool(plant.definition and plant.definition.simulated) for plant in self.plants.values())


@dataclass(frozen=True)
class PlantDetails:
    """A plant's last ``days`` and its ``months``, and the result of its ``recent`` period.

    ``meters`` has the days of that period, with the KPIs' inputs and all meters. ``fault_days`` reach back to before
    the plant's faults began, and have the KPIs that show them.
    ``last_year`` is the year behind an unranked plant's last score.
    """

    scheme: Scheme
    days: Columns
    months: Columns
    recent: PeriodResult
    meters: Columns
    fault_days: Columns
    last_year: PeriodResult | None


@dataclass(frozen=True)
class PlantView:
    """A plant's page. ``solutions`` are all of the fleet's, best first."""

    facts: PlantFacts
    details: PlantDetails | None
    solutions: Sequence[TriedSolution]
    currency: str

    @cached_property
    def actions(self) -> list[Action]:
        """What to do at the plant, the most valuable first."""
        return self.facts.actions(self.solutions)


@dataclass(frozen=True)
class Visit:
    """What a served page has beyond a written one: the day asked for, who is signed in, and the forms' secret.

    ``address`` is the page's own, from the fleet's. A past day ``is_as_reported`` if a run ranked the plants on it.
    """

    on: date | None
    today: date
    user: str | None = None
    form_key: str | None = None
    can_write: bool = False
    notice: str | None = None
    address: str = "index.html"
    is_as_reported: bool = False

    @property
    def sign_in(self) -> str:
        """The address, from the fleet's page, for signing in and coming back."""
        return f"sign-in?next={quote(self.address, safe='')}"

    @property
    def query(self) -> str:
        return f"?on={self.on}" if self.on else ""


def plant_link(plant: str) -> str:
    """The address of a plant's page, from the fleet's."""
    return f"plants/{quote(plant, safe='')}.html"


def entry_link(plant: str) -> str:
    """The address of a plant's page for entering things, from the fleet's."""
    return f"enter/{quote(plant, safe='')}.html"
