"""Telling in which of a plant's files the columns are that a definition names."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from sk_dss.config.sources import ROLES, Column, ReadingOptions
from sk_dss.intake.tables.grid import Grid, find
from sk_dss.intake.tables.headers import meaning
from sk_dss.intake.tables.plants import plant_grids

_MOST_PARAMETERS = 2_000


def columns_in(data: Path | pd.DataFrame, source: ReadingOptions) -> set[str]:
    """Find which entries of ``source.columns`` a table has the columns for.

    Parameters
    ----------
    data
        The file, or a frame.
    source
        How to read it, and the entries to look for.

    Returns
    -------
    set[str]
        The entries' keys. An entry that names no column needs a header that means its variable.

    Raises
    ------
    DataError
        The file cannot be read.
    """
    found = set()
    for grid in plant_grids(data, source.model_copy(update={"where": {}})):
        for name, entries in source.columns.items():
            if any(_is_among(name, entry, grid.headers if name in ROLES else _names(grid)) for entry in entries):
                found.add(name)
    return found


def _names(grid: Grid) -> list[str]:
    """A table's headers, and the words in it that may be the parameters of the long format."""
    words = (word for cells in grid.columns if len(cells.words) <= _MOST_PARAMETERS for word in cells.words)
    return [*grid.headers, *(word for word in words if word[:1].isalpha())]


def _is_among(variable: str, entry: Column, names: Sequence[str]) -> bool:
    if entry.column:
        return all(find(names, reference) for reference in entry.column)
    return any(meant.variable == variable for name in names if (meant := meaning(name)))
