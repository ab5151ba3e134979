"""Joining the variables of several sources into one plant's records."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from sk_dss.findings import Finding
from sk_dss.flagged_days import ends, findings_on
from sk_dss.glossary import BELOW_LIMIT, VARIABLES
from sk_dss.intake.history.clock import as_date
from sk_dss.intake.history.values import Values
from sk_dss.intake.tables.cells import Floats
from sk_dss.records import Bill, Records, Sample

_ORDER = {name: position for position, name in enumerate(VARIABLES)}


def span(values: Iterable[Values], today: int) -> range:
    """The numbers of the days before ``today`` that any of the values could have."""
    spans = [(each.first, each.first + len(each.days)) for each in values if len(each.days)] or [(0, 0)]
    return range(min(first for first, _ in spans), min(max(end for _, end in spans), today))


def overlaid(values: Iterable[Values], days: range) -> dict[str, Floats]:
    """Each variable on these days, and its marks of results below a limit. The later of two values counts."""
    columns: dict[str, Floats] = {}
    for each in values:
        own = each.days[: max(days.stop - each.first, 0)]
        known, place = ~np.isnan(own), slice(each.first - days.start, each.first - days.start + len(own))
        if not known.any():
            continue
        np.copyto(columns.setdefault(each.variable, np.full(len(days), np.nan))[place], own, where=known)
        flag = each.variable + BELOW_LIMIT
        if each.below is not None or flag in columns:
            below = np.nan if each.below is None else each.below[: len(own)]
            np.copyto(columns.setdefault(flag, np.full(len(days), np.nan))[place], below, where=known)
    return columns


def to_records(values: Sequence[Values], today: int) -> Records:
    """The records, from the first day with a value to the last, with the bills that ended before ``today``."""
    days = span(values, today)
    columns = {name: column for name, column in overlaid(values, days).items() if not np.isnan(column).all()}
    names = sorted(columns, key=lambda name: (_ORDER.get(name, len(_ORDER)), name))
    table = np.array([columns[name] for name in names]).reshape(len(names), len(days))
    rows = np.flatnonzero(~np.isnan(table).all(axis=0))
    low, high = (rows[0], rows[-1] + 1) if len(rows) else (0, 0)
    index = pd.date_range(as_date(days.start + low), periods=high - low, name="date", unit="us")
    bills = [bill for bill in latest_bills(values) if bill.end < as_date(today)]
    return Records(pd.DataFrame(table[:, low:high].T, index, names, copy=False), tuple(bills), _samples(values))


def _samples(values: Sequence[Values]) -> tuple[Sample, ...]:
    """The samples of the days that have several. As with a day's value, those of the later source count."""
    kept: list[Sample] = []
    for each in values:
        if kept or each.samples:
            days = {as_date(each.first + row) for row in np.flatnonzero(~np.isnan(each.days))}
            kept = [sample for sample in kept if sample.variable != each.variable or sample.day not in days]
            kept += [sample for sample in each.samples if sample.day in days]
    return tuple(sorted(kept, key=lambda sample: (sample.day, sample.variable, sample.value)))


def latest_bills(values: Iterable[Values]) -> list[Bill]:
    """The bills in order of time. Of two that overlap, so that energy would count twice, the later listed is kept."""
    kept: dict[str, list[Bill]] = {}
    for bill in (bill for each in values for bill in each.bills):
        others = kept.get(bill.variable, [])
        kept[bill.variable] = [other for other in others if other.end < bill.start or bill.end < other.start] + [bill]
    return sorted((bill for bills in kept.values() for bill in bills), key=lambda bill: (bill.start, bill.variable))


def disagreements(sources: Sequence[tuple[str, Sequence[Values]]], today: int) -> list[Finding]:
    """Findings about the days on which a source overrules an earlier one by more than 1 %."""
    days = span((each for _, values in sources for each in values), today)
    earlier: dict[str, Floats] = {}

    def compare(key: str, name: str, old: Floats, new: Floats) -> list[Finding]:
        return findings_on(
            np.abs(new - old) > 0.01 * np.abs(old),
            as_date(days.start),
            "sources_disagree",
            name,
            lambda rows: {"source": key, "given": ends(new[rows]), "overruled": ends(old[rows])},
        )

    findings = []
    for key, values in sources if len(sources) > 1 else ():
        for name, column in overlaid(values, days).items():
            if name in earlier:
                findings += compare(key, name, earlier[name], column)
            earlier[name] = np.where(np.isnan(column), earlier.get(name, np.nan), column)
    return findings
