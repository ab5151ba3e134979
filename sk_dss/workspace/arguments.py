"""Checking the arguments that the public functions share."""

from collections.abc import Callable
from datetime import date, datetime
from functools import wraps
from inspect import signature
from numbers import Integral
from typing import ParamSpec, TypeVar

from sk_dss.findings import ConfigError

P = ParamSpec("P")
R = TypeVar("R")


def public(function: Callable[P, R]) -> Callable[P, R]:
    """Explain a ``workspace`` or a ``window`` of the wrong type, which would otherwise fail far from the call."""
    form = signature(function)

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        call = form.bind(*args, **kwargs)
        given = call.arguments
        if not isinstance(given["workspace"], form.parameters["workspace"].annotation):
            kind = type(given["workspace"]).__name__
            raise ConfigError(f"{function.__name__} takes a workspace first, not a {kind}: sk_dss.Workspace(folder)")
        if "window" in given:
            if not isinstance(given["window"], Integral):
                raise ConfigError(f"a window is a whole number of days, such as 30, not {given['window']!r}")
            given["window"] = int(given["window"])  # neither timedelta nor SQLite takes NumPy's for a number
        return function(*call.args, **call.kwargs)

    return checked


def as_day(day: date | str) -> date:
    """A date, the day of a time, or ISO text, as a plain date."""
    try:
        parsed = day if isinstance(day, date) else datetime.fromisoformat(str(day))
        return date(parsed.year, parsed.month, parsed.day)
    except (TypeError, ValueError):
        raise ConfigError(f"{day!r} is not a date: write one as 2024-03-14") from None
