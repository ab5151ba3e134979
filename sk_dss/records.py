"""A plant's records, in the form in which they pass from intake to the methods and the store."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

Columns = dict[str, np.ndarray]
"""A table as equally long arrays. The daily job works on these: a DataFrame costs more than the arithmetic on it."""

DAY, MONTH = np.timedelta64(1, "D"), np.timedelta64(1, "M")


def as_columns(numbers: pd.DataFrame) -> Columns:
    """A frame's columns of numbers. They may share its memory."""
    return dict(zip(numbers.columns.tolist(), numbers.to_numpy(float).T, strict=True))


def as_rows(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A table's rows as plain values, with dates for times and None for what is missing."""
    names, cells = list(table.columns), table.to_numpy(object, copy=True)
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind == "M":
            cells[:, position] = table.iloc[:, position].to_numpy("datetime64[D]").tolist()
    cells[pd.isna(cells)] = None
    return [dict(zip(names, row, strict=True)) for row in cells.tolist()]


def month_ends(months: np.ndarray) -> np.ndarray:
    """The last day of each month, given as a date or as text such as 2024-02."""
    return np.asarray((months.astype("datetime64[M]") + MONTH).astype("datetime64[D]") - DAY)


@dataclass(frozen=True)
class Bill:
    """An energy total known only for a whole period, from ``start`` to ``end`` inclusive."""

    variable: str
    start: date
    end: date
    value: float


@dataclass(frozen=True)
class Records:
    """What a plant measured.

    ``days`` has one row for every calendar day from the first record to the last, on a DatetimeIndex named ``date``,
    and one float column for each glossary variable that has a value. A missing value is NaN. A result below its
    detection limit holds that limit, with 1.0 in the column ``<variable>_below_limit``.
    """

    days: pd.DataFrame
    bills: tuple[Bill, ...] = ()


@dataclass(frozen=True)
class SourceState:
    """All that one source has ever delivered, kept between runs so that a shrinking source deletes nothing.

    ``fingerprint`` tells whether the source has changed since; ``details`` is JSON and ``data`` is plain arrays. Only
    ``intake`` interprets them.
    """

    key: str
    fingerprint: str
    data: bytes
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Revision:
    """A value that its source has since corrected."""

    source: str
    variable: str
    day: date
    old: float
    new: float
