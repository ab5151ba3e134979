"""Planted faults, and the worth and the start that are found for them."""

from datetime import timedelta

import numpy as np
import pytest
from fleets import END

import sk_dss
from sk_dss import chain
from sk_dss.advice.case import Loss
from sk_dss.advice.losses import Gap, unexplained
from sk_dss.advice.performance import Performance, worsening
from sk_dss.findings import verbatim
from sk_dss.kpi.ranged import Ranged
from sk_dss.simulation import SimulatedPlant, simulate
from sk_dss.simulation.plants import PUMP_HEADS_M

RULES, SETTINGS = sk_dss.load_rulebook(), sk_dss.Settings()
PLANT = sk_dss.Plant(id="p", name="p", pumps={key: {"head_m": head} for key, head in PUMP_HEADS_M.items()})
DAYS = 700


def simulated(**truth):
    equipment = ["pumps", "aeration", "digester"]
    return simulate(SimulatedPlant(id="p", pe=60_000, kwh_per_pe_year=30, equipment=equipment, **truth), END, DAYS)


def losses(records, **options):
    found = chain.run_plant(chain.Records(records), PLANT, SETTINGS, RULES, **options).losses
    return {loss.action: loss for loss in found}


def true_cost(**truth):
    """The last year's net use with the fault all that year, less that without it."""
    faulty, sound = (each.truth[-365:].sum() for each in (simulated(**truth), simulated()))
    return faulty["energy_kwh"] - faulty["energy_generated_kwh"] - sound["energy_kwh"] + sound["energy_generated_kwh"]


def test_a_healthy_plant_has_no_fault():
    assert losses(simulated().records) == {}


@pytest.mark.parametrize(
    ("fault", "action", "scenario"),
    [
        ("over_aerating", "aeration", "over_aerating"),
        ("blower_inefficient", "blowers", "blower_inefficient"),
        ("pump_inefficient", "pump_p1", "pump_fault"),
        ("chp_inefficient", "engine", "chp_inefficient"),
        ("low_gas_yield", "gas", "low_gas_yield"),
    ],
)
def test_a_change_is_one_action_with_its_start_and_its_worth_at_todays_rate(fault, action, scenario):
    ((name, loss),) = losses(simulated(fault=fault, fault_days=100).records).items()
    assert (name, loss.scenario, loss.basis) == (action, scenario, "earlier")
    assert abs(loss.since - (END - timedelta(99))) <= timedelta(3)
    assert loss.kwh.value == pytest.approx(true_cost(fault=fault), rel=0.12)


def test_a_rise_that_no_stage_explains_is_priced_once_beside_one_that_does():
    both = {"fault": "blower_inefficient", "energy_step": 0.2}
    found = losses(simulated(**both, fault_days=90, step_days=90).records)
    assert found.keys() == {"blowers", "rise"}
    assert sum(each.kwh.value for each in found.values()) == pytest.approx(true_cost(**both, step_days=365), rel=0.15)


@pytest.mark.parametrize(
    ("first", "second"), [("over_aerating", "blower_inefficient"), ("low_gas_yield", "chp_inefficient")]
)
def test_two_faults_on_one_meter_share_its_loss(first, second):
    sound, one, other = (simulated(fault=fault, fault_days=120).records for fault in (None, first, second))
    meter = "aeration_kwh" if first == "over_aerating" else "energy_generated_kwh"
    records = one.drop(columns=["energy_kwh", "energy_bought_kwh"]).assign(
        **{meter: one[meter] * other[meter] / sound[meter]}
    )
    yearly = abs(records[meter][-100:].sum() / sound[meter][-100:].sum() - 1) * 365 * sound[meter][-365:].mean()
    found = losses(records)
    assert len(found) == 2
    assert sum(each.kwh.value for each in found.values()) == pytest.approx(yearly, rel=0.12)


def test_a_twin_that_has_hardly_run_is_said_to_be_weak_evidence():
    records = simulated(fault="pump_inefficient").records.copy()
    assert "only" not in str(losses(records)["pump_p1"].evidence)
    records.loc[records.index[:-5], ["pump_p2_kwh", "pump_p2_m3"]] = 0
    assert "has run on only 5 days" in str(losses(records)["pump_p1"].evidence)


def test_a_standing_gap_is_priced_against_the_twin_or_else_the_benchmark():
    records = simulated(fault="pump_inefficient").records
    with_twin, alone = (losses(each)["pump_p1"] for each in (records, records.drop(columns="pump_p2_kwh")))
    assert (with_twin.basis, with_twin.since, alone.basis) == ("twin", None, "benchmark")
    assert with_twin.kwh.value == pytest.approx(true_cost(fault="pump_inefficient"), rel=0.05)
    assert alone.kwh.value / with_twin.kwh.value == pytest.approx((6 - 4) / (6 - 3.7), rel=0.05)


