"""The days that are too old for late results, so that what was found in them holds until they are corrected."""

import zlib
from collections.abc import Iterable, Sequence
from datetime import date, timedelta

from sk_dss.config.sources import Confirmation
from sk_dss.records import Columns, Suspect, Verdicts
from sk_dss.serial import to_json

_LATE_DAYS = 60  # product default


class OldDays:
    """The first ``count`` days of some ``columns``, whose first day is ``first``.

    They end with a month, so that they stay the same from one day to the next. Make this before any suspect value is
    set aside. ``earlier`` are the verdicts that will be asked about.
    """

    def __init__(
        self, columns: Columns, first: date, confirmed: Sequence[Confirmation], earlier: Iterable[Verdicts]
    ) -> None:
        days = max(map(len, columns.values()), default=0)
        self.first = first
        self.count = max(((first + timedelta(days - _LATE_DAYS)).replace(day=1) - first).days, 0)
        self._of_values: dict[int, int] = {}
        for count in {self.count, *(each.days for each in earlier)}:
            checksum = zlib.crc32(to_json([first, list(columns), confirmed]))
            for column in columns.values():
                checksum = zlib.crc32(column[:count].tobytes(), checksum)
            self._of_values[count] = checksum

    def checksum(self, suspects: Sequence[Suspect], count: int) -> int:
        """Of the values and confirmations of the first ``count`` days, and of what ``suspects`` takes out of those."""
        stop = self.first + timedelta(count)
        taken = [(each.variable, [day for day in each.values if day < stop]) for each in suspects if each.start < stop]
        return zlib.crc32(to_json(taken), self._of_values[count])

    def still_hold(self, verdicts: Verdicts, suspects: Sequence[Suspect]) -> bool:
        """Whether the days that some verdicts rest on are as they were, with the same ``suspects`` set aside."""
        return verdicts.days <= self.count and verdicts.checksum == self.checksum(suspects, verdicts.days)
