"""Doubt from meters that disagree. It lasts, so it does not average out over a period."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from sk_dss.kpi.indicators import flow_cancels
from sk_dss.kpi.inputs import grows_with_flow
from sk_dss.kpi.scheme import Indicator, Scheme
from sk_dss.metrics import Floats
from sk_dss.records import Columns

METERS = ("flow_m3", "energy_kwh")


def doubted_meters(days: Columns) -> dict[str, Floats]:
    """For each meter in doubt, the low and the high end of each day's range over its reading, shaped (2, days).

    The factor is 1 where an end is absent or missing, where the reading is missing or zero, and on filled flow.
    """
    doubted = {}
    for meter in METERS:
        if meter in days and (f"{meter}_low" in days or f"{meter}_high" in days):
            reading = days[meter]
            ends = np.array([days.get(meter + end, reading) for end in ("_low", "_high")])
            differs = (reading > 0) & ~np.isnan(ends) & (ends != reading)
            if meter == "flow_m3":
                differs &= days["flow_origin"] != "filled"
            if differs.any():
                doubted[meter] = np.divide(ends, reading, out=np.ones_like(ends), where=differs)
    return doubted


def other_readings(
    indicator: Indicator, columns: list[str], days: Columns, doubted: dict[str, Floats], scheme: Scheme
) -> Iterator[list[Floats]]:
    """An indicator's daily input ``columns`` for each way to take the doubted meters at their low or high ends.

    Every load and PE moves with the flow. An indicator in which the flow cancels, such as removal, takes no doubt
    from it.
    """
    meter_of = {column: "flow_m3" if grows_with_flow(column) else column for column in columns}
    meters = [meter for meter in doubted if meter in meter_of.values()]
    if "flow_m3" in meters and flow_cancels(indicator, days, scheme):
        meters.remove("flow_m3")
    if not meters:
        return
    for corner in product(*(doubted[meter] for meter in meters)):
        factors = dict(zip(meters, corner, strict=True))
        yield [days[column] * factors.get(meter_of[column], 1.0) for column in columns]
