import subprocess
import sys
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted_loads import LAB, sampled, true_days

from sk_dss.config.estimation import EstimationSettings
from sk_dss.estimation import REACH_DAYS, LoadModel, estimate, train
from sk_dss.estimation.residual_forest import ResidualForest
from sk_dss.findings import DataError
from sk_dss.forests import pack

COD = "cod_in_mg_l"
SETTINGS = EstimationSettings()
TRUTH = true_days()
DAYS = sampled(TRUTH)
HIDDEN = DAYS[COD].isna()


@pytest.fixture(scope="module")
def model():
    return train(DAYS, SETTINGS)


@pytest.fixture(scope="module")
def usual(model):
    return estimate(model, DAYS)


def estimated(days, settings=SETTINGS):
    return estimate(train(days, settings), days)


def error(estimates, truth=TRUTH, name=COD):
    return (estimates[name] - truth[name]).abs().sum() / truth[name].sum()


def spread(estimates):
    return estimates[f"{COD}_sd"] / estimates[COD]


def changed(day, name, value):
    days = DAYS.copy()
    days.loc[days.index[day], name] = value
    return days


def test_hidden_days_are_estimated_far_better_than_by_the_mean_and_without_bias(usual):
    assert error(usual) < 0.6 * error(DAYS.fillna(DAYS.mean()))
    loads = [frame[COD] @ DAYS["flow_m3"] for frame in (usual, TRUTH)]
    assert loads[0] == pytest.approx(loads[1], rel=0.03)


def test_the_range_holds_about_nine_values_in_ten(usual):
    assert 0.85 < TRUTH[COD].between(usual[f"{COD}_low"], usual[f"{COD}_high"])[HIDDEN].mean() < 0.96


def test_the_estimate_is_a_mean_and_not_a_median():
    truth = true_days(1500, noise=0.6, weekend=0)  # the median lies 16 % under the mean
    assert estimated(sampled(truth, 3))[COD].sum() == pytest.approx(truth[COD].sum(), rel=0.06)


def test_a_measured_value_is_kept_even_if_it_is_zero(model):
    days = changed(7, COD, 0.0)
    result = estimate(model, days)[~HIDDEN]
    for part in ("", "_low", "_high"):
        assert result[COD + part].equals(days[COD].dropna())
    assert (result[f"{COD}_sd"] == 0).all()


def test_the_forest_learns_what_no_straight_line_can():
    truth = true_days(1500, noise=0.03)
    truth["ph_in"] = np.random.default_rng(1).normal(7.5, 0.3, len(truth))
    odd = (truth["ph_in"] - 7.5).abs() > 0.35  # a trade discharge, acid or alkaline
    truth.loc[odd, LAB] *= 1.6
    days = sampled(truth, 3)
    strength = (estimated(days)[COD] * days["flow_m3"])[days[COD].isna()]
    assert strength[odd].mean() / strength[~odd].mean() > 1.3


def test_frequent_cod_informs_rare_bod():
    days = sampled(sampled(TRUTH, 2), 30, ["bod_in_mg_l"])
    with_cod, alone = (error(estimated(each), name="bod_in_mg_l") for each in (days, days.drop(columns=COD)))
    assert with_cod < 0.9 * alone


def test_a_spill_hardly_moves_the_days_around_it(usual):
    days = DAYS.copy()
    days.loc[days.index[350], LAB] *= 10
    assert (estimated(days)[COD] / usual[COD])[HIDDEN].between(0.9, 1.12).all()


def test_energy_is_no_predictor(usual):
    metered = estimated(DAYS.assign(energy_kwh=TRUTH[COD], aeration_kwh=TRUTH[COD]))
    pd.testing.assert_frame_equal(metered[LAB], usual[LAB])  # its weekly pattern may widen their ranges


@pytest.mark.parametrize("method", ["default", "neural"])
def test_a_variable_measured_only_with_the_samples_is_no_predictor(method):
    model = train(sampled(TRUTH, columns=[*LAB, "nh4_in_mg_l"]), EstimationSettings(method=method))
    assert set(model.importance["cod"]) == {"flow_m3", "season", "weekday"}


@pytest.mark.parametrize("day", [353, 350], ids=["new", "corrected"])
def test_a_sample_moves_its_neighbours_without_retraining(model, usual, day):
    result = estimate(model, changed(day, COD, 1.15 * usual[COD].iloc[day]))
    assert (result[COD] / usual[COD]).iloc[day + 1] > 1.02


@given(day=st.integers(REACH_DAYS, len(DAYS) - 1), name=st.sampled_from([COD, "flow_m3", "nh4_in_mg_l"]))
def test_nothing_changes_an_estimate_beyond_the_reach(model, usual, day, name):
    result = estimate(model, changed(day, name, 900.0))
    np.testing.assert_allclose(result.iloc[: day - REACH_DAYS], usual.iloc[: day - REACH_DAYS], rtol=1e-10)


@given(since=st.dates(date(2019, 12, 1), date(2022, 2, 1)))
def test_since_changes_no_number(model, usual, since):
    pd.testing.assert_frame_equal(estimate(model, DAYS, since), usual[usual.index.date >= since], rtol=1e-10)


