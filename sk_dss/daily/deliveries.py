"""What each source delivered, and undoing a delivery."""

from collections.abc import Sequence
from datetime import UTC, datetime
from operator import index

import pandas as pd

from sk_dss import intake
from sk_dss.daily.job import RunResult, run
from sk_dss.findings import ConfigError, DataError
from sk_dss.store import Connection, deliveries, plants
from sk_dss.workspace.arguments import public
from sk_dss.workspace.folder import Workspace, today_in


@public
def list_deliveries(workspace: Workspace, only: Sequence[str] = ()) -> pd.DataFrame:
    """What the sources delivered.

    Parameters
    ----------
    workspace
        The workspace.
    only
        The ids of some plants. By default, all.

    Returns
    -------
    pandas.DataFrame
        A row for each delivery that changed anything, oldest first. It counts the values that were ``added``,
        ``changed`` and taken back (``withdrew``), from ``first_day`` to ``last_day``. A delivery ``rewrites`` if it
        changed most of a variable's past.
    """
    with workspace.database.reading() as connection:
        return deliveries.read_deliveries(connection, workspace.chosen(only))


@public
def undo_delivery(workspace: Workspace, delivery: int) -> RunResult:
    """Put back what a delivery changed, take out what it added, and bring the plant's results up to date.

    Values that later deliveries changed again stay. The undoing is listed as a delivery itself, and can be undone.

    Parameters
    ----------
    workspace
        The workspace.
    delivery
        The delivery's id, as ``list_deliveries`` shows it.

    Returns
    -------
    RunResult
        Of the run that graded the plant again.
    """
    delivery = index(delivery)  # an id from a frame is one of NumPy's integers, which no driver takes
    with workspace.database.reading() as connection:
        plant = workspace.plant(_stored(connection, delivery).plant)

    def undo(connection: Connection) -> None:
        stored, now = _stored(connection, delivery), datetime.now(UTC)
        known, today = plants.read_sources(connection, plant.id), today_in(plant.timezone)
        state, change = intake.undo_delivery(known[stored.source], stored.changes, today)
        if change.delivery is None:
            raise ConfigError(f"nothing of delivery {delivery} is left to undo")
        try:
            intake.ingest(plant.sources, [], known | {state.key: state}, timezone=plant.timezone, today=today)
        except DataError:
            raise ConfigError(
                f"without delivery {delivery}, {plant.id} would have no records to assess, so it was not undone. "
                "Put the source right: the next run then takes the new values in place of these"
            ) from None
        plants.write_sources(connection, {plant.id: [state]})
        deliveries.write_deliveries(connection, {plant.id: [change.delivery]}, now, undoes=delivery)
        deliveries.write_revisions(connection, {plant.id: change.revisions}, now)
        plants.mark_corrected(connection, plant.id)

    return run(workspace, [plant.id], prepare=undo)


def _stored(connection: Connection, delivery: int) -> deliveries.StoredDelivery:
    if (stored := deliveries.read_delivery(connection, delivery)) is None:
        raise ConfigError(f"there is no delivery {delivery}: `sk-dss deliveries list` shows them")
    return stored
