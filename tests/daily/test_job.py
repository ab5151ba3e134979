"""The daily job, on both databases."""

import subprocess
import sys
from datetime import date

import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa
from fleets import add_plant, printed, records

import sk_dss
from sk_dss import Workspace
from sk_dss.estimation import REACH_DAYS
from sk_dss.store import schema

pytestmark = pytest.mark.usefixtures("database_url")


def run(root, **options):
    result = sk_dss.run(Workspace(root), **options)
    assert not result.failed
    return result


def export(root, table="daily"):
    return sk_dss.export(Workspace(root), table)


def everything(root):
    with Workspace(root).database.reading() as connection:
        tables = (table for table in schema.metadata.sorted_tables if table is not schema.run)
        return {table.name: connection.execute(table.select().order_by(*table.primary_key)).all() for table in tables}


def test_a_run_stores_what_assess_gives_and_a_second_changes_nothing(tmp_path):
    add_plant(tmp_path, "a", records())
    assert run(tmp_path).updated == ["a"]
    alone = sk_dss.assess(tmp_path / "data/a.csv")
    pd.testing.assert_frame_equal(export(tmp_path), alone.daily)
    pd.testing.assert_frame_equal(
        export(tmp_path, "monthly").drop(columns="compliance"), alone.monthly.drop(columns="compliance")
    )
    before = everything(tmp_path)
    assert run(tmp_path).unchanged == ["a"]
    assert everything(tmp_path) == before


def test_plain_sql_reads_the_results(tmp_path):
    table = records()
    add_plant(tmp_path, "a", table)
    run(tmp_path)
    day = table.dropna().iloc[3]
    query = sa.text(f"SELECT pe, cod_in_origin, strengths FROM daily WHERE plant = 'a' AND date = '{day.name.date()}'")
    with Workspace(tmp_path).database.reading() as connection:
        pe, origin, strengths = connection.execute(query).one()
    assert (pe, origin) == (pytest.approx(day["flow_m3"] * day["cod_in_mg_l"] / 120), "measured")
    assert '"energy: ' in strengths


def test_day_by_day_gives_what_a_rebuild_gives(tmp_path):
    table = records(days=800)
    for raised in (slice(300, 360), slice(740, 800)):
        table.loc[table.index[raised], "energy_kwh"] *= 1.3
    for end in (760, 761, 770, 800):
        add_plant(tmp_path, "a", table.iloc[:end])
        run(tmp_path)
    tables = ("daily", "monthly", "findings", "alerts", "scenarios")
    stepwise = [export(tmp_path, name) for name in tables]
    assert len(stepwise[3]) >= 2
    run(tmp_path, rebuild=True)
    for name, expected in zip(tables, stepwise, strict=True):
        pd.testing.assert_frame_equal(export(tmp_path, name), expected, rtol=1e-6, atol=1e-5)


@pytest.mark.parametrize("estimator", ["default", "neural"])
def test_each_new_day_leaves_what_a_rebuild_would_whatever_its_gaps(tmp_path, estimator):
    table = records(days=330)[:"2024-12-08"]
    table = table.mask(np.random.default_rng(1).random(table.shape) < 0.3)
    table.loc["2024-03-20", ["flow_m3", "energy_kwh"]] = [6000, 2e6]
    table.loc["2024-11-27":"2024-12-02", "energy_kwh"] /= 3
    confirmed = [{"from": date(2024, 3, 20), "until": date(2024, 3, 20)}]
    table.loc["2024-11-30", ["flow_m3", "cod_in_mg_l"]] = [np.nan, 900]
    table.loc[["2024-11-29", "2024-12-01"], "flow_m3"] = 6000
    for end in range(len(table) - 12, len(table) + 1):
        add_plant(tmp_path, "a", table.iloc[:end], estimator=estimator, confirm=confirmed)
        run(tmp_path)
        stepwise = {name: export(tmp_path, name) for name in ("daily", "monthly", "findings", "suspect")}
        run(tmp_path, rebuild=True)
        for name, expected in stepwise.items():
            pd.testing.assert_frame_equal(export(tmp_path, name), expected, rtol=1e-6, atol=1e-5)
    assert {"kpi_withheld", "suspect_value"} <= set(stepwise["findings"]["code"])


