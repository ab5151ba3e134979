"""What a plant's other records, and a series' own past, say about a spell of unusual values."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sk_dss import spells
from sk_dss.flagged_days import Rows
from sk_dss.metrics import Floats
from sk_dss.screening import median

HINDSIGHT_DAYS = 365
"""No verdict on a spell rests on a value from more than so many days after it."""

_SCATTER_WEIGHT = 1.5
_SCATTER_VALUES = 200
_BEYOND_PAST = 0.6  # of the limit
_ABRUPT = 0.5  # of the whole change
_STORM_MM = 10


@dataclass(frozen=True)
class Evidence:
    """A ``spell`` in a series of ``logs``, on the plant's days from ``first`` up to, but not including, ``stop``.

    ``records`` has the plant's daily values by name, with NaN for what is missing or set aside already.
    """

    spell: spells.Spell
    logs: Floats
    first: int
    stop: int
    records: Mapping[str, Floats]

    @property
    def count(self) -> int:
        return len(self.spell)

    @property
    def fell(self) -> bool:
        return self.spell.shift < 0

    @property
    def factor(self) -> float:
        """How many times too high or too low the values are; at least 1."""
        return float(np.exp(abs(self.spell.shift)))

    def exceeds(self, limit: float) -> bool:
        """Whether the spell abruptly passes a factor, with room for the series' scatter, to a level that is new.

        A plant that rests every weekend scatters widely, so a few low days are no news there.
        """
        if self.factor <= limit or spells.onset(self.logs, self.spell) < _ABRUPT:
            return False
        room = _SCATTER_WEIGHT * self._scatter / np.sqrt(self.count)
        is_new = spells.beyond_past(self.logs, self.spell) > _BEYOND_PAST * np.log(limit)
        return bool(is_new and abs(self.spell.shift) > np.log(limit) + room)

    def followed_by(self, *names: str, least: int = 1) -> float:
        """The largest share of the spell's change that one of these variables made too: 1 for all, 0 for none.

        NaN if none of them has ``least`` values on the spell's days.
        """
        return float(np.fmax.reduce([self._share(name, least) for name in names], initial=np.nan))

    def opposed_by(self, *names: str, least: int = 1) -> float:
        """Like ``followed_by``, for a change the other way, as a concentration makes when the flow rises."""
        return float(np.fmax.reduce([-self._share(name, least) for name in names], initial=np.nan))

    def rained(self) -> bool:
        """Whether heavy rain fell on the spell's first day or on the day before."""
        rain = self.records.get("rain_mm")
        return rain is not None and bool((rain[max(self.first - 1, 0) : self.first + 1] >= _STORM_MM).any())

    @cached_property
    def _scatter(self) -> float:
        """The departure, on the spell's side, that one in twenty of the other values passes.

        Later values count only in a young record, so that a verdict on an old spell stays as it is.
        """
        apart = np.sign(self.spell.shift) * spells.departures(self.logs[: max(self.spell.start, _SCATTER_VALUES)])
        others = np.sort(np.delete(apart, slice(self.spell.start, self.spell.stop)))
        return max(float(others[-1 - len(others) // 20]), 0.0) if len(others) else 0.0

    def _share(self, name: str, least: int) -> float:
        if name not in self.records:
            return np.nan
        rows: Rows = np.flatnonzero(self.records[name][: self.stop + HINDSIGHT_DAYS] > 0)
        start, stop = np.searchsorted(rows, [self.first, self.stop]).tolist()
        if stop - start < least or stop - start == len(rows):
            return np.nan
        logs = np.log(self.records[name][rows])
        level = median(logs[start:stop])
        # The end of a wet spell is a change from the recent level, but not from the long run, and excuses nothing.
        long_run = median(logs[max(start - spells.PAST, 0) : start] if start else logs[stop:])
        recent = spells.usual_level(logs, start) if start else long_run
        change = min(level - recent, level - long_run, key=abs)
        return change / self.spell.shift
