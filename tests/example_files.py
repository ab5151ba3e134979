"""The files that the manual's examples name, as a reader would have them. Their numbers are simulated."""

from datetime import date
from functools import cache
from pathlib import Path

import pandas as pd

import sk_dss
from sk_dss.simulation import SimulatedPlant, simulate

HEADERS = {
    "flow_m3": "Inflow (m3/d)",
    "energy_kwh": "Electricity (kWh)",
    "cod_in_mg_l": "COD in (mg/L)",
    "bod_in_mg_l": "BOD in (mg/L)",
}
FLOW, ENERGY, *LAB = HEADERS.values()


@cache
def days(name="riverside"):
    plant = SimulatedPlant(id=name, pe=30_000, kwh_per_pe_year=45)
    records = simulate(plant, date(2026, 6, 30), 600).records
    return records[list(HEADERS)].rename(columns=HEADERS).rename_axis("Date").round(1)


def folder_of_plants(path):
    path.mkdir()
    for name in ("Upton", "Downton"):
        days(name).to_csv(path / f"{name}.csv")


def with_energy_halved(path):
    table = days().copy()
    table.loc["2026-03-01":, ENERGY] /= 2
    table.to_csv(path)


def another_utilitys(path):
    workspace = sk_dss.init(path.with_name("south-water"))
    days().to_csv(workspace.root / "south.csv")
    sk_dss.add_plant(workspace, workspace.root / "south.csv")
    sk_dss.run(workspace)
    sk_dss.export_exchange(workspace, path)


WRITERS = {
    "export.xlsx": lambda path: days().to_excel(path),
    "scada.csv": lambda path: days()[[FLOW]].to_csv(path),
    "meter.csv": lambda path: days()[[ENERGY]].to_csv(path),
    "lab.xlsx": lambda path: days()[LAB].dropna().to_excel(path),
    "hilltop.csv": lambda path: (days()[FLOW].head(12) / 86.4).rename("Q").to_csv(path, date_format="%d/%m/%Y"),
    "halfhours.csv": lambda path: pd.Series(
        80.0, pd.date_range("2026-07-01", periods=96, freq="30min", name="Date"), name="Electricity"
    ).to_csv(path),
    "all.csv": lambda path: pd.concat({name: days(name) for name in ("Easton", "Weston")}, names=["Plant"]).to_csv(
        path
    ),
    "plants.xlsx": lambda path: pd.DataFrame({"Plant": ["Easton"], "Region": ["East"]}).to_excel(path, index=False),
    "exports/": folder_of_plants,
    "dryer-off.csv": with_energy_halved,
    "theirs.json": another_utilitys,
}


def provide(arguments):
    """Write, into the current folder, those of the files that a command names and that are not there yet."""
    for name in arguments:
        if name in WRITERS and not Path(name).exists():
            WRITERS[name](Path(name).resolve())
