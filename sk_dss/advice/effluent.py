"""Whether a plant's effluent met its permit."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sk_dss.config.permits import Limit, Permit
from sk_dss.findings import Message, Value
from sk_dss.glossary import BELOW_LIMIT
from sk_dss.kpi import GRAMS_PER_PE, total_nitrogen
from sk_dss.metrics import Floats
from sk_dss.records import Records, column_reader

Status = Literal["met", "failed", "unknown"]

# With up to this many samples a year, 1, 2, ... 25 may fail (Directive 91/271/EEC, via Real Decreto 509/1996).
_SAMPLES = (
    7, 16, 28, 40, 53, 67, 81, 95, 110, 125, 140, 155, 171, 187, 203, 219, 235, 251, 268, 284, 300, 317, 334, 350, 365,
)  # fmt: skip
_SIZED_BY = ("bod", "cod")  # the directive's own figure is that of BOD
_ROUNDING = 1e-9  # a value exactly at its limit meets it


@dataclass(frozen=True)
class LimitResult:
    """How one limit fared. ``failing`` and ``allowed`` count samples, and are None for a yearly mean.

    It ``fails_by_one_sample`` if it kept to its count or mean, but a sample was over the ceiling. ``limit`` is
    None if the plant's size, which selects it, is not known.
    """

    pollutant: str
    status: Status
    note: Message
    samples: int = 0
    failing: int | None = None
    allowed: int | None = None
    mean_mg_l: float | None = None
    removal_pct: float | None = None
    fails_by_one_sample: bool = False
    limit: Limit | None = None

    @property
    def summary(self) -> str:
        """The ``note``, which gives the grounds of the status, in English."""
        return str(self.note)


@dataclass(frozen=True)
class Compliance:
    """A year's verdict: failed if any limit failed, else unknown if any could not be tested, else met."""

    status: Status
    note: Message
    parameters: tuple[LimitResult, ...]
    legal_pe: float | None

    @property
    def treats_too_little(self) -> bool:
        """Whether a limit failed by the count of samples or by the mean. One sample may be an accident."""
        return any(each.status == "failed" and not each.fails_by_one_sample for each in self.parameters)

    @property
    def summary(self) -> str:
        """The ``note``, which gives the grounds of the status, in English."""
        return str(self.note)


def allowed_failures(samples: int) -> int:
    """How many of a year's samples may fail under Directive 91/271/EEC; its table starts at four samples."""
    return bisect_left(_SAMPLES, samples) + 1


class SampledDays:
    """The flows and the samples of all ``days``, or of the 365 up to an ``end``. A date may repeat."""

    def __init__(self, days: pd.DataFrame, end: date | None = None) -> None:
        dates = days.index.to_numpy().astype("datetime64[D]")
        first, last = (end - timedelta(364), end) if end else (date.min, date.max)
        rows = np.flatnonzero((dates >= np.datetime64(first)) & (dates <= np.datetime64(last)))
        self.dates, self._column = dates[rows], column_reader(days, rows)
        self.discharged = _discharged_share(self.measured("flow_m3"), self.measured("flow_out_m3"))

    def measured(self, name: str) -> Floats:
        """A variable, NaN if it is not recorded. A result below its detection limit is half that limit."""
        values = self._column(name)
        return np.where(self._column(name + BELOW_LIMIT) == 1, values / 2, values)

    def concentration(self, pollutant: str, side: str) -> Floats:
        """A pollutant at the inlet or the outlet. Total nitrogen may be the sum of its parts."""
        return total_nitrogen(self.measured, side) if pollutant == "tn" else self.measured(f"{pollutant}_{side}_mg_l")


def _discharged_share(inflow: Floats, outflow: Floats) -> Floats:
    """Outflow over inflow; 1 where either is unknown."""
    share = np.divide(outflow, inflow, out=np.ones(len(inflow)), where=(inflow > 0) & (outflow > 0))
    return np.where(np.abs(share - 1) > 0.25, 1, share)  # a meter or a unit is wrong, and must not pass for removal


