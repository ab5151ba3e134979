"""List each plant's extra columns, so that an export knows its header before it has read the rows."""

import json
from collections import defaultdict

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    """Change the tables. There is no way down: restore the backup that was made before."""
    connection = op.get_bind()
    for table in ("daily", "monthly"):
        column = f"{table}_extra"
        op.add_column("plant", sa.Column(column, sa.JSON()))
        names: dict[str, set[str]] = defaultdict(set)
        query = sa.text(f"SELECT plant, extra FROM {table} WHERE extra IS NOT NULL").execution_options(yield_per=2000)
        for plant, extra in connection.execute(query):
            names[plant].update(json.loads(extra))
        plants = sa.table("plant", sa.column("id"), sa.column(column, sa.JSON()))
        for plant, found in names.items():
            connection.execute(plants.update().filter_by(id=plant).values({column: sorted(found)}))
