"""Turning flagged days into a few findings, each about a period."""

from collections.abc import Callable, Mapping
from datetime import date, timedelta
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sk_dss.findings import Finding, Severity, Value

Rows = NDArray[np.intp]

JOIN_DAYS = 14
"""Flagged days this close together belong to one period."""
MOST_PERIODS = {"info": 2, "warning": 3, "error": 3}
"""The latest periods are reported one by one; all earlier ones together make the first."""


def findings_on(
    flagged: NDArray[np.bool_],
    first: date,
    code: str,
    variable: str,
    values_of: Callable[[Rows], Mapping[str, Value]],
    severity: Severity = "warning",
) -> list[Finding]:
    """A finding for each period of flagged days.

    Flagged days that are up to 14 days apart belong to one period. The latest periods are reported one by one, and all
    earlier ones together make the first finding.

    Parameters
    ----------
    flagged : numpy.ndarray of bool
        A flag for every calendar day.
    first : datetime.date
        The day at index 0.
    code, variable : str
        The findings' code, and the variable that they are about.
    values_of : callable
        Gives a finding's values from the indices of its days. Their number is added as ``days``.
    severity : {"info", "warning", "error"}
        There are at most two findings of "info", and three of the others.

    Returns
    -------
    list of Finding
        Oldest first.

    Notes
    -----
    The figures are product defaults.
    """
    if not flagged.any():
        return []
    rows = np.flatnonzero(flagged)
    breaks = (np.flatnonzero(rows[1:] - rows[:-1] > JOIN_DAYS) + 1).tolist()
    findings = []
    for begin, stop in pairwise([0, *breaks[-(MOST_PERIODS[severity] - 1) :], len(rows)]):
        period = rows[begin:stop]
        start, end = first + timedelta(int(period[0])), first + timedelta(int(period[-1]))
        findings.append(Finding(code, {**values_of(period), "days": len(period)}, severity, variable, start, end))
    return findings


def ends(values: NDArray[np.float64]) -> list[float]:
    """The lowest and the highest of some values, for a finding to quote.

    Parameters
    ----------
    values : numpy.ndarray
        At least one value, in any unit.

    Returns
    -------
    list of float
        The lowest and the highest, in the same unit; NaN if any value is.
    """
    return [float(values.min()), float(values.max())]
