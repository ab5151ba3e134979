"""Online TOC, UV absorbance and turbidity as predictors, on a simulated plant whose true COD is known."""

import numpy as np
import pytest
from planted_loads import PROBES, sampled, true_days, with_probes

from sk_dss.estimation import methods
from sk_dss.estimation.history import History

SEEDS = range(6)


def scores(truths, every):
    """The relative error and the ranges' cover, on the days without a sample."""
    found = []
    for truth in truths:
        days = sampled(truth, every)
        history, hidden = History.of(days), days["cod_in_mg_l"].isna().to_numpy()
        guess = methods.fit("default", history, 0, ("cod", "bod")).predict(history, history.start)[hidden, 0]
        cod = truth["cod_in_mg_l"].to_numpy()[hidden]
        found.append([np.abs(guess.mean - cod).sum() / cod.sum(), np.mean((guess.low < cod) & (cod < guess.high))])
    return np.mean(found, axis=0)


@pytest.mark.parametrize("probe", PROBES)
def test_a_probe_that_follows_cod_lowers_the_error(probe):
    plain = [true_days(seed=seed, noise=0.12) for seed in SEEDS]
    error, cover = scores([with_probes(plain[seed], seed, names=[probe]) for seed in SEEDS], 8)
    assert error < 0.55 * scores(plain, 8)[0]
    assert 0.84 < cover < 0.96


@pytest.mark.parametrize(("days", "every"), [(730, 8), (365, 15)])
def test_probes_that_tell_nothing_do_no_harm(days, every):
    plain = [true_days(days, seed=seed, noise=0.12) for seed in SEEDS]
    error, _ = scores([with_probes(plain[seed], seed, informs=False) for seed in SEEDS], every)
    assert error < 1.02 * scores(plain, every)[0]


def test_the_ranges_widen_when_a_probe_fails():
    days = sampled(with_probes(true_days(noise=0.12), 0, names=PROBES[:1]), 8)
    days.loc[days.index[-60:], PROBES[0]] = np.nan
    history = History.of(days)
    guess = methods.fit("default", history, 0, ("cod", "bod")).predict(history, history.start)
    width = (guess.high / guess.low)[:, 0]
    assert np.log(width[-30:]).mean() > 1.5 * np.log(width[-200:-60]).mean()
