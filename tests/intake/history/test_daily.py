from datetime import date

import numpy as np
import pandas as pd
import pytest

from sk_dss.findings import DataError

BERLIN = "Europe/Berlin"
COUNTER = {"flow_m3": {"kind": "counter"}}


def logged(times, values, header="Flow (m3/h)"):
    return pd.DataFrame({"timestamp": times, header: values})


def hours(first, days, **keys):
    return pd.date_range(first, pd.Timestamp(first) + pd.Timedelta(days=days), freq="h", inclusive="left", **keys)


def flows(intake):
    return intake.records.days["flow_m3"].to_numpy()


@pytest.mark.parametrize(("first", "length"), [("2024-03-30", 23), ("2024-10-26", 25)])
@pytest.mark.parametrize("header", ["Flow (m3/h)", "Flow (m3)"])
@pytest.mark.parametrize("clock", ["local", "reversed", "offsets", "utc"])
def test_days_on_which_clocks_change(read, first, length, header, clock):
    times = hours(first, 3, tz=BERLIN)
    written = {"offsets": times, "utc": times.tz_convert(None), "reversed": times.tz_localize(None)[::-1]}
    source = {"timezone": "UTC"} if clock == "utc" else {}
    intake = read(logged(written.get(clock, times.tz_localize(None)), 10, header), zone=BERLIN, **source)
    np.testing.assert_allclose(flows(intake), [240, 10 * length, 240])
    assert not intake.findings


@pytest.mark.parametrize("first", ["2024-03-30", "2024-10-26"])
def test_a_logger_that_ignores_daylight_saving(read, first):
    np.testing.assert_allclose(flows(read(logged(hours(first, 3), 10), zone=BERLIN)), 240)


def test_stamps_that_end_their_intervals(read):
    frame = logged(hours("2024-01-01 01:00", 2), [1] * 24 + [2] * 24, "Flow (m3)")
    np.testing.assert_allclose(flows(read(frame, stamp="end")), [24, 48])
    np.testing.assert_allclose(flows(read(frame[:-1], stamp="end")), [24])


@pytest.mark.parametrize("header", ["Flow (m3/h)", "Flow (m3)"])
def test_short_gaps_are_made_up_for_and_long_ones_are_missing(read, header):
    frame = logged(hours("2024-01-01", 5), 10, header).drop([*range(30, 33), *range(50, 62), *range(72, 96)])
    intake = read(frame)
    np.testing.assert_allclose(flows(intake), [240, 240, np.nan, np.nan, 240])
    assert {each.code: each.start.day for each in intake.findings} == {"scaled_day": 2, "incomplete_day": 3}


@pytest.mark.parametrize(("header", "values"), [("Flow (m3/h)", (8, 8)), ("Flow (m3)", (8, 2))])
def test_an_interval_that_changes(read, header, values):
    times = hours("2024-01-01", 2).append(pd.date_range("2024-01-03", periods=192, freq="15min"))
    np.testing.assert_allclose(flows(read(logged(times, [values[0]] * 48 + [values[1]] * 192, header))), 192)


def test_rates_logged_on_change_are_weighted_by_time(read):
    times = pd.date_range("2024-01-01", periods=24 * 6, freq="10min")
    kept = (times.hour < 12) | (times.minute == 0)
    assert flows(read(logged(times, np.where(times.hour < 12, 100, 20))[kept])) == pytest.approx([12 * 120], rel=0.01)


def test_samples_need_no_coverage(read):
    frame = logged(hours("2024-01-01", 2), 10).assign(COD=pd.Series({8: 500, 14: 700, 33: 400}))
    assert read(frame).records.days["cod_in_mg_l"].tolist() == [600, 400]


def test_readings_within_the_day_need_a_unit(read):
    with pytest.raises(DataError, match="could be rates or totals"):
        read(logged(hours("2024-01-01", 2), 10, "Flow"))


@pytest.mark.parametrize(
    "fault",
    [
        lambda counts: counts,
        lambda counts: np.where(np.isin(np.arange(96), [30, 31]), 0, counts),
        lambda counts: np.where(np.arange(96) == 30, 9e9, counts),
        lambda counts: np.where(np.arange(96) >= 30, counts - counts[30], counts),
        lambda counts: np.where(np.arange(96) == 0, 0, counts),
        lambda counts: counts % 240,
    ],
    ids=["sound", "reads zero", "spike", "reset", "starts at zero", "reset each day"],
)
def test_an_hourly_counter(read, fault):
    frame = logged(hours("2024-01-01", 4), fault(48_000 + 10.0 * np.arange(96)), "Flow (m3)")
    np.testing.assert_allclose(flows(read(frame, columns=COUNTER)), [240] * 4)
    with pytest.raises(DataError, match='kind = "counter"'):
        read(frame)


def test_a_daily_counter_with_a_glitch_and_a_reset(read):
    frame = logged(pd.date_range("2024-01-01", periods=9), [5000, 5100, 0, 5350, 5400, 5600, 40, 150, 300], "flow_m3")
    expected = [100, np.nan, np.nan, 50, 200, np.nan, 110, 150]
    for stamp, first in (("start", 1), ("end", 2)):
        intake = read(frame, columns=COUNTER, stamp=stamp)
        np.testing.assert_array_equal(flows(intake), expected)
        assert intake.records.days.index[0].day == first


def test_an_undeclared_daily_counter_is_refused(read):
    counts = np.random.default_rng(0).uniform(800, 1200, 40).cumsum()
    with pytest.raises(DataError, match="keeps rising"):
        read(logged(pd.date_range("2024-01-01", periods=40), counts, "flow_m3"))


def test_today_is_left_out_and_picked_up_tomorrow_from_the_same_file(run, write):
    write("date,flow_m3\n2024-01-01,5\n2024-01-02,6\n")
    assert flows(run(today=date(2024, 1, 2))).tolist() == [5]
    run(today=date(2024, 1, 2))
    assert run.changed == [False]
    assert flows(run(today=date(2024, 1, 3))).tolist() == [5, 6]
    run(today=date(2024, 1, 4))
    assert run.changed == [False]


@pytest.mark.parametrize("columns", [{}, COUNTER])
def test_most_of_a_day_is_not_a_whole_one_tomorrow(run, write, columns):
    frame = logged(hours("2024-01-01", 2), 10 * np.arange(48) if columns else 10, "flow_m3")
    write(frame[:46].to_csv(index=False))
    for today in (2, 3):
        assert flows(run({"path": "records.csv", "columns": columns}, today=date(2024, 1, today))).tolist() == [240]


def test_a_rolling_window_does_not_replace_a_whole_day_by_part_of_it(run, write):
    frame = logged(hours("2024-01-01", 3), [100] + [10] * 71)
    write(frame[:48].to_csv(index=False))
    run()
    write(frame[2:].to_csv(index=False))
    intake = run()
    np.testing.assert_allclose(flows(intake), [330, 240, 240])
    assert not intake.revisions


def test_values_dated_after_today_are_reported_until_their_day_has_ended(run, write):
    write("date,flow_m3\n2024-01-01,5\n2024-01-02,6\n2024-01-05,7\n2024-01-06,8\n2024-01-07,\n")
    (finding,) = run(today=date(2024, 1, 2)).findings
    assert finding.code == "future_date"
    assert "(2024-01-05 and 1 later)" in finding.message
    assert run(today=date(2024, 1, 2)).findings == (finding,)
    assert run(today=date(2024, 1, 6)).findings == ()  # neither today's value nor a blank row is a fault
