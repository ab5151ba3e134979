"""What comparable plants achieve."""

import numpy as np
import pandas as pd

from sk_dss.config.rules import Benchmark
from sk_dss.findings import Finding, Value
from sk_dss.kpi import GRAMS_PER_PE, RANKED_KPI
from sk_dss.metrics import Floats

MIN_PEERS = 20  # product default: quartiles of fewer plants say more about chance than about practice
_MIN_FOR_MISFIT = 8
_WEAK_COD_MG_L = 350  # product default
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


def _strength_mg_l(plants: pd.DataFrame) -> pd.Series:
    return plants["pe"] * GRAMS_PER_PE["cod"] / plants["flow_m3_d"]


def _quartiles(features: Floats, kpi: pd.Series) -> tuple[Floats, Floats]:
    """Each plant's lower and upper quartile: a ridge regression of the log KPI, shifted by its residuals' quartiles."""
    logs = np.log(kpi.to_numpy(float))
    centred = features - features.mean(axis=0)
    trimmed = np.clip(logs, *np.quantile(logs, [0.02, 0.98]))
    slopes = np.linalg.solve(centred.T @ centred + np.eye(centred.shape[1]), centred.T @ (trimmed - trimmed.mean()))
    lower, upper = np.quantile(logs - centred @ slopes, [0.25, 0.75])
    return np.exp(centred @ slopes + lower), np.exp(centred @ slopes + upper)


def best_quarter(peers: pd.DataFrame) -> Floats:
    """The kWh/PE/y that a quarter of the plants of each plant's size, sewage strength and treatment level reach."""
    levels = pd.get_dummies(peers["treatment"], dtype=float).to_numpy()
    logs = np.log(np.column_stack([peers["long_run_pe"], _strength_mg_l(peers)]).astype(float))
    return _quartiles(np.hstack([logs, levels]), peers[RANKED_KPI])[0]


def fleet_benchmark(plants: pd.DataFrame) -> Benchmark | None:
    """A benchmark from the ranked plants' own quartiles of kWh/PE/y, as a power of size.

    Parameters
    ----------
    plants : pandas.DataFrame
        A row for each plant, with ``energy_kwh_per_pe_year``, ``long_run_pe`` and ``reason``.

    Returns
    -------
    Benchmark or None
        Good and poor in kWh/PE/y at nine sizes; None with under 20 ranked plants, or if all are alike.

    Notes
    -----
    The method is a product default.
    """
    peers = plants[plants["reason"].isna()].sort_values("long_run_pe")
    if len(peers) < MIN_PEERS:
        return None
    sizes = peers["long_run_pe"].to_numpy(float)
    good, poor = _quartiles(np.log(sizes)[:, None], peers[RANKED_KPI])
    if poor[0] < 1.01 * good[0]:
        return None
    knots = np.geomspace(sizes[0], sizes[-1] * 1.0001, 9)
    good_at, poor_at = (
        tuple(np.exp(np.interp(np.log(knots), np.log(sizes), np.log(end))).round(3)) for end in (good, poor)
    )
    source = f"The best and the worst quarter of {len(peers)} plants of this fleet, by size."
    return Benchmark(kpi=RANKED_KPI, set="fleet", pe=tuple(knots.round(3)), good=good_at, poor=poor_at, source=source)


def benchmark_misfit(plants: pd.DataFrame) -> list[Finding]:
    """A finding if over half of the ranked plants are worse than "poor", or three quarters better than "good".

    Parameters
    ----------
    plants : pandas.DataFrame
        A row for each plant, with ``energy_kwh_per_pe_year``, ``benchmark_good`` and ``benchmark_poor`` in kWh/PE/y,
        and with ``pe``, ``flow_m3_d`` and ``reason``.

    Returns
    -------
    list of Finding
        One finding or none; always none with under eight ranked plants. Where the plants are worse and their median COD
        is under 350 mg/L, it gives that COD as a likely cause.

    Notes
    -----
    The figures are product defaults.
    """
    peers = plants[plants["reason"].isna()]
    worse = int((peers[RANKED_KPI] > peers["benchmark_poor"]).sum())
    better = int((peers[RANKED_KPI] < peers["benchmark_good"]).sum())
    if len(peers) < _MIN_FOR_MISFIT or (worse <= len(peers) / 2 and better <= len(peers) * 3 / 4):
        return []
    strength = float(_strength_mg_l(peers).median())
    values: dict[str, Value] = {
        "count": max(better, worse),
        "plants": len(peers),
        "are_better": better > worse,
        "weak_cod_mg_l": strength if better <= worse and strength < _WEAK_COD_MG_L else None,
    }
    return [Finding("benchmark_misfit", values)]
