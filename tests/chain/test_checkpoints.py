"""What a later result makes of an earlier one's checkpoint."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from fleets import END, records
from steady import assessed

from sk_dss.chain.changes import is_correction
from sk_dss.records import Revision

DAYS = records()


@pytest.fixture(scope="module")
def earlier():
    return assessed(DAYS.iloc[:-1])


def changed(name, rows, factor):
    days = DAYS.copy()
    days.iloc[rows, days.columns.get_loc(name)] *= factor
    return days


def test_a_new_day_with_no_sample_grades_only_its_month(earlier):
    days = DAYS.copy()
    days.loc[days.index[-1], ["cod_in_mg_l", "bod_in_mg_l"]] = np.nan
    later = assessed(days, previous=earlier.checkpoint)
    assert (later.monthly.index.tolist(), later.is_corrected) == (["2024-12"], False)


@pytest.mark.parametrize(("rows", "is_corrected"), [(slice(-8, -6), False), (slice(100, 102), True)])
def test_a_changed_reading_is_graded_again_and_is_a_correction_if_it_is_old(earlier, rows, is_corrected):
    days = changed("energy_kwh", rows, 1.2)
    days.loc[days.index[-1], ["cod_in_mg_l", "bod_in_mg_l"]] = np.nan
    later = assessed(days, previous=earlier.checkpoint)
    assert later.daily.loc[days.index[rows], "energy_kwh"].tolist() == days["energy_kwh"].iloc[rows].tolist()
    assert (later.is_corrected, later.summary.model) == (is_corrected, 1)


@pytest.mark.parametrize(
    ("rows", "factor", "version"),
    [(slice(-8, -6), 1.05, 1), (slice(-8, -6), 1.3, 2), (slice(-2, -1), 1.3, 2), (slice(0, 1), 1.05, 2)],
    ids=["a provisional reading", "a recent correction", "the model's last day", "the first day"],
)
def test_a_corrected_flow_gives_a_new_model_for_all_days(earlier, rows, factor, version):
    later = assessed(changed("flow_m3", rows, factor), previous=earlier.checkpoint)
    assert (later.summary.model, later.is_whole, later.is_corrected) == (version, version == 2, version == 2)


def test_a_model_with_no_mark_of_its_records_is_kept_while_they_give_the_same_size(earlier):
    unmarked = replace(earlier.checkpoint, model=replace(earlier.model_state, learnt_from=None))
    assert assessed(DAYS, previous=unmarked).summary.model == 1
    assert (
        assessed(changed("flow_m3", slice(None), 1.1), previous=unmarked).trained.reason.code == "model_records_changed"
    )


def test_records_that_end_earlier_than_before_are_graded_whole():
    longer = pd.concat([DAYS, DAYS.iloc[-5:][["flow_m3"]].shift(5, freq="D")])
    previous = assessed(longer, previous=assessed(DAYS).checkpoint).checkpoint
    result = assessed(DAYS, previous=previous)
    assert (result.summary.model, result.is_whole) == (1, True)


def test_a_challenger_that_is_too_early_loses_and_the_day_is_noted(earlier):
    later = assessed(DAYS, previous=earlier.checkpoint, retrain=True)
    assert (later.comparison.note.code, later.model_state.checked) == ("challenger_too_early", END)


@pytest.mark.parametrize(("new", "expected"), [(109, False), (111, True), (89, True), (None, True)])
def test_a_revision_by_over_a_tenth_is_a_correction(new, expected):
    assert is_correction(Revision("a.csv", "flow_m3", date(2024, 1, 1), 100, new)) == expected


def test_a_late_sample_changes_the_estimates_of_the_month_before():
    days = DAYS.loc[:"2024-12-04"].copy()
    days.loc["2024-12-01":, ["cod_in_mg_l", "bod_in_mg_l"]] = np.nan
    before = assessed(days.iloc[:-1])
    days.loc["2024-12-01", "cod_in_mg_l"] = 1.3 * days["cod_in_mg_l"].median()
    later = assessed(days, previous=before.checkpoint)
    assert later.summary.model == 1
    assert later.monthly.loc["2024-11", "pe"] > before.monthly.loc["2024-11", "pe"]


@pytest.mark.parametrize(("name", "version"), [("flow_m3", 2), ("cod_in_mg_l", 1)])
def test_one_late_lab_result_is_no_correction_but_one_late_flow_is(name, version):
    without = DAYS.copy()
    without.loc[DAYS[name].dropna().index[20], name] = np.nan
    assert assessed(DAYS, previous=assessed(without).checkpoint).summary.model == version


def test_a_new_day_reaches_back_only_over_a_gap_of_three_days_that_it_could_close():
    days = DAYS.copy()
    days.loc[days.index[-1], ["cod_in_mg_l", "bod_in_mg_l"]] = np.nan
    later = assessed(days, previous=assessed(days.iloc[:-1]).checkpoint)
    assert (later.changed_from, later.daily.index[0].date()) == (date(2024, 12, 27), date(2024, 12, 1))
