"""Solar power, the parts of nitrogen, and supplies, on a steady plant whose figures are worked out by hand."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from steady import RULES, SETTINGS, assessed, steady

from sk_dss import advice, chain
from sk_dss.config.permits import Permit
from sk_dss.config.plant import Plant
from sk_dss.records import Bill, Records

NITROGEN = Permit(title="N", source="a test", limits=[{"pollutant": "tn", "mg_l": 15}])


def metered(**levels):
    """The steady plant with these meters in place of its main one. They vary together, so that none seems stuck."""
    days = steady()
    swing = days.pop("energy_kwh") / 1200
    return days.assign(**{name: level * swing for name, level in levels.items()})


def standing_of(result):
    return chain.run_fleet([result], SETTINGS, RULES, [30], date(2024, 12, 31)).standings(30)[0]


def monthly(variable, per_day):
    months = pd.period_range("2024-01", "2024-12", freq="M")
    return [Bill(variable, m.start_time.date(), m.end_time.date(), per_day * m.days_in_month) for m in months]


def billed(days, bills):
    return chain.run_plant(Records(days, tuple(bills)), Plant(id="a", name="a"), SETTINGS, RULES)


def test_solar_power_counts_in_consumption_and_self_sufficiency_but_not_for_the_engine():
    own = {"energy_generated_kwh": 390, "biogas_m3": 200, "energy_solar_kwh": 210}
    result = assessed(metered(energy_bought_kwh=700, energy_exported_kwh=100, **own))
    june = result.monthly.loc["2024-06"]
    assert june["energy_kwh_d"] == pytest.approx(700 + 390 + 210 - 100, rel=0.01)
    assert june["chp_efficiency_pct"] == pytest.approx(100 * 390 / (200 * 6.5))
    assert june["self_sufficiency_pct"] == standing_of(result).self_sufficiency_pct == pytest.approx(50)


def test_panels_that_came_later_leave_the_earlier_consumption_known():
    days = metered(energy_bought_kwh=1200, energy_solar_kwh=120, energy_exported_kwh=0)
    days.loc[:"2024-06-30", "energy_solar_kwh"] = np.nan
    days.loc["2024-09-10", "energy_solar_kwh"] = np.nan
    result = assessed(days)
    assert result.monthly.loc[["2024-06", "2024-08"], "energy_kwh_d"].tolist() == pytest.approx([1200, 1320], rel=0.01)
    assert np.isnan(result.daily.loc["2024-09-10", "energy_kwh"])


def test_a_solar_meter_does_not_settle_what_a_digester_generates():
    result = assessed(metered(energy_bought_kwh=700, energy_solar_kwh=210, biogas_m3=200))
    assert standing_of(result).reason.code == "bought_only"


def test_solar_power_known_by_the_month_completes_the_bought_power():
    june = billed(metered(energy_bought_kwh=900), monthly("energy_solar_kwh", 300)).monthly.loc["2024-06"]
    assert june[["energy_kwh_d", "self_sufficiency_pct"]].tolist() == pytest.approx([1200, 25], rel=0.01)


def test_supplies_are_kept_and_change_no_figure():
    days = metered(energy_bought_kwh=1200)
    plain, supplied = assessed(days), billed(days.assign(polymer_kg=25.0), monthly("diesel_l", 10))
    assert (supplied.daily["polymer_kg"] == 25).all()
    assert supplied.bills == tuple(monthly("diesel_l", 10))
    assert [each.code for each in supplied.findings] == [each.code for each in plain.findings]
    assert standing_of(supplied) == standing_of(plain)


def test_total_nitrogen_is_the_sum_of_its_parts_where_it_is_not_measured():
    days = steady().assign(tkn_in_mg_l=60.0, tkn_out_mg_l=3.0, no3_out_mg_l=11.5, no2_out_mg_l=1.0, tn_out_mg_l=np.nan)
    days.loc["2024-12-30", "tn_out_mg_l"] = 9
    days.loc["2024-12-31", "no3_out_mg_l"] = np.nan
    result = assessed(days)
    assert result.daily["tn_out_mg_l"].iloc[-3:].tolist() == pytest.approx([15.5, 9, np.nan], nan_ok=True)
    assert result.monthly.loc["2024-06", "tn_removal_pct"] == pytest.approx(100 * (1 - 15.5 / 60))


@pytest.mark.parametrize(("nitrate", "status"), [(11, "met"), (13, "failed"), (np.nan, "unknown")])
def test_a_nitrogen_limit_is_tested_on_that_sum(nitrate, status):
    days = steady().assign(tkn_out_mg_l=3.0, no3_out_mg_l=nitrate)
    assert advice.compliance(days, NITROGEN, date(2024, 12, 31)).status == status
