"""What is known of a plant when its faults are priced, and what a priced fault is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Literal

import numpy as np

from sk_dss.advice.balance import StageEnergy
from sk_dss.advice.diagnosis import Scenario
from sk_dss.advice.performance import MONTH, WORK_SD, Change, Performance, has_recovered
from sk_dss.advice.stages import Stages
from sk_dss.advice.year import LastYear
from sk_dss.findings import Message, Value
from sk_dss.kpi import Scheme
from sk_dss.kpi.inputs import biogas_energy_kwh
from sk_dss.kpi.ranged import Ranged
from sk_dss.metrics import significant

PricedAgainst = Literal["earlier", "twin", "benchmark", "modelled"]

# Product defaults.
SMALLEST_CHANGE = 0.08
REACH = Ranged(1, 0.6, 1.2)  # the share of a standing gap that a remedy closes


@dataclass(frozen=True)
class Loss:
    """A fault, and the ``kwh`` a year that it costs at today's rate; None if nothing prices it.

    ``action`` names it among the plant's faults: it is the stage, such as ``pump_p1``, or else the ``scenario``. A
    standing gap has no ``since``. ``basis`` says what it is priced against, and ``kpi`` is the KPI that shows it.
    ``reference`` is the stage's level once it is mended. Power that is not generated ``is_generation``.
    """

    action: str
    scenario: str
    evidence: Message
    since: date | None = None
    kwh: Ranged | None = None
    basis: PricedAgainst | None = None
    kpi: str | None = None
    reference: float | None = field(default=None, compare=False)
    is_generation: bool = False

    def baseline_from(self, mended: date) -> date | None:
        """The first day that shows the stage as it was when it was mended. Wear goes on, so it is a late one."""
        return mended - timedelta(MONTH) if self.scenario == "pump_wearing" else self.since


@dataclass(frozen=True)
class StandingGap:
    """A KPI as it is ``now``, and its benchmark's ``good``."""

    now: float
    good: float

    @property
    def gap(self) -> Ranged:
        """How far a remedy would move the KPI."""
        return REACH.times(abs(self.now - self.good))

    def values(self, scale: float = 1) -> dict[str, Value]:
        """For the evidence."""
        return {"since": None, "now": quoted(scale * self.now), "reference": quoted(scale * self.good)}


@dataclass(frozen=True)
class Case:
    """A plant's meters, its diagnosed ``scenarios``, and the ``recent`` KPIs on which those rest."""

    stages: Stages
    year: LastYear
    balance: Sequence[StageEnergy]
    scheme: Scheme
    scenarios: Sequence[Scenario]
    recent: Mapping[str, float]

    def is_in(self, scenario: str, pump: str | None = None) -> bool:
        """Whether the rules diagnose a scenario, for the plant or for one of its pumps."""
        return any(each.scenario == scenario and self.scheme.blocks[each.block].pump == pump for each in self.scenarios)

    def good(self, kpi: str) -> float:
        """A KPI's good mark; NaN if it has none."""
        benchmark = self.scheme.indicators[kpi].benchmark
        return float(benchmark.good) if benchmark else np.nan

    def standing(
        self, scenario: str, kpi: str, stage: Performance | None = None, scale: float = 1, pump: str | None = None
    ) -> StandingGap | None:
        """The gap behind a diagnosis, unless the stage has just been mended. Its level times ``scale`` is the KPI."""
        if not self.is_in(scenario, pump) or kpi not in self.recent:
            return None
        found = StandingGap(self.recent[kpi], self.good(kpi))
        is_mended = stage is not None and has_recovered(stage, found.now / scale, found.good / scale)
        return None if is_mended or np.isnan(found.good) else found

    @staticmethod
    def changed(change: Change, scale: float = 1) -> dict[str, Value]:
        """The values of a change, for the evidence."""
        return {"since": change.since, "now": quoted(scale * change.now), "reference": quoted(scale * change.before)}

    def engine_efficiency(self) -> float:
        """The share of the gas's energy that has lately become electricity; 0 with no engine."""
        stage = self.stages.running("engine")
        return (
            stage.level(-MONTH)
            if stage
            else 365 * self.year.mean("energy_generated_kwh", 0) / self.yearly_gas_kwh().value
        )

    def yearly_gas_kwh(self) -> Ranged:
        """The energy in a year's gas, at today's yield."""
        gas = self.stages.get("gas")
        yearly_m3 = gas.level(-MONTH) * gas.yearly_work.value if gas else 365 * self.year.mean("biogas_m3")
        methane = np.array(self.year.mean("methane_pct"))
        kwh = biogas_energy_kwh({"biogas_m3": np.array(yearly_m3), "methane_pct": methane})
        return Ranged.normal(1, WORK_SD).times(float(kwh))


def quoted(value: float) -> float:
    """A figure as evidence gives it, to two digits."""
    return significant(value, 2)
