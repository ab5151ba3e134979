from datetime import date, timedelta
from typing import get_args

import pandas as pd
import pytest

from sk_dss.advice import compliance, energy_alerts
from sk_dss.advice.proof import measure_remedy
from sk_dss.advice.stages import Stages
from sk_dss.config.alerts import AlertSettings
from sk_dss.config.base import load_rules, read_toml
from sk_dss.config.permits import Permit
from sk_dss.config.plant import Plant
from sk_dss.config.solutions import Solution
from sk_dss.findings import ConfigError
from sk_dss.simulation import Fault
from sk_dss.workspace.demo import demo_plants, write_demo

PLANTS = demo_plants()


@pytest.fixture(scope="module", params=[date(2026, 2, 3), date(2026, 8, 21)])
def demo(request, tmp_path_factory):
    """Yesterday, and each plant with its definition and records as written."""
    root = tmp_path_factory.mktemp("demo")
    write_demo(root, request.param)
    return request.param - timedelta(days=1), [
        (
            plant,
            read_toml(root / "plants" / f"{plant.id}.toml"),
            pd.read_csv(root / "data" / f"{plant.id}.csv", index_col="date", parse_dates=True).asfreq("D"),
        )
        for plant in PLANTS
    ]


def test_every_fault_is_planted_once_and_has_a_solution():
    assert sorted(plant.fault for plant in PLANTS if plant.fault) == sorted(get_args(Fault))
    solved = {name for solution in load_rules(Solution, "solutions", None).values() for name in solution.scenarios}
    assert solved >= {*get_args(Fault), "energy_rise", "pump_fault"}


def test_plants_are_labelled_and_run_up_to_yesterday(demo):
    yesterday, plants = demo
    for _, definition, days in plants:
        assert definition["simulated"]
        assert "simulated" in definition["name"]
        assert (len(days), days.index[-1].date()) == (1096, yesterday)


def test_only_the_planted_breach_fails_its_permit(demo):
    yesterday, plants = demo
    permits = load_rules(Permit, "permits", None)
    for plant, definition, days in plants:
        result = compliance(days, permits[definition["permit"]], yesterday, plant.pe)
        assert result.status == ("failed" if plant.breaks_permit else "met"), result.summary


def test_alerts_are_open_where_energy_rose(demo):
    for plant, _, days in demo[1]:
        is_open = any(alert.closed is None for alert in energy_alerts(days, AlertSettings()).alerts)
        assert is_open == (plant.energy_step > 0 or plant.fault == "over_aerating"), plant.id


def test_the_blowers_saving_is_proved_on_their_own_meter(demo):
    yesterday, plants = demo
    [(plant, _, days)] = [each for each in plants if each[0].blower_step < 0]
    saving = measure_remedy(Stages(days, Plant(id="p", name="p")), plant.step_date(yesterday), "blowers")
    assert (saving.claimed, saving.stage) == (True, "blowers")
    assert 0.08 < saving.stage_share_low < 0.1 < saving.stage_share_high < 0.12
    assert saving.share == pytest.approx(0.055, abs=0.01)  # aeration takes 55 % of a simulated plant's energy


def test_an_earlier_demo_is_brought_up_to_date(tmp_path):
    write_demo(tmp_path, date(2026, 1, 1))
    write_demo(tmp_path, date(2026, 1, 5))
    assert pd.read_csv(tmp_path / "data" / f"{PLANTS[0].id}.csv").date.max() == "2026-01-04"


@pytest.mark.parametrize("name", ["plants/ours.toml", f"plants/{PLANTS[0].id}.toml", f"data/{PLANTS[0].id}.csv"])
def test_a_real_workspace_is_left_alone(tmp_path, name):
    own = tmp_path / name
    own.parent.mkdir()
    own.write_text('name = "Ours"')
    with pytest.raises(ConfigError, match="not part of the demo"):
        write_demo(tmp_path, date(2026, 1, 1))
    assert sorted(tmp_path.rglob("*")) == [own.parent, own]
    assert own.read_text() == 'name = "Ours"'
