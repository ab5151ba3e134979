"""What a plant's energy cost, each day at that day's prices."""

import numpy as np

from sk_dss.accounts.amounts import Amount
from sk_dss.accounts.ledger import Ledger
from sk_dss.accounts.quantities import sums
from sk_dss.config.prices import Prices
from sk_dss.metrics import Floats

# Product defaults.
KWH_PER_M3_NATURAL_GAS = 10.0
KWH_PER_L_DIESEL = 10.0


def fixed_charges(prices: Prices, dates: np.ndarray) -> Floats:
    """The standing and demand charges of each day.

    Parameters
    ----------
    prices : Prices
        A plant's.
    dates : numpy.ndarray of datetime64
        Any days.

    Returns
    -------
    numpy.ndarray
        Money: the yearly charges over the days of the calendar year. A charge that is not set counts as 0.
    """
    year = dates.astype("datetime64[Y]")
    days = ((year + np.timedelta64(1, "Y")).astype("datetime64[D]") - year.astype("datetime64[D]")).astype(int)
    demand = prices.prices_on("demand_charge_per_kw_year", dates) * prices.prices_on("demand_kw", dates)
    return np.asarray(np.nansum([prices.prices_on("standing_charge_per_year", dates), demand], axis=0) / days)


def natural_gas(book: Ledger, rows: np.ndarray, weights: Floats | float = 1.0) -> Amount:
    """The total of natural gas in kWh, times each day's weight. Its volume counts only if its energy is not given."""
    if "natural_gas_kwh" in book.quantities:
        return book.total("natural_gas_kwh", rows, weights)
    return book.total("natural_gas_m3", rows, weights * KWH_PER_M3_NATURAL_GAS)


def costs(book: Ledger, prices: Prices, rows: np.ndarray) -> tuple[dict[str, Amount], dict[str, np.ndarray]]:
    """The parts of the cost of energy in some periods.

    What the supplier invoiced for electricity stands for the tariff and the charges on the days of that invoice.

    Parameters
    ----------
    book : Ledger
        The plant's quantities.
    prices : Prices
        Its prices.
    rows : numpy.ndarray
        The periods, from ``rows_of``.

    Returns
    -------
    parts : dict of Amount
        ``cost_power``, ``cost_charges``, ``cost_fuel``, ``cost_heat`` and ``export_income``, in money. A part is NaN
        if the plant has no such quantity, or if any day of it has no price.
    missing : dict of numpy.ndarray
        For each part, the periods in which it is short for want of a price or a record.
    """

    def price(key: str) -> Floats:
        return prices.prices_on(key, book.dates)

    is_invoiced = book.invoiced.known
    by_tariff = book.total("energy_bought_kwh", rows, np.where(is_invoiced, 0, price("tariff_per_kwh")))
    is_unpriced = np.isnan(by_tariff.value) & (sums(~is_invoiced, rows) > 0)
    gas = natural_gas(book, rows, price("natural_gas_price_per_kwh"))
    diesel = book.total("diesel_l", rows, price("diesel_price_per_l"))
    heat = book.total("heat_bought_kwh", rows, price("heat_price_per_kwh"))
    income = book.total("energy_exported_kwh", rows, price("export_price_per_kwh"))
    parts = {
        "cost_power": by_tariff.plus(book.invoiced.total(rows)).scaled(np.where(is_unpriced, np.nan, 1)),
        "cost_charges": Amount.of(sums(np.where(is_invoiced, 0, fixed_charges(prices, book.dates)), rows)),
        "cost_fuel": gas.plus(diesel),
        "cost_heat": heat,
        "export_income": income,
    }
    lacks_demand = (price("demand_charge_per_kw_year") > 0) & np.isnan(price("demand_kw")) & ~is_invoiced
    missing = {
        "cost_power": is_unpriced,
        "cost_charges": sums(lacks_demand, rows) > 0,
        "cost_fuel": unweighted(natural_gas(book, rows), gas) | unweighted(book.total("diesel_l", rows), diesel),
        "cost_heat": unweighted(book.total("heat_bought_kwh", rows), heat),
        "export_income": unweighted(book.total("energy_exported_kwh", rows), income),
    }
    return parts, missing


def unweighted(quantity: Amount, weighted: Amount) -> np.ndarray:
    """The periods in which there is some of a quantity, but no price or factor for all of it."""
    return (quantity.value > 0) & np.isnan(weighted.value)
