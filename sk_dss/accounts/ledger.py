"""A plant's stored days and bills, as the daily quantities that its accounts add up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np

from sk_dss import kpi
from sk_dss.accounts.amounts import Amount
from sk_dss.accounts.loads import FEWEST_SAMPLES, load_between_samples
from sk_dss.accounts.quantities import REACH_DAYS, Quantity, rows_of, with_bills_shared, with_gaps_estimated
from sk_dss.config.plant import Plant
from sk_dss.estimation.period_errors import USUAL_PAUSE_CORRELATION
from sk_dss.glossary import ELECTRICITY, GENERATED, SUPPLIES
from sk_dss.kpi.consumption import METERED_SHARE
from sk_dss.metrics import Floats
from sk_dss.records import DAY, Bill, Columns

INVOICED = "energy_invoiced"
"""The variable that holds what the supplier charged for electricity."""

DAILY_SHARE = 0.5  # supplies that are booked on fewer days than this are deliveries; product default
_FUEL_AND_HEAT = ("natural_gas_kwh", "natural_gas_m3", "diesel_l", "heat_bought_kwh")
_BESIDE_ENERGY = ("heat_kwh", "heat_generated_kwh", "heat_exported_kwh", "sludge_dry_kg", "sludge_cake_kg")
_TOTALLED = ("flow_m3", "biogas_m3", *ELECTRICITY, *_FUEL_AND_HEAT, *_BESIDE_ENERGY)

ENERGY_COLUMNS = (
    *("flow_m3", *ELECTRICITY, "energy_basis", *_FUEL_AND_HEAT, INVOICED),
    *("biogas_m3", "methane_pct", "digester_feed_m3"),  # the signs of an engine that has no meter
)
"""The daily columns that a ledger needs for the energy and its cost."""

STORED_COLUMNS = (
    *(*ENERGY_COLUMNS, *_BESIDE_ENERGY, "energy_kwh_low", "energy_kwh_high"),
    *(f"{substance}_{side}_mg_l" for substance in ("tn", "bod", "cod") for side in ("in", "out")),
    *("cod_load_kg_d_sd", "bod_load_kg_d_sd", "sludge_solids_pct"),
)
"""Those that it needs for all totals."""


@dataclass(frozen=True)
class Ledger:
    """A plant's ``quantities`` on consecutive ``dates``, by the glossary's names.

    ``days`` has its stored columns on the same dates, as they were measured. ``invoiced`` is what its supplier charged.
    ``basis`` tells how alike the errors of its estimated loads are.
    """

    dates: np.ndarray
    quantities: Mapping[str, Quantity]
    days: Columns
    invoiced: Quantity
    basis: kpi.Basis

    def total(self, name: str, rows: np.ndarray, weights: Floats | float = 1.0) -> Amount:
        """``Quantity.total`` of a quantity; NaN if the plant does not have it."""
        return _total(self.quantities.get(name), rows, weights)

    def load_total(self, substance: str, side: str, rows: np.ndarray) -> Amount:
        """The same of a ``load``."""
        return _total(self.load(substance, side), rows)

    def load(self, substance: str, side: str) -> Quantity | None:
        """A load in kg a day: the stored model's, or else by the samples nearby; None if it is not measured."""
        days, correlations = self.days, self.basis.correlation
        name, modelled = f"{substance}_{side}_mg_l", f"{substance}_load_kg_d"
        if name not in days or "flow_m3" not in days:
            return None
        if side == "in" and substance in correlations and f"{modelled}_sd" in days:
            load, sd = days["flow_m3"] * days[name] / 1000, days[f"{modelled}_sd"]
        else:
            load, sd = load_between_samples(days["flow_m3"], days[name], side)
        if np.count_nonzero(~np.isnan(load)) <= np.count_nonzero(sd == 0) < FEWEST_SAMPLES:  # and nothing between them
            return None
        correlation = correlations.get(substance) or next(iter(correlations.values()), USUAL_PAUSE_CORRELATION)
        return replace(_quantity(load, np.empty((0, 2), int), self.dates), sd=sd, correlation=correlation)


def _total(quantity: Quantity | None, rows: np.ndarray, weights: Floats | float = 1.0) -> Amount:
    return quantity.total(rows, weights) if quantity else Amount.of(np.full(len(rows), np.nan))


def needed_span(first: date, last: date) -> tuple[date, date]:
    """The stored days that can bear on the totals from ``first`` to ``last``."""
    margin = timedelta(REACH_DAYS + 31)
    return first - margin, last + margin


