"""What lies beneath a period's KPIs: the source values, and the meters among which the energy is shared."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sk_dss import glossary
from sk_dss.kpi.ranged import Ranged
from sk_dss.records import Columns, Entry

_WHOLE_PERCENT = 99.5  # meters that add up to this leave no rest worth showing

# What counts as far from a plant's usual lab results. Product defaults.
_FAR_FACTOR = 2.5
_FAR_PH = 1.5
_FEWEST_RESULTS = 3


@dataclass(frozen=True)
class SourceValue:
    """A variable's mean a day, with its range if it is of one day, and how many days have each origin, most first."""

    variable: str
    value: Ranged
    origins: Mapping[str, int]


@dataclass(frozen=True)
class Share:
    """What a ``meter`` shows, in kWh a day and in per cent of the consumption. None stands for the rest."""

    meter: str | None
    kwh: float
    percent: float


def source_values(days: Columns, derived: Sequence[str]) -> list[SourceValue]:
    """Each variable that has a value on any of the graded ``days``, or had one that was set aside."""
    found = []
    for name in filter(glossary.lookup, days):
        origins, known = _origins(days, name, derived), ~np.isnan(days[name])
        if not (counts := Counter(origins[known | (origins == "suspect")].tolist())):
            continue
        if len(known) == 1:
            value = Ranged.first_of(days, name)
        else:
            value = Ranged(days[name][known].mean() if known.any() else np.nan, np.nan, np.nan)
        found.append(SourceValue(name, value, dict(counts.most_common())))
    return found


def _origins(days: Columns, name: str, derived: Sequence[str]) -> np.ndarray:
    """Where a variable's value came from on each of the days; "suspect" if one was set aside and none stands in."""

    def is_named_in(column: str) -> np.ndarray:
        return np.array([name in (names or "").split() for names in days[column]], bool)

    if (origin := name.replace("_mg_l", "").replace("_m3", "") + "_origin") in days:
        origins = days[origin]
    elif name == "energy_kwh":
        origins = days["energy_basis"]
    else:
        origins = np.where(is_named_in("filled"), "filled", "derived" if name in derived else "measured")
    return np.where(is_named_in("suspect") & np.isnan(days[name]), "suspect", origins.astype(object))


def usual_level_if_far(days: Columns, entry: Entry) -> float | None:
    """The median of the lab results on the graded ``days``, if an entry is far from it and beyond nearly all."""
    results = days.get(entry.variable, np.empty(0))
    if (origin := days.get(entry.variable.removesuffix("_mg_l") + "_origin")) is not None and len(results):
        results = results[origin == "measured"]
    if len(results := results[results > 0]) < _FEWEST_RESULTS:
        return None
    low, usual, high = np.quantile(results, [0.02, 0.5, 0.98])
    if entry.variable.startswith("ph_"):
        is_far = abs(entry.value - usual) > _FAR_PH
    else:
        is_far = not usual / _FAR_FACTOR <= entry.value <= usual * _FAR_FACTOR
    return float(usual) if is_far and not low <= entry.value <= high else None


def energy_uses(days: Columns) -> list[Share]:
    """The consumption by sub-meter or, since those may include them, else by aeration and pumps; then the rest.

    Without a daily consumption, the shares are of those meters' sum.
    """
    in_kwh = [name for name in days if name.endswith("_kwh")]
    meters = [name for name in in_kwh if name.startswith("submeter_")]
    meters = meters or [name for name in in_kwh if name == "aeration_kwh" or name.startswith("pump_")]
    if meters and "energy_kwh" not in days:
        days = days | {"energy_kwh": np.sum([days[name] for name in meters], axis=0)}
    uses = sorted(_shares(days, meters), key=lambda share: -share.kwh)
    metered = sum(share.percent for share in uses)
    if 0 < metered < _WHOLE_PERCENT:
        uses.append(Share(None, sum(share.kwh for share in uses) * (100 / metered - 1), 100 - metered))
    return uses


def energy_supply(days: Columns) -> list[Share]:
    """What a plant that generates power makes, buys and exports."""
    if days.keys().isdisjoint(glossary.GENERATED):
        return []
    return _shares(days, [*glossary.GENERATED, "energy_bought_kwh", "energy_exported_kwh"])


def _shares(days: Columns, meters: Sequence[str]) -> list[Share]:
    """Each meter against the consumption, on the days that have both."""
    shares = []
    for name in meters:
        if name in days and "energy_kwh" in days and (both := days[name] + days["energy_kwh"] > 0).any():
            kwh = days[name][both].mean()
            shares.append(Share(name, kwh, 100 * kwh / days["energy_kwh"][both].mean()))
    return shares