def test_the_range_widens_with_the_age_of_the_last_sample(model):
    days = DAYS.copy()
    days.loc[days.index[365:], LAB] = np.nan
    weeks = spread(estimate(model, days)).rolling(7).median()
    assert weeks.iloc[360] < weeks.iloc[400] < weeks.iloc[-1]


def test_the_range_widens_on_a_day_unlike_any_in_training(model, usual):
    storm = estimate(model, changed(400, "flow_m3", 80_000.0))
    assert spread(storm).iloc[400] > 1.5 * spread(usual).iloc[400]
    assert storm[COD].iloc[400] < 0.4 * usual[COD].iloc[400]


@pytest.mark.parametrize("method", ["default", "neural"])
def test_a_predictor_that_vanishes_widens_the_range(method):
    model = train(DAYS, EstimationSettings(method=method))
    without, with_it = (estimate(model, days) for days in (DAYS.drop(columns="nh4_in_mg_l"), DAYS))
    assert np.isfinite(without).all(axis=None)
    assert spread(without).mean() > spread(with_it).mean()


@pytest.mark.parametrize(("days", "pollutants"), [(0, None), (35, None), (36, ("cod", "bod"))])
def test_six_samples_are_needed(days, pollutants):
    model = train(DAYS.iloc[:days], SETTINGS)
    assert (model and model.pollutants) == pollutants


AWKWARD = {
    "six samples": DAYS.iloc[:36],
    "constant": DAYS.iloc[:100] * 0 + 100,
    "daily samples": TRUTH.iloc[:200],
    "no flow": DAYS.iloc[:100].drop(columns="flow_m3"),
    "flow mostly zero": DAYS.iloc[:100].assign(flow_m3=np.arange(100) % 9 // 8),
    "samples ended years ago": DAYS.iloc[:100].reindex(pd.date_range("2020-01-01", periods=1200)),
    "BOD replaced COD": DAYS.assign(cod_in_mg_l=DAYS[COD].iloc[:200], bod_in_mg_l=DAYS["bod_in_mg_l"].iloc[600:]),
    "one early BOD": DAYS.assign(bod_in_mg_l=DAYS["bod_in_mg_l"].iloc[np.r_[0, 660:730]]),
    "yearly samples": sampled(true_days(2200), 365),
}


@pytest.mark.parametrize("method", ["default", "neural"])
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_records_give_finite_ordered_estimates(case, method):
    model = train(AWKWARD[case], EstimationSettings(method=method))
    result = estimate(model, AWKWARD[case])
    assert np.isfinite(result).all(axis=None)
    assert result[COD].between(result[f"{COD}_low"], result[f"{COD}_high"]).all()
    assert all(0 < value <= 1 for value in model.correlation["cod"])


@pytest.mark.parametrize("method", ["default", "thesis", "neural"])
def test_each_method_learns_dilution_and_survives_storage(method):
    days = sampled(TRUTH, 3).drop(columns=["bod_in_mg_l", "nh4_in_mg_l"])
    model = train(days, EstimationSettings(method=method))
    stored = LoadModel.from_bytes(model.to_bytes())
    pd.testing.assert_frame_equal(estimate(stored, days), estimate(model, days), check_exact=True)
    assert (stored.validation, stored.correlation) == (model.validation, model.correlation)
    assert error(estimate(stored, days)) < 0.85 * error(days.fillna(days.mean()))
    assert stored.importance["cod"]["flow_m3"] > 0.6
    assert sum(stored.importance["cod"].values()) == pytest.approx(1)


def test_training_twice_gives_the_same_bytes(model):
    assert train(DAYS, SETTINGS).to_bytes() == model.to_bytes()


def test_another_kind_of_model_is_refused():
    with pytest.raises(DataError, match="not a load model"):
        LoadModel.from_bytes(pack({}, {"classes": ["clean"]}))


def test_estimating_needs_neither_scikit_learn_nor_scipy(model):
    script = (
        "import sys, pandas as pd; from sk_dss.estimation import LoadModel, estimate;"
        "estimate(LoadModel.from_bytes(sys.stdin.buffer.read()), pd.DataFrame(index=pd.date_range('2022', periods=9)));"
        "print({'sklearn', 'scipy'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], input=model.to_bytes(), capture_output=True, check=True)
    assert done.stdout.strip() == b"set()"


@pytest.mark.parametrize("seed", range(5))
def test_the_last_bits_of_arithmetic_do_not_change_the_forest(seed):
    random = np.random.default_rng(seed)
    inputs, target, day = random.normal(size=(300, 9)), random.normal(size=300), np.arange(300)
    inputs[:, 3:] = np.column_stack([-inputs[:, :3], inputs[:, :3] ** 3])  # which allow equally good splits
    one, other = (
        ResidualForest.grow(inputs, target * (1 + noise * random.normal(size=300)), day, 0)[0].forest
        for noise in (0, 1e-14)
    )
    np.testing.assert_array_equal(one.feature, other.feature)
