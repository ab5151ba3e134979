from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingClassifier

from sk_dss.enose import NoseModel, classify, drift, measurements, recalibrate, simulate_readings, train
from sk_dss.enose.classifier import LEARNING_RATE, Classifier, Recipe
from sk_dss.enose.validation import sample_folds, scores
from sk_dss.findings import ConfigError, DataError
from sk_dss.forests import pack, unpack
from sk_dss.lab.enose import read_measurements


def simulated(samples, **options):
    return measurements(simulate_readings(samples, **options))


def accuracy(model, data):
    return np.mean(classify(model, data.features)["class"] == data.context["label"])


@pytest.fixture(scope="module")
def trained():
    return train(simulated(20), trees=40)


@pytest.fixture
def model(trained):
    return trained[0]


def test_five_stages_are_told_apart(trained):
    model, validation = trained
    assert validation.scores.min() > 0.9
    assert np.trace(validation.confusion) == round(100 * validation.scores["accuracy"])
    assert accuracy(model, simulated(10, seed=1)) > 0.9
    assert not drift(model, simulated(10, seed=1).features)


def test_neither_readings_of_one_sample_nor_a_coded_label_leak():
    """The labels mean nothing, but each sample's readings are alike: a shuffled split would score 100 %."""
    rng, sample = np.random.default_rng(0), np.tile(np.arange(40), 5)
    table = pd.DataFrame(rng.normal(size=(40, 6))[sample] + rng.normal(0, 0.01, (200, 6))).add_prefix("S")
    _, validation = train(measurements(table.assign(sample=sample, label=sample % 2, code=sample % 2)), trees=10)
    assert validation.scores["accuracy"] < 0.75
    assert (validation.predictions.groupby("sample")["fold"].nunique() == 1).all()


def test_folds_are_contiguous_within_each_class():
    assert sample_folds(np.tile([0, 1], 4), np.arange(8), 2).tolist() == [0, 0, 0, 0, 1, 1, 1, 1]


def test_batches_are_held_out_when_they_share_their_classes():
    data = simulated(4)
    _, validation = train(replace(data, context=data.context.assign(batch=np.repeat(["x", "y"], 10))), trees=5)
    assert (validation.held_out, validation.predictions.groupby("batch")["fold"].nunique().max()) == ("batches", 1)
    with pytest.raises(DataError, match="never be learnt"):
        train(replace(data, context=data.context.assign(batch=data.context["label"])), hold_out="batches")


def test_a_class_of_one_sample_cannot_be_judged():
    with pytest.raises(DataError, match="two separate samples"):
        train(simulated(1))


def test_the_auc_is_hand_and_tills():
    rng = np.random.default_rng(0)
    classes, chances = np.repeat([0, 1, 2], [5, 10, 20]), rng.dirichlet(np.ones(3), 35)
    pairs = [
        np.mean(chances[classes == i, i][:, None] > chances[classes == j, i]) for i, j in permutations(range(3), 2)
    ]
    assert scores(classes, chances)["auc"] == pytest.approx(np.mean(pairs))


@pytest.mark.parametrize("count", [2, 3])
def test_boosting_from_arrays_is_scikit_learns(count):
    features, classes = np.random.default_rng(0).normal(size=(40, 4)), np.arange(40) % count
    ours = Classifier.fit(features, classes, Recipe("boosting", 25, 2, 0))
    inputs = ours.fingerprint.inputs(features)
    theirs = GradientBoostingClassifier(n_estimators=5, learning_rate=LEARNING_RATE, init="zero", max_features=2)
    theirs.set_params(random_state=0).fit(inputs, classes)
    assert ours.probabilities(features, count) == pytest.approx(theirs.predict_proba(inputs))


def test_strangers_and_gaps_are_unknown(model):
    features = simulated(1, seed=2).features
    features.iloc[0] *= 2.5  # the usual mixture, far too strong
    features.iloc[1] = features.iloc[1].to_numpy()[::-1]
    features.iloc[2, 0] = np.nan
    assert classify(model, features)["class"].tolist() == [*["unknown"] * 3, "bioreactor outlet", "secondary settling"]


def test_drift_is_noticed_and_recalibration_repairs_it(model):
    drifted = simulated(10, drift=0.6, seed=3)
    assert accuracy(model, drifted) < 0.7
    assert [finding.code for finding in drift(model, drifted.features)] == ["sensor_drift"]
    repaired, findings = recalibrate(model, simulated(5, drift=0.6, seed=4))
    assert accuracy(repaired, drifted) >= 0.9
    assert not findings
    assert not drift(repaired, drifted.features)


def test_recalibration_checks_its_labels(model):
    data = simulated(1)
    assert recalibrate(model, data)[1][0].code == "few_calibration_samples"
    with pytest.raises(DataError, match="nearest is 'mixing chamber'"):
        recalibrate(model, replace(data, context=data.context.assign(label="mixing")))


def test_a_saved_model_gives_the_same_answers_whatever_the_columns_order_and_case(model):
    features, loaded = simulated(2, seed=5).features, NoseModel.from_bytes(model.to_bytes())
    pd.testing.assert_frame_equal(
        classify(loaded, features.iloc[:, ::-1].rename(columns=str.lower)), classify(model, features)
    )


def test_a_damaged_model_is_refused(model):
    arrays, meta = unpack(model.to_bytes())
    with pytest.raises(DataError, match="damaged"):
        NoseModel.from_bytes(pack(arrays | {"whitening": np.ones((2, 2))}, meta))


def test_real_gas_sensors(real_data):
    """UCI's drift data: gases, not wastewater. benchmarks/laboratory.py has every batch, with all the trees."""
    first, *later = (read_measurements([real_data / f"raw/enose-uci-drift/batch{n}.dat"]) for n in (1, 2, 4, 5))
    model, validation = train(first, trees=100)
    assert validation.scores["accuracy"] >= 0.98
    hits = []
    for data in later:
        assert drift(model, data.features)
        chosen = data.context.index.isin(data.context.groupby("label").sample(5, random_state=0).index)
        repaired, _ = recalibrate(model, data.take(chosen))
        hits.extend(classify(repaired, data.features[~chosen])["class"] == data.context["label"][~chosen])
    assert np.mean(hits) >= 0.9


def test_frames_and_measurements_serve_alike():
    readings = simulate_readings(4)
    model, _ = train(readings, trees=10)
    assert model.to_bytes() == train(measurements(readings), trees=10)[0].to_bytes()
    new = simulated(1, seed=1)
    pd.testing.assert_frame_equal(classify(model, new), classify(model, new.features))


@pytest.mark.parametrize(("kind", "gap"), [("Float64", pd.NA), (object, "error")])
def test_any_kind_of_gap_makes_only_its_own_sample_unknown(kind, gap, model):
    data = simulated(1, seed=1)
    features = data.features.astype(kind)
    features.iloc[0, 0] = gap
    assert classify(model, features)["class"].tolist() == ["unknown", *classify(model, data.features)["class"][1:]]


@pytest.mark.parametrize("option", [{"method": "Forest"}, {"hold_out": "batch"}])
def test_a_misspelt_choice_is_not_taken_for_another(option):
    with pytest.raises(ConfigError, match="the nearest is"):
        train(simulated(3), trees=5, **option)
