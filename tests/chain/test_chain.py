"""The chain with no workspace: planted truths, and agreement with a stored run."""

from dataclasses import FrozenInstanceError, replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from fleets import END, add_plant, records
from steady import RULES, SETTINGS, assessed, standing_of, steady

import sk_dss
from sk_dss import chain
from sk_dss.chain.standings import COLUMNS
from sk_dss.config.permits import Permit
from sk_dss.records import Entry
from sk_dss.reports.results import ranking_in_words
from sk_dss.store.listing import column_types

PERMIT = Permit(title="A limit on COD", source="a test", limits=[{"pollutant": "cod", "mg_l": 125}])


def test_a_steady_plant_has_the_figures_worked_out_by_hand():
    result = assessed(steady())
    assert result.daily["pe"].to_numpy() == pytest.approx(5000)
    assert result.monthly.loc["2024-06", "energy_kwh_per_pe_year"] == pytest.approx(1200 * 365 / 5000)
    period = chain.period_result(result.days, result.bills, result.summary.scheme(RULES, result.plant), END, 30)
    assert period.kpis["energy_kwh_per_m3"] == pytest.approx((1.2, 1.2, 1.2))
    assert (period.first_day, period.coverage) == (date(2024, 12, 2), 1)
    assert str(period.grades["aeration"].not_graded) == "no air_m3_per_kg_cod"


def test_the_records_are_left_as_they_were_and_the_result_is_frozen():
    days = steady()
    days.iloc[200, 2] = 0
    given = days.copy()
    result = assessed(days, entered=chain.Entered(results=(Entry(END, "cod_in_mg_l", 660),)))
    pd.testing.assert_frame_equal(days, given)
    assert result.daily["cod_in_mg_l"].iloc[-1] == 660
    with pytest.raises(FrozenInstanceError):
        result.is_whole = False


@pytest.mark.parametrize(
    ("days", "words"),
    [
        (steady().iloc[::2], "one row for every day"),
        (steady().iloc[::-1], "one row for every day"),
        (steady().reset_index(), "one row for every day"),
        (steady().iloc[:0], "one row for every day"),
        (steady().rename(columns={"flow_m3": "flow"}), "flow_m3"),
        (steady().astype({"cod_in_mg_l": str}), "cod_in_mg_l must hold numbers"),
    ],
)
def test_records_of_another_form_are_refused(days, words):
    with pytest.raises(sk_dss.DataError, match=words):
        assessed(days)


def test_a_checkpoint_keeps_the_model_and_gives_the_same_days():
    days = records()
    earlier = assessed(days.iloc[:-10])
    later = assessed(days, previous=earlier.checkpoint)
    whole = assessed(days, previous=earlier.checkpoint, regrade=True)
    assert (later.summary.model, later.trained, later.is_whole) == (1, None, False)
    assert len(later.daily) < len(whole.daily) == len(days)
    pd.testing.assert_frame_equal(later.daily, whole.daily.loc[later.daily.index])
    with pytest.raises(sk_dss.ConfigError, match="regrade=True"):
        chain.run_fleet([later], SETTINGS, RULES)


def test_the_chain_ranks_as_a_workspace_does(tmp_path):
    tables = {"a": records("a", 35), "b": records("b", 60), "c": records("c", 45).iloc[:-300]}
    for name, table in tables.items():
        add_plant(tmp_path, name, table)
    workspace = sk_dss.Workspace(tmp_path)
    sk_dss.run(workspace)
    results = [
        assessed(table, name, permit=workspace.permits[workspace.plant(name).permit]) for name, table in tables.items()
    ]
    fleet = chain.run_fleet(results, SETTINGS, RULES)
    assert [(each.plant, each.rank) for each in fleet.standings()] == [("a", 1), ("b", 2), ("c", None)]
    for window, ranking in fleet.rankings.items():
        pd.testing.assert_frame_equal(ranking_in_words(ranking), sk_dss.rank(workspace, window))


def test_the_stored_ranking_has_the_columns_of_a_standing():
    assert list(column_types("ranking")) == ["run", "window_days", *COLUMNS]


@pytest.mark.parametrize(("missing", "code"), [(15, None), (16, "too_few_days")])
def test_a_rank_needs_half_of_the_windows_days(missing, code):
    days = steady()
    days.iloc[-missing - 1 : -1, 2] = np.nan
    reason = standing_of(days).reason
    assert (reason and reason.code) == code


def test_a_plant_whose_energy_has_ended_is_stale_and_keeps_its_last_score():
    days = steady()
    days.iloc[-20:, 2] = np.nan
    standing, last = standing_of(days), END - timedelta(20)
    assert (standing.reason.code, standing.reason.values) == ("stale", {"last": last})
    assert (standing.energy_kwh_per_pe_year, standing.last_score_date) == (None, last)
    assert standing.last_score == pytest.approx(standing_of(steady()).score)


@pytest.mark.parametrize(
    ("days", "plant", "code"),
    [
        (steady().drop(columns="energy_kwh"), {}, "no_energy"),
        (steady().drop(columns="cod_in_mg_l"), {}, "no_load"),
        (steady().rename(columns={"energy_kwh": "energy_bought_kwh"}), {"generates_power": True}, "bought_only"),
        (steady(), {"retired": date(2024, 6, 1)}, "retired"),
    ],
)
def test_an_unranked_plant_has_the_code_of_its_reason(days, plant, code):
    standing = standing_of(days, plant=plant)
    assert (standing.rank, standing.reason.code) == (None, code)


