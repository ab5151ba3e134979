"""Putting times on the plant's own days, which have 23, 24 or 25 hours."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import SupportsInt

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sk_dss.intake.tables.cells import Floats
from sk_dss.intake.tables.dates import DAY, Stamps

_EPOCH = date(1970, 1, 1)
_DAY_US = DAY * 10**6


@dataclass(frozen=True)
class Clock:
    """For each row, seconds on a clock that never changes and the number of its day.

    Days begin at midnight in ``zone``; without one, they are as written and have 24 hours.
    """

    seconds: Floats
    days: NDArray[np.int64]
    zone: str | None = None

    @property
    def has_times(self) -> bool:
        """Whether the rows have times of day, and not bare dates."""
        return self.zone is not None or bool((self.seconds % DAY).any())

    def midnights(self, first: int, count: int) -> Floats:
        """When each of ``count`` days begins, and when the last ends."""
        days = np.arange(first, first + count + 1)
        if self.zone is None:
            return (days * DAY).astype(float)
        local = pd.DatetimeIndex(days.astype("M8[D]").astype("M8[s]"))
        instants = local.tz_localize(self.zone, ambiguous=np.ones(len(days), bool), nonexistent="shift_forward")
        return _microseconds(instants.tz_convert(None)) / 1e6


def day_number(day: date) -> int:
    """Days since 1970."""
    return (day - _EPOCH).days


def as_date(number: SupportsInt) -> date:
    """The day so many days after 1970 began."""
    return _EPOCH + timedelta(int(number))


def on_plant_days(stamps: Stamps, logger_zone: str | None, plant_zone: str, ends: bool) -> Clock:
    """The plant's days for times on the logger's clock. With ``ends``, midnight belongs to the day that it closes.

    Bare dates stay as they are, unless they were written with 24:00. So do the times of a logger that evidently
    ignores daylight saving.
    """
    written = stamps.times.astype("M8[us]", copy=False).view(np.int64)
    if not (written % _DAY_US).any():
        return Clock(written / 1e6, (written - stamps.close) // _DAY_US)
    instants: NDArray[np.int64] | None
    if stamps.offsets is not None:
        instants = written - (np.nan_to_num(stamps.offsets) * 1e6).astype(np.int64)
    elif (instants := _instants(written, logger_zone or plant_zone, declared=logger_zone is not None)) is None:
        return Clock(written / 1e6, (written - ends) // _DAY_US)
    local = pd.DatetimeIndex((instants - ends).view("M8[us]"), tz="UTC").tz_convert(plant_zone).tz_localize(None)
    return Clock(instants / 1e6, _microseconds(local) // _DAY_US, plant_zone)


def _instants(written: NDArray[np.int64], zone: str, declared: bool) -> NDArray[np.int64] | None:
    """Microseconds in UTC. Of the hour that comes twice, the earlier row is in summer time."""
    times = pd.DatetimeIndex(written.view("M8[us]"))
    odd = np.flatnonzero(times.tz_localize(zone, ambiguous="NaT", nonexistent="NaT").isna())
    repeats = times[odd].duplicated("first" if written[0] <= written[-1] else "last")
    if len(odd) and not repeats.any() and not declared:
        return None
    summer = np.ones(len(times), bool)
    summer[odd] = ~repeats
    return _microseconds(times.tz_localize(zone, ambiguous=summer, nonexistent=timedelta(hours=1)).tz_convert(None))


def _microseconds(times: pd.DatetimeIndex) -> NDArray[np.int64]:
    """Times that have no zone, as microseconds since 1970."""
    return np.asarray(times.to_numpy("M8[us]").view(np.int64))
