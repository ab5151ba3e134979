"""Spells in which a series lies far from its usual level, or stands still. Nothing here knows what the values are.

Series are logarithms without NaN, so a difference is a ratio.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import isclose

import numpy as np
from numpy.typing import NDArray

from sk_dss.metrics import Floats
from sk_dss.screening import median, runs

RECENT = 28  # the values that set the usual level
PAST = 730  # the values that show what levels a series has had
_STRIDE = 7  # the usual level is renewed after this many values
_EDGE = 5  # the values on either side of a start that show whether it was abrupt
_BACK_AT_LEVEL = 1.0  # a spell ends after one ordinary value if it is very deep, and after three if it is a halving
_MOST_ROUNDS = 5
_NEAR = 0.8
_CHANCE = 1e-3

Limits = Mapping[int, float]
"""For spells of so many values or more, the factor that they must pass."""


@dataclass(frozen=True)
class Spell:
    """The values from ``start`` up to, but not including, ``stop``. They lie ``shift`` above the ``usual`` level.

    A search came upon it at the index ``found_at``. No value from the index ``read_to`` on can move its edges.
    """

    start: int
    stop: int
    usual: float
    shift: float
    found_at: int = 0
    read_to: int = 0

    def __len__(self) -> int:
        return self.stop - self.start


def usual_level(logs: Floats, before: int) -> float:
    """The level that a series had just before an index.

    Parameters
    ----------
    logs : numpy.ndarray
        The logarithms of the series.
    before : int
        The index, whose own value does not count.

    Returns
    -------
    float
        The median of up to 28 earlier logarithms; at index 0, the first one.

    Notes
    -----
    The number of values is a product default.
    """
    return median(logs[max(before - RECENT, 0) : max(before, 1)])


def departures(logs: Floats) -> Floats:
    """How far each value lies from the median of the 28 before it, which is renewed every seventh value.

    Parameters
    ----------
    logs : numpy.ndarray
        The logarithms of the series. The first one stands in for the time before it.

    Returns
    -------
    numpy.ndarray
        For each value, the logarithm of its ratio to that median.

    Notes
    -----
    The figures are product defaults.
    """
    padded = np.concatenate([np.full(RECENT, logs[0]), logs])
    windows = np.sort(padded[np.arange(0, len(logs), _STRIDE)[:, None] + np.arange(RECENT)])
    levels = (windows[:, RECENT // 2 - 1] + windows[:, RECENT // 2]) / 2
    return np.asarray(logs - levels.repeat(_STRIDE)[: len(logs)])


def find_spells(logs: Floats, first: int, falls: Limits, rises: Limits) -> Iterator[Spell]:
    """The spells that may well pass one of the limits below or above the usual level.

    Parameters
    ----------
    logs : numpy.ndarray
        The logarithms of the series.
    first : int
        The index from which to search.
    falls, rises : mapping of int to float
        For spells of so many values or more, the factor that they must pass. ``{1: 2, 3: 1.55}`` asks for a factor of 2
        in a single value, or of 1.55 in three.

    Yields
    ------
    Spell
        Candidates, which may overlap. The caller decides whether each one is suspect.

    Notes
    -----
    The method is a product default.
    """
    skipped = max(first - RECENT, 0) // _STRIDE * _STRIDE  # these values set no usual level from ``first`` on
    later, apart = logs[skipped:], departures(logs[skipped:])
    least = np.log(min([*falls.values(), *rises.values()]))
    if np.abs(apart).max() <= least:
        return
    is_far = _is_far(-later, -apart, falls) | _is_far(later, apart, rises)
    spell = Spell(0, 0, 0.0, 0.0)
    for index in (first + np.flatnonzero(is_far[first - skipped :])).tolist():
        if index < spell.stop and abs(logs[index] - spell.usual - spell.shift) < least:
            continue  # more of the same
        shift = float(apart[index - skipped])
        spell = _settled(logs, Spell(index, index + 1, float(logs[index]) - shift, shift, index))
        at_first = median(logs[spell.start : spell.stop][:RECENT]) - spell.usual
        spell = replace(spell, shift=min(spell.shift, at_first, key=abs))  # a season that follows is no part of a step
        yield spell


def _is_far(logs: Floats, apart: Floats, limits: Limits) -> NDArray[np.bool_]:
    """The values above a limit whose successors, as many as that limit asks for, come near it on average."""
    is_far = np.zeros(len(logs), bool)
    for count, factor in limits.items():
        above = np.flatnonzero(apart[: max(len(logs) - count + 1, 0)] > np.log(factor))
        if len(above):
            means = logs[above[:, None] + np.arange(count)].sum(axis=1) / count
            is_far[above] |= means - logs[above] + apart[above] > _NEAR * np.log(factor)
    return is_far


def _settled(logs: Floats, guess: Spell) -> Spell:
    """Seek the edges again until they stay. They depend on the spell's depth, which one value tells only roughly."""
    for _ in range(_MOST_ROUNDS):
        is_typical = np.sign(guess.shift) * (logs[guess.start : guess.stop] - guess.usual - guess.shift) >= 0
        spell = _around(logs, guess.start + int(is_typical.argmax()), guess)
        if (spell.start, spell.stop) == (guess.start, guess.stop) and isclose(spell.shift, guess.shift, rel_tol=0.2):
            break
        guess = spell
    return spell


