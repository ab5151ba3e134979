"""The totals of plants and of groups, with their ranges and with what they lack."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sk_dss.accounts.amounts import Amount
from sk_dss.accounts.calendar import Period
from sk_dss.accounts.costs import KWH_PER_L_DIESEL, costs, natural_gas
from sk_dss.accounts.gases import gases
from sk_dss.accounts.ledger import Ledger
from sk_dss.accounts.quantities import rows_of, sums
from sk_dss.config.gases import Factor
from sk_dss.config.plant import Plant
from sk_dss.glossary import ELECTRICITY, GENERATED
from sk_dss.kpi import ENDS
from sk_dss.kpi.ranged import Ranged
from sk_dss.metrics import Floats
from sk_dss.records import Columns, as_columns

COSTS = ("cost_power", "cost_charges", "cost_fuel", "cost_heat")
N2O = ("co2e_n2o_treatment_kg", "co2e_n2o_discharge_kg")
CH4 = ("co2e_ch4_treatment_kg", "co2e_ch4_discharge_kg", "co2e_ch4_leak_kg")
GASES = ("co2e_grid_kg", "co2e_fuel_kg", "co2e_heat_kg", *N2O, *CH4)
_HEAT = ("heat_kwh", "heat_bought_kwh", "heat_generated_kwh", "heat_exported_kwh")
_PARTS = (*ELECTRICITY, "fuel_kwh", *_HEAT, "flow_m3", *COSTS, "export_income", *GASES)
_SUMS = {"cost": (*COSTS, "export_income"), "co2e_kg": GASES, "co2e_n2o_kg": N2O, "co2e_ch4_kg": CH4}
_FIRST = (
    *("energy_kwh", "energy_bought_kwh", "energy_generated_kwh", "cost", "renewable_share_pct"),
    *("co2e_kg", "co2e_grid_kg", "co2e_n2o_kg", "co2e_ch4_kg"),
)
TOTALS = tuple(dict.fromkeys([*_FIRST, *_PARTS]))
"""The columns that have a range."""

_MISSING = "missing_"


def plant_parts(book: Ledger, plant: Plant, periods: Sequence[Period], factors: Mapping[str, Factor]) -> Columns:
    """A plant's totals in a form in which those of several plants can be added. ``table`` makes them readable.

    Parameters
    ----------
    book : Ledger
        The plant's quantities.
    plant : Plant
        Its prices and what else it is.
    periods : sequence of Period
        At least one, within the ledger's span. They may overlap.
    factors : mapping of str to Factor
        Its factors for greenhouse gases.

    Returns
    -------
    dict of numpy.ndarray
        A row for each period.
    """
    rows = rows_of(book.dates, periods)
    amounts = {name: book.total(name, rows) for name in (*ELECTRICITY, *_HEAT, "flow_m3")}
    amounts["energy_kwh"] = _with_meter_doubt(amounts["energy_kwh"], book, rows)
    amounts["fuel_kwh"] = natural_gas(book, rows).plus(book.total("diesel_l", rows, KWH_PER_L_DIESEL))
    missing = {name: np.isnan(amounts[name].value) for name in ELECTRICITY[:3]}
    amounts |= _renewable(amounts, plant)
    for more, lacking in (costs(book, plant, rows), gases(book, plant, factors, rows)):
        amounts, missing = amounts | more, missing | lacking

    billed = [book.quantities[name] for name in ELECTRICITY if name in book.quantities] + [book.invoiced]
    used = book.quantities.get("energy_kwh") or book.quantities.get("energy_bought_kwh")
    columns: Columns = {
        "plant": np.full(len(rows), plant.id, object),
        "period": np.array([period.label for period in periods], object),
        "first_day": book.dates[rows[:, 0]],
        "last_day": book.dates[rows[:, 1] - 1],
        "days": np.diff(rows)[:, 0],
        "known_days": sums(used.known, rows) if used else np.zeros(len(rows)),
        "submetered_days": _submetered_days(book, rows),
        "parted_bills": np.max([each.parted(rows) for each in billed], axis=0),
    }
    return columns | _as_parts(amounts) | {_MISSING + name: flags for name, flags in missing.items()}


def renewable_parts(book: Ledger, plant: Plant, period: Period) -> Columns:
    """Those of a period's ``plant_parts`` that ``renewable_share`` needs."""
    rows = rows_of(book.dates, [period])
    return _as_parts(_renewable({name: book.total(name, rows) for name in ("energy_kwh", *GENERATED)}, plant))


def renewable_share(plants: Sequence[Columns]) -> Ranged | None:
    """The share of some plants together, in per cent, from their ``renewable_parts``; None if that of none is known."""
    if not plants:
        return None
    share = Ranged(*map(float, _share({name: np.nansum([each[name] for each in plants]) for name in plants[0]})))
    return None if np.isnan(share.value) else share


def _renewable(electricity: Mapping[str, Amount], plant: Plant) -> dict[str, Amount]:
    """The renewable power and the use that it is a share of. Both are NaN unless both are known."""
    used, generated = electricity["energy_kwh"], electricity["energy_generated_kwh"]
    has_both = np.where(np.isnan(used.value + generated.value), np.nan, 1)
    renewable = generated.scaled(plant.engine_biogas_pct / 100).plus(electricity["energy_solar_kwh"])
    return {"renewable_kwh": renewable.scaled(has_both), "renewable_of_kwh": used.scaled(has_both)}


