"""Readings at any interval as days."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sk_dss.config.sources import ReadingOptions
from sk_dss.findings import DataError
from sk_dss.intake.history.blocks import SAMPLE_LAYERS, Block
from sk_dss.intake.history.clock import Clock, as_date, on_plant_days
from sk_dss.intake.history.open_days import open_rows
from sk_dss.intake.history.within_day import Days, summaries
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.cells import Floats, Mask
from sk_dss.intake.tables.dates import Stamps
from sk_dss.intake.tables.headers import meaning
from sk_dss.intake.tables.headings import HOLDS_DATES, HOLDS_TEXT, Heading
from sk_dss.intake.tables.readings import Readings
from sk_dss.screening import median

LOG_ROWS_A_DAY = 2
"""A log has more rows than so many for each day that it spans."""

_STRAY_ROWS = 3
_JITTER_S = 30
_LATE_S = 3 * 3600  # before midnight


@dataclass(frozen=True)
class Delivered:
    """Tables with the same columns, as a ``block`` of the days that have ended.

    ``whole_days`` marks those of its days that lie wholly within one of the tables, with or without a row. ``pending``
    is the first later day that has a row, and ``future`` has the days after today that already have a value.
    ``open_rows`` are the readings of a log's last day, if it breaks off within that. ``clock`` has each row's time.
    """

    block: Block
    whole_days: Mask
    pending: int | None
    future: Days
    open_rows: Block | None
    clock: Clock


@dataclass(frozen=True)
class _Timeline:
    """The rows that are used, in order of time, for ``count`` days from the day with the number ``first``.

    ``rows`` picks them from the joined tables. ``days`` counts from ``first``, and may reach one day further: the
    morning after closes a counter's last day. ``midnights`` is None if no day has more than one row. ``late`` marks
    the rows that were written as their day ended.
    """

    first: int
    count: int
    rows: slice | NDArray[np.intp]
    seconds: Floats
    days: Days
    midnights: Floats | None
    stamps_end: bool
    late: Mask


def to_days(parts: Sequence[Readings], source: ReadingOptions, timezone: str, today: int) -> Delivered:
    """The days before ``today`` in tables with the same columns."""
    stamps = _joined_stamps([part.stamps for part in parts])
    stamps_end = source.stamp == "end" or stamps.close
    clock = on_plant_days(stamps, source.timezone, timezone, stamps_end)
    timeline = _timeline(_without_jitter(clock), stamps.close, today, stamps_end)
    limits.check_days(timeline.count, len(parts[-1].headings))
    tables = np.repeat(np.arange(len(parts)), [len(part.stamps.times) for part in parts])
    starts = _period_starts(parts, timeline)
    headings = tuple(map(worst_heading, zip(*(part.headings for part in parts), strict=True)))
    layers = {"mean": np.full((len(headings), timeline.count + 1), np.nan)}
    ahead, future = np.flatnonzero(clock.days > today), np.empty(0, np.int64)
    for index, heading in enumerate(headings):
        if all(part.columns[index] is None for part in parts):
            continue
        values, below = joined_column(parts, index)
        if len(ahead):
            future = np.union1d(future, clock.days[ahead][~np.isnan(values[ahead])])
        keeps_samples = _may_be_effluent(heading, parts[0].side)
        for name, layer in _column_layers(timeline, values, below, starts, tables, keeps_samples).items():
            if np.isnan(layer).all():
                continue
            if name not in layers:
                layers[name] = np.full_like(layers["mean"], np.nan)
            layers[name][index] = layer
    layers = {name: layer[:, : timeline.count] for name, layer in layers.items()}

    whole_days = np.zeros(timeline.count, bool)
    for own in np.split(clock.days - timeline.first, np.flatnonzero(np.diff(tables)) + 1):
        _mark_whole_days(whole_days, own)
    unfinished = clock.days[clock.days >= today]
    block = Block(parts[0].shape, parts[0].side, timeline.first, headings, layers)
    return Delivered(
        block,
        whole_days,
        int(unfinished.min()) if len(unfinished) else None,
        future,
        open_rows(parts, clock.days, today),
        clock,
    )


def is_in_order(clock: Clock) -> bool:
    """Whether each row is so much later than the one before that it cannot be a copy of it."""
    return bool((np.diff(clock.seconds) > _JITTER_S).all())


def _without_jitter(clock: Clock) -> Clock:
    """The clock with one time for rows that a regular log has twice, a few seconds apart, from two exports."""
    if len(clock.seconds) < 8 or np.diff(clock.seconds).min() > _JITTER_S:
        return clock
    seconds = np.sort(clock.seconds)
    gaps = np.diff(seconds)
    if not ((gaps > 0) & (gaps <= _JITTER_S)).any():
        return clock
    usual = np.quantile(gaps[gaps > 0], 0.75)
    is_near = gaps <= min(usual / 10, _JITTER_S)
    if not (is_near & (gaps > 0)).any() or np.mean(np.abs(gaps[~is_near] - usual) <= usual / 8) < 0.8:
        return clock
    order = np.argsort(clock.seconds, kind="stable")
    # Each takes the time of the last in its group, so that 23:59:59 goes with 00:00:01.
    lasts = np.flatnonzero(np.append(~is_near, True))
    same = np.empty_like(order)
    same[order] = order[lasts[np.searchsorted(lasts, np.arange(len(order)))]]
    return replace(clock, seconds=clock.seconds[same], days=clock.days[same])


def _timeline(clock: Clock, close: bool, today: int, stamps_end: bool) -> _Timeline:
    first = int(min(clock.days.min(), today))
    count = int(clock.days.max(where=clock.days < today, initial=first - 1)) - first + 1
    if count > limits.YEARS * 366:
        raise DataError(
            f"runs from {as_date(first)} to {as_date(first + count - 1)}, and the limit is {limits.YEARS} years"
        )
    rows: slice | NDArray[np.intp] = slice(None)
    if not (np.diff(clock.seconds) > 0).all() or clock.days.max() >= today:
        rows = np.argsort(clock.seconds, kind="stable")
        rows = rows[clock.days[rows] <= first + count]
    days = clock.days[rows] - first
    midnights = None if (np.diff(days) > 0).all() else clock.midnights(first, count + 1)
    late = np.zeros(0, bool)
    if len(days) <= LOG_ROWS_A_DAY * (count + 1):
        late = (clock.midnights(first, count + 1)[days + 1] - clock.seconds[rows] <= _LATE_S) | close
    return _Timeline(first, count, rows, clock.seconds[rows], days, midnights, stamps_end, late)


def _period_starts(parts: Sequence[Readings], timeline: _Timeline) -> Floats | None:
    """For each row of the timeline, the number of its period's first day; None unless every table has periods."""
    starts = [part.starts for part in parts if part.starts is not None]
    if len(starts) < len(parts):
        return None
    days = np.concatenate(starts).astype("M8[D]")[timeline.rows]
    return np.where(np.isnat(days), np.nan, days.view(np.int64))


