"""The way from one plant's records to its graded days and months. No I/O, so it runs alike in any process."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from sk_dss import estimation, kpi, quality
from sk_dss.config.estimation import EstimationSettings
from sk_dss.config.plant import Plant
from sk_dss.config.settings import Settings
from sk_dss.config.sources import Confirmation
from sk_dss.estimation.history import History
from sk_dss.estimation.model import estimated_columns
from sk_dss.findings import DataError, Finding
from sk_dss.glossary import BELOW_LIMIT, is_stage_meter
from sk_dss.imputation import fill_short_gaps
from sk_dss.records import Bill, Columns, Entry, Records, Suspect, as_columns, month_ends

LONGEST_FILLED_GAP = 3  # days; product default
FILLED = ("flow_m3", "nh4_in_mg_l", "water_temp_c", "air_temp_c", "ph_in", "conductivity_in_us_cm")
"""Flow and the estimator's predictors. Energy and effluent values are never filled."""

_RECENT_DAYS = 30
_ORIGINS = np.array(["missing", "estimated", "filled", "measured"], dtype=object)


@dataclass(frozen=True)
class Measurements:
    """A plant's records as the methods take them: consumption derived, and results below a limit at half of it.

    Where two meters disagree, ``values`` also has the ends of the flow's or the energy's range. ``energy_basis`` says
    for each day what its consumption rests on, and ``energy_meters`` names those variables. ``derived`` names the ones
    in ``values`` that no source gave.
    """

    dates: np.ndarray
    values: Columns
    bills: tuple[Bill, ...]
    suspects: tuple[Suspect, ...]
    energy_basis: np.ndarray | None
    energy_meters: tuple[str, ...]
    derived: tuple[str, ...]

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
    records: Records, plant: Plant, entries: Sequence[Entry] = (), confirmations: Sequence[Confirmation] = ()
) -> tuple[Records, list[Finding]]:
    """The records after the quality checks. Values that operators entered outrank every source's."""
    days, samples = records.days, records.samples
    if entries := [entry for entry in entries if pd.Timestamp(entry.day) in days.index]:
        days = days.copy()
        for entry in entries:
            days.loc[pd.Timestamp(entry.day), entry.variable] = entry.value
            if entry.below_limit or entry.variable + BELOW_LIMIT in days:
                days.loc[pd.Timestamp(entry.day), entry.variable + BELOW_LIMIT] = 1.0 if entry.below_limit else np.nan
        entered = {(entry.variable, entry.day) for entry in entries}
        samples = tuple(sample for sample in samples if (sample.variable, sample.day) not in entered)
    vouched = [Confirmation(start=e.day, until=e.day, variables=(e.variable,)) for e in entries if e.confirmed]
    confirmed = [*plant.confirm, *confirmations, *vouched]
    return quality.clean(replace(records, days=days, samples=samples), plant.exclude, confirmed)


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
    generates = kpi.generates_power(plant, values, records.bills)
    consumed = kpi.consumption(values, generates, plant.stage_meters)
    dates = records.days.index.to_numpy().astype("datetime64[D]")
    bills = kpi.billed_consumption(records.bills, dates, values, generates)
    derived = tuple(name for name in consumed.columns if name not in values)
    values |= consumed.columns
    for name, witness in (("flow_m3", values.get("flow_out_m3")), ("energy_kwh", consumed.witness)):
        if witness is not None:
            witness = np.where(_is_confirmed(plant, name, dates), np.nan, witness)
            values[f"{name}_low"], values[f"{name}_high"] = quality.holding_both(values[name], witness)
    return Measurements(dates, values, bills, records.suspects, consumed.basis, consumed.meters, derived)


def _is_confirmed(plant: Plant, variable: str, dates: np.ndarray) -> np.ndarray:
    """The days on which the definition says that a meter is right, whatever another one reads."""
    confirmed = np.zeros(len(dates), bool)
    for period in plant.confirm:
        if period.covers(variable):
            confirmed |= (dates >= np.datetime64(period.start)) & (dates <= np.datetime64(period.until))
    return confirmed


