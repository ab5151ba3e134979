import numpy as np
import pytest

from sk_dss.imputation.interpolation import interpolate
from sk_dss.imputation.kriging import krige


def kriged(values, rows):
    mean, deviation = krige(values, interpolate(values), np.arange(len(values), dtype=float), [(rows, 0)])
    return mean[rows, 0], deviation[rows, 0]


def test_a_random_walk_gets_its_brownian_bridge():
    values, rows = np.random.default_rng(0).normal(size=(2000, 1)).cumsum(axis=0), np.arange(900, 999)
    values[rows] = np.nan
    mean, deviation = kriged(values, rows)
    steps = np.arange(1, 100)
    bridge = np.sqrt(steps * (100 - steps) / 100)
    assert deviation == pytest.approx(bridge, rel=0.25)
    assert (np.abs(mean - interpolate(values)[rows, 0]) < 0.3 * bridge).all()


def test_the_one_related_column_is_found_among_many():
    rng = np.random.default_rng(0)
    truth, rows = rng.normal(size=(40, 20)), np.arange(10, 35)
    truth[:, 0] = -3 * truth[:, 7] + 0.1 * rng.normal(size=40)
    values = truth.copy()
    values[rows, 0] = np.nan
    assert np.abs(kriged(values, rows)[0] - truth[rows, 0]).mean() < 0.15


def test_a_column_that_failed_at_the_same_time_gives_no_false_certainty():
    rng = np.random.default_rng(0)
    values, rows = rng.normal(size=(300, 1)) + 0.01 * rng.normal(size=(300, 2)), np.arange(100, 200)
    values[rows] = np.nan
    assert kriged(values, rows)[1] == pytest.approx(1, rel=0.2)
