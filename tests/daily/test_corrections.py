"""Faulty and corrected records, through whole runs."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from fleets import END, add_plant, printed, records

import sk_dss
from sk_dss import Workspace
from sk_dss.daily.renaming import rename_plant
from sk_dss.service.backups import back_up, restore
from sk_dss.simulation import SimulatedPlant, simulate

COLUMNS = ["flow_m3", "energy_kwh", "cod_in_mg_l", "bod_in_mg_l", "cod_out_mg_l", "bod_out_mg_l"]
GOOD = simulate(SimulatedPlant(id="a", pe=30_000, kwh_per_pe_year=45), END, 420).records[COLUMNS].round(2)
OTHER = simulate(SimulatedPlant(id="b", pe=300_000, kwh_per_pe_year=30), END, 600).records.round(2)
FIGURES = ["energy_kwh_per_pe_year", "long_run_pe", "pe", "score", "saving_kwh_per_year"]


def run(root):
    workspace = Workspace(root)
    result = sk_dss.run(workspace)
    assert not result.failed
    return workspace


def scaled(table, rows, **factors):
    table = table.copy()
    for name, factor in factors.items():
        table.iloc[rows, table.columns.get_loc(name)] *= factor
    return table


def outcome(workspace):
    """All results, without what tells of the way there: the plant's id and the model's number."""
    tables = [sk_dss.export(workspace, name) for name in ("daily", "monthly", "suspect", "scenarios", "findings")]
    tables += [sk_dss.export(workspace, "alerts").drop(columns="id"), sk_dss.rank(workspace).drop(columns="name")]
    tables[4] = tables[4][tables[4]["code"] != "past_rewritten"].reset_index(drop=True)
    return [table.drop(columns=["plant", "model"], errors="ignore") for table in tables]


@pytest.fixture(scope="module")
def as_new(tmp_path_factory):
    root = tmp_path_factory.mktemp("new")
    add_plant(root, "a", GOOD)
    return outcome(run(root))


def assert_as_new(workspace, as_new):
    for found, expected in zip(outcome(workspace), as_new, strict=True):
        pd.testing.assert_frame_equal(found, expected, rtol=1e-6, atol=1e-6)


def spoil(random):
    """The right records with one mistake, or a delivery that falls short."""
    start, length = int(random.integers(0, 400)), int(random.integers(1, 150))
    rows, typo = slice(start, start + length), GOOD.copy()
    typo.loc[random.choice(GOOD.index[GOOD["cod_out_mg_l"].isna()]), "cod_out_mg_l"] = 400
    ways = [
        scaled(GOOD, slice(None), flow_m3=1 / 24),
        scaled(GOOD, rows, energy_kwh=0.1),
        scaled(GOOD, rows, flow_m3=1.3, energy_kwh=1.3),
        scaled(GOOD, rows, cod_in_mg_l=100),
        typo,
        GOOD.rename({GOOD.index[start]: GOOD.index[start] - pd.DateOffset(years=17)}),
        OTHER,
        GOOD[: start + 20],
        GOOD[-30:],
        GOOD.drop(columns="energy_kwh"),
        GOOD.assign(cod_in_mg_l=np.nan, bod_in_mg_l=np.nan),
    ]
    return ways[random.integers(len(ways))]


@pytest.mark.parametrize("seed", range(12))
def test_any_history_ends_as_a_new_workspace_would_be(tmp_path, as_new, seed):
    random, plant, backups = np.random.default_rng(seed), "a", []

    def deliver(table):
        table.to_csv(tmp_path / "data/a.csv")
        run(tmp_path)

    add_plant(tmp_path, plant, GOOD)
    deliver(GOOD if seed % 2 else scaled(GOOD, slice(None), flow_m3=1 / 24))
    for step, action in enumerate(
        random.choice(["spoil", "correct", "rename", "back up", "restore"], 8, p=[0.44, *[0.14] * 4])
    ):
        if action == "rename":
            rename_plant(Workspace(tmp_path), plant, plant := f"p{step}")
        elif action == "back up":
            backups.append(back_up(Workspace(tmp_path)))
        elif action == "restore" and backups:
            restore(Workspace(tmp_path), random.choice(backups))
        else:
            deliver(GOOD if action == "correct" else spoil(random))
    deliver(GOOD)
    assert_as_new(Workspace(tmp_path), as_new)


def test_a_bill_whose_date_is_corrected_counts_once(tmp_path):
    bills = GOOD["energy_kwh"].interpolate().resample("ME").sum()[1:].round()
    sources = [{"path": "data/a.csv"}, {"path": "data/bills.csv", "columns": {"energy_kwh": {"kind": "bill"}}}]
    add_plant(tmp_path, "a", GOOD.drop(columns="energy_kwh"), source=sources)
    for typed in (bills.rename({pd.Timestamp("2024-10-31"): pd.Timestamp("2024-10-13")}), bills):
        typed.to_csv(tmp_path / "data/bills.csv")
        workspace = run(tmp_path)
    assert [(bill.end, bill.value) for bill in workspace.records("a").bills] == [
        (end.date(), kwh) for end, kwh in bills[1:].items()
    ]


@pytest.mark.usefixtures("database_url")
def test_any_delivery_can_be_listed_and_undone_and_so_can_the_undoing(tmp_path, cli, as_new):
    add_plant(tmp_path, "a", GOOD)
    run(tmp_path)
    add_plant(tmp_path, "a", OTHER)
    assert "error: a: data/a.csv has rewritten most" in cli("-C", tmp_path, "run", "--workers", 1).stderr
    assert "Past rewritten" in (tmp_path / "reports/index.html").read_text("utf-8")
    foreign = outcome(Workspace(tmp_path))
    listed = printed(cli("-C", tmp_path, "deliveries", "list", "--format", "csv"))
    assert listed["rewrites"].tolist() == [False, True]
    assert listed.loc[0, ["added", "first_day", "last_day"]].tolist() == [GOOD.count().sum(), "2023-11-08", str(END)]
    cli("-C", tmp_path, "deliveries", "undo", listed.loc[1, "id"])
    run(tmp_path)  # with the wrong file still there
    assert_as_new(Workspace(tmp_path), as_new)
    assert "left to undo" in cli("-C", tmp_path, "deliveries", "undo", listed.loc[1, "id"], exit_code=2).stderr
    assert "no delivery" in cli("-C", tmp_path, "deliveries", "undo", 10**30, exit_code=2).stderr
    undoing = sk_dss.list_deliveries(Workspace(tmp_path)).iloc[-1]
    assert undoing["undoes"] == listed.loc[1, "id"]
    sk_dss.undo_delivery(Workspace(tmp_path), undoing["id"])
    pd.testing.assert_frame_equal(outcome(Workspace(tmp_path))[0], foreign[0])


def test_undoing_an_old_delivery_leaves_what_came_later(tmp_path):
    table = GOOD[["flow_m3", "energy_kwh"]].dropna()
    for rows in (table[:100], scaled(table, slice(90, 110), energy_kwh=1.2)[90:110], table[105:130]):
        add_plant(tmp_path, "a", rows)
        workspace = run(tmp_path)
    sk_dss.undo_delivery(workspace, sk_dss.list_deliveries(workspace)["id"][1])
    found = workspace.records("a").days["energy_kwh"].dropna()
    assert found.to_dict() == pd.concat([table[:100], table[105:130]])["energy_kwh"].to_dict()


def test_a_plants_only_delivery_is_not_undone(tmp_path):
    add_plant(tmp_path, "a", GOOD)
    workspace = run(tmp_path)
    before = workspace.records("a").days
    with pytest.raises(sk_dss.ConfigError, match="would have no records to assess"):
        sk_dss.undo_delivery(workspace, sk_dss.list_deliveries(workspace)["id"][0])
    pd.testing.assert_frame_equal(run(tmp_path).records("a").days, before)


def test_a_broken_meter_wins_no_rank_raises_no_alert_and_saves_nothing(tmp_path):
    table = records(days=800)
    for name, days in {
        "sound": table,
        "third": scaled(table, slice(-40, None), energy_kwh=1 / 3),
        "recovered": scaled(table, slice(-300, -120), energy_kwh=0.5),
        "slipped": scaled(table, table["cod_in_mg_l"].notna().to_numpy().nonzero()[0][-9], cod_in_mg_l=100),
        "litres": scaled(table, slice(-200, -80), flow_m3=1 / 86.4),
    }.items():
        add_plant(tmp_path, name, days)
    workspace = run(tmp_path)
    year, month = (sk_dss.rank(workspace, window).set_index("plant") for window in (365, 30))
    np.testing.assert_allclose(year[FIGURES[:3]] / year.loc["sound", FIGURES[:3]].astype(float), 1, atol=0.04)
    assert month.loc["third", "reason"].startswith("suspect data: energy_kwh from 2024-11-22")
    alerts = sk_dss.export(workspace, "alerts")
    assert (alerts["opened"] > date(2024, 12, 1)).all()  # when the sound copy has one too
    assert (
        sk_dss.apply_solution(workspace, "third", sk_dss.solution_table(workspace)["id"][0], "2024-11-22").share is None
    )
    day = sk_dss.export(workspace, "daily", ["third"]).iloc[-1]
    assert (day["suspect"], day["not_graded"]) == ("energy_kwh", "a value is suspect")
    assert (
        "days suspect"
        in sk_dss.explain(workspace, "recovered", window=365).inputs.set_index("variable").loc["energy_kwh", "origin"]
    )


@pytest.mark.usefixtures("database_url")
def test_a_suspect_spell_is_listed_and_counts_once_confirmed_by_command_or_in_the_definition(tmp_path, cli):
    halved = scaled(GOOD, slice(-60, None), energy_kwh=0.5)
    add_plant(tmp_path, "a", halved[:-10])
    add_plant(tmp_path, "b", halved, confirm=[{"from": date(2024, 11, 2), "until": END, "variables": ["energy_kwh"]}])
    run(tmp_path)
    listed = printed(cli("-C", tmp_path, "export", "suspect", "--format", "csv"))
    assert listed["value"].tolist() == halved["energy_kwh"][-60:-10].dropna().tolist()
    assert set(zip(listed["plant"], listed["reason"], strict=True)) == {("a", "fall")}
    assert "not suspect" in cli("-C", tmp_path, "confirm", "a", "flow_m3", "2024-12-01", exit_code=2).stderr
    cli("-C", tmp_path, "confirm", "a", "energy_kwh", "2024-12-01")
    add_plant(tmp_path, "a", halved)
    month = sk_dss.rank(run(tmp_path), 30)
    assert month["energy_kwh_per_pe_year"].tolist() == pytest.approx([22.5, 22.5], rel=0.15)
    assert sk_dss.export(Workspace(tmp_path), "suspect").empty
    cli("-C", tmp_path, "confirm", "a", "energy_kwh", "2024-12-01", "--undo")
    assert len(sk_dss.export(Workspace(tmp_path), "suspect")) == halved["energy_kwh"][-60:].count()


def test_provisional_readings_do_not_retrain_the_model_each_day(tmp_path):
    add_plant(tmp_path, "a", scaled(GOOD, slice(-5, None), flow_m3=1.04)[:-1])
    run(tmp_path)
    add_plant(tmp_path, "a", GOOD)
    assert not sk_dss.run(Workspace(tmp_path)).new_models


def test_where_meters_disagree_the_range_holds_both_until_one_is_confirmed(tmp_path):
    outflow = GOOD["flow_m3"] / 1.3
    add_plant(tmp_path, "in", GOOD.assign(flow_out_m3=outflow))
    add_plant(tmp_path, "out", GOOD.assign(flow_m3=outflow))
    add_plant(tmp_path, "sure", GOOD.assign(flow_out_m3=outflow), confirm=[{"from": date(2020, 1, 1), "until": END}])
    add_plant(tmp_path, "power", GOOD.assign(energy_bought_kwh=1.3 * GOOD["energy_kwh"]))
    ranks = sk_dss.rank(run(tmp_path)).set_index("plant")
    value, high = ranks["energy_kwh_per_pe_year"], ranks["energy_kwh_per_pe_year_high"]
    assert value["in"] == value["sure"] == value["power"]
    assert high["sure"] < 1.1 * value["sure"]
    assert value["out"] < high["in"] < 1.1 * value["out"]
    assert high["power"] == pytest.approx(high["in"], rel=0.01)


def test_a_permit_verdict_is_of_the_year_that_is_shown(tmp_path):
    breach = GOOD.copy()
    breach.loc["2024-06-20", "cod_out_mg_l"] = 400
    add_plant(tmp_path, "a", breach)
    add_plant(tmp_path, "old", breach.drop(columns="energy_kwh").shift(-4000, freq="D"))
    workspace = run(tmp_path)
    verdicts = {
        day: sk_dss.rank(workspace, as_of=day)["compliance"].tolist()
        for day in (None, "each", "2024-06-19", "2024-06-20")
    }
    assert verdicts == {
        None: ["failed", "unknown"],
        "each": ["failed", "failed"],
        "2024-06-19": ["met", "unknown"],
        "2024-06-20": ["failed", "unknown"],
    }


def test_one_plants_figure_is_not_told_in_anothers_name(tmp_path, cli):
    for name in "abcde":
        add_plant(tmp_path, name, scaled(GOOD[-90:], -5, energy_kwh=10 + ord(name)))
    [line] = [each for each in cli("-C", tmp_path, "run", "--workers", 1).stderr.splitlines() if "slipped" in each]
    assert line.startswith("warning: a: ")
    assert line.endswith("There are findings of this kind for b, c, d, e too.")


def test_a_permit_that_comes_to_fail_late_in_a_month_takes_the_scores_of_all_its_days(tmp_path):
    days = GOOD.copy()
    days.loc["2024-12-20":, ["cod_in_mg_l", "bod_in_mg_l"]] = np.nan  # a new sample would reach back by itself
    days.loc["2024-12-20":, "cod_out_mg_l"] = np.linspace(180, 200, 12)
    scored = []
    for last in ("2024-12-20", "2024-12-31"):
        add_plant(tmp_path, "a", days[:last])
        scored.append(sk_dss.export(run(tmp_path), "daily").set_index("date").loc["2024-12-01":, "score"].count())
    assert scored == [20, 0]
