"""Checking only what new days can reach gives what checking everything gives."""

import numpy as np
import pytest
from fleets import END

from sk_dss.config.sources import Confirmation
from sk_dss.quality import clean, suspects
from sk_dss.records import Records
from sk_dss.simulation import SimulatedPlant, simulate

NAMES = ["flow_m3", "energy_kwh", "cod_in_mg_l", "bod_in_mg_l"]
SOUND = simulate(SimulatedPlant(id="a", pe=30_000, kwh_per_pe_year=45), END, 1800).records[NAMES]


def spoilt(random, days, faults):
    days = days.copy()
    for _ in range(faults):
        start, length = random.choice([0, random.integers(len(days))], p=[0.1, 0.9]), random.choice([1, 4, 30, 500])
        columns = random.choice(len(NAMES), random.integers(1, 3), replace=False)
        days.iloc[start : start + length, columns] *= random.choice([0.01, 0.3, 0.55, 0.7, 1.9, 3, 10])
    return days


def assert_same(days, earlier, confirm=()):
    whole, findings = clean(Records(days), (), confirm)
    resumed, resumed_findings = clean(Records(days), (), confirm, earlier)
    assert (resumed.suspects, resumed_findings) == (whole.suspects, findings)
    assert resumed.days.equals(whole.days)
    return resumed.verdicts


@pytest.mark.parametrize("seed", range(25))
def test_a_growing_and_sometimes_corrected_record_is_judged_as_if_it_were_new(seed):
    random = np.random.default_rng(seed)
    days, verdicts = spoilt(random, SOUND, 6), {}
    for known in np.sort(random.integers(400, len(days), 10)):
        if random.random() < 0.2:
            days = spoilt(random, days, 1)
        verdicts = assert_same(days[:known], verdicts)


def test_an_old_spell_is_not_judged_again_until_it_is_confirmed(monkeypatch):
    days = SOUND.copy()
    days.iloc[300:340, 1] *= 0.1
    verdicts = clean(Records(days[:-1]))[0].verdicts
    judged, evidence = [], suspects.Evidence
    monkeypatch.setattr(suspects, "Evidence", lambda spell, *rest: judged.append(rest[1]) or evidence(spell, *rest))
    (suspect,) = clean(Records(days), earlier=verdicts)[0].suspects
    assert (suspect.start, len(suspect.values)) == (days.index[300].date(), days.iloc[300:340, 1].count())
    assert min(judged, default=np.inf) > 1300

    confirm = [Confirmation.model_validate({"from": suspect.start, "until": suspect.end, "reason": "true"})]
    assert clean(Records(days), (), confirm, verdicts)[0].suspects == ()
