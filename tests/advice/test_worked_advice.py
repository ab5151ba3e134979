"""Alerts, permits and diagnoses, on planted changes and on figures that can be worked out by hand."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import sk_dss
from sk_dss import kpi
from sk_dss.advice import compliance, energy_alerts
from sk_dss.advice.baseline import EnergyDays, error_of_mean
from sk_dss.advice.diagnosis import diagnose
from sk_dss.advice.effluent import allowed_failures
from sk_dss.config.alerts import AlertSettings
from sk_dss.config.permits import Permit
from sk_dss.workspace.folder import load_rulebook

DATES = pd.date_range("2020-01-01", periods=700, name="date")


def limit_result(limit, **columns):
    days = pd.DataFrame(columns, dtype=float).set_axis(DATES[: len(columns["bod_out_mg_l"])])
    permit = Permit.model_validate({"title": "Ours", "source": "Licence", "limit": [{"pollutant": "bod"} | limit]})
    return compliance(days, permit, date(2020, 6, 30)).parameters[0]


def test_every_row_of_the_directives_table():
    # The most samples with which 1, 2, ... 25 may fail: Directive 91/271/EEC, via Real Decreto 509/1996.
    most = [7, 16, 28, 40, 53, 67, 81, 95, 110, 125, 140, 155, 171]
    most += [187, 203, 219, 235, 251, 268, 284, 300, 317, 334, 350, 365]
    assert [allowed_failures(samples) for samples in most] == list(range(1, 26))
    assert [allowed_failures(samples + 1) for samples in most[:-1]] == list(range(2, 26))


def test_a_years_removal_is_of_the_loads_in_and_out():
    flows = {"flow_m3": [1000, 3000], "flow_out_m3": [800, 3300]}
    result = limit_result({"removal_pct": 70}, **flows, bod_in_mg_l=[300, 100], bod_out_mg_l=[10, 40])
    assert result.removal_pct == pytest.approx(100 - 100 * (800 * 10 + 3300 * 40) / (1000 * 300 + 3000 * 100))


@pytest.mark.parametrize(("limit", "paired"), [({"removal_pct": 70}, True), ({"mg_l": 25}, False)])
def test_only_a_limit_on_removal_asks_for_paired_samples(limit, paired):
    result = limit_result(limit, flow_m3=[1000], bod_in_mg_l=[300], bod_out_mg_l=[10])
    assert (result.status, result.note.values["paired"]) == ("unknown", paired)


def test_an_alert_gives_the_first_day_and_the_size_of_a_clean_rise():
    days = pd.DataFrame({"flow_m3": 5000.0, "energy_kwh": 2000.0}, DATES)
    days.loc[DATES[400:430], "energy_kwh"] = 2600
    (alert,) = energy_alerts(days, AlertSettings()).alerts
    assert (alert.start, alert.rise) == (DATES[400].date(), pytest.approx(0.3, abs=1e-4))
    assert (alert.note.values["kwh_per_day"], alert.note.values["is_accepted"]) == (600, False)


def test_energy_that_follows_a_higher_load_raises_no_alert():
    random = np.random.default_rng(0)
    load = random.lognormal(0, 0.2, len(DATES)) * np.where(np.arange(len(DATES)) < 600, 1, 2)
    energy = 2000 * load**0.3 * random.lognormal(0, 0.01, len(DATES))
    days = pd.DataFrame({"flow_m3": 5000.0, "cod_in_mg_l": 500 * load, "energy_kwh": energy}, DATES)
    assert energy_alerts(days, AlertSettings()).alerts == ()
    assert len(energy_alerts(days.drop(columns="cod_in_mg_l"), AlertSettings()).alerts) == 1


def test_the_error_of_a_mean_is_that_of_the_planted_autoregression():
    rho, width, reference = 0.6, 7, 240
    noise = lfilter([np.sqrt(1 - rho**2)], [1, -rho], np.random.default_rng(0).normal(size=100_000))

    def variance_of_mean(days):
        return (rho ** np.abs(np.subtract.outer(np.arange(days), np.arange(days)))).mean()

    expected = np.sqrt(variance_of_mean(width) + variance_of_mean(reference))
    assert error_of_mean(noise, width, reference)[1000:].mean() == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize(
    ("capacity_m3_d", "guessed", "expected"),
    [(12_500, (), []), (8000, (), ["hydraulic_overload"]), (8000, ("flow_m3",), [])],
)
def test_a_plant_over_its_capacity_is_diagnosed_unless_the_unit_is_a_guess(capacity_m3_d, guessed, expected):
    plant, basis = sk_dss.Plant(id="p", name="p", capacity_m3_d=capacity_m3_d), kpi.Basis("cod", 50_000, 10_000)
    levels = {"flow_m3": 10_000.0, "cod_in_mg_l": 600.0, "energy_kwh": 4000.0, "flow_origin": "measured"}
    days = {name: np.full(30, level) for name, level in levels.items()}
    days["date"] = DATES[:30].to_numpy().astype("datetime64[D]")
    scheme = kpi.scheme_for(load_rulebook(), plant, basis, guessed)
    assert [each.scenario for each in diagnose(kpi.with_loads(days, plant, basis), [], scheme)] == expected


def test_rain_that_dilutes_the_same_load_moves_no_load_predictor():
    flow = np.random.default_rng(0).uniform(4000, 9000, len(DATES))
    unsampled = pd.DataFrame({"flow_m3": flow, "energy_kwh": 2000.0}, DATES)
    sampled = unsampled.assign(cod_in_mg_l=3e6 / flow, bod_in_mg_l=1.5e6 / flow)
    np.testing.assert_allclose(EnergyDays.of(sampled).table, EnergyDays.of(unsampled).table, atol=1e-9)


@pytest.mark.parametrize(("high_days", "alerts"), [(7, 0), (8, 1)])
def test_an_alert_needs_most_of_fourteen_days_to_be_high(high_days, alerts):
    days = pd.DataFrame({"flow_m3": 5000.0, "energy_kwh": 2000.0}, DATES)
    days.loc[DATES[400 : 400 + high_days], "energy_kwh"] = 3000
    assert len(energy_alerts(days, AlertSettings()).alerts) == alerts


def test_samples_count_alike_in_the_removal_if_one_has_no_flow():
    result = limit_result({"removal_pct": 70}, flow_m3=[1000, 0], bod_in_mg_l=[300, 100], bod_out_mg_l=[10, 40])
    assert result.removal_pct == pytest.approx(100 - 100 * (10 + 40) / (300 + 100))
