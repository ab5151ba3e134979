"""The way from one plant's records to its graded days and months. No I/O, so it runs alike in any process."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from sk_dss import estimation, kpi, quality
from sk_dss.config.estimation import EstimationSettings
from sk_dss.config.plant import Plant
from sk_dss.config.settings import Settings
from sk_dss.estimation.history import History
from sk_dss.estimation.model import estimated_columns
from sk_dss.findings import DataError, Finding
from sk_dss.glossary import BELOW_LIMIT
from sk_dss.imputation import fill_short_gaps
from sk_dss.records import Bill, Columns, Records, as_columns, month_ends

LONGEST_FILLED_GAP = 3  # days; product default
FILLED = ("flow_m3", "nh4_in_mg_l", "water_temp_c", "air_temp_c", "ph_in", "conductivity_in_us_cm")
"""Flow and the estimator's predictors. Energy and effluent values are never filled."""

_RECENT_DAYS = 30
_ORIGINS = np.array(["missing", "estimated", "filled", "measured"], dtype=object)


@dataclass(frozen=True)
class Measurements:
    """A plant's records as the methods take them: consumption derived, and results below a limit at half of it."""

    dates: np.ndarray
    values: Columns
    bills: tuple[Bill, ...]
    energy_basis: str | None

    def frame(self) -> pd.DataFrame:
        """The values as a frame."""
        dates = pd.DatetimeIndex(self.dates.astype("datetime64[s]"), name="date")
        return pd.DataFrame(np.array(list(self.values.values())).T, dates, list(self.values), copy=False)

    def history(self, **replaced: np.ndarray) -> History:
        """The values as the estimator takes them, with any ``replaced`` columns."""
        start = self.dates[0].item().toordinal()
        return History(start, start + len(self.dates), self.values | replaced)

    def last_energy_day(self) -> date | None:
        """The last day whose consumption is known, by meter or by bill."""
        metered = self.dates[~np.isnan(self.values["energy_kwh"])][-1:].tolist() if "energy_kwh" in self.values else []
        return max([*metered, *(bill.end for bill in self.bills if bill.variable == "energy_kwh")], default=None)


def cleaned(
    records: Records, plant: Plant, entries: Sequence[tuple[date, str, float]] = ()
) -> tuple[Records, list[Finding]]:
    """The records after the quality checks. Values that operators entered outrank every source's."""
    days = records.days
    if entries := [entry for entry in entries if pd.Timestamp(entry[0]) in days.index]:
        days = days.copy()
        for day, variable, value in entries:
            days.loc[pd.Timestamp(day), variable] = value
            if variable + BELOW_LIMIT in days:
                days.loc[pd.Timestamp(day), variable + BELOW_LIMIT] = np.nan
    return quality.clean(Records(days, records.bills), plant.exclude)


def measurements(records: Records, plant: Plant) -> Measurements:
    """Cleaned records, ready for the methods."""
    columns = as_columns(records.days)
    values = {
        name: np.where(columns[name + BELOW_LIMIT] == 1, column / 2, column)
        if name + BELOW_LIMIT in columns
        else column
        for name, column in columns.items()
        if not name.endswith(BELOW_LIMIT) and not np.isnan(column).all()
    }
    if "flow_m3" not in values:
        raise DataError("no finished day has an inflow (flow_m3), and nothing can be assessed without it")
    generates = plant.generates_power or any(
        bill.variable == "energy_generated_kwh" or (bill.variable == "energy_exported_kwh" and bill.value > 0)
        for bill in records.bills
    )
    consumed, basis = kpi.consumption(values, generates)
    dates = records.days.index.to_numpy().astype("datetime64[D]")
    return Measurements(
        dates, values | consumed, kpi.billed_consumption(records.bills, dates, values, generates), basis
    )


def estimation_settings(plant: Plant, settings: Settings) -> EstimationSettings:
    """The fleet's settings, with the plant's own choice of estimator."""
    return settings.estimation.model_copy(update={"method": plant.estimator or settings.estimation.method})


def model_status(model: estimation.LoadModel, pollutant: str | None = None) -> str:
    """Whether the estimates of one pollutant, or else of all, are validated or provisional."""
    statuses = {scores.status for name, scores in model.validation.items() if pollutant in (None, name)}
    return "provisional" if "provisional" in statuses else "validated"


