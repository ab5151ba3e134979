"""Which stage each of a plant's meters measures, and which add up to its consumption with no stage counted twice."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from sk_dss.glossary import is_stage_meter
from sk_dss.records import Columns

# Product defaults.
_SAME = 0.01
_FEWEST_DAYS = 30
_WORDS = {
    "aeration": ("aerat", "blower", "biolog", "beleb", "beluft", "belueft", "geblase", "aireac", "beluch", "reactor"),
    "pump": ("pump", "pomp", "bomb", "lift", "hebewerk", "gemaal"),
    "sludge": ("sludge", "dewater", "digest", "thicken", "centrifug", "schlamm", "boue", "lodo", "fango", "slib"),
}


def stage_meters(meters: Columns) -> list[str]:
    """The sub-meters, and those of aeration and the pumps that no sub-meter holds already.

    Without a sub-meter there are none, since aeration and pumps alone are never a whole plant. A sub-meter holds a
    stage if it is never below it, and is named for it, reads the same, or follows its every move.
    """
    submeters = {name: values for name, values in meters.items() if name.startswith("submeter_")}
    if not submeters:
        return []
    others = [name for name in meters if is_stage_meter(name) and name not in submeters]
    pumps = [name for name in others if name.startswith("pump_")]
    if len(pumps) > 1 and _is_included(np.sum([meters[name] for name in pumps], axis=0), "pump", submeters):
        others = [name for name in others if name not in pumps]
    return [*submeters, *(name for name in others if not _is_included(meters[name], name.split("_")[0], submeters))]


def meters_by_stage(names: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """The meters of "aeration", "pumping" and "sludge": a stage's own, or else the sub-meters that are named for it."""
    meters: dict[str, list[str]] = {"aeration": [], "pump": [], "sludge": []}
    for name in (name for name in names if name.startswith("submeter_") and is_stage_meter(name)):
        # A sludge pump belongs to the sludge line.
        if kind := next((kind for kind in ("sludge", "aeration", "pump") if _is_named_for(name, kind)), None):
            meters[kind].append(name)
    pumps = [name for name in names if name.startswith("pump_") and is_stage_meter(name)]
    aeration = ["aeration_kwh"] if "aeration_kwh" in names else meters["aeration"]
    return {"aeration": tuple(aeration), "pumping": tuple(pumps or meters["pump"]), "sludge": tuple(meters["sludge"])}


def _is_named_for(name: str, kind: str) -> bool:
    return any(word in name for word in _WORDS[kind])


def _is_included(stage: np.ndarray, kind: str, submeters: Columns) -> bool:
    named = [values for name, values in submeters.items() if _is_named_for(name, kind)]
    if named and _is_within(stage, np.sum(named, axis=0)):
        return True
    pairs = [one + other for one, other in combinations(submeters.values(), 2)] if len(submeters) <= 12 else []
    if any(_is_within(stage, whole) and _is_within(whole, stage) for whole in [*submeters.values(), *pairs]):
        return True
    return any(_is_within(stage, whole) and _follows(whole, stage) for whole in submeters.values())


def _is_within(part: np.ndarray, whole: np.ndarray) -> bool:
    """Whether one meter reads no more than the other, on 19 in 20 of the days that have both."""
    both = ~np.isnan(part + whole)
    return bool(both.any() and np.mean(part[both] <= (1 + _SAME) * whole[both]) >= 0.95)


def _follows(whole: np.ndarray, part: np.ndarray) -> bool:
    """Whether each kWh by which the part changes from day to day shows in the whole, and little else does."""
    of_whole, of_part = np.diff(whole), np.diff(part)
    both = ~np.isnan(of_whole + of_part)
    of_whole, of_part = of_whole[both], of_part[both]
    if len(of_part) < _FEWEST_DAYS or not of_part.any():
        return False
    slope = (of_whole @ of_part) / (of_part @ of_part)
    return bool(abs(slope - 1) < 0.1 and np.var(of_whole - of_part) < 0.5 * np.var(of_part))
