"""Forecasts, budgets and audits of plants whose use is so steady that every figure can be worked out by hand."""

import re
import shutil
from datetime import date

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient
from fleets import add_plant, printed

import sk_dss
from sk_dss.accounts.outlook import PlannedSaving
from sk_dss.kpi.ranged import Ranged
from sk_dss.service.tokens import create_token
from sk_dss.web.app import create_app
from sk_dss.workspace import forecasts

TARIFF = [{"value": 0.2, "until": date(2024, 9, 30)}, {"value": 0.3, "from": date(2024, 10, 1)}]
NAME = "<b>North</b>"


def steady(seed, first="2022-01-01", last="2024-06-30"):
    """2,000 m3, 10,000 PE, and 500 kWh + 0.25 per m3 = 1,000 kWh a day."""
    rng, days = np.random.default_rng(seed), pd.date_range(first, last, name="date")
    flow = 2000 * rng.normal(1, 0.04, len(days))
    cod = 1_200_000 / flow * rng.normal(1, 0.02, len(days))
    energy = 500 + 0.25 * flow + rng.normal(0, 5, len(days))
    return pd.DataFrame({"flow_m3": flow, "cod_in_mg_l": cod, "energy_kwh": energy}, days).round(2)


@pytest.fixture(scope="module")
def assessed(tmp_path_factory):
    root = tmp_path_factory.mktemp("planning")
    north = steady(1)
    north.loc["2023", "energy_kwh"] *= 0.95
    add_plant(root, "north", north, tariff_per_kwh=TARIFF)
    (root / "plants/north.toml").write_text((root / "plants/north.toml").read_text().replace('"north"', f'"{NAME}"'))
    engine = steady(2).assign(
        energy_generated_kwh=lambda days: 0.6 * days["energy_kwh"], biogas_m3=lambda days: 0.3 * days["energy_kwh"]
    )
    add_plant(root, "secret", engine, tariff_per_kwh=0.1, standing_charge_per_year=3660)
    add_plant(root, "young", steady(3, first="2024-05-20"))
    add_plant(root, "unmetered", steady(4, first="2024-05-20").drop(columns="energy_kwh"))
    sk_dss.run(sk_dss.Workspace(root))
    return root


@pytest.fixture
def workspace(assessed, tmp_path):
    return sk_dss.Workspace(shutil.copytree(assessed, tmp_path / "copy"))


def test_a_plant_that_never_bought_power_is_forecast_to_buy_exactly_none(cli, tmp_path):
    add_plant(tmp_path, "own", steady(1, first="2024-01-01").eval("energy_generated_kwh = 1.5 * energy_kwh"))
    sk_dss.run(workspace := sk_dss.Workspace(tmp_path))
    assert not sk_dss.forecast(workspace, 2).filter(like="energy_bought_kwh").to_numpy().any()
    assert "0.000" not in cli("-C", tmp_path, "forecast", "--months", 2).stdout


def test_the_months_after_the_last_record_are_priced_by_their_own_tariffs(workspace, cli):
    result = cli("-C", workspace.root, "forecast", "--months", 4, "--format", "csv")
    table = printed(result).set_index(["plant", "month"])
    assert list(table.loc["north"].index) == ["2024-07", "2024-08", "2024-09", "2024-10"]
    assert table.loc["north", "energy_kwh"].tolist() == pytest.approx([31_000, 31_000, 30_000, 31_000], rel=0.01)
    assert table.loc["north", "cost"].tolist() == pytest.approx([6200, 6200, 6000, 9300], rel=0.01)
    assert table.loc[("secret", "2024-07"), "cost"] == pytest.approx(31 * (400 * 0.1 + 10), rel=0.01)
    assert "unmetered, young" in result.stderr


def test_the_fleets_total_is_surer_than_its_parts_but_less_so_than_if_they_were_independent(workspace):
    each, fleet = (sk_dss.forecast(workspace, by=by, total=True) for by in ("plant", "fleet"))
    margins, margin = (table["energy_kwh_high"] - table["energy_kwh"] for table in (each, fleet))
    assert fleet[["first_month", "last_month", "plants"]].to_numpy().tolist() == [["2024-07", "2025-06", 2]]
    assert fleet["energy_kwh"][0] == pytest.approx(each["energy_kwh"].sum())
    assert np.hypot(*margins) < margin[0] < margins.sum()


