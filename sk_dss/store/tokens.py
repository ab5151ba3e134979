"""The access tokens, of which only hashes are kept."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import sqlalchemy as sa

from sk_dss.store import schema
from sk_dss.store.rows import insert, rows_of


@dataclass(frozen=True)
class Token:
    """What a token allows. ``plants`` is None for the whole fleet."""

    name: str
    digest: str
    can_write: bool
    plants: list[str] | None
    created: datetime | None
    revoked: datetime | None = None


def read_tokens(connection: sa.Connection) -> list[Token]:
    """All tokens, the revoked ones too, by name."""
    return [Token(**row) for row in rows_of(connection, schema.token)]


def find_token(connection: sa.Connection, digest: str) -> Token | None:
    """The token in force that has this hash."""
    row = connection.execute(schema.token.select().filter_by(digest=digest, revoked=None)).first()
    return Token(**row._asdict()) if row else None


def add_token(connection: sa.Connection, token: Token) -> bool:
    """Record a token in place of any revoked one of its name, and say whether the name was free."""
    stored = schema.token
    connection.execute(stored.delete().where(stored.c.name == token.name, stored.c.revoked.is_not(None)))
    if connection.execute(stored.select().filter_by(name=token.name)).first():
        return False
    insert(connection, stored, [vars(token)])
    return True


def revoke_token(connection: sa.Connection, name: str, now: datetime) -> bool:
    """Revoke a token, and say whether it was in force."""
    revoking = schema.token.update().filter_by(name=name, revoked=None).values(revoked=now)
    return bool(connection.execute(revoking).rowcount)


def has_limited_token(connection: sa.Connection) -> bool:
    """Whether any token, revoked or not, is for only some plants."""
    return bool(connection.scalar(sa.select(sa.exists().where(schema.token.c.plants.is_not(None)))))


def rename_plant(connection: sa.Connection, old: str, new: str) -> None:
    """Let the tokens for a plant follow it to another id."""
    for token in read_tokens(connection):
        if token.plants and old in token.plants:
            allowed = sorted({new if plant == old else plant for plant in token.plants})
            connection.execute(schema.token.update().filter_by(name=token.name).values(plants=allowed))


def keep_revoked(connection: sa.Connection, later: Sequence[Token], now: datetime) -> None:
    """Make a restored database give no access that the ``later`` tokens had ended.

    A token that was made after the backup is recorded as revoked: its plants' ids may then have meant other plants.
    """
    restored = {token.name: token for token in read_tokens(connection)}
    for token in later:
        if token.name not in restored:
            add_token(connection, replace(token, revoked=token.revoked or now))
        elif token.revoked or token.digest != restored[token.name].digest:
            revoke_token(connection, token.name, token.revoked or now)
