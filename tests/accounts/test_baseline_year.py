from datetime import date

import numpy as np
import pandas as pd
import pytest

from sk_dss.accounts.baseline_year import by_month, compare, judge
from sk_dss.accounts.regression import EnergyLine, EnergyReadings, fit_line

FIRST, SECOND = (date(2023, 1, 1), date(2023, 12, 31)), (date(2024, 1, 1), date(2024, 12, 31))


def two_years(seed, saving=0.1, growth=1.1):
    """The load grows in the second year, and the plant then takes less than its line by the ``saving``."""
    rng, dates = np.random.default_rng(seed), np.arange("2023-01-01", "2025-01-01", dtype="datetime64[D]")
    later = dates >= np.datetime64("2024-01-01")
    lasting = pd.DataFrame(rng.normal(size=(len(dates), 2))).ewm(alpha=0.4, adjust=False).mean().to_numpy() * 2
    pe = (50_000 + 6000 * lasting[:, 0]) * np.where(later, growth, 1)
    line = 1000 + 0.06 * pe
    kwh = line * np.where(later, 1 - saving, 1) + 200 * lasting[:, 1]
    return EnergyReadings.of({"date": dates, "pe": pe, "energy_kwh": kwh}), -saving * line[later].sum()


def fit_of(readings):
    return judge(fit_line(readings.between(*FIRST)), readings.between(*FIRST))


def test_a_planted_saving_lies_in_its_range_although_the_load_grew():
    inside = []
    for seed in range(100):
        readings, planted = two_years(seed)
        found = compare(fit_of(readings), readings.between(*SECOND))
        inside.append(found.excess.low <= planted <= found.excess.high)
        assert found.is_clear
    assert 0.82 <= np.mean(inside) <= 0.97


def test_no_change_is_claimed_where_there_is_none():
    readings = [two_years(seed, saving=0)[0] for seed in range(30)]
    assert not any(compare(fit_of(each), each.between(*SECOND)).is_clear for each in readings)


def test_a_load_beyond_the_baseline_is_named():
    readings = two_years(0, growth=2)[0]
    assert compare(fit_of(readings), readings.between(*SECOND)).outside == ("pe",)


def test_the_statistics_and_the_cumulative_sum_by_hand():
    dates = np.arange("2024-01-30", "2024-02-03", dtype="datetime64[D]")
    readings = EnergyReadings.of({"date": dates, "energy_kwh": np.array([70.0, 110, 90, 130])})
    fit = judge(EnergyLine(102, {}), readings)
    assert (fit.cv_rmse, fit.bias) == pytest.approx((np.sqrt((32**2 + 8**2 + 12**2 + 28**2) / 3) / 100, 0.02))
    assert fit.passes == {"months": False, "cv_rmse": False, "bias": False}
    assert by_month(fit.line, readings)["cumulative_excess_kwh"].tolist() == [-24, -8]
