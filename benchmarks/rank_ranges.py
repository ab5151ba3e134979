"""How often a simulated plant's true rank lies inside its rank range.

Usage: rank_ranges.py [FLEETS, default 10] [PLANTS, default 30]
"""

import sys
import tempfile
from datetime import date
from pathlib import Path

import pandas as pd

import sk_dss
from sk_dss.kpi import RANKED_KPI, Basis, scheme_for
from sk_dss.simulation import random_plants, simulate_fleet


def trial(seed, count, window=365):
    """A fleet's ranking, with the true figures beside it."""
    fleet = simulate_fleet(random_plants(count, seed), date(2025, 12, 31), seed=seed)
    with tempfile.TemporaryDirectory() as scratch:
        root = sk_dss.init(scratch).root
        for name, simulation in fleet.items():
            simulation.records.filter(regex="^(?!pump|submeter)").to_csv(root / "data" / f"{name}.csv")
            Path(root, "plants", f"{name}.toml").write_text(f'[[source]]\npath = "data/{name}.csv"')
        workspace = sk_dss.Workspace(root, f"sqlite:///{root / 'trial.sqlite'}")
        sk_dss.run(workspace)
        table = sk_dss.rank(workspace, window).dropna(subset="rank").set_index("plant")
        workspace.database.engine.dispose()
    for name in table.index:
        truth = fleet[name].truth
        year = truth[: table.loc[name, "as_of"]].tail(window)
        kpi = 365 * year["energy_kwh"].sum() / year["pe"].sum()
        basis = Basis("cod", truth["pe"].mean(), truth["flow_m3"].mean())
        scheme = scheme_for(workspace.rulebook, workspace.plant(name), basis)
        table.loc[name, "true_position"] = scheme.indicators[RANKED_KPI].benchmark.position(kpi)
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
