from datetime import date

import numpy as np
import pandas as pd
import pytest

from sk_dss import kpi
from sk_dss.accounts.calendar import Period, months, parse_period, years
from sk_dss.accounts.ledger import ledger
from sk_dss.accounts.loads import load_between_samples
from sk_dss.accounts.totals import columns_of_table, joined, plant_parts, table
from sk_dss.config.base import load_rules, validate
from sk_dss.config.gases import Factor, factors_for
from sk_dss.config.plant import Plant
from sk_dss.findings import ConfigError
from sk_dss.records import Bill

YEAR = parse_period(2023)
DATES = np.arange("2023-01-01", "2024-01-01", dtype="datetime64[D]")
FACTORS = load_rules(Factor, "gases", None)


def parts(daily, bills=(), periods=(YEAR,), **keys):
    plant = validate(Plant, {"id": "p", "name": "p"} | keys, "p")
    days = {name: np.broadcast_to(values, 365).astype(float) for name, values in ({"flow_m3": 1000} | daily).items()}
    days |= {"date": DATES, "energy_basis": np.full(365, "meter", object)}
    book = ledger(days, bills, plant, kpi.Basis(), (periods[0].first, periods[-1].last))
    return plant_parts(book, plant, periods, factors_for(FACTORS, plant.gas_factors, "p"))


def year(daily, bills=(), **keys):
    return table(joined([parts(daily, bills, **keys)]), ["period"]).iloc[0]


def metered(kwh):
    return {"energy_kwh": kwh, "energy_bought_kwh": kwh}


ECAM = {  # the yearly totals of the example, over 365 days of 1,000 m3
    **metered(1_500_000 / 365),
    "bod_in_mg_l": 1_095_000 / 365,
    "bod_out_mg_l": 36_500 / 365,
    "tn_in_mg_l": 200_750 / 365,
    "tn_out_mg_l": 36_500 / 365,
    "sludge_dry_kg": 584_000 / 365,
    "biogas_m3": 400_000 / 365,
    "methane_pct": 59,
}


def test_the_gases_are_those_of_ecam_s_example():
    got = year(ECAM, grid_kg_co2_per_kwh=0.3, gas_factors={"digester_leak": 0.02}, generates_power=False)
    ecam_v3 = {
        "co2e_grid_kg": 450_000,
        "co2e_ch4_treatment_kg": 257_544,
        "co2e_n2o_treatment_kg": 1_337_569,
        "co2e_ch4_leak_kg": 94_318,
        "co2e_ch4_discharge_kg": 69_496,
        "co2e_n2o_discharge_kg": 75_998,
    }
    assert got[list(ecam_v3)].to_dict() == pytest.approx(ecam_v3, rel=1e-4)
    assert got["co2e_kg"] == pytest.approx(sum(ecam_v3.values()), rel=1e-4)
    assert got["missing"] == "cost_power"


def test_a_factor_s_doubt_does_not_average_out_but_that_of_missing_days_does():
    energy = np.random.default_rng(0).normal(1000, 100, 365)
    energy[100:160] = np.nan
    one = parts(ECAM | metered(energy))
    single, many = (table(joined([one] * count), ["period"]).iloc[0] for count in (1, 100))
    assert list(single.index) == columns_of_table(["period"])
    assert many["co2e_n2o_treatment_kg_high"] / many["co2e_n2o_treatment_kg"] == pytest.approx(0.045 / 0.016)
    assert many["energy_kwh_high"] - many["energy_kwh"] == pytest.approx(
        10 * (single["energy_kwh_high"] - single["energy_kwh"])
    )


def test_what_cannot_be_worked_out_is_named_and_is_not_zero():
    got = year({"energy_kwh": 100, "cod_in_mg_l": 600}, digester_volume_m3=500, tariff_per_kwh=0.2)
    assert got[["co2e_n2o_kg", "co2e_grid_kg", "cost", "renewable_share_pct"]].isna().all()
    assert {"co2e_n2o_treatment_kg", "co2e_ch4_leak_kg", "energy_generated_kwh"} <= set(got["missing"].split())
    assert got["co2e_kg"] == pytest.approx(365 * 600 * 0.0075 * 28)  # the IPCC's factor for COD


def test_a_plant_with_no_electricity_is_named_as_missing_and_not_as_estimated():
    fleet = table(joined([parts(metered(100)), parts({})]), ["period"]).iloc[0]
    assert (fleet["energy_kwh"], fleet["coverage"], fleet["plants"]) == (36_500, 1, 2)
    assert "energy_kwh" in fleet["missing"].split()


def test_a_plant_may_measure_a_factor_or_choose_another():
    got = year(ECAM, gas_factors={"n2o_treatment": 0.008, "n2o_discharge": "n2o_eutrophic_water"})
    assert got["co2e_n2o_kg"] == pytest.approx(1_337_569 / 2 + 75_998 * 19 / 5, rel=1e-4)
    for wrong, words in (
        ({"n2o_treatment": 1.1}, "write 1 % as 0.01"),
        ({"ch4_treatment": "diesel"}, "unknown factor"),
    ):
        with pytest.raises(ConfigError, match=words):
            year(ECAM, gas_factors=wrong)


