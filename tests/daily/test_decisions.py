"""The demo fleet, from its planted truths to scenarios, explanations and solutions."""

import shutil

import pandas as pd
import pytest
from fleets import printed

import sk_dss
from sk_dss.workspace.demo import demo_plants


@pytest.fixture(scope="module")
def demo(assessed_demo, tmp_path_factory):
    return sk_dss.Workspace(shutil.copytree(assessed_demo, tmp_path_factory.mktemp("decisions") / "demo"))


def test_each_planted_fault_is_its_own_scenario_and_healthy_plants_have_none(demo):
    found = sk_dss.export(demo, "scenarios").groupby("plant")["scenario"].agg(set).to_dict()
    assert found == {plant.id: {plant.fault} for plant in demo_plants() if plant.fault}


def test_compliance_stands_beside_the_rank(demo):
    table = sk_dss.rank(demo).set_index("plant")
    assert table["compliance"].to_dict() == {p.id: "failed" if p.breaks_permit else "met" for p in demo_plants()}
    ranked = table.loc["alder-brook"]
    assert ranked["saving_money_per_year"] == pytest.approx(0.21 * ranked["saving_kwh_per_year"])


def test_explain_reproduces_the_stored_grade_and_the_ranked_one(demo, cli):
    traced = sk_dss.explain(demo, "dunmere")
    stored = sk_dss.export(demo, "daily", ["dunmere"], traced.last_day, traced.last_day).iloc[0]
    assert traced.blocks.set_index("block").loc["energy", "score"] == stored["score"]
    assert traced.rules.groupby("block")["strength"].sum().tolist() == pytest.approx(
        [1] * traced.rules["block"].nunique()
    )
    assert traced.inputs.set_index("variable").loc["flow_m3", "value"] == stored["flow_m3"]
    ranked = sk_dss.rank(demo).set_index("plant").loc["dunmere"]
    year = sk_dss.explain(demo, "dunmere", ranked["as_of"].date(), 365)
    assert year.blocks.loc[0, "score"] == pytest.approx(ranked["score"])
    assert year.percentile == pytest.approx(ranked[["percentile", "percentile_low", "percentile_high"]].tolist())
    assert year.allowances["good"].iloc[-1] == pytest.approx(ranked["benchmark_good"])
    text = cli("-C", demo.root, "explain", "dunmere").stdout
    assert all(
        words in text
        for words in (
            "oxygen held higher than needed",
            "Nitrogen removal is demanded",
            "Percentile",
            "Model 1",
            "not graded",
        )
    )
    assert "has records from" in cli("-C", demo.root, "explain", "dunmere", "1999-01-01", exit_code=2).stderr


def test_explain_gives_no_percentile_to_a_plant_that_treats_too_little(demo, cli):
    text = cli("-C", demo.root, "explain", "birch-hollow", "--window", 365).stdout
    assert "These scores earn no rank: its effluent fails its permit" in text
    assert "Percentile" not in text


def test_a_contributed_solution_that_saves_is_shown_first_to_plants_in_its_scenario(demo, cli):
    saver = next(plant for plant in demo_plants() if plant.blower_step < 0)
    day = saver.step_date(demo.records(saver.id).days.index[-1].date())
    add = ("-C", demo.root, "solutions", "add", "Throttle tank 2", "--text", "Half close the valve.", "--scenario")
    assert "the nearest is 'over_aerating'" in cli(*add, "overaerating", exit_code=2).stderr
    solution = cli(*add, "over_aerating").stdout.strip()
    cli("-C", demo.root, "solutions", "apply", solution, saver.id, day)
    suggested = printed(cli("-C", demo.root, "solutions", "list", "--plant", "dunmere", "--format", "csv")).iloc[0]
    assert (suggested["id"], suggested["claimed"]) == (solution, 1)
    assert suggested["saving_share_low"] < -0.55 * saver.blower_step < suggested["saving_share_high"]
    assert printed(cli("-C", demo.root, "solutions", "list", "--plant", "maple-city", "--format", "csv"))[
        "id"
    ].tolist() != [solution]
    cli("-C", demo.root, "solutions", "apply", solution, saver.id, day, "--undo")
    assert sk_dss.solution_table(demo)["applied"].sum() == 0


def test_a_plant_with_every_stage_reads_back_as_it_was_assessed(demo):
    plant = demo.plant("fern-valley")
    alone = sk_dss.assess(demo.root / "data/fern-valley.csv", plant=plant).daily
    assert {"pump_p1_wh_per_m3_m_low", "aeration_score_high"} <= set(alone)
    pd.testing.assert_frame_equal(sk_dss.export(demo, "daily", [plant.id]), alone)
