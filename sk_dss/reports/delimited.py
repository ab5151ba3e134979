"""Columns as CSV in UTF-8."""

import csv
import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

_FORMULA = re.compile(r"(?!(?:-+|[-+]\d[\d.,]*)\Z)[=+\-@\t\r]")  # but not a dash or a signed number
_DIGITS = 10
_SMALLEST_ROUNDED = 1e-12


def csv_header(names: Iterable[object]) -> bytes:
    """The first line."""
    return _lines([[_field(name) for name in names]])


def csv_rows(columns: Sequence[np.ndarray]) -> bytes:
    """A line for each row. Numbers have ten significant digits, which hides the noise of arithmetic."""
    return _lines(zip(*map(_fields, columns), strict=True))


class _LineCollector:
    """Takes the lines of a CSV writer, and ends each with a line feed alone.

    The writer is left to end them with CR LF: otherwise, before Python 3.13, it may not quote a field that holds a CR.
    """

    def __init__(self) -> None:
        self.lines: list[str] = []

    def write(self, line: str) -> None:
        self.lines.append(line.removesuffix("\r\n") + "\n")


def _lines(rows: Iterable[Sequence[str]]) -> bytes:
    collector = _LineCollector()
    csv.writer(collector).writerows(rows)
    return "".join(collector.lines).encode()


def _fields(column: np.ndarray) -> list[str]:
    """A column's values as text. A missing value is empty."""
    if column.dtype.kind == "M":
        return list(column.astype(str).tolist())
    if column.dtype.kind == "f" and not np.isinf(column).any():
        return _numbers(column.astype(float))
    codes, distinct = pd.factorize(column)
    texts = np.array([*map(_field, distinct.tolist()), ""], dtype=object)  # a missing value has the code -1
    return list(texts[codes].tolist())


def _field(value: object) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else str(value)


def _numbers(column: np.ndarray) -> list[str]:
    values = _rounded(column)
    sizes = np.abs(values)
    ordinary = (sizes == 0) | ((sizes >= 1e-4) & (sizes < 1e10))
    extreme = ~ordinary & ~np.isnan(values)
    texts = np.full(len(values), "", dtype=object)
    texts[ordinary] = [f"{value:.10g}" for value in values[ordinary].tolist()]
    texts[extreme] = [_extreme_number(value) for value in values[extreme].tolist()]
    return list(texts.tolist())


def _rounded(values: np.ndarray) -> np.ndarray:
    """To ten significant digits, but no digit before the decimal point is lost."""
    large_enough = np.abs(values) > _SMALLEST_ROUNDED
    decimals = np.maximum(_DIGITS - 1 - np.floor(np.log10(np.abs(values[large_enough]))), 0)
    rounded = values.copy()
    rounded[large_enough] = np.rint(values[large_enough] * 10**decimals) / 10**decimals
    return rounded


def _extreme_number(value: float) -> str:
    """A very small or very large number, such as 0.00002, 3e-7 or 12000000000."""
    if 1e-5 <= abs(value) < 1e16:
        return np.format_float_positional(value, trim="-")
    return np.format_float_scientific(value, trim="-", exp_digits=1)
