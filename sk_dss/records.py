"""A plant's records, in the form in which they pass from intake to the methods and the store."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, Literal

import numpy as np
import pandas as pd

Columns = dict[str, np.ndarray]
"""A table as equally long arrays. The daily job works on these: a DataFrame costs more than the arithmetic on it."""

DAY, MONTH = np.timedelta64(1, "D"), np.timedelta64(1, "M")


def as_columns(numbers: pd.DataFrame) -> Columns:
    """A frame's columns of numbers. They may share its memory."""
    return dict(zip(numbers.columns.tolist(), numbers.to_numpy(float).T, strict=True))


def column_reader(days: pd.DataFrame, rows: np.ndarray | slice = slice(None)) -> Callable[[str], np.ndarray]:
    """A function that gives a frame's column of numbers on some rows, by its name; all NaN if there is none."""
    table, places = days.to_numpy()[rows], {name: place for place, name in enumerate(days.columns.tolist())}
    return lambda name: table[:, places[name]].astype(float) if name in places else np.full(len(table), np.nan)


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
    """An energy total known only for a whole period, from ``start`` to ``end`` inclusive.

    Its ``origin`` is "billed", "derived" from other bills, or "bought" where what was bought stands for consumption.
    """

    variable: str
    start: date
    end: date
    value: float
    origin: str = "billed"


@dataclass(frozen=True)
class Entry:
    """A lab result or a meter's value that a person entered, and may have ``confirmed``.

    If ``below_limit``, the value is that limit. If ``counter``, it is the meter's running count, not the day's total.
    """

    day: date
    variable: str
    value: float
    below_limit: bool = False
    confirmed: bool = False
    entered_by: str | None = None
    entered: datetime | None = None
    counter: bool = False


@dataclass(frozen=True)
class ConfirmedSpell:
    """That someone found the suspect values of a variable from ``start`` to ``end`` to be true."""

    variable: str
    start: date
    end: date
    confirmed_by: str | None = None
    confirmed: datetime | None = None


@dataclass(frozen=True)
class ExcludedSpell:
    """That someone ruled out the values of a variable from ``start`` to ``end``, and why."""

    variable: str
    start: date
    end: date
    reason: str
    excluded_by: str | None = None
    excluded: datetime | None = None


@dataclass(frozen=True)
class Applied:
    """That a ``solution`` was applied on a ``day``, to the stage of an ``action`` whose fault began ``since``."""

    solution: str
    day: date
    action: str | None = None
    since: date | None = None


@dataclass(frozen=True)
class Entered:
    """All that operators have entered for a plant."""

    results: tuple[Entry, ...] = ()
    confirmations: tuple[ConfirmedSpell, ...] = ()
    solutions: tuple[Applied, ...] = ()
    exclusions: tuple[ExcludedSpell, ...] = ()


NOTHING_ENTERED = Entered()

Reason = Literal["stuck", "unit", "decimal_point", "fall", "rise", "effluent"]


@dataclass(frozen=True)
class Suspect:
    """A variable's ``values`` by day, from ``start`` to ``end``, that count nowhere until someone confirms them.

    A bill stands under its last day. ``usual`` is the level that the values were held against, if there is one.
    """

    variable: str
    reason: Reason
    start: date
    end: date
    usual: float | None
    values: dict[date, float]

    @property
    def is_bill(self) -> bool:
        """Whether the value is a total for the whole spell."""
        return self.start not in self.values


@dataclass(frozen=True)
class Sample:
    """One of several effluent results of one day, in mg/L. A result below its detection limit is half that limit."""

    variable: str
    day: date
    value: float


@dataclass(frozen=True)
class Verdicts:
    """What the quality checks found among a series' values before the index ``position``, and no later day can change.

    That rests on the plant's first ``days``, which had this ``checksum``. Each of the ``spells`` has its first index,
    the index after its last, its usual level, its shift, and whether it is suspect. Only ``quality`` reads this.
    """

    position: int
    spells: list[tuple[int, int, float, float, bool]]
    days: int
    checksum: int


@dataclass(frozen=True)
class Records:
    """What a plant measured.

    ``days`` has one row for every calendar day from the first record to the last, on a DatetimeIndex named ``date``,
    and one float column for each glossary variable that has a value. A missing value is NaN. A result below its
    detection limit holds that limit, with 1.0 in the column ``<variable>_below_limit``. A day with several
    effluent results has one value in ``days``, and each result in ``samples``. ``suspects`` is what the quality checks
    have taken out of the days and the bills, and ``verdicts`` is what they need not check again, by series.
    """

    days: pd.DataFrame
    bills: tuple[Bill, ...] = ()
    samples: tuple[Sample, ...] = ()
    suspects: tuple[Suspect, ...] = ()
    verdicts: Mapping[str, Verdicts] = field(default_factory=dict, repr=False)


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
    """A value that its source has since corrected, or taken back if ``new`` is None."""

    source: str
    variable: str
    day: date
    old: float
    new: float | None


@dataclass(frozen=True)
class Delivery:
    """How many values a source ``added``, ``changed`` and ``withdrew`` at one time, from ``first_day`` to ``last_day``.

    It ``rewrites`` if it changed most of a variable's past. Only ``intake`` interprets ``changes``, which undo it.
    """

    source: str
    first_day: date | None
    last_day: date | None
    added: int
    changed: int
    withdrew: int
    rewrites: bool
    changes: bytes = field(repr=False)
