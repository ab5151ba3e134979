import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor

from sk_dss.imputation import miss_forest, miss_ranger
from sk_dss.imputation.chained import _match
from sk_dss.imputation.registry import complete


@pytest.mark.parametrize(
    ("method", "options"),
    [("mice_pmm", {}), ("mice_forest", {"tables": 2, "rounds": 2}), ("missranger", {"trees": 15, "rounds": 2})],
)
def test_matching_gives_observed_values_and_keeps_their_spread(method, options, simulate, holed):
    truth = simulate(rows=400, columns=3)
    values = holed(truth).to_numpy()
    for table in complete(method, values, np.arange(400.0), **options):
        assert all(map(set.issubset, map(set, table.T), map(set, values.T)))
        assert table[np.isnan(values)].std() == pytest.approx(np.nanstd(values), rel=0.15)


def test_donors_are_the_nearest_rows():
    rng = np.random.default_rng(0)
    fitted = rng.normal(size=50)
    for predicted in (-9, 0.1, 0.7, 9):
        donors = _match(fitted, np.arange(50), np.full(200, predicted), 5, rng)
        assert set(donors) == set(np.abs(fitted - predicted).argsort()[:5])


@pytest.mark.parametrize("run", [miss_forest, miss_ranger])
def test_forests_stop_early_and_return_the_round_before(run, simulate, holed):
    values = holed(simulate(rows=100, columns=3)).to_numpy()
    stopped = run(values, np.random.default_rng(0), trees=5, rounds=30)
    assert 1 < stopped.rounds < 30
    cut_short = run(values, np.random.default_rng(0), trees=5, rounds=stopped.rounds)
    np.testing.assert_array_equal(stopped.filled, cut_short.filled)


def test_out_of_bag_error_foretells_the_true_error(simulate, holed):
    truth = simulate(rows=800, columns=3).assign(noise=np.random.default_rng(5).normal(size=800))
    table = holed(truth)
    result = miss_forest(table.to_numpy(), np.random.default_rng(0), trees=20, rounds=1)
    actual = ((result.filled - truth).where(table.isna()) ** 2).mean() ** 0.5 / truth.std()
    np.testing.assert_allclose(result.out_of_bag_error, actual, rtol=0.25)


def test_missforest_tries_the_root_of_the_number_of_predictors(simulate, monkeypatch):
    tried, fit = set(), RandomForestRegressor.fit

    def spy(forest, *data):
        tried.add(fit(forest, *data).estimators_[0].max_features_)
        return forest

    monkeypatch.setattr(RandomForestRegressor, "fit", spy)
    values = simulate(rows=30, columns=26).to_numpy(copy=True)
    values[0, 0] = np.nan
    miss_forest(values, np.random.default_rng(0), trees=2, rounds=1)
    assert tried == {5}
