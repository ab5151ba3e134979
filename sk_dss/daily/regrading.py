"""Taking up what was entered for a plant at once, without waiting for the daily run."""

import socket
from datetime import UTC, datetime

from sk_dss import intake
from sk_dss.chain.entering import awaits_first_flow
from sk_dss.daily.plant_task import PlantTask, SharedRules, assess_plants, key_of
from sk_dss.daily.ranking import report_rankings
from sk_dss.findings import ConfigError, SkDssError
from sk_dss.store import entries, plants, runs, updates
from sk_dss.store.lock import run_lock
from sk_dss.workers.pool import Pool
from sk_dss.workspace.arguments import public
from sk_dss.workspace.folder import Workspace, today_in

MOST_TO_RANK = 500  # plants; that takes about a second, and someone is waiting


def is_counted(workspace: Workspace, plant: str) -> bool:
    """Whether a plant's results were made from all that is now entered for it.

    One with no results lacks nothing, unless it is kept by hand and its first inflow has now been entered.
    """
    with workspace.database.reading() as connection:
        stored = plants.read_plants(connection, plant).get(plant, plants.StoredPlant(plant))
        entered = entries.read_entered(connection, plant)
    if stored.summary is None:
        definition = workspace.plants.get(plant)
        return definition is None or bool(definition.sources) or awaits_first_flow(definition, entered)
    return stored.entries_key == key_of(entered)


@public
def regrade(workspace: Workspace, plant: str) -> None:
    """Bring a plant's results and the ranking up to date with what was entered, confirmed, excluded or applied.

    Unlike ``run``, it reads no source, writes no report and sends no mail. The ranking of a fleet of over 500
    plants is left to the next run.

    Parameters
    ----------
    workspace
        The workspace.
    plant
        The plant's id.

    Raises
    ------
    BusyError
        A run is using the database.
    """
    definition, database = workspace.plant(plant), workspace.database
    with database.reading() as connection:
        is_ranked = not runs.is_regrade_unfinished(connection)
        has_results = plants.read_summary(connection, plant) is not None
    if (is_ranked or not has_results) and is_counted(workspace, plant):
        return
    with run_lock(database, runs.REGRADE):
        with database.reading() as connection:
            state, checkpoints = (
                plants.read_states(connection, [plant])[plant],
                plants.read_checkpoints(connection, [plant]),
            )
            rules = SharedRules.of(workspace.rules_in_force(connection))
        if not state.sources.keys() >= set(intake.source_keys(definition.sources)):
            raise ConfigError(f"{plant} has a source that has not been read yet: `sk-dss run` reads it")
        permit, today = workspace.permits[definition.permit], today_in(definition.timezone)
        task = PlantTask(definition, workspace.settings, rules, permit, state, [], today)
        if isinstance(outcome := assess_plants([task], checkpoints)[plant], SkDssError):
            raise outcome
        with database.writing() as connection:
            now = datetime.now(UTC)
            run = runs.start_run(connection, runs.REGRADE, workspace.today(), now, socket.gethostname(), False)
            updates.write_updates(connection, [outcome.update], run, now)
            if state.error:  # no source was read, so one that failed has not recovered
                plants.write_error(connection, plant, state.error)
        if len(workspace.definitions) <= MOST_TO_RANK:
            report_rankings(workspace, Pool(), run)
        with database.writing() as connection:
            runs.finish_run(connection, run, datetime.now(UTC), "done", 1, 0)
