"""Where the next run can start to read a source, if by then only its end has changed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sk_dss import __version__
from sk_dss.intake.history.consistency import MONTH_DAYS
from sk_dss.intake.history.daily import Delivered
from sk_dss.intake.history.rhythm import MARGIN_DAYS, rhythm_of
from sk_dss.intake.history.source_history import Bookmark
from sk_dss.intake.sources.content import Parts, digest, names_digest
from sk_dss.intake.tables.appended import RowFormat
from sk_dss.intake.tables.date_order import Times
from sk_dss.intake.tables.readings import Readings
from sk_dss.serial import to_json

LINE_ENDS = (b"\n", b"\r")


@dataclass(frozen=True)
class Parsed:
    """The readings in each of a delivery's ``files``, or in each of its last ones.

    If there is only one file, and its last rows can be read alone, ``written`` says how. ``marks`` are the decimal
    marks that the files prove.
    """

    files: Sequence[Sequence[Readings]]
    written: RowFormat | None = None
    marks: frozenset[str] = frozenset()

    def series(self) -> list[list[Readings]]:
        """The readings that continue one another, with the series that came last at the end."""
        alike: dict[object, list[Readings]] = {}
        for part in (part for file in self.files for part in file):
            key = part.shape, *(heading.identity for heading in part.headings)
            alike[key] = [*alike.pop(key, []), part]
        return list(alike.values())


def bookmark_after(
    parts: Parts, parsed: Parsed, tables: Sequence[Delivered], today: int, before: Bookmark | None = None
) -> Bookmark | None:
    """The bookmark for a delivery that was ``parsed`` into ``tables``, one for each series; None if it can have none.

    If it was read only from the bookmark ``before``, None also says that this may not be what the whole would give.
    """
    newest = parts[-1][1]
    if not isinstance(newest, bytes) or not parsed.files[-1]:
        return None
    if not parsed.written and (len(parts) == 1 or not _have_one_habit(parsed)):
        return None
    # Of one file, only the last day can still grow. In the newest of several, any day can change.
    days = [_written_days(part) for part in parsed.files[-1]]
    open_day = int(max(map(np.max, days)) if parsed.written else min(map(np.min, days)))
    former = before.rhythms if before else {}
    has_times = any(table.clock.has_times for table in tables) or any(each.zone for each in former.values())
    cut = min(open_day, today) - MARGIN_DAYS * has_times
    if before and cut < before.cut:
        return None
    rhythms = dict(former)
    for series, table in zip(parsed.series(), tables, strict=True):
        if (rhythm := rhythm_of(series, table, cut, today, former.get(series[0].name))) is None:
            return None
        rhythms[series[0].name] = rhythm
    since = cut - (MARGIN_DAYS + 1) * has_times  # with a day more, as a row's day may not be the one that is written
    if parsed.written:
        start, times = _row_to_start_at(newest, parsed.files[0], since)
    else:
        start, times = _file_to_start_at(parts, parsed, since)
    return Bookmark(
        version=__version__,
        names=names_digest(parts),
        files=len(parts),
        size=len(newest),
        start=start,
        times=times_digest(times),
        cut=cut,
        rhythms=rhythms,
        written=parsed.written,
        last_file="" if parsed.written else digest(newest),
        last_headings="" if parsed.written else headings_digest(parsed.files[-1]),
    )


def headings_digest(readings: Sequence[Readings]) -> str:
    """A short text that changes with a file's columns, and with the problems that they have."""
    return digest(to_json([part.headings for part in readings]))


def times_digest(times: Sequence[Times]) -> str:
    """A short text that changes with any of these times, but not with their order."""
    return digest(np.sort(np.concatenate(times).astype("M8[us]")).tobytes())


def _have_one_habit(parsed: Parsed) -> bool:
    """Whether the files have one decimal mark and one order of dates, and none that proves no order spans a month."""
    orders = {part.stamps.order for file in parsed.files for part in file} - {None}
    by_habit = ([_written_days(part) for part in file if part.stamps.rival is not None] for file in parsed.files)
    are_short = all(np.ptp(np.concatenate(days)) < MONTH_DAYS for days in by_habit if days)
    return len(parsed.marks) <= 1 and len(orders) <= 1 and are_short


def _written_days(part: Readings) -> np.ndarray:
    return part.stamps.times.astype("M8[D]").view(np.int64)


def _file_to_start_at(parts: Parts, parsed: Parsed, since: int) -> tuple[int, list[Times]]:
    """The place of the first file that reaches to the day ``since``, and the times from there on."""
    reaches = [any(_written_days(part).max() >= since for part in file) for file in parsed.files]
    files = parsed.files[reaches.index(True) :]
    return len(parts) - len(files), [part.stamps.times for file in files for part in file]


def _row_to_start_at(content: bytes, file: Sequence[Readings], since: int) -> tuple[int, list[Times]]:
    """The byte that begins the first row of the day ``since`` or a later one, and the times from there on."""
    first = min(each for part in file for each in part.rows()[_written_days(part) >= since][:1])
    times = [part.stamps.times[part.rows() >= first] for part in file]
    start, line_end = len(content), b"\n" if b"\n" in content else b"\r"
    for _ in range(sum(map(len, times))):
        while content.endswith(LINE_ENDS, 0, start):
            start -= 1
        start = content.rfind(line_end, 0, start) + 1
    return start, times
