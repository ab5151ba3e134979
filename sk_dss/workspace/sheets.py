"""A day's sheet as a person fills it in: what each field means, and what to ask before it is saved."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

from sk_dss import glossary
from sk_dss.chain import entering, entry_checks
from sk_dss.findings import Message
from sk_dss.records import Columns, Entry
from sk_dss.reports.entry_page import Question, Sheet, as_typed, fingerprint
from sk_dss.store import series
from sk_dss.workspace import entries
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.refusals import FieldError, require_recorded_day, typed_day

_USUAL_DAYS = 730  # on either side of a result; product default


def blank_sheet(stored: Sequence[Entry]) -> Sheet:
    """An empty sheet. Meters are read as they were last time, and at first by their counters."""
    metered = [each for each in stored if entering.is_metered(each.variable)]
    return Sheet("", counters=metered[-1].counter if metered else True)


def sheet_to_correct(stored: Sequence[Entry], day: date, variable: str) -> Sheet:
    """A sheet with a day's entries. If its meters have both counts and totals, it has those like ``variable``'s."""
    own = sorted((each for each in stored if each.day == day), key=lambda each: each.variable == variable)
    counters = blank_sheet([*stored, *own]).counters
    own = [each for each in own if each.counter == (counters and entering.is_metered(each.variable))]
    typed = {each.variable: as_typed(each) for each in own}
    return Sheet(str(day), typed, counters, corrects=frozenset(map(fingerprint, own)))


def save_sheet(workspace: Workspace, plant: str, sheet: Sheet, by: str | None) -> Sheet | None:
    """Save a whole sheet, or save nothing and return it with all its refusals and questions."""
    stored = entries.stored_entries(workspace, plant)
    corrected = [each for each in stored if fingerprint(each) in sheet.corrects]
    refusals: dict[str, Exception] = {}
    try:
        day = typed_day(sheet.day)
        require_recorded_day(workspace, plant, day)
    except FieldError as error:
        return replace(sheet, refusals={error.field: error})
    with workspace.database.reading() as connection:
        days = series.read_days(connection, plant, day - timedelta(_USUAL_DAYS), day + timedelta(_USUAL_DAYS))
    filled = {name: typed for name, typed in sheet.typed.items() if typed.strip() and glossary.lookup(name)}
    if not filled and not sheet.corrects:
        return replace(sheet, refusals={"": FieldError(Message("sheet_empty"))})

    new, questions = [], {}
    for name, typed in filled.items():
        try:
            found = entries.meanings(day, name, typed, sheet.counters)
            meant = [each for each in found if fingerprint(each) in sheet.answers] or found
            if len(meant) > 1:
                questions[name] = Question([entries.ambiguity(typed, meant)], meant)
                continue
            entries.require_possible(workspace, plant, meant[0])
        except FieldError as error:
            refusals[name] = error
            continue
        entry, doubts = _with_doubts(meant[0], stored, corrected, days)
        if doubts:
            questions[name] = Question(doubts, [entry])
        new.append(entry)

    if refusals or not all(question.is_answered(sheet.answers) for question in questions.values()):
        return replace(sheet, refusals=refusals, questions=questions)
    entries.save(workspace, plant, new, by, corrected)
    return None


def _with_doubts(
    entry: Entry, stored: Sequence[Entry], corrected: Sequence[Entry], days: Columns
) -> tuple[Entry, list[Message]]:
    """What to ask about an entry. One that is surprising, and that its author insists on, is confirmed."""
    if any(entry_checks.is_same(entry, each) for each in stored):
        return entry, []
    others = [each for each in stored if each not in corrected]
    surprises = entry_checks.surprises(entry, others, days)
    if any((each.day, each.variable) == (entry.day, entry.variable) for each in stored):
        clash = entries.already_entered(entry, others)
    else:
        clash = entry_checks.delivered_otherwise(entry, stored, days)
    return replace(entry, confirmed=bool(surprises)), [*surprises, clash] if clash else surprises
