"""Accounting for each change to a source's history, in the glossary's variables; and undoing or joining histories."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np

from sk_dss.config.sources import Source
from sk_dss.findings import DataError, Finding
from sk_dss.glossary import lookup
from sk_dss.intake.history import merging, undoing
from sk_dss.intake.history.blocks import History
from sk_dss.intake.history.delivery import delivered_blocks
from sk_dss.intake.history.fetching import Fetched
from sk_dss.intake.history.mapping import map_history
from sk_dss.intake.history.retraction import same_plant
from sk_dss.intake.history.values import Values
from sk_dss.intake.sources.readers import source_keys
from sk_dss.intake.tables.clock import as_date, day_number
from sk_dss.records import Delivery, Revision, SourceState

_FEWEST_REWRITTEN = 10  # product default

Dated = dict[tuple[str, date], float]


@dataclass(frozen=True)
class Change:
    """What a delivery did. There is no ``delivery`` if it brought nothing new."""

    delivery: Delivery | None = None
    revisions: list[Revision] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def account_for(key: str, old: History, new: History, values: Sequence[Values], today: int) -> Change:
    """The change from the ``old`` history to the ``new``, whose variables are ``values``."""
    if (changes := undoing.changes(old, new)) is None:
        return Change()
    before: Sequence[Values] = []
    with suppress(DataError):  # the definition may fit only what has just come
        before = map_history(key, old, new.source).values
    days = merging.span([*before, *values], today)
    was, now = (_variables(each, days) for each in (before, values))
    revisions, touched, added = [], [], 0
    for name in was | now:
        old_values, new_values = (each.get(name, np.full(len(days), np.nan)) for each in (was, now))
        fresh = np.flatnonzero(np.isnan(old_values) & ~np.isnan(new_values))
        revised = ~np.isnan(old_values) & ~(np.abs(new_values - old_values) <= 1e-9 * np.abs(old_values))
        for row in np.flatnonzero(revised):
            value = None if np.isnan(new_values[row]) else float(new_values[row])
            revisions.append(Revision(key, name, as_date(days.start + row), float(old_values[row]), value))
        added += len(fresh)
        touched += [as_date(days.start + row) for row in [*fresh[:1], *fresh[-1:]]]
    old_bills, new_bills = _bills(before), _bills(values)
    revisions += [
        Revision(key, *bill, kwh, new_bills.get(bill)) for bill, kwh in old_bills.items() if new_bills.get(bill) != kwh
    ]
    added += len(new_bills.keys() - old_bills.keys())
    touched += [day for _, day in new_bills.keys() - old_bills.keys()] + [each.day for each in revisions]

    past = Counter({name: np.count_nonzero(~np.isnan(column)) for name, column in was.items()})
    rewritten = _rewritten(revisions, past + Counter(name for name, _ in old_bills))
    withdrew = sum(each.new is None for each in revisions)
    first, last = min(touched, default=None), max(touched, default=None)
    delivery = Delivery(key, first, last, added, len(revisions) - withdrew, withdrew, bool(rewritten), changes)
    return Change(delivery, revisions, [_rewrite_finding(delivery, rewritten)] if rewritten else [])


def undo_delivery(state: SourceState, changes: bytes, today: date) -> tuple[SourceState, Change]:
    """A source's state without a delivery. While the source stays as it is, no run reads that delivery again."""
    old = History.from_state(state)
    new = undoing.undone(old, changes)
    change = account_for(state.key, old, new, map_history(state.key, new, new.source).values, day_number(today))
    return new.to_state(state.key, state.fingerprint), change


def joined_states(earlier: SourceState, later: SourceState) -> SourceState:
    """One history from two of the same source. Where both have a value, the later one's counts."""
    old, new = History.from_state(earlier), History.from_state(later)
    blocks = {block.shape: replace(block, current=False) for block in old.blocks}
    for block in new.blocks:
        blocks[block.shape] = blocks.pop(block.shape).updated(block) if block.shape in blocks else block
    return replace(new, blocks=tuple(blocks.values())).to_state(later.key, later.fingerprint)


def continues(
    sources: Sequence[Source], fetched: Sequence[Fetched], known: Mapping[str, SourceState], timezone: str, today: date
) -> bool:
    """Whether the sources that have a ``known`` history deliver the same values as it holds, on the days they share."""
    verdicts = []
    for key, source, delivery in zip(source_keys(sources), sources, fetched, strict=True):
        if key in known:
            history = History.from_state(known[key])
            blocks = delivered_blocks(source, timezone, delivery.parts, day_number(today), history)
            verdicts.append(delivery.fingerprint == known[key].fingerprint or same_plant(history.blocks, blocks))
    return any(verdicts)


def _variables(values: Sequence[Values], days: range) -> dict[str, np.ndarray]:
    return {name: column for name, column in merging.overlaid(values, days).items() if lookup(name)}


def _bills(values: Sequence[Values]) -> Dated:
    return {(bill.variable, bill.end): bill.value for bill in merging.latest_bills(values)}


def _rewritten(revisions: Sequence[Revision], past: Mapping[str, int]) -> list[str]:
    """The variables of which most values were taken back, or changed by more than rounding does."""
    counts = Counter(
        each.variable for each in revisions if each.new is None or abs(each.new - each.old) > 0.01 * abs(each.old)
    )
    return [name for name, count in counts.items() if count >= _FEWEST_REWRITTEN and count > past[name] / 2]


def _rewrite_finding(delivery: Delivery, variables: Sequence[str]) -> Finding:
    message = (
        f"{delivery.source} has rewritten most of this plant's past {', '.join(variables)}: {delivery.changed:,} "
        f"values were changed and {delivery.withdrew:,} taken back, from {delivery.first_day} to {delivery.last_day}. "
        "If that was not meant, put the right file back, or see `sk-dss deliveries list` to undo it."
    )
    return Finding("past_rewritten", message, "error")
