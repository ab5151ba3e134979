"""Totals as people read them."""

import pandas as pd

from sk_dss.reports.terminal import with_ranges

_BRIEF = {
    "used, MWh": ("energy_kwh", 1000),
    "bought, MWh": ("energy_bought_kwh", 1000),
    "cost": ("cost", 1),
    "renewable, %": ("renewable_share_pct", 1),
    "t CO2e": ("co2e_kg", 1000),
}
_SHORT = {  # a missing total that has no column here, or that another goes without
    "cost_charges": "demand charge",
    "cost_fuel": "fuel cost",
    "cost_heat": "heat cost",
    "export_income": "export income",
    "co2e_grid_kg": "grid CO2",
    "co2e_heat_kg": "heat CO2",
    "co2e_n2o_treatment_kg": "plant N2O",
    "co2e_n2o_discharge_kg": "discharge N2O",
    "co2e_ch4_treatment_kg": "plant CH4",
    "co2e_ch4_discharge_kg": "discharge CH4",
    "co2e_ch4_leak_kg": "leaks",
}
_OF_PLANTS = {"use": "energy_kwh", "purchase": "energy_bought_kwh", "cost": "cost_power"}


def brief_totals(table: pd.DataFrame) -> pd.DataFrame:
    """The main totals with their ranges, and a note on what qualifies them."""

    def note(row: pd.Series) -> str:
        missing = str(row["missing"]).split()
        lacking = [_SHORT[name] for name in missing if name in _SHORT]
        if "plants" in row:  # a group's total stands although some of its plants lack it
            lacking += [f"some plants' {label}" for label, name in _OF_PLANTS.items() if name in missing]
        notes = {
            f"to {row['last_day']:%Y-%m-%d}": not row["last_day"].is_month_end,
            "bills parted": row["parted_bills"] > 0,
            "by sub-meters": row["submetered_days"] > 0,
            f"without {', '.join(lacking)}": bool(lacking),
        }
        return "; ".join(text for text, holds in notes.items() if holds)

    figures = {label: with_ranges(table, name, unit) for label, (name, unit) in _BRIEF.items()}
    brief = table.loc[:, :"first_day"].drop(columns="first_day").assign(**figures, coverage=table["coverage"].round(2))
    return brief.assign(note=[note(row) for _, row in table.iterrows()])
