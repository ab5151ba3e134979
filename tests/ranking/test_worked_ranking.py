"""The ranking's methods, on fleets small enough to work out by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sk_dss import ranking
from sk_dss.config.rules import Benchmark
from sk_dss.config.settings import Tolerance
from sk_dss.kpi import RANKED_KPI
from sk_dss.ranking.ranks import total_sd
from sk_dss.workspace.folder import load_rulebook

RULEBOOK = load_rulebook()
EXACT = Tolerance(flow=0, energy=0, lab=0)


def scored(kwh_per_pe_year, pe=10_000.0, cod_mg_l=600, **columns):
    kpis = dict.fromkeys([RANKED_KPI, f"{RANKED_KPI}_low", f"{RANKED_KPI}_high"], np.array(kwh_per_pe_year, float))
    usual = {
        "plant": [f"p{number:02}" for number in range(len(kwh_per_pe_year))],
        "benchmark_good": 40.0,
        "benchmark_poor": 80.0,
        "pe": pe,
        "long_run_pe": pe,
        "long_run_flow_m3": pe * 120 / cod_mg_l,
        "treatment": "activated_sludge",
        "converted": False,
        "reason": None,
        "tariff_per_kwh": 0.2,
        "grid_kg_co2_per_kwh": 0.35,
    }
    return ranking.with_scores(pd.DataFrame(kpis | usual | columns), RULEBOOK)


def test_money_is_by_the_tariff_and_co2_by_the_grid_factor():
    table = ranking.with_savings(scored([50, 50], grid_kg_co2_per_kwh=[0.35, None]), EXACT)
    for end in ("", "_low", "_high"):  # (50 - 40) kWh/PE/y x 10,000 PE
        assert table[f"saving_kwh_per_year{end}"].tolist() == pytest.approx([100_000, 100_000])
        assert table[f"saving_money_per_year{end}"].tolist() == pytest.approx([20_000, 20_000])
        assert table[f"saving_kg_co2_per_year{end}"].tolist() == pytest.approx([35_000, np.nan], nan_ok=True)


@pytest.mark.parametrize("count", [2, 30])
def test_the_target_is_the_benchmarks_good_in_a_fleet_of_any_size(count):
    table = ranking.with_savings(scored([55] * count), EXACT)
    assert set(table["target_basis"]) == {"target_best_quarter"}
    assert set(table["target_kwh_per_pe_year"]) == {40}


def test_good_and_poor_are_the_25th_and_the_75th_percentile():
    assert scored([40, 80, 1, 999])["percentile"].tolist() == pytest.approx([25, 75, 1, 99])


def test_the_benchmarks_ends_are_graded_good_and_poor():
    grades = scored([20, 40, 60, 80, 120, np.nan])["grade"]
    assert grades.fillna("").tolist() == ["excellent", "good", "fair", "poor", "very poor", ""]


def test_an_error_in_the_load_partly_cancels_against_the_benchmark():
    # Good falls from 39.2 to 27.5 over a tenfold flow, and with the strength to the power 0.675.
    (plant,) = scored([50], pe=5e4).itertuples()
    assert (plant.lab_effect, plant.flow_effect) == pytest.approx((1 - 0.675, 1 + np.log10(27.5 / 39.2)))


def test_a_benchmark_for_one_treatment_changes_nothing_for_other_plants():
    flat = Benchmark(kpi=RANKED_KPI, source="a test", good=30, poor=60, treatment="activated_sludge")
    plants = scored([40, 40], pe=1e5, treatment=["activated_sludge", "filtration"])
    rescored = ranking.with_scores(plants, replace(RULEBOOK, benchmarks=(*RULEBOOK.benchmarks, flat)))
    assert rescored["lab_effect"].tolist() == pytest.approx([1, 0.325])
    assert rescored["percentile"].tolist() == pytest.approx([np.nan, 25], nan_ok=True)
    assert ranking.with_savings(rescored, EXACT)["target_basis"].tolist() == ["target_benchmark", "target_best_quarter"]


def test_the_range_and_the_tolerances_add_as_variances():
    low, high = stats.lognorm(0.06, scale=50).ppf([0.05, 0.95])
    plants = scored([50], **{f"{RANKED_KPI}_low": low, f"{RANKED_KPI}_high": high})
    # The load's 5 % becomes 3 % where the benchmark cancels 40 % of it, and 6² + 3² + 2² = 7².
    found = total_sd(plants.assign(lab_effect=0.6, flow_effect=0.6), Tolerance(flow=0.03, lab=0.04, energy=0.02))
    assert found == pytest.approx([0.07], rel=1e-4)


def test_a_ranking_is_indexed_by_its_order():
    table = ranking.with_ranks(scored([70, 50, 60], reason=[None, None, "no_flow"]), EXACT)
    assert table["plant"].to_dict() == {0: "p01", 1: "p00", 2: "p02"}


@pytest.mark.parametrize(
    ("boundary", "below", "above"),
    [
        (2000, "under 2,000 PE", "2,000 to 10,000 PE"),
        (10_000, "2,000 to 10,000 PE", "10,000 to 100,000 PE"),
        (100_000, "10,000 to 100,000 PE", "over 100,000 PE"),
    ],
)
def test_a_size_on_a_boundary_is_in_the_larger_class(boundary, below, above):
    assert ranking.size_class(pd.Series([boundary - 1, boundary])).tolist() == [below, above]


def test_plants_that_are_all_alike_give_no_benchmark():
    assert ranking.fleet_benchmark(scored(np.linspace(50, 50.2, 20))) is None


@pytest.mark.parametrize(("kwh_per_pe_year", "are_better"), [(100, False), (30, True)])
def test_a_misfit_says_which_way_the_fleet_lies(kwh_per_pe_year, are_better):
    (finding,) = ranking.benchmark_misfit(scored([kwh_per_pe_year] * 7 + [60]))
    assert finding.values == {"count": 7, "plants": 8, "are_better": are_better}
