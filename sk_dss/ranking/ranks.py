"""Scores and ranks, with their ranges."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd

from sk_dss.config.plant import Treatment
from sk_dss.config.settings import Tolerance
from sk_dss.kpi import ENDS, RANKED_BLOCK, RANKED_KPI, BenchmarkRange, Rulebook, grade_word, score
from sk_dss.kpi.benchmarks import Circumstances, marks_in_force, outside_fit, percentile, ranked_marks
from sk_dss.metrics import Z90, Floats

# PE from BOD and from COD agree at COD/BOD = 2. IPCC 2019 gives 1.5 to 3.5, which is taken as a 90 % range.
CONVERSION_SD = np.log(3.5 / 1.5) / (2 * Z90)
_DRAWS = 1000
_AT_ONCE = 100  # draws or plants, to bound the memory
_NUDGE = 1.01


def _benchmark(plants: pd.DataFrame) -> BenchmarkRange:
    return BenchmarkRange(plants["benchmark_good"].to_numpy(float), plants["benchmark_poor"].to_numpy(float), "")


def with_scores(plants: pd.DataFrame, rulebook: Rulebook) -> pd.DataFrame:
    """The plants with their score, grade and percentile.

    The ranges of a plant whose PE is converted from another pollutant are widened.

    Parameters
    ----------
    plants : pandas.DataFrame
        A row for each plant, with the columns that ``sk_dss.ranking`` lists.
    rulebook : Rulebook
        Supplies the block that plants are ranked by, and the benchmark.

    Returns
    -------
    pandas.DataFrame
        A copy with ``score`` from 0 to 100 and ``percentile``, each with its range, and with ``grade``. The percentile
        is the share of like plants that use less, and NaN if the benchmark does not tell it. ``outside_fit`` names what
        of "size" and "strength" lies outside the plants that the benchmark was fitted on. ``load_sd``, ``lab_effect``
        and ``flow_effect`` are for ``total_sd``.

    References
    ----------
    IPCC 2019 gives 1.5 to 3.5 for COD/BOD, which is taken as the 90 % range of the conversion.
    """
    value, low, high = (plants[RANKED_KPI + end].to_numpy(float) for end in ENDS)
    pe, flow = plants[["long_run_pe", "long_run_flow_m3"]].to_numpy(float).T
    like = Circumstances(pe, flow, plants["treatment"].to_numpy())
    lab_effect, flow_effect = _effects(like, rulebook)
    conversion = Z90 * CONVERSION_SD * plants["converted"].to_numpy(float)

    def widened(by: Floats) -> list[Floats]:
        below, above = np.hypot(np.log(low / value), by), np.hypot(np.log(high / value), by)
        return [value, value * np.exp(-below), value * np.exp(above)]

    against_benchmark = widened(conversion * lab_effect)
    positions = [_benchmark(plants).position(each) for each in against_benchmark]
    engine = rulebook.engines[RANKED_BLOCK]
    scores = score(engine, *(dict.fromkeys(engine.inputs, each) for each in positions))
    return plants.assign(
        **{RANKED_KPI + end: each for end, each in zip(ENDS, widened(conversion), strict=True)},
        **_among_like_plants(positions, like, rulebook),
        load_sd=np.log(against_benchmark[2] / against_benchmark[1]) / (2 * Z90),
        lab_effect=lab_effect,
        flow_effect=flow_effect,
        score=scores.value,
        score_low=scores.low,
        score_high=scores.high,
        grade=[None if np.isnan(each) else grade_word(each) for each in scores.value],
    )


def _effects(plants: Circumstances, rulebook: Rulebook) -> tuple[Floats, Floats]:
    """How much of an error in the laboratory, and of one in the flow meter, is left against the benchmark.

    A load that is measured too high lowers kWh/PE/y. But it also makes the plant seem larger or its sewage stronger,
    and so its benchmark stricter.
    """

    def effect(changed: Circumstances) -> Floats:
        before, after = (ranked_marks(rulebook.benchmarks, each).good for each in (plants, changed))
        return np.asarray(1 + np.nan_to_num(np.log(after / before) / np.log(_NUDGE)))

    stronger = replace(plants, pe=plants.pe * _NUDGE)
    return effect(stronger), effect(replace(stronger, flow_m3_d=plants.flow_m3_d * _NUDGE))


def _among_like_plants(positions: list[Floats], plants: Circumstances, rulebook: Rulebook) -> dict[str, np.ndarray]:
    percentiles, outside = np.full(np.shape(positions), np.nan), np.full(len(positions[0]), None)
    for treatment in get_args(Treatment):
        in_force, rows = marks_in_force(rulebook.benchmarks, treatment), np.asarray(plants.treatment == treatment)
        if in_force and rows.any():
            percentiles = np.where(rows, percentile(in_force[-1], np.array(positions)), percentiles)
            for matter, is_outside in outside_fit(in_force[0], plants).items():
                outside[rows & is_outside] = [f"{each or ''} {matter}".strip() for each in outside[rows & is_outside]]
    return {f"percentile{end}": each for end, each in zip(ENDS, percentiles, strict=True)} | {"outside_fit": outside}


def total_sd(plants: pd.DataFrame, tolerance: Tolerance) -> Floats:
    """The standard deviation of each plant's log kWh/PE/y against its benchmark, by its range and the tolerances."""
    load_sd, lab_effect, flow_effect = plants[["load_sd", "lab_effect", "flow_effect"]].to_numpy(float).T
    lasting = (tolerance.lab * lab_effect) ** 2 + (tolerance.flow * flow_effect) ** 2 + tolerance.energy**2
    return np.asarray(np.sqrt(load_sd**2 + lasting))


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
    low, high = _rank_range(ranked, tolerance, np.random.default_rng(seed))
    ranks = {"rank": rank, "rank_low": np.minimum(low, rank), "rank_high": np.maximum(high, rank)}
    table = pd.concat([ranked.assign(**ranks), unranked], ignore_index=True)
    return table.drop(columns="ratio").astype(dict.fromkeys(ranks, "Int64"))


def _rank_range(plants: pd.DataFrame, tolerance: Tolerance, random: np.random.Generator) -> tuple[Floats, Floats]:
    use, sd, benchmark = plants[RANKED_KPI].to_numpy(float), total_sd(plants, tolerance), _benchmark(plants)
    drawn = np.empty((_DRAWS, len(plants)), np.int32)
    for start in range(0, _DRAWS, _AT_ONCE):
        noise = random.standard_normal((_AT_ONCE, len(plants))) * sd
        order = benchmark.position(use * np.exp(noise)).argsort(axis=1)
        np.put_along_axis(drawn[start : start + _AT_ONCE], order, np.arange(1, len(plants) + 1), axis=1)
    within_rank, ends = random.uniform(-0.5, 0.5, _DRAWS), np.empty((2, len(plants)))
    for start in range(0, len(plants), _AT_ONCE):
        some = slice(start, start + _AT_ONCE)
        ends[:, some] = np.quantile(drawn[:, some].T + within_rank, [0.05, 0.95], axis=1)
    return np.ceil(ends[0]), np.floor(ends[1])
