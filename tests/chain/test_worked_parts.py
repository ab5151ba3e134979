"""Meters' shares, far results, solutions' records and yearly tables, on figures that can be worked out by hand."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from fleets import END
from steady import RULES, SETTINGS

from sk_dss.advice import Saving
from sk_dss.chain.inputs import Share, energy_supply, energy_uses, usual_level_if_far
from sk_dss.chain.results import Application
from sk_dss.chain.solutions import counted_once, suitable, tried_solutions
from sk_dss.chain.yearly import rank_years
from sk_dss.config.base import load_rules
from sk_dss.config.rules import Benchmark
from sk_dss.config.solutions import Solution
from sk_dss.findings import verbatim
from sk_dss.records import Entry


def test_the_rest_is_what_the_meters_leave_and_supply_needs_generation():
    days = {"energy_kwh": np.array([1000.0]), "aeration_kwh": np.array([600.0]), "energy_bought_kwh": np.array([700.0])}
    assert energy_uses(days) == [Share("aeration_kwh", 600, 60), Share(None, pytest.approx(400), 40)]
    assert energy_supply(days) == []
    assert [share.percent for share in energy_supply(days | {"energy_generated_kwh": np.array([300.0])})] == [30, 70]


@pytest.mark.parametrize(
    ("results", "value", "usual"),
    [
        ([90, 100, 110], 260, 100),
        ([90, 100, 110], 39, 100),
        ([90, 100, 110], 240, None),
        ([90, 100, 900], 260, None),
        ([90, 110], 900, None),
    ],
    ids=["high", "low", "not far", "seen before", "too few results"],
)
def test_a_result_is_far_beyond_two_and_a_half_times_the_median(results, value, usual):
    assert usual_level_if_far({"tss_in_mg_l": np.array(results, float)}, Entry(END, "tss_in_mg_l", value)) == usual


def test_a_solutions_saving_is_the_mean_of_its_own_with_errors_added_as_squares():
    def applied(solution, share, error):
        return Application(solution, END, Saving(verbatim(""), True, 60, share, share - error, share + error))

    written = {key: Solution(title=key, text="Do it.", scenarios=["energy_high"], source="a test") for key in "abc"}
    worst, best = [applied("a", -0.2, 0.01)], [applied("c", 0.10, 0.03), applied("c", 0.20, 0.04)]
    tried = tried_solutions(written, worst + best, {})
    assert [(each.id, each.applied) for each in tried] == [("c", 2), ("b", 0), ("a", 1)]
    assert tried[0].saving_share == pytest.approx((0.15, 0.125, 0.175))


def test_a_yearly_table_is_ranked_by_cod_or_else_bod_and_within_its_group():
    plants = pd.DataFrame(
        {
            "plant": ["by cod", "by bod", "in MWh", "elsewhere"],
            "region": ["North", "North", "North", "South"],
            "flow_m3": 365_000.0,
            "energy_kwh": [200_000, 250_000, 200, 100_000],
            "cod_in_mg_l": [600, np.nan, 600, 600],
            "bod_in_mg_l": [np.nan, 300, np.nan, np.nan],
        }
    )
    by_cod, by_bod, in_mwh = rank_years(plants, SETTINGS, RULES, {"region": "north"}).standings()
    assert (by_cod.pe_basis, by_cod.energy_kwh_per_pe_year) == ("cod", pytest.approx(40))
    assert (by_bod.pe_basis, by_bod.energy_kwh_per_pe_year) == ("bod", pytest.approx(50))
    assert (in_mwh.reason.code, in_mwh.energy_kwh_per_pe_year, in_mwh.rank) == ("implausible_year", None, None)


def test_a_benchmark_for_one_treatment_is_for_its_plants_alone():
    own = Benchmark(kpi="energy_kwh_per_pe_year", source="a test", good=11, poor=22, treatment="filtration")
    figures = {"flow_m3": 365_000.0, "energy_kwh": 200_000.0, "cod_in_mg_l": 600.0}
    plants = pd.DataFrame({"plant": ["a", "b"], "treatment": ["filtration", "activated_sludge"]} | figures)
    standings = rank_years(plants, SETTINGS, replace(RULES, benchmarks=(*RULES.benchmarks, own))).standings()
    assert {each.plant: each.benchmark_good == 11 for each in standings} == {"a": True, "b": False}


def test_a_plant_that_treats_too_little_gets_no_solution_that_risks_its_effluent():
    shipped = tried_solutions(load_rules(Solution, "solutions", None), [], {})
    scenarios = ["energy_high", "energy_rise", "underloaded"]
    usual, careful = ({each.id for each in suitable(shipped, scenarios, fails)} for fails in (False, True))
    assert usual - careful == {"aeration_lower_oxygen", "aeration_control", "take_tanks_out", "shorten_sludge_age"}


@pytest.mark.parametrize(
    ("first", "second", "days_apart", "claims"),
    [
        ("aeration", "aeration", 20, [True, False]),
        ("aeration", "aeration", 120, [True, True]),
        (None, "pump_p1", 20, [False, True]),
        ("aeration", "blowers", 0, [False, True]),
        ("pump_p1", "pump_p2", 0, [True, True]),
        (None, "engine", 0, [True, True]),
    ],
)
def test_two_remedies_on_one_meter_do_not_both_claim_its_saving(first, second, days_apart, claims):
    def applied(solution, day, stage):
        return Application(solution, day, Saving(verbatim(""), True, 60, kwh_per_year=1000, stage=stage))

    counted = counted_once([applied("a", END, first), applied("b", END + timedelta(days_apart), second)])
    assert [each.saving.claimed for each in counted] == claims
    assert sum(each.saving.kwh_per_year or 0 for each in counted) == 1000 * sum(claims)
