"""Planted emergencies, and the habits of calm plants, in records whose figures can be worked out by hand."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from fleets import END
from steady import steady

import sk_dss
from sk_dss.chain.incidents import INCIDENTS, review
from sk_dss.config.base import load_rules
from sk_dss.config.permits import Permit
from sk_dss.records import NOTHING_ENTERED, Bill, Records, Sample

PERMITS = load_rules(Permit, "permits", None)


def ago(days):
    return END - timedelta(days)


def plant_days():
    """1,200 kWh a day, half of it for air. The effluent is sampled weekly, up to the last day."""
    days = steady().assign(aeration_kwh=lambda days: days["energy_kwh"] / 2)
    return days.assign(cod_out_mg_l=pd.Series(40.0, days.index[::-7]))


def found(days, permit="eu", bills=(), samples=(), **keys):
    plant = sk_dss.Plant(id="a", name="a", **keys)
    findings = review(Records(days, bills, samples), plant, PERMITS[permit], NOTHING_ENTERED).findings
    return [each for each in findings if each.code in INCIDENTS and each.severity != "info"]


def told(days, **options):
    return [(each.code, each.variable, each.start, each.severity) for each in found(days, **options)]


def times(days, names, factor, last):
    days.loc[days.index[-last:], names] *= factor
    return days


def test_a_calm_plant_has_no_incident():
    assert found(plant_days()) == []


def test_failing_samples_are_told_with_their_start_and_the_years_allowance():
    (over,) = found(times(plant_days(), "cod_out_mg_l", 230 / 40, 8))
    assert (over.start, over.end, over.severity) == (ago(7), END, "error")
    assert "COD was 230 mg/L" in over.message
    assert "53 samples, 2 failed; the permit allows 5" in over.message  # the directive's table allows 5 of 41 to 53


@pytest.mark.parametrize(("sampled", "severity"), [(7, ["warning"]), (14, [])])
def test_a_failure_is_told_for_ten_days_after_the_effluent_has_recovered(sampled, severity):
    days = plant_days()
    days.loc[str(ago(sampled)), "cod_out_mg_l"] = 230
    assert [each.severity for each in found(days)] == severity


def test_a_higher_sample_that_came_with_the_newest_is_named_too():
    days = times(plant_days(), "cod_out_mg_l", 5, 8)
    days.loc[str(ago(7)), "cod_out_mg_l"] = 500
    assert f"The highest since {ago(7)} was 500 mg/L" in found(days)[0].message


def test_a_result_that_comes_ten_days_late_is_urgent_when_it_comes():
    days = times(plant_days(), "cod_out_mg_l", np.nan, 14)
    assert found(days) == []
    days.loc[str(ago(10)), "cod_out_mg_l"] = 230
    assert told(days) == [("effluent_over_limit", "cod_out_mg_l", ago(10), "error")]


def test_strong_sewage_that_passes_by_removal_is_left_in_peace_until_its_effluent_jumps():
    days = plant_days()
    days[["cod_in_mg_l", "cod_out_mg_l"]] *= 4  # 160 mg/L, but 93 % removed
    assert found(days) == []
    (over,) = found(times(days, "cod_out_mg_l", 2.5, 1))
    assert "passes only by its removal of 83 %" in over.message


def test_each_of_a_days_samples_is_tested():
    samples = (Sample("cod_out_mg_l", END, 400), Sample("cod_out_mg_l", END, 30))
    (over,) = found(plant_days(), samples=samples)
    assert (over.values["mg_l"], over.severity) == (400, "error")
    assert "one was over 250 mg/L" in over.message


@pytest.mark.parametrize(("mg_l", "count"), [(18, 0), (30, 1)])
def test_a_limit_on_the_mean_allows_a_high_sample_but_not_twice_the_limit(mg_l, count):
    days = plant_days().assign(tn_out_mg_l=lambda days: days["cod_out_mg_l"] / 4)
    days.loc[str(END), "tn_out_mg_l"] = mg_l
    assert len(found(days, permit="eu_sensitive", legal_pe=20_000)) == count


@pytest.mark.parametrize("last", [1, 7, 20])
def test_a_fall_is_told_from_its_first_day_although_its_values_are_set_aside(last):
    (fall,) = found(times(plant_days().drop(columns="aeration_kwh"), "energy_kwh", 0.4, last))
    assert (fall.code, fall.start, fall.severity) == ("abrupt_fall", ago(last - 1), "error")
    assert fall.values["level"] == pytest.approx(480, rel=0.02)
    assert fall.values["usual"] == pytest.approx(1200, rel=0.02)


def test_stopped_blowers_read_zero_and_are_no_missing_value():
    assert told(times(plant_days(), "aeration_kwh", 0, 2)) == [("abrupt_fall", "aeration_kwh", ago(1), "error")]


@pytest.mark.parametrize(("last", "severity"), [(40, ["warning"]), (70, [])])
def test_a_lasting_fall_stops_being_urgent_and_then_becomes_the_normal(last, severity):
    assert [each.severity for each in found(times(plant_days(), "energy_kwh", 0.7, last))] == severity


@pytest.mark.parametrize("length", [20, 45])
def test_an_earlier_outage_does_not_hide_the_next(length):
    days = plant_days()[-250:].copy()
    days.loc[days.index[80 : 80 + length], "aeration_kwh"] = 0
    assert told(times(days, "aeration_kwh", 0, 3)) == [("abrupt_fall", "aeration_kwh", ago(2), "error")]


def test_a_rise_takes_two_days_and_its_end_is_no_fall():
    assert found(times(plant_days(), "energy_kwh", 1.7, 1)) == []
    assert told(times(plant_days(), "energy_kwh", 1.7, 2)) == [("abrupt_rise", "energy_kwh", ago(1), "error")]
    assert found(times(times(plant_days(), "energy_kwh", 1.7, 90), "energy_kwh", 1 / 1.7, 5)) == []


def test_quiet_weekends_and_a_holiday_are_no_fall_but_a_quiet_workday_with_its_full_flow_is():
    days, meters = plant_days(), ["flow_m3", "energy_kwh", "aeration_kwh"]
    days.loc[days.index.day_of_week >= 5, meters] *= 0.5
    assert [found(days[:-back]) for back in range(1, 8)] == [[]] * 7
    assert found(times(days.copy(), meters, 0.5, 1)) == []  # the last day is a Tuesday
    assert told(times(days, "energy_kwh", 0.5, 1)) == [("abrupt_fall", "energy_kwh", END, "error")]


@pytest.mark.parametrize("reading", [np.nan, 0, -1])
@pytest.mark.parametrize("last", [3, 45, 300])
def test_a_dead_meter_is_urgent_from_its_third_day(reading, last):
    assert found(times(plant_days(), "energy_kwh", reading, 2)) == []
    assert told(times(plant_days(), "energy_kwh", reading, last)) == [
        ("gone_quiet", "energy_kwh", ago(last - 1), "error")
    ]


def test_a_stuck_meter_is_a_dead_one():
    days = plant_days()
    days.loc[days.index[-9:], "energy_kwh"] = 1000
    (stuck,) = found(days)
    assert (stuck.start, stuck.severity, "same value" in stuck.message) == (ago(8), "error", True)


def test_a_silence_that_someone_knows_of_is_not_told():
    days = times(plant_days(), "energy_kwh", np.nan, 20)
    assert found(days, late_days={"energy_kwh": 35}) == []
    repair = {"from": ago(19), "until": ago(-10), "variables": ["energy_kwh"], "reason": "repair"}
    assert found(days, exclude=[repair]) == []
    assert len(found(days, exclude=[repair | {"variables": ["ph_in"]}])) == 1


def test_a_meter_that_is_not_read_at_weekends_is_not_quiet_on_monday():
    days = plant_days()
    days.loc[days.index.day_of_week.isin([4, 5, 6]), "energy_kwh"] = np.nan
    assert [found(days[:-back]) for back in range(1, 8)] == [[]] * 7


@pytest.mark.parametrize(("every", "on_time", "overdue"), [(7, 24, 25), (30, 59, 60), (91, 150, 151)])
def test_a_laboratory_has_one_and_a_half_of_its_gaps_and_two_weeks(every, on_time, overdue):
    def sampled(waited):
        days = steady(800)
        return days.assign(cod_out_mg_l=pd.Series(40.0, days.index[-1 - waited :: -every]))

    assert found(sampled(on_time)) == []
    assert told(sampled(overdue)) == [("gone_quiet", "cod_out_mg_l", ago(overdue - 1), "warning")]


def test_an_analysis_that_another_has_replaced_is_given_up():
    days = steady().assign(bod_in_mg_l=lambda days: days["cod_in_mg_l"] / 2)
    assert found(times(days, "bod_in_mg_l", np.nan, 200)) == []
    assert [each.variable for each in found(times(days, "cod_in_mg_l", np.nan, 150))] == ["cod_in_mg_l"]


@pytest.mark.parametrize(("waited", "count"), [(75, 0), (76, 1)])
def test_a_bill_has_its_period_and_45_days(waited, count):
    ends = [ago(waited + 30 * back) for back in range(8)][::-1]
    bills = tuple(Bill("energy_kwh", end - timedelta(29), end, 36_000) for end in ends)
    assert len(found(steady().drop(columns="energy_kwh"), bills=bills)) == count
