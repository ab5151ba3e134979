"""A small fleet with awkward names and every kind of trouble, for the tests of reports and of the server."""

import re
import shutil
import tempfile
from datetime import timedelta
from functools import cache
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
from fleets import END, add_plant, records

from sk_dss.daily.job import run
from sk_dss.workspace.folder import Workspace

TODAY = END + timedelta(1)
SCRIPT, FORMULA = "<script>alert(1)</script>", "=1+1"
RISING, OWN, SECRET = "a #1 100%", "süd", "hidden-works"
RANKED = [OWN, SECRET, RISING, "billed"]
UNRANKED = ["miswritten", "unmetered", "unreadable", "unsampled"]


@cache
def _original():
    folder = tempfile.TemporaryDirectory()
    root, table = Path(folder.name), records(kwh_per_pe_year=35)
    rising = records("r", 70, energy_step=0.4, step_days=60)
    for plant, days, name, more in (
        (RISING, rising, SCRIPT, {"recipients": ["Rising@example.org"], "capacity_m3_d": 30_000}),
        (OWN, table, FORMULA, {"recipients": ["own@example.org"], "simulated": True}),
        (SECRET, records("s", 50), "Hidden Works", {"region": "Secret Vale"}),
    ):
        add_plant(root, plant, days, **more)
        definition = root / "plants" / f"{plant}.toml"
        definition.write_text(re.sub('name = ".*"', f'name = "{name}"', definition.read_text()))
    add_plant(root, "unmetered", table.drop(columns="energy_kwh")[:-30])
    add_plant(root, "unsampled", table[["flow_m3", "energy_kwh"]][-3:])
    add_plant(root, "unreadable", table, source=[{"path": "data/missing.csv"}])
    add_plant(root, "miswritten", table, colour="blue")
    bills = {"path": "data/bills.csv", "columns": {"start": "from", "date": "to"}}
    bills["columns"]["energy_kwh"] = {"column": "kWh", "kind": "bill"}
    add_plant(root, "billed", table.drop(columns="energy_kwh"), source=[{"path": "data/billed.csv"}, bills])
    quarters = pd.period_range("2024Q1", "2024Q4", freq="Q")
    spans = {"from": quarters.start_time.date, "to": quarters.end_time.date, "kWh": np.full(4, 9e5)}
    pd.DataFrame(spans).to_csv(root / "data/bills.csv", index=False)
    workspace = Workspace(root)
    run(workspace, today=TODAY)
    workspace.database.close()
    return folder


def assessed_fleet(root):
    """A copy of the fleet at ``root``, as the run of ``TODAY`` left it."""
    shutil.copytree(_original().name, root, dirs_exist_ok=True)
    return Workspace(root)


def words(page):
    """What a page says, without its markup and its charts' data."""
    return " ".join(unescape(re.sub(r"<script.*?</script>|<[^>]*>", " ", page, flags=re.DOTALL)).split())
