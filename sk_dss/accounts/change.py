"""Parting the change in a plant's energy and cost, from one period to another, into its causes."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isnan

import numpy as np

from sk_dss.accounts.regression import ExplainedChange

CAUSES = ("load", "weather", "efficiency", "unexplained", "own_power", "price", "other_energy")


@dataclass(frozen=True)
class Change:
    """By cause, the change in the ``kwh`` used and in the ``money`` spent. The second is empty if a cost is unknown."""

    kwh: Mapping[str, float]
    money: Mapping[str, float]
    before_kwh: float

    @property
    def used_pct(self) -> float:
        """The whole change in use, in per cent of ``before_kwh``."""
        return 100 * sum(self.kwh.values()) / self.before_kwh


def parted_change(before: Mapping[str, float], now: Mapping[str, float], explained: ExplainedChange | None) -> Change:
    """Why a plant used and spent more or less than before. The parts add up to the whole change.

    Load and weather are what the plant's own line expects of them, and a leap day counts as load. Efficiency is the
    rest. Each of these kWh is worth the earlier period's mean price of bought power. So is each kWh by which the
    plant's own power displaced more or less of that. The price's part is the change in that mean price on the kWh now
    bought, with the change in standing and demand charges.

    Parameters
    ----------
    before, now : mapping of str to float
        A row of ``plant_parts`` for each period, with a known ``energy_kwh``.
    explained : ExplainedChange or None
        In kWh a day. Without it, the change in use is "unexplained".

    Returns
    -------
    Change
        A rise is positive.

    Notes
    -----
    The method is a product default.
    """

    def rise(name: str) -> float:
        return float(np.nan_to_num(now[name]) - np.nan_to_num(before[name]))

    kwh = {"unexplained": rise("energy_kwh")}
    if explained:
        load = explained.load * now["days"] + rise("days") * before["energy_kwh"] / before["days"]
        weather = explained.weather * now["days"]
        kwh = {"load": load, "weather": weather, "efficiency": rise("energy_kwh") - load - weather}
    if any(isnan(each["cost_power"] + each["energy_bought_kwh"]) for each in (before, now)):
        return Change(kwh, {}, before["energy_kwh"])
    priced = next((each for each in (before, now) if each["energy_bought_kwh"] > 0), None)
    price = priced["cost_power"] / priced["energy_bought_kwh"] if priced else 0.0
    money = {cause: amount * price for cause, amount in kwh.items()} | {
        "own_power": (rise("energy_bought_kwh") - rise("energy_kwh")) * price,
        "price": rise("cost_power") - rise("energy_bought_kwh") * price + rise("cost_charges"),
        "other_energy": rise("cost_fuel") + rise("cost_heat") - rise("export_income"),
    }
    return Change(kwh, money, before["energy_kwh"])
