import pandas as pd
import pytest
from fleets import add_plant, printed, records

import sk_dss
from sk_dss import Workspace


def active(root):
    return set(sk_dss.export(Workspace(root), "daily")["model"].dropna())


@pytest.mark.usefixtures("database_url")
def test_a_challenger_is_promoted_after_a_change_and_can_be_rolled_back(tmp_path, cli):
    table = records(days=900)
    add_plant(tmp_path, "a", table.iloc[:700])
    cli("-C", tmp_path, "run")
    assert active(tmp_path) == {1}
    first = sk_dss.export(Workspace(tmp_path), "daily")["cod_in_mg_l"]
    table.loc[table.index[700:], ["cod_in_mg_l", "bod_in_mg_l"]] *= 1.6
    add_plant(tmp_path, "a", table)
    verdict = printed(cli("-C", tmp_path, "retrain", "--format", "csv"))
    assert (verdict["challenger_relative_mae"] < verdict["active_relative_mae"]).all()
    compared = printed(cli("-C", tmp_path, "models", "compare", "a", 1, 2, "--format", "csv"))
    assert active(tmp_path) == {2}
    loads = [sk_dss.export(Workspace(tmp_path), "monthly")["cod_load_kg_d"]]
    cli("-C", tmp_path, "models", "activate", "a", 1)
    cli("-C", tmp_path, "run", "--rebuild")
    assert active(tmp_path) == {1}
    loads.append(sk_dss.export(Workspace(tmp_path), "monthly")["cod_load_kg_d"])
    compared = compared[compared["pollutant"] == "cod"]
    assert compared["difference_pct"].tolist() == pytest.approx(list(100 * (loads[0] / loads[1] - 1)), abs=0.01)
    assert compared["first_kg_d"].tolist() == pytest.approx(list(loads[1]), rel=0.001)
    pd.testing.assert_series_equal(sk_dss.export(Workspace(tmp_path), "daily")["cod_in_mg_l"][:600], first[:600])
    listed = printed(cli("-C", tmp_path, "models", "list", "--format", "csv"))
    assert listed.groupby("version")["active"].all().to_dict() == {1: True, 2: False}
    assert "importance of flow_m3" in cli("-C", tmp_path, "models", "show", "a", 2).stdout
    assert "only 1, 2" in cli("-C", tmp_path, "models", "activate", "a", 7, exit_code=2).stderr


def test_a_run_trains_once_there_are_six_samples_and_lets_one_challenger_try_when_there_are_many_more(tmp_path):
    table = records(days=400)
    sampled = table["cod_in_mg_l"].dropna().index
    add_plant(tmp_path, "a", table[: sampled[3]])
    result = sk_dss.run(Workspace(tmp_path))
    assert not result.new_models
    assert any("6" in finding.message for finding in result.findings["a"])
    add_plant(tmp_path, "a", table[: sampled[6]])
    assert sk_dss.run(Workspace(tmp_path)).new_models == {"a": 1}
    assert set(sk_dss.export(Workspace(tmp_path), "daily")["model_status"].dropna()) == {"provisional"}
    add_plant(tmp_path, "a", table)
    result = sk_dss.run(Workspace(tmp_path))
    assert len(result.comparisons["a"].table) == 2
    assert result.new_models == ({"a": 2} if result.comparisons["a"].promote else {})
    add_plant(tmp_path, "a", table.assign(energy_kwh=table["energy_kwh"] + 1))
    assert not sk_dss.run(Workspace(tmp_path)).comparisons


def test_a_plant_can_choose_its_estimator(tmp_path):
    add_plant(tmp_path, "a", records(days=200))
    sk_dss.run(Workspace(tmp_path))
    add_plant(tmp_path, "a", records(days=200), estimator="thesis")
    sk_dss.run(Workspace(tmp_path))
    assert sk_dss.load_model(Workspace(tmp_path), "a").method == "thesis"