def test_each_part_of_the_cost_and_the_energy():
    daily = {"energy_kwh": 100, "energy_bought_kwh": 70, "energy_generated_kwh": 30, "energy_solar_kwh": 10}
    delivered = np.where(np.arange(365) % 100 == 50, 500, np.nan)
    got = year(
        daily | {"energy_exported_kwh": 10, "natural_gas_m3": 5, "diesel_l": delivered, "heat_bought_kwh": 20},
        tariff_per_kwh=0.2,
        export_price_per_kwh=0.05,
        standing_charge_per_year=1000,
        demand_charge_per_kw_year=90,
        demand_kw=10,
        natural_gas_price_per_kwh=0.1,
        diesel_price_per_l=1.5,
        engine_biogas_pct=50,
    )
    assert got["cost"] == pytest.approx(365 * (70 * 0.2 - 10 * 0.05 + 50 * 0.1) + 1000 + 900 + 2000 * 1.5)
    assert got["cost_low"] == got["cost"] == got["cost_high"]
    assert (got["fuel_kwh"], got["renewable_share_pct"]) == pytest.approx((365 * 50 + 20_000, 25))
    assert {"cost_heat", "co2e_heat_kg"} <= set(got["missing"].split())


def test_a_year_that_is_priced_only_in_part_has_no_cost():
    got = year(metered(100), tariff_per_kwh=[{"value": 0.2, "from": date(2023, 7, 1)}], standing_charge_per_year=5)
    assert np.isnan(got["cost"])
    assert "cost_power" in got["missing"]


def test_an_invoice_outranks_the_tariff_and_the_charges():
    january = Bill("energy_invoiced", date(2023, 1, 1), date(2023, 1, 31), 999)
    got = year(metered(100), [january], tariff_per_kwh=0.2, standing_charge_per_year=365)
    assert got["cost"] == pytest.approx(999 + 334 * 21)
    whole = Bill("energy_invoiced", YEAR.first, YEAR.last, 8000)
    assert year({}, [whole])["cost"] == pytest.approx(8000)


def test_a_bill_that_straddles_the_year_is_parted_and_marked():
    bills = [
        Bill("energy_kwh", date(2022, 12, 2), date(2023, 1, 30), 6000),
        Bill("energy_kwh", date(2023, 1, 31), YEAR.last, 40_000),
    ]
    got = year({}, bills)
    assert (got["energy_kwh"], got["parted_bills"], got["coverage"]) == pytest.approx((43_000, 1, 1))
    assert got["energy_kwh_low"] < 43_000 < got["energy_kwh_high"]


def test_ranges_over_missing_days_hold_the_truth_and_months_add_up_to_the_year():
    plants, truths, coverages = [], [], []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        weather = pd.Series(rng.normal(0, 0.2, 365)).ewm(alpha=0.3).mean().to_numpy()
        truth = 1000 * np.exp(weather + 0.1 * np.cos(np.arange(365) / 58 + seed))
        seen, start = np.where(rng.random(365) < 0.1, np.nan, truth), rng.integers(20, 260)
        seen[start : start + rng.integers(5, 90)] = np.nan
        plants.append(parts(metered(seen), periods=[YEAR, *months(YEAR.first, YEAR.last)], id=f"{seed:02}"))
        truths.append(truth.sum())
        coverages.append(np.isfinite(seen).mean())
    rows = table(joined(plants), ["plant", "period"])
    whole, by_month = rows[rows["period"] == "2023"], rows[rows["period"] != "2023"]
    assert whole["coverage"].tolist() == pytest.approx(coverages)
    assert by_month.groupby("plant")["energy_kwh"].sum().tolist() == pytest.approx(whole["energy_kwh"].tolist())
    assert (whole["energy_kwh_high"] / whole["energy_kwh"]).max() < 1.1
    assert ((whole["energy_kwh_low"] <= truths) & (truths <= whole["energy_kwh_high"])).mean() >= 0.85


def test_a_load_between_samples_follows_the_plant_and_not_the_rain():
    rng = np.random.default_rng(1)
    flow = 5000 * (1 + rng.exponential(0.5, 730) * (rng.random(730) < 0.3))
    truth = np.where(np.arange(730) < 365, 300, 400) * rng.lognormal(0, 0.08, 730)
    sampled = np.where(np.arange(730) % 7 == 0, 1000 * truth / flow, np.nan)
    load, sd = load_between_samples(flow, sampled, "in")
    assert [load[:300].sum(), load[430:].sum()] == pytest.approx([truth[:300].sum(), truth[430:].sum()], rel=0.025)
    assert load[::7] == pytest.approx(truth[::7])
    assert not sd[::7].any()
    assert np.mean(np.abs(load - truth) <= 1.645 * sd + 1e-9) > 0.85
    assert np.isnan(load_between_samples(flow, np.full(730, np.nan), "in")[0]).all()


def test_periods():
    assert years(date(2024, 3, 31), date(2024, 4, 1), starts=4) == [
        Period("2023", date(2023, 4, 1), date(2024, 3, 31)),
        Period("2024", date(2024, 4, 1), date(2025, 3, 31)),
    ]
    assert parse_period("2025-02").year_before() == Period("2024-02", date(2024, 2, 1), date(2024, 2, 29))
    assert parse_period("2024-02").year_before().last == date(2023, 2, 28)
    with pytest.raises(ConfigError, match="neither a year nor a month"):
        parse_period("2026-13")
