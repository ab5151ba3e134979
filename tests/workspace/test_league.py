from datetime import date

import pandas as pd
import pytest
from fleets import add_plant, printed, records

import sk_dss
from sk_dss import Workspace


def ranking(root, **options):
    return sk_dss.rank(Workspace(root), **options).set_index("plant")


def test_copies_with_scaled_energy_rank_in_that_order(tmp_path):
    table, factors = records(days=370), [0.2, 0.3, 0.5, 1, 1.05, 2, 4, 8]
    for factor in factors:
        add_plant(tmp_path, f"x{9 - factor}", table.assign(energy_kwh=table["energy_kwh"] * factor))
    sk_dss.run(Workspace(tmp_path))
    assert ranking(tmp_path)["rank"].to_dict() == {f"x{9 - f}": place for place, f in enumerate(factors, 1)}


def test_unranked_plants_say_why(tmp_path):
    table = records(days=900)
    add_plant(tmp_path, "fine", table)
    add_plant(tmp_path, "lagging", table.iloc[:-10])
    add_plant(tmp_path, "old", table.iloc[:400])
    add_plant(tmp_path, "new", table.tail(100))
    add_plant(tmp_path, "retired", table, retired=date(2024, 12, 1))
    add_plant(tmp_path, "unmetered", table.drop(columns="energy_kwh"))
    add_plant(tmp_path, "unsampled", table[["flow_m3", "energy_kwh"]])
    add_plant(tmp_path, "bill", table.rename(columns={"energy_kwh": "energy_bought_kwh"}), generates_power=True)
    add_plant(tmp_path, "megawatts", table.assign(energy_kwh=table["energy_kwh"] / 1000))
    assert not sk_dss.run(Workspace(tmp_path)).failed
    result = ranking(tmp_path)
    assert result["reason"].dropna().str[:19].to_dict() == {
        "bill": "no energy data: it ",
        "megawatts": "implausible kWh/PE/",
        "new": "too few days: " + f"{result.loc['new', 'coverage']:.0%} o",
        "old": "stale: its energy d",
        "retired": "retired on 2024-12-",
        "unmetered": "no energy data",
        "unsampled": "no influent COD or ",
    }
    assert result.loc["fine", "as_of"] == table.index[-1]
    each = ranking(tmp_path, as_of="each")
    assert result.loc["old", "last_score"] == pytest.approx(each.loc["old", "score"])
    assert pd.notna(ranking(tmp_path, as_of=date(2024, 6, 30)).loc["retired", "rank"])


def test_the_five_real_plants(tmp_path, real_data, cli):
    for path in (real_data / "tidy").glob("*.csv"):
        add_plant(tmp_path, path.stem, pd.read_csv(path, index_col=0))
    cli("-C", tmp_path, "run", "--workers", 1)
    daily = printed(cli("-C", tmp_path, "export", "daily", "--format", "csv")).set_index(["plant", "date"])
    first = daily.loc["melbourne", "2014-01-01"]
    assert (round(first["pe"]), round(first["energy_kwh_per_pe_year"], 2)) == (1_360_778, 47.17)
    assert daily.loc[("muscatine", "2020-01-01"), "pe"] == pytest.approx(10220.612 * 108 / 60)
    assert daily.loc[daily["flow_m3"].notna(), "pe"].notna().all()
    sound = pd.read_csv(real_data / "tidy" / "melbourne.csv", index_col=0).drop("2014-11-23")  # under half its energy
    expected = 365 * sound["energy_kwh"].sum() / (sound["flow_m3"] * sound["cod_in_mg_l"] / 120).sum()
    assert ranking(tmp_path, window=2100).loc["melbourne", "energy_kwh_per_pe_year"] == pytest.approx(expected)
    table = printed(cli("-C", tmp_path, "rank", "--format", "csv")).set_index("plant")
    assert table["rank"].dropna().to_dict() == {"melbourne": 1}
    assert table.loc["oewa", "reason"].startswith("stale")
    assert set(table.loc[["tilburg", "manresa", "muscatine"], "reason"]) == {"no energy data"}
    each = printed(cli("-C", tmp_path, "rank", "--as-of", "each", "--format", "csv"))
    assert each.dropna(subset="rank")["plant"].tolist() == ["oewa", "melbourne"]


def test_in_a_yearly_table_each_plant_has_its_own_balance():
    table = pd.DataFrame(
        {
            "plant": ["buys", "generates", "sells too", "only sells"],
            "energy_bought_kwh": 300_000,
            "energy_generated_kwh": [None, 100_000, 250_000, None],
            "energy_exported_kwh": [None, None, 50_000, 50_000],
        }
    ).assign(flow_m3=730_000, cod_in_mg_l=600)  # 10,000 PE
    found = sk_dss.benchmark(table).ranking.set_index("plant")["energy_kwh_per_pe_year"]
    assert found.dropna().to_dict() == pytest.approx({"buys": 30, "generates": 40, "sells too": 50})


def test_a_stale_plants_page_gives_its_last_year(tmp_path):
    steady = pd.DataFrame({"flow_m3": 2000, "cod_in_mg_l": 600, "energy_kwh": 1200}, records(days=900).index)
    add_plant(tmp_path, "current", steady)
    add_plant(tmp_path, "old", steady[:400])
    sk_dss.run(Workspace(tmp_path))
    page = (tmp_path / "reports/plants/old.html").read_text(encoding="utf-8")
    assert "it used 43.8 kWh per PE, at a load of 10,000 PE" in page
