from datetime import date

import numpy as np
import pytest
from planted_loads import sampled, true_days

from sk_dss.config.estimation import EstimationSettings
from sk_dss.estimation import estimate, pause_variance, period_sd, train
from sk_dss.estimation.period_errors import YEAR_DAYS, YearOfErrors, sampling_pattern

COD = "cod_in_mg_l"


def test_period_sd_is_that_of_a_sum_of_equally_correlated_errors():
    sd = np.random.default_rng(0).uniform(1, 3, 30)
    expected = np.sqrt(sd @ (0.2 + 0.8 * np.eye(30)) @ sd)
    result = period_sd([sd.sum(), 0, np.nan], [sd @ sd, 0, np.nan], [30, 30, 0], (0.5, 0.4, 0.2, 0.1, 0.05))
    np.testing.assert_allclose(result, [expected, 0, np.nan])


def test_a_pause_gives_its_own_days_the_correlation_of_a_period_without_samples():
    sd = np.random.default_rng(0).uniform(1, 3, 60)
    sd[30::7] = 0  # the second month is sampled weekly
    added = pause_variance(sd, np.arange(60) // 30, 2, (0.1,) * 5 + (0.4,) * 5)
    np.testing.assert_allclose(added, [sd[:30] @ (0.3 - 0.3 * np.eye(30)) @ sd[:30], 0])


def test_the_sampling_pattern_keeps_the_weekday():
    fridays = date(2024, 1, 5).toordinal() + 7 * np.arange(10)
    assert set(sampling_pattern(fridays) % 7) == {4}


def test_a_years_errors_agree_with_the_full_conditional_covariance():
    days, seen = np.arange(YEAR_DAYS), np.arange(3, YEAR_DAYS, 7)
    autocovariance = (days == 0) + np.exp(-days / 20)
    weekdays = np.cov(np.random.default_rng(0).normal(size=(7, 9)))
    prior = autocovariance[np.abs(days[:, None] - days)] + weekdays[days[:, None] % 7, days % 7]
    left = prior - prior[:, seen] @ np.linalg.solve(prior[np.ix_(seen, seen)], prior[seen])
    months = [left[first : first + 30, first : first + 30].sum() for first in range(0, YEAR_DAYS, 30)]
    errors, sd = YearOfErrors.given(autocovariance, seen, weekdays), np.sqrt(left.diagonal().clip(0))
    assert errors.total_variance(30) == pytest.approx(np.mean(months))
    assert period_sd(sd.sum(), sd @ sd, YEAR_DAYS, errors.correlation()) == pytest.approx(np.sqrt(left.sum()))


def period_errors(every, seed):
    """For months and for years, each total load's error and stated deviation, as shares; and the model."""
    truth = true_days(720, seed=seed, weekend=np.random.default_rng(seed).normal(-0.08, 0.12))
    days = sampled(truth, every).drop(columns="bod_in_mg_l")
    model = train(days, EstimationSettings())
    loads, results = estimate(model, days).mul(days["flow_m3"], axis=0), {}
    for length in (30, 360):
        ours, true, sd = (
            series.to_numpy().reshape(-1, length)
            for series in (loads[COD], truth[COD] * truth["flow_m3"], loads[f"{COD}_sd"])
        )
        stated = period_sd(sd.sum(axis=1), (sd**2).sum(axis=1), length, model.correlation["cod"])
        results[length] = np.log(ours.sum(axis=1) / true.sum(axis=1)), stated / ours.sum(axis=1)
    return results, model


@pytest.mark.parametrize("every", [7, 15], ids=["one weekday", "every weekday in turn"])
def test_ranges_of_months_and_years_hold_without_being_idly_wide(every):
    plants = [period_errors(every, seed)[0] for seed in range(20)]
    for length in (30, 360):
        error, stated = np.hstack([plant[length] for plant in plants])
        assert np.mean(np.abs(error) < 1.645 * stated) > 0.82
        assert stated.mean() < 1.7 * error.std()


def test_the_promised_gain_from_sampling_twice_as_often_comes_true():
    (now, model), (then, _) = period_errors(16, 0), period_errors(8, 0)
    assert model.doubling_gain["cod"] == pytest.approx(1 - then[30][1].mean() / now[30][1].mean(), abs=0.12)