@pytest.mark.usefixtures("database_url")
def test_renaming_keeps_history_and_models(tmp_path, cli):
    add_plant(tmp_path, "a", records())
    cli("-C", tmp_path, "run")
    before = sk_dss.export(Workspace(tmp_path), "daily")
    add_plant(tmp_path, "a", records().tail(30))
    cli("-C", tmp_path, "plant", "rename", "a", "b")
    pd.testing.assert_frame_equal(sk_dss.export(Workspace(tmp_path), "daily"), before.assign(plant="b"))
    assert sk_dss.reported_ranking(Workspace(tmp_path))["plant"].tolist() == ["b"]
    cli("-C", tmp_path, "plant", "rename", "b", "../b", exit_code=2)


def test_backtest_writes_its_table_and_plot(tmp_path, cli):
    add_plant(tmp_path, "a", records(days=300))
    cli("-C", tmp_path, "run")
    assert len(printed(cli("-C", tmp_path, "backtest", "a", "--format", "csv"))) > 0
    assert "Plotly" in (tmp_path / "reports/backtests/a.html").read_text(encoding="utf-8")


def test_a_rollback_restores_the_results_and_holds_until_it_is_undone(tmp_path):
    table = records(days=1200)
    for step in (500, 700, 900):
        table.loc[table.index[step:], ["cod_in_mg_l", "bod_in_mg_l"]] *= 1.6
    add_plant(tmp_path, "a", table.iloc[:500])
    workspace = Workspace(tmp_path)
    sk_dss.run(workspace)
    add_plant(tmp_path, "a", table.iloc[:556])
    sk_dss.run(workspace)
    first = sk_dss.export(workspace, "daily")
    assert sk_dss.run(workspace, retrain=True).new_models == {"a": 2}
    second = sk_dss.export(workspace, "daily")
    assert not first["pe"].equals(second["pe"])

    sk_dss.activate_model(workspace, "a", 1)
    assert "activate a 2" in sk_dss.run(workspace, retrain=True).comparisons["a"].reason
    pd.testing.assert_frame_equal(sk_dss.export(workspace, "daily"), first, check_exact=True)
    sk_dss.activate_model(workspace, "a", 2)
    pd.testing.assert_frame_equal(sk_dss.export(workspace, "daily"), second, check_exact=True)

    sk_dss.activate_model(workspace, "a", 1)
    add_plant(tmp_path, "a", table.iloc[:850])
    assert not sk_dss.run(workspace, retrain=True).new_models
    sk_dss.activate_model(workspace, "a", 2)
    assert active(tmp_path) == {2}
    add_plant(tmp_path, "a", table)
    assert sk_dss.run(workspace).new_models == {"a": 3}


def test_the_newest_version_is_not_held_though_it_is_pinned(tmp_path):
    table = records("b", days=700)  # with these samples the challenger clearly wins
    table.loc[table.index[500:], ["cod_in_mg_l", "bod_in_mg_l"]] *= 1.6
    add_plant(tmp_path, "a", table.iloc[:500])
    workspace = Workspace(tmp_path)
    sk_dss.run(workspace)
    with workspace.database.writing() as connection:
        connection.exec_driver_sql("UPDATE plant SET model_pinned = true")
    add_plant(tmp_path, "a", table)
    assert sk_dss.run(workspace, retrain=True).new_models == {"a": 2}


def test_a_version_from_another_pe_basis_cannot_be_activated(tmp_path):
    add_plant(tmp_path, "a", records(days=300))
    sk_dss.run(Workspace(tmp_path))
    (tmp_path / "sk-dss.toml").write_text('pe_basis = "bod"')
    workspace = Workspace(tmp_path)
    assert sk_dss.run(workspace).new_models == {"a": 2}
    with pytest.raises(sk_dss.ConfigError, match="another basis"):
        sk_dss.activate_model(workspace, "a", 1)
    assert sk_dss.rank(workspace)["pe_basis"].tolist() == ["bod"]
