"""From a simulated plant's truth to what its meters and lab would record."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
from numpy.random import Generator

from sk_dss.simulation.plants import SimulatedPlant
from sk_dss.simulation.processes import Columns, energy, noise, sewage

FLOW_BIAS_SD, ENERGY_BIAS_SD, LAB_BIAS_SD, LAB_NOISE_SD = 0.02, 0.01, 0.04, 0.04  # product defaults
_LONGEST_OUTAGE = 10
_SPARED_DAYS = 45  # no outage falls in a record's last days, so that every plant has a current assessment


@dataclass(frozen=True)
class Simulation:
    """A plant's ``records``, with their gaps and errors, and the ``truth`` on every day, which also holds ``pe``."""

    records: pd.DataFrame
    truth: pd.DataFrame


def simulate(plant: SimulatedPlant, end: date, days: int = 1096, seed: int = 0) -> Simulation:
    """What a ``plant`` would record on the ``days`` days up to and including ``end``, and the truth behind it.

    Both frames have a row for each day and glossary columns, whose names give their units. The records are NaN between
    laboratory samples and during outages; the truth has no gaps. The draws depend only on ``seed`` and the plant's id.
    Loads per PE are those of ATV-DVWK-A 198. Every other figure is a product default.
    """
    rng = np.random.default_rng([seed, zlib.crc32(plant.id.encode())])
    dates = pd.date_range(end=end, periods=days, name="date")
    truth = sewage(plant, dates, rng)
    truth |= energy(plant, truth, rng)
    return Simulation(pd.DataFrame(_record(plant, truth, rng), dates), pd.DataFrame(truth, dates))


def simulate_fleet(
    plants: Sequence[SimulatedPlant], end: date, days: int = 1096, seed: int = 0
) -> dict[str, Simulation]:
    """The result of ``simulate`` for each of the ``plants``, by its id; ``end``, ``days`` and ``seed`` are as there.

    A plant's simulation does not depend on which others are in the fleet.
    """
    return {plant.id: simulate(plant, end, days, seed) for plant in plants}


def _record(plant: SimulatedPlant, truth: Columns, rng: Generator) -> Columns:
    """The truth as read by biased meters and a biased lab, which samples on one random day in each of its periods."""
    days = len(truth["pe"])
    flow_bias, energy_bias, lab_bias = 1 + rng.normal(0, [FLOW_BIAS_SD, ENERGY_BIAS_SD, LAB_BIAS_SD])
    periods = np.arange(0, days, plant.lab_every_days)
    sampled = np.isin(np.arange(days), periods + rng.integers(min(plant.lab_every_days, 7), size=len(periods)))
    probes = {"oxygen_mg_l", "nh4_in_mg_l"} if "ammonium_probe" in plant.equipment else {"oxygen_mg_l"}

    records = {}
    for name, values in truth.items():
        if name in probes:
            records[name] = values * noise(rng, days, LAB_NOISE_SD)
        elif name.endswith("_mg_l"):
            records[name] = np.where(sampled, values * lab_bias * noise(rng, days, LAB_NOISE_SD), np.nan)
        elif name != "pe":
            records[name] = values * (energy_bias if name.endswith("_kwh") else flow_bias if name == "flow_m3" else 1)

    latest_start = days - _SPARED_DAYS - _LONGEST_OUTAGE
    for outage in range(plant.outages if latest_start > 1 else 0):
        start, length = rng.integers(1, [latest_start, _LONGEST_OUTAGE + 1])
        for name, values in records.items():
            if outage % 2 == 0 or name.endswith("_kwh"):  # the whole logger and the electricity meters fail in turn
                values[start : start + length] = np.nan
    return records
