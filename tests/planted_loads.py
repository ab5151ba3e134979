"""A simulated plant whose true COD and BOD are known on every day."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

LAB = ["cod_in_mg_l", "bod_in_mg_l"]
PROBES = ["toc_in_mg_l", "uv254_in_per_m", "turbidity_in_ntu"]


def true_days(count=730, *, seed=0, noise=0.08, weekend=-0.1):
    """A load that wanders slowly and is diluted by rain. The first day is a Wednesday."""
    random = np.random.default_rng(seed)
    index = pd.date_range("2020-01-01", periods=count, name="date")
    rain = random.exponential(6, count) * (random.random(count) < 0.3)
    flow = 10_000 * (1 + lfilter([0.05], [1, -0.4], rain))
    swings = 0.1 * _wander(random, count, 50) + 0.06 * _wander(random, count, 2)
    load = np.exp(swings + weekend * (index.day_of_week >= 5))
    cod = 6e6 * load / flow * random.lognormal(0, noise, count)
    ammonium = 4e5 * np.sqrt(load) / flow * random.lognormal(0, 0.08, count)
    bod = cod / 2 * random.lognormal(0, 0.05, count)
    return pd.DataFrame({"flow_m3": flow, "cod_in_mg_l": cod, "bod_in_mg_l": bod, "nh4_in_mg_l": ammonium}, index)


def sampled(truth, every=7, columns=LAB):
    days = truth.copy()
    days.loc[np.arange(len(days)) % every != 0, columns] = np.nan
    return days


def with_industry(truth, share):
    """From Monday to Friday, industry adds a share to the load, a quarter as much to the flow, and no ammonium."""
    working, days = truth.index.day_of_week < 5, truth.copy()
    more_flow = 1 + share / 4 * working
    days["flow_m3"] *= more_flow
    days["nh4_in_mg_l"] /= more_flow
    days[LAB] = days[LAB].mul((1 + share * working) / more_flow, axis=0)
    return days


def with_spills(truth, chance, seed):
    """On a share of the days, at random, the load is two to five times the usual."""
    random, days = np.random.default_rng([seed, 1]), truth.copy()
    spill = random.random(len(days)) < chance
    days[LAB] = days[LAB].mul(np.where(spill, random.uniform(2, 5, len(days)), 1), axis=0)
    return days


def with_scatter(truth, sd, seed):
    """With more daily noise in the logarithm of the load; ``sd`` has a value for each day."""
    days = truth.copy()
    days[LAB] = days[LAB].mul(np.random.default_rng([seed, 2]).lognormal(0, sd), axis=0)
    return days


def with_probes(truth, seed, *, noise=0.06, drift=0.05, informs=True, names=PROBES):
    """With online probes that follow COD or, if they do not inform, a wander of their own. Each drifts for months."""
    random, days = np.random.default_rng([seed, 3]), truth.copy()
    for name in names:
        followed = truth["cod_in_mg_l"] if informs else 600 * np.exp(0.2 * _wander(random, len(days), 3))
        days[name] = followed / 3 * np.exp(drift * _wander(random, len(days), 60) + random.normal(0, noise, len(days)))
    return days


def _wander(random, count, days):
    keep = np.exp(-1 / days)
    return lfilter([np.sqrt(1 - keep**2)], [1, -keep], random.normal(size=count))