def each_sample(records: Records) -> pd.DataFrame:
    """The days, with a further row for each further effluent sample of a day.

    Parameters
    ----------
    records : Records
        A plant's days and samples, with concentrations in mg/L.

    Returns
    -------
    pandas.DataFrame
        The input of ``compliance``, in the same units and in order of date. A further row repeats its day's flow and
        influent.
    """
    if not records.samples:
        return records.days
    samples = pd.DataFrame(records.samples).astype({"day": records.days.index.dtype})
    samples["position"] = samples.groupby(["day", "variable"]).cumcount()
    wide = samples.pivot(index=["position", "day"], columns="variable", values="value")
    flags = [name + BELOW_LIMIT for name in wide if name + BELOW_LIMIT in records.days]
    first = records.days.copy()
    for name in wide:  # the results in ``samples`` have been halved already, where they were limits
        own = wide.loc[0, name].dropna()
        first.loc[own.index, name] = own
        first.loc[own.index, [flag for flag in flags if flag.startswith(name)]] = np.nan
    further = wide.drop(0).droplevel("position")
    shared = [name for name in first if "_out_mg_l" not in name]
    return pd.concat([first, further.join(first[shared])]).sort_index(kind="stable")


def compliance(days: pd.DataFrame, permit: Permit, end: date, pe: float | None = None) -> Compliance:
    """The permit's verdict on the measured samples of one year.

    A sample passes by its concentration, or by its removal against the same day's influent. Effluent below the
    detection limit counts as half that limit.

    The plant's size selects its limits and the number of samples that are due. By default it is the legal PE: the mean
    BOD load of the highest calendar week with a sample, over 60 g. A plant with no BOD sample is sized by its COD, over
    120 g.

    Parameters
    ----------
    days : pandas.DataFrame
        Flows in m3/d and concentrations in mg/L, by the glossary's names. There is a row for each sample, so a date may
        repeat.
    permit : Permit
        The limits to test.
    end : datetime.date
        The last of the 365 days that count.
    pe : float, optional
        The plant's size in PE, in place of the legal PE.

    Returns
    -------
    Compliance
        The verdict, the result of each limit, and the legal PE.

    References
    ----------
    Directive 91/271/EEC, via Real Decreto 509/1996, annex III.
    """
    year = SampledDays(days, end)
    inflow, discharged = year.measured("flow_m3"), year.discharged
    loads = (inflow * year.measured(f"{name}_in_mg_l") / GRAMS_PER_PE[name] for name in _SIZED_BY)
    legal_pe = next((_highest_week(year.dates, load) for load in loads if (load > 0).any()), None)
    size = pe if pe and pe > 0 else legal_pe
    due = permit.samples_at(size or 0)

    def test(limit: Limit, effluent: Floats) -> LimitResult:
        influent = year.concentration(limit.pollutant, "in")
        return _test(limit, influent / discharged, effluent, inflow * discharged, permit.min_samples, due)

    results = []
    for limit in permit.limits_at(size or 0):
        effluent = year.concentration(limit.pollutant, "out")
        result = test(limit, effluent)
        if limit.pollutant == "tn" and result.status == "unknown" and "tin_out_mg_l" in days:
            at_least = test(limit, np.where(np.isnan(effluent), year.measured("tin_out_mg_l"), effluent))
            result = _with_inorganic_nitrogen(result, at_least)
        if result.samples or not limit.optional:
            results.append(replace(result, limit=limit))
    if size is None:
        by_size = dict.fromkeys(limit.pollutant for limit in permit.limits if limit.above_pe)
        results += [LimitResult(name, "unknown", _about(name, "limit_needs_size")) for name in by_size]
    return Compliance(*_verdict(results, permit, end), tuple(results), legal_pe)


def _about(name: str, code: str, **values: Value) -> Message:
    return Message(code, {"pollutant": Message("pollutant", {"name": name}), **values})


