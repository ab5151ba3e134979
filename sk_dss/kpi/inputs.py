"""From measured and estimated values to the daily inputs of the KPIs: loads and population equivalent."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from sk_dss.config.plant import Plant
from sk_dss.kpi.consumption import own_power
from sk_dss.metrics import Floats, significant
from sk_dss.records import Columns

GRAMS_PER_PE = {"cod": 120.0, "bod": 60.0}  # a day; via ATV-DVWK-A 198
KWH_PER_M3_BIOGAS = 6.5  # at 70 % methane; Andreoli, von Sperling and Fernandes 2007
LONG_RUN_DAYS = 3 * 365
ENDS = ("", "_low", "_high")
SUBSTANCES = ("cod", "bod", "tss", "nh4", "tn", "tp")
CONSTANTS = ("capacity_m3_d", "digester_volume_m3", "tariff_per_kwh", "grid_kg_co2_per_kwh")
PUMP_INPUTS = tuple(f"pump_{name}" for name in ("kwh", "m3", "lift_m3_m", "trend_pct", "ageing_pct_year", "fault"))
DERIVED = (
    "pe",
    "pe_local",
    "biogas_energy_kwh",
    "own_power_kwh",
    *(f"{substance}{side}_load_kg_d" for substance in SUBSTANCES for side in ("", "_out")),
    *CONSTANTS,
    *PUMP_INPUTS,
)
"""What a formula may use beside the glossary's variables."""


@dataclass(frozen=True)
class Basis:
    """What is frozen for a plant at each training, so that a new day never regrades its history.

    ``pollutant`` is the one that its PE comes from. ``filled_flow_error`` is the 90 % quantile of the log error that
    filling a gap in its flow makes. ``correlation`` is that of its model's errors. The last three fields are the
    plant's ``Duty``. They are not frozen, but seldom change.
    """

    pollutant: str | None = None
    long_run_pe: float | None = None
    long_run_flow_m3: float | None = None
    filled_flow_error: float = 0.5
    correlation: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    removes_nitrogen: bool = False
    filters: bool = False
    lift_m: float = 0.0


def grows_with_flow(column: str) -> bool:
    """Whether a daily input is the flow times something: the flow itself, a load, or a population equivalent."""
    return column in ("flow_m3", "pe", "pe_local") or column.endswith("_load_kg_d")


def freeze_basis(measured: Columns, preferred: str, correlation: Mapping[str, tuple[float, ...]]) -> Basis:
    """A plant's basis, from the measured loads of its last three years with samples.

    Parameters
    ----------
    measured : dict of numpy.ndarray
        A value for every calendar day: ``flow_m3`` and, if sampled, ``cod_in_mg_l`` and ``bod_in_mg_l``.
    preferred : {"cod", "bod"}
        The fleet's pollutant. The PE comes from it, unless only the other has a model, or any samples.
    correlation : mapping of str to tuple of float
        The load model's, by pollutant; empty if there is no model.

    Returns
    -------
    Basis
        With the long-run size in PE and the long-run flow in m3/d; each is None if nothing shows it.

    Notes
    -----
    The three years are a product default.

    References
    ----------
    120 g of COD or 60 g of BOD for each PE and day: via ATV-DVWK-A 198.
    """
    flow = measured["flow_m3"]
    loads = {p: flow * measured[f"{p}_in_mg_l"] for p in GRAMS_PER_PE if f"{p}_in_mg_l" in measured}
    sampled = [p for p, load in loads.items() if (load > 0).any()]
    pollutant = max(sampled, key=lambda p: (p in correlation, p == preferred), default=None)
    pe = _long_run_mean(loads[pollutant] / GRAMS_PER_PE[pollutant]) if pollutant else None
    mean_flow, error = _long_run_mean(flow), _filling_error(flow)
    if mean_flow and not correlation:  # with no training to freeze them, rounding keeps these from moving every day
        mean_flow, error = significant(mean_flow, 2), round(error, 2)
    return Basis(pollutant, pe, mean_flow, error, correlation)


