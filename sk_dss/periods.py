"""Turning flagged days into a few findings, each about a period."""

from collections.abc import Callable, Mapping
from datetime import date, timedelta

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
    """A finding for each period of flagged days, of which the one at index 0 is ``first``.

    ``values_of`` gives the finding's values from the indices of the period's days. Their number is added as ``days``.
    """
    if not flagged.any():
        return []
    rows = np.flatnonzero(flagged)
    breaks = np.flatnonzero(np.diff(rows) > JOIN_DAYS) + 1
    findings = []
    latest_breaks = breaks[-(MOST_PERIODS[severity] - 1) :]
    for period in np.split(rows, latest_breaks):
        start, end = first + timedelta(int(period[0])), first + timedelta(int(period[-1]))
        findings.append(Finding(code, {**values_of(period), "days": len(period)}, severity, variable, start, end))
    return findings


def ends(values: NDArray[np.float64]) -> list[float]:
    """The lowest and the highest of some values, for a finding to quote."""
    return [float(values.min()), float(values.max())]
