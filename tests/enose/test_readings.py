import numpy as np
import pandas as pd
import pytest

from sk_dss.enose import Timing, measurements, simulate_readings
from sk_dss.findings import DataError


def cycle(baseline, label="a"):
    """A sensor that recovers during the flush, is 10 % down early in the measurement and 40 % down late."""
    values = baseline * np.array([0.7, 0.9, 1, 0.9, 0.9, 0.8, 0.7, 0.6, 0.6])
    return pd.DataFrame({"Phase": ["flush"] * 3 + ["Measure"] * 6, "Stage": label, "S1": values})


def test_features_do_not_depend_on_the_baseline():
    data = measurements(pd.concat([cycle(10), cycle(70, "b"), cycle(10, "A ")]))
    assert data.features[["S1_response", "S1_early"]].to_numpy() == pytest.approx(np.tile([-0.4, -0.1], (3, 1)))
    assert data.context["label"].tolist() == ["a", "b", "a"]


def test_broken_cycles_are_left_out():
    data = measurements(pd.concat([cycle(10)[3:], cycle(10, "b"), cycle(10, "c"), cycle(10)[:5]]))
    assert data.context["label"].tolist() == ["b", "c"]
    assert "2 of 4 cycles" in data.findings[0].message


def test_timing_finds_the_same_cycles_across_a_pause():
    readings = simulate_readings(1)
    readings.loc[readings["sample"] > "simulated-2", "time"] += pd.Timedelta(minutes=61)
    timed = measurements(readings.drop(columns="phase"), timing=Timing(180, 300))
    pd.testing.assert_frame_equal(timed.features, measurements(readings).features)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (cycle(0), "baseline of 0"),
        (cycle(1).assign(Phase="warm"), "not 'warm'"),
        (cycle(1).assign(Phase="flush"), "no whole cycle"),
        (cycle(1).assign(Stage=list("aaaaaabbb")), "two labels"),
        (cycle(1).assign(S1="x"), "numeric sensor columns"),
    ],
)
def test_faulty_readings_are_explained(table, message):
    with pytest.raises(DataError, match=message):
        measurements(table)


def test_counters_and_ignored_columns_are_no_sensors():
    table = pd.DataFrame({"ID": [1, 2], "class": [1.0, 2.0], "ppm": [5, 9], "S1": [0.1, 0.2]})
    data = measurements(table, ignore=["ppm"])
    assert (list(data.features), data.context["label"].tolist()) == (["S1"], ["1", "2"])


def test_readings_seconds_apart_are_one_sample():
    times = pd.Timestamp("2025-01-06 08:00") + pd.to_timedelta([0, 5, 10, 600, 605, 610], "s")
    data = measurements(pd.DataFrame({"time": times, "stage": list("aaaaab"), "S1": range(6)}))
    assert data.sample_codes().tolist() == [0, 0, 0, 1, 1, 2]


def test_an_accent_makes_one_class_however_it_is_stored():
    table = pd.DataFrame({"label": ["Kl\u00e4rung", "Kla\u0308rung"], "S1": [1.0, 2.0]})
    assert measurements(table).context["label"].tolist() == ["Klärung"] * 2
