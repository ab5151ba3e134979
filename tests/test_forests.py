import pickle

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestRegressor

from sk_dss import forests
from sk_dss.findings import DataError
from sk_dss.forests import Forest, pack, unpack

INPUTS = np.random.default_rng(0).normal(size=(5000, 4))
TARGET = INPUTS[:, 0] * INPUTS[:, 1] + INPUTS[:, 3]


@pytest.fixture(scope="module")
def fitted():
    return RandomForestRegressor(10, random_state=0).fit(INPUTS[:200], TARGET[:200])


def test_a_stored_regressor_predicts_as_scikit_learn_does(fitted):
    arrays, meta = unpack(pack(Forest.from_sklearn(fitted).to_arrays(), {"name": "Mühle\n1"}))
    np.testing.assert_allclose(Forest.from_arrays(arrays).predict(INPUTS), fitted.predict(INPUTS), atol=1e-12)
    assert meta == {"name": "Mühle\n1"}


def test_inputs_that_lie_on_a_threshold_go_the_same_way(fitted):
    edges = np.repeat(fitted.estimators_[0].tree_.threshold[:, None], 4, axis=1)
    np.testing.assert_allclose(Forest.from_sklearn(fitted).predict(edges), fitted.predict(edges), atol=1e-12)


@pytest.mark.parametrize("classes", [1, 3])
def test_a_classifier_gives_scikit_learns_probabilities(classes):
    fitted = ExtraTreesClassifier(10, random_state=0).fit(INPUTS[:200], TARGET[:200].astype(int) % classes)
    np.testing.assert_allclose(Forest.from_sklearn(fitted).predict(INPUTS), fitted.predict_proba(INPUTS))


@pytest.mark.parametrize(("inputs", "message"), [([[1, np.nan, 1, 1]], "missing"), ([[1, 2]], "4 columns")])
def test_unusable_inputs_are_refused(fitted, inputs, message):
    with pytest.raises(DataError, match=message):
        Forest.from_sklearn(fitted).predict(inputs)


@pytest.mark.parametrize(("name", "value"), [("children", 0), ("children", 10**6), ("feature", -1), ("roots", -1)])
def test_a_forest_with_a_loop_or_a_loose_end_is_refused(fitted, name, value):
    arrays = Forest.from_sklearn(fitted).to_arrays()
    arrays[name][1] = value
    with pytest.raises(DataError, match="damaged"):
        Forest.from_arrays(arrays)


def test_bytes_that_are_not_a_whole_model_are_refused():
    data = pack({"numbers": np.arange(100.0)}, {})
    for wrong in (b"", pickle.dumps([1]), data[:-5], data[:40] + bytes([data[40] ^ 1]) + data[41:]):
        with pytest.raises(DataError):
            unpack(wrong)


def test_a_model_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(forests, "MAX_MODEL_BYTES", 1000)
    with pytest.raises(DataError, match="larger than 1,000 bytes"):
        unpack(pack({"zeros": np.zeros(1000)}, {}))


def test_objects_cannot_be_packed():
    with pytest.raises(TypeError, match="only numbers"):
        pack({"names": np.array([object()])}, {})


def test_nan_and_infinity_in_a_model_stay_apart_from_none():
    _, meta = unpack(pack({}, {"scores": [np.nan, -np.inf, None, 0.1]}))
    assert repr(meta) == "{'scores': [nan, -inf, None, 0.1]}"
