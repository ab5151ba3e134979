"""Fill the gaps of a file, or compare methods on it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from sk_dss import imputation
from sk_dss.findings import ConfigError, DataError, Finding
from sk_dss.intake import Table, read_table
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.cells import NOTHING_FOUND, SOMETHING_FOUND, is_missing
from sk_dss.intake.tables.headers import squeezed
from sk_dss.lab.outputs import refuse_to_replace
from sk_dss.reports.files import write_atomically
from sk_dss.reports.tables import as_text

_CODE = r"0\d+|\d{16,}"  # as a number, it would lose its leading zeros or its last digits
_PLAIN = re.compile(r"[<>≤≥= ]*(-?\d+[.,]\d+)")
_OFF_SCALE = ("trace", "traces", "trazas", "Spuren", "n.n.", "nil", "over range", "under range", "overflow", "inf")
_RESULTS = frozenset(map(squeezed, (*NOTHING_FOUND, *SOMETHING_FOUND, *_OFF_SCALE)))
_NOT_CSV = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".json", ".parquet"}


@dataclass(frozen=True)
class Extras:
    """What to add to a filled table: ``x_filled`` columns, ``x_low`` and ``x_high``, or each of the m imputations."""

    mask: bool = False
    ranges: bool = False
    each: bool = False


def fill_file(
    path: Path,
    output: Path,
    method: str,
    extras: Extras,
    *,
    time: str | None,
    seed: int,
    root: Path | None = None,
    **hints: Any,
) -> imputation.Filled:
    """Write the table in ``path`` to ``output`` as CSV, with its gaps filled. ``hints`` are for the reader."""
    refuse_to_replace(output, [path], root)
    if output.suffix.lower() in _NOT_CSV:
        raise ConfigError(f"The filled table is written as CSV, so call it {output.with_suffix('.csv')}.")
    table, spelt = _read(path, hints)
    with threadpool_limits(1):  # the matrices are too small to gain from threads
        filled = imputation.fill(table.frame, method, time=time, seed=seed)
    if filled.mask.columns.empty:
        raise DataError(f"{path} has no column of numbers to fill.")

    versions = [
        _written(one, filled, table, spelt, extras) for one in (filled.tables if extras.each else [filled.table])
    ]
    if extras.each:
        versions = [_joined(one, {"imputation": number}) for number, one in enumerate(versions, 1)]
    write_atomically(output, as_text(pd.concat(versions, ignore_index=True), "csv").encode())
    return replace(filled, findings=_told(table, filled.findings))


def compare_file(
    path: Path,
    report: Path | None,
    regression: Sequence[str],
    hints: dict[str, Any],
    **settings: Any,
) -> imputation.Comparison:
    """Compare methods on a file, with the ``settings`` of ``imputation.compare``, and write the HTML report if asked.

    ``regression`` names a response and then its predictors, for the report.
    """
    from tqdm import tqdm

    table, _ = _read(path, hints)
    if report:
        refuse_to_replace(report, [path])
    if regression:
        _check_regression(table.frame, regression, report)
    with threadpool_limits(1):
        progress = partial(tqdm, desc="Comparing", unit="fill", leave=False, mininterval=0.5)
        comparison = imputation.compare(table.frame, progress=progress, **settings)
        comparison = replace(comparison, findings=_told(table, comparison.findings))
        if report:
            from sk_dss.reports.imputation import write_report

            write_report(report, path.name, comparison, regression)
    return comparison


def _told(table: Table, findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """The reader has decided what is text, and says so itself."""
    return (*table.findings, *(finding for finding in findings if finding.code != "left_as_text"))


def _check_regression(frame: pd.DataFrame, names: Sequence[str], report: Path | None) -> None:
    numeric = frame.select_dtypes("number").columns
    if not report:
        raise ConfigError("The regression is shown in the report, so add --report FILE.")
    if len(set(names)) < max(len(names), 2) or not set(names) <= set(numeric):
        raise ConfigError(f"A regression needs a response and different predictors from: {', '.join(numeric)}.")


def _read(path: Path, hints: dict[str, Any]) -> tuple[Table, pd.DataFrame]:
    """The table, and beside it every cell as the file spells it.

    Codes such as 007 stay text. A reading such as "about 12" or "TNTC" becomes infinite: neither a gap nor used.
    """
    table = read_table(path, **hints)
    all_text: dict[str, Any] = hints | {"text": range(1, limits.COLUMNS + 1)}
    spelt = read_table(path, **all_text).frame
    columns = dict(table.frame.items())
    findings = [finding for finding in table.findings if finding.code != "not_a_number"]
    for name, column in table.frame.select_dtypes("number").items():
        if (column.dropna() % 1 == 0).all() and spelt[name].str.fullmatch(_CODE).any():
            columns[name] = spelt[name]
            findings.append(Finding("column_of_codes", f"{name} holds codes, so it was kept as text.", "info", name))
            continue
        words = [word for word in spelt[name][column.isna()].dropna().unique() if not is_missing(word)]
        if readings := list(filter(_is_reading, words)):
            columns[name] = column.mask(spelt[name].isin(readings), np.inf)
            message = f"In {name}, readings in words are kept and not filled: {_some(readings)}."
            findings.append(Finding("reading_kept", message, variable=name))
        if remarks := [word for word in words if not _is_reading(word)]:
            message = f"In {name}, this text counts as a gap: {_some(remarks)}."
            findings.append(Finding("not_a_number", message, variable=name))
    return replace(table, frame=pd.DataFrame(columns), findings=tuple(findings)), spelt


def _is_reading(word: str) -> bool:
    """Whether text says something of the value, as "TNTC" does, and not just why there is none, as "broken" does."""
    return bool(re.search(r"[\d<>≤≥]", word)) or squeezed(word) in _RESULTS


def _some(words: Sequence[str]) -> str:
    more = f" and {len(words) - 5:,} more" if len(words) > 5 else ""
    return ", ".join(f"'{word[:30]}'" for word in words[:5]) + more


def _written(
    version: pd.DataFrame, filled: imputation.Filled, table: Table, spelt: pd.DataFrame, extras: Extras
) -> pd.DataFrame:
    """A filled table as it goes into the file: observed cells say what they said, and units stay with their columns."""
    columns, added = {}, {}
    for name, column in version.items():
        unit = table.units.get(name, "")
        header = name if unit in name else f"{name} [{unit}]"
        if name in filled.mask:
            columns[header] = _numbers(column, table.frame[name], spelt[name]).mask(np.isinf(column), spelt[name])
            for sign, marked in (("<", table.below_limit), (">", table.above_limit)):
                if name in marked:
                    columns[header] = columns[header].mask(marked[name], sign + columns[header].astype(str))
            if extras.mask:
                added[f"{name}_filled"] = filled.mask[name].astype(int)
            if extras.ranges:
                added[f"{name}_low"] = _numbers(filled.low[name], table.frame[name], spelt[name])
                added[f"{name}_high"] = _numbers(filled.high[name], table.frame[name], spelt[name])
        elif column.dtype.kind == "f":  # a time in numbers
            columns[header] = _numbers(column, column, spelt[name]).fillna(spelt[name])
        elif isinstance(column.dtype, pd.DatetimeTZDtype):
            columns[header] = spelt[name]  # with its own offsets, not in UTC
        else:
            columns[header] = column.astype(str).where(column.notna(), spelt[name])
    return _joined(pd.DataFrame(columns), added)


def _numbers(column: pd.Series, observed: pd.Series, spelt: pd.Series) -> pd.Series:
    """Observed values to their last digit, and estimates to about a hundred-thousandth of the column's range."""
    column, observed = column.replace(np.inf, np.nan), observed.replace(np.inf, np.nan)
    if (span := observed.max() - observed.min()) > 0:
        column = observed.fillna(column.round(5 - int(np.floor(np.log10(span)))) + 0.0)
    return pd.Series(list(map(_decimal, column.tolist(), spelt.fillna("").tolist())), column.index, object)


def _decimal(value: float, spelt: str) -> Decimal | None:
    """A number with the file's own digits where it is plainly spelt: a float has no closing zeros, and 17 at most."""
    if (plain := _PLAIN.fullmatch(spelt)) and float(digits := plain[1].replace(",", ".")) == value:
        return Decimal(digits)
    return Decimal(repr(value).removesuffix(".0")) if value == value else None


def _joined(table: pd.DataFrame, added: dict[str, Any]) -> pd.DataFrame:
    if taken := [name for name in added if name in table]:
        raise DataError(f"The table already has a column called {taken[0]}. Rename it, so that it is not replaced.")
    return table.join(pd.DataFrame(added, table.index))
