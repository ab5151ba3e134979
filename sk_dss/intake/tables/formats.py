"""From a file's bytes to its tables. The formats are told apart by their content."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd

from sk_dss.config.sources import ReadingOptions, Reference
from sk_dss.findings import DataError
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.delimited import read_delimited
from sk_dss.intake.tables.encoding import as_utf8
from sk_dss.intake.tables.green_button import read_green_button
from sk_dss.intake.tables.grid import Grid, from_frame
from sk_dss.intake.tables.headers import role_headers
from sk_dss.intake.tables.json_rows import read_json
from sk_dss.intake.tables.layouts import untangled
from sk_dss.intake.tables.nem12 import nem12_delimiter, read_nem12
from sk_dss.intake.tables.sheets import sheets_of_records
from sk_dss.intake.tables.workbooks.values import OLD_EXCEL, ZIP, read_workbook

_JSON = re.compile(rb'\s*(?:\{\s*["}]|\[\s*[\[{\]])')
_MARKUP = re.compile(rb"\s*<(?:!doctype|!--|html|\?xml|(?:\w+:)?feed)", re.IGNORECASE)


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


def read_grids(
    content: bytes | pd.DataFrame, source: ReadingOptions, text: Sequence[Reference] = (), ends_lines: bool = False
) -> list[Grid]:
    """The tables in a file: one, or one for each of a workbook's sheets unless ``source`` names a sheet.

    The file's writer ``ends_lines`` if its last row is known to have an end of line whenever it is whole.
    """
    if isinstance(content, pd.DataFrame):
        return [from_frame(content, source, text)]
    if content.startswith((ZIP, OLD_EXCEL)):
        return read_workbook(content, source, text)
    content = as_utf8(content, source.encoding)
    if _JSON.match(content):
        return [read_json(content, source, text)]
    if delimiter := nem12_delimiter(content):
        return [read_nem12(content, delimiter, source)]
    if _MARKUP.match(content):
        if b"IntervalBlock" in content:
            return [read_green_button(content, source)]
        raise DataError("is a web page or XML, not a table; save it as CSV or as a workbook")
    return [read_delimited(content, source, text, ends_lines)]


def grids_of(content: bytes | pd.DataFrame, source: ReadingOptions, ends_lines: bool = False) -> list[Grid]:
    """The tables of one plant's records, from which ``where`` can choose rows. The names of plants stay words."""
    grids = read_grids(content, source, [*source.where, *role_headers("plant")], ends_lines)
    return untangled(sheets_of_records([grid for grid in grids if len(grid)], source))
