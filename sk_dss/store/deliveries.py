"""The log of what the sources delivered, and of the values that they revised."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import pandas as pd
import sqlalchemy as sa

from sk_dss.records import Delivery, Revision
from sk_dss.store import schema
from sk_dss.store.rows import insert

_LARGEST_ID = 2**31 - 1


@dataclass(frozen=True)
class StoredDelivery:
    """What is needed to undo a delivery."""

    plant: str
    source: str
    changes: bytes


def write_deliveries(
    connection: sa.Connection, deliveries: Mapping[str, Sequence[Delivery]], now: datetime, undoes: int | None = None
) -> None:
    """Add some plants' deliveries to the log."""
    rows = [vars(each) | {"plant": plant} for plant, own in deliveries.items() for each in own]
    insert(connection, schema.delivery, rows, received=now, undoes=undoes)


def write_revisions(connection: sa.Connection, revisions: Mapping[str, Sequence[Revision]], now: datetime) -> None:
    """Add the values that some plants' sources have revised."""
    rows = [vars(each) | {"plant": plant} for plant, own in revisions.items() for each in own]
    insert(connection, schema.revision, rows, revised=now)


def read_deliveries(connection: sa.Connection, plants: Sequence[str]) -> pd.DataFrame:
    """These plants' deliveries, oldest first."""
    columns = [column for column in schema.delivery.c if column.name != "changes"]
    query = sa.select(*columns).order_by(schema.delivery.c.id)
    wanted, types = set(plants), schema.frame_types(columns)
    found = connection.execute(query.filter_by(plant=plants[0]) if len(plants) == 1 else query)
    return pd.DataFrame([row for row in found if row.plant in wanted], columns=list(types)).astype(types)


def read_delivery(connection: sa.Connection, delivery: int) -> StoredDelivery | None:
    """The delivery with this id, if there is one."""
    if not 0 < delivery <= _LARGEST_ID:
        return None
    query = sa.select(*schema.delivery.c["plant", "source", "changes"]).filter_by(id=delivery)
    row = connection.execute(query).first()
    return StoredDelivery(*row) if row else None
