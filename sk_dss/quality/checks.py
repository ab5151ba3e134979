"""Checks that flag values and keep them. The thresholds are product defaults."""

from collections.abc import Mapping
from datetime import date, timedelta

import numpy as np

from sk_dss.findings import Finding
from sk_dss.flagged_days import ends, findings_on
from sk_dss.glossary import BELOW_LIMIT, SUPPLIES, Variable
from sk_dss.metrics import Floats, significant
from sk_dss.quality.suspects import STUCK_DAYS
from sk_dss.screening import median, outliers, runs, steps

OUTLIER_VALUES = 20
OUTLIER_DAYS = 1096
STEP_RATIO = 1.8
STEP_VALUES = 45
BALANCE_DAYS = 14
BALANCE_RATIO = 1.25
KWH_PER_M3 = (0.01, 30.0)
"""No plant's usual electricity per volume lies outside this range."""

_MAIN_METERS = ("flow_m3", "flow_out_m3", "energy_kwh")


def stuck(values: Floats, variable: Variable, first: date) -> list[Finding]:
    """A meter that gives the same value, other than 0, for a week or more, unless that is a month's mean."""
    if variable.name in SUPPLIES or (variable.daily != "total" and variable.name != "water_temp_c"):
        return []
    if not (same := (values[1:] == values[:-1]) & (values[1:] != 0)).any():
        return []
    starts, stops = runs(same)
    long = stops - starts >= (STUCK_DAYS if variable.daily == "total" else 3 * STUCK_DAYS) - 1
    flagged = np.zeros(len(values), bool)
    for start, stop in zip(starts[long], stops[long], strict=True):
        is_monthly_mean = (first + timedelta(int(start))).day == (first + timedelta(int(stop) + 1)).day == 1
        flagged[start : stop + 1] = not is_monthly_mean
    return findings_on(flagged, first, "stuck_meter", variable.name, lambda rows: {"found": ends(values[rows])})


def unusual(values: Floats, variable: Variable, first: date) -> list[Finding]:
    """Outliers in the main meters' and the influent's last three years. These are skewed, so logarithms are judged."""
    if variable.name not in _MAIN_METERS and not variable.name.endswith("_in_mg_l"):
        return []
    first += timedelta(max(len(values) - OUTLIER_DAYS, 0))
    values = values[-OUTLIER_DAYS:]
    is_positive = values > 0
    known = values[is_positive]
    if len(known) < OUTLIER_VALUES:
        return []
    flagged = np.zeros(len(values), bool)
    flagged[is_positive] = outliers(np.log(known))
    usual = significant(median(known), 2)  # with more digits, each new day would change every one of these findings
    return findings_on(
        flagged,
        first,
        "outlier",
        variable.name,
        lambda rows: {"found": ends(values[rows]), "median": usual},
        "info",
    )


def stepped(values: Floats, variable: Variable, first: date) -> list[Finding]:
    """A lasting step, such as a changed unit or meter gives. Rare lab results need a larger one, over fewer values."""
    if variable.name not in _MAIN_METERS and not variable.name.endswith("_in_mg_l"):
        return []
    rows = np.flatnonzero(values > 0)
    # A large step is reported after a week; a small one only once it has outlasted a spell of weather.
    found = dict(steps(values[rows], 7, 8.0))
    if variable.name in _MAIN_METERS:
        slow = steps(values[rows], STEP_VALUES, STEP_RATIO)
        found |= {at: ratio for at, ratio in slow if all(abs(at - other) > STEP_VALUES for other in found)}
    findings = []
    for at, ratio in sorted(found.items())[-3:]:
        day = first + timedelta(int(rows[at]))
        from_usual = np.log(median(values[rows[:at]]) / median(values[rows[at : at + 7]]))
        came_back = bool(abs(from_usual) < abs(np.log(ratio)) / 4)
        findings.append(
            Finding("step_change", {"ratio": ratio, "came_back": came_back}, "warning", variable.name, day, day)
        )
    return findings


def bod_above_cod(columns: Mapping[str, Floats], first: date) -> list[Finding]:
    """BOD is part of COD, so one of the two is wrong where it is higher."""

    def on_side(side: str) -> list[Finding]:
        name = f"bod_{side}_mg_l"
        bod, cod = columns.get(name), columns.get(f"cod_{side}_mg_l")
        if bod is None or cod is None:
            return []
        above = (bod > cod) & (columns.get(name + BELOW_LIMIT, 0) != 1)
        return findings_on(
            above, first, "bod_above_cod", name, lambda rows: {"bod": ends(bod[rows]), "cod": ends(cod[rows])}
        )

    return on_side("in") + on_side("out")


def flow_imbalance(columns: Mapping[str, Floats], first: date) -> list[Finding]:
    """Inflow and outflow that differ by over a quarter, in the same direction, on 12 of 14 days that have both."""
    if "flow_m3" not in columns or "flow_out_m3" not in columns:
        return []
    inflow, outflow = columns["flow_m3"], columns["flow_out_m3"]
    both = np.flatnonzero((inflow > 0) & (outflow > 0))
    if len(both) < BALANCE_DAYS:
        return []
    ratio, window = inflow[both] / outflow[both], np.ones(BALANCE_DAYS)
    flagged = np.zeros(len(inflow), bool)
    for apart in (ratio > BALANCE_RATIO, ratio < 1 / BALANCE_RATIO):
        lasting = np.convolve(apart, window, "valid") >= BALANCE_DAYS - 2
        flagged[both] |= apart & (np.convolve(lasting, window) > 0)
    return findings_on(
        flagged,
        first,
        "flow_imbalance",
        "flow_m3",
        lambda rows: {"ratio": float(inflow[rows].sum() / outflow[rows].sum())},
    )


def implausible_intensity(columns: Mapping[str, Floats]) -> float | None:
    """The median kWh per m3, if no plant could have it."""
    if "flow_m3" not in columns or "energy_kwh" not in columns:
        return None
    both = (columns["flow_m3"] > 0) & (columns["energy_kwh"] > 0)
    if not both.any():
        return None
    intensity = median(columns["energy_kwh"][both] / columns["flow_m3"][both])
    return None if KWH_PER_M3[0] <= intensity <= KWH_PER_M3[1] else intensity
