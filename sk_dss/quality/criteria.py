"""When a spell of unusual values is suspect, for each kind of record. All figures here are product defaults.

A criterion asks how large the change is, and whether the plant's other records made it too. A comparison with NaN is
false, so a record that the plant does not have bears nothing out.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sk_dss.quality.evidence import Evidence
from sk_dss.spells import Limits

BALANCE, STAGES = "balance", "stages"
"""The names under which bought + generated - exported, and the sum of the stage meters, stand among the records."""

BEYOND_BELIEF = 20
"""No event changes a plant's flow, energy or sewage by this factor, whatever else changed with it."""

_CONSUMPTION = ("energy_kwh", BALANCE, STAGES)
_INFLUENT = tuple(f"{name}_in_mg_l" for name in ("cod", "bod", "tss", "nh4", "tn", "tp"))
_LOADS = ("cod_load", "bod_load")
_DAYS = 5
_WEEKS = 21  # a spell of this many days has outlasted a storm


@dataclass(frozen=True)
class Criterion:
    """Spells are looked at from the limits in ``falls`` and ``rises`` on, and ``is_suspect`` decides.

    ``flatters`` is -1 if low values make a plant look better, and 1 if high ones do.
    """

    falls: Limits
    rises: Limits
    is_suspect: Callable[[Evidence, str], bool]
    flatters: int = 0

    def limit(self, evidence: Evidence) -> float:
        """The lowest limit for a spell of this length and direction."""
        limits = self.falls if evidence.fell else self.rises
        return min((factor for count, factor in limits.items() if evidence.count >= count), default=np.inf)


def criterion_for(name: str) -> Criterion | None:
    """The criterion for a variable or a sum. Effluent has none, and nor have stages that can be switched off."""
    if name in (*_CONSUMPTION, "aeration_kwh", "air_m3"):
        return Criterion({1: 2, 3: 1.55}, {1: 2.4}, _electricity, flatters=-1)
    if name == "flow_m3":
        return Criterion({1: 2.5, 3: 1.7}, {1: 6.5, _DAYS: 2.6, _WEEKS: 1.7}, _inflow, flatters=1)
    if name == "flow_out_m3":
        return Criterion({1: 4}, {1: 4}, _outflow)
    if name in ("biogas_m3", "energy_generated_kwh"):
        return Criterion({_WEEKS: 15}, {1: 5}, _production)
    if name in _INFLUENT:
        return Criterion({1: 3.3}, {1: 3.3}, _influent, flatters=1)
    return None


def _electricity(evidence: Evidence, name: str) -> bool:
    """No saving takes a third overnight, unless the flow, the load or the other meters show it too."""
    meters = [each for each in (*_CONSUMPTION, "aeration_kwh", "air_m3") if each != name]
    if name == STAGES:
        meters.remove("aeration_kwh")  # it is a part of the sum, so no witness to it
    if name == "aeration_kwh":
        meters.remove(STAGES)
    # A stage is only a part of the whole, so the whole follows it less far.
    enough = 0.5 if name in _CONSUMPTION else 0.25
    borne_out = (
        evidence.followed_by(*meters) >= enough
        or evidence.followed_by("flow_m3") >= 0.5
        or evidence.followed_by(*_LOADS, least=3) >= 0.7
    )
    return not borne_out and evidence.exceeds(1.55 if evidence.fell else 2.4)


def _inflow(evidence: Evidence, name: str) -> bool:
    """More water shows at the outlet, dilutes the sewage and takes more pumping. Storms are brief, and can be huge."""
    outflow = evidence.followed_by("flow_out_m3")
    dilution = evidence.opposed_by("cod_in_mg_l", "bod_in_mg_l", "nh4_in_mg_l", "conductivity_in_us_cm")
    energy = evidence.followed_by(*_CONSUMPTION)
    if outflow >= 0.5 or energy >= 0.3:
        return False
    if evidence.fell:
        return not dilution >= 0.5 and evidence.exceeds(1.7)
    if dilution >= 0.4:
        return False
    if evidence.count < _WEEKS:
        contradicted = outflow < 0.2 or evidence.opposed_by(*_INFLUENT, least=2) < 0.2
        if contradicted and evidence.count >= _DAYS:
            return evidence.exceeds(2.6)
        return evidence.factor > 6.5 and not evidence.rained()
    # Against an outflow meter, a doubling is a disagreement that the range holds.
    undiluted = evidence.opposed_by("cod_in_mg_l", "bod_in_mg_l", least=4) < 0.15
    return evidence.exceeds(1.7 if undiluted and energy < 0.15 and np.isnan(outflow) else 2.6)


def _outflow(evidence: Evidence, name: str) -> bool:
    return not evidence.followed_by("flow_m3") >= 0.5 and evidence.exceeds(4)


def _production(evidence: Evidence, name: str) -> bool:
    """A digester or an engine may stop for days, so only a lasting fall by a unit's factor is suspect."""
    other = "energy_generated_kwh" if name == "biogas_m3" else "biogas_m3"
    if evidence.followed_by(other) >= 0.5:
        return False
    return evidence.exceeds(15 if evidence.fell else 5)


def _influent(evidence: Evidence, name: str) -> bool:
    """Rain dilutes sewage. A spill shows in the sample's other results, and a lasting load in the energy."""
    if evidence.opposed_by("flow_m3") >= 0.4:
        return False
    if evidence.fell:
        return not evidence.followed_by(*_CONSUMPTION) >= 0.25 and evidence.exceeds(3.3)
    if evidence.count >= 4:
        return not evidence.followed_by(*_CONSUMPTION, "aeration_kwh") >= 0.15 and evidence.exceeds(3.3)
    others = evidence.followed_by(*(each for each in _INFLUENT if each != name))
    if others >= 0.4:
        return False
    if name not in ("cod_in_mg_l", "bod_in_mg_l"):
        return evidence.factor > 7
    return evidence.factor > 6 or (others < 0.4 and evidence.exceeds(3.3))
