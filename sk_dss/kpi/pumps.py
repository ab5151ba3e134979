"""A pump's lift and condition, day by day."""

import numpy as np
import pandas as pd

from sk_dss.config.plant import Pump
from sk_dss.metrics import Floats
from sk_dss.records import Columns

WH_PER_M3_M = 2.725  # what a perfect pump needs
TREND_DAYS = 90
FAULT_DAYS = 15
AGEING_DAYS = 180  # product default


def pump_lift(pump: Pump, kwh: Floats, m3: Floats, level_m: Floats | None) -> Floats:
    """The volume that a pump lifted times its head, in m3 m; NaN on idle days, and where the head is unknown."""
    if pump.discharge_level_m is None:
        head: Floats | float | None = pump.head_m
    else:
        head = pump.discharge_level_m - (np.nan if level_m is None else level_m)
    return np.where((m3 > 0) & (kwh > 0), m3 * np.asarray(head), np.nan)


def pump_inputs(pump: Pump, kwh: Floats, m3: Floats, level_m: Floats | None) -> Columns:
    """A pump's lift and condition, day by day.

    The trend is the median efficiency of the previous 90 days, and ageing is the trend's slope over the last 180. The
    fault flag is 1 from the 15th running day in a row below the trend. Idle days and impossible efficiencies are passed
    over. A trend needs 30 running days, and ageing needs 90 days of trend.

    Parameters
    ----------
    pump : Pump
        Gives the head, or else the discharge level, in m.
    kwh, m3 : numpy.ndarray
        The pump's energy and the volume that it pumped, on every calendar day.
    level_m : numpy.ndarray or None
        The level that it pumps from, in m. It is needed only with a discharge level.

    Returns
    -------
    dict of numpy.ndarray
        ``lift_m3_m`` (volume x head), ``trend_pct``, ``ageing_pct_year`` (percentage points a year) and ``fault`` (0 or
        1), each NaN where it cannot be told. It is empty if the head is unknown.

    Notes
    -----
    The 180 days are a product default.

    References
    ----------
    The condition indicators are those of the review in Mathematics 11(1) 173, 2023.
    """
    if pump.head_m is None and level_m is None:
        return {}
    lift = pump_lift(pump, kwh, m3, level_m)
    efficiency = pd.Series(WH_PER_M3_M / 10 * lift / np.where(kwh > 0, kwh, np.nan))
    efficiency = efficiency.where(efficiency.between(0, 100))
    trend = efficiency.rolling(TREND_DAYS, min_periods=30).median().shift()
    years = pd.Series(np.arange(len(trend)) / 365).where(trend.notna())
    recent = years.rolling(AGEING_DAYS, min_periods=TREND_DAYS)
    below = (efficiency - trend).dropna() < 0
    fault = below.rolling(FAULT_DAYS, min_periods=1).sum().eq(FAULT_DAYS).astype(float).reindex(trend.index)
    return {
        "lift_m3_m": lift,
        "trend_pct": trend.to_numpy(),
        "ageing_pct_year": (recent.cov(trend) / recent.var()).to_numpy().round(6),
        "fault": fault.to_numpy(),
    }
