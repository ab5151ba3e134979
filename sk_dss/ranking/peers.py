"""What comparable plants achieve."""

import numpy as np
import pandas as pd

from sk_dss.config.rules import Benchmark
from sk_dss.findings import Finding
from sk_dss.kpi import RANKED_KPI

MIN_PEERS = 20  # product default: quartiles of fewer plants say more about chance than about practice
_MIN_FOR_MISFIT = 8
_PERCENTS = (1, 5, 10, 25, 50, 75, 90, 95, 99)
FLEET_SOURCE = "The best and the worst quarter of this fleet's plants, after the same allowances."
POOLED_SOURCE = "The best and the worst quarter of this fleet's plants and its peers, after the same allowances."
SIZE_CLASSES = {
    "under 2,000 PE": 2e3,
    "2,000 to 10,000 PE": 1e4,
    "10,000 to 100,000 PE": 1e5,
    "over 100,000 PE": np.inf,
}


def size_class(pe: pd.Series) -> pd.Series:
    """The size class of each plant.

    Parameters
    ----------
    pe : pandas.Series
        Sizes in PE.

    Returns
    -------
    pandas.Series
        A key of ``SIZE_CLASSES``, or NaN for an unknown size. A size on a boundary is in the larger class.

    References
    ----------
    Vaccari, Foladori and Vitali 2018.
    """
    return pd.cut(pe.astype(float), [0, *SIZE_CLASSES.values()], labels=list(SIZE_CLASSES), right=False).astype(object)


def fleet_benchmark(plants: pd.DataFrame, others: pd.DataFrame | None = None) -> Benchmark | None:
    """A benchmark from the ranked plants' own quartiles, which makes the same allowances as the one that they have.

    Each plant's kWh/PE/y is divided by its "good", and the quartiles of those ratios are the new marks.

    Parameters
    ----------
    plants : pandas.DataFrame
        A row for each plant, with ``energy_kwh_per_pe_year``, ``benchmark_good`` and ``reason``.
    others : pandas.DataFrame, optional
        The same of other utilities' plants, which count like the fleet's own.

    Returns
    -------
    Benchmark or None
        Good and poor as multiples of the former "good"; None with under 20 ranked plants, or if all are alike.

    Notes
    -----
    The method is a product default.
    """
    ranked = [each[each["reason"].isna()] for each in (plants, others) if each is not None]
    ratios = np.concatenate([(each[RANKED_KPI] / each["benchmark_good"]).to_numpy(float) for each in ranked])
    if len(ratios) < MIN_PEERS:
        return None
    good, poor = np.percentile(ratios, [25, 75])
    if poor < 1.01 * good:
        return None
    positions = (np.percentile(ratios, _PERCENTS) - good) / (poor - good)
    return Benchmark(
        kpi=RANKED_KPI,
        set="fleet",
        good=f"{good:.5f} * plant_good",
        poor=f"{poor:.5f} * plant_good",
        percentiles=tuple(zip(_PERCENTS, positions.round(4).tolist(), strict=True)),
        source=FLEET_SOURCE if others is None else POOLED_SOURCE,
    )


def benchmark_misfit(plants: pd.DataFrame) -> list[Finding]:
    """A finding if over half of the ranked plants are worse than "poor", or three quarters better than "good".

    Parameters
    ----------
    plants : pandas.DataFrame
        A row for each plant, with ``energy_kwh_per_pe_year``, ``benchmark_good`` and ``benchmark_poor`` in kWh/PE/y,
        and with ``reason``.

    Returns
    -------
    list of Finding
        One finding or none; always none with under eight ranked plants.

    Notes
    -----
    The figures are product defaults.
    """
    peers = plants[plants["reason"].isna()]
    worse = int((peers[RANKED_KPI] > peers["benchmark_poor"]).sum())
    better = int((peers[RANKED_KPI] < peers["benchmark_good"]).sum())
    if len(peers) < _MIN_FOR_MISFIT or (worse <= len(peers) / 2 and better <= len(peers) * 3 / 4):
        return []
    values = {"count": max(better, worse), "plants": len(peers), "are_better": better > worse}
    return [Finding("benchmark_misfit", values)]