def _as_parts(amounts: Mapping[str, Amount]) -> Columns:
    columns: Columns = {}
    for name, amount in amounts.items():
        columns |= {name: amount.value, f"{name}_variance": amount.doubt**2}
        columns |= {f"{name}_below": amount.below, f"{name}_above": amount.above}
    return columns


def _with_meter_doubt(used: Amount, book: Ledger, rows: np.ndarray) -> Amount:
    """Where two meters disagree, the range holds by either."""
    if "energy_kwh_low" not in book.days:
        return used
    value, low, high = (book.days["energy_kwh" + end] for end in ("", "_low", "_high"))
    counts = book.quantities["energy_kwh"].values == value  # not so where a bill outranks the meter
    below, above = (sums(np.where(counts, np.nan_to_num(gap), 0), rows) for gap in (value - low, high - value))
    return replace(used, below=used.below + below, above=used.above + above)


def _submetered_days(book: Ledger, rows: np.ndarray) -> np.ndarray:
    if "energy_kwh" not in book.days:
        return np.zeros(len(rows))
    counts = book.quantities["energy_kwh"].values == book.days["energy_kwh"]
    return sums(counts & (book.days["energy_basis"] == "submeters"), rows)


def joined(plants: Sequence[Columns]) -> pd.DataFrame:
    """The parts of at least one plant, as one frame."""
    return pd.DataFrame({name: np.concatenate([each[name] for each in plants]) for name in plants[0]})


def table(parts: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Add up the parts that agree in some columns, and give each total its range.

    The doubts of different plants' records join as independent errors. A factor's doubt is the same at every plant, so
    it is added whole. The doubts of different sources are independent again.

    Parameters
    ----------
    parts : pandas.DataFrame
        From ``joined``, with any further columns to group by.
    by : sequence of str
        Such as ``["plant", "period"]``, or ``["period"]`` for the fleet.

    Returns
    -------
    pandas.DataFrame
        Those columns, and each of ``TOTALS`` with ``_low`` and ``_high``. ``coverage`` is the share of the days in the
        total of electricity that are not estimated. ``missing`` names the totals that could not be worked out for at
        least one of the ``plants``.
    """
    is_totalled = parts["energy_kwh"].notna() | parts["energy_bought_kwh"].notna()
    parts = parts.assign(totalled_days=parts["days"] * is_totalled)
    groups = parts.groupby(list(by), dropna=False)
    added = groups[[name for name in parts.select_dtypes(["number", "bool"]) if name not in by]].sum(min_count=1)
    columns = {
        "first_day": groups["first_day"].min(),
        "last_day": groups["last_day"].max(),
        "plants": groups.size(),
        "coverage": (added["known_days"] / added["totalled_days"].where(added["totalled_days"] > 0)).fillna(0),
    }
    numbers = as_columns(added)
    for name in TOTALS:
        value, low, high = _share(numbers) if name == "renewable_share_pct" else _ranged(numbers, name)
        columns |= {name: value, f"{name}_low": low, f"{name}_high": high}
    flags = added.filter(regex=f"^{_MISSING}") > 0
    names = np.array([name.removeprefix(_MISSING) for name in flags])
    columns |= {name: added[name].astype(int) for name in ("parted_bills", "submetered_days")}
    columns["missing"] = pd.Series([" ".join(names[row]) or None for row in flags.to_numpy()], added.index, "str")
    return pd.DataFrame(columns).reset_index()


def columns_of_table(by: Sequence[str]) -> list[str]:
    """The names of the columns of ``table``, for one that has no rows."""
    ranged = (name + end for name in TOTALS for end in ENDS)
    return [*by, "first_day", "last_day", "plants", "coverage", *ranged, "parted_bills", "submetered_days", "missing"]


def known(row: object, name: str) -> Ranged | None:
    """A total in a row of ``table``, with its range; None if it is not known."""
    total = Ranged.of(row, name)
    return None if total is None or np.isnan(total.value) else total


def _ranged(added: Columns, name: str) -> tuple[Floats, Floats, Floats]:
    """A part or a sum of parts, and the ends of its range."""
    names = _SUMS.get(name, (name,))
    parts = np.array([-added[each] if (name, each) == ("cost", "export_income") else added[each] for each in names])
    # Without the power, the charges alone would pass for the cost.
    is_unknown = np.isnan(added["cost_power"]) if name == "cost" else np.isnan(parts).all(axis=0)
    value = np.where(is_unknown, np.nan, np.nansum(parts, axis=0))
    own = np.nansum([added[f"{each}_variance"] for each in names], axis=0)
    below, above = (np.nansum([added[each + end] ** 2 for each in names], axis=0) for end in ("_below", "_above"))
    low = value - np.sqrt(own + below)
    return value, low if name == "cost" else np.maximum(low, 0), value + np.sqrt(own + above)


def _share(added: Columns) -> tuple[Floats, Floats, Floats]:
    """Own renewable electricity over the electricity used, in per cent, at the plants where both are known."""
    used = np.where(added["renewable_of_kwh"] > 0, added["renewable_of_kwh"], np.nan)
    share = added["renewable_kwh"] / used
    doubt = np.sqrt(added["renewable_kwh_variance"] + share**2 * added["renewable_of_kwh_variance"]) / used
    return 100 * share, 100 * np.maximum(share - doubt, 0), 100 * (share + doubt)
