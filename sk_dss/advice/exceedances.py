"""Effluent samples that are over their limit now. All figures here are product defaults."""

from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sk_dss.advice.effluent import Compliance, LimitResult, SampledDays, passes
from sk_dss.config.permits import Limit
from sk_dss.findings import Finding, Message, Value
from sk_dss.metrics import Floats
from sk_dss.screening import median

_FAR = 2  # times the plant's usual value, or times a limit on the mean
_MUCH_HIGHER = 1.5  # times the latest value, from which an earlier one is worth a mention
_TOLD_DAYS = 10  # before the newest result, since a laboratory may send several results at once
_URGENT_DAYS = 45  # leaves time for a late result
_PASSES_TO_END = 3  # samples in a row


class _Samples(NamedTuple):
    """The year's samples of one pollutant, in order of date."""

    dates: np.ndarray
    mg_l: Floats
    removal_pct: Floats


def exceedances(days: pd.DataFrame, verdict: Compliance, end: date) -> list[Finding]:
    """A finding for each pollutant whose latest samples are over their limit.

    A sample counts if it fails its limit. One that is over the concentration but passes by its removal counts only at
    twice the plant's usual value, since strong sewage may pass that way all year. Where the limit is on the yearly
    mean, a failing sample counts if that mean fails too, or at twice the limit.

    Parameters
    ----------
    days : pandas.DataFrame
        As for ``compliance``: a row for each sample, with concentrations in mg/L.
    verdict : Compliance
        What ``compliance`` gives for the same samples and ``end``.
    end : datetime.date
        The last day of the records.

    Returns
    -------
    list of Finding
        The severity is "error" if the pollutant's newest sample counts and is at most 45 days old. It is "warning" if
        that sample is older, or if a later one has passed within ten days. A limit that is failed for the year also
        has a finding of the severity "info", which starts with its first failing sample.
    """
    if not any(result.samples for result in verdict.parameters):
        return []
    year = SampledDays(days, end)
    findings: dict[tuple[str, str], Finding] = {}
    for result in verdict.parameters:
        if (limit := result.limit) is None or not result.samples:
            continue
        effluent = year.concentration(limit.pollutant, "out")
        if limit.pollutant == "tn":  # the total is at least its inorganic part
            effluent = np.where(np.isnan(effluent), year.measured("tin_out_mg_l"), effluent)
        influent = year.concentration(limit.pollutant, "in") / year.discharged
        removal = 100 - 100 * effluent / np.where(influent > 0, influent, np.nan)
        tested = ~np.isnan(effluent if limit.mg_l else removal)
        samples = _Samples(year.dates[tested], effluent[tested], removal[tested])
        for finding in (_latest(result, limit, samples, end), _first_failure(result, limit, samples)):
            if finding:
                findings.setdefault((finding.code, limit.pollutant), finding)
    return list(findings.values())


def _first_failure(result: LimitResult, limit: Limit, samples: _Samples) -> Finding | None:
    """Since when a limit that is failed for the year has been failing."""
    failing = samples.dates[~passes(limit, samples.mg_l, samples.removal_pct)]
    if result.status != "failed" or not len(failing):
        return None
    values = {"pollutant": Message("pollutant", {"name": limit.pollutant})}
    return Finding("permit_failing", values, "info", f"{limit.pollutant}_out_mg_l", failing[0].item())


def _latest(result: LimitResult, limit: Limit, samples: _Samples, end: date) -> Finding | None:
    """The finding about the latest sample that counts, if that is recent."""
    dates, mg_l, removal_pct = samples
    if not len(dates):
        return None
    fails, is_far = ~passes(limit, mg_l, removal_pct), mg_l > _FAR * median(mg_l)
    if limit.test == "mean":
        counts = (fails & (result.status == "failed")) | ((fails | is_far) & (mg_l >= _FAR * (limit.mg_l or np.inf)))
    else:
        counts = fails | (is_far & (mg_l > (limit.mg_l or np.inf)))
    is_recent = dates[-1] - dates <= np.timedelta64(_TOLD_DAYS, "D")
    if not (counts & is_recent).any():
        return None
    counts |= fails & (dates == dates[-1])  # after a very high sample, one that is merely high is no recovery
    day = dates[counts][-1]
    worst = int(np.argmax(np.where(counts & (dates == day), mg_l, -1)))
    # At a plant that often fails, a much higher value is news, with a start of its own.
    start = _start_of_spell(counts & is_far if is_far[worst] else counts, dates)
    lately = counts & is_recent
    context = _allowance(result, limit)
    if (highest := float(mg_l[lately].max())) > _MUCH_HIGHER * mg_l[worst]:
        context.insert(0, Message("effluent_highest", {"since": dates[lately][0].item(), "mg_l": highest}))
    values: dict[str, Value] = {
        "pollutant": Message("pollutant", {"name": limit.pollutant}),
        "mg_l": float(mg_l[worst]),
        "limit": Message("limit", {"mg_l": limit.mg_l, "removal_pct": limit.removal_pct}),
        "passing_removal_pct": None if fails[worst] else float(removal_pct[worst]),
        "passed_on": None if day == dates[-1] else dates[-1].item(),
        "year": Message("sentences", {"parts": context}),
    }
    is_urgent = day == dates[-1] and (end - day.item()).days <= _URGENT_DAYS
    variable = f"{limit.pollutant}_out_mg_l"
    return Finding("effluent_over_limit", values, "error" if is_urgent else "warning", variable, start, day.item())


def _start_of_spell(counts: NDArray[np.bool_], dates: np.ndarray) -> date:
    """The first day of the last spell. One or two good samples do not end a spell."""
    rows = np.flatnonzero(counts)
    starts = rows[np.diff(rows, prepend=-np.inf) > _PASSES_TO_END]
    day: date = dates[starts[-1]].item()
    return day


def _allowance(result: LimitResult, limit: Limit) -> list[Message]:
    """How much of the year's allowance is used, and whether a sample has broken the ceiling."""
    if result.failing is None:
        used = Message("allowance_mean", {"mean_mg_l": result.mean_mg_l})
    else:
        counts = {"failing": result.failing, "samples": result.samples, "allowed": result.allowed}
        used = Message("allowance_count", counts)
    return [used, Message("allowance_ceiling", {"mg_l": limit.ceiling_mg_l})] if result.fails_by_one_sample else [used]
