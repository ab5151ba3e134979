"""Readings at any interval as days, summed up in every way that a mapping might ask for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sk_dss.config.sources import ReadingOptions
from sk_dss.findings import DataError
from sk_dss.intake.history.blocks import SAMPLE_LAYERS, Block
from sk_dss.intake.tables import counters, limits
from sk_dss.intake.tables.cells import Floats, Mask
from sk_dss.intake.tables.clock import as_date, place
from sk_dss.intake.tables.dates import DAY, Stamps
from sk_dss.intake.tables.headers import meaning
from sk_dss.intake.tables.readings import Heading, Readings

LEAST_COVERAGE = 0.8
"""A day's total needs readings for this share of the day; it is then scaled up to the whole."""

_DAILY_S = 20 * 3600
_HOLD_S = 3600
_STRAY_ROWS = 3

Days = NDArray[np.int64]


@dataclass(frozen=True)
class Delivered:
    """Tables with the same columns, as a ``block`` of the days that have ended.

    ``whole_days`` marks those of its days that lie wholly within one of the tables, with or without a row. ``pending``
    is the first later day that has a row, and ``future`` has the days after today that already have a value.
    """

    block: Block
    whole_days: Mask
    pending: int | None
    future: Days


def to_days(parts: Sequence[Readings], source: ReadingOptions, timezone: str, today: int) -> Delivered:
    """The days before ``today`` in tables with the same columns."""
    stamps = _joined_stamps([part.stamps for part in parts])
    clock = place(stamps, source.timezone, timezone, source.stamp == "end")
    later = clock.days[clock.days >= today]
    pending = int(later.min()) if len(later) else None
    first = int(min(clock.days.min(), today))
    count = int(clock.days.max(where=clock.days < today, initial=first - 1)) - first + 1
    if count > limits.YEARS * 366:
        raise DataError(
            f"runs from {as_date(first)} to {as_date(first + count - 1)}, and the limit is {limits.YEARS} years"
        )

    in_order = (np.diff(clock.seconds) > 0).all() and pending is None
    rows: slice | NDArray[np.intp] = slice(None)
    if not in_order:
        rows = np.argsort(clock.seconds, kind="stable")
        rows = rows[clock.days[rows] <= first + count]  # the morning after closes a counter's last day
    seconds, days = clock.seconds[rows], clock.days[rows] - first
    one_a_day = (np.diff(days) > 0).all()
    midnights = np.empty(0) if one_a_day else clock.midnights(first, count + 1)
    starts = None
    if all(part.starts is not None for part in parts):
        begun = np.concatenate([part.starts for part in parts]).astype("M8[D]")[rows]
        starts = np.where(np.isnat(begun), np.nan, begun.view(np.int64))

    tables = np.repeat(np.arange(len(parts)), [len(part.stamps.times) for part in parts])
    headings = list(parts[-1].headings)
    layers = {"mean": np.full((len(headings), count + 1), np.nan)}
    ahead, future = np.flatnonzero(clock.days > today), np.empty(0, np.int64)
    for index in range(len(headings)):
        troubled = max((part.headings[index] for part in parts), key=lambda each: (len(each.problem), each.remark))
        headings[index] = replace(headings[index], problem=troubled.problem, remark=troubled.remark)
        if all(part.columns[index] is None for part in parts):
            continue
        values, below = _joined_column(parts, index)
        if len(ahead):
            future = np.union1d(future, clock.days[ahead][~np.isnan(values[ahead])])
        values = values[rows]
        known = np.flatnonzero(~np.isnan(values))
        found: dict[str, Floats] = {}
        if not one_a_day and len(known):
            if _may_be_effluent(headings[index], parts[0].side):
                results = values if below is None else np.where(below[rows], values / 2, values)
                found |= _samples(days[known], seconds[known], tables[rows][known], results[known], count + 1)
            known, found["conflict"] = _last_of_each(known, seconds, values, days, count + 1)
            found |= _summaries(seconds[known], days[known], values[known], midnights, source.stamp == "end")
        else:
            layers["mean"][index, days[known]] = values[known]
        if below is not None:
            found["below"] = _by_day(days[known], np.where(below[rows][known], 1.0, np.nan), count + 1)
        if starts is not None:
            found["start"] = _by_day(days[known], starts[known], count + 1)
        for name, layer in found.items():
            if not np.isnan(layer).all():
                layers.setdefault(name, np.full_like(layers["mean"], np.nan))[index] = layer
    layers = {name: layer[:, :count] for name, layer in layers.items()}
    whole_days = np.zeros(count, bool)
    for own in np.split(clock.days - first, np.flatnonzero(np.diff(tables)) + 1):
        _mark_whole_days(whole_days, own)
    block = Block(parts[0].shape, parts[0].side, first, tuple(headings), layers)
    return Delivered(block, whole_days, pending, future)


