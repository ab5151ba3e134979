"""Columns as CSV in UTF-8. Whole columns are spelt at once, since ``DataFrame.to_csv`` takes far longer."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np
import orjson
import pandas as pd

_FORMULA = re.compile(r"(?!(?:-+|[-+]\d[\d.,]*)\Z)[=+\-@\t\r]")  # but not a dash or a signed number
_NEEDS_QUOTES = re.compile('[",\r\n]')


def csv_header(names: Iterable[object]) -> bytes:
    """The first line."""
    return b",".join(map(_field, names)) + b"\n"


def csv_rows(columns: Sequence[np.ndarray]) -> bytes:
    """A line for each row. Numbers have ten significant digits, which hides the noise of arithmetic."""
    if not (columns and len(columns[0])):
        return b""
    fields: list[list[bytes]] = []
    for numeric, run in groupby(columns, lambda column: column.dtype.kind == "f" and not np.isinf(column).any()):
        alike = list(run)
        fields += [_numbers(alike)] if numeric else map(_texts, alike)
    # A lone empty field is quoted, or readers would skip its row as a blank line.
    return b"\n".join([b",".join(row) or b'""' for row in zip(*fields, strict=True)]) + b"\n"


def _numbers(columns: list[np.ndarray]) -> list[bytes]:
    """Each row's fields, already joined: an array of numbers in JSON is CSV but for its brackets and nulls."""
    block = np.column_stack([*columns, np.full(len(columns[0]), np.nan)])  # so that a comma follows every number
    known = np.flatnonzero(np.abs(block) > 1e-12)
    values = block.take(known)
    scale = 10 ** np.maximum(9 - np.floor(np.log10(np.abs(values))), 0)
    block.put(known, np.rint(values * scale) / scale)
    spelt = orjson.dumps(block, option=orjson.OPT_SERIALIZE_NUMPY)
    return spelt.translate(None, b"[nul").replace(b".0,", b",")[:-3].split(b",],")


def _texts(column: np.ndarray) -> list[bytes]:
    if column.dtype.kind == "M":
        return list(column.astype(bytes).tolist())
    codes, distinct = pd.factorize(column)
    return list(np.array([*map(_field, distinct.tolist()), b""], dtype=object)[codes].tolist())


def _field(value: object) -> bytes:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    text = f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else str(value)
    return ('"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text).encode()
