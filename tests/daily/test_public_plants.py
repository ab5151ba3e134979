"""From the files as published to results, with the shipped definitions."""

import shutil

import pytest

import sk_dss
from sk_dss.config.base import shipped


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, real_data):
    root = sk_dss.init(tmp_path_factory.mktemp("public")).root
    for name, folder in (("oewa", "germany-oewa-2016"), ("helsinki", "helsinki-hsy-pumps")):
        shutil.copy(shipped("plants") / "public" / f"{name}.toml", root / "plants")
        for path in (real_data / "raw" / folder).iterdir():
            (root / "data" / path.name).write_bytes(path.read_bytes())
    workspace = sk_dss.Workspace(root)
    assert not sk_dss.run(workspace).failed
    return workspace


def test_oewa_is_ranked_on_its_monthly_consumption_and_graded_by_day_on_its_sub_meters(workspace):
    ranked = sk_dss.rank(workspace).iloc[0]
    assert (ranked["plant"], ranked["energy_basis"], ranked["compliance"]) == ("oewa", "bills", "met")
    assert ranked["energy_kwh_per_pe_year"] == pytest.approx(23.1, abs=0.5)
    assert set(sk_dss.export(workspace, "daily", ["oewa"])["energy_basis"].dropna()) == {"submeters"}


def test_oewas_engine_is_judged_on_its_bills_by_month_and_by_year(workspace):
    year = sk_dss.explain(workspace, "oewa", window=365)
    assert year.kpis.set_index("kpi").loc["chp_efficiency_pct", "value"] == pytest.approx(33, abs=1.5)
    assert {"aeration", "blowers", "biogas", "chp"} <= set(year.blocks.dropna(subset="score")["block"])
    assert sk_dss.export(workspace, "monthly", ["oewa"])["chp_score"].count() == 12


def test_helsinki_has_seven_pump_efficiencies_an_idle_pump_and_no_trends(workspace, cli):
    efficiencies = sk_dss.export(workspace, "monthly", ["helsinki"]).filter(regex="efficiency_pct$").iloc[0]
    assert efficiencies.between(50, 100).sum() == efficiencies.count() == 7
    assert efficiencies[efficiencies.isna()].index.tolist() == ["pump_1_3_efficiency_pct"]
    codes = sk_dss.export(workspace, "findings", ["helsinki"])["code"].tolist()
    assert (codes.count("pump_idle"), codes.count("pump_history_short")) == (1, 1)
    assert "Pump 2_3: efficiency" in cli("-C", workspace.root, "explain", "helsinki", "--window", 16).stdout
