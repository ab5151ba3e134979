"""A plant's last year of measured values, as means."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from sk_dss.kpi import GRAMS_PER_PE
from sk_dss.metrics import Floats
from sk_dss.records import Bill, Columns

_USUAL_TEMPERATURE_C = 15.0  # product default


@dataclass(frozen=True)
class LastYear:
    """The last 365 ``days`` of each variable that has a value in them, and the ``bills`` that end in them."""

    days: Columns
    bills: Sequence[Bill] = ()

    @classmethod
    def of(cls, dates: np.ndarray, measured: Columns, bills: Sequence[Bill] = ()) -> Self:
        """From a value for every calendar day."""
        days = {name: column[-365:] for name, column in measured.items() if not np.isnan(column[-365:]).all()}
        return cls(days, [bill for bill in bills if bill.end >= dates[-365:][0].item()])

    def mean(self, name: str, default: float = np.nan) -> float:
        """A variable's mean a day, by its bills where those cover more days than its meter does."""
        values = self.days.get(name, np.empty(0))
        known, bills = values[~np.isnan(values)], [bill for bill in self.bills if bill.variable == name]
        billed_days = sum((bill.end - bill.start).days + 1 for bill in bills)
        if billed_days > len(known):
            return sum(bill.value for bill in bills) / billed_days
        return float(known.mean()) if len(known) else default

    def load_kg_d(self, substance: str, default: float = np.nan) -> float:
        """The mean load of the sampled days."""
        loads = self.days.get("flow_m3", np.nan) * self.days.get(f"{substance}_in_mg_l", np.full(1, np.nan)) / 1000
        return float(loads[loads > 0].mean()) if (loads > 0).any() else default

    @cached_property
    def pe(self) -> float:
        """The mean PE of the sampled days, from COD or else BOD; 0 with neither."""
        by_pollutant = (1000 * self.load_kg_d(name, 0) / grams for name, grams in GRAMS_PER_PE.items())
        return next(filter(None, by_pollutant), 0.0)

    @cached_property
    def temperature_c(self) -> Floats:
        """The water's temperatures; just 15 degC if none is measured."""
        values = self.days.get("water_temp_c", np.array([_USUAL_TEMPERATURE_C]))
        return np.asarray(values[~np.isnan(values)])