def _column_layers(
    timeline: _Timeline, values: Floats, below: Mask | None, starts: Floats | None, tables: Days, keeps_samples: bool
) -> dict[str, Floats]:
    """The layers of ``Block`` for one column. ``tables`` says from which table each of its ``values`` comes."""
    seconds, days, count = timeline.seconds, timeline.days, timeline.count + 1
    values = values[timeline.rows]
    below = None if below is None else below[timeline.rows]
    known = np.flatnonzero(~np.isnan(values))
    layers: dict[str, Floats] = {}
    if timeline.midnights is None or not len(known):
        layers["mean"] = np.full(count, np.nan)
        layers["mean"][days[known]] = values[known]
    else:
        if keeps_samples:
            results = values if below is None else np.where(below, values / 2, values)
            layers |= _samples(days[known], seconds[known], tables[timeline.rows][known], results[known], count)
        known, layers["conflict"] = _last_of_each(known, seconds, values, days, count)
        layers |= summaries(seconds[known], days[known], values[known], timeline.midnights, timeline.stamps_end)
    if below is not None:
        layers["below"] = _by_day(days[known], np.where(below[known], 1.0, np.nan), count)
    if timeline.late.any():
        layers["late"] = _by_day(days[known], np.where(timeline.late[known], 1.0, np.nan), count)
    if starts is not None:
        layers["start"] = _by_day(days[known], starts[known], count)
    return layers


