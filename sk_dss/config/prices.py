"""Prices and grid factors, which can change over time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator, Discriminator, Field, NonNegativeFloat, Tag, model_validator

from sk_dss.config.base import Model

_DAY = timedelta(1)


class Step(Model):
    """A price that holds from one day until another, both included."""

    value: NonNegativeFloat
    """The price or factor."""
    start: date = Field(alias="from", default=date.min)
    """Its first day. By default it begins when the step before it ends."""
    until: date = date.max
    """Its last day. By default it lasts until the next step begins."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.until < self.start:
            raise ValueError("until is before from")
        return self


def _joined(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """The steps in order of time, each with the ends that its neighbours give it."""
    if not steps:
        raise ValueError("give a number, or steps such as [{ value = 0.2, from = 2026-07-01 }]")
    joined = list(steps)
    for position, (earlier, later) in enumerate(pairwise(steps)):
        if later.start == date.min and earlier.until < later.until:
            joined[position + 1] = later.model_copy(update={"start": earlier.until + _DAY})
    joined.sort(key=lambda step: step.start)
    for position, (earlier, later) in enumerate(pairwise(joined)):
        if earlier.until == date.max and earlier.start < later.start:
            joined[position] = earlier.model_copy(update={"until": later.start - _DAY})
        elif later.start <= earlier.until:
            raise ValueError(f"{earlier.value:g} and {later.value:g} hold on the same days: correct from or until")
    return tuple(joined)


Dated = Annotated[
    Annotated[NonNegativeFloat, Tag("<number>")] | Annotated[tuple[Step, ...], AfterValidator(_joined), Tag("<steps>")],
    Discriminator(lambda given: "<steps>" if isinstance(given, list | tuple) else "<number>"),
]
"""A number that holds on all days, or steps that each hold on some."""


def steps_of(dated: Dated | None) -> tuple[Step, ...]:
    """Any price as steps."""
    if dated is None:
        return ()
    return dated if isinstance(dated, tuple) else (Step(value=dated),)


def overlaid(under: Dated | None, over: Dated | None) -> Dated | None:
    """The price ``over`` on the days that it covers, and the price ``under`` on all others."""
    if over is None or under is None or not isinstance(over, tuple):
        return under if over is None else over
    steps: Sequence[Step] = steps_of(under)
    for new in over:
        before = [s.model_copy(update={"until": min(s.until, new.start - _DAY)}) for s in steps if s.start < new.start]
        after = [s.model_copy(update={"start": max(s.start, new.until + _DAY)}) for s in steps if s.until > new.until]
        steps = [*before, new, *after]
    return tuple(steps)


def changed(former: Dated | None, value: float, day: date) -> tuple[Step, ...]:
    """A price that is ``value`` from a day on. Earlier days keep theirs, and so do the steps that begin later."""
    until = min((step.start - _DAY for step in steps_of(former) if step.start > day), default=date.max)
    steps: list[Step] = []
    for step in steps_of(overlaid(former, (Step.model_validate({"value": value, "from": day, "until": until}),))):
        if steps and steps[-1].value == step.value and steps[-1].until + _DAY == step.start:
            steps[-1] = steps[-1].model_copy(update={"until": step.until})
        else:
            steps.append(step)
    return tuple(steps)


@dataclass(frozen=True)
class Rates:
    """What a kWh that is bought costs and emits on some day; None where that is not known."""

    tariff_per_kwh: float | None = None
    grid_kg_co2_per_kwh: float | None = None


class Prices(Model):
    """What energy costs, in the workspace's currency, and what it emits.

    Each key is a number or a list of steps with dates. The workspace's holds on the days for which a plant has none.
    """

    tariff_per_kwh: Dated | None = None
    """The price of electricity that is bought."""
    export_price_per_kwh: Dated | None = None
    """The price of electricity that is exported."""
    standing_charge_per_year: Dated | None = None
    """The supplier's fixed charge for a plant."""
    demand_charge_per_kw_year: Dated | None = None
    """The charge for each kW of ``demand_kw``."""
    demand_kw: Dated | None = None
    """The peak, or the agreed capacity, that the supplier bills."""
    natural_gas_price_per_kwh: Dated | None = None
    """The price of natural gas."""
    diesel_price_per_l: Dated | None = None
    """The price of diesel or heating oil."""
    heat_price_per_kwh: Dated | None = None
    """The price of heat that is bought."""
    grid_kg_co2_per_kwh: Dated | None = None
    """What bought electricity emits. Ask your supplier."""
    heat_kg_co2_per_kwh: Dated | None = None
    """What bought heat emits."""

    def price_on(self, key: str, day: date) -> float | None:
        """The value of a key, such as "tariff_per_kwh", on a day; None if it has none then."""
        return next((step.value for step in steps_of(getattr(self, key)) if step.start <= day <= step.until), None)

    def rates_on(self, day: date) -> Rates:
        """The tariff and the grid factor of a day."""
        return Rates(self.price_on("tariff_per_kwh", day), self.price_on("grid_kg_co2_per_kwh", day))

    def prices_on(self, key: str, dates: np.ndarray) -> np.ndarray:
        """The value of a key on each of some days; NaN where it has none."""
        values = np.full(len(dates), np.nan)
        for step in steps_of(getattr(self, key)):
            values[(dates >= np.datetime64(step.start)) & (dates <= np.datetime64(step.until))] = step.value
        return values

    def inheriting(self, others: "Prices") -> Self:
        """With the prices of ``others`` on the days that have none here."""
        given = (key for key in PRICES if getattr(others, key) is not None)
        inherited = {key: overlaid(getattr(others, key), getattr(self, key)) for key in given}
        return self.model_copy(update=inherited) if inherited else self


PRICES = tuple(Prices.model_fields)
