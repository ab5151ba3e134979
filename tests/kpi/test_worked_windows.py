"""Windows, bills and ranges, on figures that can be worked out by hand."""

from datetime import date

import numpy as np
import pytest

import sk_dss
from sk_dss import kpi
from sk_dss.kpi.period_ranges import joined
from sk_dss.kpi.scheme import variables_behind
from sk_dss.records import Bill
from sk_dss.workspace.folder import load_rulebook

FIRST, LAST = date(2024, 6, 1), date(2024, 6, 30)
JUNE = np.datetime64(FIRST) + np.arange(30)
TEMPERATURE = kpi.Scheme(
    {"mean_c": kpi.Indicator("Air", "degC", "air_temp_c", {"air_temp_c": "air_temp_c"}, None, lambda: None)},
    blocks={},
    constants={},
    pollutants={},
    basis=kpi.Basis(),
)


def days_of(count=30, **columns):
    return {"date": JUNE[0] + np.arange(count), "flow_origin": np.full(count, "measured", object)} | columns


@pytest.mark.parametrize(
    ("billed", "expected"),
    [
        (None, FIRST),
        ((date(2024, 5, 25), date(2024, 6, 24)), date(2024, 5, 25)),
        ((date(2024, 5, 5), date(2024, 6, 4)), FIRST),
        ((date(2024, 5, 25), date(2024, 7, 24)), FIRST),
    ],
    ids=["no bill", "mostly inside", "mostly before", "not over yet"],
)
def test_a_window_reaches_back_only_for_a_bill_that_lies_mostly_inside_it(billed, expected):
    assert kpi.window_start(LAST, 30, [Bill("energy_kwh", *billed, 1000)] if billed else []) == expected


def test_a_plant_that_generates_more_than_it_uses_buys_nothing():
    meters = {"energy_kwh": np.array([1000.0, 1000]), "energy_generated_kwh": np.array([400.0, 1200])}
    assert kpi.consumption(meters, True).columns["energy_bought_kwh"].tolist() == [600, 0]


def test_the_balance_stands_in_for_the_main_meter_and_is_named():
    meters = {
        "energy_kwh": np.array([1000, np.nan, np.nan]),
        "energy_bought_kwh": np.array([700, 700, np.nan]),
        "energy_generated_kwh": np.full(3, 400.0),
        "energy_exported_kwh": np.full(3, 50.0),
    }
    consumed = kpi.consumption(meters, True)
    np.testing.assert_array_equal(consumed.columns["energy_kwh"], [1000, 1050, np.nan])
    assert consumed.basis.tolist() == ["meter", "balance", None]


@pytest.mark.parametrize(
    ("metered_days", "expected"), [(0, [(9000, "bought")]), (26, []), (27, [(9000 + 30 * 100, "derived")])]
)
def test_generation_is_added_to_a_bill_if_it_is_metered_on_nine_days_in_ten(metered_days, expected):
    daily = {"energy_generated_kwh": np.where(np.arange(30) < metered_days, 100, np.nan)} if metered_days else {}
    bills = kpi.billed_consumption([Bill("energy_bought_kwh", FIRST, LAST, 9000)], JUNE, daily, bool(daily))
    assert [(bill.value, bill.origin) for bill in bills if bill.variable == "energy_kwh"] == expected


@pytest.mark.parametrize(("origin", "basis"), [("billed", "bills"), ("bought", "bought")])
def test_a_billed_period_says_whether_its_energy_is_only_what_was_bought(origin, basis):
    scheme = kpi.scheme_for(load_rulebook(), sk_dss.Plant(id="p", name="p"), kpi.Basis())
    bills = [Bill("energy_kwh", FIRST, LAST, 15_000, origin)]
    month = kpi.window_kpis(days_of(flow_m3=np.full(30, 1000.0)), bills, LAST, 30, scheme)
    assert (month["energy_basis"][0], month["energy_kwh_per_m3"][0]) == (basis, 0.5)


def test_a_column_of_zeros_is_no_basis_for_the_pe():
    measured = {"flow_m3": np.full(30, 1200.0), "cod_in_mg_l": np.zeros(30), "bod_in_mg_l": np.full(30, 250.0)}
    basis = kpi.freeze_basis(measured, "cod", {})
    assert (basis.pollutant, basis.long_run_pe) == ("bod", 1200 * 250 / 60)


def test_a_load_is_traced_to_the_flow_and_to_its_own_side():
    assert variables_behind(["tn_load_kg_d", "tn_out_load_kg_d"], {}) == ["flow_m3", "tn_in_mg_l", "tn_out_mg_l"]


def test_the_range_of_a_figure_that_can_be_negative_is_even():
    days = days_of(air_temp_c=np.array([-0.5, 0.5, -0.4, 0.8, *[np.nan] * 26]))
    month = kpi.window_kpis(days, [], LAST, 30, TEMPERATURE)
    assert month["mean_c_low"][0] < 0
    assert (month["mean_c_low"][0] + month["mean_c_high"][0]) / 2 == pytest.approx(0.1)


def test_a_periods_range_does_not_depend_on_the_periods_beside_it():
    random = np.random.default_rng(0)
    values = np.concatenate([np.linspace(5, 15, 30), random.normal(10, 2, 30)])
    days = days_of(60, air_temp_c=np.where(np.arange(60) % 30 < 20, values, np.nan))
    starts = days["date"][::30]
    together = kpi.period_kpis(days, [], starts, starts + 29, TEMPERATURE)
    alone = kpi.window_kpis(days, [], LAST, 30, TEMPERATURE)
    assert together["mean_c_high"][0] == pytest.approx(alone["mean_c_high"][0])


def test_a_range_that_reaches_zero_is_joined_without_logarithms():
    # 12 from the estimates and 5 from the missing days make 13.
    ends = joined(
        np.array([10.0]), np.array([[-2.0], [22.0]]), np.array([5.0]), np.full((2, 1), 10.0), np.array([True])
    )
    assert ends.ravel().tolist() == pytest.approx([0, 23])


def test_a_bill_for_bought_power_marks_no_other_period():
    july = date(2024, 7, 1), date(2024, 7, 31)
    bills = [Bill("energy_kwh", FIRST, LAST, 9000, "bought"), Bill("energy_kwh", *july, 9000)]
    starts, ends = np.array([(FIRST, LAST), july], "datetime64[D]").T
    periods = kpi.period_kpis(days_of(61, air_temp_c=np.ones(61)), bills, starts, ends, TEMPERATURE)
    assert periods["energy_basis"].tolist() == ["bought", "bills"]
