"""The faults that cost a plant energy, each with its evidence and its worth.

A change is priced against the plant's own earlier level. A standing gap is priced against the best twin pump, or else
the benchmark. Where two faults act on one meter, the second is priced on what the first leaves, so that no kWh counts
twice. The method and its figures are product defaults.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import cast

import numpy as np

from sk_dss.advice.aeration_loss import too_much_air
from sk_dss.advice.alerts import LONG_REFERENCE, Alert
from sk_dss.advice.case import REACH, SMALLEST_CHANGE, Case, Loss, PricedAgainst
from sk_dss.advice.performance import MONTH, WORK_SD, worsening
from sk_dss.advice.pump_losses import pump_losses
from sk_dss.advice.stages import Stages
from sk_dss.findings import Message, Value
from sk_dss.glossary import is_stage_meter
from sk_dss.kpi import RANKED_BLOCK, RANKED_KPI
from sk_dss.kpi.formulas import evaluate
from sk_dss.kpi.ranged import Ranged
from sk_dss.kpi.scheme import Indicator
from sk_dss.metrics import significant

GAP = "gap"
"""The action for the use above the benchmark that no fault explains."""

GAP_SCENARIO, RISE_SCENARIO = "energy_high", "energy_rise"
LEAST_KWH_PER_YEAR = 500
_PRICED_BLOCKS = (RANKED_BLOCK, "aeration", "oxygen", "blowers", "biogas", "chp")
_SMALLEST_GAS_CHANGE = 0.15
_LEAST_REST_OF_RISE = 0.25  # where faults explain more than the rest, they are taken to explain it all
_LEAST_GAP_SHARE = 0.05  # of the consumption
_METER_OF = {"blowers": "aeration_kwh"}  # by action, where it is not named after its meter
_LOW_CAPACITY_USE_PCT = 55
_UNDERLOAD_POWER = 4.668 / 10.13  # of the load factor in ENERGY STAR's model, via the Maalka/Benchmark repository


def find_losses(case: Case, alert: Alert | None = None, may_cut_air: bool = True) -> list[Loss]:
    """What costs a plant energy now, and its other diagnosed faults.

    A pump, the blowers or the engine have a fault if they have clearly become 8 % worse, whatever the benchmark says,
    and the digester if it makes 15 % less gas for its load. A rise in consumption is priced as far as those faults do
    not explain it, and if it is clear beside the scatter of the plant's months.

    Parameters
    ----------
    case : Case
        The plant's meters, its diagnoses and the KPIs behind those.
    alert : Alert, optional
        The open alert on its consumption.
    may_cut_air : bool
        False for a plant that treats too little.

    Returns
    -------
    list of Loss
        Worth is in kWh a year at today's rate. A fault that is worth under 500 kWh is left out.
    """
    blowers, engine = _blowers(case), _engine(case)
    air = too_much_air(case, blowers) if may_cut_air else None
    losses = [*pump_losses(case), *filter(None, [air, blowers, engine, _gas(case, engine)])]
    losses += _underload(case)
    losses += list(_by_rules(case, losses))
    if alert and (rise := _rise(case, alert, losses)):
        losses.append(rise)
    return [each for each in losses if each.kwh is None or each.kwh.value >= LEAST_KWH_PER_YEAR]


@dataclass(frozen=True)
class Gap:
    """By how many ``kwh`` a plant's consumption in the year to ``as_of`` was above its benchmark's good."""

    kwh: Ranged
    kwh_per_pe_year: float
    good: float
    pe: float
    as_of: date
    is_extrapolated: bool = False
    allows_for_nitrogen: bool = True


def unexplained(gap: Gap, faults: Sequence[tuple[Loss, date | None]], high_stages: Sequence[str] = ()) -> Loss | None:
    """What is left of the gap to the benchmark once the faults have taken their part of it.

    Parameters
    ----------
    gap : Gap
        From the yearly ranking.
    faults : sequence of tuple
        Each of the plant's faults, and the day on which it ended, if it has. A fault accounts for its days in that year
        alone, and lost generation for none.
    high_stages : sequence of str
        The metered stages that take more than they should, as a hint where to look.

    Returns
    -------
    Loss or None
        None unless the rest is beyond doubt and at least 5 % of the consumption.
    """
    rest = gap.kwh
    year_ago = gap.as_of - timedelta(365)
    for loss, ended in faults:
        days = (min(ended or date.max, gap.as_of) - max(loss.since or date.min, year_ago)).days
        if loss.kwh and not loss.is_generation and days > 0:
            rest = rest.less(loss.kwh.times(days / 365))
    if rest.low <= 0 or rest.value < _LEAST_GAP_SHARE * gap.kwh_per_pe_year * gap.pe:
        return None
    values: dict[str, Value] = {
        "now": round(gap.kwh_per_pe_year),
        "good": round(gap.good),
        "is_extrapolated": gap.is_extrapolated,
        "only_carbon": not gap.allows_for_nitrogen,
        "has_faults": rest != gap.kwh,
        "stages": [Message("stage", {"stage": stage}) for stage in high_stages],
    }
    return Loss(GAP, GAP_SCENARIO, Message("loss_gap", values), kwh=rest, basis="benchmark")


def _blowers(case: Case) -> Loss | None:
    stage, air, kpi = case.stages.running("blowers"), case.stages.get("air"), "aeration_kwh_per_m3_air"
    if not (stage and air):
        return None
    yearly_air = air.yearly_work.times(air.level(-MONTH))  # today's, which may hold air that nothing needs
    if change := worsening(stage, SMALLEST_CHANGE):
        evidence = Message("loss_blowers", case.changed(change, scale=1000))
        kwh = change.loss.times_uncertain(yearly_air)
        return Loss("blowers", "blower_inefficient", evidence, change.since, kwh, "earlier", kpi, change.before)
    if standing := case.standing("blower_inefficient", kpi, stage):
        evidence, kwh = Message("loss_blowers", standing.values(scale=1000)), standing.gap.times_uncertain(yearly_air)
        return Loss("blowers", "blower_inefficient", evidence, None, kwh, "benchmark", kpi, standing.good)
    return None


def _engine(case: Case) -> Loss | None:
    """Priced on the gas that there is."""
    stage, kpi = case.stages.running("engine"), "chp_efficiency_pct"
    if stage and (change := worsening(stage, SMALLEST_CHANGE)):
        evidence, since, gap = Message("loss_engine", case.changed(change, scale=100)), change.since, change.loss
    elif standing := case.standing("chp_inefficient", kpi, stage, scale=100):
        evidence, since, gap = Message("loss_engine", standing.values()), None, standing.gap.times(1 / 100)
    else:
        return None
    kwh = gap.times_uncertain(case.yearly_gas_kwh())
    basis: PricedAgainst = "earlier" if since else "benchmark"
    return Loss("engine", "chp_inefficient", evidence, since, kwh, basis, kpi, is_generation=True)


def _gas(case: Case, engine: Loss | None) -> Loss | None:
    """Gas that is missing is priced at what a sound ``engine`` would make of it."""
    stage, kpi = case.stages.running("gas"), "biogas_l_per_pe_day"
    if stage and (change := worsening(stage, _SMALLEST_GAS_CHANGE)):
        change = found[1] if (found := case.stages.change_since("gas", change.since, change.days)) else change
        values: dict[str, Value] = {"since": change.since, "less_pct": round(100 * change.loss.value / change.before)}
        evidence, since, more = Message("loss_gas_fell", values), change.since, change.loss.times(1 / change.now)
    elif standing := case.standing("low_gas_yield", kpi):
        evidence, since, more = Message("loss_gas_low", standing.values()), None, standing.gap.times(1 / standing.now)
    else:
        return None
    kwh, gas_kwh = None, case.yearly_gas_kwh()
    if efficiency := case.engine_efficiency() + (engine.kwh.value / gas_kwh.value if engine and engine.kwh else 0):
        kwh = more.times_uncertain(gas_kwh).times(efficiency)
    basis: PricedAgainst = "earlier" if since else "benchmark"
    return Loss("gas", "low_gas_yield", evidence, since, kwh, basis if kwh else None, kpi, is_generation=True)


def _underload(case: Case) -> Iterator[Loss]:
    """Priced by a model of other plants, so it is never put above the plant's gap to the benchmark."""
    if not case.is_in("underloaded"):
        return
    use, kpi = case.recent.get("capacity_use_pct", np.nan), case.recent.get(RANKED_KPI, np.nan)
    by_model = 1 - (use / _LOW_CAPACITY_USE_PCT) ** _UNDERLOAD_POWER
    share = float(np.minimum(by_model, 1 - case.good(RANKED_KPI) / kpi))
    kwh = Ranged(share / 2, 0, share).times(365 * case.year.mean("energy_kwh"))
    if kwh.value > 0:
        evidence = Message("loss_capacity", {"use_pct": round(use)})
        yield Loss("underloaded", "underloaded", evidence, None, kwh, "modelled", "capacity_use_pct")


