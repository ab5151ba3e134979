from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sk_dss.config.sources import Exclusion
from sk_dss.quality import clean, modified_z_scores, z_scores
from sk_dss.records import Bill, Records

LEVELS = {"flow_m3": 9000, "energy_kwh": 3000, "cod_in_mg_l": 600, "bod_in_mg_l": 250, "air_temp_c": 15}


@pytest.fixture
def days():
    noise = np.random.default_rng(0).uniform(0.85, 1.15, (366, len(LEVELS)))
    return pd.DataFrame(noise * list(LEVELS.values()), pd.date_range("2024", periods=366, name="date"), list(LEVELS))


def found(days):
    return [(each.code, each.variable, f"{each.start:%m-%d}", f"{each.end:%m-%d}") for each in clean(Records(days))[1]]


def kept(days):
    return clean(Records(days))[0].days.equals(days)


@pytest.mark.parametrize("scale", [1e-3, 1, 100])
def test_sound_records_of_any_size_pass_untouched(days, scale):
    days[["flow_m3", "energy_kwh"]] *= scale
    assert kept(days)
    assert not found(days)


@pytest.mark.parametrize(
    ("variable", "value", "code"),
    [
        ("flow_m3", -1, "impossible_value"),
        ("cod_in_mg_l", 999_999, "impossible_value"),
        ("air_temp_c", -999, "impossible_value"),
        ("energy_kwh", 0, "zero_for_missing"),
        ("air_temp_c", 0, "zero_for_missing"),
    ],
)
def test_what_cannot_be_a_reading_is_set_aside(days, variable, value, code):
    days.loc["2024-03-01":"2024-03-03", variable] = value
    assert found(days) == [(code, variable, "03-01", "03-03")]
    assert clean(Records(days))[0].days.isna().sum().sum() == 3
    assert days.notna().all(axis=None)


def test_true_zeros_stay(days):
    days = days.assign(air_temp_c=(days["air_temp_c"] - 15).round(), rain_mm=0.0, pump_1_kwh=0.0, bod_out_mg_l=0.0)
    assert kept(days)
    assert not found(days)


def test_a_spill_is_flagged_and_kept(days):
    days.loc["2024-05-05", ["cod_in_mg_l", "bod_in_mg_l"]] = 4000, 1500
    assert found(days) == [("outlier", name, "05-05", "05-05") for name in ("cod_in_mg_l", "bod_in_mg_l")]
    assert kept(days)


def test_a_stuck_meter(days):
    days.loc["2024-02-01":"2024-02-07", "energy_kwh"] = 3000
    days.loc["2024-06-01":"2024-06-06", "flow_m3"] = 9000
    assert found(days) == [("stuck_meter", "energy_kwh", "02-01", "02-07")]


def test_bod_above_cod_unless_it_is_only_a_limit(days):
    days = days.assign(cod_out_mg_l=4.0, bod_out_mg_l=3.0, bod_out_mg_l_below_limit=np.nan)
    days.loc["2024-02-01", "bod_out_mg_l"] = 5
    days.loc["2024-08-01", ["bod_out_mg_l", "bod_out_mg_l_below_limit"]] = 5, 1
    assert found(days) == [("bod_above_cod", "bod_out_mg_l", "02-01", "02-01")]


@pytest.mark.parametrize("factor", [2, 1 / 3.6])
def test_a_lasting_step_that_the_other_records_share_is_dated_and_kept(days, factor):
    days.loc["2024-07-01":, ["flow_m3", "energy_kwh"]] *= factor
    assert [each for each in found(days) if each[0] == "step_change"] == [
        ("step_change", name, "07-01", "07-01") for name in ("flow_m3", "energy_kwh")
    ]
    assert kept(days)


def test_seasons_and_wet_spells_are_not_steps(days):
    days["flow_m3"] *= np.exp(0.6 * np.sin(np.arange(366) / 58))
    days.loc["2024-03-01":"2024-03-20", "flow_m3"] *= 3
    assert "step_change" not in [each[0] for each in found(days)]


def test_inflow_that_parts_from_outflow(days):
    days["flow_out_m3"] = days["flow_m3"] * 0.95
    days.loc["2024-02-01":"2024-02-03", "flow_out_m3"] *= 0.75
    days.loc["2024-10-01":, "flow_out_m3"] *= 0.75
    assert found(days) == [("flow_imbalance", "flow_m3", "10-01", "12-31")]


def test_a_wrong_unit_throughout(days):
    days["flow_m3"] /= 86_400
    assert [(each.code, each.severity) for each in clean(Records(days))[1]] == [("implausible_intensity", "error")]


def test_scattered_faults_make_few_findings_of_which_the_latest_stands_alone(days):
    days.iloc[::30, 0] = 0
    assert [each[2:] for each in found(days)] == [("01-01", "10-27"), ("11-26", "11-26"), ("12-26", "12-26")]


def test_exclusions_and_impossible_bills(days):
    bills = [Bill("energy_kwh", date(2024, m, 1), date(2024, m, 28), kwh) for m, kwh in ((1, 9e4), (2, 9e4), (3, -5))]
    exclude = [
        Exclusion(start=date(2023, 1, 1), until=date(2024, 1, 2), reason="Commissioning"),
        Exclusion(start=date(2024, 2, 1), until=date(2024, 2, 10), reason="Meter away", variables=["flow_m3"]),
        Exclusion(start=date(2020, 1, 1), until=date(2020, 1, 2), reason="Long ago"),
    ]
    records, findings = clean(Records(days, tuple(bills)), exclude)
    assert records.days.isna().sum().tolist() == [12, 2, 2, 2, 2]
    assert records.bills == (bills[1],)
    assert [each.code for each in findings] == ["impossible_value", *["excluded"] * 3]
    assert "Meter away" in findings[2].message


def test_scores_against_scipy():
    values = np.random.default_rng(1).lognormal(size=50)
    np.testing.assert_allclose(z_scores(values), stats.zscore(values, ddof=1))
    expected = (values - np.median(values)) / stats.median_abs_deviation(values, scale="normal")
    np.testing.assert_allclose(modified_z_scores(values), expected, rtol=1e-4)


def test_a_meter_that_recovers_is_not_said_to_have_left_its_level(days):
    days.loc["2024-07-01":"2024-07-20", ["flow_m3", "energy_kwh"]] /= 10
    steps = (each for each in clean(Records(days))[1] if each.code == "step_change")
    down, up = (each.message for each in steps if each.variable == "flow_m3")
    assert "stepped to 0.0" in down
    assert "came back to its usual level on 2024-07-21" in up
