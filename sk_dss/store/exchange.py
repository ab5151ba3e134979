"""What other utilities have sent, and the codes under which this workspace sends."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime

import pandas as pd
import sqlalchemy as sa

from sk_dss.config.solutions import Solution
from sk_dss.kpi.ranged import Ranged
from sk_dss.store import schema
from sk_dss.store.rows import insert

_plant, _peer, _sender = schema.plant.c, schema.peer.c, schema.sender.c
_PEERS = sa.select(schema.peer, _sender.simulated).join(schema.sender).order_by(_peer.pseudonym)
_POOLED = sa.select(_sender.solutions, _sender.savings).order_by(_sender.id)


@dataclass(frozen=True)
class Sender:
    """Another utility, by the code in its files. The ``name`` is ours for it."""

    id: str
    name: str | None
    edition: int
    simulated: bool
    imported: datetime


@dataclass(frozen=True)
class Pooled:
    """Other utilities' own ``solutions``, and the shares that any solution saved there, both by its id."""

    solutions: Mapping[str, Solution]
    savings: Mapping[str, Sequence[Ranged]]


def own_sender(connection: sa.Connection) -> str | None:
    """The code of this workspace, once it has exported."""
    code: str | None = connection.scalar(sa.select(schema.own_sender.c.id))
    return code


def next_edition(connection: sa.Connection, new_code: Callable[[], str]) -> tuple[str, int]:
    """Count an export. Returns this workspace's code, which the first export draws, and the export's number."""
    own = schema.own_sender
    if not connection.execute(own.update().values(edition=own.c.edition + 1)).rowcount:
        insert(connection, own, [{"id": new_code(), "edition": 1}])
    code, edition = connection.execute(own.select()).one()
    return code, edition


def keep_edition(connection: sa.Connection, code: str, edition: int) -> None:
    """Let a restored database count on from an edition that was sent. One of another sender stays as it is."""
    own = schema.own_sender
    if own_sender(connection) is None:
        insert(connection, own, [{"id": code, "edition": edition}])
    connection.execute(own.update().where(own.c.id == code, own.c.edition < edition).values(edition=edition))


def pseudonyms(connection: sa.Connection, plants: Iterable[str], new_code: Callable[[], str]) -> dict[str, str]:
    """The pseudonyms by plant. Those of the ``plants`` that have none yet are drawn, and kept."""
    known = {key: code for key, code in connection.execute(sa.select(_plant.id, _plant.pseudonym)) if code}
    for key in set(plants) - known.keys():
        known[key] = new_code()
        connection.execute(schema.plant.update().filter_by(id=key).values(pseudonym=known[key]))
    return known


def taken_pseudonyms(connection: sa.Connection, apart_from: str) -> set[str]:
    """Those of our own plants, and those of all senders but one."""
    theirs = sa.select(_peer.pseudonym).where(_peer.sender != apart_from)
    return set(connection.scalars(theirs.union(sa.select(_plant.pseudonym))))


def read_senders(connection: sa.Connection) -> dict[str, Sender]:
    """The senders, by their codes."""
    query = sa.select(*_sender["id", "name", "edition", "simulated", "imported"]).order_by(_sender.id)
    return {row.id: Sender(*row) for row in connection.execute(query)}


def read_peers(connection: sa.Connection, sender: str | None = None) -> pd.DataFrame | None:
    """The newest year of each plant of one sender or of all; None if there is none."""
    found = connection.execute(_PEERS if sender is None else _PEERS.where(_peer.sender == sender))
    return pd.DataFrame(rows, columns=list(found.keys())) if (rows := found.all()) else None


def read_pooled(connection: sa.Connection, sender: str | None = None) -> Pooled:
    """The solutions and savings of one sender or of all."""
    solutions: dict[str, Solution] = {}
    savings: dict[str, list[Ranged]] = {}
    for row in connection.execute(_POOLED if sender is None else _POOLED.where(_sender.id == sender)):
        solutions |= {key: Solution(**fields) for key, fields in row.solutions.items()}
        for key, shares in row.savings.items():
            savings.setdefault(key, []).extend(Ranged(*share) for share in shares)
    return Pooled(solutions, savings)


def write_sender(connection: sa.Connection, sender: Sender, peers: pd.DataFrame, pooled: Pooled) -> None:
    """Put what a sender has sent in place of all that it sent before."""
    remove_sender(connection, sender.id)
    solutions = {key: solution.model_dump() for key, solution in pooled.solutions.items()}
    savings = {key: [list(share) for share in shares] for key, shares in pooled.savings.items()}
    insert(connection, schema.sender, [asdict(sender)], solutions=solutions, savings=savings)
    insert(connection, schema.peer, peers.to_dict("records"), sender=sender.id)


def remove_sender(connection: sa.Connection, sender: str) -> None:
    """Delete all that a sender has sent. The next run freezes the fleet's quartiles anew."""
    connection.execute(schema.peer.delete().filter_by(sender=sender))
    connection.execute(schema.sender.delete().filter_by(id=sender))
    connection.execute(schema.plant.update().values(corrected=True))
