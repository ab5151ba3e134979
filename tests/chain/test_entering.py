from datetime import date

import numpy as np
import pandas as pd

from sk_dss.chain.entering import with_entries
from sk_dss.records import Bill, Entry, Records

KNOWN = Records(pd.DataFrame({"flow_m3": [100.0, 110.0]}, pd.date_range("2024-03-01", periods=2, name="date")))


def read(variable, **by_day):
    return [Entry(date(2024, 3, int(day[1:])), variable, count, counter=True) for day, count in by_day.items()]


def test_a_counter_gives_each_day_the_increase_to_the_next_reading_and_nothing_across_a_new_meter():
    joined = with_entries(KNOWN, read("flow_m3", d2=5000, d3=5120, d4=7, d5=137))
    np.testing.assert_array_equal(joined.days["flow_m3"], [100, 120, np.nan, 130])


def test_readings_that_are_days_apart_give_a_bill_of_electricity_but_no_daily_flow():
    joined = with_entries(KNOWN, read("energy_kwh", d3=800, d10=1500) + read("flow_m3", d3=10, d10=780))
    assert joined.bills == (Bill("energy_kwh", date(2024, 3, 3), date(2024, 3, 9), 700),)
    assert (len(joined.days), joined.days["flow_m3"].count()) == (9, 2)


def test_a_lab_result_waits_for_the_meters_of_its_day():
    result = Entry(date(2024, 3, 4), "cod_in_mg_l", 612)
    assert list(with_entries(KNOWN, [result]).days) == ["flow_m3"]
    joined = with_entries(KNOWN, [result, Entry(result.day, "flow_m3", 90)])
    assert joined.days.iloc[-1].tolist() == [90, 612]
    assert len(KNOWN.days) == 2
