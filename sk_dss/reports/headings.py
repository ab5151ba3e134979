"""The headings of the workbook's columns, in the current language."""

from collections.abc import Mapping

from sk_dss import glossary
from sk_dss.config.rules import Kpi
from sk_dss.reports.language import N_, _, current_language, term

_HEADINGS = {
    "acknowledged": N_("Acknowledged on"),
    "acknowledged_by": N_("Acknowledged by"),
    "as_of": N_("As of"),
    "benchmark_good": N_("Benchmark: good, kWh/PE/y"),
    "benchmark_poor": N_("Benchmark: poor, kWh/PE/y"),
    "block": N_("Rule block"),
    "capacity_m3_d": N_("Capacity, m³/d"),
    "closed": N_("Closed on"),
    "code": N_("Code"),
    "compliance": N_("Permit"),
    "compliance_summary": N_("Permit, in words"),
    "coverage": N_("Share of days with data"),
    "date": N_("Date"),
    "degree": N_("Degree of truth"),
    "energy_basis": N_("Source of the energy data"),
    "energy_kwh_d": N_("Electricity, kWh/d"),
    "error": N_("Error"),
    "first_day": N_("First day"),
    "flow_days": N_("Days with flow"),
    "flow_m3_d": N_("Inflow, m³/d"),
    "grade": N_("Grade"),
    "last_day": N_("Last day"),
    "last_energy_day": N_("Last day with energy data"),
    "last_score": N_("Last score"),
    "last_score_date": N_("Date of the last score"),
    "long_run_pe": N_("Long-run load, PE"),
    "message": N_("Message"),
    "model_status": N_("Status of the load model"),
    "month": N_("Month"),
    "name": N_("Name"),
    "opened": N_("Opened on"),
    "outside_fit": N_("Outside the benchmark's fit"),
    "percentile": N_("Percentile"),
    "long_run_flow_m3": N_("Long-run inflow, m³/d"),
    "pe_basis": N_("Basis of the PE"),
    "plant": N_("Plant"),
    "process": N_("Process"),
    "rank": N_("Rank"),
    "reason": N_("Reason"),
    "region": N_("Region"),
    "retired": N_("Retired on"),
    "rise": N_("Rise"),
    "saving_kg_co2_per_year": N_("Above good, kg CO₂/y"),
    "saving_kwh_per_year": N_("Above good, kWh/y"),
    "saving_money_per_year": N_("Above good, cost a year"),
    "scenario": N_("Scenario"),
    "score": N_("Score"),
    "severity": N_("Severity"),
    "simulated": N_("Simulated data"),
    "size_class": N_("Size class"),
    "start": N_("Start"),
    "subject": N_("Stage"),
    "target_basis": N_("Basis of the target"),
    "target_kwh_per_pe_year": N_("Target, kWh/PE/y"),
    "treatment": N_("Treatment"),
    "variable": N_("Variable"),
    "withheld_days": N_("Days withheld"),
}


def heading(column: str, kpis: Mapping[str, Kpi]) -> str:
    """A column's heading. In English it is the column's name, as in CSV; so it is for a column that has no words."""
    if current_language() == "en":
        return column
    stem, _mark, end = column.rpartition("_")
    if end in ("low", "high") and (words := _words(stem, kpis)):
        return with_end(words, f"_{end}")
    return _words(column, kpis) or column


def with_end(words: str, end: str) -> str:
    """The heading of a value, or with the ``end`` "_low" or "_high" that of an end of its range."""
    ends = {"": words, "_low": _("{heading}, low", heading=words), "_high": _("{heading}, high", heading=words)}
    return ends[end]


def _words(column: str, kpis: Mapping[str, Kpi]) -> str | None:
    if column in _HEADINGS:
        return _(_HEADINGS[column])
    known = glossary.lookup(column) or kpis.get(column)
    return ", ".join(term(text) for text in (known.label, known.unit) if text) if known else None
