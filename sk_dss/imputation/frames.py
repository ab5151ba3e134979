"""Between a user's DataFrame and the arrays that the methods take."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from sk_dss.config.base import unknown
from sk_dss.findings import ConfigError, DataError, Finding
from sk_dss.metrics import Floats

MOST_COLUMNS = 500
MOST_CELLS = 5_000_000
_LARGEST = 1e150  # a larger number cannot be squared
_MOST_REPEATED_TIMES = 0.25
_OBJECT_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")
_ISO_DATE = r"\d{4}-\d\d-\d\d"
_ANY_DATE = r"\d{1,4}[-./]\w{1,3}[-./]\d{1,4}\b"


@dataclass(frozen=True)
class Numbers:
    """A table's numeric columns with its rows in time order. ``order`` is each of those rows' position in the table."""

    table: pd.DataFrame
    columns: pd.Index
    values: Floats
    times: Floats
    order: NDArray[np.intp]
    axis: pd.Index
    findings: tuple[Finding, ...]

    @classmethod
    def of(cls, table: pd.DataFrame, time: Hashable | None = None) -> Self:
        """Take the time from the column ``time``, else an index of times, else the first column of times.

        Times may be ISO text. Without any, or where many repeat, rows count as evenly spaced in the order given. A row
        without a time stays beside the row above it. Values beyond ±1e150 are neither gaps nor used.
        """
        if not isinstance(table, pd.DataFrame):
            hint = "`.to_frame()`" if isinstance(table, pd.Series) else "`pd.read_csv` or `pd.DataFrame`"
            raise DataError(f"The table must be a DataFrame, not {type(table).__name__}; {hint} makes one.")
        if not table.columns.is_unique:
            raise DataError(f"Two columns are called {table.columns[table.columns.duplicated()][0]!r}; rename one.")
        columns = table.columns[[is_numeric(column) and name != time for name, column in table.items()]]
        if len(columns) > MOST_COLUMNS or len(columns) * len(table) > MOST_CELLS:
            raise DataError(
                f"The table has {len(table):,} rows of {len(columns):,} numeric columns. The limits are {MOST_COLUMNS} "
                f"columns and {MOST_CELLS:,} cells: split it."
            )
        axis = time_axis(table, time)
        findings = list(_unread(table, timed=axis is not None))
        if axis is not None and (axis.nunique() < max((1 - _MOST_REPEATED_TIMES) * axis.notna().sum(), 2)):
            if len(table) > 1:
                findings.append(Finding("repeated_times", {"rows": len(table), "times": axis.nunique()}))
            axis = None
        if axis is None:
            axis = pd.RangeIndex(1, len(table) + 1, name="row")
        elapsed = (axis - axis.min()).total_seconds() if axis.dtype.kind in "mM" else axis
        times = pd.Series(elapsed, dtype="float64").ffill().bfill().to_numpy()
        order = times.argsort(kind="stable")
        values = _floats(table[columns])[order]
        values[np.abs(values) > _LARGEST] = np.nan
        return cls(table, columns, values, times[order], order, axis[order], tuple(findings))

    def frame(self, values: Floats) -> pd.DataFrame:
        """The table's numeric columns, in its own row order, with their gaps taken from ``values``."""
        own = _floats(self.table[self.columns])
        return pd.DataFrame(np.where(np.isnan(own), values[self.order.argsort()], own), self.table.index, self.columns)

    def completed(self, values: Floats) -> pd.DataFrame:
        """The whole table with its gaps taken from ``values``. Nullable columns stay nullable."""
        table, numbers = self.table.copy(), self.frame(values)
        for name in self.columns[table[self.columns].isna().any()]:
            column, filled = table[name], numbers[name].to_numpy()
            if isinstance(column.dtype, np.dtype):
                table[name] = filled
            else:
                whole = column.dtype.kind in "iu" and not (filled % 1 > 0).any()
                array = column.astype("Int64" if whole else "Float64").array.copy()
                array[column.isna().to_numpy()] = pd.array(filled[column.isna()], array.dtype)
                table[name] = array
        return table


def described(heading: str, table: pd.DataFrame, findings: tuple[Finding, ...]) -> str:
    """A result as a session shows it."""
    return "\n".join([heading, repr(table), *(finding.message for finding in findings)])


def is_numeric(column: pd.Series) -> bool:
    """Whether a column holds numbers, be it as Python objects."""
    return column.dtype.kind in "iuf" or infer_dtype(column) in _OBJECT_NUMBERS


def time_axis(table: pd.DataFrame, time: Hashable | None = None) -> pd.Index | None:
    """Each row's time. A level of the index counts as a column, and times proper come before text."""
    candidates = _labels(table)
    if time is None:
        candidates = [each for each in candidates if each.dtype.kind != "m" or each.name in table.index.names]
        candidates.sort(key=lambda each: each.dtype.kind not in "mM" and not isinstance(each, pd.PeriodIndex))
        return next((times for times in map(_as_times, candidates) if times is not None), None)
    named = {each.name: each for each in candidates if each.name is not None}
    if time not in named:
        raise ConfigError(unknown("column", str(time), list(map(str, named))))
    times = named[time] if named[time].dtype.kind in "iuf" else _as_times(named[time])
    if times is None:
        raise DataError(f"The column {time!r} holds neither times nor numbers, so it cannot order the rows.")
    return times


def _labels(table: pd.DataFrame) -> list[pd.Index]:
    levels = map(table.index.get_level_values, range(table.index.nlevels))
    return [*levels, *(pd.Index(column) for _, column in table.items())]


def _as_times(labels: pd.Index) -> pd.Index | None:
    if isinstance(labels, pd.PeriodIndex):
        return labels.to_timestamp()
    if labels.dtype.kind in "mM":
        return labels
    if _share(labels, _ISO_DATE) < 1:
        return None
    times = pd.to_datetime(labels.astype(str), format="ISO8601", utc=True, errors="coerce")
    return times.tz_localize(None) if (times.isna() == labels.isna()).all() else None


def _share(labels: pd.Index, pattern: str) -> float:
    """The share of a text column's values that start with a pattern."""
    known = labels.dropna()
    return float(np.mean(known.astype(str).str.match(pattern))) if len(known) and known.dtype.kind == "O" else 0.0


def _unread(table: pd.DataFrame, timed: bool) -> Iterator[Finding]:
    """What looks like dates or numbers, but is text."""
    for labels in () if timed else _labels(table):
        if _share(labels, _ANY_DATE) > 0.5:
            yield Finding("left_as_text", {"holds": "dates", "column": str(labels.name) if labels.name else None})
    for name, column in table.items():
        if not is_numeric(column) and _share(pd.Index(column), r"-?\d+([.,]\d+)?$") > 0.5:
            yield Finding("left_as_text", {"holds": "numbers"}, variable=str(name))


def _floats(table: pd.DataFrame) -> Floats:
    objects = {name: "Float64" for name, dtype in table.dtypes.items() if dtype.kind == "O"}
    return np.asarray(table.astype(objects).to_numpy(dtype=np.float64, na_value=np.nan))
