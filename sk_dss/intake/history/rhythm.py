"""What all the rows of a series decide about how each of them counts towards its day.

A log's last days can be summed up without the earlier ones only as long as all of this stays the same.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sk_dss.intake.history import counters
from sk_dss.intake.history.daily import LOG_ROWS_A_DAY, Delivered, is_in_order, joined_column
from sk_dss.intake.history.within_day import USUAL_OF, Days
from sk_dss.intake.tables.cells import Floats
from sk_dss.intake.tables.readings import Readings

MARGIN_DAYS = 3
"""So many days before a day, and so many from it on, must hold all the readings that can bear on both sides."""
_REACH = USUAL_OF // 2 + 2  # the readings to each side of one that can change the time for which it stands


@dataclass(frozen=True)
class Pace:
    """How a column is read: ``daily`` at most, or else as a log, which is ``varying``, a ``counter`` or has ``ended``.

    ``tally`` is that of ``counters.tally``, for a varying log's readings before the day ``Rhythm.cut``.
    """

    kind: Literal["daily", "varying", "counter", "ended"]
    tally: float = 0.0


@dataclass(frozen=True)
class Rhythm:
    """The rhythm of a series, whose days before ``cut`` no later row can change.

    Its times are on the clock of ``zone``, which is UTC for a logger that ignores daylight saving, and None for bare
    dates. The ``last`` is in seconds. If a day may have several rows, there are surely enough for a log before the day
    ``log_until``, even if no more come.
    """

    zone: str | None
    has_offsets: bool
    close: bool
    log_until: int | None
    paces: Sequence[Pace]
    cut: int
    last: float
    last_day: int


def rhythm_of(
    parts: Sequence[Readings], table: Delivered, cut: int, today: int, before: Rhythm | None
) -> Rhythm | None:
    """The rhythm of the series that gave ``table``; None if it has none, is out of order, or has values after today.

    With the rhythm that it had ``before``, the ``parts`` are only its last rows, and they must keep to that rhythm.
    """
    clock, close = table.clock, any(part.stamps.close for part in parts)
    if not is_in_order(clock) or table.future.size or any(part.starts is not None for part in parts):
        return None
    zone, has_offsets = clock.zone or ("UTC" if clock.has_times else None), parts[0].stamps.offsets is not None
    log_until, paces = None, []
    if (clock.days[1:] == clock.days[:-1]).any():
        used = np.count_nonzero(clock.days <= table.block.end)
        log_until = table.block.first + int(used) // LOG_ROWS_A_DAY - 1
        for index in range(len(table.block.headings)):
            values = joined_column(parts, index)[0][:used]
            known = ~np.isnan(values)
            pace = _pace(clock.days[:used][known], values[known], cut, today, before, index)
            if pace is None:
                return None
            paces.append(pace)
    if before:
        if (before.zone, before.has_offsets, before.close) != (zone, has_offsets, close):
            return None
        if [each.kind for each in before.paces] != [each.kind for each in paces]:
            return None
        if before.log_until and log_until and min(before.log_until, log_until) <= today:
            return None
        log_until = before.log_until
    return Rhythm(zone, has_offsets, close, log_until, paces, cut, float(clock.seconds[-1]), int(clock.days[-1]))


def _pace(days: Days, values: Floats, cut: int, today: int, before: Rhythm | None, index: int) -> Pace | None:
    """The pace of a column with these readings; None if its earlier days could still change."""
    former, since = (before.paces[index], before.cut) if before and before.paces else (None, -np.inf)
    if former and former.kind == "ended":
        return None if (days >= since - MARGIN_DAYS).any() else former
    if (days[1:] > days[:-1]).all():
        return Pace("daily")
    if days[-1] < cut - MARGIN_DAYS:
        return Pace("ended")
    margin, at_cut, beyond = np.searchsorted(days, [cut - MARGIN_DAYS, cut, min(cut + MARGIN_DAYS, today)])
    if min(at_cut - margin, beyond - at_cut) < _REACH:
        return None
    if (former is None or former.kind == "counter") and counters.is_steady(values):
        return Pace("counter")
    start = max(int(np.searchsorted(days, since)) - 1, 0)
    tally = (former.tally if former else 0) + counters.tally(values[start:at_cut])
    return None if tally + counters.tally(values[at_cut - 1 :]) >= -counters.FREE_FALLS else Pace("varying", tally)
