"""From a plant's measurements to its graded days and months."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import pandas as pd

from sk_dss import estimation, kpi
from sk_dss.chain.measuring import Measurements
from sk_dss.chain.models import ModelChoice
from sk_dss.config.plant import Plant
from sk_dss.estimation.model import estimated_columns
from sk_dss.imputation import fill_short_gaps
from sk_dss.records import Bill, Columns, month_ends

LONGEST_FILLED_GAP = 3  # days; product default
FILLED = ("flow_m3", "nh4_in_mg_l", "water_temp_c", "air_temp_c", "ph_in", "conductivity_in_us_cm")
"""Flow and the estimator's predictors. Energy and effluent values are never filled."""


def graded_days(measured: Measurements, plant: Plant, choice: ModelChoice, scheme: kpi.Scheme, start: int) -> Columns:
    """The days from row ``start`` on: their inputs, estimates, KPIs and grades, and where each value comes from."""
    filled = {n: fill_short_gaps(measured.values[n], LONGEST_FILLED_GAP) for n in FILLED if n in measured.values}
    known = _from_row(measured.values, start)
    days = {"date": measured.dates[start:]} | known | _from_row(filled, start)
    was_filled = {name: np.isnan(known[name]) & ~np.isnan(days[name]) for name in filled}
    days |= _flow_range(days, was_filled["flow_m3"], scheme.basis)
    if choice.model is not None:
        history = measured.history(flow_m3=filled["flow_m3"])
        days |= estimated_columns(choice.model, history, history.start + start)
    days |= _from_row(_pump_inputs(measured, plant), start)

    days = kpi.with_loads(days, plant, scheme.basis)
    days = kpi.with_grades(kpi.row_kpis(days, scheme), scheme)

    days |= _origins(days, known, was_filled)
    days["suspect"] = _suspect_names(measured, days["date"])
    days["not_graded"] = kpi.not_graded(days)
    if measured.energy_basis is not None:
        days["energy_basis"] = measured.energy_basis[start:]
        days |= {end: days.get(end, days["energy_kwh"]) for end in ("energy_kwh_low", "energy_kwh_high")}
    if choice.model is not None:
        estimated = (days["cod_in_origin"] == "estimated") | (days["bod_in_origin"] == "estimated")
        days["model"] = _marked(estimated, choice.state.version)
        days["model_status"] = _marked(estimated, choice.status())
    return _without_working_columns(days, measured.bills, scheme)


def graded_months(days: Columns, bills: Sequence[Bill], choice: ModelChoice, scheme: kpi.Scheme) -> Columns:
    """The KPIs and grades of the calendar months that ``days`` touch."""
    months = np.unique(days["date"].astype("datetime64[M]"))
    starts, ends = months.astype("datetime64[D]"), month_ends(months)
    graded = kpi.with_grades(kpi.period_kpis(days, bills, starts, ends, scheme), scheme)
    del graded["first_day"], graded["last_day"]
    status = np.full(len(months), choice.status(), dtype=object)
    return {"month": months.astype(str), "model_status": status} | graded


def without_praise(days: Columns, months: Columns, treats_too_little: Sequence[bool]) -> tuple[Columns, Columns]:
    """Without the score of each month in which the plant treated too little, since less treatment takes less energy."""
    if not any(treats_too_little):
        return days, months
    failing = np.array(treats_too_little)
    on_days = np.isin(days["date"].astype("datetime64[M]"), months["month"][failing].astype("datetime64[M]"))
    scores = [f"score{end}" for end in kpi.ENDS]
    days, months = (
        table | {name: np.where(rows, np.nan, table[name]) for name in scores if name in table}
        for table, rows in ((days, on_days), (months, failing))
    )
    had_score = on_days & pd.isna(days["not_graded"])
    return days | {"not_graded": np.where(had_score, "treats_too_little", days["not_graded"])}, months


