"""What a plant consumes, from whichever meters it has."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np

from sk_dss.records import Bill, Columns

METERED_SHARE = 0.9  # a daily meter that covers this much of a billing period stands for all of it; product default
_BALANCE = ("energy_bought_kwh", "energy_generated_kwh", "energy_exported_kwh")


def consumption(meters: Columns, generates_power: bool) -> tuple[Columns, str | None]:
    """``energy_kwh`` and ``energy_bought_kwh`` as far as they are known, and the basis of the first.

    The basis is the main ``meter``, else the ``balance`` bought + generated - exported, else the sum of all
    ``submeters``. Sub-meters never stand in for a missing day of a better meter, as they may cover only a part of the
    plant. What a plant that generates or exports power buys says nothing about its consumption.
    """
    main, bought, generated = (meters.get(f"energy{part}_kwh") for part in ("", "_bought", "_generated"))
    exported = meters.get("energy_exported_kwh", 0.0)
    generates_power |= generated is not None or bool(np.any(exported > 0))
    balance = None
    if bought is not None and (generated is not None or not generates_power):
        balance = bought + (0.0 if generated is None else generated) - exported
        balance = np.where(balance > 0, balance, np.nan)
    submeters = [values for name, values in meters.items() if name.startswith("submeter_")]
    if main is not None:
        used, basis = (main if balance is None else np.where(np.isnan(main), balance, main)), "meter"
    elif balance is not None:
        used, basis = balance, "balance"
    elif submeters:
        return {"energy_kwh": np.sum(submeters, axis=0)}, "submeters"
    else:
        return {}, None
    if bought is not None or (generates_power and generated is None):
        return {"energy_kwh": used}, basis
    return {
        "energy_kwh": used,
        "energy_bought_kwh": np.maximum(used - (0 if generated is None else generated) + exported, 0),
    }, basis


def billed_consumption(
    bills: Sequence[Bill], dates: np.ndarray, daily: Columns, generates_power: bool
) -> tuple[Bill, ...]:
    """The bills, with the consumption of each billing period where it can be told.

    A daily meter supplies a part of the balance that is not billed, such as the plant's own generation.
    """
    periods: dict[tuple[date, date], Columns] = defaultdict(dict)
    for bill in bills:
        periods[bill.start, bill.end][bill.variable] = np.array(bill.value)
    completed = []
    for (start, end), billed in sorted(periods.items()):
        rows, length = (
            slice(*np.searchsorted(dates, np.array([start, end + timedelta(1)], dates.dtype))),
            (end - start).days + 1,
        )
        metered = {name: _total(daily[name][rows], length) for name in _BALANCE if name in daily}
        known = consumption(metered | billed, generates_power)[0] | billed
        completed += [Bill(name, start, end, float(value)) for name, value in known.items() if np.isfinite(value)]
    return tuple(completed)


def _total(values: np.ndarray, days: int) -> np.ndarray:
    known = values[~np.isnan(values)]
    return np.array(known.mean() * days if len(known) >= METERED_SHARE * days else np.nan)
