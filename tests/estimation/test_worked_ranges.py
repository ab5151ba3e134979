"""The parts of a day's range, against SciPy's distributions and against sums done by hand."""

import numpy as np
import pytest
from scipy import stats

from sk_dss.estimation.calibration import calibrate, nearby_scale
from sk_dss.estimation.history import Prediction


def test_the_range_is_that_of_ordinary_days_though_the_mean_holds_the_spills():
    ordinary = stats.lognorm(0.3, scale=500)
    guess = Prediction(*np.array([[1.1 * ordinary.mean()], [0.3], [1.1], [0.2], [1]]))
    assert [guess.low[0], guess.high[0]] == pytest.approx(ordinary.ppf([0.05, 0.95]), rel=1e-4)


def test_errors_as_large_as_expected_need_no_widening():
    sd, count = 0.8, 4000
    calibration = calibrate(stats.norm(0, sd).ppf((np.arange(count) + 0.5) / count), np.full(count, sd))
    assert calibration.correction == pytest.approx(sd**2 / 2, abs=0.005)  # the mean of a log-normal over its median
    assert calibration.widening == pytest.approx(1, abs=0.01)


def test_a_miss_widens_the_range_less_the_further_away_it_is():
    scale = nearby_scale(np.array([0, 120]), np.array([0]), np.array([3.0]))
    assert scale == pytest.approx([(3 + 5) / (1 + 5), (3 / np.e + 5) / (1 / np.e + 5)])
