"""What each plant would save at its target."""

import numpy as np
import pandas as pd

from sk_dss.config.settings import Tolerance
from sk_dss.kpi import RANKED_KPI
from sk_dss.metrics import Z90
from sk_dss.ranking.ranks import total_sd


def with_savings(plants: pd.DataFrame, tolerance: Tolerance) -> pd.DataFrame:
    """What each ranked plant would save in a year at its target.

    The saving is the energy used, less the benchmark's "good" times the PE, and never below zero. Its range is that of
    the plant's kWh/PE/y against the benchmark.

    Parameters
    ----------
    plants : pandas.DataFrame
        From ``with_scores``, with ``tariff_per_kwh`` and ``grid_kg_co2_per_kwh``.
    tolerance : Tolerance
        The lasting errors of meters and laboratory, as shares.

    Returns
    -------
    pandas.DataFrame
        A copy with ``saving_kwh_per_year``, ``saving_money_per_year`` and ``saving_kg_co2_per_year``, each with its 90
        % range. Money is NaN without a tariff, and CO2 without a grid factor. ``target_kwh_per_pe_year`` is the target,
        and ``target_basis`` the code of what it stands for.
    """
    peers = plants[plants["reason"].isna()]
    target = peers["benchmark_good"].to_numpy(float)
    basis = np.where(peers["percentile"].isna(), "target_benchmark", "target_best_quarter")
    savings = pd.DataFrame({"target_kwh_per_pe_year": target, "target_basis": basis}, index=peers.index)
    spread = np.exp(Z90 * total_sd(peers, tolerance))
    for end, pe_factor in (("", 1.0), ("_low", spread), ("_high", 1 / spread)):
        kwh = ((peers[RANKED_KPI] - target * pe_factor) * peers["pe"]).clip(lower=0)
        savings[f"saving_kwh_per_year{end}"] = kwh
        savings[f"saving_money_per_year{end}"] = kwh * peers["tariff_per_kwh"].astype(float)
        savings[f"saving_kg_co2_per_year{end}"] = kwh * peers["grid_kg_co2_per_kwh"].astype(float)
    return plants.join(savings)
