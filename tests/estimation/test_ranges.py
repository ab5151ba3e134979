"""Ranges and means on simulated plants that are hard in one way each. Every figure is over several plants."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from planted_loads import LAB, sampled, true_days, with_industry, with_scatter, with_spills

from sk_dss.config.estimation import EstimationSettings
from sk_dss.estimation import LoadModel, estimate, train

COD = "cod_in_mg_l"
SETTINGS = EstimationSettings()
PLANTS = range(12)


def hidden_days(truths, every, unsampled_end=0):
    """The estimates of all days without a sample, beside the truth."""
    parts = []
    for truth in truths:
        days = sampled(truth, every)
        days.loc[days.index[len(days) - unsampled_end :], LAB] = np.nan
        result = estimate(train(days, SETTINGS), days).assign(true=truth[COD], flow=truth["flow_m3"])
        parts.append(result.assign(newest=np.arange(len(days)) >= len(days) - unsampled_end)[days[COD].isna()])
    return pd.concat(parts)


def cover(days):
    return days["true"].between(days[f"{COD}_low"], days[f"{COD}_high"]).mean()


def bias(days):
    return days[COD] @ days["flow"] / (days["true"] @ days["flow"]) - 1


def width(days):
    return np.log(days[f"{COD}_high"] / days[f"{COD}_low"]).mean()


@pytest.mark.parametrize(
    "plant",
    [lambda seed: with_industry(true_days(seed=seed, weekend=0), 0.6), lambda seed: true_days(seed=seed, weekend=-0.5)],
    ids=["shown by the flow", "shown by ammonium"],
)
def test_weekends_hold_where_industry_rests_and_only_wednesdays_are_sampled(plant):
    days = hidden_days(map(plant, PLANTS), 7)
    weekend, midweek = days[days.index.day_of_week >= 5], days[days.index.day_of_week.isin([1, 3])]
    assert cover(weekend) > 0.8
    assert 0.85 < cover(days) < 0.96
    assert width(midweek) < 0.75 * width(weekend)


def test_a_plant_without_industry_does_not_pay_for_it():
    days = hidden_days((true_days(seed=seed, weekend=0) for seed in PLANTS), 7)
    assert 0.88 < cover(days) < 0.94


def test_frequent_spills_count_in_the_load():
    days = hidden_days((with_spills(true_days(1100, seed=seed), 0.06, seed) for seed in PLANTS), 6)
    assert abs(bias(days)) < 0.03  # the spills are 13 % of the load
    assert 0.85 < cover(days) < 0.95


def test_one_spill_does_not_make_a_habit():
    days = sampled(true_days())
    days.loc[days.index[350], LAB] *= 10
    np.testing.assert_allclose(train(days, SETTINGS).estimator.spill_factor, 1, atol=0.002)


def test_the_newest_ranges_follow_the_plants_recent_errors():
    calmer, wilder = (
        hidden_days((with_scatter(true_days(seed=seed, noise=0), scatter, seed) for seed in range(20)), 4, 12)
        for scatter in (np.linspace(0.3, 0.1, 730), np.linspace(0.1, 0.3, 730))
    )
    calmer, wilder = calmer[calmer["newest"]], wilder[wilder["newest"]]
    assert 0.84 < cover(calmer) < 0.96
    assert 0.83 < cover(wilder) < 0.96
    assert width(calmer) < 0.75 * width(wilder)


def test_a_new_day_without_a_sample_changes_no_earlier_range():
    days = sampled(with_spills(true_days(), 0.06, 0))
    model = train(days.iloc[:600], SETTINGS)
    before, after = (estimate(model, days.iloc[:stop]) for stop in (702, 707))  # samples fall on rows 700 and 707
    pd.testing.assert_frame_equal(before, after.iloc[:702], rtol=1e-10)


def test_a_model_stored_by_0_2_0_gives_the_estimates_that_it_gave_then():
    """Version 0.2.0 trained the stored model on these simulated days, and gave the expected values."""
    model = LoadModel.from_bytes(Path(__file__).with_name("load_model_0_2_0.bin").read_bytes())
    expected = [
        [524.7086, 415.6037, 650.2995, 71.7402],
        [513.6162, 431.3859, 605.0857, 52.9687],
        [432.7779, 342.1776, 537.1755, 59.6105],
    ]
    for each in (model, LoadModel.from_bytes(model.to_bytes())):
        np.testing.assert_allclose(estimate(each, sampled(true_days(200))).iloc[[3, 100, 199], :4], expected, atol=1e-3)


def test_industry_that_shows_only_in_the_energy_widens_the_range_and_moves_no_estimate():
    def plant(seed):
        days = true_days(seed=seed, weekend=-0.5).drop(columns="nh4_in_mg_l")
        load = days["flow_m3"] * days[COD]
        return days.assign(energy_kwh=(load + load.mean()) / 3000)

    metered = hidden_days(map(plant, PLANTS), 7)
    unmetered = hidden_days((plant(seed).drop(columns="energy_kwh") for seed in PLANTS), 7)
    assert cover(unmetered) < 0.8 < 0.87 < cover(metered)
    assert np.median(metered[COD] / unmetered[COD]) == pytest.approx(1, abs=0.01)
