"""Both methods rest on one baseline, and are tested on the same made-up records."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sk_dss.advice import AlertReport, energy_alerts, measure_saving
from sk_dss.advice.alerts import MIN_HISTORY
from sk_dss.config.alerts import AlertSettings
from sk_dss.simulation.processes import noise

SETTINGS = AlertSettings()


def records(seed=0, days=900, sd=0.03, changes=()):
    """Energy that follows flow and temperature, times ``factor`` on the rows of each (start, stop, factor)."""
    rng = np.random.default_rng(seed)
    dates = pd.date_range("2020-01-01", periods=days, name="date") + timedelta(days=seed * 37 % 365)
    flow = 5000 * noise(rng, days, 0.2, 0.6)
    temperature = 15 + 5 * np.sin(dates.day_of_year.to_numpy() / 58.1)
    energy = 2000 * (flow / 5000) ** 0.3 * np.exp(0.005 * (temperature - 15)) * noise(rng, days, sd, 0.5)
    for start, stop, factor in changes:
        energy[start:stop] *= factor
    return pd.DataFrame({"flow_m3": flow, "energy_kwh": energy, "water_temp_c": temperature}, dates)


def rows(days, *dates):
    return [days.index.get_loc(pd.Timestamp(day)) for day in dates]


def alerts(days, settings=SETTINGS):
    return energy_alerts(days, settings).alerts


def real(folder, name):
    return pd.read_csv(folder / "tidy" / f"{name}.csv", index_col="date", parse_dates=True).asfreq("D")


def caught(step, seed):
    days = records(seed, 744, 0.07, [(730, None, 1 + step)])
    return any(alert.opened >= days.index[730].date() for alert in alerts(days))


def test_a_15_percent_step_is_caught_within_14_days_nine_times_in_ten():
    assert np.mean([caught(0.15, seed) for seed in range(300)]) >= 0.9


def test_false_alerts_stay_under_one_a_year():
    counts = [len(alerts(records(seed, MIN_HISTORY + 730, 0.07))) for seed in range(200)]
    assert np.mean(counts) / 2 < 1


def test_the_stated_step_is_caught_about_nine_times_in_ten():
    stated = [energy_alerts(records(seed, 730, 0.07), SETTINGS).detectable_step for seed in range(200)]
    assert 0.85 <= np.mean([caught(step, seed) for seed, step in enumerate(stated)]) <= 0.96


def test_an_alert_opens_once_stays_open_and_closes():
    days = records(changes=[(400, 800, 1.2)])
    [alert] = alerts(days)
    start, opened, closed = rows(days, alert.start, alert.opened, alert.closed)
    assert abs(start - 400) <= 2
    assert 400 < opened < 414
    assert 800 < closed < 820
    assert alert.rise == pytest.approx(0.2, abs=0.02)
    [earlier] = alerts(days[:800])
    assert (earlier.opened, earlier.closed) == (alert.opened, None)
    assert f"Since about {alert.start}" in earlier.message


def test_a_fault_that_returns_is_caught_again():
    days = records(changes=[(400, 650, 1.3), (690, None, 1.15)])
    _, second = alerts(days)
    assert second.closed is None
    assert second.rise == pytest.approx(0.15, abs=0.02)


def test_a_step_is_caught_while_use_drifts_down():
    days = records(days=514, changes=[(500, None, 1.25)])
    days["energy_kwh"] *= np.exp(-0.35 * np.arange(514) / 365)
    assert [alert.closed for alert in alerts(days)] == [None]


def test_an_old_rise_becomes_normal_and_a_further_one_is_caught():
    days = records(changes=[(300, None, 1.2), (800, None, 1.2)])
    first, second = alerts(days, AlertSettings(accept_after_days=365))
    assert first.closed - first.opened == timedelta(days=365)
    assert "became the plant's normal" in first.message
    assert second.rise == pytest.approx(0.2, abs=0.03)


def test_an_alert_expires_across_a_long_gap():
    days = records(days=1200, changes=[(300, None, 1.3), (315, 1199, np.nan)])
    report = energy_alerts(days, SETTINGS)
    assert [alert.closed for alert in report.alerts] == [days.index[-1].date()]
    assert report.detectable_step is None


@pytest.mark.parametrize(
    "change", [(500, 503, 3), (500, 501, 1000), (500, 502, 0.001), (500, 560, 0), (500, None, 0.8)]
)
def test_spikes_outages_and_savings_raise_no_alert(change):
    assert alerts(records(changes=[change])) == ()


def test_a_rise_that_measured_load_explains_raises_no_alert():
    days = records()
    load = noise(np.random.default_rng(1), 900, 0.15) * np.where(np.arange(900) < 700, 1, 1.5)
    days["energy_kwh"] *= load**0.5
    assert alerts(days)[-1].closed is None
    assert alerts(days.assign(cod_in_mg_l=2e6 * load / days.flow_m3)) == ()


@given(seed=st.integers(0, 1000), cut=st.integers(0, 899))
def test_later_days_change_no_verdict(seed, cut):
    days = records(seed, sd=0.07, changes=[(250, 400, 1.25), (600, 640, 1.2)])
    days["cod_in_mg_l"] = pd.Series(500 * noise(np.random.default_rng(seed), 900, 0.2), days.index)[450::7]
    today = days.index[cut].date()
    known = [
        (alert.start, alert.opened, alert.closed if alert.closed and alert.closed <= today else None)
        for alert in alerts(days)
        if alert.opened <= today
    ]
    then = alerts(days[: cut + 1].dropna(axis="columns", how="all"))
    assert [(alert.start, alert.opened, alert.closed) for alert in then] == known


def test_a_plant_without_noise_gets_the_smallest_rise():
    days = records().assign(flow_m3=5000.0, energy_kwh=2000.0)
    assert energy_alerts(days, SETTINGS) == AlertReport((), pytest.approx(SETTINGS.smallest_rise))


@pytest.mark.parametrize("days", [records()[:0], records()[:MIN_HISTORY], records().drop(columns="energy_kwh")])
def test_too_little_history_gives_no_verdict(days):
    assert energy_alerts(days, SETTINGS) == AlertReport((), None)
    saving = measure_saving(days, records().index[60].date())
    assert (saving.claimed, saving.share) == (False, None)
    assert "cannot be measured" in saving.message


@pytest.mark.parametrize("name", ["melbourne", "oewa"])
def test_real_plants_get_under_one_alert_a_year(real_data, name):
    days = real(real_data, name)
    report = energy_alerts(days, SETTINGS)
    assert report.detectable_step is not None
    assert len(report.alerts) < len(days) / 366


def savings(factor):
    plants = [records(seed, sd=0.07, changes=[(700, None, factor)]) for seed in range(150)]
    return [measure_saving(days, days.index[700].date()) for days in plants]


def test_a_planted_saving_is_recovered_inside_its_range():
    found = savings(0.9)
    assert np.mean([saving.share for saving in found]) == pytest.approx(0.1, abs=0.005)
    assert np.mean([saving.kwh_per_year for saving in found]) == pytest.approx(200 * 365, rel=0.06)
    assert np.mean([saving.share_low < 0.1 < saving.share_high for saving in found]) >= 0.88
    assert np.mean([saving.claimed for saving in found]) >= 0.95


def test_no_saving_is_seldom_claimed():
    assert np.mean([saving.claimed for saving in savings(1)]) <= 0.05


def test_a_wandering_plant_must_save_more_to_claim_it():
    saved = (700, None, 0.92)
    steady, wandering = records(changes=[saved]), records(changes=[saved, (150, 300, 1.2), (430, 560, 1.2)])
    applied = steady.index[700].date()
    assert measure_saving(steady, applied).claimed
    assert "no saving is claimed" in measure_saving(wandering, applied).message


def test_less_flow_is_not_a_saving():
    days = records()
    days.iloc[700:] *= [0.6, 0.6**0.3, 1]
    assert measure_saving(days, days.index[700].date()).share == pytest.approx(0, abs=0.02)


def test_a_rise_is_called_a_rise():
    days = records(changes=[(700, None, 1.15)])
    saving = measure_saving(days, days.index[700].date())
    assert not saving.claimed
    assert "use has risen" in saving.message


def test_it_is_too_early_before_thirty_days():
    days = records()
    assert "too early" in measure_saving(days, days.index[-29].date()).message
    assert measure_saving(days, days.index[-30].date()).share is not None


def test_melbourne_seldom_shows_a_saving_on_an_arbitrary_date(real_data):
    days = real(real_data, "melbourne")
    found = [saving for day in days.index[::9] if (saving := measure_saving(days, day.date())).share is not None]
    assert len(found) > 100
    assert np.mean([saving.claimed for saving in found]) <= 0.1


@pytest.mark.parametrize("seed", range(5))
def test_earlier_alerts_spare_work_and_change_nothing(seed):
    steps = [(300, 380, 1.3), (600, 620, 1.2), (800, None, 1.4), (3500, 3600, 1.3), (3800, None, 1.2)]
    days, settings = records(seed, 3900, 0.07, steps), AlertSettings(accept_after_days=200)
    report = energy_alerts(days, settings)
    assert len([alert for alert in report.alerts if alert.closed]) >= 4
    for known in (350, 700, 900, 1500, 3400, 3550, 3700, 3899):
        earlier = energy_alerts(days[:known], settings).alerts
        assert energy_alerts(days, settings, earlier, days.index[known].date()) == report


def test_days_beyond_the_baselines_reach_change_no_limit():
    days = records(0, 4000, 0.07)
    earlier = energy_alerts(days[:-1], SETTINGS).alerts
    assert energy_alerts(days, SETTINGS, earlier, days.index[-1].date()) == energy_alerts(days, SETTINGS)
