"""Parting the change in a plant's energy and cost, from one period to another, into its causes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isnan

import numpy as np

from sk_dss.accounts.amounts import joint_sd
from sk_dss.accounts.baseline_year import MOST_UNCERTAINTY
from sk_dss.accounts.regression import ExplainedChange

CAUSES = ("load", "weather", "efficiency", "unexplained", "own_power", "price", "other_energy")


@dataclass(frozen=True)
class Change:
    """By cause, the change in the ``kwh`` used and in the ``money`` spent. The second is empty if a cost is unknown.

    ``margin_kwh`` is half the width of the 90 % range of the part that is put down to efficiency.
    """

    kwh: Mapping[str, float]
    money: Mapping[str, float]
    before_kwh: float
    margin_kwh: float

    @classmethod
    def added(cls, plants: Sequence["Change"]) -> "Change":
        """That of some plants together."""
        margins = np.array([each.margin_kwh for each in plants])
        return cls(
            kwh=_by_cause([each.kwh for each in plants]),
            money=_by_cause([each.money for each in plants]),
            before_kwh=sum(each.before_kwh for each in plants),
            margin_kwh=float(joint_sd(margins.sum(), (margins**2).sum())),
        )

    @property
    def is_efficiency_clear(self) -> bool:
        """Whether a change in efficiency can be claimed, by the same test as in an audit."""
        return self.margin_kwh <= MOST_UNCERTAINTY * abs(self.kwh.get("efficiency", 0))

    @property
    def used_pct(self) -> float:
        """The whole change in use, in per cent of ``before_kwh``."""
        return 100 * sum(self.kwh.values()) / self.before_kwh


def _by_cause(changes: Sequence[Mapping[str, float]]) -> dict[str, float]:
    present = (cause for cause in CAUSES if any(cause in each for each in changes))
    return {cause: sum(each.get(cause, 0.0) for each in changes) for cause in present}


def parted_change(
    before: Mapping[str, float], now: Mapping[str, float], explained: ExplainedChange | None, margin_kwh_d: float = 0
) -> Change:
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
    margin_kwh_d : float
        Half the width of the 90 % range of what that leaves.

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

    kwh, margin = {"unexplained": rise("energy_kwh")}, margin_kwh_d * now["days"]
    if explained:
        load = explained.load * now["days"] + rise("days") * before["energy_kwh"] / before["days"]
        weather = explained.weather * now["days"]
        kwh = {"load": load, "weather": weather, "efficiency": rise("energy_kwh") - load - weather}
    if any(isnan(each["cost_power"] + each["energy_bought_kwh"]) for each in (before, now)):
        return Change(kwh, {}, before["energy_kwh"], margin)
    priced = next((each for each in (before, now) if each["energy_bought_kwh"] > 0), None)
    price = priced["cost_power"] / priced["energy_bought_kwh"] if priced else 0.0
    money = {cause: amount * price for cause, amount in kwh.items()} | {
        "own_power": (rise("energy_bought_kwh") - rise("energy_kwh")) * price,
        "price": rise("cost_power") - rise("energy_bought_kwh") * price + rise("cost_charges"),
        "other_energy": rise("cost_fuel") + rise("cost_heat") - rise("export_income"),
    }
    return Change(kwh, money, before["energy_kwh"], margin)
