"""The oxygen need and the expected energy, against published and hand-worked figures."""

import numpy as np
import pytest

import sk_dss
from sk_dss.advice.balance import energy_balance, meter_to_fit
from sk_dss.advice.economics import Investment
from sk_dss.advice.oxygen import air_saved, field_share, oxygen_need
from sk_dss.advice.year import LastYear
from sk_dss.kpi.ranged import Ranged

PE = 10_000


def balance(lift_m=0, plant=None, **values):
    usual = {"flow_m3": 0.2 * PE, "cod_in_mg_l": 600, "water_temp_c": 12, "energy_kwh": 1200}
    year = LastYear({name: np.full(365, float(value)) for name, value in (usual | values).items()})
    stages = energy_balance(year, sk_dss.Plant(id="p", name="p", **{"sludge_age_d": 20} | (plant or {})), lift_m)
    return {each.stage: each for each in stages}


def test_the_oxygen_need_is_that_of_the_standards_worked_example():
    out = {"nitrate_out": 8 * 0.2, "ammonium_out": 0, "organic_nitrogen_out": 2 * 0.2}
    assert oxygen_need(120, 70, 11, **out, temperature_c=12, sludge_age_d=20) == pytest.approx(82.27, abs=0.005)
    assert balance()["aeration"].oxygen_kg_d.value == pytest.approx(0.08227 * PE, rel=1e-4)


def test_the_field_rate_is_that_of_measurs_own_test():
    at_200_feet = 0.9928
    assert 2.7 * field_share(4.5, 20, 0.84, 0.92, at_200_feet) == pytest.approx(0.94282, rel=0.01)


def test_lower_oxygen_saves_air_by_the_deficit():
    saturation = 0.95 * 9.07  # at 20 degC
    assert air_saved(4, 2, 20) == pytest.approx(1 - (saturation - 4) / (saturation - 2), abs=0.001)


def test_a_plant_that_does_not_nitrify_needs_less_oxygen():
    with_nitrogen, without = (balance(**out)["aeration"].oxygen_kg_d.value for out in ({}, {"nh4_out_mg_l": 45}))
    assert without < 0.8 * with_nitrogen


def test_a_plant_with_one_meter_gets_a_modelled_split_that_adds_up():
    stages = balance(lift_m=8)
    assert {each.verdict for each in stages.values()} == {"modelled"}
    assert sum(each.expected.value for each in stages.values()) == pytest.approx(1200)
    assert stages["pumping"].expected[1:] == pytest.approx((2000 * 8 * 0.004, 2000 * 8 * 0.0054))
    assert 10 < 365 * stages["aeration"].expected.value / PE < 25  # HUBER: 15 to 30 for the whole biological stage
    assert meter_to_fit(tuple(stages.values())) == "aeration"


def test_the_modelled_stages_never_take_more_than_the_plant_uses():
    stages = balance(energy_kwh=300)
    assert sum(each.expected.value for each in stages.values()) == pytest.approx(300)
    assert max(each.expected.high for each in stages.values()) <= 300


def test_a_metered_stage_is_set_against_its_range():
    pumps = {"pumps": {"a": {"head_m": 5, "location": "sewer"}}}
    stages = balance(plant=pumps, submeter_biology_kwh=1000, submeter_sludge_pumps_kwh=30, pump_a_kwh=99)
    assert {name: each.verdict for name, each in stages.items() if each.meters} == {
        "aeration": "high",
        "sludge": "usual",
    }
    assert stages["aeration"].kg_o2_per_kwh.value == pytest.approx(0.8227, rel=1e-3)
    assert meter_to_fit(tuple(stages.values())) == "pumping"


def test_oewas_aeration_lies_within_its_expected_range(real_data, tmp_path):
    workspace = sk_dss.init(tmp_path)
    for path in (real_data / "raw/germany-oewa-2016").glob("*.csv"):
        (tmp_path / "data" / path.name).symlink_to(path)
    (tmp_path / "plants/oewa.toml").write_bytes(
        (sk_dss.config.base.shipped("plants") / "public/oewa.toml").read_bytes()
    )
    sk_dss.run(workspace)
    aeration = sk_dss.energy_by_stage(workspace).set_index("stage").loc["aeration"]
    assert aeration["verdict"] == "usual"
    assert aeration["expected_kwh_d"] == pytest.approx(aeration["metered_kwh_d"], rel=0.15)


def test_payback_and_net_present_value():
    investment, saving = Investment(5000, 10, 5), Ranged(1000, 0, 1250)
    assert investment.payback_years(saving) == (5, 4, np.inf)
    assert investment.net_present_value(saving).value == pytest.approx(sum(1000 / 1.05**n for n in range(1, 11)) - 5000)
    assert Investment(5000, 10, 0).net_present_value(saving) == (5000, -5000, 7500)
    assert investment.payback_years(Ranged(-1, -2, 1)) is None
