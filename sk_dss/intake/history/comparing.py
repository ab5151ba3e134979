"""Whether two tables of the same days tell of the same plant. All figures here are product defaults.

A table here maps each column's name to its values on a common run of days, with NaN where it has none.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sk_dss.intake.history.blocks import Block
from sk_dss.intake.tables.cells import Floats
from sk_dss.intake.tables.headers import meaning
from sk_dss.screening import median

DailyColumns = Mapping[str, Floats]

_FEWEST_SHARED = 5
_SAME = np.log(1.01)
_OTHER_SIZE = np.log(1.25)
_WEATHER = ("air_temp_c", "rain_mm")  # neighbouring plants have the same


@dataclass(frozen=True)
class _Column:
    """The logarithms of new over old on the days on which both have a value, and the old one's number of values."""

    ratios: Floats
    old_count: int

    @property
    def differs(self) -> bool:
        return bool(np.mean(np.abs(self.ratios) > _SAME) > 0.8)

    @property
    def is_rescaled(self) -> bool:
        """Whether the values differ by one factor, as after a change of unit."""
        return bool(median(np.abs(self.ratios - median(self.ratios))) < _SAME)

    @property
    def has_other_size(self) -> bool:
        return bool(abs(median(self.ratios)) > _OTHER_SIZE)


def _shared(old: DailyColumns, new: DailyColumns) -> list[_Column]:
    columns = []
    for name in sorted(old.keys() & new.keys() - {*_WEATHER}):
        both = (old[name] > 0) & (new[name] > 0)
        if np.count_nonzero(both) >= _FEWEST_SHARED:
            columns.append(_Column(np.log(new[name][both] / old[name][both]), int(np.sum(old[name] > 0))))
    return columns


def contradicts(old: DailyColumns, new: DailyColumns) -> bool:
    """Whether some column differs on nearly all the days that the two share."""
    return any(column.differs for column in _shared(old, new))


def agrees(old: DailyColumns, new: DailyColumns) -> bool:
    """Whether the two share some days, and no column differs on nearly all of them."""
    columns = _shared(old, new)
    return bool(columns) and not any(column.differs for column in columns)


def is_other_plant(old: DailyColumns, new: DailyColumns) -> bool:
    """Whether most columns differ, and not by a unit's factor.

    Values that were only worked out anew, or moved by a day, differ too. So the sizes must differ, or else the new
    table must hold nearly all the old one's days.
    """
    columns = _shared(old, new)
    others = [column for column in columns if column.differs and not column.is_rescaled]
    if not others or len(others) < len(columns) * 2 / 3:
        return False
    return any(column.has_other_size or len(column.ratios) >= 0.9 * column.old_count for column in others)


def same_plant(one: Sequence[Block], other: Sequence[Block]) -> bool:
    """Whether two sets of blocks share days, and have the same values on them."""
    days = days_of([*one, *other])
    return agrees(daily_columns(one, days), daily_columns(other, days))


def column_names(block: Block) -> list[str]:
    """What each column is called across layouts: its variable if the header is a usual one, or else that header."""
    names = []
    for heading in block.headings:
        found = meaning(heading.header, block.side)
        names.append(found.variable if found else f"{block.side} {heading.header.casefold()}")
    counts = Counter(names)
    return [
        name if counts[name] == 1 else str(heading.identity)
        for name, heading in zip(names, block.headings, strict=True)
    ]


def daily_columns(blocks: Sequence[Block], days: range) -> DailyColumns:
    """Each column's values on these days. Of two blocks, the later counts."""
    columns: dict[str, Floats] = {}
    for block in blocks:
        for name, values in zip(column_names(block), block.layers["mean"], strict=True):
            column = columns.setdefault(name, np.full(len(days), np.nan))
            np.copyto(column[block.first - days.start :][: block.count], values, where=~np.isnan(values))
    return columns


def days_of(blocks: Sequence[Block]) -> range:
    """The numbers of the days from the first of any block to the last."""
    filled = [block for block in blocks if block.count]
    return range(min((block.first for block in filled), default=0), max((block.end for block in filled), default=0))
