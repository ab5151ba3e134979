"""What air that nothing needs costs a plant."""

from datetime import date

import numpy as np

from sk_dss.advice.balance import SET_POINT_MG_L
from sk_dss.advice.case import REACH, Case, Loss, PricedAgainst, quoted
from sk_dss.advice.oxygen import air_saved, field_share
from sk_dss.advice.performance import MONTH, Change, worsening
from sk_dss.findings import Message, Value
from sk_dss.kpi.ranged import Ranged

LESS_AIR_SCENARIO = "over_aerating"
"""The scenario whose remedy is less air."""
_OXYGEN, _AIR = "aeration_oxygen_mg_l", "air_m3_per_kg_cod"

# Product defaults.
_SMALLEST_OXYGEN_RISE, _SMALLEST_AIR_RISE = 0.25, 0.15
_AMPLE_OXYGEN_MG_L = 2.5  # a rise to less than this is no waste


def too_much_air(case: Case, blowers: Loss | None) -> Loss | None:
    """Oxygen that has risen or is held high, or air beyond what the load needs.

    A change is priced on the best meter that shows it. Without one, and for a standing gap, the air follows from the
    oxygen by ``air_saved``. Air is priced at what sound ``blowers`` would take for it.
    """
    oxygen, air = case.stages.running("oxygen"), case.stages.running("air")
    change = worsening(oxygen, _SMALLEST_OXYGEN_RISE) if oxygen else None
    if change and change.now > _AMPLE_OXYGEN_MG_L:
        evidence = Message("loss_oxygen", case.changed(change))
        if kwh := _metered_rise(case, change, blowers):
            return _loss(
                evidence, change.since, kwh.times_uncertain(_over_all_seasons(case, change)), "earlier", _OXYGEN
            )
        kwh = _by_oxygen(case, change.now, change.before, blowers)
        return _loss(evidence, change.since, kwh, "modelled", _OXYGEN)
    standing = case.standing(LESS_AIR_SCENARIO, _OXYGEN, oxygen)
    if standing and standing.now > _AMPLE_OXYGEN_MG_L:
        kwh = _by_oxygen(case, standing.now, standing.good, blowers)
        return _loss(Message("loss_oxygen", standing.values()), None, kwh, "modelled", _OXYGEN)
    standing = case.standing(LESS_AIR_SCENARIO, _AIR)
    if not standing or standing.now <= standing.good or (oxygen and oxygen.level(-MONTH) < SET_POINT_MG_L):
        return None  # with little oxygen to spare, less air would harm the treatment
    if air and (change := worsening(air, _SMALLEST_AIR_RISE)):
        values: dict[str, Value] = {"since": change.since, "more_pct": round(100 * change.loss.value / change.before)}
        kwh = _metered_rise(case, change, blowers)
        return _loss(Message("loss_air_rose", values), change.since, kwh, "earlier", _AIR)
    kwh = standing.gap.times(1 / standing.now).times_uncertain(yearly_aeration_kwh(case, blowers))
    return _loss(Message("loss_air_high", standing.values()), None, kwh, "benchmark", _AIR)


def yearly_aeration_kwh(case: Case, blowers: Loss | None = None) -> Ranged:
    """A year's aeration at today's rate, less what its ``blowers`` waste; by the meter, or else by the model."""
    if stage := case.stages.running("aeration"):
        wasted = blowers.kwh.value if blowers and blowers.kwh else 0
        return stage.yearly_work.times(stage.level(-MONTH) - wasted / stage.yearly_work.value)
    modelled = next((each for each in case.balance if each.stage == "aeration"), None)
    if modelled is None:
        return Ranged(np.nan, np.nan, np.nan)
    oxygen = case.stages.running("oxygen")
    if modelled.metered is not None or oxygen is None:
        return modelled.kwh_d.times(365)
    return modelled.kwh_d.times(365 / (1 - air_saved(oxygen.level(-MONTH), SET_POINT_MG_L, case.year.temperature_c)))


def _loss(evidence: Message, since: date | None, kwh: Ranged | None, basis: PricedAgainst, kpi: str) -> Loss:
    is_priced = kwh is not None and not np.isnan(kwh.value)
    return Loss(
        "aeration", LESS_AIR_SCENARIO, evidence, since, kwh if is_priced else None, basis if is_priced else None, kpi
    )


def _by_oxygen(case: Case, now_mg_l: float, lower_mg_l: float, blowers: Loss | None) -> Ranged:
    share = REACH.times(air_saved(now_mg_l, quoted(lower_mg_l), case.year.temperature_c))
    return share.times_uncertain(yearly_aeration_kwh(case, blowers))


def _metered_rise(case: Case, cause: Change, blowers: Loss | None) -> Ranged | None:
    """The kWh a year by which the first meter that there is has risen with a change; None if that is in doubt."""
    meters = {"aeration": 1.0, "plant": 1.0}
    if blowers and blowers.reference:  # the kWh of aeration would hold their fault too
        meters = {"air": blowers.reference}
    for name, kwh_per_unit in meters.items():
        if found := case.stages.change_since(name, cause.since, cause.days):
            stage, change = found
            return change.loss.times_uncertain(stage.yearly_work).times(kwh_per_unit) if change.loss.low > 0 else None
    return None


def _over_all_seasons(case: Case, change: Change) -> Ranged:
    """A year's extra air over that of the days that were measured. Warm water holds less oxygen, so it costs more.

    That is a model, so the range also holds no correction at all.
    """
    recent = case.stages.columns.get("water_temp_c", np.empty(0))[-change.days :]
    recent, factor = recent[~np.isnan(recent)], 1.0

    def extra_air(temperature_c: np.ndarray) -> float:
        return float(np.mean(field_share(change.before, temperature_c) / field_share(change.now, temperature_c)) - 1)

    if len(recent) and extra_air(recent) > 0:
        factor = extra_air(case.year.temperature_c) / extra_air(recent)
    return Ranged(factor, min(factor, 1), max(factor, 1))
