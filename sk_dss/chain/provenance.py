"""A mark of the records that a model and a plant's size were learnt from, to tell when those have been corrected."""

import base64
import zlib
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Self

import numpy as np
import pandas as pd

from sk_dss.chain.measuring import Measurements
from sk_dss.estimation.predictors import EXPECTED_EFFECT
from sk_dss.records import DAY, as_columns

# Product defaults. A few results come late, and the newest readings are often provisional. Neither is a correction.
RECENT_DAYS = 30
PROVISIONAL = 0.1
LATE_VALUES, LATE_SHARE = 3, 0.02

_LOAD = ("flow_m3", "cod_in_mg_l", "bod_in_mg_l")
_LEARNT = (*_LOAD, *EXPECTED_EFFECT)


@dataclass(frozen=True)
class LearntFrom:
    """The records of the days from ``first`` through ``last``, in a form that suits JSON.

    Of the older days, ``had`` marks for each variable those with a value, and ``checksum`` sums those values up. The
    ``recent`` values of flow, COD and BOD are kept themselves, by day. A value that was set aside stands as None.
    """

    pe_basis: str
    first: str
    last: str
    had: dict[str, str]
    checksum: int
    recent: dict[str, dict[str, float | None]]

    @classmethod
    def of(cls, measured: Measurements, delivered: pd.DataFrame, pe_basis: str, last: date) -> Self:
        """The mark of the records as they are now. ``delivered`` has the sources' days, before any was set aside."""
        is_older = measured.dates <= np.datetime64(last - timedelta(RECENT_DAYS))
        is_recent = ~is_older & (measured.dates <= np.datetime64(last))
        if len(delivered) < len(measured.dates):  # entries have added days
            delivered = delivered.reindex(measured.dates)
        had, recent, as_delivered, nothing = {}, {}, as_columns(delivered), np.full(len(measured.dates), np.nan)
        for name in _LEARNT:
            values = measured.values.get(name, nothing)
            known = ~np.isnan(values) | ~np.isnan(as_delivered.get(name, nothing))
            if (known & is_older).any():
                had[name] = known[is_older]
            if name in _LOAD:
                pairs = zip(measured.dates[known & is_recent], values[known & is_recent].tolist(), strict=True)
                recent[name] = {str(day): None if np.isnan(value) else value for day, value in pairs}
        packed = {name: base64.b64encode(np.packbits(days).tobytes()).decode() for name, days in had.items()}
        checksum = _checksum(measured, measured.dates[0], had)
        return cls(pe_basis, str(measured.dates[0]), last.isoformat(), packed, checksum, recent)

    def still_holds(self, measured: Measurements) -> bool:
        """Whether the records are as they were, but for a few late results and small changes to the newest."""
        stop = np.datetime64(self.last) - np.timedelta64(RECENT_DAYS - 1, "D")
        first = np.datetime64(self.first)
        count = max(int((stop - first) / DAY), 0)
        had = {
            name: np.unpackbits(np.frombuffer(base64.b64decode(packed), np.uint8), count=count).astype(bool)
            for name, packed in self.had.items()
        }
        if _checksum(measured, first, had) != self.checksum:
            return False
        older_rows = slice(np.searchsorted(measured.dates, stop))
        for name in measured.values.keys() & _LEARNT:
            then = np.count_nonzero(had.get(name, ()))
            now = np.count_nonzero(~np.isnan(measured.values[name][older_rows]))
            if now - then > (0 if name == "flow_m3" else max(LATE_VALUES, LATE_SHARE * then)):
                return False
        for name, by_day in self.recent.items():
            was = np.array(list(by_day.values()), float)
            values = _values(measured, name, np.array(list(by_day), "datetime64[D]"))
            if (np.isnan(values) != np.isnan(was)).any() or (np.abs(values - was) > PROVISIONAL * np.abs(was)).any():
                return False
        return True


def _values(measured: Measurements, name: str, days: np.ndarray) -> np.ndarray:
    """A variable on any days; NaN where there is none."""
    if name not in measured.values:
        return np.full(len(days), np.nan)
    rows = (days - measured.dates[0]).astype(int)
    inside = (rows >= 0) & (rows < len(measured.dates))
    return np.where(inside, measured.values[name].take(rows, mode="clip"), np.nan)


def _checksum(measured: Measurements, first: np.datetime64, had: dict[str, np.ndarray]) -> int:
    """Of the marked days from the ``first`` on, in single precision: readings summed in another order are the same."""
    checksum, skipped = 0, int((first - measured.dates[0]) / DAY)
    for name, marked in sorted(had.items()):
        values = np.full(len(marked), np.nan, "<f4")
        own = measured.values.get(name, values[:0])[max(skipped, 0) : max(skipped + len(marked), 0)]
        values[max(-skipped, 0) :][: len(own)] = own
        checksum = zlib.crc32(np.fmax(values[marked], np.float32(-1e30)).tobytes(), checksum)  # NaN's bits vary
    return checksum