def test_oxygen_alone_is_priced_by_the_model():
    records = simulated(fault="over_aerating").records.drop(columns=["aeration_kwh", "air_m3"])
    loss = losses(records)["aeration"]
    assert (loss.basis, loss.since) == ("modelled", None)
    assert loss.kwh.high > 2 * loss.kwh.low > 0


def test_a_fault_that_has_been_mended_is_gone_within_a_week():
    records, sound = simulated(fault="chp_inefficient", fault_days=100).records, simulated().records
    records.iloc[-7:] = sound.iloc[-7:]
    assert losses(records) == {}


def test_nothing_is_priced_on_a_guessed_unit():
    assert losses(simulated(fault="chp_inefficient", fault_days=100).records, guessed=["biogas_m3"]) == {}


def stage(levels):
    noisy = np.asarray(levels) * np.random.default_rng(0).normal(1, 0.03, len(levels))
    return Performance.of(np.datetime64(END) - np.arange(len(levels))[::-1], noisy, np.ones(len(levels)))


def test_wear_is_told_from_a_step_and_dated_from_its_start():
    change = worsening(stage([1] * 500 + list(np.linspace(1, 1.3, 300))), 0.08)
    assert change.is_gradual
    assert abs(change.since - (END - timedelta(300))) < timedelta(30)
    assert change.now == pytest.approx(1.285, abs=0.02)


def test_a_second_fault_is_dated_from_its_own_start():
    change = worsening(stage([1] * 400 + [1.5] * 200 + [1] * 150 + [1.5] * 40), 0.08)
    assert (change.since, change.is_gradual) == (END - timedelta(39), False)
    assert change.before == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("days", range(730, 1095, 45))
def test_a_season_is_no_fault(days):
    assert worsening(stage(1 + 0.15 * np.cos(2 * np.pi * np.arange(days) / 365)), 0.08) is None


@pytest.mark.parametrize(
    ("formula", "is_priced"), [("submeter_fans_kwh / flow_m3", True), ("submeter_fans_kwh ** 0.5 / 300", False)]
)
def test_a_fault_by_ones_own_rule_is_priced_if_its_kpi_is_in_proportion_to_a_meter(tmp_path, formula, is_priced):
    rules = {
        "kpis": f'[fans]\nlabel = "Fans"\nunit = "kWh/m3"\nformula = "{formula}"',
        "benchmarks": '[fans]\nkpi = "fans"\ngood = 0.01\npoor = 0.02\nsource = "ours"',
        "blocks": """[fans]
            title = "Fans"
            inputs.use = { kpi = "fans", direction = "lower is better" }
            rules = [
              { name = "fans fine", text = "if use is not poor then grade is good" },
              { name = "fans too fast", text = "if use is poor then grade is poor", scenario = "fans_too_fast" },
            ]""",
    }
    (tmp_path / "kpi_rules").mkdir()
    for name, text in rules.items():
        (tmp_path / "kpi_rules" / f"{name}.toml").write_text(text)
    records = simulated().records.assign(submeter_fans_kwh=lambda days: 0.04 * days["flow_m3"])
    (loss,) = chain.run_plant(chain.Records(records), PLANT, SETTINGS, sk_dss.load_rulebook(tmp_path)).losses
    assert loss.action == "fans_too_fast"
    wasted = 365 * 0.03 * records["flow_m3"][-365:].mean()
    assert (loss.kwh and loss.kwh.value) == (pytest.approx(wasted, rel=0.01) if is_priced else None)


def test_the_gap_keeps_only_what_the_years_faults_leave():
    def fault(kwh, days=None, is_generation=False):
        since = days and END - timedelta(days)
        return Loss("a", "b", verbatim(""), since, Ranged(kwh, kwh, kwh), is_generation=is_generation)

    gap = Gap(Ranged(500e3, 450e3, 550e3), kwh_per_pe_year=50, good=25, pe=20_000, as_of=END)
    faults = [(fault(100e3), None), (fault(365e3, 73), None), (fault(365e3, 30), END - timedelta(20))]
    assert unexplained(gap, [*faults, (fault(9e6, 99, True), None)]).kwh == pytest.approx((317e3, 267e3, 367e3))
    assert unexplained(gap, [(fault(460e3), None)]) is None
