"""Confirming that suspect values are true."""

from datetime import UTC, date, datetime

from sk_dss.config.base import unknown
from sk_dss.findings import ConfigError
from sk_dss.glossary import VARIABLES, lookup
from sk_dss.records import ConfirmedSpell, Suspect
from sk_dss.store import entries, items
from sk_dss.workspace.arguments import as_day, public
from sk_dss.workspace.folder import Workspace


@public
def confirm(workspace: Workspace, plant: str, variable: str, day: date | str, by: str | None = None) -> Suspect:
    """Record that a suspect spell is true.

    From the plant's next run the spell counts, for as long as it lasts. Confirming it twice does no harm.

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
            raise ConfigError(f"{variable} is not suspect on {day}: `sk-dss export suspect` shows what is")
        spell = ConfirmedSpell(variable, suspect.start, suspect.end, by, datetime.now(UTC))
        entries.add_confirmation(connection, plant, spell)
    return suspect


@public
def withdraw_confirmation(workspace: Workspace, plant: str, variable: str, day: date | str) -> None:
    """Take back a confirmation, so that its values are judged again at the plant's next run.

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
            raise ConfigError(f"no confirmation of {variable} holds {day}: `sk-dss export confirmations` shows them")


def _require_known(workspace: Workspace, plant: str, variable: str) -> None:
    if lookup(variable) is None:
        raise ConfigError(unknown("variable", variable, list(VARIABLES)))
    workspace.plant(plant)