def test_the_rankings_day_is_the_latest_that_half_of_the_plants_have_reached():
    results = [assessed(steady().iloc[: 400 - late], f"late-{late}") for late in (0, 3, 7, 9, 20)]
    assert {each.as_of for each in chain.run_fleet(results, SETTINGS, RULES).standings()} == {END - timedelta(7)}
    own = chain.run_fleet(results, SETTINGS, RULES, as_of="each").standings()
    assert {(END - each.as_of).days for each in own} == {0, 3, 7, 9, 20}


def test_a_saving_is_priced_by_the_tariff_and_weighed_by_the_grid():
    standing = standing_of(steady(), plant={"tariff_per_kwh": 0.2, "grid_kg_co2_per_kwh": 0.5})
    kwh = 1200 * 365 - standing.benchmark_good * 5000
    assert kwh > 0
    saved = standing.saving_kwh_per_year, standing.saving_money_per_year, standing.saving_kg_co2_per_year
    assert saved == pytest.approx((kwh, 0.2 * kwh, 0.5 * kwh))


def test_a_result_below_its_limit_counts_as_half():
    entry = replace(Entry(END, "bod_out_mg_l", 5), below_limit=True)
    assert assessed(steady(), entered=chain.Entered(results=(entry,))).daily["bod_out_mg_l"].iloc[-1] == 2.5


def test_a_long_suspect_spell_is_given_as_the_reason():
    days = steady()
    days.iloc[-20:, 2] /= 1000
    reason = standing_of(days).reason
    assert (reason.code, reason.values) == (
        "suspect_data",
        {"variable": "energy_kwh", "start": END - timedelta(19), "end": END},
    )
    assert assessed(days).daily["suspect"].fillna("").iloc[-21:-19].tolist() == ["", "energy_kwh"]


def test_a_suspect_spell_before_the_window_is_not_the_reason():
    days = steady()
    days.iloc[-60:-40, 2] /= 1000
    days.iloc[-20:-1, 2] = np.nan
    result = assessed(days)
    assert len(result.suspects) == 1
    assert standing_of(days).reason.code == "too_few_days"


def test_each_month_has_the_verdict_of_its_own_year():
    days = steady(800).assign(cod_out_mg_l=np.nan)
    days.iloc[::7, 3] = np.resize([40.0, 44], 115)
    days.iloc[-70::7, 3] = np.resize([200.0, 210], 10)
    days.iloc[-14:, 1] *= 1.1
    result = assessed(days, permit=PERMIT)
    assert result.monthly.loc[["2024-06", "2024-12"], "compliance"].tolist() == ["met", "failed"]
    assert (result.summary.compliance, result.summary.legal_pe) == ("failed", pytest.approx(5500))
    in_june = chain.run_fleet([result], SETTINGS, RULES, as_of=date(2024, 6, 30)).standings()[0]
    assert in_june.compliance == "met"


def test_a_plant_with_no_effluent_sample_is_untested_up_to_its_last_day():
    verdict = assessed(steady(), permit=PERMIT).summary.compliance_summary
    assert (verdict.code, verdict.values["end"]) == ("permit_no_samples", END)


def with_effluent(days, *highs):
    """Weekly COD samples well within the permit, of which the last are replaced by ``highs``."""
    samples = np.resize([40.0, 44], len(days.index[::7]))
    samples[len(samples) - len(highs) :] = highs
    return days.assign(cod_out_mg_l=pd.Series(samples, days.index[::7]))


@pytest.mark.parametrize("window", [365, 30])
@pytest.mark.parametrize("test", ["most", "mean"])
def test_nobody_wins_by_treating_less(window, test):
    permit = Permit(title="COD", source="a test", limits=[{"pollutant": "cod", "mg_l": 60, "test": test}])
    lazy = assessed(with_effluent(steady(kwh=400), *[150, 160] * 10), "lazy", permit=permit)
    sound = assessed(with_effluent(steady()), "sound", permit=permit)
    first, last = chain.run_fleet([lazy, sound], SETTINGS, RULES).standings(window)
    assert (first.plant, first.rank, first.rank_high) == ("sound", 1, 1)
    assert (last.reason.code, last.energy_kwh_per_pe_year) == (
        "treats_too_little",
        pytest.approx(400 * 365 / 5000, rel=1e-3),
    )
    assert (last.rank, last.score, last.grade, last.saving_kwh_per_year) == (None,) * 4
    before = chain.run_fleet([lazy, sound], SETTINGS, RULES, as_of=date(2024, 7, 31)).standings(window)
    assert (before[0].plant, before[0].rank) == ("lazy", 1)


def test_one_sample_over_the_ceiling_fails_the_permit_but_costs_no_rank():
    permit = Permit(title="COD", source="a test", limits=[{"pollutant": "cod", "mg_l": 60, "ceiling_mg_l": 120}])
    standing = standing_of(with_effluent(steady(), 130), permit=permit)
    assert (standing.compliance, standing.rank) == ("failed", 1)


@pytest.mark.parametrize(("highs", "scenarios"), [((), ["over_aerating"]), ((150, 160) * 10, [])])
def test_a_plant_that_fails_its_permit_is_not_told_that_it_aerates_too_much(highs, scenarios):
    days = with_effluent(steady(kwh=500), *highs).assign(oxygen_mg_l=np.resize([4.5, 4.6], 400))
    assert [each.scenario for each in assessed(days, permit=PERMIT).scenarios] == scenarios
