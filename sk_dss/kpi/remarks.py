"""Why a KPI or a grade is missing, in words."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sk_dss.config.plant import Plant
from sk_dss.findings import Finding
from sk_dss.kpi.indicators import central, computable, implausible
from sk_dss.kpi.pumps import AGEING_DAYS
from sk_dss.kpi.rulebook import RANKED_KPI
from sk_dss.kpi.scheme import Indicator, Scheme, variables_behind
from sk_dss.records import Columns


def not_graded(days: Columns) -> np.ndarray:
    """For each row without a score, the reason; None for the others."""

    def lacks(name: str) -> np.ndarray:
        return np.isnan(days.get(name, np.full(len(days["flow_m3"]), np.nan)))

    reasons = {
        None: ~lacks("score"),
        "a value is suspect": pd.notna(days["suspect"]) & (lacks("energy_kwh") | lacks("pe")),
        "no flow": lacks("flow_m3"),
        "no energy data": lacks("energy_kwh"),
        "no influent COD or BOD": lacks("pe"),
    }
    words = np.array([*reasons, f"{RANKED_KPI} is implausible"], dtype=object)
    return words.take(np.select(list(reasons.values()), range(len(reasons)), len(reasons)))


def _outside_limits(indicator: Indicator, value: float) -> str:
    """An implausible value beside its limits."""
    lowest, highest = indicator.plausible or (-np.inf, np.inf)
    return f"{value:.3g} {indicator.unit}, outside the plausible {lowest:g} to {highest:g}"


def withheld_findings(days: Columns, scheme: Scheme) -> Iterator[Finding]:
    """One finding for each KPI that was implausible on some of the days, naming the input most out of line."""
    for name, indicator in computable(days, scheme):
        values = central(indicator, days, scheme)
        wrong = implausible(indicator, values)
        if wrong.any():
            first, last = (day.item() for day in days["date"][wrong][[0, -1]])
            when = f"on {first}" if first == last else f"on {wrong.sum()} days from {first} to {last}"
            behind = variables_behind(indicator.inputs.values(), scheme.pollutants)
            culprits = variables_behind(
                _out_of_line(indicator, days, wrong, ~wrong & ~np.isnan(values)), scheme.pollutants
            )
            units = [f"the unit of {variable}" for variable in behind if variable in scheme.guessed]
            suspects = " and ".join(units or culprits)
            beyond = _outside_limits(indicator, np.median(values[wrong]))
            message = f"{indicator.label} is withheld {when}: {beyond}."
            yield Finding("kpi_withheld", f"{message} Check {suspects}.", "warning", name, first, last)


def _out_of_line(indicator: Indicator, days: Columns, wrong: np.ndarray, right: np.ndarray) -> list[str]:
    columns = list(indicator.inputs.values())
    if right.sum() < wrong.sum():
        return columns

    def departure(column: str) -> float:
        then, usual = (np.median(np.abs(days[column][rows])) + 1e-12 for rows in (wrong, right))
        return float(abs(np.log(then / usual)))

    return [max((column for column in columns if column in days), key=departure)]


def pump_findings(days: Columns, plant: Plant) -> Iterator[Finding]:
    """Pumps that cannot be judged, and why."""
    young = []
    for pump in plant.pumps:
        lacking = [name for name in (f"pump_{pump}_kwh", f"pump_{pump}_m3") if name not in days]
        if lacking or f"pump_{pump}_lift_m3_m" not in days:
            yield Finding(
                "pump_unmetered", f"Pump {pump} is not graded: it lacks {' and '.join(lacking) or 'level_m'}."
            )
        elif np.isnan(days[f"pump_{pump}_lift_m3_m"]).all():
            yield Finding("pump_idle", f"Pump {pump} has been idle lately, so it has no efficiency.", "info")
        elif np.isnan(days[f"pump_{pump}_ageing_pct_year"]).all():
            young.append(pump)
    if young:
        needs = f"a trend needs 30 running days, and ageing {AGEING_DAYS // 2} days of trend"
        yield Finding("pump_history_short", f"Too little history for pump {', '.join(young)}: {needs}.", "info")
    metered = [name[5:-4] for name in days if name.startswith("pump_") and name.endswith("_kwh")]
    for pump in (each for each in metered if each not in plant.pumps):
        yield Finding("pump_undefined", f"Pump {pump} is not graded: give its head_m under [pumps.{pump}].", "info")
