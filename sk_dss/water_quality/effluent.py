"""A plant's effluent as samples for the CCME index."""

import numpy as np
import pandas as pd

from sk_dss import advice
from sk_dss.advice.effluent import SampledDays
from sk_dss.config.indices import Criterion
from sk_dss.config.permits import Limit, Permit
from sk_dss.findings import DataError, Finding
from sk_dss.water_quality.samples import Samples


def limits_in_force(
    days: pd.DataFrame, permit: Permit, legal_pe: float | None
) -> tuple[tuple[Limit, ...], tuple[Finding, ...]]:
    """The permit's limits for a plant of this size, and findings that say which they are.

    Without a ``legal_pe``, the size is worked out from the samples in ``days``. If that fails too, the limits that
    depend on the size are left out.
    """
    size = legal_pe or advice.compliance(days, permit, days.index[-1].date()).legal_pe
    findings = [Finding("permit", {"title": permit.title}, "info")]
    if not size and any(limit.above_pe for limit in permit.limits):
        findings.append(Finding("size_unknown"))
    return permit.limits_at(size or 0), tuple(findings)


def effluent_samples(days: pd.DataFrame, limits: tuple[Limit, ...]) -> tuple[Samples, dict[str, Criterion]]:
    """Each measured effluent concentration as a multiple of what the permit allowed that day, and limits of 1.

    Where a removal will do instead of a concentration and the influent was measured, the laxer of the two holds.
    Every sample is tested, even against a limit on the yearly mean. ``<x`` is taken as x / 2.

    ``days`` has glossary columns, with concentrations in mg/L and flows in m³, and NaN for what was not measured.
    ``limits`` are the permit's. Returns the arguments of ``ccme``: samples without unit, for the days on which anything
    can be tested, and their criteria. If there is no such day, that is a DataError. This use of the index is a product
    default.
    """
    sampled = SampledDays(days)
    ratios = pd.DataFrame(np.nan, days.index, list(dict.fromkeys(limit.pollutant for limit in limits)))
    for limit in limits:
        influent, effluent = (sampled.measured(f"{limit.pollutant}_{side}_mg_l") for side in ("in", "out"))
        left = 1 - (limit.removal_pct or np.nan) / 100
        by_removal = np.where(influent > 0, influent, np.nan) / sampled.discharged * left
        allowed = np.fmax(by_removal, limit.mg_l or np.nan)
        ratios[limit.pollutant] = np.fmax(ratios[limit.pollutant].to_numpy(), effluent / allowed)
    ratios = ratios.dropna(how="all")
    if ratios.empty:
        raise DataError(f"no effluent sample can be tested: the permit limits {', '.join(ratios)}")
    context = pd.DataFrame({"date": ratios.index})
    samples = Samples(ratios.reset_index(drop=True), context=context)
    return samples, dict.fromkeys(ratios, Criterion(max=1))