def ledger(days: Columns, bills: Sequence[Bill], plant: Plant, basis: kpi.Basis, span: tuple[date, date]) -> Ledger:
    """Give every quantity of a plant a value on every day.

    A bill outranks the daily meters, and is shared among its days. The days that remain unknown are estimated. A plant
    with no sign of engines or panels generates nothing. With no meter for exports, it exports what it generates beyond
    the day's use.

    Parameters
    ----------
    days : dict of numpy.ndarray
        Graded days with their ``date``: at least those of ``needed_span`` that the plant has.
    bills : sequence of Bill
        All its bills.
    plant : Plant
        Its definition.
    basis : kpi.Basis
        Tells how alike the errors of its estimated loads are.
    span : tuple of datetime.date
        The first and the last day that totals are wanted for.

    Returns
    -------
    Ledger
        It reaches over ``needed_span``.
    """
    first, last = needed_span(*span)
    dates = np.arange(np.datetime64(first), np.datetime64(last) + DAY)
    days, nothing = _on_dates(days, dates), np.full(len(dates), np.nan)
    quantities = {}
    for name in _TOTALLED:
        metered = days.get(name, nothing)
        if name in SUPPLIES and name in days:
            metered = _with_idle_days(metered, ~np.isnan(days.get("flow_m3", nothing)))
        own = [bill for bill in bills if bill.variable == name and not _yields_to_meter(bill, days)]
        if own or name in days:
            quantities[name] = _quantity(*with_bills_shared(metered, dates, own), dates)
    if "energy_kwh" in quantities:
        quantities |= _implied(quantities, kpi.generates_power(plant, _numbers(days), bills), dates)
    charged, rows = with_bills_shared(days.get(INVOICED, nothing), dates, [b for b in bills if b.variable == INVOICED])
    return Ledger(dates, quantities, days, Quantity(np.nan_to_num(charged), ~np.isnan(charged), rows), basis)


def _on_dates(days: Columns, dates: np.ndarray) -> Columns:
    """The columns on other dates, empty where they have no row."""
    rows = (days["date"] - dates[0]).astype(int)
    inside = (rows >= 0) & (rows < len(dates))
    placed = {"date": dates}
    for name in days.keys() - {"date"}:
        is_text = days[name].dtype == object
        placed[name] = np.full(len(dates), None if is_text else np.nan)
        placed[name][rows[inside]] = days[name][inside]
    return placed


def _numbers(days: Columns) -> Columns:
    return {name: column for name, column in days.items() if column.dtype.kind == "f"}


def _quantity(values: Floats, bills: np.ndarray, dates: np.ndarray) -> Quantity:
    return Quantity(with_gaps_estimated(values, dates), ~np.isnan(values), bills)


def _with_idle_days(booked: Floats, is_recorded: np.ndarray) -> Floats:
    """Fuel and sludge are often booked when a lorry comes. The days between then had none, and are not missing."""
    is_booked = ~np.isnan(booked)
    since_first = is_recorded & is_booked.cumsum().astype(bool)
    between = since_first & is_booked[::-1].cumsum()[::-1].astype(bool)
    is_daily = is_booked.sum() >= max(DAILY_SHARE * between.sum(), 7)
    return booked if is_daily else np.where(is_recorded & ~is_booked, 0, booked)


def _yields_to_meter(bill: Bill, days: Columns) -> bool:
    """Whether a total was only worked out from other bills, while a meter of the whole plant shows its days."""
    if bill.origin == "billed" or bill.variable not in days:
        return False
    rows = slice(*rows_of(days["date"], [bill])[0])
    if bill.variable == "energy_kwh" and "submeters" in days["energy_basis"][rows]:
        return False
    return bool(np.isfinite(days[bill.variable][rows]).sum() >= METERED_SHARE * ((bill.end - bill.start).days + 1))


def _implied(quantities: Mapping[str, Quantity], has_engines: bool, dates: np.ndarray) -> dict[str, Quantity]:
    """The parts of the electricity balance that have no meter, where the others tell them."""
    used = quantities["energy_kwh"]
    none = Quantity(np.zeros(len(dates)), np.ones(len(dates), bool))
    implied = {name: none for name in GENERATED if name not in quantities}
    if has_engines and "energy_generated_kwh" in implied:
        return {name: each for name, each in implied.items() if name != "energy_generated_kwh"}
    if "energy_exported_kwh" not in quantities:
        made = [quantities[name] for name in GENERATED if name in quantities]
        known = np.all([each.known for each in (used, *made)], axis=0)
        surplus = np.where(known, np.maximum(sum(each.values for each in made) - used.values, 0), np.nan)
        implied["energy_exported_kwh"] = _quantity(surplus, none.bills, dates) if made else none
    return implied
