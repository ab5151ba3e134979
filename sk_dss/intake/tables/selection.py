"""Choosing a table's rows by a source's ``where``, whatever their case, accents and spacing."""

from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np
import pandas as pd

from sk_dss.config.sources import ReadingOptions
from sk_dss.glossary import plain
from sk_dss.intake.tables.grid import Grid, one_column


class Selector:
    """A table, indexed by the values in some of its columns."""

    def __init__(self, grid: Grid, references: Sequence[str]) -> None:
        self._grid = grid
        self._rows: dict[str, dict[str, np.ndarray]] = {}
        for reference in references:
            cells = grid.columns[one_column(grid.headers, reference)]
            codes, values = pd.factorize(np.array([name_key(word) for word in cells.words], object))
            groups = pd.Series(np.arange(len(grid))).groupby(cells.spread(codes.tolist(), -1, int)).indices
            self._rows[reference] = {values[code]: rows for code, rows in groups.items() if code >= 0}

    def rows(self, where: Mapping[str, str | int]) -> Grid:
        """The rows that have all these values."""
        each = (self._rows[name].get(name_key(value), np.empty(0, np.intp)) for name, value in where.items())
        fewest, *others = sorted(each, key=len)
        return self._grid.take(reduce(_among, others, fewest))


def select(grid: Grid, source: ReadingOptions) -> Grid:
    """The rows that ``source.where`` keeps."""
    return Selector(grid, list(source.where)).rows(source.where) if source.where else grid


def _among(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Both are in order, so a short list is looked up in a long one without going through it."""
    return np.asarray(rows[others.take(np.searchsorted(others, rows), mode="clip") == rows])


def name_key(value: object) -> str:
    """A name or other ``value`` without case, accents and extra spaces. Two with the same key mean the same plant."""
    return " ".join(plain(str(value)).split())
