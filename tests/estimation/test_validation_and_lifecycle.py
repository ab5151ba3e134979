import numpy as np
import pytest
from planted_loads import LAB, sampled, true_days

from sk_dss.config.estimation import EstimationSettings
from sk_dss.estimation import compare, findings, retraining_reason, train
from sk_dss.estimation.history import History
from sk_dss.estimation.validation import hold_out

SETTINGS = EstimationSettings()
NEURAL = EstimationSettings(method="neural")
TRUTH = true_days(1100)
DAYS = sampled(TRUTH)
TRAINED = 800


@pytest.fixture(scope="module")
def model():
    return train(DAYS.iloc[:TRAINED], SETTINGS)


def scaled(days, rows, factor, columns=LAB):
    days = days.copy()
    days.loc[days.index[rows], columns] *= factor
    return days


def test_a_good_model_is_validated_on_the_last_two_fifths(model):
    scores = model.validation["cod"]
    assert (scores.status, scores.samples, scores.tested, scores.shortfall) == ("validated", 115, 46, "")
    assert 0.064 < scores.relative_mae < 0.12  # the planted noise alone gives 0.08 x sqrt(2 / pi)
    assert 0.8 < scores.coverage < 1


@pytest.mark.parametrize(
    ("settings", "shortfall"),
    [({"gate_samples": 116}, "115 of the 116 lab days"), ({"gate_relative_mae": 0.05}, "not under 5.0%")],
)
def test_a_model_that_misses_the_gate_is_provisional_and_says_why(settings, shortfall):
    model = train(DAYS.iloc[:TRAINED], EstimationSettings(**settings))
    assert model.validation["cod"].status == "provisional"
    assert any(each.code == "provisional_model" and shortfall in each.message for each in findings(model, DAYS))


def test_a_model_that_loses_to_the_last_sample_is_provisional():
    days = DAYS.copy()
    days[LAB] = (DAYS[LAB] * 0).add(np.linspace(500, 650, len(days)), axis=0)
    scores = train(days, NEURAL).validation["cod"]
    assert (scores.status, scores.skill_over_last < 0) == ("provisional", True)
    assert "last sample" in scores.shortfall


@pytest.mark.parametrize("method", ["default", "neural"])
def test_validation_sees_nothing_of_a_days_samples_or_of_later_days(method):
    later = scaled(scaled(DAYS, slice(994, None), 3), slice(995, None), 2, ["flow_m3", "nh4_in_mg_l"])
    usual, other = (hold_out(method, History.of(days), 0) for days in (DAYS, later))
    for name in usual:
        np.testing.assert_allclose(usual[name][1].mean[:-15], other[name][1].mean[:-15])  # up to day 994
        np.testing.assert_allclose(usual[name][1].spread[:-15], other[name][1].spread[:-15])
        assert usual[name][1].mean[-15] != other[name][1].mean[-15]


def test_a_steady_plant_is_left_alone_until_its_model_is_old(model):
    assert not any(retraining_reason(model, DAYS.iloc[:end], SETTINGS) for end in range(TRAINED, TRAINED + 180, 7))
    assert str(retraining_reason(model, DAYS.iloc[: TRAINED + 180], SETTINGS)) == "the model is 180 days old"


def test_age_alone_is_no_reason_without_new_samples(model):
    assert retraining_reason(model, scaled(DAYS, slice(TRAINED, None), np.nan), SETTINGS) is None


def test_a_lasting_change_is_drift_and_a_spill_is_not(model):
    days = DAYS.iloc[: TRAINED + 100]
    assert retraining_reason(model, scaled(days, slice(-70, None), 1.8), SETTINGS).code == "model_drift"
    assert retraining_reason(model, scaled(days, slice(-21, -14), 10), SETTINGS) is None


def test_many_more_samples_a_new_pollutant_and_another_method_are_reasons(model):
    early = train(DAYS.iloc[:70].drop(columns="bod_in_mg_l"), SETTINGS)
    assert "20 COD samples" in str(retraining_reason(early, DAYS.iloc[:140].drop(columns="bod_in_mg_l"), SETTINGS))
    assert "BOD" in str(retraining_reason(early, DAYS.iloc[:70], SETTINGS))
    assert compare(early, DAYS.iloc[:70], SETTINGS).promote
    assert "neural" in str(retraining_reason(model, DAYS.iloc[:TRAINED], NEURAL))


def test_a_challenger_wins_after_a_change_on_samples_that_neither_saw(model):
    result = compare(model, scaled(DAYS, slice(TRAINED, None), 2), SETTINGS)
    assert result.promote
    assert result.table["samples"].tolist() == [22, 22]  # the later half of the 43 new ones


def test_a_challenger_that_learnt_from_a_faulty_spell_is_refused(model):
    result = compare(model, scaled(DAYS, slice(500, 945), 2), SETTINGS)
    assert not result.promote
    assert (result.table["challenger_relative_mae"] > result.table["active_relative_mae"]).all()


def test_without_new_samples_two_methods_are_compared_on_old_ones(model):
    days = DAYS.iloc[:TRAINED]
    assert not compare(model, days, NEURAL).promote
    assert compare(train(days, NEURAL), days, SETTINGS).promote


def test_without_new_samples_only_a_correction_brings_a_new_model(model):
    days = DAYS.iloc[: TRAINED + 14]
    assert compare(model, days, SETTINGS).reason == "a comparison needs 6 new samples, and there are 2"
    assert compare(model, scaled(days, [70], 0.1), SETTINGS).promote
    assert not compare(model, days.drop(columns=LAB), SETTINGS).promote


def messages(model, days):
    return {each.code: each.message for each in findings(model, days.drop(columns="bod_in_mg_l"))}


def test_findings_say_how_many_samples_are_needed():
    assert "take 2 more" in messages(None, DAYS.iloc[:28])["too_few_samples"]
    assert "6 of either" in messages(None, DAYS.drop(columns="cod_in_mg_l"))["too_few_samples"]


def test_findings_name_the_one_weekday(model):
    assert "Wednesday" in messages(model, DAYS)["one_weekday"]
    assert "one_weekday" not in messages(model, sampled(TRUTH, 8))


def test_a_sample_is_overdue_after_two_intervals_and_the_laboratorys_delay(model):
    days = scaled(DAYS, slice(701, None), np.nan)
    assert "sample_overdue" not in messages(model, days.iloc[:722])
    assert "2021-12-01, 22 days" in messages(model, days.iloc[:723])["sample_overdue"]


def test_more_sampling_is_advised_only_where_there_is_room(model):
    assert "every 7 days" in messages(model, DAYS)["sample_more_often"]
    assert "sample_more_often" not in messages(train(TRUTH.iloc[:100], SETTINGS), TRUTH.iloc[:100])