def graded_bills(days: Columns, bills: Sequence[Bill], wanted: Sequence[Bill], scheme: kpi.Scheme) -> Columns:
    """The KPIs and scores of the periods of the ``wanted`` ones among a plant's bills."""
    starts, ends = np.array([(bill.start, bill.end) for bill in wanted], dtype="datetime64[D]").T
    graded = kpi.with_grades(kpi.period_kpis(days, bills, starts, ends, scheme), scheme)
    rules = [(key, rule.name) for key, block in scheme.blocks.items() for rule in block.written.rules]
    strengths = {kpi.strength_column(key, name) for key, name in rules}
    return {name: column for name, column in graded.items() if name not in strengths}


def between(days: Columns, first: date, last: date = date.max) -> Columns:
    """The days from ``first`` to ``last``, both included."""
    start = np.searchsorted(days["date"], np.datetime64(first))
    stop = np.searchsorted(days["date"], np.datetime64(last), side="right")
    return {name: column[start:stop] for name, column in days.items()}


def _from_row(columns: Columns, start: int) -> Columns:
    return {name: column[start:] for name, column in columns.items()}


def _flow_range(days: Columns, was_filled: np.ndarray, basis: kpi.Basis) -> Columns:
    """A filled flow has the error of filling. A measured one keeps the range that two meters give it, if any."""
    flow, factor = days["flow_m3"], np.exp(basis.filled_flow_error)
    return {
        "flow_m3_low": np.where(was_filled, flow / factor, days.get("flow_m3_low", flow)),
        "flow_m3_high": np.where(was_filled, flow * factor, days.get("flow_m3_high", flow)),
    }


def _pump_inputs(measured: Measurements, plant: Plant) -> Columns:
    columns: Columns = {}
    for pump, definition in plant.pumps.items():
        kwh, m3 = measured.values.get(f"pump_{pump}_kwh"), measured.values.get(f"pump_{pump}_m3")
        if kwh is not None and m3 is not None:
            inputs = kpi.pump_inputs(definition, kwh, m3, measured.values.get("level_m"))
            columns |= {f"pump_{pump}_{name}": column for name, column in inputs.items()}
    return columns


def _origins(days: Columns, known: Columns, was_filled: Columns) -> Columns:
    """Where each day's flow, COD and BOD come from, and the names of all its filled values."""
    nothing = np.full(len(days["date"]), np.nan)

    def origin(name: str, if_made_up: str) -> np.ndarray:
        is_measured, has_value = ~np.isnan(known.get(name, nothing)), ~np.isnan(days.get(name, nothing))
        origins = _marked(has_value, if_made_up, otherwise="missing")
        origins[is_measured] = "measured"
        return origins

    origins = {"flow_origin": origin("flow_m3", "filled")}
    for pollutant in estimation.POLLUTANTS:
        name = f"{pollutant}_in_mg_l"
        origins[f"{pollutant}_in_origin"] = origin(name, "estimated")
        origins |= {name + end: days[name] for end in ("_low", "_high") if name in days and name + end not in days}
    filled = np.full(len(nothing), None)
    for row in np.flatnonzero(np.any(list(was_filled.values()), axis=0)):
        filled[row] = " ".join(name for name, where in was_filled.items() if where[row])
    return origins | {"filled": filled}


def _suspect_names(measured: Measurements, dates: np.ndarray) -> np.ndarray:
    """For each day, the names of the variables that were set aside; None if there is none."""
    names, first = np.full(len(dates), None), dates[0].item()
    for suspect in measured.suspects:
        if suspect.is_bill:
            continue
        for row in ((day - first).days for day in suspect.values if day >= first):
            names[row] = f"{names[row]} {suspect.variable}" if names[row] else suspect.variable
    return names


def _marked(where: np.ndarray, mark: object, otherwise: object = None) -> np.ndarray:
    marks = np.full(len(where), otherwise, object)
    marks[where] = mark
    return marks


def _without_working_columns(days: Columns, bills: Sequence[Bill], scheme: kpi.Scheme) -> Columns:
    """Without the concentrations' deviations, and the derived inputs that none of the plant's KPIs uses."""
    available = {*days, *(bill.variable for bill in bills)}
    used = {name for _, indicator in kpi.computable(available, scheme) for name in indicator.inputs.values()}
    unused = set(kpi.DERIVED) - used
    return {name: column for name, column in days.items() if name not in unused and not name.endswith("_mg_l_sd")}
