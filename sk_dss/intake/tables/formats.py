"""From a file's bytes to its tables: delimited text, workbooks and JSON, told apart by their content."""

import io
import json
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from sk_dss.config.base import unknown
from sk_dss.config.sources import ReadingOptions, Reference
from sk_dss.findings import DataError, Finding, Hint
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.delimited import read_delimited
from sk_dss.intake.tables.encoding import as_utf8
from sk_dss.intake.tables.grid import Grid, find, from_frame, from_rows
from sk_dss.intake.tables.headers import role_headers

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_JSON = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\{\s*["}]|\[\s*[\[{\]])')


@contextmanager
def about(name: str) -> Iterator[None]:
    """A context in which the text of any DataError is made to start with ``name``, that of what is being read."""
    try:
        yield
    except DataError as error:
        raise error.of(replace(doubt, problem=f"{name}: {doubt.problem}") for doubt in error.doubts) from None


def read_file(path: Path) -> bytes:
    """A file's bytes, unless there are too many."""
    try:
        limits.check(path.stat().st_size, limits.FILE_BYTES, "bytes")
        return path.read_bytes()
    except OSError as error:
        raise DataError(f"cannot be read: {error.strerror}") from None


def read_grids(content: bytes | pd.DataFrame, source: ReadingOptions, text: Sequence[Reference] = ()) -> list[Grid]:
    """The tables in a file: one, or one for each sheet if ``source.sheet`` is ``*``."""
    if isinstance(content, pd.DataFrame):
        return [from_frame(content, source, text)]
    if content.startswith((_ZIP, _OLD_EXCEL)):
        return _read_workbook(content, source, text)
    if _JSON.match(content):
        return [_read_json(content, source, text)]
    if re.match(rb"\s*<(?:!doctype|html|\?xml)", content, re.IGNORECASE):
        raise DataError("is a web page or XML, not a table; save it as CSV or as a workbook")
    return [read_delimited(content, source, text)]


def grids_of(content: bytes | pd.DataFrame, source: ReadingOptions) -> list[Grid]:
    """The tables that have rows in a file or a query's result. The names of plants stay words."""
    return [grid for grid in read_grids(content, source, [*source.where, *role_headers("plant")]) if len(grid)]


def _read_workbook(content: bytes, source: ReadingOptions, text: Sequence[Reference]) -> list[Grid]:
    from python_calamine import CalamineError, SheetVisibleEnum, load_workbook

    def read(name: str) -> Grid:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        limits.check_shape(sheet.total_height, sheet.total_width)
        return from_rows(sheet.to_python(skip_empty_area=False), source, text, name)

    try:
        if content.startswith(_ZIP):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
            limits.check(unpacked, limits.WORKBOOK_BYTES, "bytes when unpacked")
        workbook = load_workbook(io.BytesIO(content))
        if source.sheet not in (None, "*"):
            # A number is a position, or failing that a name, such as a year.
            if not (found := find(workbook.sheet_names, source.sheet) or find(workbook.sheet_names, str(source.sheet))):
                raise DataError(unknown("sheet", str(source.sheet), workbook.sheet_names))
            return [read(workbook.sheet_names[found[0]])]
        grids = [read(sheet.name) for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise DataError(f"is not a workbook that can be read ({error})") from None
    tables = [grid for grid in grids if len(grid) > 1 and _has_digits(grid)] or sorted(grids, key=len)[-1:]
    if source.sheet == "*" or len(tables) < 2:
        return tables
    left_out = Finding("sheets_left_out", {"sheet": tables[0].sheet, "others": [grid.sheet for grid in tables[1:]]})
    return [replace(tables[0], findings=(left_out,))]


def _has_digits(grid: Grid) -> bool:
    """Whether at least two columns hold figures, which those of a cover sheet do not."""
    figures = (
        not np.isnan(cells.numbers).all() or any(word[:1].isdigit() for word in cells.words) for cells in grid.columns
    )
    return sum(figures) >= 2


def _read_json(content: bytes, source: ReadingOptions, text: Sequence[Reference]) -> Grid:
    """A list of objects or of rows, or an object of lists, found at ``source.records`` or as the only one."""
    limits.check(len(content), limits.WORKBOOK_BYTES, "bytes of JSON")
    try:
        data = json.loads(as_utf8(content, source.encoding))
    except (ValueError, RecursionError) as error:
        raise DataError(f"is not valid JSON: {error}") from None
    for key in source.records.split(".") if source.records else ():
        if not isinstance(data, dict) or key not in data:
            raise DataError(f"has no '{key}' on the way to records = \"{source.records}\"")
        data = data[key]
    if isinstance(data, dict):
        lists = {key: value for key, value in data.items() if isinstance(value, list)}
        if len(lists) > 1 and len(set(map(len, lists.values()))) == 1:
            data = [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
        elif len(lists) == 1:
            [data] = lists.values()
    if isinstance(data, list) and all(isinstance(row, dict) for row in data):
        return from_frame(pd.json_normalize(data).map(_flat), source, text)
    if isinstance(data, list) and all(isinstance(row, list) for row in data):
        return from_rows([list(map(_flat, row)) for row in data], source, text)
    hint = Hint("[[source]]", "records", '"data.rows"', "{write} where it is, such as {line}")
    raise DataError("holds no single list of rows.", hint)


def _flat(cell: object) -> object:
    """A list or an object within a cell becomes text."""
    return str(cell) if isinstance(cell, list | dict) else cell
