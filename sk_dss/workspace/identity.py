"""Which stored plant a definition is of. An id alone does not say: files are deleted, renamed and written anew."""

from contextlib import suppress
from itertools import count

import sqlalchemy as sa

from sk_dss import intake
from sk_dss.config.plant import Plant
from sk_dss.findings import Finding, SkDssError
from sk_dss.store import identities, plants
from sk_dss.store.plants import Row
from sk_dss.workspace.folder import Workspace, today_in


def is_in_doubt(plant: Plant | None, row: Row) -> bool:
    """Whether the definition may be of another plant than the one that is stored under its id."""
    return bool(row["removed"]) or (plant is not None and plant.added not in (None, row["added"]))


def reconcile(workspace: Workspace) -> dict[str, Finding]:
    """Give each definition its own stored plant, and return what its user should know about that, by id.

    A stored plant with no definition is marked as removed. A new definition takes it over, under any id, only if it
    reads one of the same sources and that source delivers the same values. Otherwise a stored plant that is in the way
    moves to an id such as ``riverside~1``, with its records and its tokens.
    """
    with workspace.database.reading() as connection:
        rows, keys = plants.plant_rows(connection), identities.source_keys(connection)
    doubted = [key for key, plant in workspace.plants.items() if key in rows and is_in_doubt(plant, rows[key])]
    gone = [key for key in rows if key not in workspace.definitions]
    unread = [plant for key, plant in workspace.plants.items() if key in doubted or key not in keys]

    successors: dict[str, str] = {}
    notes: dict[str, Finding] = {}
    for plant in unread:
        own = set(intake.source_keys(plant.sources))
        candidates = [key for key in (*doubted, *gone) if key not in successors and own & keys.get(key, set())]
        candidates.sort(key=lambda key: key != plant.id)
        if former := next((key for key in candidates if _continues(workspace, plant, key)), None):
            successors[former] = plant.id
        elif candidates and plant.id not in doubted:
            notes[plant.id] = _not_taken_over(candidates[0], plant.id)

    with workspace.database.writing() as connection:
        for key in doubted:
            if successors.get(key) != key:
                aside = _move_aside(connection, key)
                if key in successors:
                    successors[aside] = successors.pop(key)
                elif key in keys:
                    notes[key] = _not_taken_over(aside, key)
        for former, key in successors.items():
            if former != key:
                identities.merge(connection, former, key, intake.joined_states)
                notes[key] = Finding("history_taken_over", f"It goes on with the stored records of {former}.", "info")
        added = {key: plant.added for key, plant in workspace.plants.items()}
        identities.register(connection, list(workspace.definitions), added)
    return notes


def _move_aside(connection: sa.Connection, key: str) -> str:
    taken = plants.plant_rows(connection)
    aside = next(name for number in count(1) if (name := f"{key}~{number}") not in taken)
    identities.rename(connection, key, aside)
    return aside


def _continues(workspace: Workspace, plant: Plant, stored: str) -> bool:
    with workspace.database.reading() as connection:
        known = plants.read_state(connection, stored).sources
    today = today_in(plant.timezone)
    with suppress(SkDssError):  # the run reports it, and the next one looks again
        fetched = intake.fetch(plant.sources, workspace.root, known, today)
        return intake.continues(plant.sources, fetched, known, plant.timezone, today)
    return False


def _not_taken_over(former: str, plant: str) -> Finding:
    message = (
        f"This is taken as a new plant, apart from the one that is stored as {former}. If they are the same, "
        f"`sk-dss plant rename {former} {plant}` joins their records."
    )
    return Finding("new_plant", message)
