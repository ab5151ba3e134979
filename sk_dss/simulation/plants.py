"""What a simulated plant is like, and what is wrong with it. Every figure is a product default."""

from datetime import date, timedelta
from typing import Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from sk_dss.config.base import Model

Fault = Literal[
    "pump_wearing",
    "pump_inefficient",
    "over_aerating",
    "blower_inefficient",
    "low_gas_yield",
    "chp_inefficient",
    "digester_overloaded",
    "hydraulic_overload",
    "underloaded",
    "energy_high",
]
Equipment = Literal["pumps", "aeration", "digester", "submeters", "ammonium_probe"]

PUMP_HEADS_M = {"p1": 9.0, "p2": 7.5}
RETENTION_DAYS = 22.0
SLUDGE_M3_PER_PE_DAY = 0.0015

_SEEN_BY: dict[Fault | None, Equipment] = {
    "pump_wearing": "pumps",
    "pump_inefficient": "pumps",
    "over_aerating": "aeration",
    "blower_inefficient": "aeration",
    "low_gas_yield": "digester",
    "chp_inefficient": "digester",
    "digester_overloaded": "digester",
}
_CAPACITY_USE: dict[Fault | None, float] = {"hydraulic_overload": 1.25, "underloaded": 0.3}


class SimulatedPlant(Model):
    """A plant to simulate.

    ``kwh_per_pe_year`` is its consumption when healthy; a ``fault`` adds to that. A fault is named after the scenario
    that should diagnose it, and lasts for the record's last ``fault_days`` days, or throughout without them.
    ``energy_step`` is a lasting change in consumption over the last ``step_days`` days: 0.15 is a rise of 15 %, and
    -0.1 a saving of 10 %. ``blower_step`` is such a change in the blowers' energy for the same air.
    ``energy_noise`` is the daily scatter of consumption that nothing measured explains.
    """

    id: str
    pe: PositiveFloat
    kwh_per_pe_year: PositiveFloat
    flow_m3_per_pe_day: PositiveFloat = 0.22
    lab_every_days: PositiveInt = 7
    equipment: frozenset[Equipment] = frozenset()
    outages: int = Field(default=3, ge=0)
    energy_noise: float = Field(default=0.04, ge=0)
    fault: Fault | None = None
    fault_days: PositiveInt | None = None
    energy_step: float = Field(default=0.0, gt=-1)
    blower_step: float = Field(default=0.0, gt=-1)
    step_days: PositiveInt = 200
    breaks_permit: bool = False

    @model_validator(mode="after")
    def _fault_has_its_equipment(self) -> Self:
        if (needed := _SEEN_BY.get(self.fault)) and needed not in self.equipment:
            raise ValueError(f"the fault '{self.fault}' needs '{needed}' among the equipment")
        return self

    @property
    def capacity_m3_d(self) -> float:
        """The design flow, of which a healthy plant uses 75 %."""
        return self.pe * self.flow_m3_per_pe_day / _CAPACITY_USE.get(self.fault, 0.75)

    @property
    def digester_volume_m3(self) -> float:
        """The volume that holds the plant's usual sludge for 22 days."""
        return self.pe * SLUDGE_M3_PER_PE_DAY * RETENTION_DAYS

    def step_date(self, end: date) -> date:
        """The first day of a step in a record whose last day is ``end``."""
        return end - timedelta(days=self.step_days - 1)


def random_plants(count: int, seed: int = 0) -> list[SimulatedPlant]:
    """``count`` plants without faults, with the ids plant-0001 and so on. The same ``seed`` gives the same plants.

    They have 1,000 to 500,000 PE, and use 0.7 to 2.3 times the kWh per PE and year of a good plant of their size. Those
    over 10,000 PE are sampled every 7 days, and the others every 14. Every figure is a product default.
    """
    rng = np.random.default_rng(seed)
    plants = []
    for number in range(1, count + 1):
        pe = 1000 * 500 ** rng.random()
        good_kwh_per_pe_year = 76 * (pe / 1000) ** -0.2
        plants.append(
            SimulatedPlant(
                id=f"plant-{number:04d}",
                pe=pe,
                kwh_per_pe_year=good_kwh_per_pe_year * rng.triangular(0.7, 1.1, 2.3),
                flow_m3_per_pe_day=rng.uniform(0.16, 0.3),
                lab_every_days=7 if pe > 10_000 else 14,
            )
        )
    return plants
