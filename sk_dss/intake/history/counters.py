"""Running counters: what a meter added from one reading to the next."""

import numpy as np

from sk_dss.intake.tables.cells import Floats, Mask

_LOOK_AHEAD = 2_000
_LEAP = 50
FREE_FALLS = 2


def mostly_rises(readings: Floats) -> bool:
    """Whether readings could be a counter's, resets and glitches allowed."""
    return tally(readings) >= -FREE_FALLS


def tally(readings: Floats) -> float:
    """A quarter of the rises less the falls. That of a run of readings is the sum of those of its parts."""
    change = np.diff(readings)
    return float(np.count_nonzero(change > 0) / 4 - np.count_nonzero(change < 0))


def is_steady(readings: Floats) -> bool:
    """Whether readings have no fall and nothing that could be a leap, so that each increase is what it seems."""
    change = np.diff(readings)
    return bool(((change == 0) | ((change > 0) & (change <= readings[1:] / 2))).all())


def only_rises(readings: Floats) -> bool:
    """Whether daily values can hardly be anything but a counter's: many, uneven and all but never falling."""
    change = np.diff(readings)
    if len(change) < 20 or np.count_nonzero(change > 0) < 0.95 * len(change):
        return False
    return bool(np.count_nonzero(np.abs(np.diff(change)) > 0.01 * np.median(change)) > len(change) / 2)


def sound(readings: Floats) -> Mask:
    """The readings that are not a passing glitch, which is a spike or a dip from which the counter jumps back.

    After a true reset the counter climbs from its new start instead, so the only falls that remain are resets.
    """
    keep = np.ones(len(readings), bool)
    for fall in np.flatnonzero(np.diff(readings) < 0) + 1:
        before, after = readings[fall - 1], readings[fall : fall + _LOOK_AHEAD]
        if not keep[fall - 1]:
            continue
        back = int(np.argmax(after >= before))
        if fall > 1 and keep[fall - 2] and after[0] >= readings[fall - 2] > 0:
            keep[fall - 1] = False
        elif back and after[back] - after[back - 1] >= 0.9 * (before - after[0]):
            keep[fall : fall + back] = False
    return keep


def increases(readings: Floats) -> Floats:
    """What was added between each sound reading and the next; NaN where that cannot be known.

    That is across a reset, and across a leap to a count that the meter cannot have gathered since the last reading.
    """
    change = np.diff(readings)
    usual = np.median(change[change > 0]) if (change > 0).any() else 0
    return np.where((change < 0) | ((change > _LEAP * usual) & (change > readings[1:] / 2)), np.nan, change)
