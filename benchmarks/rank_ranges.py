"""How often a simulated plant's true rank lies inside its rank range.

Usage: rank_ranges.py [FLEETS, default 10] [PLANTS, default 30]
"""

import sys
from datetime import date

import pandas as pd

from sk_dss import Plant, Settings, load_rulebook
from sk_dss.chain import Records, run_fleet, run_plant
from sk_dss.kpi import RANKED_KPI, Basis, scheme_for
from sk_dss.simulation import random_plants, simulate_fleet


def trial(seed, count, window=365):
    """A fleet's ranking, with the true figures beside it."""
    fleet = simulate_fleet(random_plants(count, seed), date(2025, 12, 31), seed=seed)
    settings, rulebook = Settings(), load_rulebook()
    plants = {name: Plant(id=name, name=name) for name in fleet}
    results = [
        run_plant(Records(simulation.records.filter(regex="^(?!pump|submeter)")), plants[name], settings, rulebook)
        for name, simulation in fleet.items()
    ]
    table = run_fleet(results, settings, rulebook, [window]).rankings[window].dropna(subset="rank").set_index("plant")
    for name in table.index:
        table.loc[name, "true_position"] = true_position(fleet[name].truth, table.loc[name, "as_of"], window, rulebook)
    return against_truth(table)


def true_position(truth, day, window, rulebook):
    """Where a plant's true kWh/PE/y lies between good and poor."""
    year = truth[:day].tail(window)
    kpi = 365 * year["energy_kwh"].sum() / year["pe"].sum()
    basis = Basis("cod", truth["pe"].mean(), truth["flow_m3"].mean())
    return scheme_for(rulebook, Plant(id="any", name="any"), basis).indicators[RANKED_KPI].benchmark.position(kpi)


def against_truth(table):
    return table.assign(
        inside=table["true_position"].rank().between(table["rank_low"], table["rank_high"]),
        span=(table["rank_high"] - table["rank_low"] + 1) / len(table),
    )


if __name__ == "__main__":
    fleets, count = (int(each) for each in [*sys.argv[1:], *["10", "30"][len(sys.argv) - 1 :]])
    for window in (365, 30):
        ranks = pd.concat(trial(seed, count, window) for seed in range(fleets))
        print(f"{window} days: the true rank is inside {ranks['inside'].mean():.1%} of {len(ranks)} ranges,", end=" ")
        print(f"which span {ranks['span'].mean():.1%} of the fleet")
