"""Ranking plants of which only a year's figures are known."""

from collections.abc import Mapping
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd

from sk_dss import glossary, kpi, ranking
from sk_dss.chain.fleet import YEAR, FleetResult, league_table
from sk_dss.chain.standings import MIN_COVERAGE, TREATS_TOO_LITTLE
from sk_dss.config.base import unknown
from sk_dss.config.plant import Plant, Treatment
from sk_dss.config.settings import Settings
from sk_dss.findings import DataError, Finding, Message, Value
from sk_dss.kpi import RANKED_KPI
from sk_dss.kpi.benchmarks import Circumstances, ranked_marks
from sk_dss.records import Columns

# A year's mean as COD, in mg/L. Product defaults: sewage of 250 is weak, and some real plants average over 1,200.
PLAUSIBLE_STRENGTH = (30, 10_000)
PLAUSIBLE_KWH_PER_M3 = (0.05, 10)


def rank_years(
    plants: pd.DataFrame, settings: Settings, rulebook: kpi.Rulebook, group: Mapping[str, str] | None = None
) -> FleetResult:
    """Rank a row for each ``plant``, with the year's totals and mean concentrations under their variables' names."""
    rulebook = rulebook.limited_to(["pe", RANKED_KPI, "energy_kwh_per_m3"])
    figures = _figures(plants, rulebook, settings)
    figures, rulebook, notes = with_chosen_benchmark(figures, _circumstances(plants, figures), settings, rulebook)
    return FleetResult({YEAR: league_table(figures, settings, rulebook, group)}, notes)


def newest_full_years(totals: pd.DataFrame) -> pd.DataFrame:
    """Of each plant's rows, the newest ``year`` with enough ``coverage`` to be ranked; or else its newest."""
    ordered = totals.assign(is_full=totals["coverage"] >= MIN_COVERAGE).sort_values(["plant", "is_full", "year"])
    return ordered.drop_duplicates("plant", keep="last").drop(columns="is_full").reset_index(drop=True)


def with_chosen_benchmark(
    figures: pd.DataFrame, like: Circumstances, settings: Settings, rulebook: kpi.Rulebook
) -> tuple[pd.DataFrame, kpi.Rulebook, tuple[Finding, ...]]:
    """The figures with their marks, and the rulebook of those: it has the plants' own quartiles if they are chosen."""

    def marked(rules: kpi.Rulebook) -> pd.DataFrame:
        good, poor = ranked_marks(rules.benchmarks, like)
        return figures.assign(benchmark_good=good, benchmark_poor=poor)

    if settings.benchmarks != "fleet":
        return marked(rulebook), rulebook, ()
    if quartiles := ranking.fleet_benchmark(marked(rulebook)):
        rulebook = replace(rulebook, benchmarks=(*rulebook.benchmarks, quartiles))
        return marked(rulebook), rulebook, ()
    return marked(rulebook), rulebook, (Finding("fleet_too_small", {"needed": ranking.MIN_PEERS}),)


def _circumstances(plants: pd.DataFrame, figures: pd.DataFrame) -> Circumstances:
    """A plant's treatment and lift count as in a workspace: unless its other figures contradict them."""
    pe, flow = figures[["long_run_pe", "long_run_flow_m3"]].to_numpy(float).T
    treatments = figures["treatment"].to_numpy()
    if "removes_nitrogen" in plants:  # a workspace's own totals, which its daily records have borne out
        removes_nitrogen, filters, lift_m = plants[["removes_nitrogen", "filters", "lift_m"]].to_numpy(float).T
        return Circumstances(pe, flow, treatments, removes_nitrogen > 0, filters > 0, lift_m)
    day, lifts = _mean_day(plants), plants.get("lift_m", pd.Series(np.nan, plants.index)).to_numpy(float)
    day |= {name: plants[name].to_numpy(float) for name in plants if name.endswith("_out_mg_l")}
    removes_nitrogen, filters, lift_m = np.zeros((3, len(plants)))
    for row in np.flatnonzero(np.isin(treatments, ["nitrification", "filtration"]) | (lifts > 0)):
        plant = Plant(id="", name="", treatment=treatments[row], lift_m=lifts[row] if lifts[row] > 0 else None)
        duty = kpi.duty(plant, None, {name: column[row : row + 1] for name, column in day.items()})
        removes_nitrogen[row], filters[row], lift_m[row] = duty.removes_nitrogen, duty.filters, duty.lift_m
    return Circumstances(pe, flow, treatments, removes_nitrogen > 0, filters > 0, lift_m)