def graded_days(
    measured: Measurements,
    plant: Plant,
    model: estimation.LoadModel | None,
    scheme: kpi.Scheme,
    version: int | None,
    start: int = 0,
) -> Columns:
    """The days from row ``start`` on: inputs, origins, estimates (by the model's ``version``), KPIs and grades."""
    filled = {n: fill_short_gaps(measured.values[n], LONGEST_FILLED_GAP) for n in FILLED if n in measured.values}
    known = {name: column[start:] for name, column in measured.values.items()}
    days = {"date": measured.dates[start:]} | known | {name: column[start:] for name, column in filled.items()}
    was_filled = {name: np.isnan(known[name]) & ~np.isnan(days[name]) for name in filled}
    doubt = np.exp(scheme.basis.filled_flow_error * was_filled["flow_m3"])
    days |= {"flow_m3_low": days["flow_m3"] / doubt, "flow_m3_high": days["flow_m3"] * doubt}
    if model is not None:
        history = measured.history(flow_m3=filled["flow_m3"])
        days |= estimated_columns(model, history, history.start + start)
    for pump, definition in plant.pumps.items():
        kwh, m3 = (measured.values.get(f"pump_{pump}_{unit}") for unit in ("kwh", "m3"))
        if kwh is not None and m3 is not None:
            inputs = kpi.pump_inputs(definition, kwh, m3, measured.values.get("level_m"))
            days |= {f"pump_{pump}_{name}": column[start:] for name, column in inputs.items()}
    days = kpi.with_grades(kpi.row_kpis(kpi.with_loads(days, plant, scheme.basis), scheme), scheme)
    days |= _origins(days, known, was_filled) | {"not_graded": kpi.not_graded(days)}
    if "energy_kwh" in days:
        days["energy_basis"] = _marked(~np.isnan(days["energy_kwh"]), measured.energy_basis)
    if model is not None:
        estimated = (days["cod_in_origin"] == "estimated") | (days["bod_in_origin"] == "estimated")
        days |= {"model": _marked(estimated, version), "model_status": _marked(estimated, model_status(model))}
    available = {*days, *(bill.variable for bill in measured.bills)}
    used = {name for _, indicator in kpi.computable(available, scheme) for name in indicator.inputs.values()}
    return {
        n: column for n, column in days.items() if not n.endswith("_mg_l_sd") and (n in used or n not in kpi.DERIVED)
    }


def _marked(where: np.ndarray, mark: object) -> np.ndarray:
    return np.array([None, mark], dtype=object).take(where.astype(int))


def _origins(days: Columns, known: Columns, was_filled: Columns) -> Columns:
    """Where each day's flow, COD and BOD come from, and the names of all its filled values."""
    nothing = np.full(len(days["date"]), np.nan)
    origins = {"flow_origin": _ORIGINS[3 * ~np.isnan(known["flow_m3"]) + 2 * was_filled["flow_m3"]]}
    for pollutant in estimation.POLLUTANTS:
        name = f"{pollutant}_in_mg_l"
        has_value, sampled = (~np.isnan(each.get(name, nothing)) for each in (days, known))
        origins[f"{pollutant}_in_origin"] = _ORIGINS[has_value + 2 * sampled]
        origins |= {name + end: days[name] for end in ("_low", "_high") if name in days and name + end not in days}
    filled = np.full(len(nothing), None)
    for row in np.flatnonzero(np.any(list(was_filled.values()), axis=0)):
        filled[row] = " ".join(name for name, where in was_filled.items() if where[row])
    return origins | {"filled": filled}


def graded_months(
    days: Columns, bills: Sequence[Bill], model: estimation.LoadModel | None, scheme: kpi.Scheme
) -> Columns:
    """The KPIs and grades of the calendar months that ``days`` touch."""
    months = np.unique(days["date"].astype("datetime64[M]"))
    starts, ends = months.astype("datetime64[D]"), month_ends(months)
    graded = kpi.with_grades(kpi.period_kpis(days, bills, starts, ends, scheme), scheme)
    del graded["first_day"], graded["last_day"]
    status = np.full(len(months), model and model_status(model), dtype=object)
    return {"month": months.astype(str), "model_status": status} | graded


def plant_findings(
    measured: Measurements, plant: Plant, model: estimation.LoadModel | None, days: Columns, scheme: kpi.Scheme
) -> list[Finding]:
    """What the estimator and the KPIs have to say about the plant and the given days."""
    findings = [
        *estimation.findings(model, measured.history()),
        *kpi.withheld_findings(days, scheme),
        *kpi.pump_findings({name: column[-_RECENT_DAYS:] for name, column in days.items()}, plant),
    ]
    if measured.last_energy_day() is None:
        if "energy_bought_kwh" in {*measured.values, *(bill.variable for bill in measured.bills)}:
            message = "The plant generates power but reports only what it buys, so its consumption is unknown."
            findings.append(Finding("energy_bought_only", f"{message} Add energy_generated_kwh.", "warning"))
        else:
            findings.append(Finding("energy_missing", "There is no energy data (energy_kwh), so no grade.", "info"))
    return findings
