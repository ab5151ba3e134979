from datetime import date

import numpy as np
import pandas as pd
import pytest

from sk_dss.accounts.regression import EnergyLine, EnergyReadings, explained_change, fit_line, slope_covariance
from sk_dss.records import Bill


def planted_days(seed=0, noise=60.0, per_m3=0.1, per_pe=0.03):
    """2024, with 500 kWh + 0.1 per m3 + 0.03 per PE + 20 per degree, and errors that last for days."""
    rng, dates = np.random.default_rng(seed), np.arange("2024-01-01", "2025-01-01", dtype="datetime64[D]")

    def lasting():
        return pd.Series(rng.normal(size=len(dates))).ewm(alpha=0.4, adjust=False).mean().to_numpy() * 2

    flow, pe = 10_000 + 1500 * lasting(), 50_000 + 5000 * lasting()
    temperature = 15 + 4 * np.sin(np.arange(len(dates)) / 58)
    kwh = 500 + per_m3 * flow + per_pe * pe + 20 * temperature + noise * lasting()
    return {"date": dates, "flow_m3": flow, "pe": pe, "water_temp_c": temperature, "energy_kwh": kwh}


def test_the_planted_slopes_come_back_with_honest_errors():
    inside = []
    for seed in range(60):
        readings = EnergyReadings.of(planted_days(seed))
        line = fit_line(readings)
        errors = np.sqrt(np.diag(slope_covariance(line, readings)))
        inside += list(np.abs(np.array(list(line.slopes.values())) - [0.1, 0.03, 20]) < 1.645 * errors)
    assert 0.84 < np.mean(inside) < 0.96


def test_a_load_that_would_lower_the_energy_is_left_out():
    assert list(fit_line(EnergyReadings.of(planted_days(per_m3=-0.05))).slopes) == ["pe", "water_temp_c"]


@pytest.mark.parametrize(("submetered", "lengths"), [(0.9, [1, 1, 1]), (np.nan, [31, 29, 31])])
def test_bills_give_the_same_line_and_outrank_submeters(submetered, lengths):
    days = planted_days(noise=0)
    months = pd.Series(days["energy_kwh"], pd.DatetimeIndex(days["date"])).resample("ME").sum()
    bills = [Bill("energy_kwh", end.date().replace(day=1), end.date(), kwh) for end, kwh in months.items()]
    days |= {"energy_kwh": submetered * days["energy_kwh"], "energy_basis": np.full(366, "submeters", object)}
    readings = EnergyReadings.of(days, bills)
    assert readings.days.tolist()[:3] == lengths
    assert fit_line(readings).slopes == pytest.approx({"flow_m3": 0.1, "pe": 0.03, "water_temp_c": 20})


def test_a_daily_meter_outranks_its_bill():
    bill = Bill("energy_kwh", date(2024, 1, 1), date(2024, 1, 31), 1.0)
    assert len(EnergyReadings.of(planted_days(), [bill])) == 366


def test_five_days_give_no_line_and_a_steady_plant_its_mean():
    days = planted_days()
    assert fit_line(EnergyReadings.of({name: column[:5] for name, column in days.items()})) is None
    line = fit_line(EnergyReadings.of({"date": days["date"][:9], "energy_kwh": np.tile([90.0, 120, 90], 3)}))
    assert (line.constant, line.slopes) == (pytest.approx(100), {})


def test_storms_and_warmth_count_as_weather_and_growth_as_load():
    line, dates = EnergyLine(0, {"flow_m3": 0.1, "pe": 0.03, "air_temp_c": 20}), planted_days()["date"][:10]
    before = {"date": dates, "flow_m3": np.full(10, 1000.0), "pe": np.full(10, 5000.0), "air_temp_c": np.full(10, 9.0)}
    after = before | {"flow_m3": np.array([1100.0] * 9 + [3100]), "pe": before["pe"] + 500}
    after["air_temp_c"] = before["air_temp_c"] + 1
    assert explained_change(line, before, after) == pytest.approx((0.1 * 100 + 0.03 * 500, 0.1 * 200 + 20))
