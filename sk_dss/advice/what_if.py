"""What a change to a plant would save."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from sk_dss.advice.aeration_loss import yearly_aeration_kwh
from sk_dss.advice.case import REACH, Case
from sk_dss.advice.oxygen import air_saved
from sk_dss.advice.performance import MONTH
from sk_dss.config.base import Model
from sk_dss.findings import ConfigError, Message, Value
from sk_dss.kpi.pumps import WH_PER_M3_M
from sk_dss.kpi.ranged import Ranged

_FOLLOWS_LOAD = Ranged(0.75, 0.5, 1)  # how far a stage's energy follows its load; product default


class Changes(Model):
    """Changes to try. ``load_pct`` and ``flow_pct`` are changes in per cent; the efficiencies are the new ones."""

    load_pct: float | None = Field(default=None, gt=-100, le=300)
    flow_pct: float | None = Field(default=None, gt=-100, le=300)
    oxygen_mg_l: float | None = Field(default=None, ge=0.5, le=6)
    oxygen_now_mg_l: float | None = Field(default=None, ge=0, le=10)
    blower_saving_pct: float | None = Field(default=None, gt=0, le=60)
    pump_efficiency_pct: Mapping[str, float] = Field(default_factory=dict)
    engine_efficiency_pct: float | None = Field(default=None, ge=5, le=50)


@dataclass(frozen=True)
class Effect:
    """The ``kwh`` a year that one ``change`` saves; negative if it costs. It ``is_modelled`` without a meter."""

    change: str
    note: Message
    kwh: Ranged
    is_modelled: bool


def effects(case: Case, changes: Changes) -> list[Effect]:
    """What each change would save in a year.

    Each is priced on what those before it leave, so the savings add up. Aeration and the sludge line follow the load,
    pumping follows the flow, and the engine's gas the load, each by half to fully. The air follows from the oxygen by
    ``air_saved``.

    Parameters
    ----------
    case : Case
        The plant as it is.
    changes : Changes
        What to try.

    Returns
    -------
    list of Effect
        In the order load, flow, oxygen, blowers, pumps, engine.

    Raises
    ------
    ConfigError
        If the plant lacks the data that a change needs.

    Notes
    -----
    The method is a product default.
    """
    more_load, more_flow = ((each or 0) / 100 for each in (changes.load_pct, changes.flow_pct))
    load, flow = (1 + _FOLLOWS_LOAD.value * more for more in (more_load, more_flow))
    found = []
    if more_load:
        found.append(_more_load(case, more_load))
    if more_flow:
        pumping, is_modelled = _yearly(case, "pumping")
        kwh = pumping.times_uncertain(_FOLLOWS_LOAD).times(-more_flow)
        found.append(Effect("flow", Message("what_if_flow", {"pct": 100 * more_flow}), kwh, is_modelled))
    found += _aeration(case, changes, load)
    found += [_pump(case, key, percent, flow) for key, percent in changes.pump_efficiency_pct.items()]
    if changes.engine_efficiency_pct:
        found.append(_engine(case, changes.engine_efficiency_pct, load))
    return found


def _yearly(case: Case, name: str) -> tuple[Ranged, bool]:
    """A stage's kWh a year, and whether that is modelled."""
    if not case.balance:
        raise ConfigError(Message("what_if_needs_load"))
    stage = next((each for each in case.balance if each.stage == name), None)
    if stage is None:
        return Ranged(0, 0, 0), True
    return yearly_aeration_kwh(case) if name == "aeration" else stage.kwh_d.times(365), stage.metered is None


def _more_load(case: Case, more: float) -> Effect:
    (aeration, is_modelled), (sludge, _) = _yearly(case, "aeration"), _yearly(case, "sludge")
    generated = 365 * case.year.mean("energy_generated_kwh", 0)
    used = aeration.plus(sludge).times_uncertain(_FOLLOWS_LOAD)
    kwh = used.less(_FOLLOWS_LOAD.times(generated)).times(-more)
    return Effect("load", Message("what_if_load", {"pct": 100 * more, "generates": generated > 0}), kwh, is_modelled)


def _aeration(case: Case, changes: Changes, load: float) -> Iterator[Effect]:
    if changes.oxygen_mg_l is None and changes.blower_saving_pct is None:
        return
    yearly, is_modelled = _yearly(case, "aeration")
    if not yearly.value:
        raise ConfigError(Message("what_if_no_aeration"))
    left = load
    if changes.oxygen_mg_l is not None:
        probe = case.stages.running("oxygen")
        now = probe.level(-MONTH) if probe and changes.oxygen_now_mg_l is None else changes.oxygen_now_mg_l
        if now is None:
            raise ConfigError(Message("what_if_needs_oxygen"))
        share = air_saved(now, changes.oxygen_mg_l, case.year.temperature_c)
        note = Message("what_if_oxygen", {"now": round(now, 1), "new": changes.oxygen_mg_l})
        yield Effect("oxygen", note, yearly.times_uncertain(REACH).times(left * share), is_modelled)
        left *= 1 - share
    if changes.blower_saving_pct is not None:
        note = Message("what_if_blowers", {"pct": changes.blower_saving_pct})
        yield Effect("blowers", note, yearly.times(left * changes.blower_saving_pct / 100), is_modelled)


def _pump(case: Case, key: str, efficiency_pct: float, flow: float) -> Effect:
    stage = case.stages.get(f"pump_{key}") if key in case.stages.plant.pumps else None
    if stage is None:
        metered: list[Value] = [each for each in case.stages.plant.pumps if case.stages.get(f"pump_{each}")]
        raise ConfigError(Message("what_if_needs_pump", {"pump": key, "pumps": metered}))
    if not 5 <= efficiency_pct <= 90:
        raise ConfigError(Message("what_if_pump_efficiency"))
    now = stage.level(-MONTH)
    kwh = stage.yearly_work.times(flow * (now - WH_PER_M3_M / 10 / efficiency_pct))
    note = Message("what_if_pump", {"pump": key, "now": round(WH_PER_M3_M / 10 / now), "new": efficiency_pct})
    return Effect(f"pump_{key}", note, kwh, False)


def _engine(case: Case, efficiency_pct: float, load: float) -> Effect:
    """A plant with gas and no engine is priced as if it got one."""
    if np.isnan(case.year.mean("biogas_m3")):
        raise ConfigError(Message("what_if_needs_gas"))
    now = case.engine_efficiency()
    note = Message("what_if_engine", {"now": round(100 * now), "new": efficiency_pct})
    return Effect("engine", note, case.yearly_gas_kwh().times(load * (efficiency_pct / 100 - now)), False)
