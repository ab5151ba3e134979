"""The table in a JSON document: a list of objects or of rows, or an object of lists."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd

from sk_dss.config.sources import ReadingOptions, Reference
from sk_dss.findings import DataError
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.grid import Grid, from_frame, from_rows
from sk_dss.intake.tables.snippets import source_hint

_DEEPEST = 20


def read_json(content: bytes, source: ReadingOptions, text: Sequence[Reference]) -> Grid:
    """The rows at ``source.records``, or else the document's only ones."""
    limits.check(len(content), limits.WORKBOOK_BYTES, "bytes of JSON")
    data = document = _parsed(content)
    for key in source.records.split(".") if source.records else ():
        if not isinstance(data, dict) or key not in data:
            raise _elsewhere(f"has no '{key}' on the way to records = \"{source.records}\".", document)
        data = data[key]
    if isinstance(data, dict):
        lists = {key: value for key, value in data.items() if isinstance(value, list)}
        if len(lists) > 1 and len(set(map(len, lists.values()))) == 1:
            limits.check(len(lists), limits.COLUMNS, "columns")
            data = [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
        elif len(lists) == 1:
            [data] = lists.values()
    if _are_all(data, dict):
        rows = [dict(_fields(row)) for row in data]
        _check_shape(rows, len({key for row in rows for key in row}))
        return from_frame(pd.DataFrame(rows), source, text)
    if _are_all(data, list):
        _check_shape(data, max(map(len, data)))
        return from_rows([list(map(_flat, row)) for row in data], source, text)
    raise _elsewhere(f"holds no single list of rows: {_why_no_rows(data)}.", document)


def _parsed(content: bytes) -> Any:
    """The document, or a list of them if each line has one, as in JSON Lines."""
    try:
        return json.loads(content)
    except RecursionError:
        raise DataError("is JSON that is nested too deeply") from None
    except ValueError as error:
        with suppress(ValueError, RecursionError):
            return [json.loads(line) for line in content.splitlines() if line.strip()]
        is_cut = not content.rstrip().endswith((b"}", b"]")) or getattr(error, "pos", 0) >= len(
            content.decode().rstrip()
        )
        cause = "it breaks off, as if it were cut short" if is_cut else error
        raise DataError(f"is not valid JSON: {cause}") from None


def _why_no_rows(data: Any) -> str:
    """No value is quoted, since a server's answer may repeat a token."""
    if isinstance(data, list):
        kind = type(data[0]) if isinstance(data[0], dict | list) else dict
        odd = next(number for number, row in enumerate(data, 1) if not isinstance(row, kind))
        return f"item {odd} of its list is no {'object' if kind is dict else 'list'} of cells"
    if not isinstance(data, dict):
        return "there is only one value"
    if lengths := [f"'{key[:40]}' has {len(value)}" for key, value in data.items() if isinstance(value, list)]:
        return f"its lists differ in length ({', '.join(lengths[:5])})"
    return f"it has only the keys {', '.join(repr(key[:40]) for key in list(data)[:5])}" if data else "it is empty"


def _are_all(data: Any, kind: type) -> bool:
    return isinstance(data, list) and all(isinstance(row, kind) for row in data)


def _check_shape(rows: Sequence[Any], columns: int) -> None:
    """Rows that each have keys of their own would make a table that is nearly all blank, and too large to hold."""
    limits.check_shape(len(rows), columns)
    filled = sum(map(len, rows))
    limits.check(len(rows) * columns - 20 * filled, limits.EMPTY_CELLS, "blank cells")


def _fields(row: dict[str, Any], prefix: str = "", depth: int = 0) -> Iterator[tuple[str, object]]:
    """An object's values, with those of an inner object under names such as ``meter.kwh``."""
    for key, value in row.items():
        if isinstance(value, dict) and depth < _DEEPEST:
            yield from _fields(value, f"{prefix}{key}.", depth + 1)
        else:
            yield prefix + key, _flat(value)


def _flat(cell: object) -> object:
    """A list or an object within a cell becomes text, and so does a number that is too long to be one."""
    is_huge = isinstance(cell, int) and abs(cell) > 1e300
    return str(cell) if is_huge or isinstance(cell, list | dict) else cell


def _elsewhere(problem: str, document: object) -> DataError:
    """The error with a hint at the places that hold rows, the longest first."""
    places = [path for _, path in sorted(_places(document, ()), reverse=True)][:5]
    return DataError(problem, source_hint("records", places, "{write} where the rows are: {line}") if places else None)


def _places(data: object, path: tuple[str, ...]) -> Iterator[tuple[int, str]]:
    if not isinstance(data, dict) or len(path) > _DEEPEST:
        return
    lengths = [len(value) for value in data.values() if isinstance(value, list)]
    if path and len(lengths) > 1 and len(set(lengths)) == 1:
        yield lengths[0], ".".join(path)
    for key, value in data.items():
        if "." not in key:
            if value and (_are_all(value, dict) or _are_all(value, list)):
                yield len(value), ".".join((*path, key))
            yield from _places(value, (*path, key))
