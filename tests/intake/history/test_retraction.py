"""After each series of deliveries, the records must be those that the last argument alone would give."""

import numpy as np
import pandas as pd
import pytest
from fleets import END

from sk_dss.simulation import SimulatedPlant, simulate

FILE = {"path": "records.csv"}
COLUMNS = ["flow_m3", "energy_kwh", "cod_in_mg_l", "bod_in_mg_l"]
GOOD = (
    simulate(SimulatedPlant(id="a", pe=30_000, kwh_per_pe_year=45), END, 400)
    .records[COLUMNS]
    .round(1)
    .dropna(how="all")
)
OTHER = simulate(SimulatedPlant(id="b", pe=200_000, kwh_per_pe_year=30), END, 900).records.round(1)
DAY = GOOD.index[GOOD["cod_in_mg_l"].isna()][-10]


def changed(table, day=DAY, **values):
    table = table.copy()
    for name, value in values.items():
        table.loc[day, name] = value
    return table


def redated(table, day, new):
    return table.rename({day: pd.Timestamp(new)})


def long(table):
    return table.stack().dropna().rename_axis(["date", "parameter"]).rename("value").reset_index("parameter")


@pytest.fixture
def deliver(run, write):
    def deliver(*tables, name="records.csv", source=FILE):
        for table in tables:
            write(table.to_csv(), name)
            read = run(source)
        return read

    return deliver


def assert_records(read, expected):
    expected = expected.dropna(axis=1, how="all").asfreq("D")
    pd.testing.assert_frame_equal(
        read.records.days, expected, check_like=True, check_freq=False, check_index_type=False
    )


