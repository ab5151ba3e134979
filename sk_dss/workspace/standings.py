"""One plant's figures for a ranking, or the reason why it has none."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import sqlalchemy as sa

from sk_dss import advice, kpi
from sk_dss.config.permits import Permit
from sk_dss.config.plant import Plant
from sk_dss.kpi import RANKED_KPI
from sk_dss.records import Bill, Columns, Suspect
from sk_dss.store import plants, schema, series
from sk_dss.store.plants import Row
from sk_dss.workspace.folder import stored_records

MIN_COVERAGE = 0.5  # of the window's days; product default
METER_RANGES = ("flow_m3_low", "flow_m3_high", "energy_kwh_low", "energy_kwh_high")
_INPUTS = ("date", "flow_m3", "flow_origin", "energy_kwh", "energy_basis", "energy_generated_kwh", "pe")
_DESCRIBING = ("name", "region", "process", "treatment", "simulated", "tariff_per_kwh", "grid_kg_co2_per_kwh")


@dataclass(frozen=True)
class Entrant:
    """A plant with stored days and its ``row``, to be judged on windows that end on ``day``."""

    plant: Plant
    permit: Permit
    row: Row
    bills: list[Bill]
    day: date
    active: bool


def standings(connection: sa.Connection, rulebook: kpi.Rulebook, entrant: Entrant, windows: Sequence[int]) -> list[Row]:
    """A row of figures for each window. An unranked plant has a ``reason``, and its last score if it ever had one."""
    scheme = kpi.scheme_for(rulebook, entrant.plant, kpi.Basis(**entrant.row["basis"]))
    facts = _facts(connection, entrant, scheme)
    if not entrant.active:
        return [facts | {"reason": f"retired on {entrant.plant.retired}"}] * len(windows)
    days, rows = _days(connection, entrant, scheme, entrant.day, max(windows)), []
    for window in windows:
        kpis = kpi.window_kpis(days, entrant.bills, entrant.day, window, scheme)
        figures = {name: column.item() for name, column in kpis.items()}
        if reason := _reason(connection, entrant, scheme, figures, window):
            figures = {name: value for name, value in figures.items() if not name.startswith(RANKED_KPI)}
            figures |= {"reason": reason} | _last_score(connection, entrant, scheme, window)
        rows.append(facts | figures)
    return rows


def _facts(connection: sa.Connection, entrant: Entrant, scheme: kpi.Scheme) -> Row:
    plant, row, benchmark = entrant.plant, entrant.row, scheme.indicators[RANKED_KPI].benchmark
    return {name: getattr(plant, name) for name in _DESCRIBING} | {
        "plant": plant.id,
        "as_of": entrant.day,
        "long_run_pe": scheme.basis.long_run_pe,
        "pe_basis": scheme.basis.pollutant,
        "model_status": row["model_status"],
        "compliance": _compliance(connection, entrant),
        "benchmark_good": benchmark and benchmark.good,
        "benchmark_poor": benchmark and benchmark.poor,
    }


def _compliance(connection: sa.Connection, entrant: Entrant) -> str:
    """The permit's verdict on the year up to the entrant's day, and on no other."""
    row, day = entrant.row, entrant.day
    if day == row["last_day"]:
        return str(row["compliance"])
    if day < row["first_day"] or (day - row["last_day"]).days >= 365:
        return "unknown"
    records = stored_records(entrant.plant, plants.read_state(connection, entrant.plant.id))
    return advice.compliance(advice.each_sample(records), entrant.permit, day, entrant.plant.legal_pe).status


def _days(connection: sa.Connection, entrant: Entrant, scheme: kpi.Scheme, end: date, window: int) -> Columns:
    pollutant = scheme.basis.pollutant
    load = (f"{pollutant}_load_kg_d", f"{pollutant}_load_kg_d_sd") if pollutant else ()
    start = kpi.window_start(end, window, entrant.bills)
    return series.read_days(connection, entrant.plant.id, start, end, (*_INPUTS, *METER_RANGES, *load))


def _reason(connection: sa.Connection, entrant: Entrant, scheme: kpi.Scheme, figures: Row, window: int) -> str | None:
    last = entrant.row["last_energy_day"]
    if last is None:
        bought_only = schema.finding.select().filter_by(plant=entrant.plant.id, code="energy_bought_only")
        if connection.execute(bought_only).first():
            return "no energy data: it generates power, or may, but reports only what it buys"
        return "no energy data"
    if scheme.basis.pollutant is None:
        return "no influent COD or BOD"
    if scheme.indicators[RANKED_KPI].benchmark is None:
        return "no benchmark applies"
    if figures["coverage"] >= MIN_COVERAGE:
        plausible = not np.isnan(figures.get("energy_kwh_per_m3", np.nan))
        return None if plausible else "implausible kWh/m3: check its energy and flow"
    if suspect := _suspect(connection, entrant, window):
        return f"suspect data: {suspect.variable} from {suspect.start} to {suspect.end} is set aside"
    if figures["withheld_days"] > figures["coverage"] * window:
        return "implausible kWh/PE/y: check its energy, flow and concentrations"
    if (entrant.day - last).days >= window * MIN_COVERAGE:
        return f"stale: its energy data ends on {last}"
    lacking = "a load (too few samples to estimate one)" if entrant.row["model"] is None else "a load"
    return f"too few days: {figures['coverage']:.0%} of the {window} have both energy and {lacking}"


def _suspect(connection: sa.Connection, entrant: Entrant, window: int) -> Suspect | None:
    """The suspect spell of flow or energy that takes most of the window's days, if that is a tenth or more."""

    def days_taken(suspect: Suspect) -> int:
        return (min(suspect.end, entrant.day) - max(suspect.start, entrant.day - timedelta(window - 1))).days + 1

    stored = plants.read_suspects(connection, entrant.plant.id)
    meters = [each for each in stored if each.variable == "flow_m3" or each.variable.endswith("_kwh")]
    return max((each for each in meters if days_taken(each) >= window / 10), key=days_taken, default=None)


def _last_score(connection: sa.Connection, entrant: Entrant, scheme: kpi.Scheme, window: int) -> Row:
    last = entrant.row["last_energy_day"]
    if last is None or last >= entrant.day:
        return {}
    own = kpi.window_kpis(_days(connection, entrant, scheme, last, window), entrant.bills, last, window, scheme)
    graded = kpi.with_grades(own, scheme)
    if own["coverage"][0] < MIN_COVERAGE or "score" not in graded:
        return {}
    return {"last_score": graded["score"][0], "last_score_date": last}
