"""Whether a meter, a laboratory or a supplier is later than its own habit. All figures here are product defaults."""

from typing import Literal

import numpy as np

from sk_dss.flagged_days import Rows

Reporter = Literal["meter", "laboratory", "bill"]

_HABIT_DAYS = 365
_FEWEST_GAPS = 3
_LONG_GAP = 0.95  # the share of gaps that are no longer than an ordinary long one, such as a weekend
_METER_LATE_DAYS = 1
_LAB_LATE_DAYS = 14
_BILL_LATE_DAYS = 45


def usual_gap_if_overdue(reported: Rows, last_row: int, reporter: Reporter, late_days: int | None = None) -> int | None:
    """The usual days between a variable's values, if the next is overdue.

    It is overdue when the wait is longer than 19 in 20 of its gaps in its last year, plus the time that a value takes
    to arrive. That is 1 day for a meter and 14 for a laboratory. For a bill it is one and a half periods, and at most
    45 days. So a daily meter is overdue when three days are missing.

    Parameters
    ----------
    reported : numpy.ndarray
        The days that have a value, as rising numbers; for bills, their last days. It takes four to show a habit.
    last_row : int
        The number of the last day on which the plant reported anything.
    reporter : str
        "meter", "laboratory" or "bill".
    late_days : int, optional
        The days that a value takes to arrive, in place of the figures above.

    Returns
    -------
    int or None
        The median gap in days, or None if nothing is overdue.
    """
    if len(reported) <= _FEWEST_GAPS or last_row - reported[-1] <= 1:
        return None
    recent = max(int(np.count_nonzero(reported > reported[-1] - _HABIT_DAYS)), _FEWEST_GAPS + 1)
    gaps = np.sort(np.diff(reported[-recent:]))
    usual, long = int(gaps[len(gaps) // 2]), int(gaps[int(_LONG_GAP * (len(gaps) - 1))])
    if late_days is None:
        by_reporter = {
            "meter": _METER_LATE_DAYS,
            "laboratory": _LAB_LATE_DAYS,
            "bill": min(1.5 * usual, _BILL_LATE_DAYS),
        }
        late_days = int(by_reporter[reporter])
    # A sample may be taken early in one month and late in the next.
    wait = max(long, 1.5 * usual) if reporter == "laboratory" else long
    return usual if last_row - reported[-1] > wait + late_days else None
