"""The stored plants as wholes: registering, renaming and joining them."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import sqlalchemy as sa

from sk_dss.records import SourceState
from sk_dss.store import plants, schema, tokens
from sk_dss.store.rows import insert

_KEPT = (
    schema.entry,
    schema.confirmation,
    schema.exclusion,
    schema.application,
    schema.revision,
    schema.delivery,
    schema.ranking,
)
"""What people entered and what happened. All else of a plant is worked out again by a run."""


def register(connection: sa.Connection, defined: Sequence[str], added: Mapping[str, object]) -> None:
    """Give each defined plant a row, so that even its first failure can be recorded; and mark the others as removed.

    ``added`` has the plants whose definitions are valid, with the time at which each was written, if it states one.
    """
    rows = read_registered(connection)
    insert(connection, schema.plant, [{"id": key, "added": added.get(key)} for key in defined if key not in rows])
    for key in rows.keys() - set(defined):
        if not rows[key].is_removed:
            connection.execute(_update(key).values(removed=True))
    for key in rows.keys() & added.keys():
        if rows[key].is_removed or added[key] not in (None, rows[key].added):
            connection.execute(_update(key).values(removed=False, added=added[key]))


def read_registered(connection: sa.Connection) -> dict[str, plants.StoredPlant]:
    """The plants on record by id, with nothing but when they were added and whether they are removed."""
    found = connection.execute(sa.select(*schema.plant.c["id", "added", "removed"]).order_by(schema.plant.c.id))
    return {row.id: plants.StoredPlant(row.id, added=row.added, is_removed=row.removed) for row in found}


def source_keys(connection: sa.Connection) -> dict[str, set[str]]:
    """The keys of the stored sources, for each plant that has any."""
    keys = defaultdict(set)
    for plant, key in connection.execute(sa.select(schema.source.c.plant, schema.source.c.key)):
        keys[plant].add(key)
    return dict(keys)


def rename(connection: sa.Connection, old: str, new: str) -> None:
    """Change a plant's id. The other tables follow by their foreign keys, and tokens keep their access."""
    connection.execute(_update(old).values(id=new))
    tokens.rename_plant(connection, old, new)


def merge(
    connection: sa.Connection, old: str, new: str, joined: Callable[[SourceState, SourceState], SourceState]
) -> None:
    """Give a plant a new id, along with whatever has been delivered or entered under that id since."""
    earlier, later = (plants.read_sources(connection, plant) for plant in (old, new))
    states = [joined(earlier[key], state) if key in earlier else state for key, state in later.items()]
    plants.write_sources(connection, {old: states})
    for table in reversed(schema.metadata.sorted_tables):
        if "plant" not in table.c:
            continue
        if table in _KEPT:
            connection.execute(table.update().where(table.c.plant == new, ~_has_twin(table, old)).values(plant=old))
        connection.execute(table.delete().filter_by(plant=new))
    connection.execute(schema.plant.delete().filter_by(id=new))
    rename(connection, old, new)
    connection.execute(_update(new).values(removed=False, added=None, settings_key=None))


def _update(plant: str) -> sa.Update:
    return schema.plant.update().filter_by(id=plant)


def _has_twin(table: sa.Table, plant: str) -> sa.Exists:
    """Whether the plant has a row with the same key."""
    twin = table.alias()
    same = [twin.c[column.name] == column for column in table.primary_key if column.name != "plant"]
    return sa.exists().where(twin.c.plant == plant, *same)
