"""Small workspaces for tests."""

import io
from datetime import date

import pandas as pd
import tomlkit

from sk_dss.simulation import SimulatedPlant, simulate

END = date(2024, 12, 31)
CORE = ["flow_m3", "energy_kwh", "cod_in_mg_l", "bod_in_mg_l", "nh4_in_mg_l"]


def records(name="a", kwh_per_pe_year=45.0, days=500, **truth):
    """A simulated plant's flow, energy and influent."""
    plant = SimulatedPlant(id=name, pe=30_000, kwh_per_pe_year=kwh_per_pe_year, **truth)
    return simulate(plant, END, days).records[CORE].round(2)


def add_plant(root, name, table, **definition):
    for folder in ("plants", "data"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    table.to_csv(root / "data" / f"{name}.csv")
    definition = {"name": name, "source": [{"path": f"data/{name}.csv"}]} | definition
    (root / "plants" / f"{name}.toml").write_text(tomlkit.dumps(definition), encoding="utf-8")


def printed(result):
    """What a command printed as CSV."""
    return pd.read_csv(io.StringIO(result.stdout))
