"""What a plant's pumps waste: against their own past, their best twin or the benchmark."""

from collections.abc import Iterator

import numpy as np

from sk_dss.advice.case import REACH, SMALLEST_CHANGE, Case, Loss, PricedAgainst
from sk_dss.advice.performance import MONTH, Performance, has_recovered, worsening
from sk_dss.config.plant import Pump
from sk_dss.findings import Message, Value
from sk_dss.kpi.pumps import WH_PER_M3_M
from sk_dss.kpi.ranged import Ranged

# Product defaults.
_SMALLEST_DIAGNOSED_CHANGE = 0.03
_TWIN_HEADS = 1.25  # the factor within which twins' heads lie
_TWIN_DAYS, _FEWEST_TWIN_DAYS = 90, 3
_SMALLEST_TWIN_GAP = 0.07  # two pumps' meters may differ by a few per cent
_BEST_EFFICIENCY = 0.9  # a twin that seems better has a wrong meter or head


def pump_losses(case: Case) -> Iterator[Loss]:
    """At most one fault for each pump that has run lately."""
    for key in case.stages.plant.pumps:
        if stage := case.stages.running(f"pump_{key}"):
            loss = _change(case, key, stage) or _gap_to_twin(case, key, stage) or _gap_to_benchmark(case, key, stage)
            yield from filter(None, [loss])


def _change(case: Case, key: str, stage: Performance) -> Loss | None:
    is_diagnosed = case.is_in("pump_wearing", key) or case.is_in("pump_fault", key)
    if (change := worsening(stage, _SMALLEST_DIAGNOSED_CHANGE if is_diagnosed else SMALLEST_CHANGE)) is None:
        return None
    values = _efficiencies(key, change.now, change.before)
    values.update(since=change.since, is_gradual=change.is_gradual)
    scenario = "pump_wearing" if change.is_gradual else "pump_fault"
    kwh = change.loss.times_uncertain(stage.yearly_work)
    evidence = Message("loss_pump_changed", values)
    return Loss(f"pump_{key}", scenario, evidence, change.since, kwh, "earlier", f"pump_{key}_efficiency_pct")


def _gap_to_twin(case: Case, key: str, stage: Performance) -> Loss | None:
    pumps = case.stages.plant.pumps
    levels = {other: _recent_level(case, other) for other in pumps if _are_twins(pumps[key], pumps[other])}
    now = levels.pop(key)
    sound = {other: level for other, level in levels.items() if 1000 * level > WH_PER_M3_M / _BEST_EFFICIENCY}
    twin = min(sound, key=sound.__getitem__, default=None)
    if twin is None or not now > (1 + _SMALLEST_TWIN_GAP) * sound[twin] or has_recovered(stage, now, sound[twin]):
        return None
    days = min(_recent_days(case, each) for each in (key, twin))
    values: dict[str, Value] = {"twin": twin, "few_days": days if days < MONTH else None}
    evidence = Message("loss_pump_twin", _efficiencies(key, now, sound[twin]) | values)
    return _standing(key, evidence, REACH.times(now - sound[twin]), stage, "twin")


def _gap_to_benchmark(case: Case, key: str, stage: Performance) -> Loss | None:
    standing = case.standing("pump_inefficient", f"pump_{key}_wh_per_m3_m", stage, scale=1000, pump=key)
    if standing is None:
        return None
    evidence = Message("loss_pump_benchmark", _efficiencies(key, standing.now / 1000, standing.good / 1000))
    return _standing(key, evidence, standing.gap.times(1 / 1000), stage, "benchmark")


def _standing(key: str, evidence: Message, gap: Ranged, stage: Performance, basis: PricedAgainst) -> Loss:
    kwh = gap.times_uncertain(stage.yearly_work)
    return Loss(f"pump_{key}", "pump_inefficient", evidence, None, kwh, basis, f"pump_{key}_efficiency_pct")


def _recent_level(case: Case, key: str) -> float:
    """A pump's kWh per m3 and m in the last 90 days; NaN if it hardly ran."""
    stage, days = case.stages.get(f"pump_{key}"), _recent_days(case, key)
    return stage.level(len(stage) - days) if stage and days >= _FEWEST_TWIN_DAYS else np.nan


def _recent_days(case: Case, key: str) -> int:
    """On how many of the last 90 days a pump ran."""
    stage = case.stages.get(f"pump_{key}")
    return int(len(stage) - stage.row_of(case.stages.dates[-_TWIN_DAYS:][0].item())) if stage else 0


def _are_twins(one: Pump, other: Pump) -> bool:
    """Whether two pumps do like work."""
    if one.head_m and other.head_m:
        return one.location == other.location and 1 / _TWIN_HEADS <= one.head_m / other.head_m <= _TWIN_HEADS
    return one == other


def _efficiencies(key: str, now: float, reference: float) -> dict[str, Value]:
    """For the evidence, from kWh per m3 and m."""
    return {"pump": key, "now": round(WH_PER_M3_M / 10 / now), "reference": round(WH_PER_M3_M / 10 / reference)}
