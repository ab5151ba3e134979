"""What a plant consumes, from whichever meters it has."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

import numpy as np

from sk_dss.config.plant import Plant
from sk_dss.glossary import ELECTRICITY, GENERATED
from sk_dss.kpi.stages import stage_meters
from sk_dss.records import Bill, Columns

METERED_SHARE = 0.9  # a daily meter that covers this much of a billing period stands for all of it; product default
_BALANCE = ("energy_bought_kwh", *GENERATED, "energy_exported_kwh")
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
    """Whether a plant makes, or may well make, some of its own power, beyond what a solar meter shows.

    Generation proves it, and so does an export from a plant with no solar meter. A digester is a sign of it, unless
    the definition says that there is none.

    Parameters
    ----------
    plant : Plant
        The plant's definition.
    meters : dict of numpy.ndarray
        Its daily values, by the glossary's names. Only values above zero count.
    bills : sequence of Bill
        Its bills, which count like meters.

    Returns
    -------
    bool
        If True, the power that the plant bought does not stand for its consumption.

    Notes
    -----
    The rule is a product default.
    """
    positive = {name for name, values in meters.items() if np.any(values > 0)}
    positive |= {bill.variable for bill in bills if bill.value > 0}
    if "energy_generated_kwh" in positive:
        return True
    if "energy_solar_kwh" not in positive and ("energy_exported_kwh" in positive or plant.generates_power):
        return True
    has_digester = plant.digester_volume_m3 is not None or not positive.isdisjoint(_DIGESTION)
    return has_digester and plant.generates_power is not False


def own_power(meters: Columns) -> Columns:
    """``own_power_kwh``, the sum of a plant's engines and solar panels; no column if it meters neither."""
    parts = [meters[name] for name in GENERATED if name in meters]
    return {"own_power_kwh": np.sum(parts, axis=0)} if parts else {}


def solar_power(meters: Columns, dates: np.ndarray, bills: Sequence[Bill]) -> Columns:
    """``energy_solar_kwh``, with 0 before its first reading or bill; no column for a plant that has neither.

    Panels are mostly younger than a plant's records. Without the zeros, its earlier consumption would be unknown.
    """
    solar = meters.get("energy_solar_kwh", np.full(len(dates), np.nan))
    starts = [bill.start for bill in bills if bill.variable == "energy_solar_kwh"]
    starts += dates[~np.isnan(solar)][:1].tolist()
    return {"energy_solar_kwh": np.where(dates < np.datetime64(min(starts)), 0, solar)} if starts else {}


def consumption(meters: Columns, generates_power: bool, stages: Sequence[str] = ()) -> Consumption:
    """What a plant consumes, from whichever meters it has.

    The basis is the main ``meter``; else the ``balance`` bought + generated + solar - exported; else what was
    ``bought``, for a plant that generates nothing; else the sum of its ``submeters``. Sub-meters never stand in for a
    missing day of a better meter, as they may cover only a part of the plant.

    Parameters
    ----------
    meters : dict of numpy.ndarray
        Daily values by the glossary's names, with energy in kWh.
    generates_power : bool
        Whether the plant makes some of its own power.
    stages : sequence of str
        The stage meters to add up. By default they are found from the readings.

    Returns
    -------
    Consumption
        Energy in kWh, and what it rests on. A day is NaN if a meter that it needs is. There are no columns if the
        meters cannot tell the consumption.

    Notes
    -----
    The order of the meters is a product default.
    """
    main = meters.get("energy_kwh")
    own_use = _own_use(meters, generates_power)
    by_balance = _by_balance(meters, own_use)
    by_stages = _by_stages(meters, list(stages) or stage_meters(meters))
    if main is None:
        return by_balance or by_stages or Consumption()
    if by_balance:
        return _by_main_meter_and_balance(main, by_balance)
    return _by_main_meter(main, own_use, by_stages)


def _own_use(meters: Columns, generates_power: bool) -> np.ndarray | float | None:
    """What the plant generates less what it exports, in kWh; None if it generates and has no meter for that."""
    if generates_power and "energy_generated_kwh" not in meters:
        return None
    return own_power(meters).get("own_power_kwh", 0.0) - meters.get("energy_exported_kwh", 0.0)


