from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from sk_dss.findings import ConfigError, DataError
from sk_dss.imputation import METHODS, compare, fill


@pytest.mark.parametrize("protocol", ["own", "random", "prune", "outages"])
def test_no_method_is_given_a_hidden_value(protocol, simulate, holed, monkeypatch):
    table, given = holed(simulate(rows=50)), []

    def spy(values, times, rng):
        given.append(values.copy())
        return np.nan_to_num(values, nan=len(given))  # so that an estimate tells which run made it

    for name, method in METHODS.items():
        monkeypatch.setitem(METHODS, name, replace(method, run=spy))
    cells = compare(table, ["all"], [protocol]).cells
    for name in METHODS:
        for run, hidden in cells.groupby(name):
            assert not np.isin(given[int(run) - 1], hidden["observed"]).any()
            assert np.isfinite(given[int(run) - 1]).sum() == table.count().sum() - len(hidden)


def test_changing_the_hidden_values_changes_no_estimate(simulate, holed):
    table = holed(simulate(rows=60, columns=3))
    first = compare(table, repeats=1).cells
    for row, variable in zip(first["row"], first["variable"], strict=True):
        table.loc[table.index[row], variable] *= -1000
    second = compare(table, repeats=1).cells
    assert (second["observed"] == -1000 * first["observed"]).all()
    assert_frame_equal(first.drop(columns="observed"), second.drop(columns="observed"), check_exact=True)


def test_pruning_scores_each_known_value_once(simulate, holed):
    table = holed(simulate(rows=80))
    cells = compare(table, ["mean"], ["prune"]).cells
    np.testing.assert_array_equal(cells.pivot_table("observed", "row", "variable", "sum"), table.dropna(how="all"))


def test_each_variable_finds_its_own_best_method():
    x = np.random.default_rng(0).normal(size=200)
    table = pd.DataFrame({"x": x, "twice": 2 * x, "ramp": np.arange(200.0)})
    comparison = compare(table, ["mean", "linear", "regression"])
    best = comparison.best.set_index("variable")
    assert best["method"].to_dict() == {"x": "regression", "twice": "regression", "ramp": "linear"}
    assert best.loc["ramp", ["r2_nse", "kgess"]].tolist() == pytest.approx([1, 1], abs=0.01)
    assert comparison.summary["method"].iloc[-1] == "mean"


def test_a_negative_concentration_rejects_the_method_with_the_least_error():
    x = np.random.default_rng(0).normal(size=200)
    table = pd.DataFrame({"x": x, "concentration": np.maximum(x + 1, 0)})
    comparison = compare(table, ["regression", "mean"])
    assert comparison.scores.query("rejected")[["method", "variable"]].to_numpy().tolist() == [
        ["regression", "concentration"]
    ]
    assert comparison.summary["method"].tolist() == ["mean", "regression"]
    assert comparison.summary["error"].is_monotonic_decreasing
    assert comparison.best.set_index("variable")["method"].to_dict() == {"x": "regression", "concentration": "mean"}


def test_a_rejected_method_is_not_recommended_even_if_it_is_alone():
    x = np.random.default_rng(0).normal(size=200)
    comparison = compare(pd.DataFrame({"x": x, "concentration": np.maximum(x + 1, 0)}), ["regression"])
    assert comparison.winner == "auto"
    assert str(comparison.recommendation).startswith("Use none of these")
    assert comparison.best["variable"].tolist() == ["x"]


def test_no_method_wins_on_a_handful_of_hidden_values():
    comparison = compare(pd.DataFrame({"x": [1, 2, 3, np.nan, 5, 6, 7, 8, 9]}), ["linear", "mean"])
    assert comparison.summary["method"].iloc[0] == "linear"
    assert comparison.winner == "auto"
    assert "too few to tell methods apart" in str(comparison.recommendation)


def test_gaps_of_months_get_the_method_that_really_fills_them_best(simulate):
    truth = simulate(rows=730, columns=1, memory=0.97).rolling(5, min_periods=1).mean()
    truth["other"] = truth["x0"] + np.random.default_rng(1).normal(0, 1.5, 730)
    table = truth.copy()
    table.iloc[np.r_[100:190, 400:520], 0] = np.nan
    methods = ["linear", "regression"]
    assert min(methods, key=lambda name: (fill(table, name).table - truth).abs().sum(axis=None)) == "regression"
    assert compare(table, methods).winner == compare(table, methods, ["random", "own"]).winner == "regression"
    scattered = compare(table, methods, ["random"])
    assert scattered.winner == "linear"
    assert "--protocol own" in str(scattered.recommendation)


def test_outliers_are_neither_scored_nor_learnt_from(simulate):
    table = simulate(rows=100).assign(constant=1.0)
    table.iloc[10, 0] = 1e6
    comparison = compare(table, ["mean"], ["prune"], outliers="z")
    assert comparison.cells[["observed", "mean"]].max(axis=None) < 100
    assert [finding.code for finding in comparison.findings] == ["outliers_hidden", "columns_not_compared"]


@pytest.mark.parametrize("settings", [{"protocols": ["x"]}, {"share": 0.9}, {"repeats": 0}, {"outliers": "x"}])
def test_wrong_settings_are_refused(settings, simulate):
    with pytest.raises(ConfigError):
        compare(simulate(rows=20), **settings)


@pytest.mark.parametrize("column", [[1.0, 2.0], [1.0] * 9, ["a", "b"]])
def test_a_table_with_nothing_to_hide_is_refused(column):
    with pytest.raises(DataError, match="cannot be compared"):
        compare(pd.DataFrame({"x": column}))
