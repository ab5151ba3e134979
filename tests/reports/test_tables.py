import csv
import io
import json
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from sk_dss.reports.tables import as_text


@given(st.lists(st.floats(), min_size=1))
def test_csv_keeps_ten_digits_of_any_number(numbers):
    read = csv.DictReader(io.StringIO(as_text(pd.DataFrame({"x": numbers}), "csv")))
    np.testing.assert_allclose([float(row["x"] or "nan") for row in read], numbers, rtol=1e-9)


def test_csv_keeps_text_as_text():
    table = pd.DataFrame({"=a": ["=1+1", 'two "lines",\nhere', None], "n": [-1.0, 0.1 + 0.2, np.nan]})
    table = table.assign(rank=pd.array([1, None, 3], "Int64"), day=pd.to_datetime(["2024-01-02", None, "2024-01-03"]))
    assert (
        as_text(table, "csv")
        == '\'=a,n,rank,day\n\'=1+1,-1,1,2024-01-02\n"two ""lines"",\nhere",0.3,,\n,,3,2024-01-03\n'
    )


def test_json_gives_every_kind_of_date_as_iso_text():
    moment = datetime(2024, 1, 2, 3, 4, 5)
    table = pd.DataFrame(
        {
            "date": [moment.date(), None],
            "day": pd.to_datetime([moment.date(), None]),
            "naive": [moment, None],
            "aware": [moment.replace(tzinfo=UTC), None],
            "object": pd.Series([moment, pd.NaT], dtype=object),
            "mixed": [date(2024, 1, 2), 7],
        }
    )
    known, missing = json.loads(as_text(table, "json"))
    day, time = "2024-01-02", "2024-01-02T03:04:05"
    assert list(known.values()) == [day, day, time, f"{time}Z", time, day]
    assert list(missing.values()) == [None] * 5 + [7]
    assert as_text(table[:0], "json") == "[]\n"


@given(
    st.lists(st.tuples(st.text(st.characters(codec="utf-8")).map("a".__add__), st.integers(-999, 999), st.booleans()))
)
def test_csv_is_read_back_by_the_standard_library(rows):
    table = pd.DataFrame(rows, columns=["text", "whole", "flag"]).astype({"whole": float})
    read = csv.reader(io.StringIO(as_text(table, "csv"), newline=""))
    assert list(read) == [list(table), *(list(map(str, row)) for row in rows)]


def test_a_table_aligns_numbers_right_and_keeps_a_row_to_a_line():
    table = pd.DataFrame({"plant": ["Łeba", "two\nlines", None], "kWh": [12345.6, 0.123456, np.nan], "note": "x"})
    assert as_text(table, "table").splitlines() == [
        "plant         kWh  note",
        "---------  ------  ----",
        "Łeba       12,346  x",
        "two lines  0.1235  x",
        "                   x",
    ]


def test_a_dash_or_a_signed_number_is_no_formula():
    texts = ["-", "-3.2", "+1", "-3+2", "+1\n", "--A1", "@x"]
    read = csv.reader(io.StringIO(as_text(pd.DataFrame({"x": texts}), "csv"), newline=""))
    assert [row[0] for row in read][1:] == ["-", "-3.2", "+1", "'-3+2", "'+1\n", "'--A1", "'@x"]


def test_csv_writes_small_and_large_numbers_in_one_way():
    numbers = [0.0, 1 / 3, 2e-5, 3e-7, 1e-20, 12345678901.4, 1e16]
    assert as_text(pd.DataFrame({"x": numbers}), "csv").split()[1:] == [
        *("0", "0.3333333333", "0.00002", "3e-7", "1e-20", "12345678901", "1e+16")
    ]


def test_json_rounds_numbers_to_ten_decimals():
    table = pd.DataFrame({"x": [1 / 3, 54321.123456789012, 1e300, np.inf], "inner": [[2 / 3], None, pd.NA, "a/b"]})
    assert [list(row.values()) for row in json.loads(as_text(table, "json"))] == [
        [0.3333333333, [0.6666666667]],
        [54321.123456789, None],
        [1e300, None],
        [None, "a/b"],
    ]


def test_a_moment_in_the_repeated_hour_of_autumn_is_shown_to_the_second():
    moments = pd.to_datetime(["2026-10-25 00:30:01.7", "2026-10-25 01:30:01.7"], utc=True).tz_convert("Europe/Berlin")
    lines = as_text(pd.DataFrame({"at": moments}), "table").splitlines()
    assert lines[2:] == ["2026-10-25 02:30:01+02:00", "2026-10-25 02:30:01+01:00"]
