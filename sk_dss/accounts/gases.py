"""Greenhouse gases by the IPCC's 2019 refinement (vol. 5, ch. 6). Each result is in kg of CO2 equivalent."""

from collections.abc import Mapping

import numpy as np

from sk_dss.accounts.amounts import Amount
from sk_dss.accounts.costs import natural_gas, unweighted
from sk_dss.accounts.ledger import Ledger
from sk_dss.accounts.quantities import known_mean
from sk_dss.config.gases import Factor
from sk_dss.config.plant import Plant
from sk_dss.metrics import Floats

N2O_PER_N = 44 / 28
KG_PER_M3_METHANE = 0.016 * 101_300 / (8.31446 * 273.15)  # at 0 °C and 1,013 hPa, as in ECAM
COD_PER_BOD = 2.4  # of domestic sewage; IPCC 2019
USUAL_METHANE_PCT = 70.0  # as for the energy in biogas


def nitrous_oxide(nitrogen_kg: Amount, factor: Factor, warming: Factor) -> Amount:
    """The N2O that a load of nitrogen gives: load x factor x 44/28 x warming.

    Parameters
    ----------
    nitrogen_kg : Amount
        The influent's nitrogen for the treatment, or the effluent's for the discharge.
    factor : Factor
        kg of N2O-N for each kg of nitrogen.
    warming : Factor
        kg of CO2e for each kg of N2O.

    Returns
    -------
    Amount
        kg of CO2e. NaN gives NaN.
    """
    return nitrogen_kg.scaled(N2O_PER_N).times(factor).times(warming)


def methane(source_kg: Amount, factor: Factor, warming: Factor) -> Amount:
    """The CH4 that a load of BOD or a digester gives: source x factor x warming.

    Parameters
    ----------
    source_kg : Amount
        The influent's BOD less that in the sludge, the effluent's BOD, or the methane that a digester makes.
    factor : Factor
        kg of CH4 for each kg of the source.
    warming : Factor
        kg of CO2e for each kg of CH4.

    Returns
    -------
    Amount
        kg of CO2e. NaN gives NaN.
    """
    return source_kg.times(factor).times(warming)


def gases(
    book: Ledger, plant: Plant, factors: Mapping[str, Factor], rows: np.ndarray
) -> tuple[dict[str, Amount], dict[str, np.ndarray]]:
    """A plant's greenhouse gases in some periods, by source.

    Exported power earns no credit, and the CO2 from sewage and biogas is not counted. COD stands in for BOD at 2.4 to
    1. Without records of sludge, none of the influent's BOD is taken to leave with it, so that CH4 errs high.

    Parameters
    ----------
    book : Ledger
        The plant's quantities.
    plant : Plant
        Its grid factor, and what it has chosen.
    factors : mapping of str to Factor
        Its factors, by the names of ``kpi_rules/gases.toml``.
    rows : numpy.ndarray
        The periods, from ``rows_of``.

    Returns
    -------
    sources : dict of Amount
        kg of CO2e. A source is NaN if the plant does not have it, or if it cannot be worked out.
    missing : dict of numpy.ndarray
        For each source, the periods in which the plant has it and it cannot be worked out.
    """
    ch4, n2o = factors["ch4_warming"], factors["n2o_warming"]
    has_digester = _has_digester(book, plant)
    sludge = _dry_sludge(book, rows).times(factors[_sludge_factor(plant, has_digester)])
    methane_share = _shares(book, "methane_pct", USUAL_METHANE_PCT)
    made = book.total("biogas_m3", rows, methane_share * KG_PER_M3_METHANE)
    diesel = book.total("diesel_l", rows).times(factors["diesel"])
    heat = book.total("heat_bought_kwh", rows, plant.prices_on("heat_kg_co2_per_kwh", book.dates))
    always = {
        "co2e_grid_kg": book.total("energy_bought_kwh", rows, plant.prices_on("grid_kg_co2_per_kwh", book.dates)),
        "co2e_n2o_treatment_kg": nitrous_oxide(book.load_total("tn", "in", rows), factors["n2o_treatment"], n2o),
        "co2e_n2o_discharge_kg": nitrous_oxide(book.load_total("tn", "out", rows), factors["n2o_discharge"], n2o),
        "co2e_ch4_treatment_kg": methane(_bod(book, "in", rows).less(sludge), factors["ch4_treatment"], ch4),
        "co2e_ch4_discharge_kg": methane(_bod(book, "out", rows), factors["ch4_discharge"], ch4),
    }
    sources = always | {
        "co2e_ch4_leak_kg": methane(made, factors["digester_leak"], ch4),
        "co2e_fuel_kg": natural_gas(book, rows).times(factors["natural_gas"]).plus(diesel),
        "co2e_heat_kg": heat,
    }
    missing = {name: np.isnan(amount.value) for name, amount in always.items()} | {
        "co2e_ch4_leak_kg": np.isnan(made.value) & has_digester,
        "co2e_heat_kg": unweighted(book.total("heat_bought_kwh", rows), heat),
    }
    return sources, missing


def _has_digester(book: Ledger, plant: Plant) -> bool:
    """Engines are a sign of one too."""
    signs = ("biogas_m3", "methane_pct", "digester_feed_m3")
    engines = book.quantities.get("energy_generated_kwh")
    has_engines = engines is not None and bool((engines.values > 0).any())
    return plant.digester_volume_m3 is not None or not book.days.keys().isdisjoint(signs) or has_engines


def _sludge_factor(plant: Plant, has_digester: bool) -> str:
    if has_digester:
        return "bod_in_sludge_digested"
    return "bod_in_sludge_settled" if plant.primary_settling else "bod_in_sludge"


def _dry_sludge(book: Ledger, rows: np.ndarray) -> Amount:
    """Dry solids in kg as they were recorded, or else from the wet weight and the mean share of solids."""
    if "sludge_dry_kg" in book.quantities:
        return book.total("sludge_dry_kg", rows)
    return book.total("sludge_cake_kg", rows, _shares(book, "sludge_solids_pct", np.nan))


def _shares(book: Ledger, name: str, usual_pct: float) -> Floats:
    """A percentage as a share on each day: as measured, or else the mean of all measurements, or else the usual."""
    measured = book.days.get(name, np.full(len(book.dates), np.nan))
    return np.where(np.isnan(measured), known_mean(measured, usual_pct), measured) / 100


def _bod(book: Ledger, side: str, rows: np.ndarray) -> Amount:
    bod = book.load_total("bod", side, rows)
    if not (is_unknown := np.isnan(bod.value)).any():
        return bod
    return bod.plus(book.load_total("cod", side, rows).scaled(np.where(is_unknown, 1 / COD_PER_BOD, np.nan)))
