"""What a delivery, or undoing one, changes in a plant's records, in the glossary's variables."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date

import numpy as np

from sk_dss.findings import DataError, Finding, Value
from sk_dss.glossary import lookup
from sk_dss.intake.history import merging, undoing
from sk_dss.intake.history.clock import as_date, day_number
from sk_dss.intake.history.mapping import map_history
from sk_dss.intake.history.source_history import SourceHistory
from sk_dss.intake.history.values import Values
from sk_dss.records import Delivery, Revision, SourceState

_FEWEST_REWRITTEN = 10  # product default

Dated = dict[tuple[str, date], float]


@dataclass(frozen=True)
class Change:
    """What a delivery did. There is no ``delivery`` if it brought nothing new."""

    delivery: Delivery | None = None
    revisions: list[Revision] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def change_between(key: str, old: SourceHistory, new: SourceHistory, values: Sequence[Values], today: int) -> Change:
    """The change from the ``old`` history to the ``new``, whose variables are ``values``."""
    if (changes := undoing.changes(old, new)) is None:
        return Change()
    before: Sequence[Values] = []
    with suppress(DataError):  # the definition may fit only what has just come
        before = map_history(key, old, new.source).values
    return _change(key, changes, before, values, today)


def change_by_new_days(
    key: str, old: SourceHistory, new: SourceHistory, values: Sequence[Values], today: int
) -> Change:
    """As ``change_between``, if the history's one block and its variables are known to have only gained days."""
    end = old.blocks[0].end
    if (changes := undoing.additions(new.blocks[0].since(end))) is None:
        return Change()
    gained = [Values(each.variable, end, each.days[end - each.first :], None, []) for each in values]
    return _change(key, changes, [], gained, today)


def _change(key: str, changes: bytes, before: Sequence[Values], values: Sequence[Values], today: int) -> Change:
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
    """Take a delivery out of a source's history. While the source stays as it is, no run reads that delivery again.

    Parameters
    ----------
    state
        The source's stored history.
    changes
        The ``changes`` of the delivery to undo.
    today
        The present day at the plant.

    Returns
    -------
    tuple[SourceState, Change]
        The history to store, and what undoing has changed. A value that a later delivery changed again stays as it is.

    Raises
    ------
    DataError
        A newer version stored the history, or the source's last mapping does not fit what is left.
    """
    old = SourceHistory.from_state(state)
    new = undoing.undone(old, changes)
    change = change_between(state.key, old, new, map_history(state.key, new, new.source).values, day_number(today))
    return new.to_state(state.key, state.fingerprint), change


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


def _rewrite_finding(delivery: Delivery, variables: list[str]) -> Finding:
    values: dict[str, Value] = {
        "source": delivery.source,
        "variables": variables,
        "changed": delivery.changed,
        "withdrew": delivery.withdrew,
        "first_day": delivery.first_day,
        "last_day": delivery.last_day,
    }
    return Finding("past_rewritten", values, "error")
