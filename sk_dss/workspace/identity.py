"""Which stored plant a definition is of. An id alone does not say: files are deleted, renamed and written anew."""

from contextlib import suppress
from itertools import count

from sk_dss import intake
from sk_dss.config.plant import Plant
from sk_dss.findings import Finding, SkDssError
from sk_dss.store import Connection, identities, plants
from sk_dss.workspace.folder import Workspace, today_in


def is_in_doubt(plant: Plant | None, stored: plants.StoredPlant) -> bool:
    """Whether the definition may be of another plant than the one that is stored under its id."""
    return stored.is_removed or (plant is not None and plant.added not in (None, stored.added))


def reconcile(workspace: Workspace) -> dict[str, Finding]:
    """Give each definition its own stored plant, and return what its user should know about that, by id.

    A stored plant with no definition is marked as removed. A new definition takes it over, under any id, only if it
    reads one of the same sources and that source delivers the same values. Otherwise a stored plant that is in the way
    moves to an id such as ``riverside~1``, with its records and its tokens.
    """
    with workspace.database.reading() as connection:
        stored, sources = identities.read_registered(connection), identities.source_keys(connection)
    doubted = [key for key, plant in workspace.plants.items() if key in stored and is_in_doubt(plant, stored[key])]
    gone = [key for key in stored if key not in workspace.definitions]
    successors, notes = _find_successors(workspace, doubted, gone, sources)

    with workspace.database.writing() as connection:
        for key in doubted:
            if successors.get(key) != key:
                aside = _move_aside(connection, key)
                if key in successors:
                    successors[aside] = successors.pop(key)
                elif key in sources or stored[key].summary:
                    notes[key] = _not_taken_over(aside, key)
        for former, key in successors.items():
            if former != key:
                identities.merge(connection, former, key, intake.joined_states)
                notes[key] = Finding("history_taken_over", {"former": former}, "info")
        added = {key: plant.added for key, plant in workspace.plants.items()}
        identities.register(connection, list(workspace.definitions), added)
    return notes


def _find_successors(
    workspace: Workspace, doubted: list[str], gone: list[str], sources: dict[str, set[str]]
) -> tuple[dict[str, str], dict[str, Finding]]:
    """For each stored plant that a definition goes on with, that one's id; and notes for those that only seem to."""
    successors: dict[str, str] = {}
    notes: dict[str, Finding] = {}
    for plant in workspace.plants.values():
        if plant.id in sources and plant.id not in doubted:
            continue
        own = set(intake.source_keys(plant.sources))
        candidates = [key for key in (*doubted, *gone) if key not in successors and own & sources.get(key, set())]
        candidates.sort(key=lambda key: key != plant.id)
        if former := next((key for key in candidates if _continues(workspace, plant, key)), None):
            successors[former] = plant.id
        elif candidates and plant.id not in doubted:
            notes[plant.id] = _not_taken_over(candidates[0], plant.id)
    return successors, notes


def _move_aside(connection: Connection, key: str) -> str:
    taken = identities.read_registered(connection)
    aside = next(name for number in count(1) if (name := f"{key}~{number}") not in taken)
    identities.rename(connection, key, aside)
    return aside


def _continues(workspace: Workspace, plant: Plant, stored: str) -> bool:
    with workspace.database.reading() as connection:
        known = plants.read_sources(connection, stored)
    today = today_in(plant.timezone)
    with suppress(SkDssError):  # the run reports it, and the next one looks again
        fetched = intake.fetch(plant.sources, workspace.root, known, today)
        return intake.continues(plant.sources, fetched, known, plant.timezone, today)
    return False


def _not_taken_over(former: str, plant: str) -> Finding:
    return Finding("new_plant", {"former": former, "plant": plant})
