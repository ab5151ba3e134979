"""Joining what people entered by hand to what the sources gave."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import pairwise

import numpy as np
import pandas as pd

from sk_dss import glossary
from sk_dss.config.plant import Plant
from sk_dss.config.sources import Confirmation, Exclusion
from sk_dss.records import Bill, Entered, Entry, Records


@dataclass(frozen=True)
class Amount:
    """The ``value`` that an ``entry`` gives its variable from ``start`` to ``end`` inclusive."""

    entry: Entry
    start: date
    end: date
    value: float

    @property
    def days(self) -> int:
        return (self.end - self.start).days + 1

    @property
    def is_usable(self) -> bool:
        """No daily values are made from a total of several days, and only electricity can count as a whole."""
        return self.days == 1 or self.entry.variable in glossary.BILLED


def is_metered(variable: str) -> bool:
    """Whether a variable is a day's total, which a counter can give."""
    known = glossary.lookup(variable)
    return known is not None and known.daily == "total"


def amounts(entries: Sequence[Entry]) -> Iterator[Amount]:
    """What the entries say of the plant's days.

    A counter's reading gives the increase since the reading before, for the days from that one until the eve of its
    own. A counter's first reading gives nothing, and neither does one that is lower, as a new meter's is.
    """
    readings = sorted((each for each in entries if each.counter), key=lambda each: (each.variable, each.day))
    for before, after in pairwise(readings):
        if before.variable == after.variable and before.day < after.day and before.value <= after.value:
            yield Amount(after, before.day, after.day - timedelta(1), round(after.value - before.value, 6))
    for entry in entries:
        if not entry.counter:
            yield Amount(entry, entry.day, entry.day, entry.value)


def with_entries(records: Records, entries: Sequence[Entry], until: date = date.min) -> Records:
    """The records with the entries in place of what the sources gave.

    A meter's value lengthens the records to its day. So does ``until``. A lab result for a later day waits until
    they reach it, or it would hide that a source has stopped.
    """
    given = [each for each in amounts(entries) if each.is_usable]
    if not given:
        return records
    index = records.days.index
    ends = [day for each in given if is_metered(each.entry.variable) for day in (each.start, each.end)]
    ends += [day.date() for day in (*index[:1], *index[-1:])]
    if not ends:
        return records
    days = records.days.reindex(pd.date_range(min(ends), max(*ends, until), name=index.name, unit=index.unit))
    # Where a day has both a total and the increase of a counter, the total comes last, and counts.
    of_days = {(each.entry.variable, each.start): each for each in given if each.days == 1}
    daily = [each for each in of_days.values() if pd.Timestamp(each.start) in days.index]
    for name in dict.fromkeys(each.entry.variable for each in daily):
        own = [each for each in daily if each.entry.variable == name]
        rows = pd.DatetimeIndex([each.start for each in own])
        days.loc[rows, name] = [each.value for each in own]
        if name + glossary.BELOW_LIMIT in days or any(each.entry.below_limit for each in own):
            days.loc[rows, name + glossary.BELOW_LIMIT] = [1.0 if each.entry.below_limit else np.nan for each in own]
    samples = tuple(sample for sample in records.samples if (sample.variable, sample.day) not in of_days)
    bills = [Bill(each.entry.variable, each.start, each.end, each.value) for each in given if each.days > 1]
    return replace(records, days=days, samples=samples, bills=(*records.bills, *bills))


def awaits_first_flow(plant: Plant, entered: Entered) -> bool:
    """Whether a plant has no source, and no day's inflow has been entered yet. Nothing can be assessed until then."""
    flows = (each for each in amounts(entered.results) if each.entry.variable == "flow_m3" and each.is_usable)
    return not plant.sources and not any(flows)


def later_results(plant: Plant, entered: Entered, last_day: date) -> list[Entry]:
    """The lab results that were entered for days after the records' ``last_day``, and are not excluded."""
    later = [each for each in entered.results if each.day > last_day and not is_metered(each.variable)]
    excluded = exclusions(plant, entered) if later else []
    return [each for each in later if not any(period.touches(each.variable, each.day, each.day) for period in excluded)]


def exclusions(plant: Plant, entered: Entered) -> list[Exclusion]:
    """The periods that the plant's definition or a person has ruled out."""
    return [
        *plant.exclude,
        *(
            Exclusion(start=each.start, until=each.end, variables=(each.variable,), reason=each.reason)
            for each in entered.exclusions
        ),
    ]


def confirmations(plant: Plant, entered: Entered) -> list[Confirmation]:
    """The periods that the plant's definition or a person has declared true."""
    spells = [(each.variable, each.start, each.end) for each in entered.confirmations]
    spells += [(each.entry.variable, each.start, each.end) for each in amounts(entered.results) if each.entry.confirmed]
    return [*plant.confirm, *(Confirmation(start=start, until=end, variables=(name,)) for name, start, end in spells)]
