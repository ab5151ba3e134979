"""Values as readers get them in JSON: numbers to ten decimals, dates as ISO 8601 text, and null for what is missing."""

from collections.abc import Mapping
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

_DECIMALS = 10
_TOO_LARGE_TO_ROUND = 2**19  # from here on, a float has no tenth decimal


def json_value(value: object) -> Any:
    """A value, with all that it holds, ready for ``sk_dss.serial.to_json``."""
    if isinstance(value, str | int):
        return value
    if isinstance(value, float | np.floating):
        return round(float(value), _DECIMALS)
    if isinstance(value, Mapping):
        return {key: json_value(each) for key, each in value.items()}
    if isinstance(value, list | tuple | set | range):
        return [json_value(each) for each in value]
    if isinstance(value, np.ndarray | pd.Series | pd.Index):
        return _json_array(value)
    if value is pd.NA or value is pd.NaT:
        return None
    return value.isoformat() if isinstance(value, date) else value


def _json_array(values: np.ndarray | pd.Series | pd.Index) -> Any:
    if values.dtype.kind == "f":
        return _rounded(np.asarray(values, float)).tolist()
    if values.dtype.kind == "M":
        return json_value(pd.DatetimeIndex(values).tolist())
    return json_value(values.tolist())


def _rounded(values: np.ndarray) -> np.ndarray:
    """The fraction is rounded by itself, because ``np.round`` can miss the last decimal of a large number."""
    roundable = np.abs(values) < _TOO_LARGE_TO_ROUND
    fraction, whole = np.modf(np.where(roundable, values, 0))
    scale = 10.0**_DECIMALS
    return np.where(roundable, (whole * scale + np.rint(fraction * scale)) / scale, values)
