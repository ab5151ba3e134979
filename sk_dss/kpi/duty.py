"""What a plant must do beyond ordinary treatment, as far as its records do not contradict it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sk_dss.config.permits import Permit
from sk_dss.config.plant import Plant
from sk_dss.findings import Finding
from sk_dss.kpi.benchmarks import Number
from sk_dss.kpi.inputs import GRAMS_PER_PE, LONG_RUN_DAYS
from sk_dss.kpi.pumps import WH_PER_M3_M, pump_lift
from sk_dss.metrics import significant
from sk_dss.records import Columns

# Product defaults.
_FILTER_LIMITS_MG_L = {"tss": 10, "tp": 0.5}  # a limit as low as this takes filters
_SIGNS_OF_NO_NITROGEN_REMOVAL = {"nh4_out_mg_l": 10, "tn_out_mg_l": 25, "tin_out_mg_l": 25}
_SIGNS_OF_NO_FILTERS = {"tss_out_mg_l": 15, "bod_out_mg_l": 15}
_BEST_PUMP_EFFICIENCY = 0.9
_LARGEST_PUMPING_SHARE = 2 / 3  # of a plant's consumption


@dataclass(frozen=True)
class Duty:
    """What earns a plant an allowance. ``findings`` tell of what it claims but its records contradict."""

    removes_nitrogen: bool
    filters: bool
    lift_m: float
    findings: tuple[Finding, ...]


def duty(plant: Plant, permit: Permit | None, measured: Columns) -> Duty:
    """The treatment that is demanded of a plant, and its lift.

    It must remove nitrogen if its permit limits nitrogen or ammonium, or its ``treatment`` is "nitrification". It must
    filter if its permit allows at most 10 mg/L of solids or 0.5 mg/L of phosphorus, or its ``treatment`` is
    "filtration". Neither counts if the mean effluent of its last three years shows that it does not do so.

    Its lift is ``lift_m``, or else that of its metered pumps, in whole metres. A lift does not count if it would take
    pumps that are over 90 % efficient, or over two thirds of the plant's consumption.

    Parameters
    ----------
    plant : Plant
        Its definition.
    permit : Permit or None
        Its limits are those for the plant's ``legal_pe``, or else for its highest sampled load.
    measured : dict of numpy.ndarray
        Its days, with ``flow_m3``, and any ``energy_kwh``, pumps and effluent concentrations in mg/L.

    Returns
    -------
    Duty
        With a lift of 0 m if none is known.

    Notes
    -----
    The figures are product defaults.
    """
    days = {name: column[-LONG_RUN_DAYS:] for name, column in measured.items()}
    limits = permit.limits_at(plant.legal_pe or _highest_pe(days)) if permit else ()
    must_remove = plant.treatment == "nitrification" or any(each.pollutant in ("nh4", "tn", "tin") for each in limits)
    has_low_limit = any((each.mg_l or np.inf) <= _FILTER_LIMITS_MG_L.get(each.pollutant, 0) for each in limits)
    must_filter = plant.treatment == "filtration" or has_low_limit
    against_removal = _contradiction("nitrogen", days, _SIGNS_OF_NO_NITROGEN_REMOVAL) if must_remove else []
    against_filters = _contradiction("filtration", days, _SIGNS_OF_NO_FILTERS) if must_filter else []
    lift_m, against_lift = _lift(plant, days)
    return Duty(
        removes_nitrogen=must_remove and not against_removal,
        filters=must_filter and not against_filters,
        lift_m=lift_m,
        findings=(*against_removal, *against_filters, *against_lift),
    )


def most_lift_m(plant_wh_per_m3: Number) -> Number:
    """The highest lift that the best pumps could give with two thirds of a plant's consumption."""
    return plant_wh_per_m3 * _LARGEST_PUMPING_SHARE * _BEST_PUMP_EFFICIENCY / WH_PER_M3_M


def _highest_pe(days: Columns) -> float:
    loads = (days["flow_m3"] * days.get(f"{name}_in_mg_l", 0) / grams for name, grams in GRAMS_PER_PE.items())
    return max(float(np.fmax.reduce(each, initial=0)) for each in loads)


def _contradiction(matter: str, days: Columns, signs: Mapping[str, float]) -> list[Finding]:
    """The first of the ``signs`` that is measured decides."""
    for name, most_mg_l in signs.items():
        if name in days and not np.isnan(days[name]).all():
            mean = significant(float(np.nanmean(days[name])), 2)
            finding = Finding("allowance_contradicted", {"matter": matter, "mean_mg_l": mean}, variable=name)
            return [finding] if mean > most_mg_l else []
    return []


def _lift(plant: Plant, days: Columns) -> tuple[float, list[Finding]]:
    metered_m, pumping_wh_per_m3 = 0.0, 0.0
    for key, pump in plant.pumps.items():
        kwh, m3 = days.get(f"pump_{key}_kwh"), days.get(f"pump_{key}_m3")
        if pump.location == "plant" and kwh is not None and m3 is not None:
            metered_m += _per_m3(np.where(m3 == 0, 0, pump_lift(pump, kwh, m3, days.get("level_m"))), days)
            pumping_wh_per_m3 += 1000 * _per_m3(kwh, days)
    lift_m = plant.lift_m or metered_m
    plant_wh_per_m3 = 1000 * _per_m3(days["energy_kwh"], days) if "energy_kwh" in days else 0
    possible_m = (pumping_wh_per_m3 * _BEST_PUMP_EFFICIENCY / WH_PER_M3_M, float(most_lift_m(plant_wh_per_m3)))
    if lift_m > min((each for each in possible_m if each > 0), default=np.inf):
        return 0.0, [Finding("lift_contradicted", {"lift_m": round(lift_m)})]
    return float(round(lift_m)), []


def _per_m3(values: np.ndarray, days: Columns) -> float:
    """A total over the inflow, on the days that have both; 0 if there is none."""
    both = ~np.isnan(values + days["flow_m3"])
    flow = days["flow_m3"][both].sum()
    return float(values[both].sum() / flow) if flow > 0 else 0.0
