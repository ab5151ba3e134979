import numpy as np
import pandas as pd

from sk_dss.imputation import auto, fill


def error(truth, table, method):
    return ((fill(table, method).table - truth).abs().mean() / truth.std()).mean()


def test_exact_curves_are_filled_better_than_by_forests(holed):
    x = np.random.default_rng(0).uniform(-2, 2, 400)
    truth = pd.DataFrame({"x": x, "square": x**2, "sine": np.sin(2 * x), "growth": np.exp(x)})
    assert error(truth, holed(truth), "auto") < 0.7 * error(truth, holed(truth), "missforest_quick")


def test_regression_helps_on_tiny_tables_of_linear_relations(holed, monkeypatch):
    rng = np.random.default_rng(0)
    truths = [pd.DataFrame(rng.normal(size=(20, 1)) + 0.2 * rng.normal(size=(20, 3))) for _ in range(3)]

    def total_error():
        return sum(error(truth, holed(truth), "auto") for truth in truths)

    with_regression = total_error()
    monkeypatch.setattr(auto, "_MOST_ROWS_FOR_REGRESSION", 0)
    assert with_regression < 0.9 * total_error()
