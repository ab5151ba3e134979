"""Tables that give each row's period in one cell, such as "2024-03-01 to 2024-03-31"."""

import re

import numpy as np

from sk_dss.config.sources import ReadingOptions
from sk_dss.intake.tables.cells import Cells
from sk_dss.intake.tables.date_words import is_date
from sk_dss.intake.tables.grid import Grid

_PERIOD = re.compile(r"\s*(\d\S.{4,30}?)\s+(?:-|–|to|bis|au|al|t/m)\s+(\d.{5,30}?)\s*")


def in_two_columns(grid: Grid, source: ReadingOptions) -> list[Grid]:
    """The table with a column for its periods' starts and one for their ends."""
    for index, cells in enumerate(grid.columns if not grid.has_dates and not source.references("date") else ()):
        sample = cells.words[:: len(cells.words) // 10 + 1]
        if 2 * sum(is_date(_ends(word)[1]) and is_date(_ends(word)[0]) for word in sample) > len(sample):
            ends = np.array([_ends(word) for word in cells.words], object)
            start, end = (Cells.of(cells.spread(words.tolist(), "", object)) for words in ends.T)
            return [grid.with_column(index, start, role="start").plus("End", end, role="end")]
    return [grid]


def _ends(word: str) -> tuple[str, str]:
    """A period's two ends; any other text has no start."""
    found = _PERIOD.fullmatch(word)
    return (found[1], found[2]) if found else ("", word if word[:1].isdigit() else "")
