"""Confirming that suspect values are true."""

from datetime import UTC, date, datetime

from sk_dss.config.base import unknown
from sk_dss.findings import ConfigError
from sk_dss.glossary import VARIABLES, lookup
from sk_dss.records import Suspect
from sk_dss.store import plants, schema
from sk_dss.workspace.arguments import as_day, public
from sk_dss.workspace.folder import Workspace


@public
def confirm(workspace: Workspace, plant: str, variable: str, day: date | str, by: str | None = None) -> Suspect:
    """Record that the suspect spell of a variable which holds a ``day`` is true, and return it.

    From the plant's next run the spell counts, for as long as it lasts. Confirming it twice does no harm.
    """
    key, day = _key(workspace, plant, variable), as_day(day)
    with workspace.database.writing() as connection:
        own = [each for each in plants.read_suspects(connection, plant) if each.variable == variable]
        suspect = next((each for each in own if each.start <= day <= each.end), None)
        if suspect is None:
            raise ConfigError(f"{variable} is not suspect on {day}: `sk-dss export suspect` shows what is")
        period = key | {"first_day": suspect.start, "last_day": suspect.end}
        connection.execute(schema.confirmation.delete().filter_by(**period))
        connection.execute(schema.confirmation.insert(), period | {"confirmed": datetime.now(UTC), "confirmed_by": by})
    return suspect


@public
def withdraw_confirmation(workspace: Workspace, plant: str, variable: str, day: date | str) -> None:
    """Take back the confirmation that holds a ``day``, so that its values are judged again at the plant's next run."""
    key, day, stored = _key(workspace, plant, variable), as_day(day), schema.confirmation.c
    holding = schema.confirmation.delete().filter_by(**key).where(stored.first_day <= day, day <= stored.last_day)
    with workspace.database.writing() as connection:
        if not connection.execute(holding).rowcount:
            raise ConfigError(f"no confirmation of {variable} holds {day}: `sk-dss export confirmations` shows them")


def _key(workspace: Workspace, plant: str, variable: str) -> dict[str, str]:
    if lookup(variable) is None:
        raise ConfigError(unknown("variable", variable, list(VARIABLES)))
    return {"plant": workspace.plant(plant).id, "variable": variable}
