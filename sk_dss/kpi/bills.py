"""Sharing bills among their days, so that a period's KPIs can count them."""

from collections.abc import Sequence

import numpy as np

from sk_dss.glossary import GENERATED
from sk_dss.kpi.consumption import METERED_SHARE, own_power
from sk_dss.records import DAY, Bill, Columns


def with_bills(
    days: Columns, bills: Sequence[Bill], starts: np.ndarray, ends: np.ndarray
) -> tuple[Columns, np.ndarray, Columns]:
    """A working copy with each whole bill shared among its days, the basis of each period, and those days.

    The basis is "bills", "bought" if any of the period's bills stands in for consumption, or None if it uses no bill.
    The shares add up to the bill again, and are never shown or stored. A bill outranks sub-meters, in all its period.
    """
    billed = np.full(len(starts), None)
    if not bills:
        return days | own_power(days), billed, {}
    dates = days["date"]
    shared = {bill.variable: days.get(bill.variable, np.full(len(dates), np.nan)).copy() for bill in bills}
    from_bills = {variable: np.zeros(len(dates), dtype=bool) for variable in shared}
    submetered = "submeters" in days.get("energy_basis", ())
    for bill in bills:
        first, last = np.datetime64(bill.start), np.datetime64(bill.end)
        holding = np.flatnonzero((starts <= first) & (last <= ends))
        if not len(holding):
            continue
        values, length = shared[bill.variable], (bill.end - bill.start).days + 1
        rows = slice(*np.searchsorted(dates, [first, last + DAY]))
        is_consumption, period = bill.variable == "energy_kwh", holding[0]
        if is_consumption and submetered and not billed[period]:
            values[(starts[period] <= dates) & (dates <= ends[period])] = np.nan
        if np.isfinite(values[rows]).sum() < METERED_SHARE * length:
            values[rows] = bill.value / length
            from_bills[bill.variable][rows] = True
            if is_consumption and billed[period] != "bought":
                billed[period] = "bought" if bill.origin == "bought" else "bills"
    if generation := [from_bills[name] for name in GENERATED if name in from_bills]:
        from_bills["own_power_kwh"] = np.any(generation, axis=0)
    return days | shared | own_power(days | shared), billed, from_bills
