"""The limits in docs/records.md, with a change planted on either side of each in a steady plant's records."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from sk_dss import spells
from sk_dss.quality import clean, holding_both
from sk_dss.records import Records

FLOW, OUTFLOW, ENERGY, COD = "flow_m3", "flow_out_m3", "energy_kwh", "cod_in_mg_l"
LEVELS = {FLOW: 9000, OUTFLOW: 9000, ENERGY: 4000, COD: 500}
DATES = pd.date_range("2024", periods=300, name="date")


def steady(**levels):
    noise = np.random.default_rng(0).uniform(0.99, 1.01, (len(DATES), len(levels)))
    return pd.DataFrame(noise * list(levels.values()), DATES, list(levels))


def changed(factors, length, start=200):
    days = steady(**{name: LEVELS[name] for name in factors})
    days.iloc[start : start + length] *= list(factors.values())
    return days


def suspects(days):
    return [(each.variable, each.reason, len(each.values)) for each in clean(Records(days))[0].suspects]


@pytest.mark.parametrize(
    ("name", "length", "believed", "suspect", "reason"),
    [
        (ENERGY, 1, 1 / 1.9, 1 / 2.1, "fall"),
        (ENERGY, 3, 1 / 1.5, 1 / 1.65, "fall"),
        (ENERGY, 1, 2.3, 2.55, "rise"),
        (FLOW, 1, 1 / 2.4, 1 / 2.6, "fall"),
        (FLOW, 3, 1 / 1.6, 1 / 1.8, "fall"),
        (FLOW, 1, 6.3, 6.7, "rise"),
        (FLOW, 30, 2.5, 2.7, "rise"),
        (OUTFLOW, 1, 3.8, 4.2, "rise"),
        (COD, 1, 5.8, 6.2, "rise"),
        (COD, 4, 3.2, 3.5, "rise"),
        (COD, 1, 1 / 3.2, 1 / 3.5, "fall"),
    ],
)
def test_each_limit_parts_the_believed_from_the_suspect(name, length, believed, suspect, reason):
    assert suspects(changed({name: believed}, length)) == []
    assert suspects(changed({name: suspect}, length)) == [(name, reason, length)]


def test_a_fall_under_its_limit_is_believed_even_if_its_first_day_passes_it():
    days = changed({ENERGY: 1 / 1.6}, 2)
    days.iloc[200] /= 1.4
    assert suspects(days) == []


@pytest.mark.parametrize(
    ("factors", "expected"),
    [
        ({FLOW: 0.5, COD: 2}, []),
        ({FLOW: 0.5, COD: 1}, [(FLOW, "fall", 10)]),
        ({FLOW: 5, OUTFLOW: 5}, []),
        ({FLOW: 1, OUTFLOW: 5}, [(OUTFLOW, "rise", 10)]),
    ],
)
def test_another_record_bears_a_change_out_only_if_it_changed_too(factors, expected):
    assert suspects(changed(factors, 10)) == expected


@pytest.mark.parametrize(("length", "reason"), [(2, "decimal_point"), (3, "unit")])
def test_a_tenth_is_another_unit_from_three_days_on(length, reason):
    assert suspects(changed({ENERGY: 0.1}, length)) == [(ENERGY, reason, length)]


def test_an_early_fault_that_ends_is_not_blamed_on_the_days_before_it():
    assert suspects(changed({ENERGY: 0.5}, 30, start=10)) == [(ENERGY, "fall", 30)]


def test_more_generation_that_is_all_exported_is_no_change_in_consumption():
    days = steady(energy_bought_kwh=1000, energy_generated_kwh=2000, energy_exported_kwh=100)
    days.loc[DATES[200:210], ["energy_generated_kwh", "energy_exported_kwh"]] += 1800
    assert suspects(days) == []


@pytest.mark.parametrize(("length", "expected"), [(20, []), (21, [(date(2024, 1, 11), date(2024, 1, 31))])])
def test_a_water_temperature_is_stuck_after_three_weeks(length, expected):
    days = steady(water_temp_c=12)
    days.iloc[10 : 10 + length] = 12.0
    assert [(each.start, each.end) for each in clean(Records(days))[1] if each.code == "stuck_meter"] == expected


def test_energy_that_is_read_on_few_days_raises_no_finding():
    days = steady(flow_m3=9000, energy_kwh=4000)
    days.loc[DATES[50:], ENERGY] = np.nan
    assert clean(Records(days))[1] == []


@pytest.mark.parametrize("gap", [np.nan, 0.0])
def test_meters_are_compared_on_the_days_that_have_both(gap):
    every_day, every_third = np.full(30, 100.0), np.resize([120, gap, gap], 30)
    np.testing.assert_array_equal(holding_both(every_day, every_third), [every_day, np.resize([120, 100, 100], 30)])
    np.testing.assert_array_equal(holding_both(every_third, every_day), [np.resize([100, gap, gap], 30), every_third])


def test_a_departure_is_from_the_median_of_the_28_values_before():
    logs = np.random.default_rng(0).normal(size=42)
    np.testing.assert_allclose(spells.departures(logs)[35:], logs[35:] - np.median(logs[7:35]))


def test_days_on_which_the_engine_stood_still_do_not_hide_that_it_followed_the_gas():
    days = steady(biogas_m3=200, energy_generated_kwh=400)
    days.iloc[200:210] *= 6
    days.loc[DATES[200:207], "energy_generated_kwh"] = 0
    assert suspects(days) == []
