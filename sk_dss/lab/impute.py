"""Fill the gaps of a file, or compare methods on it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from sk_dss import imputation
from sk_dss.findings import ConfigError, DataError, Finding
from sk_dss.imputation.text_cells import protect_text
from sk_dss.intake import NOTHING_FOUND, SOMETHING_FOUND, is_loggers_code, is_missing, limits, squeezed
from sk_dss.lab.file_format import DETECT_FORMAT, FileFormat
from sk_dss.lab.outputs import refuse_to_replace
from sk_dss.progress import Progress
from sk_dss.reports.files import write_atomically
from sk_dss.reports.filled_table import Extras, Original, filled_csv
from sk_dss.reports.imputation import write_report

_OFF_SCALE = ("trace", "traces", "trazas", "Spuren", "n.n.", "nil", "over range", "under range", "overflow", "inf")
_RESULTS_IN_WORDS = frozenset(map(squeezed, (*NOTHING_FOUND, *SOMETHING_FOUND, *_OFF_SCALE)))
_NOT_CSV = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".json", ".parquet"}
_EVERY_COLUMN = range(1, limits.COLUMNS + 1)


def fill_file(
    path: Path,
    output: Path,
    method: str,
    extras: Extras,
    *,
    time: str | None = None,
    seed: int = 0,
    text: Sequence[str] = (),
    file_format: FileFormat = DETECT_FORMAT,
    root: Path | None = None,
    progress: Progress = iter,
) -> imputation.Filled:
    """Write the table in ``path`` to ``output`` as CSV, with its gaps filled as by ``imputation.fill``.

    The columns in ``text`` stay text. The output may not replace a file that the workspace at ``root`` reads.
    """
    refuse_to_replace(output, [path], root)
    if output.suffix.lower() in _NOT_CSV:
        raise ConfigError(f"The filled table is written as CSV, so call it {output.with_suffix('.csv')}.")
    original, findings = _read(path, text, file_format)
    with threadpool_limits(1):  # the matrices are too small to gain from threads
        filled = imputation.fill(original.values, method, time=time, seed=seed, progress=progress)
    if filled.mask.columns.empty:
        raise DataError(f"{path} has no column of numbers to fill.")
    write_atomically(output, filled_csv(filled, original, extras))
    return replace(filled, findings=_all_findings(findings, filled.findings))


def compare_file(
    path: Path,
    methods: Sequence[str],
    protocols: Sequence[str],
    *,
    share: float,
    repeats: int,
    outliers: str | None = None,
    time: str | None = None,
    seed: int = 0,
    text: Sequence[str] = (),
    file_format: FileFormat = DETECT_FORMAT,
    report: Path | None = None,
    regression: Sequence[str] = (),
    progress: Progress = iter,
) -> imputation.Comparison:
    """Compare methods on a file as ``imputation.compare`` does, and write the HTML ``report`` if asked.

    The columns in ``text`` stay text. ``regression`` names a response and then its predictors, for the report.
    """
    original, findings = _read(path, text, file_format)
    if report:
        refuse_to_replace(report, [path])
    if regression:
        _check_regression(original.values, regression, report)
    with threadpool_limits(1):
        comparison = imputation.compare(
            original.values,
            methods,
            protocols,
            share=share,
            repeats=repeats,
            outliers=outliers,
            time=time,
            seed=seed,
            progress=progress,
        )
        comparison = replace(comparison, findings=_all_findings(findings, comparison.findings))
        if report:
            write_report(report, path.name, comparison, original.units, regression)
    return comparison


def _read(path: Path, text: Sequence[str], file_format: FileFormat) -> tuple[Original, list[Finding]]:
    """The file is read twice: for its values, and for the text of every cell."""
    table = file_format.read(path, text)
    cell_texts = file_format.read(path, _EVERY_COLUMN).frame
    values, about_text = protect_text(table.frame, cell_texts, is_missing, _is_reading)
    findings = [finding for finding in table.findings if finding.code != "not_a_number"]  # about_text says more
    return Original(values, cell_texts, table.units, table.below_limit, table.above_limit), findings + about_text


def _is_reading(word: str) -> bool:
    has_figure = bool(re.search(r"[\d<>≤≥]", word))
    return (has_figure and not is_loggers_code(word)) or squeezed(word) in _RESULTS_IN_WORDS


def _all_findings(of_reader: Sequence[Finding], of_method: Sequence[Finding]) -> tuple[Finding, ...]:
    """The reader has decided what is text, and says so itself."""
    return (*of_reader, *(finding for finding in of_method if finding.code != "left_as_text"))


def _check_regression(frame: pd.DataFrame, names: Sequence[str], report: Path | None) -> None:
    numeric = frame.select_dtypes("number").columns
    if not report:
        raise ConfigError("The regression is shown in the report, so add --report FILE.")
    if len(set(names)) < max(len(names), 2) or not set(names) <= set(numeric):
        raise ConfigError(f"A regression needs a response and different predictors from: {', '.join(numeric)}.")
