"""Scores and ranks, with their ranges."""

import numpy as np
import pandas as pd

from sk_dss import fuzzy
from sk_dss.config.settings import Tolerance
from sk_dss.kpi import RANKED_BLOCK, RANKED_KPI, BenchmarkRange, Rulebook, benchmark_ends, grade_word, score
from sk_dss.metrics import Z90, Floats

# PE from BOD and from COD agree at COD/BOD = 2. IPCC 2019 gives 1.5 to 3.5, which is taken as a 90 % range.
CONVERSION_SD = np.log(3.5 / 1.5) / (2 * Z90)
_DRAWS = 1000


def _benchmark(plants: pd.DataFrame) -> BenchmarkRange:
    return BenchmarkRange(plants["benchmark_good"].to_numpy(float), plants["benchmark_poor"].to_numpy(float), "")


def with_scores(plants: pd.DataFrame, rulebook: Rulebook) -> pd.DataFrame:
    """The plants with their score and grade.

    The range of a plant whose PE is converted from another pollutant is widened.

    Parameters
    ----------
    plants : pandas.DataFrame
        A row for each plant, with the columns that ``sk_dss.ranking`` lists.
    rulebook : Rulebook
        Supplies the block that plants are ranked by.

    Returns
    -------
    pandas.DataFrame
        A copy with ``score``, ``score_low`` and ``score_high`` from 0 to 100, and with ``grade``. ``size_slope`` is the
        slope of the log benchmark over the log size.

    References
    ----------
    IPCC 2019 gives 1.5 to 3.5 for COD/BOD, which is taken as the 90 % range of the conversion.
    """
    engine: fuzzy.RuleBlock = rulebook.engines[RANKED_BLOCK]
    value = plants[RANKED_KPI].to_numpy(float)
    conversion = Z90 * CONVERSION_SD * plants["converted"].to_numpy(float)
    low, high = (
        value * np.exp(sign * np.hypot(np.log(plants[RANKED_KPI + end].to_numpy(float) / value), conversion))
        for end, sign in (("_low", -1), ("_high", 1))
    )
    positions = (dict.fromkeys(engine.inputs, _benchmark(plants).position(each)) for each in (value, low, high))
    scores = score(engine, *positions)
    return plants.assign(
        **{f"{RANKED_KPI}_low": low, f"{RANKED_KPI}_high": high},
        size_slope=_size_slope(plants, rulebook),
        score=scores.value,
        score_low=scores.low,
        score_high=scores.high,
        grade=[None if np.isnan(each) else grade_word(each) for each in scores.value],
    )


def _size_slope(plants: pd.DataFrame, rulebook: Rulebook) -> Floats:
    """The slope of the log benchmark over the log size, at each plant's size, by the last one that applies."""
    pe, flow = plants[["long_run_pe", "flow_m3_d"]].to_numpy(float).T
    slopes = np.zeros(len(plants))
    for benchmark in (each for each in rulebook.benchmarks if each.kpi == RANKED_KPI):
        smaller, larger = (benchmark_ends(benchmark, pe * factor, flow * factor)[0] for factor in np.exp([-0.05, 0.05]))
        applies = benchmark.treatment is None or (plants["treatment"] == benchmark.treatment).to_numpy()
        slopes = np.where(applies, np.nan_to_num(np.log(larger / smaller) / 0.1), slopes)
    return slopes


def total_sd(plants: pd.DataFrame, tolerance: Tolerance) -> Floats:
    """The standard deviation of each scored plant's log kWh/PE/y, against its benchmark.

    It joins the range and the tolerances. A load that is measured too high lowers kWh/PE/y, but also makes the plant
    seem larger, and so its benchmark stricter, which cancels a part of the error.
    """
    spread = np.log(plants[f"{RANKED_KPI}_high"] / plants[f"{RANKED_KPI}_low"]).to_numpy(float) / (2 * Z90)
    load = np.hypot(tolerance.flow, tolerance.lab) * (1 + plants["size_slope"].to_numpy(float))
    return np.asarray(np.sqrt(spread**2 + load**2 + tolerance.energy**2))


def with_ranks(plants: pd.DataFrame, tolerance: Tolerance, seed: int = 0) -> pd.DataFrame:
    """The scored plants in order of rank, unranked ones last.

    Equal scores are ordered by the ratio to the "good" benchmark. The range holds the middle 90 % of a plant's ranks
    when every plant's kWh/PE/y is drawn 1,000 times from its lognormal uncertainty. A rank at either end is included
    if its middle is (a mid-p interval), since rounding outward would make the range hold far more than 90 %.

    Parameters
    ----------
    plants : pandas.DataFrame
        From ``with_scores``.
    tolerance : Tolerance
        The lasting errors of meters and laboratory, as shares.
    seed : int
        Of the draws.

    Returns
    -------
    pandas.DataFrame
        A sorted copy with ``rank``, ``rank_low`` and ``rank_high``. The best is 1, and equal plants share a rank. All
        three are missing for an unranked plant.

    Notes
    -----
    The method is a product default.
    """
    ordered = plants.assign(ratio=(plants[RANKED_KPI] / plants["benchmark_good"]).round(9))
    ordered = ordered.sort_values(["score", "ratio", "plant"], ascending=[False, True, True])
    ranked, unranked = ordered[ordered["reason"].isna()], ordered[ordered["reason"].notna()].sort_values("plant")
    places = np.arange(1, len(ranked) + 1)
    is_tied = ranked.duplicated(["score", "ratio"])
    rank = np.maximum.accumulate(np.where(is_tied, 0, places))  # a tied plant takes the rank of the one before it
    random = np.random.default_rng(seed)
    noise = random.standard_normal((_DRAWS, len(ranked))) * total_sd(ranked, tolerance)
    drawn = np.empty(noise.shape, dtype=int)
    order = _benchmark(ranked).position(ranked[RANKED_KPI].to_numpy(float) * np.exp(noise)).argsort(axis=1)
    np.put_along_axis(drawn, order, places, axis=1)
    low, high = np.quantile(drawn + random.uniform(-0.5, 0.5, (_DRAWS, 1)), [0.05, 0.95], axis=0)
    low, high = np.ceil(low), np.floor(high)
    ranks = {"rank": rank, "rank_low": np.minimum(low, rank), "rank_high": np.maximum(high, rank)}
    table = pd.concat([ranked.assign(**ranks), unranked], ignore_index=True)
    return table.drop(columns="ratio").astype(dict.fromkeys(ranks, "Int64"))