def _by_balance(meters: Columns, own_use: np.ndarray | float | None) -> Consumption | None:
    if "energy_bought_kwh" not in meters or own_use is None:
        return None
    balance = meters["energy_bought_kwh"] + own_use
    used = np.where(balance > 0, balance, np.nan)
    basis = _basis(used, "bought" if meters.keys().isdisjoint(GENERATED) else "balance")
    return Consumption({"energy_kwh": used}, basis, tuple(name for name in _BALANCE if name in meters))


def _by_stages(meters: Columns, stages: list[str]) -> Consumption | None:
    if not stages or any(name not in meters for name in stages):
        return None
    used = np.sum([meters[name] for name in stages], axis=0)
    return Consumption({"energy_kwh": used}, _basis(used, "submeters"), tuple(stages))


def _by_main_meter_and_balance(main: np.ndarray, by_balance: Consumption) -> Consumption:
    """The balance stands in on the days that the main meter lacks."""
    balance, is_missing = by_balance.columns["energy_kwh"], np.isnan(main)
    used = np.where(is_missing, balance, main)
    basis = np.where(is_missing, np.asarray(by_balance.basis), "meter")
    return Consumption({"energy_kwh": used}, basis, ("energy_kwh", *by_balance.meters), balance)


def _by_main_meter(main: np.ndarray, own_use: np.ndarray | float | None, by_stages: Consumption | None) -> Consumption:
    """For a plant without a balance. What it bought follows from its own use, if that is known."""
    columns = {"energy_kwh": main}
    if own_use is not None:
        columns["energy_bought_kwh"] = np.maximum(main - own_use, 0)
    # Stages that add up to less than the main meter are no surprise, since some use is seldom metered.
    witness = np.fmax(by_stages.columns["energy_kwh"], main) if by_stages else None
    return Consumption(columns, _basis(main, "meter"), ("energy_kwh",), witness)


def _basis(used: np.ndarray, name: str) -> np.ndarray:
    return np.where(np.isnan(used), None, np.asarray(name, object))  # type: ignore[call-overload, no-any-return]


def billed_consumption(
    bills: Sequence[Bill], dates: np.ndarray, daily: Columns, generates_power: bool
) -> tuple[Bill, ...]:
    """The bills, with the consumption of each billing period where it can be told.

    A daily meter supplies a part of the balance that is not billed, such as the plant's own generation.

    Parameters
    ----------
    bills : sequence of Bill
        Totals, with energy in kWh. Those with the same first and last day make one billing period.
    dates : numpy.ndarray of datetime64
        The days of ``daily``, in order.
    daily : dict of numpy.ndarray
        Daily values by the glossary's names, with energy in kWh.
    generates_power : bool
        Whether the plant makes some of its own power.

    Returns
    -------
    tuple of Bill
        The given bills and the derived ones, in order of time.

    Notes
    -----
    A daily meter must cover 90 % of a billing period, and its mean then stands for all of it. This is a product
    default.
    """
    periods: dict[tuple[date, date], Columns] = defaultdict(dict)
    for bill in bills:
        periods[bill.start, bill.end][bill.variable] = np.array(bill.value)
    completed = []
    for (start, end), billed in sorted(periods.items()):
        length = (end - start).days + 1
        rows = slice(*np.searchsorted(dates, np.array([start, end + timedelta(1)], dates.dtype)))
        metered = {name: _total(daily[name][rows], length) for name in _BALANCE if name in daily}
        is_of_power = not billed.keys().isdisjoint(ELECTRICITY)
        consumed = consumption(metered | billed, generates_power) if is_of_power else Consumption()
        for name, value in (consumed.columns | billed).items():
            if not np.isfinite(value):
                continue
            if name in billed:
                origin = "billed"
            elif consumed.basis == "bought":
                origin = "bought"
            else:
                origin = "derived"
            completed.append(Bill(name, start, end, float(value), origin))
    return tuple(completed)


def _total(values: np.ndarray, days: int) -> np.ndarray:
    known = values[~np.isnan(values)]
    return np.array(known.mean() * days if len(known) >= METERED_SHARE * days else np.nan)
