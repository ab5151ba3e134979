"""What tells a server that the things which it has read of a plant are out of date."""

from collections import defaultdict
from collections.abc import Mapping

import sqlalchemy as sa

from sk_dss.store import schema

_plant, _alert, _action = schema.plant.c, schema.alert.c, schema.action.c
_PLAN = _action["status", "owner", "solution", "done_on", "cost", "lifetime_years", "discount_rate_pct"]
_IS_PLANNED = sa.or_(_action.status != "open", *(column.is_not(None) for column in _PLAN if column.name != "status"))
_QUERIES = (
    sa.select(_plant.id.label("plant"), _plant.updated_run, _plant.error),
    sa.select(_alert.plant, _alert.id).where(_alert.acknowledged.is_not(None)).order_by(_alert.id),
    sa.select(_action.plant, _action.id, *_PLAN).where(_IS_PLANNED).order_by(_action.id),
    sa.select(*schema.confirmation.c["plant", "variable", "first_day", "last_day"]).order_by(schema.confirmation.c.id),
    sa.select(*schema.application.c["plant", "solution", "applied", "message"]).order_by("solution", "applied"),
)


def read_marks(connection: sa.Connection) -> Mapping[str, list[tuple[object, ...]]]:
    """For each plant, something that changes when a run updates it, or when a person decides something about it."""
    marks = defaultdict(list)
    for query in _QUERIES:
        for row in connection.execute(query).all():
            marks[row[0]].append(tuple(row))
    return marks
