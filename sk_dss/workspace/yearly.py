"""Ranking a table of yearly figures, with no daily data."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from sk_dss import glossary, intake, kpi, ranking
from sk_dss.config.base import unknown, validate
from sk_dss.config.plant import Plant, Treatment
from sk_dss.config.settings import Settings
from sk_dss.findings import DataError, Finding
from sk_dss.intake.tables.tariffs import TARIFF
from sk_dss.kpi import RANKED_KPI
from sk_dss.records import Columns
from sk_dss.workspace.folder import load_rulebook
from sk_dss.workspace.league import league_table

# A year's mean as COD, in mg/L. Product defaults: sewage of 250 is weak, and some real plants average over 1,200.
PLAUSIBLE_STRENGTH = (30, 10_000)
PLAUSIBLE_KWH_PER_M3 = (0.05, 10)


@dataclass(frozen=True)
class Benchmarking:
    """A ranking, with the columns of ``rank``, and what was found about the table as a whole."""

    ranking: pd.DataFrame
    findings: tuple[Finding, ...]


def benchmark(
    table: str | Path | pd.DataFrame,
    columns: Mapping[str, Any] | None = None,
    settings: Settings | None = None,
    group: Mapping[str, str] | None = None,
    rules: str | Path | None = None,
    source: Mapping[str, Any] | None = None,
    tariff_per_kwh: float | None = None,
) -> Benchmarking:
    """Rank a row for each ``plant``: the year's total ``flow_m3`` and ``energy_kwh``, and mean ``cod_in_mg_l``.

    ``columns`` maps headers as in a source, and ``source`` holds its other keys, such as ``sheet``. ``rules`` is a
    workspace whose ``kpi_rules/`` apply. A row with a missing or implausible figure is listed unranked, with why.
    ``tariff_per_kwh`` prices the savings of the plants for which the table has none.
    """
    settings = settings or Settings()
    rulebook = load_rulebook(Path(rules) if rules else None, settings.benchmarks).limited_to(
        ["pe", RANKED_KPI, "energy_kwh_per_m3"]
    )
    plants, unread = intake.read_plants(table if isinstance(table, pd.DataFrame) else Path(table), columns, source)
    figures = _figures(plants, rulebook, settings)
    if tariff_per_kwh is not None:
        validate(Plant, {"id": "", "name": "", TARIFF: tariff_per_kwh}, "benchmark")
        figures[TARIFF] = figures[TARIFF].fillna(tariff_per_kwh) if TARIFF in figures else tariff_per_kwh
    findings = list(unread)
    benchmarks = [each for each in rulebook.benchmarks if each.kpi == RANKED_KPI]
    if settings.benchmarks == "fleet" and (quartiles := ranking.fleet_benchmark(figures)):
        benchmarks.append(quartiles)
    elif settings.benchmarks == "fleet":
        message = f"The fleet's quartiles need {ranking.MIN_PEERS} ranked plants, so the published benchmark is used."
        findings.append(Finding("fleet_too_small", message))
    for each in benchmarks:
        applies = figures[(figures["treatment"] == each.treatment) | (each.treatment is None)]
        ends = kpi.benchmark_ends(each, applies["pe"].to_numpy(), applies["flow_m3_d"].to_numpy())
        figures.loc[applies.index, ["benchmark_good", "benchmark_poor"]] = np.column_stack(ends)
    ranked = league_table(figures, rulebook, settings, group)
    return Benchmarking(ranked, (*findings, *ranking.benchmark_misfit(ranked)))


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
    for level in set(treatment) - set(get_args(Treatment)):
        raise DataError(unknown("treatment", level, list(get_args(Treatment))))
    figures = plants.filter(["plant", "name", "region", "process", TARIFF]).assign(
        **kpi.row_kpis(day, scheme),
        name=plants.get("name", plants["plant"]),
        treatment=treatment,
        long_run_pe=day["pe"],
        flow_m3_d=day["flow_m3"],
        pe_basis=np.where(np.isnan(first), *pollutants[::-1]),
        reason=_reasons(day, scheme),
    )
    figures.loc[figures["reason"].notna(), [RANKED_KPI + end for end in kpi.ENDS]] = np.nan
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
    blank = [
        name for name in ("energy_generated_kwh", "energy_exported_kwh") if name in day and np.isnan(day[name][row])
    ]
    meters = {name: column[row : row + 1] for name, column in day.items() if name not in blank}
    generates = kpi.generates_power(Plant(id="", name=""), meters)
    return float(kpi.consumption(meters, generates).columns.get("energy_kwh", np.array([np.nan]))[0])


def _reasons(day: Columns, scheme: kpi.Scheme) -> np.ndarray:
    """Why each plant is not ranked, or None. Of several reasons, the last one here is given."""
    per_pe, per_m3 = (scheme.indicators[name] for name in (RANKED_KPI, "energy_kwh_per_m3"))
    checks = (
        (per_pe.unit, kpi.central(per_pe, day, scheme), per_pe.plausible or (0, np.inf)),
        (per_m3.unit, kpi.central(per_m3, day, scheme), PLAUSIBLE_KWH_PER_M3),
        ("mg/L of COD", day["pe"] * kpi.GRAMS_PER_PE["cod"] / day["flow_m3"], PLAUSIBLE_STRENGTH),
    )
    reasons = np.full(len(day["pe"]), None)
    for unit, values, (lowest, highest) in checks:
        for row in np.flatnonzero((values < lowest) | (values > highest)):
            reasons[row] = f"implausible: {values[row]:.3g} {unit} is outside {lowest:g} to {highest:g}"
    for name, reason in (("pe", "no influent COD or BOD"), ("energy_kwh", "no energy data"), ("flow_m3", "no flow")):
        reasons[np.isnan(day[name])] = reason
    return reasons
