"""Ranks, peers and savings, through `benchmark`."""

import runpy
from pathlib import Path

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


def test_a_single_plants_target_is_the_best_quarter_of_like_plants():
    (plant,) = ranked(fleet([37.5], pe=150_000)).itertuples()  # 30,000 m3 a day, where the table says 27.5
    assert plant.saving_kwh_per_year == pytest.approx(10 * 150_000)
    assert plant.saving_kwh_per_year_low < plant.saving_kwh_per_year < plant.saving_kwh_per_year_high
    assert plant.target_basis == "best quarter of like plants"


def test_a_plant_outside_the_fitted_plants_is_marked():
    table = ranked(fleet([30] * 4, pe=[1e4, 100, 1e4, 1e7], cod=[600, 600, 900, 900]))
    assert table["outside_fit"].fillna("").tolist() == ["", "size", "strength", "size strength"]


def test_a_treatment_earns_its_allowance_unless_the_effluent_contradicts_it():
    treatment = ["activated sludge", "Nitrification", "nitrification", "nitrification", "filtration", "filtration"]
    effluent = {"nh4_out_mg_l": [1, 1, np.nan, 30, 1, 1], "tss_out_mg_l": [5, 5, 5, 5, 5, 25]}
    good = ranked(fleet([30] * 6, treatment=treatment, **effluent))["benchmark_good"]
    assert (good / good.iloc[0]).tolist() == pytest.approx([1, 1.12, 1.12, 1, 1.16, 1])


@pytest.mark.parametrize(("header", "metre"), [("lift_m", 1), ("Lift (ft)", 1 / 0.3048)])
def test_a_lift_above_ten_metres_earns_its_energy_unless_it_is_impossible(header, metre):
    good = ranked(fleet([30] * 4, **{header: metre * np.array([np.nan, 8, 30, 300])}))["benchmark_good"]
    assert (good - good.iloc[0]).tolist() == pytest.approx([0, 0, 20 * 73 * 0.004, 0])  # 73 m3 a PE and year


def test_a_misfit_is_reported_and_the_fleets_own_quartiles_mend_it_with_the_same_allowances():
    random = np.random.default_rng(1)
    table = fleet(250 * random.lognormal(0, 0.3, 80), 10 ** random.uniform(4, 6, 80), random.uniform(150, 600, 80))
    published = sk_dss.benchmark(table)
    assert [finding.code for finding in published.findings] == ["benchmark_misfit"]
    own = sk_dss.benchmark(table, settings=sk_dss.Settings(benchmarks="fleet"))
    assert not own.findings
    assert ((own.ranking["score"] > 75).sum(), (own.ranking["score"] < 25).sum()) == (20, 20)
    ratios = own.ranking.set_index("plant")["benchmark_good"] / published.ranking.set_index("plant")["benchmark_good"]
    assert ratios.to_numpy() == pytest.approx(ratios.mean())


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
    assert not result.findings  # by size alone, over half of these plants were "poor"


def test_real_plants_reach_the_best_quarter_whatever_their_sewage_and_size(real_data):
    path = real_data / "yearly/china-15-provinces.csv"
    table = ranked(path).dropna(subset="rank").join(pd.read_csv(path, index_col="plant")[["cod_in_mg_l", "flow_m3"]])
    for name in ("cod_in_mg_l", "flow_m3"):
        shares = (table["rank"] <= len(table) / 4).groupby(pd.qcut(table[name], 5), observed=True).mean()
        assert shares.max() / shares.min() < 1.4
    assert [(table["percentile"] < percent).mean() for percent in (25, 50, 75)] == pytest.approx(
        [0.25, 0.5, 0.75], abs=0.01
    )


def test_the_shipped_benchmark_is_what_its_script_fits(real_data):
    script = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/fit_like_plants.py"))
    fitted = script["fit"](script["plausible_plants"](real_data / "yearly/china-15-provinces.csv"))
    shipped = sk_dss.load_rulebook().benchmarks[0].model_dump()
    for name, figures in fitted.items():
        np.testing.assert_allclose((shipped | shipped["allowances"])[name], figures, rtol=0.005, atol=0.011)