def test_a_late_result_revises_its_neighbours_without_retraining_and_the_old_ranking_stays(tmp_path):
    table = records()
    late = table["cod_in_mg_l"].dropna().index[-20]
    add_plant(tmp_path, "a", table.assign(**{n: table[n].drop(late) for n in ("cod_in_mg_l", "bod_in_mg_l")}))
    run(tmp_path, today=date(2025, 1, 1))
    before, ranking = export(tmp_path).set_index("date"), sk_dss.rank(Workspace(tmp_path))
    table.loc[late, ["cod_in_mg_l", "bod_in_mg_l"]] *= 1.3
    add_plant(tmp_path, "a", table)
    assert not run(tmp_path, today=date(2025, 1, 2)).new_models
    after = export(tmp_path).set_index("date")
    assert (before.loc[late, "cod_in_origin"], after.loc[late, "cod_in_origin"]) == ("estimated", "measured")
    moved = (after["cod_in_mg_l"] / before["cod_in_mg_l"] - 1).dropna()
    assert moved[late + pd.Timedelta(days=1)] > 0.005
    assert moved[: late - pd.Timedelta(days=REACH_DAYS + 1)].abs().max() < 1e-9
    pd.testing.assert_frame_equal(sk_dss.reported_ranking(Workspace(tmp_path), on=date(2025, 1, 1)), ranking)
    assert sk_dss.reported_ranking(Workspace(tmp_path)).loc[0, "pe"] > ranking.loc[0, "pe"]


def test_a_corrected_value_keeps_its_history_and_a_short_file_deletes_nothing(tmp_path):
    table = records().dropna(subset="energy_kwh")
    add_plant(tmp_path, "a", table)
    run(tmp_path)
    days, old = len(export(tmp_path)), table["energy_kwh"].iloc[-5]
    table.loc[table.index[-5], "energy_kwh"] = 4000
    add_plant(tmp_path, "a", table.tail(30))
    run(tmp_path)
    daily = export(tmp_path).set_index("date")
    assert (len(daily), daily.loc[table.index[-5], "energy_kwh"]) == (days, 4000)
    assert export(tmp_path, "revisions")[["old", "new"]].to_numpy().tolist() == [[old, 4000]]


def test_a_changed_mapping_or_benchmark_regrades_history(tmp_path):
    add_plant(tmp_path, "a", records())
    run(tmp_path)
    before = export(tmp_path)
    add_plant(
        tmp_path, "a", records().tail(30), source=[{"path": "data/a.csv", "columns": {"energy_kwh": {"factor": 2}}}]
    )
    run(tmp_path)
    np.testing.assert_allclose(export(tmp_path)["energy_kwh_per_pe_year"], 2 * before["energy_kwh_per_pe_year"])
    (tmp_path / "kpi_rules").mkdir()
    lenient = '[energy_per_pe]\nkpi = "energy_kwh_per_pe_year"\ngood = 900\npoor = 1000\nsource = "test"'
    (tmp_path / "kpi_rules/benchmarks.toml").write_text(lenient)
    run(tmp_path)
    assert set(export(tmp_path)["score"].dropna()) == {100}


@pytest.mark.parametrize(("file", "text"), [("data/b.csv", "nothing,useful\n1,2\n"), ("plants/b.toml", "nmae = 'b'")])
def test_a_broken_plant_fails_alone_and_keeps_its_results(tmp_path, cli, file, text):
    for name in "ab":
        add_plant(tmp_path, name, records(name, days=200))
    run(tmp_path)
    before = export(tmp_path)
    (tmp_path / file).write_text(text)
    assert "Error: b: " in cli("-C", tmp_path, "run", "--workers", 1, exit_code=3).stderr
    pd.testing.assert_frame_equal(export(tmp_path), before)
    add_plant(tmp_path, "b", records("b", days=200))
    cli("-C", tmp_path, "run", "--workers", 1)


