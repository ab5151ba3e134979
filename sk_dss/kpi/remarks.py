"""Why a KPI or a grade is missing."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sk_dss.config.plant import Plant
from sk_dss.findings import Finding, Value
from sk_dss.kpi.indicators import central, computable, implausible
from sk_dss.kpi.pumps import TREND_DAYS
from sk_dss.kpi.scheme import Indicator, Scheme, variables_behind
from sk_dss.records import Columns


def not_graded(days: Columns) -> np.ndarray:
    """Why each day without a score has none.

    Parameters
    ----------
    days : dict of numpy.ndarray
        From ``with_grades``, with the column ``suspect``.

    Returns
    -------
    numpy.ndarray of object
        None for a day with a score. Otherwise the first code that holds, of "day_suspect", "no_flow", "no_energy",
        "no_load" and "day_implausible".
    """

    def lacks(name: str) -> np.ndarray:
        return np.isnan(days.get(name, np.full(len(days["suspect"]), np.nan)))

    reasons = {  # the first that holds is given
        None: ~lacks("score"),
        "day_suspect": pd.notna(days["suspect"]) & (lacks("energy_kwh") | lacks("pe")),
        "no_flow": lacks("flow_m3"),
        "no_energy": lacks("energy_kwh"),
        "no_load": lacks("pe"),
    }
    return np.select(list(reasons.values()), [np.array(code, object) for code in reasons], "day_implausible")


def withheld_findings(days: Columns, scheme: Scheme) -> Iterator[Finding]:
    """One finding for each KPI that was implausible on some of the days, naming the input most out of line.

    Parameters
    ----------
    days : dict of numpy.ndarray
        From ``with_loads``, with the column ``date``.
    scheme : Scheme
        How the plant is assessed.

    Yields
    ------
    Finding
        A warning ``kpi_withheld``, with the median of those days in the KPI's unit. If most days are implausible, it
        names all the inputs.
    """
    for name, indicator in computable(days, scheme):
        values = central(indicator, days, scheme)
        wrong = implausible(indicator, values)
        if wrong.any():
            first, last = (day.item() for day in days["date"][wrong][[0, -1]])
            behind = variables_behind(indicator.inputs.values(), scheme.pollutants)
            out_of_line = _out_of_line(indicator, days, wrong, ~wrong & ~np.isnan(values))
            quoted: dict[str, Value] = {
                "label": indicator.label,
                "unit": indicator.unit,
                "days": int(wrong.sum()),
                "value": float(np.median(values[wrong])),
                "plausible": list(indicator.plausible or ()),
                "guessed": [variable for variable in behind if variable in scheme.guessed],
                "inputs": variables_behind(out_of_line, scheme.pollutants),
            }
            yield Finding("kpi_withheld", quoted, "warning", name, first, last)


def _out_of_line(indicator: Indicator, days: Columns, wrong: np.ndarray, right: np.ndarray) -> list[str]:
    columns = list(indicator.inputs.values())
    if right.sum() < wrong.sum():
        return columns

    def departure(column: str) -> float:
        then, usual = (np.median(np.abs(days[column][rows])) + 1e-12 for rows in (wrong, right))
        return float(abs(np.log(then / usual)))

    return [max((column for column in columns if column in days), key=departure)]


def pump_findings(days: Columns, plant: Plant) -> Iterator[Finding]:
    """Pumps that cannot be judged, and why.

    Parameters
    ----------
    days : dict of numpy.ndarray
        The plant's days, with the ``pump_inputs`` of each pump as ``pump_<id>_<input>``.
    plant : Plant
        Defines the pumps.

    Yields
    ------
    Finding
        For a pump that lacks a meter, never runs, has too short a record, or is metered but not defined.
    """
    young = []
    for pump in plant.pumps:
        lacking = [name for name in (f"pump_{pump}_kwh", f"pump_{pump}_m3") if name not in days]
        if lacking or f"pump_{pump}_lift_m3_m" not in days:
            yield Finding("pump_unmetered", {"pump": pump, "lacking": lacking or ["level_m"]})
        elif np.isnan(days[f"pump_{pump}_lift_m3_m"]).all():
            yield Finding("pump_idle", {"pump": pump}, "info")
        elif np.isnan(days[f"pump_{pump}_ageing_pct_year"]).all():
            young.append(pump)
    if young:
        yield Finding("pump_history_short", {"pumps": young, "trend_days": TREND_DAYS}, "info")
    for name in days:
        if name.startswith("pump_") and name.endswith("_kwh"):
            pump = name.removeprefix("pump_").removesuffix("_kwh")
            if pump not in plant.pumps:
                yield Finding("pump_undefined", {"pump": pump}, "info")
