"""Access tokens: making, listing and revoking them, and what each allows."""

import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from hashlib import sha256

import pandas as pd

from sk_dss.findings import ConfigError
from sk_dss.store import few_or_all, plants, tokens
from sk_dss.workspace.access import Access
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.identity import is_in_doubt, reconcile

_LONGEST_NAME = 80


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
        if not tokens.add_token(connection, tokens.Token(name, _digest(token), can_write, chosen, datetime.now(UTC))):
            raise ConfigError(f"there is a token named '{name}' already: revoke it, or choose another name")
    return token


def revoke_token(workspace: Workspace, name: str) -> None:
    """Make a token worthless from the next request on."""
    with workspace.database.writing() as connection:
        if not tokens.revoke_token(connection, name, datetime.now(UTC)):
            raise ConfigError(f"no token named '{name}' is in force: `sk-dss tokens list` shows them")


def list_tokens(workspace: Workspace) -> pd.DataFrame:
    """A row for each token, with its rights and dates."""
    with workspace.database.reading() as connection:
        rows = [
            [token.name, "write" if token.can_write else "read", ", ".join(token.plants or ["all"])]
            + [moment and moment.date() for moment in (token.created, token.revoked)]
            for token in tokens.read_tokens(connection)
        ]
    return pd.DataFrame(rows, columns=["name", "rights", "plants", "created", "revoked"])


def access_of(workspace: Workspace, token: str) -> Access | None:
    """What a token allows; None if it is unknown or revoked. It opens no plant that may be a new one with an old id."""
    with workspace.database.reading() as connection:
        found = tokens.find_token(connection, _digest(token))
        if found is None or found.plants is None:
            return Access(found.name, found.can_write) if found else None
        stored = plants.read_plants(connection, few_or_all(found.plants))
    own = [key for key in found.plants if key in stored and not is_in_doubt(workspace.plants.get(key), stored[key])]
    return Access(found.name, found.can_write, frozenset(own))


def is_shared(workspace: Workspace) -> bool:
    """Whether a token was ever limited to some plants. Its holder must not see more by leaving it out."""
    with workspace.database.reading() as connection:
        return tokens.has_limited_token(connection)
