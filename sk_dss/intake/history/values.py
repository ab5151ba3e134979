"""One matched variable's daily values or bills, in the glossary's unit."""

from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import Self

import numpy as np

from sk_dss.config.sources import Column, Kind
from sk_dss.findings import DataError, Finding, Message
from sk_dss.flagged_days import ends, findings_on
from sk_dss.glossary import BILLED
from sk_dss.intake.history import counters
from sk_dss.intake.history.blocks import SAMPLE_LAYERS, Block
from sk_dss.intake.history.clock import as_date, day_number
from sk_dss.intake.history.within_day import LEAST_COVERAGE
from sk_dss.intake.tables.cells import Floats, Mask
from sk_dss.intake.tables.matching import Match, Term
from sk_dss.records import Bill, Sample
from sk_dss.screening import median

_WEEK, _MONTH = 7, 27
KIND_NOTES = {"counter": "read_as_counter", "bill": "read_as_bill", "month": "read_as_month"}


@dataclass(frozen=True)
class Values:
    """A variable on the days from number ``first``, with 1 in ``below`` for limits. ``how`` says how it was read."""

    variable: str
    first: int
    days: Floats
    below: Floats | None
    how: list[Message]
    bills: list[Bill] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)

    def with_bills(self) -> Self:
        """With each bill's total on its last day, so that bills can be compared like days."""
        days = self.days.copy()
        for bill in self.bills:
            days[min(day_number(bill.end) - self.first, len(days) - 1)] = bill.value
        return replace(self, days=days)


def in_force(entry: Column, block: Block) -> Mask:
    """The block's days for which an entry holds."""
    first, last = (day_number(day) - block.first for day in (entry.start or date.min, entry.until or date.max))
    counts = np.zeros(block.count, bool)
    counts[max(first, 0) : max(last + 1, 0)] = True
    return counts


def evaluate(match: Match, block: Block, stamps_end: bool) -> Values:
    """Apply an entry's kind, unit, factor and dates to a block. A sum is missing on a day when any of its terms is."""
    entry, name = match.entry, match.variable.name
    kind = entry.kind or _evident_kind(match, block)
    counts = in_force(entry, block)
    days, spans, findings = np.zeros(block.count), np.zeros(block.count), []
    for term in match.terms:
        raw, span = _raw(match, term, block, kind, stamps_end)
        days += (raw * term.conversion.scale + term.conversion.offset) * entry.factor
        spans = span if term is match.terms[0] else np.where(span == spans, span, np.nan)
        findings += _remarks(match, term, block, np.where(counts, raw, np.inf))
    days[~counts | np.isnan(spans)] = np.nan
    billed = ~np.isnan(days) & ((spans > 1) | (kind in ("bill", "month")))
    bills = []
    if name in BILLED:
        for row in np.flatnonzero(billed):
            end = as_date(block.first + row)
            end = _month_end(end) if kind == "month" else end
            value = days[row] * (spans[row] if match.terms[0].conversion.rate else 1)
            bills.append(Bill(name, end - timedelta(int(spans[row]) - 1), end, float(value)))
    days[billed] = np.nan
    below = block.layer("below", match.terms[0].index) if "below" in block.layers else None
    return Values(
        name, block.first, days, below, _how(match, block, kind), bills, findings, _samples(match, block, days)
    )


def _samples(match: Match, block: Block, days: Floats) -> list[Sample]:
    """Each result of the days on which the effluent was sampled more than once."""
    name, term = match.variable.name, match.terms[0]
    if not name.endswith("_out_mg_l") or len(match.terms) > 1:
        return []
    samples = []
    for layer in block.layers.keys() & SAMPLE_LAYERS:
        results = block.layers[layer][term.index] * term.conversion.scale * match.entry.factor
        rows = np.flatnonzero(~np.isnan(results + days))
        samples += [Sample(name, as_date(block.first + row), float(results[row])) for row in rows]
    return samples


def _evident_kind(match: Match, block: Block) -> Kind | None:
    """The kind of a column for which none is declared; a DataError if it may well not hold each day's own value."""
    variable, term = match.variable, match.terms[0]
    if variable.daily != "total":
        return None
    heading, mean = block.headings[term.index], block.layers["mean"][term.index]
    rows = np.flatnonzero(~np.isnan(mean))
    if "start" in block.layers:
        return "bill"
    if term.conversion.rate:
        return None
    rising = block.layer("rising", term.index)
    if counters.only_rises(mean[rows]) or np.count_nonzero(rising > 0.8) > max(len(rows) / 2, 1):
        raise DataError(
            f"the column '{heading.label}' keeps rising, like a meter's running count.",
            match.hint(block.headings, [{"kind": "counter"}, {"kind": "total"}], ", if these are the days' own totals"),
        )
    if not term.unit and match.entry.factor == 1 and not np.isnan(block.layer("covered", term.index)).all():
        raise DataError(
            f"the column '{heading.label}' has several readings a day and no unit, so they could be rates or totals.",
            match.hint(
                block.headings, [{"unit": unit} for unit in _rate_or_total(variable.unit)], ", or its true unit"
            ),
        )
    if variable.name in BILLED and len(rows) > 1 and (spacing := median(np.diff(rows).astype(float))) >= _WEEK:
        if _MONTH <= spacing <= 31 and all(as_date(block.first + row + 1).day == 1 for row in rows):
            return "month"
        # In a table of sampling days only, electricity is that day's like all else.
        filled = np.count_nonzero(~np.isnan(block.layers["mean"]), axis=1)
        if spacing >= _MONTH or filled.max() > 2 * len(rows) or np.count_nonzero(filled) < 3:
            kinds = ("month", "bill", "total") if spacing >= _MONTH else ("bill", "total")
            meanings = ": month is for calendar months, bill for totals since the previous value, total for single days"
            raise DataError(
                f"the column '{heading.label}' has a value only every {spacing:.0f} days.",
                match.hint(block.headings, [{"kind": kind} for kind in kinds], meanings),
            )
    return None


