"""Remembering the prices that files give as plain numbers, so that typing over one leaves the past as it was priced."""

import logging
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import Field

from sk_dss.config.base import Model, load
from sk_dss.config.prices import PRICES, Dated, Prices, changed, steps_of
from sk_dss.findings import ConfigError
from sk_dss.reports.files import write_if_changed
from sk_dss.workspace.definitions import assignment, inline

log = logging.getLogger(__name__)

FILE = "price-history.toml"
_HEAD = """\
# Each run notes here the prices that your files give as plain numbers. When you type a new number over one, the days
# before keep the old price. To let a number hold for all days, delete its key here. Keep this file with the others.
"""

_TYPED_OVER = (
    "%s: %s is %g from today, and earlier days keep their price. To change those too, give it dates, "
    "or delete its key in %s."
)

P = TypeVar("P", bound=Prices)


def as_written(price: Dated) -> Any:
    """A price as a TOML file has it."""
    if isinstance(price, tuple):
        return [step.model_dump(by_alias=True, exclude_defaults=True) for step in price]
    return price


class PriceHistory(Model):
    """The plain prices of the ``workspace`` and of the ``plants`` at the last run, each with those before it."""

    workspace: Prices = Field(default_factory=Prices)
    plants: dict[str, Prices] = Field(default_factory=dict)

    @classmethod
    def read(cls, root: Path) -> Self:
        """That of a workspace; empty before its first run with a price."""
        return load(cls, root / FILE) if (root / FILE).exists() else cls()

    def renewed(self, settings: Prices, plants: Mapping[str, Prices | ConfigError], today: date) -> "PriceHistory":
        """With the prices that the files now give. A plant whose definition is wrong keeps what was noted."""
        inherits = any(getattr(settings, key) is not None for key in PRICES)
        noted = {}
        for key, plant in plants.items():
            if isinstance(plant, Prices) and (inherits or plain_prices(plant)):
                noted[key] = _to_note(plant, self.plants.get(key), today, settings, key)
            elif isinstance(plant, ConfigError) and key in self.plants:
                noted[key] = self.plants[key]
        workspace = _to_note(settings, self.workspace, today, None, "sk-dss.toml")
        return PriceHistory.model_construct(workspace=workspace, plants=noted)

    def write(self, root: Path) -> None:
        """Put it in a workspace's folder."""

        def table(prices: Prices) -> dict[str, Any]:
            return {key: as_written(price) for key in PRICES if (price := getattr(prices, key)) is not None}

        plants = "".join(f"{assignment(key, table(prices))}\n" for key, prices in self.plants.items())
        write_if_changed(
            root / FILE, f"{_HEAD}workspace = {inline(table(self.workspace))}\n\n[plants]\n{plants}".encode()
        )


def with_past(written: P, noted: Prices | None, today: date, inherited: Prices | None = None) -> P:
    """The prices as ``written``, but a plain number that differs from the one ``noted`` holds only from today.

    So does a plant's first own price, if it has had an ``inherited`` one. A price with dates stays as it is written.
    """
    dated = {}
    for key, value in plain_prices(written).items() if noted else ():
        former = getattr(noted, key)
        if former is None and getattr(inherited, key, None) is None:
            continue
        is_as_noted = former is not None and steps_of(former)[-1].value == value
        dated[key] = former if is_as_noted else changed(former, value, today)
    return written.model_copy(update=dated) if dated else written


def plain_prices(prices: Prices) -> Mapping[str, float]:
    """The prices that are numbers with no dates, by key."""
    return {key: value for key in PRICES if isinstance(value := getattr(prices, key), int | float)}


def _to_note(written: Prices, noted: Prices | None, today: date, inherited: Prices | None, owner: str) -> Prices:
    """A file's plain prices with their past. A number that has been typed over is logged."""
    dated = with_past(written, noted, today, inherited)
    kept = {key: getattr(dated, key) for key in plain_prices(written)}
    for key, price in kept.items():
        if isinstance(price, tuple) and price != getattr(noted, key):
            log.warning(_TYPED_OVER, owner, key, price[-1].value, FILE)
    return Prices.model_construct(**kept)