def _long_run_mean(values: Floats) -> float | None:
    known = np.flatnonzero(values > 0)
    return float(values[known[known > known[-1] - LONG_RUN_DAYS]].mean()) if len(known) else None


def _filling_error(flow: Floats) -> float:
    logs = np.log(flow[flow > 0])
    errors = np.abs(logs[1:-2] - (2 * logs[:-3] + logs[3:]) / 3)  # as if two days were missing
    return float(np.quantile(errors, 0.9)) if len(errors) >= 20 else Basis.filled_flow_error


def with_loads(days: Columns, plant: Plant, basis: Basis) -> Columns:
    """The days with their loads, population equivalent and the energy in their biogas.

    A load is flow x concentration, and the PE is the load over 120 g of COD or 60 g of BOD. A load's range joins those
    of the concentration and the flow. Effluent loads use the inflow too, so that removal does not depend on how well
    two flow meters agree.

    Parameters
    ----------
    days : dict of numpy.ndarray
        ``flow_m3``, and any concentrations in mg/L, ``biogas_m3`` and ``methane_pct``.
    plant : Plant
        May define a local PE, and a tariff or a grid factor with dates, for which the days need their ``date``.
    basis : Basis
        Names the pollutant that the PE comes from.

    Returns
    -------
    dict of numpy.ndarray
        The given columns, loads in kg/d, ``pe``, ``pe_local``, ``biogas_energy_kwh`` and ``own_power_kwh``, as far as
        the inputs allow. An input that is missing gives NaN, but missing methane counts as 70 %.

    References
    ----------
    The loads of one PE: via ATV-DVWK-A 198.
    6.5 kWh in a m3 of biogas at 70 % methane: Andreoli, von Sperling and Fernandes 2007.
    """
    flow = days["flow_m3"]
    derived = own_power(days)
    for name in CONSTANTS:
        if isinstance(getattr(plant, name), tuple):  # a price with dates is an input like any other
            derived[name] = plant.prices_on(name, days["date"])
    for substance in SUBSTANCES:
        for side, name in (("in", f"{substance}_load_kg_d"), ("out", f"{substance}_out_load_kg_d")):
            if (concentration := f"{substance}_{side}_mg_l") in days:
                derived[name] = flow * days[concentration] / 1000
    for pollutant in GRAMS_PER_PE:
        concentration, name = f"{pollutant}_in_mg_l", f"{pollutant}_load_kg_d"
        if name not in derived:
            continue
        for end, sign in (("_low", -1), ("_high", 1)):
            spread = np.hypot(_log_spread(days, concentration, end), _log_spread(days, "flow_m3", end))
            derived[name + end] = derived[name] * np.exp(sign * spread)
        derived[f"{name}_sd"] = flow * days.get(f"{concentration}_sd", 0.0) / 1000
    definitions = {"pe": (basis.pollutant, GRAMS_PER_PE.get(basis.pollutant or "", np.nan))}
    if plant.local_pe:
        definitions["pe_local"] = (plant.local_pe.pollutant, plant.local_pe.grams)
    for name, (source, grams) in definitions.items():
        if f"{source}_load_kg_d" in derived:
            derived |= {name + end: derived[f"{source}_load_kg_d{end}"] * 1000 / grams for end in ENDS}
    if "biogas_m3" in days:
        derived["biogas_energy_kwh"] = biogas_energy_kwh(days)
    return days | derived


def biogas_energy_kwh(days: Columns) -> Floats:
    """The energy in ``biogas_m3``, by its ``methane_pct`` or else at 70 %."""
    methane = np.nan_to_num(days.get("methane_pct", np.nan), nan=70.0)
    return np.asarray(days["biogas_m3"] * KWH_PER_M3_BIOGAS * methane / 70)


def _log_spread(days: Columns, name: str, end: str) -> Floats:
    value, bound = days[name], days.get(name + end, days[name])
    return np.log(np.divide(bound, value, out=np.ones(len(value)), where=(value > 0) & (bound > 0)))
