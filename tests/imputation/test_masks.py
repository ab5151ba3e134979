import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_array_equal

from sk_dss.imputation.masks import PROTOCOLS, depths, folds, outages, outlying, own_gaps, trials
from sk_dss.screening import runs

KNOWN = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=30))


@given(KNOWN, st.integers(2, 6))
def test_folds_hide_each_known_value_once_in_equal_parts(known, count):
    hidden = np.array(folds(known, count, np.random.default_rng(0)))
    assert_array_equal(hidden.sum(axis=0), known & (known.sum(axis=0) > 1))
    assert np.ptp(hidden.sum(axis=1), axis=0).max() <= 1


@given(KNOWN, st.sampled_from(list(PROTOCOLS)), st.floats(0.05, 0.5))
def test_protocols_hide_only_known_values_and_never_a_whole_column(known, protocol, share):
    for hidden in PROTOCOLS[protocol](known, share, 2, np.random.default_rng(0)):
        assert not (hidden & ~known).any()
        assert_array_equal((known & ~hidden).any(axis=0), known.any(axis=0))


def test_outages_are_as_long_as_the_columns_own():
    known = np.ones((5000, 2), dtype=bool)
    known[100:120, 0] = known[::500, 1] = False
    hidden = outages(known, 0.1, np.random.default_rng(0))
    assert [np.median(stops - starts) for starts, stops in map(runs, hidden.T)] == [20, 1]
    assert_array_equal(hidden.sum(axis=0), known.sum(axis=0) // 10)


def test_own_gaps_keep_their_length_and_their_company():
    known = np.ones((1000, 4), dtype=bool)
    known[100:300, :2] = False
    known[:, 3] = np.arange(1000) % 7 == 0  # a weekly sample
    hidden = own_gaps(known, 0.2, np.random.default_rng(1))
    starts, stops = runs(hidden[:, 0])
    assert (stops - starts).tolist() == [200]
    assert_array_equal(hidden[:, 0], hidden[:, 1])
    assert hidden[:, 2:].sum(axis=0).tolist() == [0, 29]  # none of a full column, and a fifth of 143 samples


def test_depth_is_the_distance_to_a_known_value():
    assert_array_equal(depths(np.c_[[1, 1, 0, 1, 1, 1, 0]].astype(bool)).ravel(), [2, 1, 0, 1, 2, 1, 0])


def test_the_modified_score_finds_an_outlier_that_a_larger_one_masks():
    values = np.c_[np.r_[np.tile([9.0, 10, 11], 10), 20, 200, np.nan], np.r_[np.zeros(30), 1, 1, 1]]
    assert np.argwhere(outlying(values, "z")[:, 0]).tolist() == [[31]]
    assert np.argwhere(outlying(values, "modified-z")).tolist() == [[30, 0], [31, 0]]


def test_a_trial_hides_together_the_columns_that_fail_together():
    rows = np.arange(700)
    known = np.column_stack([rows % 7 == 0, rows % 14 == 0, rows % 5 > 0, rows >= 0])
    weekly, fortnightly, other, _ = np.concatenate(trials(known, np.random.default_rng(0))).T
    assert fortnightly.any()
    assert weekly[fortnightly].all()
    assert other[weekly].mean() < 0.4
