"""An action from the day on which its fault is found to the proof of its saving."""

import io
from datetime import timedelta

import openpyxl
import pytest
from fastapi.testclient import TestClient
from fleets import END, add_plant, printed, records

import sk_dss
from sk_dss.service.tokens import create_token
from sk_dss.simulation import SimulatedPlant, simulate
from sk_dss.web.app import create_app
from sk_dss.workspace.demo import demo_plants

PRICES = {"tariff_per_kwh": 0.2, "grid_kg_co2_per_kwh": 0.3}
BROKE, MENDED, BROKE_AGAIN = (END - timedelta(back) for back in (260, 180, 40))


def blowers(until):
    """Blowers that take 12 % more for their air, are mended, and break again."""
    plant = SimulatedPlant(id="a", pe=30_000, kwh_per_pe_year=28, equipment=["aeration"], outages=0)
    days = simulate(plant, END, 700).records
    is_faulty = ((days.index.date >= BROKE) & (days.index.date < MENDED)) | (days.index.date >= BROKE_AGAIN)
    extra = 0.12 * days["aeration_kwh"] * is_faulty
    return days.assign(aeration_kwh=days["aeration_kwh"] + extra, energy_kwh=days["energy_kwh"] + extra)[: str(until)]


def run_until(root, day):
    add_plant(root, "a", blowers(day), **PRICES)
    workspace = sk_dss.Workspace(root)
    assert not sk_dss.run(workspace, today=day + timedelta(1)).failed
    return workspace


def test_an_action_keeps_its_plan_and_is_proved_on_its_own_meter(tmp_path, database_url, cli):
    workspace = run_until(tmp_path, MENDED - timedelta(20))
    (found,) = sk_dss.actions(workspace).itertuples()
    assert (found.action, found.solution, found.status, found.since.date()) == (
        "blowers",
        "blower_cut_pressure",
        "open",
        BROKE,
    )
    assert found.saving_money_per_year == pytest.approx(0.2 * found.saving_kwh_per_year)
    assert found.saving_kg_co2_per_year == pytest.approx(0.3 * found.saving_kwh_per_year)

    cli("-C", tmp_path, "actions", "set", "a", "blowers", "--status", "planned", "--owner", "Ann", "--cost", 20_000)
    (planned,) = sk_dss.actions(run_until(tmp_path, MENDED - timedelta(1))).itertuples()
    assert (planned.status, planned.owner) == ("planned", "Ann")
    assert planned.payback_years == pytest.approx(20_000 / planned.saving_money_per_year)

    (gone,) = (
        sk_dss.actions(run_until(tmp_path, MENDED + timedelta(15))).fillna({"saving_kwh_per_year": 0}).itertuples()
    )
    assert (gone.status, gone.saving_kwh_per_year) == ("planned", 0)
    assert "too early" in sk_dss.update_action(workspace, "a", "blowers", done_on=MENDED)["proof"]

    (done,) = sk_dss.actions(run_until(tmp_path, MENDED + timedelta(60))).itertuples()
    (applied,) = sk_dss.export(workspace, "applications").itertuples()
    assert (done.status, applied.claimed, applied.stage) == ("done", True, "blowers")
    assert applied.stage_share_low < 1 - 1 / 1.12 < applied.stage_share_high
    assert done.proved_kwh_per_year == pytest.approx(found.saving_kwh_per_year, rel=0.15)

    again = sk_dss.actions(run_until(tmp_path, END))
    assert again[["action", "status"]].to_numpy().tolist() == [["blowers", "open"], ["blowers", "done"]]
    assert again["since"].dt.date.tolist() == [BROKE_AGAIN, BROKE]


@pytest.fixture
def workspace(tmp_path):
    return run_until(tmp_path, MENDED - timedelta(1))


def test_a_dismissed_action_stays_so_and_a_done_one_can_be_taken_back(workspace):
    sk_dss.update_action(workspace, "a", "blowers", status="dismissed")
    sk_dss.run(workspace, rebuild=True)
    assert sk_dss.actions(workspace, status="open").empty
    assert "No action is waiting." in (workspace.root / "reports/actions.html").read_text()
    sk_dss.update_action(workspace, "a", "blowers", done_on=MENDED - timedelta(5), cost=5)
    row = sk_dss.update_action(workspace, "a", "blowers", status="open", cost=None)
    assert row[["done_on", "cost", "proof"]].isna().all()
    assert sk_dss.export(workspace, "applications").empty


def test_a_remedy_that_has_not_helped_leaves_its_action_waiting(workspace):
    row = sk_dss.update_action(workspace, "a", "blowers", done_on=MENDED - timedelta(40), cost=1000)
    assert "no saving is claimed" in row["proof"]
    assert row["payback_years"] == pytest.approx(1000 / row["saving_money_per_year"])
    sk_dss.run(workspace)
    assert "1 action is worth" in (workspace.root / "reports/actions.html").read_text()


