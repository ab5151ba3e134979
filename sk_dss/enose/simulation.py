"""A simulated nose of 17 metal-oxide sensors over five stages of wastewater treatment."""

import numpy as np
import pandas as pd

from sk_dss.enose.fingerprint import Matrix

# Invented concentrations over each stage's water: sulphides, ammonia, fatty acids, alcohols, earthy compounds.
STAGES = {
    "primary settling": (9.0, 6.0, 8.0, 4.0, 0.5),
    "mixing chamber": (2.0, 4.0, 3.0, 1.8, 1.2),
    "bioreactor inlet": (1.0, 3.2, 1.4, 1.4, 1.8),
    "bioreactor outlet": (0.4, 0.8, 0.6, 0.7, 2.2),
    "secondary settling": (0.2, 0.5, 0.3, 0.6, 1.0),
}
SENSORS = [f"S{number:02}" for number in range(1, 18)]
FLUSH_S, MEASURE_S, STEP_S = 180, 300, 5


def simulate_readings(samples: int = 12, *, drift: float = 0.0, seed: int = 0) -> pd.DataFrame:
    """Raw resistances in kΩ for ``samples`` samples of each stage, in three minutes' flush and five minutes' measuring.

    A sensor's resistance falls as a power of the gases that it is sensitive to, with a first-order lag and noise.
    Samples vary in strength and in make-up. Every ``seed`` gives other samples on the same nose. ``drift`` ages that
    nose: it is the standard deviation of the logarithm of the change in each sensor's sensitivity.

    Returns a row for every five seconds, without gaps: ``time``, ``sample``, ``stage``, ``phase`` and ``S01`` to
    ``S17``. The number of sensors and the phases are those of "Application of Machine Learning Methods for an Analysis
    of E-Nose Multidimensional Signals in Wastewater Treatment". All other figures are invented.
    """
    nose, rng = np.random.default_rng(17), np.random.default_rng(seed)
    sensitivity = 0.3 * nose.dirichlet(np.full(5, 0.4), len(SENSORS)).T
    clean_air, exponent, lag_s = nose.uniform(np.c_[[10, 0.4, 15]], np.c_[[90, 0.7, 50]], (3, len(SENSORS)))
    sensitivity *= np.exp(drift * nose.standard_normal(len(SENSORS)))

    stages = np.tile(list(STAGES), samples)
    gases = np.array([STAGES[stage] for stage in stages])
    gases *= rng.lognormal(0, 0.2, (len(stages), 1)) * rng.lognormal(0, 0.15, gases.shape)
    falls = 1 - (1 + gases @ sensitivity) ** -exponent

    seconds = np.arange(0, FLUSH_S + MEASURE_S, STEP_S)[:, None]
    rise, recovery = 1 - np.exp(-np.maximum(seconds - FLUSH_S, 0) / lag_s), np.exp(-seconds / (lag_s / 2))
    previous = np.vstack([np.zeros(len(SENSORS)), falls[:-1]])
    baselines = clean_air * rng.lognormal(0, 0.03, falls.shape)
    resistance: Matrix = baselines[:, None] * (1 - falls[:, None] * rise - previous[:, None] * recovery)
    resistance *= rng.lognormal(0, 0.01, resistance.shape)

    cycle = np.repeat(np.arange(len(stages)), len(seconds))
    about = {
        "time": pd.date_range("2025-01-06 08:00", periods=len(cycle), freq=f"{STEP_S}s"),
        "sample": [f"simulated-{number + 1}" for number in cycle],
        "stage": stages[cycle],
        "phase": np.tile(np.where(seconds[:, 0] < FLUSH_S, "flush", "measure"), len(stages)),
    }
    return pd.DataFrame(about).join(pd.DataFrame(resistance.reshape(len(cycle), -1).round(3), columns=SENSORS))
