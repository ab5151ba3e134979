"""Where a plant's energy should go, stage by stage, beside where its meters say that it does."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from sk_dss.advice.oxygen import field_share, oxygen_need
from sk_dss.advice.year import LastYear
from sk_dss.config.plant import Plant
from sk_dss.kpi.ranged import Ranged
from sk_dss.kpi.stages import meters_by_stage

StageName = Literal["aeration", "pumping", "sludge", "rest"]

SET_POINT_MG_L = 2.0  # product default
# Fine bubbles, by Metcalf & Eddy, via ICRA's ecoinvent report.
CLEAN_WATER_KG_O2_PER_KWH = Ranged.between(3.6, 4.8)
ALPHA = Ranged.between(0.4, 0.8)
PUMP_WH_PER_M3_M = Ranged.between(4.0, 5.4)  # good to poor; ECAM Methodology Guide 2.2
DEWATERING_KWH_PER_T = 20  # ICRA
MIXING_W_PER_M3 = 5  # BSM2
_GRAMS_PER_PE = {"cod": 120, "tss": 70, "tn": 11}  # a day; via ATV-DVWK-A 198

# Product defaults.
_PASSES_PRIMARY_TANK = {"cod": 0.7, "tss": 0.5, "tn": 0.9}
_SLUDGE_AGE_D = {"settled": 15, "raw": 25}
_NITRATE_OUT_MG_L = 8
_NEED_DOUBT = 1.2  # the factor within which the oxygen need is known
_UNKNOWN_LIFT_M = Ranged.between(2, 15)
_SLUDGE_KG_PER_PE = 0.06
_DIGESTER_M3_PER_PE = 0.03
_SLUDGE_DOUBT = 2.5


@dataclass(frozen=True)
class StageEnergy:
    """The kWh a day that a ``stage`` should take, and what its ``meters`` show, if it has any.

    The "rest" has no expected figure of its own: it is what the consumption leaves. ``oxygen_kg_d`` is the need that
    aeration must meet.
    """

    stage: StageName
    expected: Ranged
    metered: float | None = None
    meters: tuple[str, ...] = ()
    oxygen_kg_d: Ranged | None = None

    @property
    def kwh_d(self) -> Ranged:
        """The metered use, or else the expected one."""
        return self.expected if self.metered is None else Ranged(self.metered, self.metered, self.metered)

    @property
    def kg_o2_per_kwh(self) -> Ranged | None:
        """The oxygen need over the metered energy."""
        return self.oxygen_kg_d.times(1 / self.metered) if self.oxygen_kg_d and self.metered else None

    @property
    def verdict(self) -> Literal["modelled", "low", "usual", "high"]:
        """How the meters stand to the expected range."""
        if self.metered is None:
            return "modelled"
        return "low" if self.metered < self.expected.low else "high" if self.metered > self.expected.high else "usual"


def energy_balance(year: LastYear, plant: Plant, lift_m: float = 0) -> tuple[StageEnergy, ...]:
    """The energy that aeration, pumping and the sludge line should take on a mean day, and what is left.

    Aeration is the oxygen need over what fine bubbles bring in at 2 mg/L. A trickling filter has no such stage.
    Pumping is flow x lift x 4.0 to 5.4 Wh. The sludge line is dewatering, as much again for thickening and moving the
    sludge, and the mixing of any digester. Mixers, return pumps, screens, odour control and buildings are the rest.

    Parameters
    ----------
    year : LastYear
        The plant's measured values. Solids and nitrogen that it does not measure are those of its PE.
    plant : Plant
        Unless it says otherwise, a plant with a digester has a primary tank and a sludge age of 15 days, and any other
        has none and 25 days.
    lift_m : float
        The plant's lift; 0 stands for an unknown one, of 2 to 15 m.

    Returns
    -------
    tuple of StageEnergy
        Empty for a plant with no load. There is a "rest" only if the consumption is known.

    Notes
    -----
    The constants of this module name their sources. Those that name none are product defaults.
    """
    if not year.pe:
        return ()
    has_digester = plant.digester_volume_m3 is not None or "biogas_m3" in year.days
    lift = Ranged(lift_m, lift_m, lift_m) if lift_m else _UNKNOWN_LIFT_M
    need = _oxygen_need(year, plant, has_digester)
    expected: dict[StageName, Ranged] = {
        "aeration": need.times_uncertain(_kwh_per_kg_oxygen(year.temperature_c.mean())),
        "pumping": lift.times_uncertain(PUMP_WH_PER_M3_M).times(year.mean("flow_m3") / 1000),
        "sludge": _sludge_line(year, plant, has_digester),
    }
    if plant.treatment == "trickling_filter" and "aeration_kwh" not in year.days:
        del expected["aeration"]
    in_sewer = [f"pump_{key}_kwh" for key, pump in plant.pumps.items() if pump.location == "sewer"]
    meters = meters_by_stage([name for name in year.days if name not in in_sewer])
    stages = [
        StageEnergy(
            stage,
            kwh,
            metered=sum(map(year.mean, meters[stage])) if meters[stage] else None,
            meters=meters[stage],
            oxygen_kg_d=need if stage == "aeration" else None,
        )
        for stage, kwh in expected.items()
    ]
    return _within_consumption(stages, year.mean("energy_kwh"))


def meter_to_fit(stages: tuple[StageEnergy, ...]) -> StageName | None:
    """The stage without a meter whose range is widest, so that a meter there would settle most."""
    unmetered = [each for each in stages if each.metered is None and each.stage != "rest"]
    return max(unmetered, key=lambda each: each.expected.high - each.expected.low).stage if unmetered else None


def _oxygen_need(year: LastYear, plant: Plant, has_digester: bool) -> Ranged:
    is_settled = has_digester if plant.primary_settling is None else plant.primary_settling
    loads = {name: year.load_kg_d(name, grams * year.pe / 1000) for name, grams in _GRAMS_PER_PE.items()}
    if is_settled:
        loads = {name: load * _PASSES_PRIMARY_TANK[name] for name, load in loads.items()}
    ammonium = year.mean("nh4_out_mg_l", 0)
    by_difference = year.mean("tin_out_mg_l", year.mean("tn_out_mg_l") - 2) - ammonium
    nitrate = year.mean("no3_out_mg_l", _NITRATE_OUT_MG_L if np.isnan(by_difference) else max(by_difference, 0))
    kg_per_mg_l = year.mean("flow_m3") / 1000
    need = oxygen_need(
        *loads.values(),
        nitrate_out=nitrate * kg_per_mg_l,
        ammonium_out=ammonium * kg_per_mg_l,
        organic_nitrogen_out=2 * kg_per_mg_l,
        temperature_c=year.temperature_c.mean(),
        sludge_age_d=plant.sludge_age_d or _SLUDGE_AGE_D["settled" if is_settled else "raw"],
        is_settled=is_settled,
    )
    return Ranged.within_factor(need, _NEED_DOUBT)


def _kwh_per_kg_oxygen(temperature_c: float) -> Ranged:
    rate = CLEAN_WATER_KG_O2_PER_KWH.times_uncertain(ALPHA).times(float(field_share(SET_POINT_MG_L, temperature_c)))
    return Ranged(1 / rate.value, 1 / rate.high, 1 / rate.low)


def _sludge_line(year: LastYear, plant: Plant, has_digester: bool) -> Ranged:
    tonnes = year.mean("sludge_dry_kg", _SLUDGE_KG_PER_PE * year.pe) / 1000
    digester_m3 = (plant.digester_volume_m3 or _DIGESTER_M3_PER_PE * year.pe) if has_digester else 0
    kwh = 2 * DEWATERING_KWH_PER_T * tonnes + MIXING_W_PER_M3 * digester_m3 * 24 / 1000
    return Ranged.within_factor(kwh, _SLUDGE_DOUBT)


def _within_consumption(stages: list[StageEnergy], consumed: float) -> tuple[StageEnergy, ...]:
    """The stages and the rest. Modelled stages cannot take more than the meters leave, so they shrink to fit."""
    if np.isnan(consumed):
        return tuple(stages)
    unmetered = max(consumed - sum(each.metered or 0 for each in stages), 0)
    modelled = sum(each.expected.value for each in stages if each.metered is None)
    fitting = min(unmetered / modelled, 1) if modelled else 1
    rest = Ranged(unmetered, unmetered, unmetered)
    for row, each in enumerate(stages):
        if each.metered is None:
            value, low, high = each.expected
            fitted = Ranged(value * fitting, low * fitting, min(high, unmetered))
            stages[row], rest = StageEnergy(each.stage, fitted, oxygen_kg_d=each.oxygen_kg_d), rest.less(fitted)
    return (*stages, StageEnergy("rest", rest.at_least(0)))
