import numpy as np
import pandas as pd
import pytest

from sk_dss.accounts.forecast import Prediction, backtest, predict
from sk_dss.metrics import Z90


def planted_months(rng, count):
    """Of another kind than the method assumes: growth, a cold season, rare steps, and noise with heavy tails."""
    months = np.arange(count)
    winter = rng.uniform(0, 0.2) * np.maximum(np.cos(2 * np.pi * (months + rng.integers(12)) / 12), 0)
    steps = np.cumsum((rng.random(count) < 0.03) * rng.normal(0, 0.1, count))
    noise = rng.uniform(0.01, 0.04) * rng.standard_t(5, count)
    return 1000 * np.exp(rng.normal(0, 0.02) * months / 12 + winter + steps + noise)


@pytest.mark.parametrize("known", [6, 12, 36])
def test_ranges_hold_for_months_and_for_the_year_on_planted_plants(known):
    rng, months, years, errors = np.random.default_rng(known), [], [], []
    for _ in range(150):
        means = planted_months(rng, known + 12)
        found, truth = predict(means[:known], np.ones(known), 12), means[known:]
        total, sd = found.total(slice(1, None))
        months += list(np.abs(found.values[1:] - truth) <= Z90 * found.sd[1:])
        years.append(abs(total - truth.sum()) <= Z90 * sd)
        errors.append([np.abs(each - truth).sum() for each in (found.values[1:], means[-24:][:12])])
    assert 0.84 < np.mean(months) < 0.97
    assert 0.82 < np.mean(years) < 0.98
    if known == 36:
        ours, last_years = np.sum(errors, axis=0)
        assert ours < 0.95 * last_years


def test_most_of_a_recent_step_is_carried_forward():
    means = np.append(np.full(30, 100.0), np.full(3, 120.0)) + np.random.default_rng(0).normal(0, 1, 33)
    found = predict(means, np.ones(33), 6)
    assert (120 - found.values < np.minimum(20 / 3, Z90 * found.sd)).all()


def test_a_month_with_few_days_is_passed_over_and_two_months_are_too_few():
    means, coverage = np.array([100.0, 100, np.nan, 100, 500]), np.array([1, 1, 0, 1, 0.1])
    assert predict(means, coverage, 2).values == pytest.approx(100)
    assert predict(means[1:], coverage[1:], 2) is None


def test_nothing_stays_nothing():
    found = predict(np.zeros(12), np.ones(12), 3)
    assert found.total() == pytest.approx((0, 0), abs=1e-6)


def test_moving_a_prediction_keeps_its_months_in_place():
    found = Prediction(np.array([1.0, 2, 3]), np.diag([1.0, 4, 9]))
    assert found.moved(1, 4).values.tolist() == [0, 1, 2, 3]
    assert found.moved(-1, 2).sd.tolist() == [2, 3]


def test_the_backtest_needs_more_than_a_year_and_scores_last_year_by_hand():
    means = np.append(np.full(12, 100.0), np.full(3, 125.0))
    assert backtest(means[:12], np.ones(12)) is None
    found = backtest(means, np.ones(15))
    assert (found.months, found.error_last_year, found.cover) == (3, pytest.approx(0.2), 0)


def test_melbourne_is_forecast_better_than_by_last_year(real_data):
    kwh = pd.read_csv(real_data / "tidy" / "melbourne.csv", index_col=0, parse_dates=True)["energy_kwh"].resample("MS")
    found = backtest(kwh.mean().to_numpy(), kwh.count().to_numpy() / 30.4)
    assert found.error < 0.85 * found.error_last_year
    assert 0.85 < found.cover < 0.95
