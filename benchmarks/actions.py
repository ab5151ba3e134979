"""How near the actions' worth and start come to planted faults, and how often real plants are told of a change.

Usage: actions.py [PLANTS for each fault, default 40] [WORKSPACE of real plants that has been run]
"""

import sys
from collections import Counter
from datetime import date, timedelta

import numpy as np
import pandas as pd

import sk_dss
from sk_dss import advice, chain, kpi
from sk_dss.advice.losses import find_losses
from sk_dss.chain.measuring import measurements
from sk_dss.chain.pricing import case_of
from sk_dss.simulation import SimulatedPlant, simulate
from sk_dss.simulation.plants import PUMP_HEADS_M

RULES, SETTINGS = sk_dss.load_rulebook(), sk_dss.Settings()
PLANT = sk_dss.Plant(id="p", name="p", pumps={key: {"head_m": head} for key, head in PUMP_HEADS_M.items()})
FAULTS = ("over_aerating", "blower_inefficient", "pump_inefficient", "chp_inefficient", "low_gas_yield")


def changes(records, plant=PLANT):
    """The faults that a change reveals, the most valuable first. Standing gaps need the rules, and are left out."""
    case = case_of(measurements(records, plant), plant, kpi.scheme_for(RULES, plant, kpi.Basis()))
    alert = next(
        (each for each in advice.energy_alerts(case.stages.days, SETTINGS.alerts).alerts if not each.closed), None
    )
    return sorted((each for each in find_losses(case, alert) if each.kwh), key=lambda each: -each.kwh.value)


def trial(seed, fault):
    """One plant, on a random day of the year, with a fault of 30 to 250 days."""
    random = np.random.default_rng(seed)
    end, age = date(2025, 1, 1) + timedelta(int(random.integers(365))), int(random.integers(30, 250))

    def plant(days):
        truth = (
            {"energy_step": 0.2, "step_days": days} if fault == "energy_rise" else {"fault": fault, "fault_days": days}
        )
        equipment = ["pumps", "aeration", "digester"]
        described = SimulatedPlant(id="p", pe=60_000, kwh_per_pe_year=30, equipment=equipment, **truth if days else {})
        return simulate(described, end, seed=seed)

    faulty, sound = (
        each.truth[-365:].eval("energy_kwh - energy_generated_kwh").sum() for each in (plant(365), plant(0))
    )
    found, cost = changes(chain.Records(plant(age).records)), faulty - sound
    if not found:
        return {"fault": fault, "found": False}
    return {
        "fault": fault,
        "found": True,
        "error": abs(found[0].kwh.value / cost - 1),
        "inside": found[0].kwh.low <= cost <= found[0].kwh.high,
        "days off": abs((found[0].since - end).days + age - 1),
        "all over true": sum(each.kwh.value for each in found) / cost,
    }


def replay(workspace):
    """On every tenth day of each real plant's records, the changes that it would have been told of."""
    for key, plant in workspace.plants.items():
        days, told = workspace.records(key).days, Counter()
        mornings = range(130, len(days), 10)
        for stop in mornings:
            told.update(each.action for each in changes(chain.Records(days[:stop]), plant))
        print(f"{key}: {len(mornings)} mornings, {dict(told) or 'no change'}")


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 40
    trials = pd.DataFrame(trial(seed, fault) for fault in (*FAULTS, "energy_rise") for seed in range(count))
    summary = {"found": "mean", "error": ["median", "max"], "inside": "mean", "days off": "max", "all over true": "max"}
    print(trials.astype({"inside": float}).groupby("fault").agg(summary).round(2).to_string())
    healthy = SimulatedPlant(id="p", pe=60_000, kwh_per_pe_year=30, equipment=["pumps", "aeration", "digester"])
    false = [
        changes(chain.Records(simulate(healthy, date(2025, 1, 1) + timedelta(seed), seed=seed).records))
        for seed in range(5 * count)
    ]
    print(f"healthy plants with an action: {sum(map(bool, false))} of {len(false)}")
    if sys.argv[2:]:
        replay(sk_dss.Workspace(sys.argv[2]))
