"""A filled table as CSV, in which observed cells say what they said, and units stay with their columns."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from sk_dss.findings import DataError
from sk_dss.reports.tables import as_text

if TYPE_CHECKING:
    from sk_dss.imputation import Filled

_PLAIN_DECIMAL = re.compile(r"[<>≤≥= ]*(-?\d+[.,]\d+)")


@dataclass(frozen=True)
class Extras:
    """What to add to a filled table: ``x_filled`` columns, ``x_low`` and ``x_high``, or each of the m imputations."""

    mask: bool = False
    ranges: bool = False
    each: bool = False


@dataclass(frozen=True)
class Original:
    """A table before filling: its ``values``, and in ``cell_texts`` each cell as the file wrote it.

    ``units`` are by header. ``below_limit`` and ``above_limit`` mark results such as <5, in the columns that have any.
    """

    values: pd.DataFrame
    cell_texts: pd.DataFrame
    units: Mapping[str, str]
    below_limit: pd.DataFrame
    above_limit: pd.DataFrame


def filled_csv(filled: "Filled", original: Original, extras: Extras) -> bytes:
    """The filled table in UTF-8; with ``extras.each``, all its imputations, numbered, one below the other."""
    tables = []
    for number, version in enumerate(filled.tables if extras.each else [filled.table], 1):
        table = _with_columns(_own_columns(version, filled, original), _extra_columns(filled, original, extras))
        tables.append(_with_columns(table, {"imputation": number}) if extras.each else table)
    return as_text(pd.concat(tables, ignore_index=True), "csv").encode()


def names_unit(header: str, unit: str) -> bool:
    """Whether a header needs no unit added. "Level (m)" names the unit m, and "Sump level" only has that letter."""
    no_letter_before = r"(?<![^\W\d_])" if unit[:1].isalpha() else ""
    return not unit or bool(re.search(rf"{no_letter_before}{re.escape(unit)}(?![^\W_])", header))


def _own_columns(version: pd.DataFrame, filled: "Filled", original: Original) -> pd.DataFrame:
    columns = {}
    for name, column in version.items():
        unit = original.units.get(name, "")
        header = name if names_unit(name, unit) else f"{name} [{unit}]"
        if name in filled.mask:
            columns[header] = _filled_column(column, original)
        else:
            columns[header] = _untouched_column(column, original.cell_texts[name])
    return pd.DataFrame(columns)


def _filled_column(column: pd.Series, original: Original) -> pd.Series:
    """Numbers, with the readings in words and the signs < and > put back."""
    texts = original.cell_texts[column.name]
    cells = _numbers(column, original.values[column.name], texts).mask(np.isinf(column), texts)
    for sign, marks in (("<", original.below_limit), (">", original.above_limit)):
        if column.name in marks:
            cells = cells.mask(marks[column.name], sign + cells.astype(str))
    return cells


def _untouched_column(column: pd.Series, texts: pd.Series) -> pd.Series:
    if column.dtype.kind == "f":  # a time in numbers
        return _numbers(column, column, texts).fillna(texts)
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return texts  # with its own offsets, not in UTC
    return column.astype(str).where(column.notna(), texts)


def _extra_columns(filled: "Filled", original: Original, extras: Extras) -> dict[str, pd.Series]:
    columns = {}
    for name in filled.mask:
        if extras.mask:
            columns[f"{name}_filled"] = filled.mask[name].astype(int)
        if extras.ranges:
            observed, texts = original.values[name], original.cell_texts[name]
            columns[f"{name}_low"] = _numbers(filled.low[name], observed, texts)
            columns[f"{name}_high"] = _numbers(filled.high[name], observed, texts)
    return columns


def _numbers(column: pd.Series, observed: pd.Series, texts: pd.Series) -> pd.Series:
    """Observed values to their last digit, and estimates to about a hundred-thousandth of the column's range."""
    column, observed = column.replace(np.inf, np.nan), observed.replace(np.inf, np.nan)
    if (span := _usual_span(observed)) > 0:
        decimals = 5 - int(np.floor(np.log10(span)))
        column = observed.fillna(column.where(observed.isna()).round(decimals) + 0.0)  # adding 0 turns -0 into 0
    return pd.Series(list(map(_decimal, column.tolist(), texts.fillna("").tolist())), column.index, object)


def _usual_span(observed: pd.Series) -> float:
    """A column's range, but at most a hundred times that of its middle half, so that a spike does not decide it."""
    distinct = observed.drop_duplicates()
    return float(min(distinct.max() - distinct.min(), 100 * (distinct.quantile(0.75) - distinct.quantile(0.25))))


def _decimal(value: float, text: str) -> Decimal | None:
    """A number with the file's own digits, where those are plain: a float has no closing zeros, and 17 at most."""
    if plain := _PLAIN_DECIMAL.fullmatch(text):
        digits = plain[1].replace(",", ".")
        if float(digits) == value:
            return Decimal(digits)
    return None if math.isnan(value) else Decimal(repr(value).removesuffix(".0"))


def _with_columns(table: pd.DataFrame, added: Mapping[str, pd.Series | int]) -> pd.DataFrame:
    if taken := [name for name in added if name in table]:
        raise DataError(f"The table already has a column called {taken[0]}. Rename it, so that it is not replaced.")
    return table.join(pd.DataFrame(added, table.index))
