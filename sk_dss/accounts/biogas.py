"""The gas that a plant's sludge could give, and the power and heat that could come of it."""

from dataclasses import dataclass

import numpy as np

from sk_dss.kpi.inputs import KWH_PER_M3_BIOGAS
from sk_dss.kpi.ranged import Ranged

GAS_L_PER_PE_DAY = Ranged(25, 20, 30)  # per inhabitant; Andreoli, von Sperling and Fernandes 2007
ENGINE_POWER_SHARE = Ranged(0.30, 0.25, 0.38)  # product default, from the 25 % that ECAM's guide calls good
ENGINE_HEAT_SHARE = Ranged(0.45, 0.40, 0.50)  # product default
WATER_KWH_PER_M3_K = 4.186 / 3.6  # its heat capacity


@dataclass(frozen=True)
class GasPotential:
    """A period's gas in m3 at 70 % methane, and the kWh of power and of heat that an engine would make of it."""

    gas_m3: Ranged
    power_kwh: Ranged
    heat_kwh: Ranged


def gas_potential(pe: float, days: int, measured_kwh: float = np.nan) -> tuple[GasPotential, GasPotential | None]:
    """What digesting a plant's own sludge should give, and what the gas that it measured should.

    Gas = 20 to 30 L x PE x days, with one PE taken for one inhabitant. A m3 holds 6.5 kWh. An engine turns 25 to 38 %
    of that into power, and 40 to 50 % into heat.

    Parameters
    ----------
    pe : float
        The mean load.
    days : int
        The period's length.
    measured_kwh : float
        The energy in the period's gas, if it is known.

    Returns
    -------
    from_load, from_gas : GasPotential
        The second is None without measured gas.

    Examples
    --------
    >>> round(gas_potential(40_000, 365)[0].power_kwh.value)  # 365,000 m3 x 6.5 x 0.3
    711750
    """
    m3 = measured_kwh / KWH_PER_M3_BIOGAS
    measured = _burnt(Ranged(m3, m3, m3)) if m3 > 0 else None
    return _burnt(GAS_L_PER_PE_DAY.times(pe * days / 1000)), measured


def _burnt(gas_m3: Ranged) -> GasPotential:
    kwh = gas_m3.times(KWH_PER_M3_BIOGAS)
    return GasPotential(gas_m3, kwh.times_uncertain(ENGINE_POWER_SHARE), kwh.times_uncertain(ENGINE_HEAT_SHARE))