def worst_heading(headings: Sequence[Heading]) -> Heading:
    """A column's heading, with the problem and the remark of the table in which it was read worst."""
    return max(headings, key=_trouble)


def _trouble(heading: Heading) -> tuple[Any, ...]:
    """Orders headings by how grave their problem is, and then by the number of their cells that were not read."""
    gravity = {None: 0, HOLDS_TEXT: 1, HOLDS_DATES: 2}.get(heading.problem, 3)
    unread = heading.remark.values if heading.remark else {}
    return gravity, unread.get("rows", 0), unread.get("examples", [])


def _mark_whole_days(whole_days: Mask, days: Days) -> None:
    """Mark a table's span. A row whose date was mistyped must not stretch that over days which the table never had."""
    distinct = np.unique(days)
    margin = int(len(days) > 1.5 * len(distinct))  # a log's first and last day may be parts
    gaps = np.diff(distinct)
    parted = gaps > 366
    if len(gaps):
        near_end = np.minimum(np.arange(len(gaps)), np.arange(len(gaps))[::-1]) < _STRAY_ROWS
        parted |= near_end & (gaps > 5 * median(gaps.astype(float)))
    for stretch in np.split(distinct, np.flatnonzero(parted) + 1):
        whole_days[stretch[0] + margin : stretch[-1] + 1 - margin] = True


def _may_be_effluent(heading: Heading, side: str) -> bool:
    found = meaning(heading.header, side)
    return found is None or found.variable.endswith("_out_mg_l")


def _samples(days: Days, seconds: Floats, tables: Days, values: Floats, count: int) -> dict[str, Floats]:
    """The layers with each result of the days that have a few. More are an analyser's, and count as their mean.

    Rows of one table are samples of their own, even at one time. A later table's rows correct those of an earlier one.
    """
    few = np.isin(np.bincount(days)[days], range(2, 4 * len(SAMPLE_LAYERS)))
    if not few.any():
        return {}
    rows = pd.DataFrame({"day": days, "time": seconds, "table": tables, "value": values})[few]
    rows = rows[rows["table"] == rows.groupby("time")["table"].transform("max")].drop_duplicates(["time", "value"])
    rows = rows[rows.groupby("day")["value"].transform("size").between(2, len(SAMPLE_LAYERS))]
    return {
        SAMPLE_LAYERS[position]: _by_day(own["day"].to_numpy(), own["value"].to_numpy(), count)
        for position, own in rows.groupby(rows.groupby("day").cumcount())
    }


def _joined_stamps(parts: Sequence[Stamps]) -> Stamps:
    if len(parts) == 1:
        return parts[0]
    offsets = [part.offsets for part in parts if part.offsets is not None]
    if 0 < len(offsets) < len(parts):
        raise DataError("some of its files state their times' offset from UTC and others do not; make them two sources")
    times = np.concatenate([part.times for part in parts])
    return Stamps(times, np.concatenate(offsets) if offsets else None, close=any(part.close for part in parts))


def joined_column(parts: Sequence[Readings], index: int) -> tuple[Floats, Mask | None]:
    """A column's values in all the tables, and which of them are limits if any is."""
    columns = [(part.columns[index], len(part.stamps.times)) for part in parts]
    values = [np.full(count, np.nan) if column is None else column.values for column, count in columns]
    below = [
        np.zeros(count, bool) if column is None or column.below is None else column.below for column, count in columns
    ]
    flags = np.concatenate(below)
    return values[0] if len(parts) == 1 else np.concatenate(values), flags if flags.any() else None


def _by_day(days: Days, values: Floats, count: int) -> Floats:
    """Each day's last value."""
    last = np.diff(days, append=-1) != 0
    result = np.full(count, np.nan)
    result[days[last]] = values[last]
    return result


def _last_of_each(
    rows: NDArray[np.intp], seconds: Floats, values: Floats, days: Days, count: int
) -> tuple[NDArray[np.intp], Floats]:
    """The last row for each time, since a correction comes after its mistake, and by day a value that it overruled."""
    repeated = np.flatnonzero(np.diff(seconds[rows]) == 0)
    overruled = rows[repeated[values[rows[repeated]] != values[rows[repeated + 1]]]]
    return np.delete(rows, repeated), _by_day(days[overruled], values[overruled], count)
