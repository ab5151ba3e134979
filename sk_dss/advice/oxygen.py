"""The oxygen that sewage needs, and how much of it a kWh brings into the water."""

import numpy as np

from sk_dss.kpi.benchmarks import Number

BETA = 0.95  # saturation in sewage over that in clean water; product default


def oxygen_need(
    cod: float,
    solids: float,
    nitrogen: float,
    *,
    nitrate_out: float,
    ammonium_out: float,
    organic_nitrogen_out: float,
    temperature_c: float,
    sludge_age_d: float,
    is_settled: bool = False,
) -> float:
    """The oxygen that an activated sludge tank uses, by DWA-A 131.

    Of the COD, 5 % is inert and dissolved. The particles' COD is 1.6 times their organic solids, and 30 % of it is
    inert. The rest, D, is degradable. With F = 1.072 ^ (T - 15) and the sludge age t,

        biomass = 0.67 D / (1 + 0.17 t F), and its debris = 0.2 biomass x 0.17 t F
        oxygen = D - biomass - debris + 4.3 x nitrogen nitrified - 2.86 x nitrogen denitrified

    Parameters
    ----------
    cod, solids, nitrogen : float
        The loads of COD, suspended solids and total nitrogen that reach the tank, in any one unit, such as kg/d.
    nitrate_out, ammonium_out, organic_nitrogen_out : float
        The nitrogen that leaves in each form, in the same unit. The standard takes 2 mg/L for the last.
    temperature_c : float
        Of the water.
    sludge_age_d : float
        In days.
    is_settled : bool
        Whether the sewage has passed a primary tank. Its solids are then 80 % organic, and else 70 %.

    Returns
    -------
    float
        In the unit of the loads. Nitrogen that the sludge takes up or that leaves as ammonium needs none.

    References
    ----------
    DWA-A 131 (2016), via a transcription.

    Examples
    --------
    One PE in 200 L, in grams a day:

    >>> out = {"nitrate_out": 1.6, "ammonium_out": 0, "organic_nitrogen_out": 0.4}
    >>> round(oxygen_need(120, 70, 11, **out, temperature_c=12, sludge_age_d=20), 2)
    82.27
    """
    inert_particles = 0.3 * min(1.6 * (0.8 if is_settled else 0.7) * solids, cod)
    degradable = 0.95 * cod - inert_particles
    decay = 0.17 * sludge_age_d * 1.072 ** (temperature_c - 15)
    biomass = 0.67 * degradable / (1 + decay)
    debris = 0.2 * biomass * decay
    in_sludge = 0.07 * biomass + 0.03 * (debris + inert_particles)
    nitrified = max(nitrogen - organic_nitrogen_out - ammonium_out - in_sludge, 0)
    denitrified = max(nitrified - nitrate_out, 0)
    return float(degradable - biomass - debris + 4.3 * nitrified - 2.86 * denitrified)


def saturation_mg_l(temperature_c: Number) -> Number:
    """The oxygen that clean water holds at sea level, by the approximation 468 / (31.6 + T)."""
    return 468 / (31.6 + temperature_c)


def field_share(
    oxygen_mg_l: Number, temperature_c: Number, alpha: float = 1.0, beta: float = BETA, pressure_ratio: float = 1.0
) -> Number:
    """The oxygen that an aerator brings into the tank, as a share of what it brings into clean water.

        alpha x (beta x saturation x pressure ratio - dissolved oxygen) / 9.17 x 1.024 ^ (T - 20)

    Parameters
    ----------
    oxygen_mg_l, temperature_c : float or numpy.ndarray
        In the tank.
    alpha, beta : float
        Transfer and saturation in sewage, over those in clean water.
    pressure_ratio : float
        The air's pressure over that at sea level.

    Returns
    -------
    float or numpy.ndarray
        The deficit of oxygen counts as at least 1 mg/L, so that a saturated tank gives no endless figure.

    References
    ----------
    The US Department of Energy's MEASUR.
    """
    deficit = np.maximum(beta * saturation_mg_l(temperature_c) * pressure_ratio - oxygen_mg_l, 1)
    return np.asarray(alpha * deficit / 9.17 * 1.024 ** (temperature_c - 20))


def air_saved(oxygen_mg_l: float, lower_mg_l: float, temperature_c: Number) -> float:
    """The share of its air that a tank saves at a lower dissolved oxygen, as the mean over some temperatures."""
    return float(np.mean(1 - field_share(oxygen_mg_l, temperature_c) / field_share(lower_mg_l, temperature_c)))
