"""Spreading a year's budget over its months, and judging a year against it."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from sk_dss.config.planning import Budget
from sk_dss.kpi.ranged import Ranged
from sk_dss.metrics import Floats
from sk_dss.records import DAY, month_ends

ADDITIVE = ("energy_kwh", "energy_bought_kwh", "cost")
"""The figures of a budget that add up over months and plants."""

Status = Literal["on_track", "at_risk", "off_track", "met", "missed", "too_close", "unknown"]


def days_in(months: np.ndarray) -> Floats:
    """The length of each month, given as a date or as text such as 2024-02."""
    return np.asarray((month_ends(months) - months.astype("datetime64[M]")) / DAY + 1)


def fleet_budget(own: Budget | None, plants: Sequence[Budget | None]) -> Budget:
    """The fleet's ``own`` figures. For a total that it lacks, the sum of the plants' figures, if each plant has one."""
    amounts = {name: [getattr(budget, name, None) for budget in plants] for name in ADDITIVE}
    sums = {name: sum(filter(None, each)) for name, each in amounts.items() if each and None not in each}
    return Budget(**sums | (own.model_dump(exclude_none=True) if own else {}))


def phased(amount: float, months: np.ndarray, last_year: Floats | None = None) -> Floats:
    """A year's amount by month: in the proportions of the year before, or by days if any of its months is unknown.

    Parameters
    ----------
    amount : float
        The whole year's, in any unit.
    months : numpy.ndarray
        The year's twelve months.
    last_year : numpy.ndarray, optional
        The same quantity in each of the twelve months before those.

    Returns
    -------
    numpy.ndarray
        Twelve parts that add up to the amount. The method is a product default.

    Examples
    --------
    >>> phased(365, np.arange("2027-01", "2028-01", dtype="datetime64[M]"))[:2].tolist()
    [31.0, 28.0]
    """
    is_known = last_year is not None and len(last_year) == len(months) and (last_year > 0).all()
    weights = np.asarray(last_year) if is_known else days_in(months)
    return np.asarray(amount * weights / weights.sum())


def status(outlook: Ranged | None, limit: float, *, at_least: bool = False, is_over: bool = False) -> Status:
    """How the ``outlook`` for a year stands to a limit, which it should stay within, or reach ``at_least``.

    While the year lasts, it is "on_track" if its whole range keeps the limit, "off_track" if its likeliest value does
    not, and else "at_risk". Once it ``is_over`` it is "met" or "missed", or "too_close" with the limit in its range.
    """
    if outlook is None or np.isnan(outlook.value):
        return "unknown"
    sign = -1 if at_least else 1
    excess = outlook.less(Ranged(limit, limit, limit)).times(sign)
    if is_over:
        return "met" if excess.high <= 0 else "missed" if excess.low > 0 else "too_close"
    return "on_track" if excess.high <= 0 else "off_track" if excess.value > 0 else "at_risk"