def _by_rules(case: Case, priced: Sequence[Loss]) -> Iterator[Loss]:
    """The other diagnoses: those of overloads, and those of the user's own rules."""
    others, counted = {}, list(priced)
    for each in case.scenarios:
        block, is_priced = case.scheme.blocks[each.block], each.scenario in (loss.scenario for loss in priced)
        if not (is_priced or block.pump or each.block in _PRICED_BLOCKS or each.scenario == "underloaded"):
            others[each.scenario] = each
    for scenario, found in others.items():
        kpi, since = next(iter(case.scheme.blocks[found.block].inputs.values())), None
        if scenario == "digester_overloaded" and (feed := case.stages.running("feed")):
            since = change.since if (change := worsening(feed, SMALLEST_CHANGE)) else None
        indicator = case.scheme.indicators[kpi]
        values: dict[str, Value] = {"rule": found.name, "label": indicator.label, "unit": indicator.unit}
        evidence = Message("loss_by_rule", values | {"now": significant(case.recent[kpi], 3), "since": since})
        kwh = _above_good(case, kpi, counted)
        counted.append(Loss(scenario, scenario, evidence, since, kwh, "benchmark" if kwh else None, kpi))
        yield counted[-1]


def _above_good(case: Case, kpi: str, counted: Sequence[Loss]) -> Ranged | None:
    """What a KPI's gap to its good mark costs, beyond the ``counted`` faults, if it is in proportion to one meter."""
    meter, now, good = _meter_behind(case.scheme.indicators[kpi]), case.recent[kpi], case.good(kpi)
    if meter is None or not 0 <= good < now:
        return None
    kwh = REACH.times((1 - good / now) * 365 * case.year.mean(meter))
    for each in counted:
        own_meter = _METER_OF.get(each.action, f"{each.action}_kwh")
        may_overlap = meter in ("energy_kwh", own_meter) or not is_stage_meter(own_meter)
        if each.kwh and not each.is_generation and may_overlap:
            kwh = kwh.less(each.kwh)
    return kwh.at_least(0) if kwh.value >= LEAST_KWH_PER_YEAR else None