def _mark_whole_days(whole_days: Mask, days: Days) -> None:
    """Mark a table's span. A row whose date was mistyped must not stretch that over days which the table never had."""
    distinct = np.unique(days)
    margin = int(len(days) > 1.5 * len(distinct))  # a log's first and last day may be parts
    gaps = np.diff(distinct)
    parted = gaps > 366
    if len(gaps):
        near_end = np.minimum(np.arange(len(gaps)), np.arange(len(gaps))[::-1]) < _STRAY_ROWS
        parted |= near_end & (gaps > 5 * np.median(gaps))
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
    return Stamps(np.concatenate([part.times for part in parts]), np.concatenate(offsets) if offsets else None)


def _joined_column(parts: Sequence[Readings], index: int) -> tuple[Floats, Mask | None]:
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


def _summaries(seconds: Floats, days: Days, values: Floats, midnights: Floats, ends: bool) -> dict[str, Floats]:
    """The layers of ``Block`` for one column's readings, which are in order of time."""
    length = np.diff(midnights)

    def total(weights: Floats | Mask | None = None, of: Days = days) -> Floats:
        return np.bincount(of, weights, len(length)).astype(float)

    def ratio(above: Floats, below: Floats) -> Floats:
        return above / np.where(below > 0, below, np.nan)

    def whole_day(amount: Floats, logged: Floats) -> Floats:
        return np.where(logged >= LEAST_COVERAGE * length, amount * np.maximum(ratio(length, logged), 1), np.nan)

    number = total()
    if number.max() == 1:
        return {"mean": ratio(total(values), number)}
    between = np.diff(seconds)
    usual = _usual_interval(between)
    # A reading stands for the time to the next one, or from the last one if stamps end their intervals.
    edge = (0, usual[0]) if ends else (len(between), usual[-1])
    gap, step = np.insert(between, *edge), np.insert(usual, *edge)
    sub_daily = total(step < _DAILY_S) > 0
    held = np.where(gap <= np.maximum(1.5 * step, _HOLD_S), gap, step)
    mean = np.where(number > 3, ratio(total(values * held), total(held)), ratio(total(values), number))
    covered = np.minimum(total(held) / length, 1)
    layers = {
        "covered": covered,
        "integral": mean * length / DAY,
        "total": whole_day(total(values), total(np.where(gap <= 1.5 * step, gap, step))),
    }
    if counters.mostly_rises(values):
        keep = counters.sound(values)
        added, taken, on = counters.increases(values[keep]), np.diff(seconds[keep]), days[keep]
        good = ~np.isnan(added) & ((taken <= 1.5 * step[keep][1:]) | (on[1:] == on[:-1]))
        on = (on[1:] if ends else on[:-1])[good]
        layers["rise"] = whole_day(total(added[good], on), total(taken[good], on))
        layers["rising"] = ratio(total(np.diff(values) > 0, days[1:]), number)
    if seconds[-1] + step[-1] * (0.5 if ends else 1.5) <= midnights[days[-1] + 1]:
        # The record stops before this day does, so the rest is still to come and is not made up for.
        covered[days[-1]] = min(covered[days[-1]], LEAST_COVERAGE / 2)
        if "rise" in layers:
            layers["rise"][days[-1]] = np.nan
    return {"mean": mean} | {name: np.where(sub_daily, layer, np.nan) for name, layer in layers.items()}


def _usual_interval(between: Floats) -> Floats:
    """The logger's interval around each reading; it may change in the course of a record."""
    if between.min() == between.max():
        return between
    from scipy.ndimage import median_filter

    return np.asarray(median_filter(between, size=min(25, len(between) // 2 * 2 - 1), mode="mirror"))