def test_energy_from_bills_is_ranked_on_whole_bills_with_no_daily_values(tmp_path, cli):
    table = records(days=800).interpolate(limit_area="inside")[["flow_m3", "cod_in_mg_l"]].dropna()
    ends = pd.to_datetime(["2023-09-11", "2023-12-10", "2024-03-14", "2024-06-09", "2024-09-12", "2024-12-09"])
    bills = pd.DataFrame(
        {"from": ends[:-1] + pd.Timedelta(days=1), "to": ends[1:], "kWh": [6e5, 3e5, 3.2e5, 2.8e5, 3e5]}
    )
    columns = {"start": "from", "date": "to", "energy_kwh": {"column": "kWh", "kind": "bill"}}
    add_plant(tmp_path, "a", table, source=[{"path": "data/a.csv"}, {"path": "data/bills.csv", "columns": columns}])
    bills.to_csv(tmp_path / "data/bills.csv", index=False)
    run(tmp_path)
    pe = (table["flow_m3"] * table["cod_in_mg_l"] / 120)["2023-12-11":"2024-12-09"]
    rank = sk_dss.rank(Workspace(tmp_path)).iloc[0]
    assert (rank["rank"], rank["energy_basis"]) == (1, "bills")
    assert rank["energy_kwh_per_pe_year"] == pytest.approx(365 * 1.2e6 / pe.sum())
    assert export(tmp_path)["energy_kwh"].isna().all()
    assert export(tmp_path, "monthly")["energy_kwh_per_pe_year"].isna().all()
    assert printed(cli("-C", tmp_path, "export", "bills", "--format", "csv"))["score"].count() == 5


def test_the_fleets_quartiles_are_frozen_until_a_retraining_or_a_correction(tmp_path):
    table = (
        records(days=200).dropna(subset=["flow_m3", "energy_kwh"]).assign(cod_in_mg_l=np.nan)[["flow_m3", "energy_kwh"]]
    )
    table["cod_in_mg_l"] = np.random.default_rng(0).uniform(500, 700, len(table)).round()
    (tmp_path / "sk-dss.toml").write_text('benchmarks = "fleet"')
    for number in range(21):
        add_plant(tmp_path, f"p{number:02}", table.assign(energy_kwh=table["energy_kwh"] * (1 + number / 10)))
    run(tmp_path)
    first = sk_dss.rank(Workspace(tmp_path))
    assert first.loc[[5, 15], "score"].tolist() == pytest.approx([75, 25], abs=0.01)
    assert export(tmp_path).groupby("plant")["score"].median()["p10"] == pytest.approx(50, abs=5)
    later = pd.concat([table, table.tail(60).shift(60, freq="D")])
    for number in range(21):
        add_plant(tmp_path, f"p{number:02}", later.assign(energy_kwh=later["energy_kwh"] * (1 + number / 10)))
    run(tmp_path)
    add_plant(tmp_path, "p00", later.assign(energy_kwh=later["energy_kwh"] * np.r_[np.ones(len(later) - 1), 1.05]))
    assert run(tmp_path).updated == ["p00"]
    assert sk_dss.rank(Workspace(tmp_path))["benchmark_good"].equals(first["benchmark_good"])
    run(tmp_path, retrain=True)
    retrained = sk_dss.rank(Workspace(tmp_path))
    assert retrained.loc[5, "score"] == pytest.approx(75, abs=0.01)
    add_plant(tmp_path, "p00", later.assign(energy_kwh=later["energy_kwh"] * 4))
    run(tmp_path)
    corrected = sk_dss.rank(Workspace(tmp_path))
    assert corrected.loc[5, ["plant", "score"]].tolist() == ["p06", pytest.approx(75, abs=0.01)]


def test_a_days_run_does_not_import_scikit_learn(tmp_path):
    add_plant(tmp_path, "a", records().iloc[:-1])
    run(tmp_path)
    add_plant(tmp_path, "a", records())
    heavy = "{'sklearn', 'pint'} & set(sys.modules)"
    script = f"import sys, sk_dss; print(sk_dss.run(sk_dss.Workspace()).updated, {heavy})"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout == "['a'] set()\n"
