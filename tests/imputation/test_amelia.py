import numpy as np
from numpy.testing import assert_allclose

from sk_dss.imputation.amelia import bootstrapped_em, fit_normal


def selectively_missing():
    """y = 0.8 x + noise, missing wherever x is high, so that the mean of the observed y is far too low."""
    values = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 3000)
    values[values[:, 0] > 0.5, 1] = np.nan
    return values


def test_em_reaches_the_closed_form_for_one_incomplete_column():
    values = selectively_missing()
    x, (seen_x, seen_y) = values[:, 0], values[~np.isnan(values[:, 1])].T
    slope, intercept = np.polyfit(seen_x, seen_y, 1)
    variance = np.var(seen_y - slope * seen_x) + slope**2 * x.var()
    mean, covariance = fit_normal(values)
    assert_allclose(mean, [x.mean(), intercept + slope * x.mean()], atol=0.01)
    assert_allclose(covariance, [[x.var(), slope * x.var()], [slope * x.var(), variance]], atol=0.015)


def test_draws_restore_the_planted_distribution():
    values = selectively_missing()
    assert np.nanmean(values[:, 1]) < -0.3
    for table in bootstrapped_em(values, np.arange(3000.0), np.random.default_rng(0), tables=3):
        assert_allclose(table.mean(axis=0), 0, atol=0.08)
        assert_allclose(np.cov(table.T), [[1, 0.8], [0.8, 1]], atol=0.12)


def test_em_finds_the_slope_when_nearly_all_of_a_column_is_missing():
    values = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 3000)
    values[values[:, 0] > -0.5, 1] = np.nan
    _, covariance = fit_normal(values)
    slope = np.polyfit(*values[~np.isnan(values[:, 1])].T, 1)[0]
    assert_allclose(covariance[0, 1] / covariance[0, 0], slope, rtol=0.015)
