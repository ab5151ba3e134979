"""Tables as text: for a terminal, as CSV or as JSON."""

from typing import Any

import numpy as np
import pandas as pd

from sk_dss.reports.delimited import csv_header, csv_rows
from sk_dss.reports.json_values import json_value
from sk_dss.serial import to_json

_PIECE_ROWS = 2_000


def as_text(table: pd.DataFrame, style: str) -> str:
    """A table's columns in the ``style`` table, csv or json, ending with a line break."""
    if style == "json":
        return to_json(as_records(table)).decode() + "\n"
    if style == "csv":
        return _csv(_with_times_as_text(_with_moments_in_utc(table)))
    to_seconds = {name: column.dt.as_unit("s") for name, column in table.select_dtypes("datetimetz").items()}
    return _aligned(_with_times_as_text(table.assign(**to_seconds)))


def as_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A table's rows as the objects of the style json."""
    names, columns = [], []
    for name, column in _with_moments_in_utc(table).items():
        names.append(str(name))
        columns.append(json_value(_times(column).str.replace(" ", "T") if column.dtype.kind == "M" else column))
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _with_moments_in_utc(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(**{name: _in_utc(column) for name, column in table.select_dtypes("datetimetz").items()})


def _with_times_as_text(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(**{name: _times(column) for name, column in table.select_dtypes("datetime").items()})


def _csv(table: pd.DataFrame) -> str:
    columns = [column.to_numpy(float if column.dtype.kind == "f" else object) for _, column in table.items()]
    pieces = (
        [column[start : start + _PIECE_ROWS] for column in columns] for start in range(0, len(table), _PIECE_ROWS)
    )
    return b"".join([csv_header(table.columns), *map(csv_rows, pieces)]).decode()


def _in_utc(moments: pd.Series) -> pd.Series:
    return moments.dt.tz_convert("UTC").dt.strftime("%Y-%m-%dT%H:%M:%SZ")


def _times(times: pd.Series) -> pd.Series:
    """Times as text, or bare dates if all are at midnight."""
    return times.astype(str).where(times.notna())


def cell(value: object, decimals: int | None = None) -> str:
    """A value as people read it: four significant digits or so many ``decimals``, and nothing for a missing one."""
    if pd.isna(value):
        return ""
    if isinstance(value, float) and decimals is not None:
        return f"{value:z,.{decimals}f}"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else np.format_float_positional(value, 4, False, False, "-")
    return str(value)


def _aligned(table: pd.DataFrame) -> str:
    """Each distinct value is formatted and padded once: tabulate, cell by cell, takes ten times as long."""
    columns = []
    for name, column in table.items():
        codes, distinct = column.factorize()
        texts = [str(name), *(" ".join(cell(each).split()) for each in distinct.tolist()), ""]
        width, pad = max(map(len, texts)), str.rjust if column.dtype.kind in "iuf" else str.ljust
        padded = np.array([pad(text, width) for text in texts], dtype=object)
        columns.append([padded[0], "-" * width, *padded[1:][codes].tolist()])
    return "".join(f"{'  '.join(row).rstrip()}\n" for row in zip(*columns, strict=True))
