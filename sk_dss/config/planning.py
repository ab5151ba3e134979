"""Budgets, targets and frozen baselines, as a plant's definition or ``sk-dss.toml`` gives them."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from sk_dss.config.base import Model

Year = Annotated[int, Field(ge=1900, le=2200)]
Driver = Literal["flow_m3", "pe", "water_temp_c", "air_temp_c", "season"]


class Budget(Model):
    """What a year may take at most. The renewable share is a target that it should reach at least."""

    energy_kwh: PositiveFloat | None = None
    energy_bought_kwh: NonNegativeFloat | None = None
    cost: float | None = None
    energy_kwh_per_pe_year: PositiveFloat | None = None
    renewable_share_pct: float | None = Field(default=None, ge=0, le=1000)


class FrozenBaseline(Model):
    """A baseline ``year`` and its line, as it was on the day when it was ``frozen``."""

    year: Year
    frozen: date
    constant_kwh_d: float
    slopes: dict[Driver, float] = Field(default_factory=dict)
