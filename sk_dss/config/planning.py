"""Budgets, targets and frozen baselines, as a plant's definition or ``sk-dss.toml`` gives them."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from sk_dss.config.base import Model

Year = Annotated[int, Field(ge=1900, le=2200)]
Driver = Literal["flow_m3", "pe", "water_temp_c", "air_temp_c", "season"]


class Budget(Model):
    """A year's budget and targets. ``sk-dss budget set`` writes them."""

    energy_kwh: PositiveFloat | None = None
    """The most electricity to use."""
    energy_bought_kwh: NonNegativeFloat | None = None
    """The most electricity to buy."""
    cost: float | None = None
    """The most that energy may cost."""
    energy_kwh_per_pe_year: PositiveFloat | None = None
    """The most kWh per PE and year."""
    renewable_share_pct: float | None = Field(default=None, ge=0, le=1000)
    """The least renewable share."""


class FrozenBaseline(Model):
    """A baseline year's straight line. ``sk-dss baseline`` writes it."""

    year: Year
    """The year to which it was fitted."""
    frozen: date
    """The day on which it was written."""
    constant_kwh_d: float
    """The constant, in kWh a day."""
    slopes: dict[Driver, float] = Field(default_factory=dict)
    """The kWh a day for each unit of each driver."""