def test_a_past_year_is_what_the_accounts_say(workspace):
    year = sk_dss.forecast(workspace, year=2023, total=True)
    accounts = sk_dss.totals(workspace, first="2023-01-01", last="2023-12-31")
    assert year[["energy_kwh", "cost"]].to_numpy() == pytest.approx(accounts[["energy_kwh", "cost"]].to_numpy())


def test_planned_actions_save_on_what_is_bought_and_no_more(workspace, monkeypatch):
    planned = {
        "north": [PlannedSaving(Ranged(36_500, 30_000, 43_000), is_generation=False)],
        "secret": [PlannedSaving(Ranged(365_000, 365_000, 365_000), is_generation=True)],
    }
    monkeypatch.setattr(forecasts, "planned_savings", lambda workspace, chosen: planned)
    table = sk_dss.forecast(workspace, 1, ["north", "secret"]).set_index("plant")
    assert (table["energy_kwh"] - table["energy_kwh_with_actions"]).tolist() == pytest.approx([3100, 0])
    assert (table["cost"] - table["cost_with_actions"])["north"] == pytest.approx(620)
    assert table["cost_with_actions"]["secret"] == pytest.approx(310)  # the standing charge


def test_planning_an_action_lowers_the_served_forecast_at_once(assessed_demo, tmp_path):
    workspace = sk_dss.Workspace(shutil.copytree(assessed_demo, tmp_path / "demo"))
    actions = sk_dss.actions(workspace, status="open")
    action = actions[actions["action"] == "aeration"].iloc[0]
    client = TestClient(create_app(workspace), "http://localhost")
    (before,) = client.get(address := f"/api/v1/forecast?total=true&plant={action['plant']}").json()
    sk_dss.update_action(workspace, action["plant"], "aeration", status="planned")
    (after,) = client.get(address).json()
    saved = before["energy_kwh_with_actions"] - after["energy_kwh_with_actions"]
    assert saved == pytest.approx(action["saving_kwh_per_year"], rel=0.005)


def test_an_action_that_is_done_is_in_the_forecast_at_once(assessed_demo, tmp_path):
    workspace = sk_dss.Workspace(shutil.copytree(assessed_demo, tmp_path / "demo"))
    before = sk_dss.forecast(workspace, only="dunmere", total=True).iloc[0]
    action = sk_dss.update_action(workspace, "dunmere", "aeration", status="done")
    after = sk_dss.forecast(workspace, only="dunmere", total=True).iloc[0]
    days = sk_dss.export(workspace, "daily", ["dunmere"], last=action["since"])
    assert after["energy_kwh"] == pytest.approx(365 * days["energy_kwh"][-365:].mean(), rel=0.04)
    assert after["energy_kwh"] == after["energy_kwh_with_actions"] < 0.85 * before["energy_kwh"]


def test_a_budget_is_set_on_the_dashboard_and_shows_at_once(workspace):
    client, page = TestClient(create_app(workspace), "http://localhost"), "/forecast.html?year=2024&plant=north"
    assert 'name="cost"' not in client.get(page).text
    token = create_token(workspace, "Ann", can_write=True, only=["north"])
    signed = client.post("/sign-in", data={"token": token, "next": page[1:]})
    form = {"key": re.search(r'name="key" value="(\w+)"', signed.text)[1], "form": "budget"}
    for typed, reason in (("75,000", "is not a clear number"), ("-4", "is not possible here")):
        refused = client.post(page, data=form | {"energy_kwh": typed})
        assert (refused.status_code, reason in refused.text, f'value="{typed}"' in refused.text) == (422, True, True)
    saved = client.post(page, data=form | {"energy_kwh": "400,1250", "cost": "75 000"}).text
    assert all(each in saved for each in ("budget is saved", "On track", "Off track", 'value="400.1250"'))
    client.post(page, data=form | {"energy_kwh": "400.1250", "cost": ""})
    assert sk_dss.budgets(sk_dss.Workspace(workspace.root))[["measure", "budget"]].to_numpy().tolist() == [
        ["energy_kwh", 400_125]
    ]
    others = {"/forecast.html?year=2024": 403, "/forecast.html?year=2024&plant=secret": 404}
    assert {each: client.post(each, data=form | {"cost": "1"}).status_code for each in others} == others
    assert client.post(page, data={"cost": "1"}).status_code == 403


def test_the_fleets_budget_is_set_through_the_api(workspace):
    headers = {"Authorization": f"Bearer {create_token(workspace, 'Ann', can_write=True)}"}
    client = TestClient(create_app(workspace), "http://localhost", headers=headers)
    for changes in ({"cost": 1000, "energy_kwh": 5}, {"energy_kwh": None}):
        assert client.patch("/api/v1/budgets/2024", json=changes).status_code == 204
    assert [(row["plant"], row["budget"]) for row in client.get("/api/v1/budgets").json()] == [(None, 1000)]


