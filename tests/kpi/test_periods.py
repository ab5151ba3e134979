"""The ranges of periods, on simulated days whose truth is known."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from planted_loads import LAB, sampled, true_days, with_spills
from scipy import stats
from scipy.signal import lfilter

import sk_dss
from sk_dss import estimation, kpi
from sk_dss.config.estimation import EstimationSettings
from sk_dss.kpi.missing_days import STUDENT_T, KnownDays
from sk_dss.records import Bill
from sk_dss.workspace.folder import load_rulebook

PLANT = sk_dss.Plant(id="p", name="p")
RULEBOOK = load_rulebook()
BASIS = kpi.Basis("cod", 50_000, 10_000)
FIRST = np.datetime64("2000-01-01")
PER_PE, PER_M3, REMOVAL, PER_N = (
    "energy_kwh_per_pe_year",
    "energy_kwh_per_m3",
    "tn_removal_pct",
    "energy_kwh_per_kg_n_removed",
)


def true_records(count, seed=0):
    """Every value on every day, each with luck of its own, weather and a slow drift."""
    random = np.random.default_rng(seed)

    def around(mean, sd):
        parts = [lfilter([np.sqrt(1 - keep**2)], [1, -keep], random.normal(size=count)) for keep in (0, 0.6, 0.98)]
        return mean * np.exp(sd * np.sum(parts, axis=0) / np.sqrt(3))

    flow = around(10_000, 0.15)
    return {
        "flow_m3": flow,
        "energy_kwh": around(5000, 0.08),
        "cod_in_mg_l": around(6e6, 0.15) / flow,
        "cod_out_mg_l": around(40, 0.2),
        "tn_in_mg_l": around(55e4, 0.15) / flow,
        "tn_out_mg_l": around(10, 0.3),
    }


def daily(records, basis=BASIS):
    count = len(records["flow_m3"])
    days = {"date": FIRST + np.arange(count), "flow_origin": np.full(count, "measured", object)} | records
    return kpi.with_loads(days, PLANT, basis)


def periods(records, length, bills=(), basis=BASIS):
    starts = FIRST + np.arange(0, len(records["flow_m3"]), length)
    scheme = kpi.scheme_for(RULEBOOK, PLANT, basis)
    return kpi.period_kpis(daily(records, basis), bills, starts, starts + length - 1, scheme)


def only_on(records, known, *names):
    return records | {name: np.where(known, records[name], np.nan) for name in names}


def cover(ours, true, name):
    return np.mean((ours[f"{name}_low"] <= true) & (true <= ours[f"{name}_high"]))


def width(kpis, name):
    return np.log(kpis[f"{name}_high"] / kpis[f"{name}_low"])


def ratio(numerator, denominator, length):
    return numerator.reshape(-1, length).sum(axis=1) / denominator.reshape(-1, length).sum(axis=1)


def test_students_t_against_scipy():
    np.testing.assert_allclose(STUDENT_T[1:], stats.t.ppf(0.95, np.arange(1, len(STUDENT_T))), atol=5e-4)


def test_the_error_of_a_mean_against_the_full_covariance():
    day, lag = np.array([0, 1, 2, 9, 20]), np.abs(np.arange(30)[:, None] - np.arange(30))
    weights = np.isin(np.arange(30), day) / 5 - 1 / 30
    known = KnownDays.of(np.zeros(5, int), day, np.array([30]))
    assert known.error[0, 0] == pytest.approx((1 - 5 / 30) / 5)
    assert known.error[0, 1] == pytest.approx(weights @ np.exp(-lag / 3) @ weights)


def test_a_period_with_every_day_measured_has_no_range_beside_one_that_has():
    result = periods(only_on(true_records(60), np.arange(60) != 40, "energy_kwh", "tn_out_mg_l"), 30)
    for name in (PER_PE, PER_M3, REMOVAL, PER_N):
        assert result[f"{name}_low"][0] == result[name][0] == result[f"{name}_high"][0]
        assert result[f"{name}_low"][1] < result[name][1] < result[f"{name}_high"][1]


@pytest.mark.parametrize("every", [8, 15, 30], ids=["four samples", "two", "one"])
def test_nitrogen_from_a_few_samples_holds_the_months_figure(every):
    truth = true_records(30 * 400)
    result = periods(only_on(truth, np.arange(30 * 400) % 30 % every == 3, "tn_in_mg_l", "tn_out_mg_l"), 30)
    inlet, outlet = (truth["flow_m3"] * truth[f"tn_{side}_mg_l"] / 1000 for side in ("in", "out"))
    most = 0.95 if every < 30 else 1  # the default for one sample is for plants that scatter more than this one
    assert 0.85 < cover(result, 100 * ratio(inlet - outlet, inlet, 30), REMOVAL) <= most
    assert 0.85 < cover(result, ratio(truth["energy_kwh"], inlet - outlet, 30), PER_N) <= most


@pytest.mark.parametrize(("length", "missing"), [(30, 3), (30, 15), (30, 24), (365, 30), (365, 180)])
def test_energy_with_a_block_of_days_missing_holds_the_whole_periods_figure(length, missing):
    count = 600
    truth, first = true_records(length * count), np.random.default_rng(1).integers(length - missing + 1, size=count)
    since = np.arange(length) - first[:, None]
    result = periods(only_on(truth, ((since < 0) | (since >= missing)).ravel(), "energy_kwh"), length)
    pe = truth["flow_m3"] * truth["cod_in_mg_l"] / 120
    assert 0.84 < cover(result, 365 * ratio(truth["energy_kwh"], pe, length), PER_PE) < 0.97
    assert 0.84 < cover(result, ratio(truth["energy_kwh"], truth["flow_m3"], length), PER_M3) < 0.97


def test_a_range_stays_within_what_is_possible():
    records = only_on(true_records(30), np.arange(30) < 2, "energy_kwh", "tn_out_mg_l", "cod_in_mg_l")
    records["energy_kwh"][:2], records["tn_out_mg_l"][:2], records["cod_in_mg_l"][:2] = (900, 9000), (1, 20), (90, 900)
    result = periods(records, 30)
    assert result[f"{REMOVAL}_high"] == 100
    assert min(result[f"{name}_low"] for name in (PER_PE, PER_M3, PER_N, "pe", "cod_load_kg_d")) > 0


def test_bills_gain_no_range_where_they_cover_the_period_and_hide_no_scatter_where_they_do_not():
    steady = {"flow_m3": np.full(60, 10_000.0), "cod_in_mg_l": np.full(60, 600.0)}
    bills = [Bill("energy_kwh", date(2000, 1, 1), date(2000, 1, 30), 150_000)]
    whole, half = periods(steady, 30, bills), periods(steady, 60, bills)
    assert whole[f"{PER_PE}_low"][0] == whole[f"{PER_PE}_high"][0] == pytest.approx(36.5)
    assert 0.05 < width(half, PER_PE)[0] < 0.3


def test_a_year_with_one_quarters_bill_missing_holds():
    truth = true_records(360 * 100)
    firsts = (FIRST + np.arange(0, 360 * 100, 90)).tolist()
    totals = truth["energy_kwh"].reshape(-1, 90).sum(axis=1)
    bills = [
        Bill("energy_kwh", first, (np.datetime64(first) + 89).item(), total)
        for number, (first, total) in enumerate(zip(firsts, totals, strict=True))
        if number % 4 != number // 4 % 4
    ]
    result = periods({name: truth[name] for name in ("flow_m3", "cod_in_mg_l")}, 360, bills)
    true = ratio(truth["energy_kwh"], truth["flow_m3"], 360)
    assert cover(result, true, PER_M3) > 0.85
    assert width(result, PER_M3).mean() < 6 * np.log(result[PER_M3] / true).std()  # 3.3 for a perfect range


def with_second_meter(records, name, factor):
    """The records with a range that holds both meters, and the records by the other meter."""
    other = records[name] * factor
    ends = {f"{name}_low": np.minimum(records[name], other), f"{name}_high": np.maximum(records[name], other)}
    return records | ends, records | {name: other}


@pytest.mark.parametrize("factor", [0.8, np.where(np.arange(360) < 200, 1, 1.25)], ids=["low", "high from a day on"])
@pytest.mark.parametrize("meter", ["flow_m3", "energy_kwh"])
def test_a_years_range_runs_from_the_figure_by_one_meter_to_that_by_the_other(meter, factor):
    doubted, by_other = with_second_meter(true_records(360), meter, factor)
    result, other = periods(doubted, 360), periods(by_other, 360)
    for name in (PER_PE, PER_M3, PER_N, "pe", "cod_load_kg_d", "energy_kwh_per_kg_cod_removed"):
        ends = [result[f"{name}_low"][0], result[f"{name}_high"][0]]
        assert ends == pytest.approx(sorted([result[name][0], other[name][0]]))
    for name in (REMOVAL, "cod_removal_pct"):
        assert result[f"{name}_low"] == result[name] == result[f"{name}_high"]


def test_the_doubt_of_a_meter_comes_on_top_of_that_of_missing_days():
    records = only_on(true_records(30), np.arange(30) < 12, "energy_kwh")
    doubted, by_other = with_second_meter(records, "flow_m3", 0.8)
    result = periods(doubted, 30)
    assert result[f"{PER_PE}_low"] == pytest.approx(periods(records, 30)[f"{PER_PE}_low"])
    assert result[f"{PER_PE}_high"] == pytest.approx(periods(by_other, 30)[f"{PER_PE}_high"])


def test_a_days_removal_takes_no_doubt_from_the_flow():
    doubted, _ = with_second_meter(true_records(5), "flow_m3", 0.8)
    days = kpi.row_kpis(daily(doubted), kpi.scheme_for(RULEBOOK, PLANT, BASIS))
    np.testing.assert_array_equal(days["cod_removal_pct_low"], days["cod_removal_pct_high"])
    np.testing.assert_allclose(days[f"{PER_PE}_high"], days[PER_PE] / 0.8)


def estimated_months(truth, days, correlations=slice(None)):
    """The months' COD loads from the estimates, and whether each range holds the truth."""
    model = estimation.train(days, EstimationSettings())
    records = {name: column.to_numpy() for name, column in estimation.estimate(model, days).items()}
    basis = kpi.Basis("cod", 50_000, 10_000, correlation={"cod": model.correlation["cod"][correlations]})
    result = pd.DataFrame(periods(records | {"flow_m3": days["flow_m3"].to_numpy()}, 30, basis=basis))
    true = (truth["cod_in_mg_l"] * truth["flow_m3"]).to_numpy().reshape(-1, 30).mean(axis=1) / 1000
    return result["cod_load_kg_d_low"].le(true) & result["cod_load_kg_d_high"].ge(true)


@pytest.mark.parametrize("correlations", [slice(None), slice(5)], ids=["today's basis", "a basis of 0.2.0"])
def test_a_month_without_a_sample_holds_like_any_other(correlations):
    paused, held = np.isin(np.arange(24), [4, 9, 10, 15, 19, 23]), []
    for seed in range(20):
        truth = true_days(720, seed=seed)
        days = sampled(truth, 4)
        days.loc[paused.repeat(30), LAB] = np.nan
        held.append(estimated_months(truth, days, correlations))
    assert 0.84 < np.array(held)[:, paused].mean() < 0.97
    assert 0.84 < np.array(held)[:, ~paused].mean() < 0.96


def test_the_months_of_a_plant_with_frequent_spills_hold():
    truths = [with_spills(true_days(720, seed=seed), 0.08, seed) for seed in range(12)]
    assert 0.82 < np.mean([estimated_months(truth, sampled(truth, 6)) for truth in truths]) < 0.96
