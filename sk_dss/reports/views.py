"""What the pages show, as plain data. Rows are by their tables' column names, with None for a missing value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any
from urllib.parse import quote

from sk_dss.config.plant import Plant
from sk_dss.config.rules import Benchmark
from sk_dss.findings import Finding
from sk_dss.kpi import Scheme
from sk_dss.records import Bill, Columns, Suspect

Row = dict[str, Any]


@dataclass(frozen=True)
class PlantFacts:
    """All that is stored of a plant, apart from its days and months. ``definition`` is None if its file is wrong.

    ``year`` and ``month`` are its rows in the rankings over 365 and 30 days, and ``ranked`` is the number of plants
    with a rank in the first. ``moved`` counts the places that it has gained.
    """

    id: str
    name: str
    definition: Plant | None
    row: Row
    error: str | None
    active: bool
    silent: bool
    year: Row
    month: Row
    ranked: int
    moved: int | None
    model: Row | None
    bills: Sequence[Bill]
    findings: Sequence[Row]
    scenarios: Sequence[Row]
    alerts: Sequence[Row]
    applications: Sequence[Row]
    entries: Sequence[Row]
    suspects: Sequence[Suspect]
    confirmations: Sequence[Row]

    @property
    def open_alerts(self) -> list[Row]:
        return [alert for alert in self.alerts if alert["closed"] is None]

    @property
    def suspect_findings(self) -> list[Row]:
        """The findings about values that are set aside until someone confirms them."""
        spells = {(each.variable, each.start, each.end) for each in self.suspects}
        return [
            finding
            for finding in self.findings
            if finding["code"] in ("suspect_value", "stuck_meter")
            and (finding["variable"], finding["first_day"], finding["last_day"]) in spells
        ]

    @property
    def warnings(self) -> list[Row]:
        """The other findings that call for action, and reach into the last year of records."""
        suspect = self.suspect_findings
        return [
            each
            for each in self.findings
            if each["severity"] != "info" and self.is_recent(each) and each not in suspect
        ]

    def is_recent(self, finding: Row) -> bool:
        """Whether a finding reaches into the last year of records."""
        return not (finding["last_day"] and (self.row["last_day"] - finding["last_day"]).days > 365)


@dataclass(frozen=True)
class FleetView:
    """The fleet on ``day``, as one reader may see it.

    ``ranking`` has a row without a ``plant`` for each that is closed to the reader. Moves are since ``compared_with``.
    """

    day: date
    plants: Mapping[str, PlantFacts]
    ranking: Sequence[Row]
    compared_with: date | None
    findings: Sequence[Finding]
    benchmark: Benchmark | None
    currency: str
    silent_after_days: int

    @cached_property
    def ranked(self) -> list[Row]:
        return [row for row in self.ranking if row["rank"]]

    @cached_property
    def as_of(self) -> date | None:
        """The ranking's last day, or without a ranked plant that of the newest record."""
        days = [row["as_of"] for row in self.ranked] or [plant.row["last_day"] for plant in self.plants.values()]
        return max(filter(None, days), default=None)

    @property
    def is_old(self) -> bool:
        return self.as_of is not None and (self.day - self.as_of).days > self.silent_after_days

    @property
    def simulated(self) -> int:
        return sum(bool(plant.definition and plant.definition.simulated) for plant in self.plants.values())


@dataclass(frozen=True)
class History:
    """A plant's last ``days`` and its ``months``, and the graded KPIs of its ``recent`` period.

    ``meters`` has the days of that period, with the KPIs' inputs and all meters.
    """

    scheme: Scheme
    days: Columns
    months: Columns
    recent: Columns
    meters: Columns


@dataclass(frozen=True)
class PlantView:
    """A plant's page. ``solutions`` are all of the fleet's, best first, and ``suggested`` those that suit it.

    ``evidence`` has the KPIs behind its scenarios, with their ranges, on the history's days. ``last_year`` has those of
    the year behind an unranked plant's last score.
    """

    facts: PlantFacts
    history: History | None
    solutions: Sequence[Row]
    suggested: Sequence[Row]
    evidence: Columns
    last_year: Row
    currency: str


@dataclass(frozen=True)
class Visit:
    """What a served page has beyond a written one: the day asked for, who is signed in, and the forms' secret."""

    on: date | None
    today: date
    user: str | None = None
    form_key: str | None = None
    can_write: bool = False
    notice: str | None = None

    @property
    def query(self) -> str:
        return f"?on={self.on}" if self.on else ""


def plant_link(plant: str) -> str:
    """The address of a plant's page, from the fleet's."""
    return f"plants/{quote(plant, safe='')}.html"
