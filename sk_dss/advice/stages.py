"""The stages of a plant that have a meter of their own, each as what it takes or gives for its work."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from sk_dss.advice.baseline import EnergyDays
from sk_dss.advice.performance import MONTH, Change, Performance, change_from
from sk_dss.config.plant import Plant
from sk_dss.kpi.inputs import biogas_energy_kwh
from sk_dss.kpi.pumps import pump_lift
from sk_dss.records import Columns, as_columns

_AGAINST_BASELINE = {"plant": "energy_kwh", "aeration": "aeration_kwh", "air": "air_m3", "gas": "biogas_m3"}


@dataclass(frozen=True)
class Stages:
    """A plant's measured ``days``, with a row for every calendar day, and none of the variables with a guessed unit.

    ============ ============================ =============================================
    Stage        Amount                       Work
    ============ ============================ =============================================
    pump_<id>    kWh                          m3 x m lifted
    pumps        kWh of all pumps             m3 x m lifted
    blowers      kWh                          m3 of air
    engine       kWh generated                kWh in the gas
    oxygen, feed mg/L; m3 fed to the digester one day
    plant        kWh consumed                 what flow, load and weather lead one to expect
    aeration     kWh                          the same
    air, gas     m3                           the same
    ============ ============================ =============================================
    """

    days: pd.DataFrame
    plant: Plant
    _known: dict[tuple[str, date], Performance | None] = field(default_factory=dict)
    _energy_days: dict[str, EnergyDays] = field(default_factory=dict)

    @cached_property
    def columns(self) -> Columns:
        """The days as arrays."""
        return as_columns(self.days)

    @cached_property
    def dates(self) -> np.ndarray:
        """The days' dates."""
        return np.asarray(self.days.index.to_numpy(), "datetime64[D]")

    def energy_days(self, meter: str) -> EnergyDays:
        """A meter's days, with what its baseline is learnt from."""
        if meter not in self._energy_days:
            self._energy_days[meter] = EnergyDays.of(self.days, meter)
        return self._energy_days[meter]

    def get(self, stage: str, learn_until: date = date.max) -> Performance | None:
        """A stage's performance, with any baseline as learnt until a day; None if the plant lacks its meters."""
        if (stage, learn_until) not in self._known:
            self._known[stage, learn_until] = self._performance(stage, learn_until)
        return self._known[stage, learn_until]

    def running(self, stage: str, learn_until: date = date.max) -> Performance | None:
        """Like ``get``, but None too if the stage has not worked in the last 30 days."""
        found = self.get(stage, learn_until)
        return found if found and found.dates[-1] >= self.dates[-MONTH:][0] else None

    def change_since(self, stage: str, since: date, days: int | None = None) -> tuple[Performance, Change] | None:
        """A running stage, and its level now, or in its last ``days``, against that before a day."""
        found = self.running(stage, since)
        change = change_from(found, found.row_of(since), days=days) if found else None
        return (found, change) if found and change else None

    def _performance(self, stage: str, learn_until: date) -> Performance | None:
        columns = self.columns
        if (meter := _AGAINST_BASELINE.get(stage, "")) in columns:
            return Performance.against_baseline(self.energy_days(meter), learn_until, stage == "gas")
        if stage.startswith("pump"):
            pumps = [self._pump(key) for key in self.plant.pumps if stage in ("pumps", f"pump_{key}")]
            metered = [each for each in pumps if each is not None]
            return Performance.of(self.dates, *np.sum(metered, axis=0)) if metered else None
        if stage == "engine" and {"energy_generated_kwh", "biogas_m3"} <= columns.keys():
            gas_kwh = biogas_energy_kwh(columns)
            return Performance.of(self.dates, columns["energy_generated_kwh"], gas_kwh, more_is_better=True)
        if stage == "blowers" and {"aeration_kwh", "air_m3"} <= columns.keys():
            return Performance.of(self.dates, columns["aeration_kwh"], columns["air_m3"])
        if (name := {"oxygen": "oxygen_mg_l", "feed": "digester_feed_m3"}.get(stage, "")) in columns:
            return Performance.of(self.dates, columns[name], np.ones(len(self.dates)))
        return None

    def _pump(self, key: str) -> np.ndarray | None:
        """A pump's kWh and lift."""
        kwh, m3 = self.columns.get(f"pump_{key}_kwh"), self.columns.get(f"pump_{key}_m3")
        if kwh is None or m3 is None:
            return None
        lift = pump_lift(self.plant.pumps[key], kwh, m3, self.columns.get("level_m"))
        return np.array([kwh, np.where(m3 == 0, 0, lift)])
