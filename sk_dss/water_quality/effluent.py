"""A plant's effluent as samples for the CCME index."""

import numpy as np
import pandas as pd

from sk_dss.advice.effluent import discharged_share, measured
from sk_dss.config.indices import Criterion
from sk_dss.config.permits import Limit
from sk_dss.findings import DataError
from sk_dss.water_quality.samples import Samples


def effluent_samples(days: pd.DataFrame, limits: tuple[Limit, ...]) -> tuple[Samples, dict[str, Criterion]]:
    """Each measured effluent concentration as a multiple of what the permit allowed that day, and limits of 1.

    Where a removal will do instead of a concentration and the influent was measured, the laxer of the two holds.
    Every sample is tested, even against a limit on the yearly mean. ``<x`` is taken as x / 2.
    """
    discharged = discharged_share(measured(days, "flow_m3"), measured(days, "flow_out_m3"))
    ratios = pd.DataFrame(np.nan, days.index, list(dict.fromkeys(limit.pollutant for limit in limits)))
    for limit in limits:
        influent, effluent = (measured(days, f"{limit.pollutant}_{side}_mg_l") for side in ("in", "out"))
        by_removal = np.where(influent > 0, influent, np.nan) / discharged * (1 - (limit.removal_pct or np.nan) / 100)
        allowed = np.fmax(by_removal, limit.mg_l or np.nan)
        ratios[limit.pollutant] = np.fmax(ratios[limit.pollutant].to_numpy(), effluent / allowed)
    ratios = ratios.dropna(how="all")
    if ratios.empty:
        raise DataError(f"no effluent sample can be tested: the permit limits {', '.join(ratios)}")
    context = pd.DataFrame({"date": ratios.index})
    samples = Samples(ratios.reset_index(drop=True), context=context)
    return samples, dict.fromkeys(ratios, Criterion(max=1))