def _rate_or_total(unit: str) -> tuple[str, str]:
    """The two units that a log may be in, the more usual first."""
    return ("kWh", "kW") if unit == "kWh" else (unit, f"{unit}/h") if unit == "mm" else (f"{unit}/h", unit)


def _month_end(day: date) -> date:
    return (day.replace(day=28) + timedelta(4)).replace(day=1) - timedelta(1)


def _raw(match: Match, term: Term, block: Block, kind: Kind | None, stamps_end: bool) -> tuple[Floats, Floats]:
    """A column's value by day in its own unit, and the number of days, up to that one, over which it was gathered."""
    mean, spans = block.layers["mean"][term.index], np.ones(block.count)
    rows = np.flatnonzero(~np.isnan(mean)) if kind else np.empty(0, int)
    if kind == "month":
        spans[rows] = [_month_end(as_date(block.first + row)).day for row in rows]
    elif kind == "bill":
        previous = np.concatenate([[np.nan], rows])[:-1]
        starts = block.layer("start", term.index)[rows] - block.first
        # A bill that starts on the day on which the last one ended does not count that day again.
        starts = np.where((starts == previous) | ("start" not in block.layers), previous + 1, starts)
        spans[rows] = np.where(starts <= rows, rows - starts + 1, np.nan)
    elif kind == "counter":
        rows = rows[np.isnan(block.layer("covered", term.index)[rows])]
        rows = rows[counters.sound(mean[rows])]
        # Each reading stands for the midnight that begins its day, or for the one that ends it.
        midnights, firsts = np.unique(
            rows + ((block.layer("late", term.index)[rows] == 1) | stamps_end), return_index=True
        )
        readings, mean, closing = mean[rows[firsts]], np.full(block.count, np.nan), midnights[1:] - 1
        mean[closing], spans[closing] = counters.increases(readings), np.diff(midnights)
    if match.variable.daily == "total" and "covered" in block.layers and kind not in ("bill", "month"):
        covered = block.layers["covered"][term.index]
        within = block.layer(
            "rise" if kind == "counter" else "integral" if term.conversion.rate else "total", term.index
        )
        enough = (covered >= LEAST_COVERAGE) | (kind == "counter")
        mean = np.where(np.isnan(covered), mean, np.where(enough, within, np.nan))
    return mean, spans


def _remarks(match: Match, term: Term, block: Block, raw: Floats) -> list[Finding]:
    """Findings about a column's duplicates and part days; ``raw`` is infinite where the entry is not in force."""
    variable, heading, first = match.variable, block.headings[term.index], as_date(block.first)
    findings = heading.findings(variable.name)
    if "conflict" in block.layers:
        overruled, is_effluent = block.layers["conflict"][term.index], variable.name.endswith("_out_mg_l")
        findings += findings_on(
            ~np.isnan(overruled) & ~np.isinf(raw),
            first,
            "conflicting_duplicates",
            variable.name,
            lambda rows: {"column": heading.label, "overruled": ends(overruled[rows]), "is_effluent": is_effluent},
        )
    if "covered" in block.layers and variable.daily == "total":
        covered = block.layers["covered"][term.index]
        incomplete = ~np.isnan(covered) & np.isnan(raw)
        findings += findings_on(incomplete, first, "incomplete_day", variable.name, lambda _: {}, "info")
        findings += findings_on(
            (covered < 0.95) & np.isfinite(raw) & (match.entry.kind != "counter"),
            first,
            "scaled_day",
            variable.name,
            lambda rows: {"covered_pct": ends(np.round(100 * covered[rows]))},
            "info",
        )
    return findings


def _how(match: Match, block: Block, kind: Kind | None) -> list[Message]:
    """Notes on how a variable was read, for the account of columns."""
    entry, term, notes = match.entry, match.terms[0], []
    if kind in KIND_NOTES:
        notes.append(Message(KIND_NOTES[kind]))
    if kind == "bill" and match.variable.name not in BILLED:
        notes.append(Message("read_not_billable"))
    if "covered" in block.layers and not np.isnan(block.layers["covered"][term.index]).all():
        notes.append(Message("read_within_day"))
    if len(match.terms) > 1:
        notes.append(Message("read_summed"))
    if entry.factor != 1:
        notes.append(Message("read_with_factor", {"factor": entry.factor}))
    if entry.start:
        notes.append(Message("read_from", {"day": entry.start}))
    if entry.until:
        notes.append(Message("read_until", {"day": entry.until}))
    if not term.unit and entry.factor == 1 and match.variable.unit:
        notes.append(Message("read_unit_assumed"))
    return notes
