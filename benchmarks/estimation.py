"""How good and how quick the load estimates are, on simulated plants and on any real records given.

    python benchmarks/estimation.py [--plants N] [CSV ...]

A CSV file has a `date` column and the product's variable names.
"""

import argparse
import time
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from sk_dss import estimation, metrics
from sk_dss.config.estimation import EstimationSettings
from sk_dss.metrics import Z90
from sk_dss.simulation import random_plants, simulate

COD = "cod_in_mg_l"
END = date(2024, 12, 31)
SETTINGS = EstimationSettings()


def period_loads(simulation, settings):
    """For days, months and years, the true total load, the estimated one and its stated deviation.

    The truth is given the laboratory's lasting bias, which no estimator can see and which the ranks allow for.
    """
    days = simulation.records.dropna(subset="flow_m3").asfreq("D")
    model = estimation.train(days, settings)
    guess = estimation.estimate(model, days)
    true = simulation.truth[COD] * (days[COD] / simulation.truth[COD]).mean()
    loads = pd.DataFrame({"true": true, "estimated": guess[COD], "sd": guess[f"{COD}_sd"]})
    loads = loads.mul(days["flow_m3"], axis=0).dropna().assign(square=lambda table: table["sd"] ** 2)
    for period, code, length in (("day", "D", 1), ("month", "M", 30), ("year", "Y", 365)):
        groups, correlation = loads.groupby(loads.index.to_period(code)), model.correlation["cod"]
        sums = groups.sum()
        usual = estimation.period_sd(sums["sd"], sums["square"], length, correlation)
        pauses = estimation.pause_variance(loads["sd"].to_numpy(), groups.ngroup().to_numpy(), len(sums), correlation)
        yield sums.assign(sd=np.sqrt(usual**2 + pauses), period=period).query("sd > 0")


def accuracy(count):
    simulations = [simulate(plant, END, 1096, seed=1) for plant in random_plants(count, seed=1)]
    for method in ("default", "thesis", "neural"):
        settings = EstimationSettings(method=method)
        loads = pd.concat([part for each in simulations for part in period_loads(each, settings)])
        for period, own in loads.groupby("period", sort=False):
            true, reach = (own["true"] / own["estimated"]).to_numpy(), Z90 * (own["sd"] / own["estimated"]).to_numpy()
            print(
                f"{method}, by {period}: error {metrics.relative_mae(true, np.ones(len(true))):.1%}, range "
                f"±{reach.mean():.1%}, holding {metrics.coverage(true, np.exp(-reach), np.exp(reach)):.0%}"
            )


def seconds(work, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def speed():
    def records(years, every):
        plant = random_plants(1, seed=1)[0].model_copy(update={"lab_every_days": every})
        return simulate(plant, END, 365 * years).records

    def first_run(days, settings=SETTINGS):
        estimation.estimate(estimation.train(days, settings), days)

    def next_day():
        model = estimation.LoadModel.from_bytes(stored)
        estimation.estimate(model, weekly, END - timedelta(120))
        estimation.retraining_reason(model, weekly, SETTINGS)
        estimation.findings(model, weekly)

    weekly, short, long = records(5, 7), records(5, 1), records(20, 1)
    stored = estimation.train(weekly, SETTINGS).to_bytes()
    ours = seconds(lambda: first_run(weekly))
    thesis = seconds(lambda: first_run(weekly, EstimationSettings(method="thesis")), repeats=1)
    print(f"5 years of weekly COD and BOD, trained, validated and estimated: {1000 * ours:.0f} ms of CPU,", end=" ")
    print(f"{thesis / ours:.0f} times as quick as the thesis's method; the model takes {len(stored) / 1000:.0f} kB")
    print(f"The next day: {1000 * seconds(next_day):.1f} ms")
    five, twenty = seconds(lambda: first_run(short)), seconds(lambda: first_run(long))
    print(f"20 years of daily samples: {twenty:.1f} s, {twenty / five:.1f} times as long as 5 years of them")


def real(path):
    days = pd.read_csv(path, index_col="date", parse_dates=True).asfreq("D")
    print(path.stem, estimation.backtest(days, SETTINGS).table.round(3).to_string(index=False), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plants", type=int, default=30)
    parser.add_argument("files", type=Path, nargs="*")
    arguments = parser.parse_args()
    speed()
    accuracy(arguments.plants)
    for file in arguments.files:
        real(file)
