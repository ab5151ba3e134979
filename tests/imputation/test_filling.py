import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy import inf, nan
from pandas.testing import assert_frame_equal

from sk_dss.findings import ConfigError, DataError
from sk_dss.imputation import fill


def error(filled, truth, table):
    return ((filled - truth).where(table.isna()).abs().mean() / truth.std()).mean()


def codes(result):
    return {(finding.code, finding.variable) for finding in result.findings}


@pytest.mark.parametrize("run", [1, 12])
def test_auto_beats_time_alone_and_columns_alone(run, simulate, holed):
    truth = simulate(columns=3)
    table = holed(truth, run)
    auto, *others = (error(fill(table, name).table, truth, table) for name in ("auto", "linear", "regression"))
    assert auto < min(others)


def test_auto_picks_for_each_column(holed):
    rng = np.random.default_rng(0)
    x = rng.normal(size=600)
    truth = pd.DataFrame({"x": x, "curve": x**2, "setting": rng.normal(size=6).repeat(100), "noise": rng.random(600)})
    result = fill(holed(truth).assign(x=x))
    chosen = result.quality.set_index("column")["method"]
    assert chosen["curve"].startswith("similar rows")
    assert chosen["setting"] in ("interpolation", "similar rows and past")
    assert codes(result) == {("fill_poor", "noise")}


@pytest.mark.parametrize("method", ["auto", "kalman"])
def test_ranges_hold_nine_in_ten_of_skewed_values(method, simulate, holed):
    truth = np.exp(simulate(rows=1500, columns=3) / 5 - 10)
    table = holed(truth, run=4)
    result = fill(table, method)
    inside = (result.low <= truth) & (truth <= result.high)
    assert inside.to_numpy()[table.isna()].mean() == pytest.approx(0.9, abs=0.04)
    assert_frame_equal(result.low.mask(result.mask), table)
    assert_frame_equal(result.high.mask(result.mask), table)


@pytest.mark.parametrize(("method", "tables"), [("auto", 12), ("linear", 40)])
def test_range_and_error_are_honest_in_a_gap_too_long_to_try(method, tables):
    held, stated, missed = [], [], []
    for seed in range(tables):
        truth = pd.DataFrame({"walk": np.random.default_rng(seed).normal(size=365).cumsum()})
        result, gap = fill(truth.drop(range(100, 220)).reindex(truth.index), method), slice(100, 220)
        held.append(((result.low <= truth) & (truth <= result.high))[gap].mean(axis=None))
        stated.append(result.quality["error"].item())
        missed.append((result.table - truth)[gap].abs().mean(axis=None))
    assert 0.85 < np.mean(held) < 0.97
    # A Brownian bridge of T steps is sqrt(2 pi T) / 8 from its straight line, on average.
    assert np.mean(stated) == pytest.approx(np.sqrt(2 * np.pi * 121) / 8, rel=0.15)
    assert np.mean(stated) == pytest.approx(np.mean(missed), rel=0.25)


def test_progress_is_told_of_every_step(simulate, holed):
    seen = []
    table = holed(simulate(rows=1500, columns=3))
    watched = fill(table, progress=lambda steps: (seen.append(len(steps)) or step for step in steps))
    assert seen == [12] * 12  # six estimates, of the trial and of the table
    assert_frame_equal(watched.table, fill(table).table)


def test_row_order_does_not_matter_when_there_are_times(simulate, holed):
    table = holed(simulate(rows=400)).iloc[np.r_[:150, 200:400:2]]
    shuffled = table.sample(frac=1, random_state=0).reset_index()
    assert_frame_equal(fill(shuffled).table.set_index("time").sort_index(), fill(table).table, check_freq=False)


def test_a_numeric_column_can_be_the_time():
    table = pd.DataFrame({"year": [2010, 2000, 2001], "x": [11, 1, nan]})
    assert fill(table, "linear", time="year").table["x"].tolist() == [11, 1, 2]


