"""An abrupt fall or rise in a meter that lasts to its latest reading. The method and its figures are product defaults.

The alerts wait two weeks for a small rise. This names a large change on its first morning. All values are logarithms.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from sk_dss.advice.baseline import trailing_mean
from sk_dss.metrics import Floats
from sk_dss.screening import median

Direction = Literal[-1, 1]
FALL: Direction = -1
RISE: Direction = 1

LONGEST_DAYS = 60  # after these a change is the plant's normal
_WEEKS = 8  # that set the usual level of each weekday
_FEWEST_WEEKS = 3
_PAST_DAYS = 730
_WEEK = 7
# The smallest change that is told, by the number of readings that show it. One high day is no emergency.
_SMALLEST = {FALL: {1: -np.log(0.65), 2: -np.log(0.75)}, RISE: {2: np.log(1.5), 4: np.log(1.3)}}
_TIMES_ORDINARY = 2.0
_STOPPED = 0.02  # of the median; a reading of zero is taken as this, which has a logarithm
_HOLIDAY_READINGS = 2
_MOST_OF_TWO_WEEKS = 0.6
_LONG_HELD = 0.3  # the share of its past for which a plant must have held a level, to return to it


@dataclass(frozen=True)
class AbruptChange:
    """From the row ``start`` to the row ``last``, a meter read ``level`` a day, where ``usual`` was to be expected."""

    start: int
    last: int
    level: float
    usual: float


def abrupt_change(values: Floats, flow: Floats, direction: Direction) -> AbruptChange | None:
    """The fall or the rise that a meter's latest reading is part of, if there is one.

    Each day is held against the median of its weekday in the eight weeks before the change. What a change of flow in
    the same direction explains is taken off. The rest must be large: for a fall, 35 % on one day or 25 % on several.
    It must also be twice what the plant's own past shows on one day in twenty. A return from an opposite change
    does not count.

    Parameters
    ----------
    values : numpy.ndarray
        A total for each calendar day, such as kWh, with NaN where it is missing. It needs three weeks of history.
    flow : numpy.ndarray
        The inflow of the same days, in m3.
    direction : int
        ``FALL`` or ``RISE``.

    Returns
    -------
    AbruptChange or None
        Its levels are in the unit of ``values``.
    """
    read = np.flatnonzero(~np.isnan(values))
    if len(read) <= _WEEK or not (values > 0).any():
        return None
    days = slice(max(read[-1] - _PAST_DAYS, 0), read[-1] + 1)
    floor = _STOPPED * median(values[values > 0])
    logs = np.log(np.maximum(values[days], floor))
    if not _stands_out(logs, direction):
        return None
    series = _Series(logs, np.log(np.where(flow[days] > 0, flow[days], np.nan)), direction)
    for start in series.onsets():
        if (usual := series.usual_if_changed_from(start)) is not None:
            since = values[days][start:]
            return AbruptChange(int(days.start + start), int(read[-1]), float(np.nanmean(since)), usual)
    return None


def _stands_out(logs: Floats, direction: Direction) -> bool:
    """A quick test that spares a calm plant the rest: whether the last day is far from its weekday's recent values."""
    same_weekday = logs[::-_WEEK][: _WEEKS + LONGEST_DAYS // _WEEK]
    changes = np.sort(direction * (logs[-1] - same_weekday[~np.isnan(same_weekday)]))
    behind_median = _WEEKS // 2 if len(changes) == _WEEKS + LONGEST_DAYS // _WEEK else 2  # fewer where some are missing
    return len(changes) <= _FEWEST_WEEKS or changes[-behind_median] > min(_SMALLEST[direction].values()) / 2


class _Series:
    """A meter's and the flow's logarithms, and each day's ``change`` in the ``direction`` that is looked for."""

    def __init__(self, logs: Floats, flow: Floats, direction: Direction) -> None:
        self.logs, self.flow, self.direction = logs, flow, direction
        self.usual, self.usual_flow = _usual_of_weekday(logs, direction), _usual_of_weekday(flow, direction)
        self.slope = _slope_on_flow(logs, flow)
        self.change = self._change(slice(None), slice(None))
        self.least = min(_SMALLEST[direction].values())

    def onsets(self) -> list[int]:
        """The recent rows on which a change may have begun, the earliest first."""
        rows = np.flatnonzero(~np.isnan(self.change))
        is_changed = self.change[rows] > 0.8 * self.least
        begins = is_changed & (np.diff(self.change[rows], prepend=0) > self.least / 2)
        return [row for row in rows[begins].tolist() if len(self.logs) - row <= LONGEST_DAYS]

    def usual_if_changed_from(self, start: int) -> float | None:
        """What the meter was expected to read a day from ``start`` on, if it has been far from that ever since."""
        rows = np.arange(start, len(self.logs))
        first_week = start + (rows - start) % _WEEK  # later days' usual levels would have learnt the change
        changes = self._change(rows, first_week)
        known = ~np.isnan(changes)
        if not known[-1]:
            return None
        rows, first_week, changes = rows[known], first_week[known], changes[known]
        size, at_ends = median(changes), min(changes[0], changes[-1])
        if size <= self.least or at_ends <= size / 2:
            return None
        limit = self._limit(start, len(changes))
        has_lasted = at_ends > limit / 2 and np.mean(changes > limit / 2) >= 0.8
        if size <= limit or not has_lasted or self._is_familiar(rows, size):
            return None
        return float(np.exp(self.usual[first_week]).mean())

    def _change(self, rows: slice | np.ndarray, usual_of: slice | np.ndarray) -> Floats:
        flow_change = self.direction * (self.flow[rows] - self.usual_flow[usual_of])
        change = self.direction * (self.logs[rows] - self.usual[usual_of])
        return np.asarray(change - self.slope * np.fmax(flow_change, 0))

    def _limit(self, start: int, readings: int) -> float:
        """The size that a change of so many readings must pass."""
        sizes = [size for count, size in _SMALLEST[self.direction].items() if readings >= count]
        past = self.change[:start][~np.isnan(self.change[:start])]
        return max(min(sizes, default=np.inf), _TIMES_ORDINARY * _ordinary(trailing_mean(past, min(readings, _WEEK))))

    def _is_familiar(self, rows: np.ndarray, size: float) -> bool:
        """Whether these days are like a weekend, as a holiday is, or like those before an opposite change."""
        start = rows[0]
        is_near = self.direction * (median(self.logs[rows]) - self.usual[:start]) < size / 3
        flow_differs = np.abs(self.flow[rows[-1]] - self.usual_flow[:start]) > size / 2
        if len(rows) <= _HOLIDAY_READINGS and (is_near & ~flow_differs)[-_WEEK:].any():
            return True
        left_it = is_near & (self.change[:start] < -size / 2)
        has_left = trailing_mean(left_it.astype(float), 2 * _WEEK).max(initial=0) > _MOST_OF_TWO_WEEKS
        return bool(has_left and is_near.mean() > _LONG_HELD)


def _ordinary(changes: Floats) -> float:
    """The change that one day in twenty passes. One in five bounds it, so that an outage cannot hide the next."""
    one_in_five, one_in_twenty = np.quantile(changes, [0.8, 0.95]) if len(changes) else (0, 0)
    return float(min(one_in_twenty, 3 * one_in_five))


def _usual_of_weekday(logs: Floats, direction: Direction) -> Floats:
    """For each day, the median of the same weekday in the weeks before.

    A weekday that is seldom read takes the level of the one that lies furthest in the ``direction``.
    """
    padded, rows = np.concatenate([np.full(_WEEKS * _WEEK, np.nan), logs]), np.arange(len(logs))
    weeks = np.array([padded[start : start + len(logs)] for start in range(0, _WEEKS * _WEEK, _WEEK)])
    earlier, count = np.sort(weeks.T), np.count_nonzero(~np.isnan(weeks), axis=0)  # NaN comes last
    middle = (earlier[rows, (count - 1) // 2] + earlier[rows, count // 2]) / 2
    usual = np.where(count >= _FEWEST_WEEKS, middle, np.nan)
    unknown = np.flatnonzero(np.isnan(usual))
    last_week = usual[np.maximum(unknown - np.arange(_WEEK)[:, None], 0)]
    usual[unknown] = direction * np.fmax.reduce(direction * last_week)
    return usual


def _slope_on_flow(logs: Floats, flow: Floats) -> float:
    """How far the meter follows the flow, from 0 to 1, by their changes over three days."""
    of_meter, of_flow = logs[3:] - logs[:-3], flow[3:] - flow[:-3]
    both = ~np.isnan(of_meter + of_flow)
    return float(np.clip(of_meter[both] @ of_flow[both] / (of_flow[both] @ of_flow[both] + 1e-9), 0, 1))
