"""KPIs through `assess`, on records small enough to work out by hand."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

import sk_dss
from sk_dss import kpi
from sk_dss.chain.measuring import measurements
from sk_dss.config.plant import Pump
from sk_dss.records import Bill, Records


def assess(days=4, plant=None, **columns):
    records = pd.DataFrame(columns, pd.date_range("2024-01-01", periods=days, name="date"), dtype=float)
    return sk_dss.assess(records, plant=sk_dss.Plant(id="p", name="p", **plant or {}))


def codes(assessment):
    return {finding.code: finding.message for finding in assessment.findings}


def test_every_kpi_of_a_day():
    plant = {
        "capacity_m3_d": 12_500,
        "digester_volume_m3": 2200,
        "tariff_per_kwh": 0.2,
        "grid_kg_co2_per_kwh": 0.3,
        "pumps": {"a": {"discharge_level_m": 12}},
        "local_pe": {"pollutant": "cod", "grams": 110},
    }
    influent = {"flow_m3": 10_000, "cod_in_mg_l": 600, "bod_in_mg_l": 300, "tn_in_mg_l": 60}
    effluent = {"cod_out_mg_l": 60, "bod_out_mg_l": 6, "tn_out_mg_l": 15}
    power = {"energy_bought_kwh": 3000, "energy_generated_kwh": 2600, "energy_exported_kwh": 200}
    stages = {"aeration_kwh": 3000, "air_m3": 150_000, "biogas_m3": 1250, "digester_feed_m3": 100}
    pump = {"pump_a_kwh": 400, "pump_a_m3": 10_000, "level_m": 2}
    day = assess(plant=plant, **influent, **effluent, **power, **stages, **pump).daily.iloc[0]
    expected = {
        "pe": 50_000,
        "pe_local": 6e6 / 110,
        "energy_kwh": 5400,
        "energy_kwh_per_pe_year": 39.42,
        "energy_kwh_per_m3": 0.54,
        "energy_kwh_per_kg_cod_removed": 1,
        "energy_kwh_per_kg_bod_removed": 5400 / 2940,
        "energy_kwh_per_kg_n_removed": 12,
        "cod_removal_pct": 90,
        "tn_removal_pct": 75,
        "capacity_use_pct": 80,
        "aeration_kwh_per_pe_year": 21.9,
        "air_m3_per_kg_cod": 25,
        "aeration_kwh_per_m3_air": 0.02,
        "pump_a_wh_per_m3_m": 4,
        "pump_a_efficiency_pct": 68.125,
        "biogas_l_per_pe_day": 25,
        "digester_retention_d": 22,
        "chp_efficiency_pct": 32,
        "self_sufficiency_pct": 100 * 2600 / 5400,
        "power_cost_per_day": 600,
        "power_kg_co2_per_day": 900,
    }
    assert day[list(expected)].to_dict() == pytest.approx(expected)
    assert day["pe_low"] == day["pe"] == day["pe_high"]
    assert (day["energy_basis"], day["cod_in_origin"], day["pump_a_score"]) == ("balance", "measured", 100)


def test_a_month_is_a_total_over_a_total_on_the_days_that_have_both():
    result = assess(flow_m3=1200, energy_kwh=[500, 900, np.nan, 700], cod_in_mg_l=[300, 900, 600, np.nan])
    month = result.monthly.iloc[0]
    assert month["energy_kwh_per_pe_year"] == pytest.approx(365 * 1400 / 12_000)
    assert month["coverage"] == pytest.approx(2 / 31)
    assert result.daily["not_graded"].fillna("").tolist() == ["", "", "no energy data", "no influent COD or BOD"]


def test_pe_comes_from_bod_where_there_is_no_cod():
    assert assess(flow_m3=1200, bod_in_mg_l=250).daily["pe"].tolist() == [5000] * 4


def test_short_gaps_in_flow_are_filled_and_marked_but_count_in_no_period():
    flow = [1000, np.nan, 1400, *[np.nan] * 4, 1200]
    result = assess(8, flow_m3=flow, energy_kwh=[500, 900, *[np.nan] * 6], cod_in_mg_l=[600, 600, *[np.nan] * 6])
    days = result.daily
    assert days["flow_origin"].tolist() == ["measured", "filled", "measured", *["missing"] * 4, "measured"]
    assert days.loc[1, "flow_m3_low"] < days.loc[1, "flow_m3"] == 1200
    assert days.loc[1, "pe_low"] < days.loc[1, "pe"] < days.loc[1, "pe_high"]
    assert days["energy_kwh"].count() == 2
    assert result.monthly.loc[0, "energy_kwh_per_pe_year"] == pytest.approx(36.5)


def test_an_implausible_kpi_is_withheld_and_names_the_suspect():
    result = assess(flow_m3=1200, energy_kwh=[500, 510, 520_000, 490], cod_in_mg_l=500)
    assert result.daily["score"].isna().tolist() == [False, False, True, False]
    assert result.monthly.loc[0, "energy_kwh_per_pe_year"] == pytest.approx(36.5)
    assert codes(result)["kpi_withheld"].endswith("Check energy_kwh.")


def test_what_a_generating_plant_buys_is_not_its_consumption():
    meters = {"flow_m3": 1200, "cod_in_mg_l": 500, "energy_bought_kwh": 500}
    assert assess(**meters).daily["energy_kwh"].tolist() == [500] * 4
    generating = assess(plant={"generates_power": True}, **meters)
    assert generating.daily["energy_kwh"].isna().all()
    assert "energy_bought_only" in codes(generating)


def test_a_plant_that_exports_power_generates_it():
    meters = {"flow_m3": 1200, "cod_in_mg_l": 500, "energy_bought_kwh": 500}
    assert assess(energy_exported_kwh=0, **meters).daily["energy_kwh"].tolist() == [500] * 4
    exporting = assess(energy_exported_kwh=[0, 300, 400, 0], **meters)
    assert exporting.daily["energy_kwh"].isna().all()
    assert "energy_bought_only" in codes(exporting)


def test_sub_meters_count_only_without_a_main_meter_and_when_all_report():
    meters = {"flow_m3": 1200, "submeter_a_kwh": [100, 110, np.nan, 130], "submeter_b_kwh": 200}
    summed = assess(**meters).daily
    np.testing.assert_array_equal(summed["energy_kwh"], [300, 310, np.nan, 330])
    assert summed.loc[0, "energy_basis"] == "submeters"
    np.testing.assert_array_equal(
        assess(energy_kwh=[500, np.nan, 510, 520], **meters).daily["energy_kwh"], [500, np.nan, 510, 520]
    )


def test_a_daily_meter_completes_the_balance_of_a_bill():
    dates = np.arange("2024-01-01", "2024-03-01", dtype="datetime64[D]")
    generated = np.r_[np.full(40, 100.0), np.full(20, np.nan)]
    bills = [
        Bill("energy_bought_kwh", date(2024, 1, 1), date(2024, 1, 31), 900),
        Bill("energy_bought_kwh", date(2024, 2, 1), date(2024, 2, 29), 800),
    ]
    completed = kpi.billed_consumption(bills, dates, {"energy_generated_kwh": generated}, generates_power=False)
    assert [(bill.start.month, bill.value) for bill in completed if bill.variable == "energy_kwh"] == [(1, 4000)]


@pytest.mark.parametrize(("exported", "consumed"), [(0, [900, 800]), (300, [])])
def test_one_bill_for_exported_power_tells_on_every_period(exported, consumed):
    bills = (
        Bill("energy_bought_kwh", date(2024, 1, 1), date(2024, 1, 31), 900),
        Bill("energy_bought_kwh", date(2024, 2, 1), date(2024, 2, 29), 800),
        Bill("energy_exported_kwh", date(2024, 2, 1), date(2024, 2, 29), exported),
    )
    days = pd.DataFrame({"flow_m3": 100.0}, pd.date_range("2024-01-01", "2024-02-29"))
    measured = measurements(Records(days, bills), sk_dss.Plant(id="p", name="p"))
    assert [bill.value for bill in measured.bills if bill.variable == "energy_kwh"] == consumed


def test_a_pumps_planted_ageing_and_fault_are_recovered():
    def condition(efficiency):
        return kpi.pump_inputs(Pump(head_m=10), 0.2725 * 1e4 / efficiency, np.full(len(efficiency), 1000.0), None)

    wearing = condition(75 - 10 * np.arange(400) / 365)
    assert wearing["ageing_pct_year"][-1] == pytest.approx(-10)
    assert wearing["trend_pct"][-1] == pytest.approx(75 - 10 * (399 - 45.5) / 365)
    broken = condition(np.r_[70 + (-1.0) ** np.arange(101), np.full(20, 60)])
    assert np.flatnonzero(broken["fault"] == 1).tolist() == list(range(115, 121))