def _figures(plants: pd.DataFrame, rulebook: kpi.Rulebook, settings: Settings) -> pd.DataFrame:
    """Each plant's KPIs, from its mean day."""
    day = _mean_day(plants)
    pollutants = sorted(kpi.GRAMS_PER_PE, key=lambda pollutant: pollutant != settings.pe_basis)
    anyone = Plant(id="", name="")
    first, second = (kpi.with_loads(day, anyone, kpi.Basis(pollutant))["pe"] for pollutant in pollutants)
    day["pe"] = np.where(np.isnan(first), second, first)
    scheme = kpi.scheme_for(rulebook, anyone, kpi.Basis())
    treatment = plants.get("treatment", pd.Series(index=plants.index, dtype=str))
    treatment = treatment.fillna(anyone.treatment)
    for level in treatment.unique():
        if level not in get_args(Treatment):
            raise DataError(unknown("treatment", level, list(get_args(Treatment))))
    figures = plants.filter(["plant", "name", "region", "process", "tariff_per_kwh"]).assign(
        **kpi.row_kpis(day, scheme),
        name=plants.get("name", plants["plant"]),
        treatment=treatment,
        long_run_pe=day["pe"],
        long_run_flow_m3=day["flow_m3"],
        flow_m3_d=day["flow_m3"],
        pe_basis=np.where(np.isnan(first), *pollutants[::-1]),
        reason=_reasons(day, scheme),
    )
    figures.loc[figures["reason"].notna(), [RANKED_KPI + end for end in kpi.ENDS]] = np.nan
    return _with_years(figures, plants) if "year" in plants else figures


def _with_years(figures: pd.DataFrame, totals: pd.DataFrame) -> pd.DataFrame:
    """A workspace's own totals also tell how much of the year is known, and whether the plant treated enough."""
    figures = figures.assign(coverage=totals["coverage"])
    for row in figures.index[figures["reason"].isna()]:
        if (coverage := float(totals["coverage"][row])) < MIN_COVERAGE:
            figures.at[row, "reason"] = Message(
                "too_few_days", {"coverage": coverage, "window": YEAR, "has_model": True}
            )
            figures.loc[row, [RANKED_KPI + end for end in kpi.ENDS]] = np.nan
        elif totals["treats_too_little"][row]:
            figures.at[row, "reason"] = Message(TREATS_TOO_LITTLE)
    return figures


def _mean_day(plants: pd.DataFrame) -> Columns:
    day = {
        name: plants[name].to_numpy(float) / (365 if variable.daily == "total" else 1)
        for name in plants
        if (variable := glossary.lookup(name))
    }
    if "energy_bought_kwh" in day or any(name.startswith("submeter_") for name in day):
        day["energy_kwh"] = np.array([_consumed(day, row) for row in range(len(plants))])
    for needed in (("flow_m3",), ("energy_kwh",), ("cod_in_mg_l", "bod_in_mg_l")):
        if not any(name in day for name in needed):
            raise DataError(
                f"the table has no {' or '.join(needed)}; map it, as in --column '{needed[0]} = \"HEADER\"'"
            )
    used = ("flow_m3", "energy_kwh", "cod_in_mg_l", "bod_in_mg_l")
    return {name: np.where(day.get(name, np.zeros(len(plants))) > 0, day.get(name, 0), np.nan) for name in used}


def _consumed(day: Columns, row: int) -> float:
    """One plant's consumption. A blank for generation or export says that this plant has none."""
    blank = [name for name in (*glossary.GENERATED, "energy_exported_kwh") if name in day and np.isnan(day[name][row])]
    meters = {name: column[row : row + 1] for name, column in day.items() if name not in blank}
    generates = kpi.generates_power(Plant(id="", name=""), meters)
    return float(kpi.consumption(meters, generates).columns.get("energy_kwh", np.array([np.nan]))[0])


def _reasons(day: Columns, scheme: kpi.Scheme) -> np.ndarray:
    """Why each plant is not ranked, or None. Of several reasons, the last one here is given."""
    per_pe, per_m3 = (scheme.indicators[name] for name in (RANKED_KPI, "energy_kwh_per_m3"))
    checks: tuple[tuple[Value, np.ndarray, tuple[float, float]], ...] = (
        (per_pe.unit, kpi.central(per_pe, day, scheme), per_pe.plausible or (0, np.inf)),
        (per_m3.unit, kpi.central(per_m3, day, scheme), PLAUSIBLE_KWH_PER_M3),
        (Message("cod_strength"), day["pe"] * kpi.GRAMS_PER_PE["cod"] / day["flow_m3"], PLAUSIBLE_STRENGTH),
    )
    reasons = np.full(len(day["pe"]), None)
    for unit, values, (lowest, highest) in checks:
        for row in np.flatnonzero((values < lowest) | (values > highest)):
            quoted: dict[str, Value] = {"value": float(values[row]), "unit": unit, "plausible": [lowest, highest]}
            reasons[row] = Message("implausible_year", quoted)
    for name, code in (("pe", "no_load"), ("energy_kwh", "no_energy"), ("flow_m3", "no_flow")):
        reasons[np.isnan(day[name])] = Message(code)
    return reasons
