import pandas as pd
import pytest
from fleets import add_plant, printed, records

import sk_dss


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    root = tmp_path_factory.mktemp("accounts")
    tables = {name: records(name, days=731)[["flow_m3", "energy_kwh"]].interpolate() for name in "abc"}
    ends = pd.date_range("2024-01-31", "2024-12-31", freq="ME")
    invoices = pd.DataFrame({"From": ends.to_period("M").start_time, "To": ends, "Net amount (EUR)": 30_000})
    add_plant(root, "a", tables["a"], region="North")
    add_plant(root, "b", tables["b"], region="North", tariff_per_kwh=0.1)
    invoices.to_csv(root / "data" / "invoices.csv", index=False)
    sources = [
        {"path": "data/c.csv"},
        {"path": "data/invoices.csv", "columns": {"energy_invoiced": "Net amount (EUR)"}},
    ]
    add_plant(root, "c", tables["c"], source=sources)
    (root / "sk-dss.toml").write_text("tariff_per_kwh = 0.2\n")
    workspace = sk_dss.Workspace(root)
    sk_dss.run(workspace, workers=1)
    return workspace, {name: table["energy_kwh"] for name, table in tables.items()}


def test_totals_by_plant_group_and_fleet(fleet, cli):
    workspace, energy = fleet
    a, b, c = (energy[name]["2024"].sum() for name in "abc")
    costs = sk_dss.export(workspace, "yearly", first="2024-06-01").set_index("plant")["cost"]
    assert costs.to_dict() == pytest.approx({"a": 0.2 * a, "b": 0.1 * b, "c": 360_000})
    regions = sk_dss.totals(workspace, by="region", first="2024-01-01")
    assert regions["energy_kwh"].tolist() == pytest.approx([a + b, c])
    assert regions["plants"].tolist() == [2, 1]
    months = printed(cli("-C", workspace.root, "export", "monthly-totals", "--by", "fleet", "--format", "csv"))
    assert months.loc[months["month"] >= "2024", "cost"].sum() == pytest.approx(costs.sum())
    assert "without grid CO2" in cli("-C", workspace.root, "export", "yearly").stdout


def test_a_financial_year_that_the_records_end_in_is_estimated(fleet):
    workspace, energy = fleet
    years = sk_dss.totals(workspace, only=["a"], year_starts=4).set_index("year")
    assert years.loc[2023, "energy_kwh"] == pytest.approx(energy["a"]["2023-04-01":"2024-03-31"].sum())
    assert years.loc[2024, "coverage"] == pytest.approx(275 / 365)
    assert years.loc[2024, "energy_kwh_low"] < energy["a"]["2024"].sum() < years.loc[2024, "energy_kwh_high"]


def test_no_period_gives_the_columns_alone(fleet, cli):
    none = sk_dss.totals(fleet[0], last="2000-01-01")
    assert none.empty
    assert list(none) == list(sk_dss.totals(fleet[0], only=["a"]))
    assert cli("-C", fleet[0].root, "export", "yearly", "--until", "2000-01-01").stdout.startswith("plant")