MISTAKES = {
    "a typo that is blanked": [changed(GOOD, cod_in_mg_l=9), GOOD],
    "a typo in the last row": [changed(GOOD, GOOD.index[-1], cod_in_mg_l=9), GOOD],
    "a column's only value": [changed(GOOD, cod_out_mg_l=400), GOOD.assign(cod_out_mg_l=np.nan)],
    "a typo, blanked as a column is added": [changed(GOOD, cod_in_mg_l=9), GOOD.assign(remark=np.nan)],
    "a typo in a window": [GOOD[:-40], changed(GOOD, cod_in_mg_l=9)[-60:], GOOD[-59:]],
    "a typo, and an empty file before it is mended": [changed(GOOD, cod_in_mg_l=9), GOOD[:0], GOOD],
    "a wrong year": [redated(GOOD, DAY, "2007-05-05"), GOOD],
    "a wrong year in a window": [GOOD[:-20], redated(GOOD, DAY, "2007-05-05")[-30:], GOOD[-30:]],
    "a wrong year for a month": [GOOD.rename(lambda day: day.replace(year=2004) if day.month == 6 else day), GOOD],
    "the first row a month early": [redated(GOOD, GOOD.index[0], "2023-10-01"), GOOD],
    "the last row a month late": [redated(GOOD, GOOD.index[-1], "2025-01-31"), GOOD],
    "samples a row too low": [GOOD.assign(cod_in_mg_l=GOOD["cod_in_mg_l"].shift()), GOOD],
    "another plant's longer file": [GOOD, OTHER, GOOD],
    "another plant's file at first": [OTHER, GOOD],
    "another plant's file in place of a window": [GOOD[:-3], OTHER[:-2], OTHER[:-1], GOOD[-30:]],
    "another plant's window": [GOOD[:-3], OTHER[-32:-2], GOOD[-30:]],
    "a window in another unit": [GOOD[:-3], GOOD.assign(flow_m3=GOOD["flow_m3"] / 24)[-32:-2], GOOD[-30:]],
    "a row of the long format": [long(changed(GOOD, cod_in_mg_l=9)), long(GOOD)],
}
SHORT = {
    "a window": [GOOD[:-5], GOOD[-30:]],
    "a cut file": [GOOD, GOOD[:100]],
    "a missing column": [GOOD, GOOD.drop(columns="energy_kwh")],
    "a blank column": [GOOD, GOOD.assign(cod_in_mg_l=np.nan)],
    "a laboratory that sends only its last month": [GOOD, GOOD.assign(cod_in_mg_l=GOOD["cod_in_mg_l"][-30:])],
    "late results alone": [
        GOOD.assign(bod_in_mg_l=GOOD["bod_in_mg_l"][:-30]),
        GOOD[-30:].assign(**dict.fromkeys(COLUMNS[:3], np.nan)),
    ],
    "a long file, cut in its last parameter": [long(GOOD), long(GOOD).sort_values("parameter", kind="stable")[:-50]],
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_leaves_no_trace(deliver, name):
    assert_records(deliver(*MISTAKES[name]), GOOD)


@pytest.mark.parametrize("name", SHORT)
def test_a_short_delivery_loses_nothing(deliver, name):
    read = deliver(*SHORT[name])
    assert_records(read, GOOD)
    assert read.revisions == ()


def test_deleted_rows_are_taken_back_and_kept_as_revisions(deliver):
    shorter = GOOD.drop(GOOD.index[200:210])
    read = deliver(GOOD, shorter)
    assert_records(read, shorter)
    taken = {(each.day, each.variable): (each.old, each.new) for each in read.revisions}
    assert taken == {(day.date(), name): (old, None) for (day, name), old in GOOD[200:210].stack().dropna().items()}


def test_a_window_with_a_mistyped_month_keeps_the_days_that_it_never_had(deliver):
    read = deliver(GOOD[:-5], redated(GOOD[-20:], GOOD.index[-2], "2024-11-30"))
    assert (
        read.records.days["flow_m3"]["2024-12-01":"2024-12-11"].count()
        == GOOD["flow_m3"]["2024-12-01":"2024-12-11"].count()
    )


def test_a_month_whose_file_has_gone_is_kept(deliver, tmp_path):
    source = {"path": "data/*.csv"}
    for month, rows in GOOD.groupby(GOOD.index.to_period("M")):
        deliver(rows, name=f"data/{month}.csv", source=source)
    (tmp_path / "data/2024-06.csv").unlink()
    assert_records(deliver(GOOD.loc["2024-12"], name="data/2024-12.csv", source=source), GOOD)


def test_a_window_that_is_worked_out_anew_keeps_the_years_before_it(deliver):
    moved = GOOD[-120:].shift(1).dropna(how="all")
    pd.testing.assert_frame_equal(
        deliver(GOOD, moved).records.days[:250], GOOD.asfreq("D")[:250], check_index_type=False
    )


def test_a_wrong_hourly_reading_that_is_deleted_leaves_its_day(deliver):
    log = pd.DataFrame({"Flow (m3/h)": 10.0}, pd.date_range("2024-01-01", periods=24 * 5, freq="h", name="time"))
    read = deliver(changed(log, "2024-01-03 12:00", **{"Flow (m3/h)": 9999}), log.drop(log.index[58:62]))
    assert read.records.days["flow_m3"].tolist() == [240] * 5


@pytest.mark.parametrize("order", [("wrong", "right"), ("right", "wrong", "right")])
@pytest.mark.parametrize("wrong", [OTHER, OTHER[:300]], ids=["overlapping", "earlier"])
def test_a_wrong_path_leaves_no_trace(deliver, order, wrong):
    for name in order:
        read = deliver(GOOD if name == "right" else wrong, name=f"{name}.csv", source={"path": f"{name}.csv"})
    assert_records(read, GOOD)
    assert "another plant's" in read.findings[0].message


def test_rewriting_most_of_the_past_is_an_error_that_stays_until_the_next_delivery(deliver):
    assert deliver(GOOD, changed(GOOD, flow_m3=1)).findings == ()
    rewritten = GOOD.assign(energy_kwh=2 * GOOD["energy_kwh"])
    read = deliver(rewritten)
    assert [(each.code, each.severity) for each in read.findings] == [("past_rewritten", "error")]
    assert (read.deliveries[0].rewrites, read.deliveries[0].changed) == (True, GOOD["energy_kwh"].count() + 1)
    assert deliver(rewritten).findings == read.findings
    assert deliver(changed(rewritten, flow_m3=1)).findings == ()