def _meter_behind(indicator: Indicator) -> str | None:
    """The meter of consumption that doubles a KPI when it doubles, whatever the formula's other inputs are."""
    sample = {name: float(number) for number, name in enumerate(indicator.inputs, 2)}
    for name, column in indicator.inputs.items():
        doubled = evaluate(indicator.formula, sample | {name: 2 * sample[name]})
        is_meter = column == "energy_kwh" or is_stage_meter(column)
        if is_meter and np.isclose(doubled, 2 * evaluate(indicator.formula, sample)):
            return column
    return None


def _rise(case: Case, alert: Alert, losses: Sequence[Loss]) -> Loss | None:
    """The alert's extra use, less what other faults add to it; None unless that rest is clear."""
    if (found := case.stages.change_since("plant", alert.start, LONG_REFERENCE)) is None:
        return None
    (stage, change), extra = found, 365 * cast(float, alert.note.values["kwh_per_day"])
    margin = (change.loss.high - change.loss.value) * stage.yearly_work.value
    rest = Ranged(extra, extra - margin, extra + margin).plus(Ranged.normal(0, WORK_SD * extra))
    for each in losses:
        if each.kwh and each.since and not each.is_generation:
            in_baseline = np.clip((alert.start - each.since).days / LONG_REFERENCE, 0, 1)
            rest = rest.less(each.kwh.times(1 - float(in_baseline)))
    is_partly_explained = rest.value < extra
    if rest.low <= 0 or rest.value < max(change.least_clear * stage.yearly_work.value, _LEAST_REST_OF_RISE * extra):
        return None
    values: dict[str, Value] = {
        "since": alert.start,
        "rise_pct": round(100 * alert.rise),
        "is_partly_explained": is_partly_explained,
        "meter": None if is_partly_explained else _meter_that_rose(case.stages, alert.start, extra / 365),
    }
    return Loss("rise", RISE_SCENARIO, Message("loss_rise", values), alert.start, rest, "earlier")


def _meter_that_rose(stages: Stages, since: date, extra_kwh_d: float) -> str | None:
    """The meter of a stage that shows over half of a rise, against the two months before."""
    start = int(np.searchsorted(stages.dates, np.datetime64(since)))
    rises = {}
    for name in filter(is_stage_meter, stages.columns):
        before, after = stages.columns[name][max(start - 2 * MONTH, 0) : start], stages.columns[name][start:]
        if not (np.isnan(before).all() or np.isnan(after).all()):
            rises[name] = np.nanmean(after) - np.nanmean(before)
    return max((name for name in rises if rises[name] > extra_kwh_d / 2), key=rises.__getitem__, default=None)
