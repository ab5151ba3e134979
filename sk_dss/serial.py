"""JSON, as the whole product writes it; and messages in a form that suits it."""

from collections.abc import Callable, Mapping
from datetime import date
from typing import Any

import numpy as np
import orjson
from pydantic import BaseModel

from sk_dss.findings import Message, Value


def to_json(value: object, otherwise: Callable[[Any], object] | None = None) -> bytes:
    """A value as JSON in UTF-8. It may hold dates, dataclasses, settings and arrays. NaN and infinity become null.

    A function given as ``otherwise`` makes plain data of any other kind of value.
    """
    return orjson.dumps(value, otherwise or _plain, orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS)


def from_json(text: str | bytes) -> Any:
    """The value of a JSON text."""
    return orjson.loads(text)


def _plain(value: object) -> object:
    """What the encoder does not know, as something that it does."""
    if isinstance(value, BaseModel):
        return orjson.Fragment(value.model_dump_json())
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset | tuple):
        return list(value)
    return str(value)


def packed(values: Mapping[str, Value]) -> dict[str, Any]:
    """A message's values as plain data, from which ``unpacked`` gives the days and the inner messages back."""
    return {name: _packed(value) for name, value in values.items()}


def unpacked(values: Mapping[str, Any]) -> dict[str, Value]:
    """What ``packed`` was given, with lists for tuples."""
    return {name: _unpacked(value) for name, value in values.items()}


def _packed(value: Value) -> object:
    if isinstance(value, date):
        return {"day": value.isoformat()}
    if isinstance(value, Message):
        return {"code": value.code, "values": packed(value.values)}
    if isinstance(value, list | tuple):
        return list(map(_packed, value))
    if isinstance(value, float) and not np.isfinite(value):
        return {"number": str(value)}
    return value.item() if isinstance(value, np.generic) else value


def _unpacked(value: Any) -> Value:
    match value:
        case {"day": day}:
            return date.fromisoformat(day)
        case {"code": code, "values": values}:
            return Message(code, unpacked(values))
        case {"number": number}:
            return float(number)
        case list():
            return list(map(_unpacked, value))
    plain: Value = value
    return plain