def test_a_wrong_decision_is_refused_in_plain_words(workspace, cli):
    for options, words in {
        ("engine", "--status", "done"): "It has: blowers.",
        ("blowers", "--years", "5"): "needs a cost",
        ("blowers", "--cost", "-5"): "cost",
        ("blowers", "--on", "2999-01-01"): "in the future",
        ("blowers", "--on", "2023-06-01"): "cannot have been mended",
        ("blowers", "--status", "planned", "--on", "2024-06-01"): "Only an action that is done",
        ("blowers", "--solution", "blower_replce"): "the nearest is 'blower_replace'",
    }.items():
        assert words in cli("-C", workspace.root, "actions", "set", "a", *options, exit_code=2).stderr
    assert sk_dss.actions(workspace)["status"].tolist() == ["open"]


def test_the_api_the_workbook_and_the_command_give_the_same_list(workspace, cli):
    client = TestClient(create_app(workspace), "http://localhost")
    client.headers["Authorization"] = f"Bearer {create_token(workspace, 'Ann', can_write=True)}"
    assert client.patch("/api/v1/plants/a/actions/blowers", json={"owner": "=1+1", "cost": 9000}).status_code == 204
    (served,) = client.get("/api/v1/actions").json()
    (listed,) = printed(cli("-C", workspace.root, "actions", "--format", "csv")).to_dict("records")
    book = openpyxl.load_workbook(io.BytesIO(client.get("/workbook.xlsx").content))
    in_book = dict(zip(*book["Where to act"].values, strict=True))
    assert served["owner"] == in_book["Owner"] == "=1+1"
    assert [listed["payback_years"], in_book["Payback, years"]] == pytest.approx([served["payback_years"]] * 2)


def test_what_if_prices_each_change_on_what_the_others_leave(workspace, cli):
    days = blowers(MENDED - timedelta(1))
    yearly = 365 * 0.022 * 1.12 * days["air_m3"][-365:].mean()
    table = sk_dss.what_if(workspace, "a", oxygen_mg_l=1, oxygen_now_mg_l=3, blower_saving_pct=10, cost=1000)
    oxygen, blower, total = table["saving_kwh_per_year"]
    assert oxygen == pytest.approx(yearly * (1 - (9.5 - 3) / (9.5 - 1)), rel=0.06)  # 9.5 mg/L saturate it
    assert (blower, total) == pytest.approx((0.1 * (yearly - oxygen), oxygen + blower), rel=0.05)
    assert table["payback_years"].tolist() == pytest.approx([float("nan")] * 2 + [1000 / (0.2 * total)], nan_ok=True)
    assert sk_dss.what_if(workspace, "a", load_pct=20)["saving_kwh_per_year_high"].item() < 0
    for options, words in {
        (): "give a change",
        ("--pump", "p9=70"): "no pump p9",
        ("--engine", 35): "no digester gas",
    }.items():
        assert words in cli("-C", workspace.root, "what-if", "a", *options, exit_code=2).stderr


def test_a_better_pump_and_engine_are_priced_on_their_meters(assessed_demo):
    workspace = sk_dss.Workspace(assessed_demo)
    year = workspace.records("maple-city").days[-365:].mean()
    table = sk_dss.what_if(workspace, "maple-city", pump_efficiency_pct={"p1": 85}, engine_efficiency_pct=39.6)
    expected = [year["pump_p1_kwh"] * (1 - 272.5 / 3.7 / 85), 0.2 * year["energy_generated_kwh"]]
    assert (table["saving_kwh_per_year"][:2] / 365).tolist() == pytest.approx(expected, rel=0.15)


def test_the_gap_is_one_line_and_not_for_a_plant_that_treats_too_little(tmp_path, cli):
    wasteful = records(kwh_per_pe_year=70)
    add_plant(tmp_path, "sound", records(kwh_per_pe_year=25))
    add_plant(tmp_path, "wasteful", wasteful)
    add_plant(tmp_path, "failing", wasteful.assign(cod_out_mg_l=0.6 * wasteful["cod_in_mg_l"], oxygen_mg_l=4.5))
    workspace = sk_dss.Workspace(tmp_path)
    sk_dss.run(workspace)
    (gap,) = sk_dss.actions(workspace).itertuples()
    assert (gap.plant, gap.scenario, gap.solution) == ("wasteful", "energy_high", "meter_large_users")
    above_good = sk_dss.rank(workspace).set_index("plant").loc["wasteful", "saving_kwh_per_year"]
    assert gap.saving_kwh_per_year == above_good
    known = cli("-C", tmp_path, "actions", "--known-cause")
    assert (known.stdout, known.stderr) == ("", "No action fits these options.\n")
    with pytest.raises(sk_dss.ConfigError, match="Mend the treatment"):
        sk_dss.what_if(workspace, "failing", oxygen_mg_l=2, oxygen_now_mg_l=4.5)


def test_each_demo_plants_first_action_answers_its_fault(assessed_demo):
    table = sk_dss.actions(sk_dss.Workspace(assessed_demo))
    planted = {each.id: each.fault or "energy_rise" for each in demo_plants() if each.fault or each.energy_step > 0}
    assert table.drop_duplicates("plant").set_index("plant")["scenario"].to_dict() == planted
    assert table["saving_money_per_year"].dropna().is_monotonic_decreasing
    assert "pump_raise_sump_level" not in set(table["solution"])