def _around(logs: Floats, index: int, guess: Spell) -> Spell:
    """The stretch around an index whose values are nearer to the guessed spell's level than to the usual one."""
    nearer = np.sign(guess.shift) * (logs - guess.usual - guess.shift / 2)
    (before, _), (after, read) = _extent(nearer[:index][::-1]), _extent(nearer[index + 1 :])
    start, stop, read_to = index - before, index + 1 + after, max(index + 1 + read, guess.read_to)
    usual = usual_level(logs, start)
    return Spell(start, stop, usual, median(logs[start:stop]) - usual, guess.found_at, read_to)


def _extent(nearer: Floats) -> tuple[int, int]:
    """How many values still belong to a spell, and how many it took to tell.

    They belong to it up to the peak of their running sum, before that drops for good.
    """
    total = np.concatenate([[0.0], np.cumsum(nearer)])
    dropped = np.maximum.accumulate(total) - total > _BACK_AT_LEVEL
    read = int(dropped.argmax()) if dropped.any() else len(total)
    return int(total[:read].argmax()), read


def onset(logs: Floats, spell: Spell) -> float:
    """The share of a spell's shift that came at once, at its start; or at its end, if it opens the series.

    Parameters
    ----------
    logs : numpy.ndarray
        The logarithms of the series.
    spell : Spell
        A spell in that series.

    Returns
    -------
    float
        About 1 for a step, and about 0 for a slow drift. It is 0 if the spell is the whole series.

    Notes
    -----
    The medians of up to five values on either side are compared. This is a product default.
    """
    if spell.start == 0:
        inside, outside = logs[max(spell.stop - _EDGE, 0) : spell.stop], logs[spell.stop : spell.stop + _EDGE]
    else:
        inside = logs[spell.start : min(spell.start + _EDGE, spell.stop)]
        outside = logs[max(spell.start - _EDGE, 0) : spell.start]
    return (median(inside) - median(outside)) / spell.shift if len(outside) else 0.0


def beyond_past(logs: Floats, spell: Spell) -> float:
    """How far a spell lies beyond the quartile of the earlier values on its side.

    Parameters
    ----------
    logs : numpy.ndarray
        The logarithms of the series. Up to 730 values before the spell count.
    spell : Spell
        A spell in that series.

    Returns
    -------
    float
        The logarithm of a ratio; below 0 if the spell's level is common. With under 14 earlier values, it is the size
        of the spell's shift.

    Notes
    -----
    The figures are product defaults.
    """
    past = np.sort(logs[max(spell.start - PAST, 0) : spell.start])
    if len(past) < RECENT // 2:
        return abs(spell.shift)
    level = spell.usual + spell.shift
    return float(level - past[-1 - len(past) // 4] if spell.shift > 0 else past[len(past) // 4] - level)


def standstills(values: Floats, least: int) -> list[tuple[int, int]]:
    """The runs of equal values, other than 0, that chance cannot explain.

    The chance of a repeat is taken from the rest of the series. So a coarse meter, or a week's total spread evenly over
    its days, has no standstill; nor has a series that never moves.

    Parameters
    ----------
    values : numpy.ndarray
        The readings themselves, not their logarithms, in any unit and without NaN.
    least : int
        The fewest equal values that make a run.

    Returns
    -------
    list of (int, int)
        For each run, its first index and the index after its last.

    Notes
    -----
    The method is a product default.
    """
    repeats = (values[1:] == values[:-1]) & (values[1:] != 0)
    if not repeats.any():
        return []
    found = []
    for start, stop in zip(*runs(repeats), strict=True):
        length = int(stop - start)
        others = len(repeats) - length
        if length + 1 >= least and others >= least:
            chance = (repeats.sum() - length + 1) / (others + 2)
            if chance < 0.8 and others * chance**length < _CHANCE:
                found.append((int(start), int(stop) + 1))
    return found
