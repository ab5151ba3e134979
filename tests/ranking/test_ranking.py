"""Ranks, peers and savings, through `benchmark`."""

import numpy as np
import pandas as pd
import pytest

import sk_dss


def fleet(kwh_per_pe_year, pe=1e6, cod=600.0, **columns):
    table = pd.DataFrame({"kpi": kwh_per_pe_year, "pe": pe, "cod_in_mg_l": cod, **columns})
    table["plant"] = [f"p{number:03}" for number in range(len(table))]
    table["flow_m3"] = 365 * table["pe"] * 120 / table["cod_in_mg_l"]
    table["energy_kwh"] = table["kpi"] * table["pe"]
    return table.drop(columns=["kpi", "pe"])


def ranked(table, **options):
    return sk_dss.benchmark(table, **options).ranking.set_index("plant").sort_index()


def test_saturated_scores_are_ordered_by_the_ratio_to_the_benchmark():
    table = ranked(fleet([300, 5, 150, 8, 30, 30]))
    assert table["score"].tolist()[:4] == [0, 100, 0, 100]
    assert table["rank"].tolist() == [6, 1, 5, 2, 3, 3]


def test_rank_ranges_overlap_only_for_plants_within_the_tolerance():
    table = fleet([20, 30, 30.3, 45])
    assert ranked(table)[["rank_low", "rank_high"]].to_numpy().tolist() == [[1, 1], [2, 3], [2, 3], [4, 4]]
    exact = ranked(table, settings=sk_dss.Settings(tolerance={"flow": 0, "energy": 0, "lab": 0}))
    assert exact["rank_low"].tolist() == exact["rank_high"].tolist() == [1, 2, 3, 4]


def test_a_plant_with_only_bod_is_converted_with_a_wider_range():
    table = fleet([30, 30], bod_in_mg_l=300.0)
    table.loc[1, "cod_in_mg_l"] = np.nan
    kpis = ranked(table).filter(like="energy_kwh_per_pe_year").to_numpy()
    np.testing.assert_allclose(kpis, [[30, 30, 30], [30, 30 / (3.5 / 1.5) ** 0.5, 30 * (3.5 / 1.5) ** 0.5]])


def test_implausible_and_incomplete_rows_are_listed_unranked():
    table = fleet([30, 1.8, 30, 30, 30])
    table.loc[2, "flow_m3"] *= 100
    table.loc[3, "energy_kwh"] = 0
    table.loc[4, "flow_m3"] = np.nan
    result = ranked(table)
    assert result["rank"].count() == 1
    assert result["reason"].str[:11].tolist()[1:] == ["implausible", "implausible", "no energy d", "no flow"]
    assert result["score"].count() == result["saving_kwh_per_year"].count() == 1


def test_a_small_fleets_target_is_the_published_good():
    table = ranked(fleet([20, 33]))
    assert table["saving_kwh_per_year"].tolist() == pytest.approx([0, 10e6])
    assert table.loc["p001", "saving_kwh_per_year_low"] < 10e6 < table.loc["p001", "saving_kwh_per_year_high"]
    assert set(table["target_basis"]) == {"benchmark's good"}


def test_a_large_fleets_target_recovers_the_planted_effects_of_size_strength_and_treatment():
    random = np.random.default_rng(0)
    pe, cod, nitrifying = 10 ** random.uniform(3, 6, 900), random.uniform(150, 900, 900), random.random(900) < 0.5
    usual = 40 * (pe / 1e4) ** -0.15 * (cod / 500) ** -0.6 * np.where(nitrifying, 1.3, 1)
    treatment = np.where(nitrifying, "Nitrification", "activated sludge")
    table = ranked(fleet(usual * random.lognormal(0, 0.2, 900), pe, cod, treatment=treatment))
    assert table["target_kwh_per_pe_year"].to_numpy() == pytest.approx(usual * np.exp(-0.6745 * 0.2), rel=0.12)
    assert (table["saving_kwh_per_year"] == 0).mean() == pytest.approx(0.25, abs=0.01)


def test_a_misfit_is_reported_and_the_fleets_own_quartiles_mend_it():
    random = np.random.default_rng(1)
    table = fleet(130 * random.lognormal(0, 0.3, 80), 10 ** random.uniform(4, 6, 80), cod=200.0)
    (finding,) = sk_dss.benchmark(table).findings
    assert finding.code == "benchmark_misfit"
    assert "weak" in finding.message
    own = sk_dss.benchmark(table, settings=sk_dss.Settings(benchmarks="fleet"))
    assert not own.findings
    assert ((own.ranking["score"] > 75).sum(), (own.ranking["score"] < 25).sum()) == (20, 20)


def test_a_ranking_can_be_limited_to_a_group():
    table = fleet([20, 30, 40], region=["North", "South", "South"])
    assert ranked(table, group={"region": "south"})["rank"].to_dict() == {"p001": 1, "p002": 2}
    with pytest.raises(sk_dss.ConfigError, match="the nearest is 'South'"):
        ranked(table, group={"region": "Suoth"})


def test_the_chinese_plants(real_data):
    columns = {
        "plant": "id",
        "flow_m3": {"column": "annual_treatment_volume_10k_m3", "factor": 10_000, "unit": "m3"},
        "energy_kwh": "annual_electricity_consumption_kwh",
        "cod_in_mg_l": "cod_influent_mg_l",
    }
    result = sk_dss.benchmark(real_data / "raw/multi-china-93/wwtp_data_final.csv", columns)
    assert len(result.ranking) == 93
    assert 88 <= result.ranking["rank"].count() <= 92
    assert [finding.code for finding in result.findings] == ["benchmark_misfit"]
