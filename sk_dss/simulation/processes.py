"""The true daily values of a simulated plant: weather, sewage, effluent and energy.

Loads per PE and day are those of ATV-DVWK-A 198 (120 g COD, 60 g BOD, 70 g solids, 11 g N, 1.8 g P). Every other
figure is a product default.
"""

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray

from sk_dss.metrics import Floats
from sk_dss.simulation.plants import PUMP_HEADS_M, SLUDGE_M3_PER_PE_DAY, Fault, SimulatedPlant

Columns = dict[str, Floats]

GRAMS_PER_PE_DAY = {"cod": 120.0, "bod": 60.0, "tss": 70.0, "tn": 11.0, "nh4": 7.5, "tp": 1.8}
EFFLUENT_MG_L = {"cod": 38.0, "bod": 6.0, "tss": 9.0, "tn": 8.0, "nh4": 1.2, "tp": 0.7}
LOAD_BY_WEEKDAY = np.array([1.04, 1.05, 1.04, 1.03, 1.01, 0.93, 0.90])
PUMP_WH_PER_M3_M = 3.7
METHANE_KWH_PER_M3 = 6.5 / 0.7


def _fading(values: Floats, keep: float) -> Floats:
    """Each value plus ``keep`` times the previous day's result."""
    return np.convolve(values, keep ** np.arange(150))[: len(values)]


def noise(rng: Generator, days: int, sd: float, autocorrelation: float = 0.0) -> Floats:
    """Log-normal factors with mean 1, whose logarithms are a first-order autoregression."""
    normal = rng.standard_normal(days)
    if autocorrelation:
        normal[1:] *= np.sqrt(1 - autocorrelation**2)
        normal = _fading(normal, autocorrelation)
    return np.exp(sd * normal - sd**2 / 2)


def last_days(days: int, count: int | None) -> NDArray[np.bool_]:
    """True on the last ``count`` of ``days`` days, or on all of them without a count."""
    return np.arange(days) >= days - (count or days)


def _planted(plant: SimulatedPlant, days: int, fault: Fault, healthy: float, faulty: float) -> Floats:
    return np.where(last_days(days, plant.fault_days) & (plant.fault == fault), faulty, healthy)


def sewage(plant: SimulatedPlant, dates: pd.DatetimeIndex, rng: Generator) -> Columns:
    """Weather, flow, load (``pe``) and concentrations. Rain and winter groundwater add flow but no load."""
    days = len(dates)
    summer = np.cos(2 * np.pi * (dates.day_of_year.to_numpy() - 205) / 365.25)
    warmth = np.log(noise(rng, days, 1.0, 0.75)) + 0.5
    rain = np.where(noise(rng, days, 1.0, 0.4) > 0.95, rng.gamma(0.8, 7.0, days), 0.0)
    activity = LOAD_BY_WEEKDAY[dates.day_of_week] * (1 - 0.04 * summer) * noise(rng, days, 0.06, 0.95)

    pe = activity * noise(rng, days, 0.09, 0.4)
    pe *= plant.pe / pe.mean()
    runoff = 1.5 * np.tanh(0.02 * _fading(rain, 0.45))
    flow = (0.5 + 0.5 * activity - 0.1 * summer + runoff) * noise(rng, days, 0.04, 0.7)
    flow *= plant.pe * plant.flow_m3_per_pe_day / flow.mean()
    strength = pe / flow
    columns = {
        "pe": pe,
        "flow_m3": flow,
        "rain_mm": rain,
        "air_temp_c": 11 + 8.5 * summer + 3 * warmth,
        "water_temp_c": 15.5 + 4.5 * summer + 0.6 * warmth - 2 * runoff,
        "conductivity_in_us_cm": (450 + 160 * strength) * noise(rng, days, 0.06, 0.5),
    }
    for pollutant, grams in GRAMS_PER_PE_DAY.items():
        columns[f"{pollutant}_in_mg_l"] = grams * strength * noise(rng, days, 0 if pollutant == "cod" else 0.08)
    upset = noise(rng, days, 0.15, 0.7) * (4.5 if plant.breaks_permit else 1.0)
    for pollutant, usual in EFFLUENT_MG_L.items():
        influent = columns[f"{pollutant}_in_mg_l"]
        columns[f"{pollutant}_out_mg_l"] = np.minimum(usual * upset * noise(rng, days, 0.15), 0.7 * influent)
    return columns


