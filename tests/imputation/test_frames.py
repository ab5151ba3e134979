"""The frames that people really have."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from sk_dss.findings import ConfigError, DataError
from sk_dss.imputation import METHODS, GapFiller, compare, fill

# x is the day of the month, so a straight line in time gives 2; one in row order gives 6.
DAYS = pd.to_datetime(["2024-01-11", "2024-01-02", "2024-01-01", "2024-01-20"])
X = [11, np.nan, 1, 20]
TIMES = {
    "text": DAYS.astype(str),
    "dates": DAYS.date,
    "periods": DAYS.to_period("D"),
    "zoned": DAYS.tz_localize("Asia/Tokyo"),
    "offsets": ["2024-01-11T01:00+01:00", "2024-01-02T02:00+02:00", "2024-01-01T00:00Z", "2024-01-20T00:00Z"],
    "categories": pd.Categorical(DAYS.astype(str)),
}


@pytest.mark.parametrize("index", [[], ["t"], ["site", "t"]])
@pytest.mark.parametrize("kind", TIMES)
def test_the_time_is_found_however_it_is_held(kind, index):
    table = pd.DataFrame({"site": "a", "t": TIMES[kind], "x": X})
    table = table.set_index(index) if index else table
    for time in (None, "t"):
        pd.testing.assert_frame_equal(fill(table, "linear", time=time).table, table.fillna({"x": 2}))
    if index:
        assert GapFiller("linear").fit_transform(table[["x"]])[1, 0] == pytest.approx(2)


def test_text_that_is_not_read_is_named():
    table = pd.DataFrame({"t": DAYS.strftime("%d/%m/%Y"), "x": X, "y": ["1.5", "?", "2", "3"], "site": "a"})
    told = [finding.message for finding in fill(table, "linear").findings if finding.code == "left_as_text"]
    assert [message.split(" as text")[0] for message in told] == ["t holds dates", "y holds numbers"]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (pd.Series([1, None, 3], dtype="Int64"), pd.Series([1, 2, 3], dtype="Int64")),
        (pd.Series([1, None, 2], dtype="Int64"), pd.Series([1, 1.5, 2], dtype="Float64")),
        (
            pd.Series([2**60 + 1, None, 2**60 + 1], dtype="Int64"),
            pd.Series([2**60 + 1, 2**60, 2**60 + 1], dtype="Int64"),
        ),
        (pd.Series([None, None], dtype="Int64"), pd.Series([None, None], dtype="Int64")),
        (pd.Series([1, pd.NA, 2.0], dtype=object), pd.Series([1, 1.5, 2])),
        (pd.Series([Decimal(1), None, Decimal(2)]), pd.Series([1, 1.5, 2])),
    ],
)
def test_nullable_and_object_columns_are_filled(given, expected):
    table = given.to_frame("x")
    pd.testing.assert_frame_equal(fill(table, "linear").table, expected.to_frame("x"), check_exact=True)
    assert table["x"].isna().any()


def test_rows_that_were_fitted_can_be_transformed_among_others():
    table = pd.DataFrame({"x": X}, DAYS)
    assert GapFiller("linear").fit(table[:3]).transform(table)[1, 0] == pytest.approx(2)


def test_the_winner_has_the_least_error_and_a_name_needs_no_list():
    line = pd.DataFrame({"x": np.arange(100.0)})
    assert compare(line, ["mean", "linear"], ["random", "outages"]).winner == "linear"
    assert compare(line, "mean", "prune").summary[["protocol", "method"]].to_numpy().tolist() == [["prune", "mean"]]


@pytest.mark.parametrize("name", [name for name, method in METHODS.items() if method.options][:8])
def test_a_method_takes_the_options_that_it_names(name, simulate, holed):
    options = dict.fromkeys(METHODS[name].options, 2)
    assert not np.isnan(GapFiller(name, options=options).fit_transform(holed(simulate(rows=40)))).any()


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda table: fill(table["x"]), DataError, "to_frame"),
        (lambda table: compare("table.csv"), DataError, "read_csv"),
        (lambda table: fill(table, ["knn"]), ConfigError, "one name"),
        (lambda table: fill(table, "knn", neighbors=3), ConfigError, "It has: neighbours"),
        (lambda table: fill(table, tables=3), ConfigError, "It has: none"),
        (lambda table: fill(table, "amelia", tables=0), ConfigError, "from 1"),
        (lambda table: GapFiller().fit(table), DataError, "not t. Make the time the index"),
    ],
)
def test_a_mistake_is_explained(mistake, error, words):
    with pytest.raises(error, match=words):
        mistake(pd.DataFrame({"t": DAYS, "x": X}))
