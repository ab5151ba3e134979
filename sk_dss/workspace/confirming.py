"""Deciding about doubtful values: confirming that they are true, or excluding them."""

from datetime import UTC, date, datetime

from sk_dss.findings import Message
from sk_dss.records import ConfirmedSpell, ExcludedSpell, Suspect
from sk_dss.store import entries, items
from sk_dss.workspace.arguments import as_day, public
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.refusals import FieldError, NotOnRecordError, known_variable, one_line, require_recorded_day


@public
def confirm(workspace: Workspace, plant: str, variable: str, day: date | str, by: str | None = None) -> Suspect:
    """Record that a suspect spell is true.

    From the next ``regrade`` or ``run`` it counts, for as long as it lasts. Confirming it twice does no harm.

    Parameters
    ----------
    workspace
        The workspace.
    plant
        The plant's id.
    variable
        The variable's name, such as ``energy_kwh``.
    day
        Any day of the spell.
    by
        Who confirms it.

    Returns
    -------
    Suspect
        The spell, with its values.
    """
    _require_known(workspace, plant, variable)
    day = as_day(day)
    with workspace.database.writing() as connection:
        own = [each for each in items.read_suspects(connection, plant)[plant] if each.variable == variable]
        suspect = next((each for each in own if each.start <= day <= each.end), None)
        if suspect is None:
            raise NotOnRecordError(Message("suspect_not_found", {"variable": variable, "day": day}))
        spell = ConfirmedSpell(variable, suspect.start, suspect.end, by, datetime.now(UTC))
        entries.add_confirmation(connection, plant, spell)
    return suspect


@public
def withdraw_confirmation(workspace: Workspace, plant: str, variable: str, day: date | str) -> None:
    """Take back a confirmation, so that its values are judged again at the next ``regrade`` or ``run``.

    Parameters
    ----------
    workspace
        The workspace.
    plant
        The plant's id.
    variable
        The variable's name, such as ``energy_kwh``.
    day
        Any day of the confirmed spell.
    """
    _require_known(workspace, plant, variable)
    day = as_day(day)
    with workspace.database.writing() as connection:
        if not entries.remove_confirmation(connection, plant, variable, day):
            raise NotOnRecordError(Message("confirmation_not_found", {"variable": variable, "day": day}))


def confirm_once(workspace: Workspace, plant: str, variable: str, day: date, by: str | None) -> None:
    """Like ``confirm``, but content with a spell that is no longer suspect because it has been confirmed."""
    try:
        confirm(workspace, plant, variable, day, by)
    except NotOnRecordError:
        with workspace.database.reading() as connection:
            confirmed = entries.read_confirmations(connection, plant)[plant]
        if not any(each.variable == variable and each.start <= day <= each.end for each in confirmed):
            raise


@public
def exclude(
    workspace: Workspace,
    plant: str,
    variable: str,
    first: date | str,
    last: date | str,
    reason: str,
    by: str | None = None,
) -> None:
    """Rule out a variable's values for a period, as when its meter was broken.

    From the next ``regrade`` or ``run`` they count nowhere, and nobody is asked about them. They are not deleted.
    It takes the place of any exclusion of that variable with the same first day.

    Parameters
    ----------
    workspace
        The workspace.
    plant
        The plant's id.
    variable
        The variable's name, such as ``energy_kwh``.
    first, last
        The first and the last day.
    reason
        Why the values are wrong.
    by
        Who excludes them.
    """
    _require_known(workspace, plant, variable)
    first, last = as_day(first), as_day(last)
    require_recorded_day(workspace, plant, first, "first")
    if last < first:
        raise FieldError(Message("days_reversed", {"start": first, "end": last}), "last")
    require_recorded_day(workspace, plant, last, "last")
    spell = ExcludedSpell(variable, first, last, one_line(reason, "reason"), by, datetime.now(UTC))
    with workspace.database.writing() as connection:
        entries.add_exclusion(connection, plant, spell)


@public
def withdraw_exclusion(workspace: Workspace, plant: str, variable: str, first: date | str) -> None:
    """Take back an exclusion, so that its values are judged again at the next ``regrade`` or ``run``.

    Parameters
    ----------
    workspace
        The workspace.
    plant
        The plant's id.
    variable
        The variable's name, such as ``energy_kwh``.
    first
        The first day of the excluded period.
    """
    _require_known(workspace, plant, variable)
    first = as_day(first)
    with workspace.database.writing() as connection:
        if not entries.remove_exclusion(connection, plant, variable, first):
            raise NotOnRecordError(Message("exclusion_not_found", {"variable": variable, "day": first}))


def _require_known(workspace: Workspace, plant: str, variable: str) -> None:
    known_variable(variable)
    workspace.plant(plant)