def energy(plant: SimulatedPlant, water: Columns, rng: Generator) -> Columns:
    """Consumption, and the readings of the plant's equipment. Aeration takes 55 % of a healthy plant's energy."""
    flow, days = water["flow_m3"], len(water["flow_m3"])
    demand = 0.55 + 0.3 * water["pe"] / plant.pe + 0.15 * flow / flow.mean() + 0.005 * (water["water_temp_c"] - 15.5)
    healthy = plant.pe * plant.kwh_per_pe_year / 365 * demand * noise(rng, days, plant.energy_noise, 0.5)

    healthy_aeration = 0.55 * healthy
    aeration = _aeration(plant, healthy_aeration, rng)
    pumps, pump_waste = _pumps(plant, flow, rng) if "pumps" in plant.equipment else ({}, np.zeros(days))
    total = healthy + aeration["aeration_kwh"] - healthy_aeration + pump_waste
    total *= _planted(plant, days, "energy_high", 1, 2) * (1 + plant.energy_step * last_days(days, plant.step_days))

    columns = {"energy_kwh": total, **pumps}
    if "aeration" in plant.equipment:
        columns |= aeration
    if "submeters" in plant.equipment:
        rest = total - aeration["aeration_kwh"]
        sludge = 0.12 * rest * noise(rng, days, 0.05)
        columns["submeter_biology_kwh"] = aeration["aeration_kwh"]
        columns |= {"submeter_sludge_kwh": sludge, "submeter_other_kwh": rest - sludge}
    if "digester" in plant.equipment:
        columns |= _digester(plant, water["pe"], total, rng)
    return columns


def _aeration(plant: SimulatedPlant, healthy_kwh: Floats, rng: Generator) -> Columns:
    days = len(healthy_kwh)
    air = healthy_kwh / 0.022 * _planted(plant, days, "over_aerating", 1, 1.7)
    step = 1 + plant.blower_step * last_days(days, plant.step_days)
    return {
        "aeration_kwh": air * _planted(plant, days, "blower_inefficient", 0.022, 0.038) * step,
        "air_m3": air * noise(rng, days, 0.02),
        "oxygen_mg_l": _planted(plant, days, "over_aerating", 1.8, 4.0) * noise(rng, days, 0.08, 0.4),
    }


def _pumps(plant: SimulatedPlant, flow: Floats, rng: Generator) -> tuple[Columns, Floats]:
    """Two pumps that share the flow, and the energy that a fault wastes. A fault strikes the first pump.

    Wear takes 20 % of its efficiency, evenly over ``fault_days`` days or else a year.
    """
    days = len(flow)
    wear = np.clip(1 - np.arange(days)[::-1] / (plant.fault_days or 365), 0, 1) * (plant.fault == "pump_wearing")
    first = flow * np.clip(0.55 * noise(rng, days, 0.08), 0.2, 0.8)
    volumes = {"p1": first, "p2": flow - first}
    decay = {"p1": _planted(plant, days, "pump_inefficient", 1, 6.0 / PUMP_WH_PER_M3_M) / (1 - 0.2 * wear)}
    columns: Columns = {}
    waste = np.zeros(days)
    for name, head in PUMP_HEADS_M.items():
        healthy = volumes[name] * head * PUMP_WH_PER_M3_M / 1000
        actual = healthy * decay.get(name, 1.0)
        columns |= {f"pump_{name}_m3": volumes[name], f"pump_{name}_kwh": actual * noise(rng, days, 0.03)}
        waste += actual - healthy
    return columns, waste


def _digester(plant: SimulatedPlant, pe: Floats, consumed: Floats, rng: Generator) -> Columns:
    """Gas, and the power made from it. Some is exported even on a day of net buying, as demand dips at night."""
    days = len(pe)
    fed_pe = plant.pe + 0.1 * _fading(pe - plant.pe, 0.9)
    feed = fed_pe * SLUDGE_M3_PER_PE_DAY * _planted(plant, days, "digester_overloaded", 1, 22 / 12)
    gas = fed_pe * _planted(plant, days, "low_gas_yield", 0.025, 0.013) * noise(rng, days, 0.05, 0.6)
    methane = 65 * noise(rng, days, 0.015, 0.5)
    efficiency = _planted(plant, days, "chp_inefficient", 0.33, 0.14) * noise(rng, days, 0.02)
    generated = gas * methane / 100 * METHANE_KWH_PER_M3 * efficiency
    exported = np.maximum(generated - consumed, 0) + 0.03 * np.minimum(generated, consumed) * noise(rng, days, 0.3)
    return {
        "digester_feed_m3": feed * noise(rng, days, 0.06),
        "biogas_m3": gas,
        "methane_pct": methane,
        "energy_generated_kwh": generated,
        "energy_exported_kwh": exported,
        "energy_bought_kwh": consumed - generated + exported,
    }