def test_sites_that_share_times_are_not_interleaved():
    days = pd.date_range("2024-01-01", periods=3).tolist()
    result = fill(pd.DataFrame({"day": days * 2, "x": [1, nan, 3, 100, 200, 300]}), "linear")
    assert result.table["x"][1] == 2
    assert ("repeated_times", None) in codes(result)


def test_everything_but_the_gaps_is_kept():
    columns = {"site": ["a", None, "c", "d"], "on": [True] * 4, "n": [1, 2, 3, 4], "x": [1.5, nan, inf, 2.5]}
    table = pd.DataFrame(columns | {"same": pd.array([0.1, None, 0.1, 0.1]), "none": nan}, index=[7, 7, 3, 1])
    original = table.copy()
    result = fill(table, "mice_pmm")
    assert_frame_equal(table, original)
    assert_frame_equal(result.table.drop(columns=["x", "same"]), table.drop(columns=["x", "same"]))
    assert result.table["x"].iloc[[0, 2, 3]].tolist() == [1.5, inf, 2.5]
    assert result.table["same"].tolist() == [0.1] * 4
    assert result.mask.sum().to_dict() == {"n": 0, "x": 1, "same": 1, "none": 0}
    assert codes(result) == {("fill_unchecked", "x"), ("column_constant", "same"), ("column_empty", "none")}


@settings(max_examples=25)
@given(arrays(float, array_shapes(min_dims=2, max_dims=2, min_side=0), elements=st.just(nan) | st.floats(-1e9, 1e9)))
@example(np.array([[0, 0], [nan, 1.22703002e-20], [1.22703002e-20] * 2, [1.22703002e-20] * 2]))
@example(np.array([[0, 0], [nan, 0.1], [0.1, 0.1], [0.1, 0.1]]))
def test_auto_fills_any_table_and_keeps_each_columns_sign(values):
    table = pd.DataFrame(values)
    result = fill(table)
    assert_frame_equal(result.table.mask(table.isna()), table)
    assert ((result.low <= result.table) & (result.table <= result.high)).loc[:, table.notna().any()].all(axis=None)
    assert (result.low.loc[:, table.min() >= 0] >= 0).all(axis=None)
    assert (result.high.loc[:, table.max() <= 0] <= 0).all(axis=None)


def test_counts_are_filled_with_whole_numbers(simulate, holed):
    assert (fill(holed(simulate(rows=100).round())).table % 1 == 0).all(axis=None)


def test_multiple_imputation_returns_its_tables(simulate, holed):
    result = fill(holed(simulate(rows=100)), "amelia", tables=3)
    assert len({table.to_numpy().sum() for table in result.tables}) == 3
    assert_frame_equal(sum(result.tables) / 3, result.table)


def test_negative_estimates_are_pointed_out():
    table = pd.DataFrame({"x": [0.0, 2, 3, 4, 5], "y": [nan, 1, 2, 3, 4]})
    assert ("fill_negative", "y") in codes(fill(table, "regression"))


@pytest.mark.parametrize(
    ("table", "time", "problem", "words"),
    [
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), None, DataError, "Two columns"),
        (pd.DataFrame(np.ones((1, 501))), None, DataError, "limits"),
        (pd.DataFrame({"a": ["x"]}), "a", DataError, "neither times nor numbers"),
        (pd.DataFrame({"a": [1]}), "b", ConfigError, "unknown column 'b'; the nearest is 'a'"),
    ],
)
def test_unusable_tables_are_refused(table, time, problem, words):
    with pytest.raises(problem, match=words):
        fill(table, time=time)


def test_auto_beats_the_simple_methods_on_a_real_plant(real_data, holed):
    truth = pd.read_csv(real_data / "gaps" / "manresa-daily.csv", index_col=0, parse_dates=True)
    table = holed(truth)
    auto, *others = (error(fill(table, name).table, truth, table) for name in ("auto", "linear", "regression"))
    assert auto < 0.88 * min(others)
