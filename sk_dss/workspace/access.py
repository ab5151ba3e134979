"""Tokens, and what their holders may see."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from hashlib import sha256

import pandas as pd
import sqlalchemy as sa

from sk_dss.findings import ConfigError
from sk_dss.reports.views import PlantFacts
from sk_dss.store import plants, schema
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.identity import is_in_doubt, reconcile

_LONGEST_NAME = 80
_SCORES = ("score", "score_low", "score_high")
# A score and kWh/PE/y together would give the benchmark, and so the plant's size.
_SHARED = ("rank", "rank_low", "rank_high", *_SCORES, "grade", "as_of")


@dataclass(frozen=True)
class Access:
    """What a reader may do. ``plants`` is None for the whole fleet, and ``name`` is that of the token."""

    name: str | None = None
    can_write: bool = False
    plants: frozenset[str] | None = None

    def sees(self, plant: str) -> bool:
        return self.plants is None or plant in self.plants

    def ranking(self, table: pd.DataFrame) -> pd.DataFrame:
        """The ranking with nothing but rank and whole score for each closed plant, and without those unranked."""
        if self.plants is None:
            return table
        own = table["plant"].isin(self.plants)
        others = table.loc[~own & table["rank"].notna(), list(_SHARED)].round(dict.fromkeys(_SCORES, 0))
        # Equal ranks came in the order of their ids, which would tell something about those.
        return pd.concat([table[own], others]).sort_values(["rank", "plant", *_SHARED[1:]], ignore_index=True)

    def error(self, text: str) -> str:
        """Why a plant failed. The text may quote a file or a query that several plants share."""
        return text if self.plants is None else "Its records could not be read; whoever runs SK-DSS can see why."

    def facts(self, facts: PlantFacts) -> PlantFacts:
        """What the reader may know of a plant that is open to them."""
        return replace(facts, error=self.error(facts.error)) if facts.error else facts

    def solutions(self, table: pd.DataFrame) -> pd.DataFrame:
        """The solutions, without their sources where those could name a closed plant."""
        return table if self.plants is None else table.assign(source=None)


EVERYTHING = Access()
"""Reading the whole fleet."""


def _digest(token: str) -> str:
    return sha256(token.encode()).hexdigest()  # 256 random bits need neither salt nor stretching


def create_token(workspace: Workspace, name: str, can_write: bool = False, only: Sequence[str] = ()) -> str:
    """A new token for all plants or ``only`` some. Only its hash is stored, so it cannot be shown again."""
    if not (name := name.strip()) or len(name) > _LONGEST_NAME or not name.isprintable():
        raise ConfigError(f"a token's name must be 1 to {_LONGEST_NAME} printable characters")
    chosen = sorted({workspace.plant(plant).id for plant in only}) or None
    if chosen:
        reconcile(workspace)  # or the token would be for whichever plant had the id before
    token = f"skdss_{secrets.token_urlsafe(32)}"
    with workspace.database.writing() as connection:
        tokens = schema.token
        connection.execute(tokens.delete().where(tokens.c.name == name, tokens.c.revoked.is_not(None)))
        if connection.execute(tokens.select().filter_by(name=name)).first():
            raise ConfigError(f"there is a token named '{name}' already: revoke it, or choose another name")
        row = {"name": name, "digest": _digest(token), "can_write": can_write, "plants": chosen}
        connection.execute(tokens.insert(), row | {"created": datetime.now(UTC)})
    return token


def revoke_token(workspace: Workspace, name: str) -> None:
    """Make a token worthless from the next request on."""
    with workspace.database.writing() as connection:
        revoking = schema.token.update().filter_by(name=name, revoked=None).values(revoked=datetime.now(UTC))
        if not connection.execute(revoking).rowcount:
            raise ConfigError(f"no token named '{name}' is in force: `sk-dss tokens list` shows them")


def list_tokens(workspace: Workspace) -> pd.DataFrame:
    """A row for each token, with its rights and dates."""
    with workspace.database.reading() as connection:
        rows = [
            [row["name"], "write" if row["can_write"] else "read", ", ".join(row["plants"] or ["all"])]
            + [moment and moment.date() for moment in (row["created"], row["revoked"])]
            for row in plants.rows_of(connection, schema.token)
        ]
    return pd.DataFrame(rows, columns=["name", "rights", "plants", "created", "revoked"])


def access_of(workspace: Workspace, token: str) -> Access | None:
    """What a token allows; None if it is unknown or revoked. It opens no plant that may be a new one with an old id."""
    with workspace.database.reading() as connection:
        row = connection.execute(schema.token.select().filter_by(digest=_digest(token), revoked=None)).first()
        if row is None or row.plants is None:
            return Access(row.name, row.can_write) if row else None
        stored = plants.plant_rows(connection, row.plants[0] if len(row.plants) == 1 else None)
    own = [key for key in row.plants if key in stored and not is_in_doubt(workspace.plants.get(key), stored[key])]
    return Access(row.name, row.can_write, frozenset(own))


def is_shared(workspace: Workspace) -> bool:
    """Whether a token was ever limited to some plants. Its holder must not see more by leaving it out."""
    with workspace.database.reading() as connection:
        return bool(connection.scalar(sa.select(sa.exists().where(schema.token.c.plants.is_not(None)))))