def _highest_week(dates: np.ndarray, pe: Floats) -> float:
    """The highest mean of a calendar week's sampled days."""
    days, first_rows = np.unique(dates[pe > 0], return_index=True)
    week = np.unique((days.astype(int) + 3) // 7, return_inverse=True)[1]  # day 0 was a Thursday
    return float(np.max(np.bincount(week, pe[pe > 0][first_rows]) / np.bincount(week)))


def _with_inorganic_nitrogen(total: LimitResult, at_least: LimitResult) -> LimitResult:
    """Inorganic nitrogen is a part of the total. It can show that the total's limit is broken, but never met."""
    if at_least.status == "failed":
        return replace(at_least, note=Message("limit_by_inorganic_part", {"failure": at_least.note}))
    if at_least.samples == total.samples:
        return total
    return LimitResult("tn", "unknown", Message("limit_only_inorganic"), at_least.samples)


def _test(limit: Limit, influent: Floats, effluent: Floats, flow: Floats, min_samples: int, due: int) -> LimitResult:
    """Test one limit. ``influent`` is the incoming load per volume discharged, so that removal is of load.

    A mean can fail from ``min_samples`` on. Any limit can be met only with the samples that are ``due``.
    """
    name, sampled = limit.pollutant, ~np.isnan(effluent)
    influent, effluent, flow, count = influent[sampled], effluent[sampled], flow[sampled], int(sampled.sum())
    if not count:
        return LimitResult(limit.pollutant, "unknown", _about(name, "limit_no_samples"))
    paired = influent > 0
    weights = flow[paired] if (flow[paired] > 0).all() else np.ones(paired.sum())
    mean = float(effluent.mean())
    removal = float(100 - 100 * (effluent[paired] @ weights) / (influent[paired] @ weights)) if paired.any() else None
    tested = count if limit.mg_l else int(paired.sum())

    passed = passes(limit, effluent, 100 - 100 * effluent / np.where(paired, influent, np.nan))
    worst_failure = effluent.max(where=~passed, initial=0)
    failing = allowed = None
    terms = Message("limit", {"mg_l": limit.mg_l, "removal_pct": limit.removal_pct})
    if limit.test == "mean":
        failed = tested >= min_samples and not passes(limit, np.array(mean), np.array(removal, float))
        shown = float(np.floor(removal)) if failed and removal is not None else removal  # 89.6 % must not read as 90
        note = _about(name, "limit_mean", mean_mg_l=mean, removal_pct=shown, limit=terms)
    else:
        failing = int((~passed & (paired | bool(limit.mg_l))).sum())
        allowed = allowed_failures(tested) if limit.test == "most" else 0
        failed = failing > allowed
        note = _about(name, "limit_count", failing=failing, samples=tested, allowed=allowed, limit=terms)

    status: Status = "failed" if failed else "met"
    if not failed and limit.ceiling_mg_l and worst_failure > limit.ceiling_mg_l:
        status = "failed"
        note = _about(name, "limit_ceiling", worst_mg_l=float(worst_failure), ceiling_mg_l=limit.ceiling_mg_l)
    elif not failed and tested < due:
        status = "unknown"
        note = _about(name, "limit_few_samples", samples=tested, due=due, paired=not limit.mg_l)
    return LimitResult(name, status, note, count, failing, allowed, mean, removal, status == "failed" and not failed)


def passes(limit: Limit, mg_l: Floats, removal_pct: Floats) -> NDArray[np.bool_]:
    """Which samples meet a limit, by their concentration or by their removal."""
    return (mg_l <= (limit.mg_l or -np.inf) + _ROUNDING) | (removal_pct >= (limit.removal_pct or np.inf) - _ROUNDING)


def _verdict(results: list[LimitResult], permit: Permit, end: date) -> tuple[Status, Message]:
    about: dict[str, Value] = {"permit": permit.title, "end": end}
    if failures := [result.note for result in results if result.status == "failed"]:
        return "failed", Message("permit_failed", about | {"limits": failures})
    if not any(result.samples for result in results):
        return "unknown", Message("permit_no_samples", about)
    if untested := [result.note for result in results if result.status == "unknown"]:
        return "unknown", Message("permit_unknown", about | {"limits": untested})
    names = dict.fromkeys(result.pollutant for result in results)
    return "met", Message(
        "permit_met", about | {"pollutants": [Message("pollutant", {"name": name}) for name in names]}
    )
