"""Which mail has been sent. A topic is such as "summary 2024-03-01" or "alert 7"."""

from datetime import date, datetime

import sqlalchemy as sa

from sk_dss.store import schema
from sk_dss.store.rows import insert, rows_of


def read_sent(connection: sa.Connection) -> set[tuple[str, str]]:
    """The topic and the recipient, in small letters, of each message."""
    return {(row["topic"], row["recipient"]) for row in rows_of(connection, schema.mail)}


def mark_sent(connection: sa.Connection, topic: str, recipient: str, now: datetime) -> None:
    """Record that a server has taken a message."""
    insert(connection, schema.mail, [{"topic": topic, "recipient": recipient.lower(), "sent": now}])


def forget_summaries(connection: sa.Connection, before: date) -> None:
    """Forget the summaries of earlier days, which are never due again."""
    topic = schema.mail.c.topic
    connection.execute(schema.mail.delete().where(topic.startswith("summary "), topic < f"summary {before}"))
