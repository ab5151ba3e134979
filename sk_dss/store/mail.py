"""Which mail has been sent. A topic is such as "summary 2024-03-01", "alert 7" or "effluent cod_out_mg_l north"."""

from collections.abc import Sequence, Set
from datetime import datetime

import sqlalchemy as sa

from sk_dss.store import schema
from sk_dss.store.rows import insert, rows_of


def read_sent(connection: sa.Connection) -> set[tuple[str, str]]:
    """The topic and the recipient, in small letters, of each message."""
    return {(row["topic"], row["recipient"]) for row in rows_of(connection, schema.mail)}


def mark_sent(connection: sa.Connection, topics: Sequence[str], recipient: str, now: datetime) -> None:
    """Record that a server has taken a message on some topics."""
    insert(connection, schema.mail, [{"topic": topic} for topic in topics], recipient=recipient.lower(), sent=now)


def forget_all_but(connection: sa.Connection, topics: Set[str]) -> None:
    """Forget the messages on all other topics."""
    if over := {topic for topic, _ in read_sent(connection)} - topics:
        forgetting = schema.mail.delete().filter_by(topic=sa.bindparam("over"))
        connection.execute(forgetting, [{"over": topic} for topic in over])
