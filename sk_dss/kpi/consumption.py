"""What a plant consumes, from whichever meters it has."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

import numpy as np

from sk_dss.config.plant import Plant
from sk_dss.kpi.stages import stage_meters
from sk_dss.records import Bill, Columns

METERED_SHARE = 0.9  # a daily meter that covers this much of a billing period stands for all of it; product default
_BALANCE = ("energy_bought_kwh", "energy_generated_kwh", "energy_exported_kwh")
_DIGESTION = ("biogas_m3", "methane_pct", "digester_feed_m3")


@dataclass(frozen=True)
class Consumption:
    """``energy_kwh`` and ``energy_bought_kwh`` as far as they are known, in ``columns``.

    ``basis`` says for each day what the first rests on, and ``meters`` names the variables that went into it.
    ``witness`` is what the other meters make of it, if the plant has a main meter and others too.
    """

    columns: Columns = field(default_factory=dict)
    basis: np.ndarray | None = None
    meters: tuple[str, ...] = ()
    witness: np.ndarray | None = None


def generates_power(plant: Plant, meters: Columns, bills: Sequence[Bill] = ()) -> bool:
    """Whether a plant makes, or may well make, some of its own power.

    Generation or an export proves it. A digester is a sign of it, unless the definition says that there is none.
    """
    positive = {name for name, values in meters.items() if np.any(values > 0)}
    positive |= {bill.variable for bill in bills if bill.value > 0}
    if positive & {"energy_generated_kwh", "energy_exported_kwh"}:
        return True
    if plant.generates_power is not None:
        return plant.generates_power
    return plant.digester_volume_m3 is not None or not positive.isdisjoint(_DIGESTION)


def consumption(meters: Columns, generates_power: bool, stages: Sequence[str] = ()) -> Consumption:
    """What a plant consumes, in kWh, from whichever meters it has. A day is NaN if a meter that it needs is.

    The basis is the main ``meter``; else the ``balance`` bought + generated - exported; else what was ``bought``, for
    a plant that generates nothing; else the sum of its ``submeters``, which are ``stages`` or else found from the
    readings. Those never stand in for a missing day of a better meter, as they may cover only a part of the plant.
    """
    main, bought, generated = (meters.get(f"energy{part}_kwh") for part in ("", "_bought", "_generated"))
    own = (0.0 if generated is None else generated) - meters.get("energy_exported_kwh", 0.0)
    is_own_known = generated is not None or not generates_power
    balance = np.where(bought + own > 0, bought + own, np.nan) if bought is not None and is_own_known else None
    stages = list(stages) or stage_meters(meters)
    stage_sum = np.sum([meters[name] for name in stages], axis=0) if stages and meters.keys() >= {*stages} else None
    balance_name = "bought" if generated is None else "balance"
    balance_meters = tuple(name for name in _BALANCE if name in meters and balance is not None)

    if main is not None:
        used = main if balance is None else np.where(np.isnan(main), balance, main)
        basis = _basis(used, np.where(np.isnan(main), balance_name, "meter"))
        # Stages that add up to less than the main meter are no surprise, since some use is seldom metered.
        witness = balance if balance is not None or stage_sum is None else np.fmax(stage_sum, main)
        found = Consumption({"energy_kwh": used}, basis, ("energy_kwh", *balance_meters), witness)
    elif balance is not None:
        found = Consumption({"energy_kwh": balance}, _basis(balance, balance_name), balance_meters)
    elif stage_sum is not None:
        return Consumption({"energy_kwh": stage_sum}, _basis(stage_sum, "submeters"), tuple(stages))
    else:
        return Consumption()
    if bought is None and is_own_known:
        found.columns["energy_bought_kwh"] = np.maximum(found.columns["energy_kwh"] - own, 0)
    return found


def _basis(used: np.ndarray, names: np.ndarray | str) -> np.ndarray:
    return np.where(np.isnan(used), None, np.asarray(names, object))  # type: ignore[call-overload, no-any-return]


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
        consumed = consumption(metered | billed, generates_power)
        for name, value in (consumed.columns | billed).items():
            origin = "billed" if name in billed else "bought" if consumed.basis == "bought" else "derived"
            completed += [Bill(name, start, end, float(value), origin)] if np.isfinite(value) else []
    return tuple(completed)


def _total(values: np.ndarray, days: int) -> np.ndarray:
    known = values[~np.isnan(values)]
    return np.array(known.mean() * days if len(known) >= METERED_SHARE * days else np.nan)
