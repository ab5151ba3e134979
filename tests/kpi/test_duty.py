"""What a plant's benchmark allows for, and what its records contradict."""

import numpy as np
import pytest

from sk_dss import Plant, kpi
from sk_dss.chain.allowances import allowances
from sk_dss.config.base import load_rules
from sk_dss.config.permits import Permit
from sk_dss.workspace.folder import load_rulebook

PERMITS = load_rules(Permit, "permits", None)


def duty(permit="eu", pe=20_000, plant=None, **values):
    days = {"flow_m3": pe / 5, "cod_in_mg_l": 600, "energy_kwh": pe / 10} | values
    found = kpi.duty(
        Plant(id="p", name="p", **(plant or {})), PERMITS[permit], {k: np.full(50, float(v)) for k, v in days.items()}
    )
    return found, [finding.code for finding in found.findings]


@pytest.mark.parametrize(
    ("permit", "pe", "effluent", "allowed", "findings"),
    [
        ("eu", 20_000, {"tn_out_mg_l": 8}, False, []),
        ("eu_sensitive", 20_000, {"tn_out_mg_l": 8}, True, []),
        ("eu_sensitive", 5_000, {"tn_out_mg_l": 8}, False, []),
        ("eu_sensitive", 20_000, {}, True, []),
        ("eu_sensitive", 20_000, {"tn_out_mg_l": 40}, False, ["allowance_contradicted"]),
        ("eu_sensitive", 20_000, {"nh4_out_mg_l": 25}, False, ["allowance_contradicted"]),
    ],
)
def test_nitrogen_removal_counts_where_it_is_demanded_and_not_contradicted(permit, pe, effluent, allowed, findings):
    found, codes = duty(permit, pe, **effluent)
    assert (found.removes_nitrogen, codes) == (allowed, findings)


@pytest.mark.parametrize(
    ("head_m", "location", "lift_m", "findings"),
    [(20, "plant", 20, []), (20, "sewer", 0, []), (32, "plant", 0, ["lift_contradicted"])],
)
def test_lift_is_that_of_the_plants_own_pumps_if_their_meters_allow_it(head_m, location, lift_m, findings):
    plant = {"pumps": {"a": {"head_m": head_m, "location": location}}}
    found, codes = duty(plant=plant, pump_a_m3=4000, pump_a_kwh=360)  # 90 Wh/m3: 33 m for a perfect pump
    assert (found.lift_m, codes) == (lift_m, findings)


@pytest.mark.parametrize(("stated", "lift_m"), [(30, 30), (120, 0)])
def test_a_stated_lift_must_fit_in_the_consumption(stated, lift_m):
    assert duty(plant={"lift_m": stated})[0].lift_m == lift_m  # the plant uses 500 Wh/m3


def test_each_allowance_is_a_step_to_the_plants_marks():
    basis = kpi.Basis("cod", 75_000, 30_000, removes_nitrogen=True, lift_m=30)  # 300 mg/L, and 146 m3 a PE and year
    scheme = kpi.scheme_for(load_rulebook(), Plant(id="p", name="p"), basis)
    treated = 27.5 * 2**0.675 * 1.12
    expected = {"size": 27.5, "strength": 27.5 * 2**0.675, "nitrogen": treated, "filtration": treated}
    expected["lift"] = treated + (30 - 10) * 146 * 0.004
    assert {each.matter: each.good for each in allowances(scheme)} == pytest.approx(expected)
    assert scheme.indicators[kpi.RANKED_KPI].benchmark.good == pytest.approx(expected["lift"])
