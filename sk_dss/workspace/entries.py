"""What operators enter by hand: lab results, meters' values, and that they have seen an alert."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime
from math import isfinite

import pandas as pd

from sk_dss import intake
from sk_dss.chain import entering, entry_checks
from sk_dss.findings import Message
from sk_dss.records import Entry
from sk_dss.reports.entry_page import EntryLine
from sk_dss.store import entries, items, plants
from sk_dss.workspace.arguments import as_day, public
from sk_dss.workspace.folder import Workspace, today_in
from sk_dss.workspace.refusals import (
    LONGEST_LINE,
    AlreadyEnteredError,
    FieldError,
    NotOnRecordError,
    known_variable,
    require_recorded_day,
)

_COLUMNS = {
    "plant": "str",
    "day": "datetime64[s]",
    "variable": "str",
    "value": float,
    "below_limit": bool,
    "counter": bool,
    "confirmed": bool,
    "entered_by": "str",
    "entered": "datetime64[us, UTC]",
    "counts": bool,
    "note": "str",
}


@public
def enter(
    workspace: Workspace,
    plant: str,
    day: date | str,
    values: Mapping[str, float | str],
    *,
    counters: bool = False,
    replace: bool = False,
    confirmed: bool = False,
    by: str | None = None,
) -> None:
    """Enter a day's lab results and meter values, all of them or none.

    They outrank the plant's sources, from the next ``regrade`` or ``run``. Entering the same again does no harm.

    Parameters
    ----------
    workspace
        The workspace.
    plant
        The plant's id.
    day
        The day on which the samples were taken, or the meters were read.
    values
        By variable, in the unit that its name gives. Text such as "612,5" or "<3" is read as the form reads it.
    counters
        The meters' values are running counts, not the day's totals.
    replace
        Correct values that were entered for that day before. Without it, they are a reason to refuse.
    confirmed
        The values are true, however unusual, and are never set aside as suspect.
    by
        Who enters them.
    """
    day = as_day(day)
    if not values:
        raise FieldError(Message("sheet_empty"))
    new = [_only_meaning(day, name, value, counters) for name, value in values.items()]
    if not replace:
        stored = stored_entries(workspace, plant)
        if clashes := [message for each in new if (message := already_entered(each, stored))]:
            raise AlreadyEnteredError(clashes[0])
    save(workspace, plant, [dataclasses.replace(each, confirmed=confirmed) for each in new], by)


def _only_meaning(day: date, variable: str, value: float | str, counters: bool) -> Entry:
    # Written with an exponent, a number cannot be read in two ways.
    found = meanings(day, variable, value if isinstance(value, str) else f"{value:.17e}", counters)
    if len(found) > 1:
        raise FieldError(ambiguity(str(value), found), variable)
    return found[0]


def meanings(day: date, variable: str, typed: str, counters: bool) -> list[Entry]:
    """What a typed value such as ``612,5`` or ``<3`` means: one entry, or two if it is like ``1,250``."""
    known, number = known_variable(variable), intake.parse_number(typed)
    values = sorted(set(filter(isfinite, (number.point, number.comma)))) if number else []
    quoted = {"typed": typed[:LONGEST_LINE], "variable": variable}
    if number is None or not values or number.limit in (">", "≥"):
        raise FieldError(Message("entry_unreadable", quoted), variable)
    if number.unit and getattr(intake.conversion(number.unit, known), "scale", None) != 1:
        raise FieldError(Message("entry_other_unit" if known.unit else "entry_unreadable", quoted), variable)
    counter = counters and entering.is_metered(variable)
    found = [Entry(day, variable, value, below_limit=number.limit is not None, counter=counter) for value in values]
    return [each for each in found if counter or known.low <= each.value <= known.high] or found[:1]


def ambiguity(typed: str, found: Sequence[Entry]) -> Message:
    """That a typed value has these two meanings."""
    smaller, larger = map(entry_checks.quoted, found)
    return Message("entry_ambiguous", {"typed": typed, "smaller": smaller, "larger": larger})


def already_entered(entry: Entry, stored: Iterable[Entry]) -> Message | None:
    """That another value was entered for the same day and variable, if one was."""
    for other in stored:
        if (other.day, other.variable) == (entry.day, entry.variable) and not entry_checks.is_same(other, entry):
            values = {"by": other.entered_by, "value": entry_checks.quoted(other)}
            return Message("entry_replaces_entry", {"day": entry.day, "variable": entry.variable, **values})
    return None


def require_possible(workspace: Workspace, plant: str, entry: Entry) -> None:
    """Refuse a value that cannot be true."""
    today = today_in(workspace.plant(plant).timezone)
    if objection := entry_checks.objection(entry, known_variable(entry.variable), today):
        raise FieldError(objection, entry.variable)


def save(workspace: Workspace, plant: str, new: Sequence[Entry], by: str | None, old: Sequence[Entry] = ()) -> None:
    """Record entries in place of the ``old`` ones and of any for their days. One that is there already stays."""
    for day in {entry.day for entry in new}:
        require_recorded_day(workspace, plant, day)
    for entry in new:
        require_possible(workspace, plant, entry)
    with workspace.database.writing() as connection:
        stored = entries.read_results(connection, plant)[plant]
        for entry in old:
            if not any(entry_checks.is_same(entry, each) for each in new):
                entries.remove_result(connection, plant, entry.day, entry.variable)
        for entry in new:
            if not any(entry_checks.is_same(entry, each) and each.confirmed >= entry.confirmed for each in stored):
                signed = dataclasses.replace(entry, entered_by=by, entered=datetime.now(UTC))
                entries.add_result(connection, plant, signed)


@public
def withdraw_entry(workspace: Workspace, plant: str, day: date | str, variable: str) -> None:
    """Take back an entered value, so that the sources count again from the next ``regrade`` or ``run``.

    Parameters
    ----------
    workspace
        The workspace.
    plant
        The plant's id.
    day
        The day for which it was entered.
    variable
        The variable's name, such as ``cod_in_mg_l``.
    """
    day, variable = as_day(day), known_variable(variable).name
    with workspace.database.writing() as connection:
        if not entries.remove_result(connection, plant, day, variable):
            raise NotOnRecordError(Message("entry_not_found", {"variable": variable, "day": day}))


@public
def list_entries(workspace: Workspace, only: Sequence[str] = ()) -> pd.DataFrame:
    """All that was entered by hand, and whether it counts.

    Parameters
    ----------
    workspace
        The workspace.
    only
        The ids of some plants. By default, all.

    Returns
    -------
    pandas.DataFrame
        A row for each value, by plant and day. Where it does not ``count``, the ``note`` says why.
    """
    rows = [
        {"plant": plant, **vars(line.entry), "counts": line.counts, "note": line.note and str(line.note)}
        for plant in workspace.chosen(only)
        for line in entry_lines(workspace, plant)
    ]
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)


def entry_lines(workspace: Workspace, plant: str) -> list[EntryLine]:
    """A plant's entries in the order of their days, each with its effect."""
    with workspace.database.reading() as connection:
        entered, summary = entries.read_entered(connection, plant), plants.read_summary(connection, plant)
        suspects = items.read_suspects(connection, plant)[plant]
    by_day, definition = sorted(entered.results, key=lambda entry: entry.day), workspace.plants.get(plant)
    if summary is None or definition is None:
        return [EntryLine(entry, False, Message("effect_awaits_flow")) for entry in by_day]
    excluded, today = entering.exclusions(definition, entered), today_in(definition.timezone)
    effects = entry_checks.effects(by_day, excluded, suspects, summary.last_day, today)
    return [EntryLine(entry, *effects[entry]) for entry in by_day]


def stored_entries(workspace: Workspace, plant: str) -> Sequence[Entry]:
    """A plant's entries, in the order in which they were made."""
    with workspace.database.reading() as connection:
        return entries.read_results(connection, plant)[plant]


@public
def acknowledge_alert(workspace: Workspace, plant: str, opened: date | str, by: str | None = None) -> None:
    """Note that someone has seen an alert. It stays open, but calls for attention no more.

    Parameters
    ----------
    workspace
        The workspace.
    plant
        The plant's id.
    opened
        The day on which the alert opened.
    by
        Who has seen it.
    """
    opened = as_day(opened)
    with workspace.database.writing() as connection:
        alert = next((each for each in items.read_alerts(connection, plant)[plant] if each.opened == opened), None)
        if alert is None:
            raise NotOnRecordError(Message("alert_not_found", {"day": opened}))
        items.acknowledge_alert(connection, alert, by, datetime.now(UTC))
