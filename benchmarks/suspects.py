"""How many faulty values are set aside, and how many true ones, in simulated plants or in any real records given.

    python benchmarks/suspects.py [CSV ...]

A CSV file has a `date` column and the product's variable names. Its samples are thinned to one in eight days, and each
fault or true change is planted at 30 random dates.
"""

import sys
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from sk_dss.quality import clean
from sk_dss.records import Records
from sk_dss.simulation import random_plants, simulate

ENERGY, FLOW, COD, BOD = "energy_kwh", "flow_m3", "cod_in_mg_l", "bod_in_mg_l"
PLANTED = {
    "fault: energy at a half, 100 days": (100, {ENERGY: 0.5}),
    "fault: energy at a tenth, 180 days": (180, {ENERGY: 0.1}),
    "fault: flow in m3/h, 80 days": (80, {FLOW: 1 / 24}),
    "fault: flow times 3.6, 80 days": (80, {FLOW: 3.6}),
    "fault: flow times 2, 80 days": (80, {FLOW: 2}),
    "fault: one sample times 10": (8, {COD: 10}),
    "fault: effluent typed as influent, 70 days": (70, {COD: 0.05, BOD: 0.02}),
    "true: a saving of a quarter": (180, {ENERGY: 0.75}),
    "true: energy doubles for 60 days": (60, {ENERGY: 2}),
    "true: a wet month": (30, {FLOW: 2.5, COD: 0.4, BOD: 0.4, "nh4_in_mg_l": 0.4}),
    "true: a spill of five times the load": (8, {COD: 5, BOD: 5}),
}


def thinned(days):
    sampled = days.filter([COD, BOD]).dropna(how="all").index
    kept = sampled[sampled.get_indexer(pd.date_range(sampled[0], sampled[-1], freq="8D"), method="nearest")]
    return days.assign(**{name: days[name].where(days.index.isin(kept)) for name in days.filter([COD, BOD])})


def share_set_aside(days, length, factors):
    names = [name for name in factors if name in days]
    set_aside = planted = 0
    for start in np.random.default_rng(0).integers(40, len(days) - length, 30):
        changed, rows = days.copy(), days.index[start : start + length]
        changed.loc[rows, names] *= [factors[name] for name in names]
        planted += changed.loc[rows, names].count().sum()
        set_aside += (
            changed.loc[rows, names].count().sum() - clean(Records(changed))[0].days.loc[rows, names].count().sum()
        )
    return set_aside / planted if planted else np.nan


def main(paths):
    plants = {
        path.stem: pd.read_csv(path, index_col="date", parse_dates=True).asfreq("D").astype(float) for path in paths
    }
    plants["simulated"] = simulate(random_plants(1, seed=0)[0], date(2024, 12, 31)).records[[FLOW, ENERGY, COD, BOD]]
    shares = {
        name: {"as it is": 1 - clean(Records(days))[0].days.count().sum() / days.count().sum()}
        | {case: share_set_aside(thinned(days), *planted) for case, planted in PLANTED.items()}
        for name, days in plants.items()
    }
    print("Values set aside, %", (100 * pd.DataFrame(shares)).round(2).to_string(), sep="\n")


if __name__ == "__main__":
    main(map(Path, sys.argv[1:]))
