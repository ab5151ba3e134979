"""Where a year's energy came from and went, and what the records behind that are worth."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sk_dss import glossary
from sk_dss.accounts.quantities import known_mean
from sk_dss.advice.balance import StageEnergy, energy_balance
from sk_dss.advice.year import LastYear
from sk_dss.chain.inputs import source_values
from sk_dss.chain.pricing import doubtful_meters
from sk_dss.chain.results import PlantSummary
from sk_dss.config.plant import Plant
from sk_dss.kpi.inputs import biogas_energy_kwh
from sk_dss.records import Bill, Columns

_NEGLIGIBLE = 0.005  # of the consumption
_SUPPLY = {"bought": "energy_bought_kwh", "engines": "energy_generated_kwh", "solar": "energy_solar_kwh"}
_RELIED_ON = (
    *("flow_m3", "cod_in_mg_l", "bod_in_mg_l", "tn_in_mg_l", "water_temp_c", "air_temp_c", "oxygen_mg_l"),
    *(*glossary.ELECTRICITY, "biogas_m3", "methane_pct"),
)


@dataclass(frozen=True)
class Flow:
    """Some ``kwh`` from a ``source`` to a ``target``. It ``is_worked_out`` if no meter or bill shows it."""

    source: str
    target: str
    kwh: float
    is_worked_out: bool = False


@dataclass(frozen=True)
class RecordCount:
    """On how many days a ``variable`` was ``measured``, ``estimated`` or ``set_aside``, and its ``bills``."""

    variable: str
    measured: int
    estimated: int
    set_aside: int
    bills: int


def stages_in(days: Columns, used_kwh_d: float, plant: Plant, summary: PlantSummary) -> tuple[StageEnergy, ...]:
    """``energy_balance`` of a year's stored days, which adds up to the consumption that the accounts give."""
    known = {name: days[name] for name in days if glossary.lookup(name) and not np.isnan(days[name]).all()}
    for name in doubtful_meters(summary.guessed):
        known.pop(name, None)
    year = LastYear(known | {"energy_kwh": np.array([used_kwh_d])})
    return energy_balance(year, plant, summary.basis.lift_m)


def gas_energy_kwh(biogas_m3: float, days: Columns) -> float:
    """The energy in a period's gas, by the mean of any methane results on its days."""
    mean = known_mean(days.get("methane_pct"))
    return float(biogas_energy_kwh({"biogas_m3": np.array(biogas_m3), "methane_pct": np.array(mean)}))


def energy_flows(totals: Mapping[str, float], stages: Sequence[StageEnergy], days: int, gas_kwh: float) -> list[Flow]:
    """A period's balance, in which as much reaches the node "electricity" as leaves it.

    Parameters
    ----------
    totals
        Its electricity by the glossary's names, in kWh; NaN for what is unknown.
    stages, days
        The energy of each stage on a mean day, and the period's length.
    gas_kwh
        The energy in its digester gas; NaN if that is unknown.

    Returns
    -------
    list of Flow
        What the meters leave over, on either side, comes from "unknown_source" or goes to "unaccounted".
    """
    supply = [Flow(node, "electricity", totals[name]) for node, name in _SUPPLY.items() if totals[name] > 0]
    uses = [Flow("electricity", each.stage, each.kwh_d.value * days, each.metered is None) for each in stages]
    uses = [*(uses or [Flow("electricity", "used", totals["energy_kwh"])])]
    uses = [each for each in [*uses, Flow("electricity", "exported", totals["energy_exported_kwh"])] if each.kwh > 0]
    gap = sum(each.kwh for each in supply) - sum(each.kwh for each in uses)
    if gap > _NEGLIGIBLE * totals["energy_kwh"]:
        uses.append(Flow("electricity", "unaccounted", gap, True))
    elif -gap > _NEGLIGIBLE * totals["energy_kwh"]:
        supply.append(Flow("unknown_source", "electricity", -gap, True))
    return [*_gas_flows(gas_kwh, totals["energy_generated_kwh"]), *supply, *uses]


def _gas_flows(gas_kwh: float, generated_kwh: float) -> Iterator[Flow]:
    """An engine that gives more than the gas holds burns something else too, so the gas explains nothing."""
    if 0 < generated_kwh < gas_kwh:
        yield Flow("gas", "engines", generated_kwh)
        yield Flow("gas", "heat_and_losses", gas_kwh - generated_kwh, True)


def record_counts(days: Columns, bills: Sequence[Bill], derived: Sequence[str]) -> list[RecordCount]:
    """For each variable that an audit rests on and that a source gave, what some stored days and their bills hold."""
    origins = {each.variable: each.origins for each in source_values(days, derived) if each.variable not in derived}
    billed = Counter(bill.variable for bill in bills if bill.origin == "billed")
    counts = []
    for name in (*_RELIED_ON, *sorted(filter(glossary.is_stage_meter, {*origins, *billed}))):
        found = origins.get(name, {})
        estimated, set_aside = found.get("estimated", 0) + found.get("filled", 0), found.get("suspect", 0)
        if found or billed[name]:
            measured = sum(found.values()) - estimated - set_aside
            counts.append(RecordCount(name, measured, estimated, set_aside, billed[name]))
    return counts