def test_a_plant_with_invoices_and_no_tariff_pays_what_it_paid(tmp_path):
    months = pd.period_range("2024-01", "2024-05", freq="M")
    invoices = pd.DataFrame({"from": months.start_time, "to": months.end_time.date, "EUR": 250 * months.days_in_month})
    columns = {"start": "from", "date": "to", "energy_invoiced": {"column": "EUR", "kind": "bill"}}
    sources = [{"path": "data/p.csv"}, {"path": "data/invoices.csv", "columns": columns}]
    add_plant(tmp_path, "p", steady(5, "2024-01-01", "2024-05-31"), source=sources)
    invoices.to_csv(tmp_path / "data/invoices.csv", index=False)
    assert sk_dss.run(workspace := sk_dss.Workspace(tmp_path)).failed == {}
    assert sk_dss.forecast(workspace, 2)["cost"].tolist() == pytest.approx([250 * 30, 250 * 31], rel=0.01)


def test_the_cost_never_falls_below_the_charges_however_unsure_the_purchase(tmp_path):
    days = steady(6, first="2023-01-01")
    days["energy_solar_kwh"] = (0.99 * days["energy_kwh"])["2024":]
    add_plant(tmp_path, "p", days, tariff_per_kwh=0.2, standing_charge_per_year=3660)
    sk_dss.run(workspace := sk_dss.Workspace(tmp_path))
    assert sk_dss.forecast(workspace, 6, total=True)["cost_low"][0] == pytest.approx(1840)


def test_a_plant_uses_nothing_once_it_has_retired(workspace):
    path = workspace.root / "plants/north.toml"
    path.write_text("retired = 2024-08-11\n" + path.read_text())
    assert sk_dss.forecast(workspace, 3, "north")["energy_kwh"].tolist() == pytest.approx([31_000, 10_000, 0], rel=0.01)


def test_a_year_is_tracked_against_its_budgets(workspace, cli):
    cli("-C", workspace.root, "budget", "set", 2024, "--plant", "north", "--energy", 400_000, "--cost", 75_000)
    sk_dss.set_budget(workspace, 2024, "secret", renewable_share_pct=50, energy_kwh_per_pe_year=30)
    cli("-C", workspace.root, "budget", "set", 2024, "--energy", 800_000)
    table = printed(cli("-C", workspace.root, "budget", "--format", "csv")).fillna({"plant": "fleet"})
    table = table.set_index(["plant", "measure"])
    assert table["status"].to_dict() == {
        ("fleet", "energy_kwh"): "unknown",  # the young plant's year cannot be worked out, so the sum would be short
        ("north", "energy_kwh"): "on_track",
        ("north", "cost"): "off_track",
        ("secret", "energy_kwh_per_pe_year"): "off_track",
        ("secret", "renewable_share_pct"): "on_track",
    }
    assert table["outlook"].tolist()[1:] == pytest.approx([366_000, 274 * 200 + 92 * 300, 36.5, 60], rel=0.01)
    so_far = table.loc[("north", "energy_kwh"), ["to_date", "budget_to_date"]].tolist()
    assert so_far == pytest.approx([182_000, 400_000 * 181 / 365], rel=0.01)
    assert "off track" in cli("-C", workspace.root, "budget").stdout
    assert sk_dss.run(sk_dss.Workspace(workspace.root)).updated == []


def test_a_financial_year_that_is_over_is_met_or_missed(workspace):
    (workspace.root / "sk-dss.toml").write_text("year_starts = 7\n")
    sk_dss.set_budget(workspace, 2023, "north", energy_kwh=350_000)
    sk_dss.set_budget(workspace, 2023, "secret", energy_kwh=370_000)
    table = sk_dss.budgets(workspace, 2023, ["north", "secret"])
    assert table["status"].tolist() == ["missed", "missed", "met"]
    assert table["outlook"].tolist() == pytest.approx([722_800, 184 * 950 + 182 * 1000, 366_000], rel=0.003)


