"""What has changed in a plant's records since a checkpoint, and how far back that reaches."""

import zlib
from collections.abc import Mapping
from datetime import date, timedelta
from itertools import pairwise

import numpy as np

from sk_dss import estimation
from sk_dss.chain.days import LONGEST_FILLED_GAP
from sk_dss.chain.measuring import Measurements
from sk_dss.chain.provenance import PROVISIONAL
from sk_dss.chain.results import Checkpoint
from sk_dss.records import MONTH, Bill, Revision, Suspect
from sk_dss.serial import to_json

_LATE_DAYS = 120  # for which results and bills may still come in; product default


def monthly_digests(measured: Measurements, rows: slice = slice(None)) -> dict[str, int]:
    """A checksum of each month's values, bills and suspect spells, by texts such as 2024-02."""
    table = np.column_stack([column[rows] for column in measured.values.values()])
    table[np.isnan(table)] = np.inf  # not every NaN has the same bits
    first, last = measured.dates[rows][[0, -1]].astype("datetime64[M]")
    months = np.arange(first, last + MONTH)
    bounds = pairwise([*np.searchsorted(measured.dates[rows], months).tolist(), len(table)])
    names = zlib.crc32(to_json([list(measured.values), measured.energy_meters]))
    parts = zip(months.astype(str).tolist(), bounds, strict=True)
    digests = {month: zlib.crc32(table[start:stop].tobytes(), names) for month, (start, stop) in parts}
    dated: list[Bill | Suspect] = [*measured.bills, *measured.suspects]
    for item in dated:
        month = f"{item.start:%Y-%m}"
        digests[month] = zlib.crc32(to_json(item), digests.get(month, 0))
    return digests


def is_correction(revision: Revision) -> bool:
    """Whether a source changed a value by more than a provisional reading moves."""
    return revision.new is None or abs(revision.new - revision.old) > PROVISIONAL * abs(revision.old)


def is_past_changed(digests: Mapping[str, int], previous: Checkpoint) -> bool:
    """Whether a month has changed that was too old for late results and bills."""
    newest = f"{previous.summary.last_day - timedelta(_LATE_DAYS):%Y-%m}"
    return any(digests.get(month) != digest for month, digest in previous.digests.items() if month < newest)


def first_affected(measured: Measurements, digests: Mapping[str, int], previous: Checkpoint) -> date:
    """The earliest day that the changes since the checkpoint can reach."""
    before, last_day = previous.digests, previous.summary.last_day
    changed = [month for month in {*before, *digests} if before.get(month) != digests.get(month)]
    first = min([last_day, *(date.fromisoformat(f"{month}-01") for month in changed)])
    if first >= last_day.replace(day=1) and _is_only_extended(measured, last_day, before[f"{last_day:%Y-%m}"]):
        return last_day - timedelta(LONGEST_FILLED_GAP)
    return first - timedelta(estimation.REACH_DAYS + LONGEST_FILLED_GAP)


def _is_only_extended(measured: Measurements, last_day: date, digest: int) -> bool:
    """Whether the month of ``last_day`` is as it was up to that day, and no later day bears on a sample.

    That is the usual day. It changes no earlier estimate, so it reaches back only to a gap that it closes.
    """
    start, stop = np.searchsorted(measured.dates, np.array([last_day.replace(day=1), last_day + timedelta(1)], "M8[D]"))
    if stop == start or monthly_digests(measured, slice(start, stop))[f"{last_day:%Y-%m}"] != digest:
        return False
    if np.isnan(measured.values["flow_m3"][stop - 1]):  # a sample's day may now get a filled flow
        stop = max(stop - LONGEST_FILLED_GAP, 0)
    sampled = (measured.values.get(f"{pollutant}_in_mg_l") for pollutant in estimation.POLLUTANTS)
    return all(samples is None or np.isnan(samples[stop:]).all() for samples in sampled)