def guessed_units(measured: Measurements, assumed: Sequence[str]) -> list[str]:
    """The variables whose unit was ``assumed``, and the consumption if it rests on one of them."""
    inherits = not set(assumed).isdisjoint(measured.energy_meters)
    return sorted({*assumed, "energy_kwh"} if inherits else assumed)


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
    for end, if_filled in (("flow_m3_low", days["flow_m3"] / doubt), ("flow_m3_high", days["flow_m3"] * doubt)):
        days[end] = np.where(was_filled["flow_m3"], if_filled, days.get(end, days["flow_m3"]))
    if model is not None:
        history = measured.history(flow_m3=filled["flow_m3"])
        days |= estimated_columns(model, history, history.start + start)
    for pump, definition in plant.pumps.items():
        kwh, m3 = (measured.values.get(f"pump_{pump}_{unit}") for unit in ("kwh", "m3"))
        if kwh is not None and m3 is not None:
            inputs = kpi.pump_inputs(definition, kwh, m3, measured.values.get("level_m"))
            days |= {f"pump_{pump}_{name}": column[start:] for name, column in inputs.items()}
    days = kpi.with_grades(kpi.row_kpis(kpi.with_loads(days, plant, scheme.basis), scheme), scheme)
    days |= _origins(days, known, was_filled) | {"suspect": _suspect_names(measured, days["date"])}
    days["not_graded"] = kpi.not_graded(days)
    if measured.energy_basis is not None:
        days["energy_basis"] = measured.energy_basis[start:]
        days |= {end: days.get(end, days["energy_kwh"]) for end in ("energy_kwh_low", "energy_kwh_high")}
    if model is not None:
        estimated = (days["cod_in_origin"] == "estimated") | (days["bod_in_origin"] == "estimated")
        days |= {"model": _marked(estimated, version), "model_status": _marked(estimated, model_status(model))}
    available = {*days, *(bill.variable for bill in measured.bills)}
    used = {name for _, indicator in kpi.computable(available, scheme) for name in indicator.inputs.values()}
    return {
        n: column for n, column in days.items() if not n.endswith("_mg_l_sd") and (n in used or n not in kpi.DERIVED)
    }


def _suspect_names(measured: Measurements, dates: np.ndarray) -> np.ndarray:
    """For each day, the names of the variables that were set aside; None if there is none."""
    names = np.full(len(dates), None)
    for suspect in measured.suspects:
        is_bill = suspect.start not in suspect.values
        for row in () if is_bill else np.flatnonzero(np.isin(dates, np.array(list(suspect.values), dates.dtype))):
            names[row] = f"{names[row]} {suspect.variable}" if names[row] else suspect.variable
    return names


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
    return findings + _consumption_findings(measured, plant)


def _consumption_findings(measured: Measurements, plant: Plant) -> list[Finding]:
    if measured.last_energy_day() is not None:
        if not any(map(is_stage_meter, measured.energy_meters)):
            return []
        message = (
            f"There is no main meter, so consumption is the sum of {', '.join(measured.energy_meters)}. If that counts "
            "a stage twice or leaves one out, list the right meters in the definition as stage_meters = [...]."
        )
        return [Finding("energy_from_stages", message, "info")]
    if "energy_bought_kwh" not in {*measured.values, *(bill.variable for bill in measured.bills)}:
        return [Finding("energy_missing", "There is no energy data (energy_kwh), so no grade.", "info")]
    if kpi.generates_power(
        plant.model_copy(update={"generates_power": bool(plant.generates_power)}), measured.values, measured.bills
    ):
        message = "The plant generates power but reports only what it buys, so its consumption is unknown."
        return [Finding("energy_bought_only", f"{message} Add energy_generated_kwh.")]
    message = (
        "The plant has a digester, so it may generate power, and it reports only what it buys. Add "
        "energy_generated_kwh or, if it generates none, write generates_power = false in its definition."
    )
    return [Finding("energy_bought_only", message)]
