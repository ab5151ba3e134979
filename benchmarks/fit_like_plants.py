"""Fit the default benchmark for kWh/PE/y, print its table for kpi_rules/benchmarks.toml, and hold it against others.

Usage: fit_like_plants.py TABLE, a CSV file of plants' yearly flow_m3, energy_kwh and cod_in_mg_l

"Good" is a quantile regression of the lower quartile of log kWh/PE/y on log COD and log flow, with its own slope in
each of three spans of flow. "Poor" is the upper quartile, as a multiple of "good" that is larger for small plants.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.linear_model import QuantileRegressor

from sk_dss.chain.yearly import PLAUSIBLE_KWH_PER_M3, PLAUSIBLE_STRENGTH

REFERENCE_COD_MG_L = 600
FLOWS_M3_D = np.array([50, 3_000, 30_000, 500_000])  # the outer two leave out one plant in a hundred
PERCENTS = (1, 5, 10, 25, 50, 75, 90, 95, 99)
# Left free, the best quarter of the smallest plants would use less than that of larger ones, against every published
# figure. So that span takes the power of flow in ENERGY STAR's model.
SMALL_PLANTS_POWER = -0.09
# Small plants scatter more than large ones. With all of that difference, a large plant a little above "good" would rank
# below a small one that wastes a far larger share, so the marks keep only a part of it.
SPREAD_KEPT = 0.6
VACCARI = {632: 76, 4_472: 48, 31_623: 42, 316_228: 23}  # the best quarter by PE; Vaccari, Foladori and Vitali 2018


def plausible_plants(path):
    """The plants that a ranking would rank, with their flow a day and their kWh/PE/y."""
    plants = pd.read_csv(path)
    plants["flow_m3_d"] = plants["flow_m3"] / 365
    plants["kpi"] = plants["energy_kwh"] / (plants["flow_m3_d"] * plants["cod_in_mg_l"] / 120)
    is_plausible = (plants["energy_kwh"] / plants["flow_m3"]).between(*PLAUSIBLE_KWH_PER_M3)
    return plants[is_plausible & plants["cod_in_mg_l"].between(*PLAUSIBLE_STRENGTH) & plants["kpi"].between(3, 2000)]


def spans(flow_m3_d):
    """For each of the three spans of flow, how far a plant reaches into it, as a logarithm."""
    knots = np.log(FLOWS_M3_D)
    return (np.clip(np.log(np.asarray(flow_m3_d))[:, None], knots[:-1], knots[1:]) - knots[:-1]).T


def quantile_fit(quantile, columns, values):
    return QuantileRegressor(quantile=quantile, alpha=0, solver="highs-ipm").fit(np.column_stack(columns), values)


def fit(plants):
    """The figures of the benchmark's table."""
    small, middle, large = spans(plants["flow_m3_d"])
    strength = np.log(plants["cod_in_mg_l"] / REFERENCE_COD_MG_L)
    logs = np.log(plants["kpi"]) - SMALL_PLANTS_POWER * small
    lower = quantile_fit(0.25, [middle, large, strength], logs)
    above_good = logs - lower.predict(np.column_stack([middle, large, strength]))
    narrowing = SPREAD_KEPT * quantile_fit(0.75, [middle], above_good).coef_[0]
    widest = np.quantile(above_good - narrowing * middle, 0.75)
    positions = np.expm1(above_good) / np.expm1(widest + narrowing * middle)

    small, middle, large = spans(FLOWS_M3_D)
    good = np.exp(lower.predict(np.column_stack([middle, large, 0 * large])) + SMALL_PLANTS_POWER * small)
    return {
        "flow_m3_d": FLOWS_M3_D.tolist(),
        "good": good.round(1).tolist(),
        "poor": (good * np.exp(widest + narrowing * middle)).round(1).tolist(),
        "percentiles": [[percent, round(float(np.percentile(positions, percent)), 2) + 0] for percent in PERCENTS],
        "strength_power": round(float(lower.coef_[-1]), 3),
        "fitted_cod_mg_l": plants["cod_in_mg_l"].quantile([0.005, 0.995]).round(-1).tolist(),
    }


def good_at(fitted, flow_m3_d, cod_mg_l):
    by_size = np.exp(np.interp(np.log(flow_m3_d), np.log(FLOWS_M3_D), np.log(fitted["good"])))
    return by_size * (cod_mg_l / REFERENCE_COD_MG_L) ** fitted["strength_power"]


def print_comparisons(plants, fitted):
    for pe, theirs in VACCARI.items():
        ours = good_at(fitted, pe * 120 / REFERENCE_COD_MG_L, REFERENCE_COD_MG_L)
        print(f"# {pe:,} PE at 600 mg/L: good is {ours:.0f}, {ours / theirs:.2f} times Vaccari's {theirs}")
    flow_power = np.log(fitted["good"][-1] / fitted["good"][0]) / np.log(FLOWS_M3_D[-1] / FLOWS_M3_D[0])
    print(f"# kWh/m3 goes with strength to the power {1 + fitted['strength_power']:.2f} (ENERGY STAR 0.48)")
    strong = plants[plants["cod_in_mg_l"] > 300]
    by_size = np.log(strong["kpi"] / good_at(fitted, strong["flow_m3_d"], REFERENCE_COD_MG_L))
    print(f"# or {1 + quantile_fit(0.25, [np.log(strong['cod_in_mg_l'])], by_size).coef_[0]:.2f} above 300 mg/L,")
    print(f"# and with flow to the power {flow_power:.2f} (ENERGY STAR -0.09)")
    if {"nh4_out_mg_l", "tss_out_mg_l"} <= set(plants):
        ratio = plants["kpi"] / good_at(fitted, plants["flow_m3_d"], plants["cod_in_mg_l"])
        for name, limit in (("nh4_out_mg_l", 3), ("tss_out_mg_l", 10)):
            clean = plants[name] < limit
            more = ratio[clean].median() / ratio[~clean].median()
            print(f"# the {clean.mean():.0%} with {name} under {limit} use {more:.2f} times as much as the others")


if __name__ == "__main__":
    plants = plausible_plants(sys.argv[1])
    fitted = fit(plants)
    print(f"# {len(plants):,} plants", *(f"{key} = {value}" for key, value in fitted.items()), sep="\n")
    print_comparisons(plants, fitted)
