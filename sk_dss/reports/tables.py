"""Tables as text: for a terminal, as CSV or as JSON."""

from datetime import date

import numpy as np
import pandas as pd

from sk_dss.reports.delimited import csv_header, csv_rows

_PIECE_ROWS = 2_000


def as_text(table: pd.DataFrame, style: str) -> str:
    """A table's columns in the ``style`` table, csv or json, ending with a line break."""
    if style != "table":
        table = table.assign(**{name: _in_utc(column) for name, column in table.select_dtypes("datetimetz").items()})
    if style == "json":
        return _json(table)
    table = table.assign(**{name: _times(column) for name, column in table.select_dtypes("datetime").items()})
    return _csv(table) if style == "csv" else _aligned(table)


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


def _json(table: pd.DataFrame) -> str:
    """Dates and times are ISO 8601 text, where pandas would write milliseconds since 1970."""
    dated = {}
    for name, column in table.items():
        if column.dtype.kind == "M":
            dated[name] = _times(column).str.replace(" ", "T")
        elif column.dtype == object:
            cells = [each.isoformat() if isinstance(each, date) and each is not pd.NaT else each for each in column]
            dated[name] = pd.Series(cells, column.index, object)
    return str(table.assign(**dated).to_json(orient="records", force_ascii=False, default_handler=str)) + "\n"


def cell(value: object) -> str:
    """A value as people read it: four significant digits, and nothing for a missing one."""
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else np.format_float_positional(value, 4, False, False, "-")
    return str(value)


def _aligned(table: pd.DataFrame) -> str:
    """Each distinct value is spelt and padded once: tabulate, cell by cell, takes ten times as long."""
    columns = []
    for name, column in table.items():
        codes, distinct = column.factorize()
        texts = [str(name), *(" ".join(cell(each).split()) for each in distinct.tolist()), ""]
        width, pad = max(map(len, texts)), str.rjust if column.dtype.kind in "iuf" else str.ljust
        padded = np.array([pad(text, width) for text in texts], dtype=object)
        columns.append([padded[0], "-" * width, *padded[1:][codes].tolist()])
    return "".join(f"{'  '.join(row).rstrip()}\n" for row in zip(*columns, strict=True))
