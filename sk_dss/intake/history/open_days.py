"""The readings of the day on which a log breaks off, which are kept until the next delivery brings the rest.

An export of the last 24 hours, made at 06:00, never holds a whole day.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sk_dss.intake.history.blocks import Block
from sk_dss.intake.tables.cells import Floats, Numbers
from sk_dss.intake.tables.dates import DAY, Stamps
from sk_dss.intake.tables.readings import Readings

_FEWEST_READINGS = 4  # fewer in 24 hours are samples, which a later delivery may correct


def open_rows(parts: Sequence[Readings], days: np.ndarray, today: int) -> Block | None:
    """The rows of a log's last day, as a block with a reading in place of each day. ``days`` has each row's day."""
    seconds = np.concatenate([_seconds(part) for part in parts])
    rows = np.flatnonzero(days == days.max(where=days <= today, initial=-1))
    if not len(rows) or len(seconds) < _FEWEST_READINGS or any(part.starts is not None for part in parts):
        return None
    last = seconds[rows].max()
    recent = np.unique(seconds[(seconds > last - DAY) & (seconds <= last)])
    if len(recent) < _FEWEST_READINGS or (len(rows) >= len(recent) and last - recent[0] + np.diff(recent).min() >= DAY):
        return None
    headings = tuple(parts[-1].headings)
    ends = np.cumsum([len(part.stamps.times) for part in parts])
    values, offsets = np.full((len(headings), len(rows)), np.nan), np.full(len(rows), np.nan)
    for part, end in zip(parts, ends, strict=True):
        own = (rows < end) & (rows >= end - len(part.stamps.times))
        places = rows[own] - end
        for index, column in enumerate(part.columns):
            if column is not None:
                values[index, own] = column.values[places]
        if part.stamps.offsets is not None:
            offsets[own] = part.stamps.offsets[places]
    layers = {"mean": values, "seconds": seconds[rows], "offset": offsets}
    layers = {name: np.broadcast_to(layer, values.shape) for name, layer in layers.items()}
    return Block(parts[0].shape, parts[0].side, 0, headings, layers)


def continued(parts: Sequence[Readings], kept: Sequence[Block]) -> list[Readings]:
    """The tables, after the kept rows that lead up to their first."""
    first, like = min(_seconds(part).min() for part in parts), parts[0]
    identities = [heading.identity for heading in like.headings]
    for block in kept:
        if block.shape != like.shape or [heading.identity for heading in block.headings] != identities:
            continue
        seconds, offsets = block.layers["seconds"][0], block.layers["offset"][0]
        rows = (seconds < first) & (seconds > first - DAY)
        if rows.any() and np.isnan(offsets).all() == (like.stamps.offsets is None):
            times = np.round(seconds[rows] * 1e6).astype(np.int64).view("M8[us]")
            stamps = Stamps(times, None if like.stamps.offsets is None else offsets[rows])
            columns = [None if np.isnan(values).all() else Numbers(values) for values in block.layers["mean"][:, rows]]
            return [replace(like, stamps=stamps, columns=columns), *parts]
    return list(parts)


def _seconds(part: Readings) -> Floats:
    return np.asarray(part.stamps.times.astype("M8[us]", copy=False).view(np.int64) / 1e6)
