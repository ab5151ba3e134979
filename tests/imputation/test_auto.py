import numpy as np
import pandas as pd
import pytest

from sk_dss.imputation import fill


def error(truth, table, method):
    return ((fill(table, method).table - truth).abs().mean() / truth.std()).mean()


def test_exact_curves_are_filled_better_than_by_forests(holed):
    x = np.random.default_rng(0).uniform(-2, 2, 400)
    truth = pd.DataFrame({"x": x, "square": x**2, "sine": np.sin(2 * x), "growth": np.exp(x)})
    assert error(truth, holed(truth), "auto") < 0.7 * error(truth, holed(truth), "missforest_quick")


@pytest.mark.parametrize(
    ("make", "right_method"),
    [
        (lambda rng: rng.normal(size=(30, 1)) + 0.2 * rng.normal(size=(30, 3)), "bayesian_ridge"),
        (lambda rng: rng.normal(size=(30, 3)).cumsum(axis=0), "linear"),
    ],
    ids=["related columns", "random walks"],
)
def test_a_long_outage_in_a_tiny_table_is_filled_as_by_the_method_that_suits_it(make, right_method):
    errors = []
    for seed in range(4):
        truth = pd.DataFrame(make(np.random.default_rng(seed)))
        table = truth.copy()
        table.loc[5:24, 0] = np.nan
        errors.append([error(truth, table, method) for method in ("auto", right_method)])
    of_auto, of_right_method = np.mean(errors, axis=0)
    assert of_auto < 1.1 * of_right_method


def test_a_long_gap_follows_another_column_beyond_the_observed_range_but_not_past_a_limit():
    x = np.array([30.0, 42, 35, 50, 38, 45, 33, 48, 60, 75, 90, 10, 5, 20, 70, 55, 40, 36, 47, 31])
    table = pd.DataFrame({"x": x, "flow": 10 * x + 7, "share_pct": 1.8 * x - 30})
    table.loc[8:15, ["flow", "share_pct"]] = np.nan
    filled = fill(table).table
    np.testing.assert_allclose(filled["flow"], 10 * x + 7, atol=3)
    np.testing.assert_allclose(filled["share_pct"], (1.8 * x - 30).clip(0, 100), atol=0.5)
