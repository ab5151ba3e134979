"""Faults are planted in simulated records, so the right answer is known to the day."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from fleets import END
from hypothesis import given
from hypothesis import strategies as st

from sk_dss.config.sources import Confirmation
from sk_dss.quality import clean, holding_both
from sk_dss.records import Bill, Records
from sk_dss.simulation import SimulatedPlant, random_plants, simulate

ENERGY, FLOW, COD, BOD = "energy_kwh", "flow_m3", "cod_in_mg_l", "bod_in_mg_l"
SOUND = simulate(SimulatedPlant(id="a", pe=30_000, kwh_per_pe_year=45), END, 700).records
BASIC = SOUND[[FLOW, ENERGY, COD, BOD, "cod_out_mg_l"]]
SAMPLE = int(np.flatnonzero(BASIC[[FLOW, COD, BOD]].notna().all(axis=1))[60])


def spoilt(start, length, factors, days=BASIC):
    days = days.copy()
    for name, factor in factors.items():
        days.iloc[start : start + length, days.columns.get_loc(name)] *= factor
    return days


def set_aside(days, confirm=()):
    return days.notna() & clean(Records(days), (), confirm)[0].days.isna()


def changed(days, sound=BASIC):
    return days.notna() & (days != sound)


@pytest.mark.parametrize(
    ("start", "length", "factors", "reason"),
    [
        (500, 200, {ENERGY: 1e-3}, "unit"),
        (0, 200, {ENERGY: 1e-3}, "unit"),
        (0, 500, {ENERGY: 1e-3}, "unit"),
        (0, 100, {ENERGY: 0.1}, "unit"),
        (200, 500, {ENERGY: 0.1}, "unit"),
        (100, 600, {ENERGY: 1 / 3}, "fall"),
        (400, 100, {ENERGY: 0.5}, "fall"),
        (697, 3, {ENERGY: 0.4}, "fall"),
        (400, 1, {ENERGY: 60}, "decimal_point"),
        (0, 1, {ENERGY: 10}, "decimal_point"),
        (580, 120, {FLOW: 1 / 86.4}, "unit"),
        (0, 450, {FLOW: 1 / 24}, "unit"),
        (400, 80, {FLOW: 3.6}, "rise"),
        (SAMPLE, 1, {FLOW: 100}, "decimal_point"),
        (SAMPLE, 1, {COD: 10}, "decimal_point"),
        (SAMPLE, 1, {BOD: 0.1}, "decimal_point"),
        (600, 100, {BOD: 1e-3}, "unit"),
        (400, 70, {COD: 0.07}, "effluent"),
    ],
)
def test_a_fault_is_set_aside_to_the_day_and_nothing_else_is(start, length, factors, reason):
    days = spoilt(start, length, factors)
    pd.testing.assert_frame_equal(set_aside(days), changed(days))
    assert {each.reason for each in clean(Records(days))[0].suspects} == {reason}


@pytest.mark.parametrize(
    ("start", "length", "factors"),
    [
        pytest.param(500, 200, {ENERGY: 0.75}, id="a saving"),
        pytest.param(500, 60, {ENERGY: 2}, id="waste, and its end"),
        pytest.param(400, 30, {FLOW: 2.5, COD: 0.4, BOD: 0.4}, id="a wet month"),
        pytest.param(SAMPLE, 2, {FLOW: 5, COD: 0.2, BOD: 0.2}, id="a storm"),
        pytest.param(SAMPLE, 1, {COD: 8, BOD: 7}, id="a spill"),
        pytest.param(400, 21, {FLOW: 0.4, ENERGY: 0.5}, id="a factory's holidays"),
        pytest.param(400, 70, {COD: 4, BOD: 4, ENERGY: 2.6}, id="a harvest"),
        pytest.param(400, 70, {"cod_out_mg_l": 30}, id="bad effluent"),
    ],
)
def test_what_the_other_records_bear_out_counts(start, length, factors):
    assert not set_aside(spoilt(start, length, factors)).any(axis=None)


def test_sound_plants_keep_nearly_all_their_values():
    fleet = [simulate(plant, END, 700).records for plant in random_plants(30, seed=7)]
    assert sum(set_aside(days).sum().sum() for days in fleet) < 1e-4 * sum(days.count().sum() for days in fleet)


@given(st.integers(30, 690), st.integers(1, 200), st.sampled_from([1e-3, 0.1, 1 / 3, 10, 100]))
def test_a_faulty_energy_meter_is_found_wherever_and_however_long(start, length, factor):
    days = spoilt(start, length, {ENERGY: factor})
    assert (set_aside(days) != changed(days)).sum().sum() <= 2


@given(st.integers(5, 60), st.sampled_from([1e-3, 0.1, 0.4]))
def test_a_fault_soon_after_a_true_saving_is_told_from_it(days_between, factor):
    saving = spoilt(400, 2, {ENERGY: 0.6}, spoilt(400, 300, {ENERGY: 0.8}))
    days = spoilt(400 + days_between, 180, {ENERGY: factor}, saving)
    assert (set_aside(days) != changed(days, saving)).sum().sum() <= 3


def test_a_fall_that_the_stage_meters_share_is_true():
    sound = BASIC.assign(aeration_kwh=0.6 * BASIC[ENERGY])
    assert not set_aside(spoilt(600, 20, {ENERGY: 0.46, "aeration_kwh": 0.1}, sound)).any(axis=None)
    for meter in (ENERGY, "aeration_kwh"):
        days = spoilt(600, 20, {meter: 0.4}, sound)
        pd.testing.assert_frame_equal(set_aside(days), changed(days, sound))


def test_of_a_balance_the_meter_that_failed_is_set_aside_but_an_engine_may_stop():
    made = 0.6 * BASIC[ENERGY]
    sound = BASIC.drop(columns=ENERGY).assign(energy_bought_kwh=BASIC[ENERGY] - made, energy_generated_kwh=made)
    dead = spoilt(600, 15, {"energy_generated_kwh": 0}, sound)
    pd.testing.assert_frame_equal(set_aside(dead), changed(dead, sound))
    stopped = dead.assign(energy_bought_kwh=BASIC[ENERGY] - dead["energy_generated_kwh"])
    assert not set_aside(stopped).any(axis=None)


def test_a_meter_is_stuck_only_if_it_usually_moves():
    days = BASIC.assign(energy_kwh=BASIC[ENERGY].interpolate())
    stuck = days.copy()
    stuck.iloc[300:310, 1] = 3600
    pd.testing.assert_frame_equal(set_aside(stuck), changed(stuck, days))
    weekly = days[ENERGY].groupby(np.arange(len(days)) // 7).transform("mean")
    for spread in (weekly, 3500.0, days[ENERGY].round(-3)):
        assert not set_aside(days.assign(energy_kwh=spread)).any(axis=None)


def test_a_plant_that_rests_at_weekends_is_not_suspect_for_it():
    assert not set_aside(BASIC.assign(energy_kwh=BASIC[ENERGY] * np.where(BASIC.index.day_of_week > 4, 0.4, 1))).any(
        axis=None
    )


def test_a_confirmed_spell_counts_as_it_goes_on_and_a_later_fault_does_not():
    true = spoilt(500, 200, {ENERGY: 0.45})
    days, first = spoilt(650, 10, {ENERGY: 0.1}, true), BASIC.index[500].date()
    confirmed = [Confirmation(start=first, until=first + timedelta(3), variables=[ENERGY])]
    pd.testing.assert_frame_equal(set_aside(days, confirmed), changed(days, true))
    of_another = [Confirmation(start=first, until=END, variables=[FLOW])]
    assert set_aside(days, of_another)[ENERGY].sum() == days[ENERGY][500:].count()


def test_a_bill_with_a_slipped_point_is_set_aside():
    months = BASIC[ENERGY].interpolate().resample("ME").sum()[1:]
    bills = [Bill(ENERGY, end.date().replace(day=1), end.date(), kwh) for end, kwh in months.items()]
    wrong = Bill(ENERGY, date(2024, 6, 1), date(2024, 6, 30), months["2024-06-30"] / 10)
    typed = tuple(wrong if bill.end == wrong.end else bill for bill in bills)
    records = clean(Records(BASIC.drop(columns=ENERGY), typed))[0]
    assert set(typed) - set(records.bills) == {wrong}
    assert [(each.start, each.values) for each in records.suspects] == [(wrong.start, {wrong.end: wrong.value})]


def test_a_range_holds_both_meters_only_where_they_lastingly_disagree():
    inflow = np.full(60, 100.0)
    outflow = np.r_[np.full(20, 98.0), 60, 140, np.full(8, 98), np.full(30, 70.0)]
    low, high = holding_both(inflow, outflow)
    assert (low.tolist(), high.tolist()) == ([100] * 33 + [70] * 27, [100] * 60)
    assert holding_both(inflow, outflow / 24)[0].tolist() == [100] * 60