def test_the_audit_finds_the_planted_line_the_saving_and_a_balance_that_closes(workspace):
    found = sk_dss.audit(workspace, "north")
    assert found.years["year"].tolist() == [2022, 2023]
    assert found.coefficients.set_index("driver")["coefficient"]["flow_m3"] == pytest.approx(0.25, rel=0.03)
    baseline = found.baseline.iloc[0]
    assert (baseline["year"], baseline["accepted"], baseline["excess_is_clear"]) == (2022, True, True)
    assert baseline["excess_kwh"] == pytest.approx(-0.05 * 365_000, rel=0.03)
    assert found.months["cumulative_excess_kwh"].iloc[-1] == pytest.approx(baseline["excess_kwh"])

    flows = sk_dss.audit(workspace, "secret").flows
    into, out_of = (flows.groupby(end)["kwh"].sum() for end in ("target", "source"))
    assert [into["electricity"], out_of["electricity"], out_of["bought"], out_of["gas"]] == pytest.approx(
        [365_000, 365_000, 146_000, 300 * 365 * 6.5], rel=0.003
    )


@pytest.mark.parametrize("year", [np.int64(2022), "2022"])
def test_a_baselines_year_may_come_from_a_table(workspace, year):
    assert sk_dss.freeze_baseline(workspace, "north", year) == 2022
    assert "year = 2022," in (workspace.root / "plants/north.toml").read_text()


def test_a_frozen_baseline_stays_when_its_records_change_and_its_bias_shows_that(workspace, cli):
    cli("-C", workspace.root, "baseline", "north", 2022)
    workspace.reread()
    frozen = sk_dss.audit(workspace, "north", 2024)
    table = pd.read_csv(path := workspace.root / "data/north.csv", index_col=0)
    table.loc[:"2022-03-31", "energy_kwh"] *= 1.08
    table.to_csv(path)
    sk_dss.run(workspace, "north")
    later = sk_dss.audit(workspace, "north", 2024)
    assert later.coefficients["coefficient"].equals(frozen.coefficients["coefficient"])
    assert [each.baseline["accepted"][0] for each in (frozen, later)] == [True, False]
    assert later.baseline["bias"][0] == pytest.approx(-0.08 * 90 / 365, abs=0.002)
    assert "remove it first" in cli("-C", workspace.root, "baseline", "north", 2023, exit_code=2).stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("report audit unmetered", "nothing to audit"),
        ("report audit north --year 2019", "from 2022 to 2024"),
        ("report audit north --year 2022 --baseline 2023", "must not come after"),
        ("report audit north --output north.csv", "must end in .html"),
        ("baseline young 2024", "fails as a baseline"),
        ("forecast --year 24", "four digits"),
        ("budget set 2024 --energy -5", "energy_kwh"),
        ("budget set 2024 --cost nan", "finite"),
    ],
)
def test_a_mistake_is_explained(workspace, cli, arguments, words):
    assert words in cli("-C", workspace.root, *arguments.split(), exit_code=2).stderr


def test_the_written_audit_is_in_the_plants_language(workspace, cli):
    cli("-C", workspace.root, "plant", "set", "north", "language=de")
    cli("-C", workspace.root, "report", "audit", "north")
    page = (workspace.root / "reports/audits/north-2023.html").read_text("utf-8")
    assert "5,0 ± 0,1 % weniger" in page
    assert NAME not in page
    assert "fails its tests" in sk_dss.write_audit(workspace, "young").read_text("utf-8")


def test_a_token_gets_its_own_plants_and_not_the_fleets_budget(workspace):
    sk_dss.set_budget(workspace, 2024, cost=987_654)
    sk_dss.set_budget(workspace, 2024, "north", energy_kwh=400_000)
    client = TestClient(create_app(workspace), "http://localhost")
    assert "987,654" in client.get("/forecast.html").text
    assert "cannot be tried" not in client.get("/forecast.html?plant=north").text
    assert "Left out" in client.get("/forecast.html?plant=young").text
    client.headers["Authorization"] = f"Bearer {create_token(workspace, 'north', only=['north'])}"
    for address in ("forecast.html", "audits/north.html", "api/v1/forecast", "api/v1/budgets"):
        answer = client.get(address)
        assert answer.status_code == 200
        assert [each for each in ("secret", "987", NAME) if each in answer.text and "api" not in address] == []
    assert {row["plant"] for row in client.get("/api/v1/forecast").json()} == {"north"}
    assert [row["plant"] for row in client.get("/api/v1/budgets").json()] == ["north"]
    assert client.get("/api/v1/forecast?by=fleet").json()[0]["plants"] == 1
    assert client.get("/api/v1/plants/north/audit").json()["baseline"][0]["year"] == 2022
    closed = ("forecast.html?plant=secret", "audits/secret.html", "api/v1/plants/secret/audit")
    assert {client.get(address).status_code for address in closed} == {404}
