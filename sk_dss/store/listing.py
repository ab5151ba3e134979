"""Stored tables as users get them, each by its name, such as "alert"."""

from collections.abc import Sequence

import pandas as pd
import sqlalchemy as sa

from sk_dss.store import few_or_all, schema
from sk_dss.store.rows import rows_of


def column_types(table: str) -> dict[str, type]:
    """The Python type of each column that users get."""
    columns = schema.shown_columns(schema.metadata.tables[table])
    return {column.name: getattr(column.type, "impl_instance", column.type).python_type for column in columns}


def read_rows(connection: sa.Connection, table: str, plants: Sequence[str], with_id: bool = False) -> pd.DataFrame:
    """The rows of these plants, in their order, with days as dates. Ids count across the fleet."""
    order = {plant: position for position, plant in enumerate(plants)}
    rows = rows_of(connection, schema.metadata.tables[table], few_or_all(plants))
    kept = sorted((row for row in rows if row["plant"] in order), key=lambda row: order[row["plant"]])
    return pd.DataFrame(kept, columns=["id", *column_types(table)] if with_id else list(column_types(table)))


def read_typed(connection: sa.Connection, table: str, plants: Sequence[str]) -> pd.DataFrame:
    """Like ``read_rows``, with the same pandas types whatever the rows hold."""
    types = schema.frame_types(schema.shown_columns(schema.metadata.tables[table]))
    return read_rows(connection, table, plants).astype(types)
