"""Taking in other utilities' exchange files, and taking them out again."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pandas as pd

from sk_dss.chain.peers import implausible, newest_years
from sk_dss.chain.solutions import PEER_SOURCE
from sk_dss.config.base import load_rules, unknown
from sk_dss.config.exchange import Exchange, PlantYear
from sk_dss.config.solutions import Solution
from sk_dss.findings import ConfigError, DataError
from sk_dss.intake.tables.exchange import read_exchange
from sk_dss.kpi import Rulebook
from sk_dss.kpi.ranged import Ranged
from sk_dss.store import Connection, entries, exchange, items
from sk_dss.store.exchange import Pooled, Sender
from sk_dss.store.lock import run_lock
from sk_dss.workspace.arguments import public
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.refusals import one_line
from sk_dss.workspace.sending import as_frame, shared_id

_SENDER_COLUMNS = {
    "sender": "str",
    "name": "str",
    "edition": int,
    "plants": int,
    "year": int,
    "solutions": int,
    "savings": int,
    "simulated": bool,
    "imported": "datetime64[s, UTC]",
}


@dataclass(frozen=True)
class Received:
    """What a file holds. ``had`` is the edition that we had of its sender, if any. An older file is not taken."""

    sender: str
    edition: int
    had: int | None
    is_taken: bool
    plants: int
    solutions: int
    savings: int
    simulated: bool


def checked_exchange(path: Path, rulebook: Rulebook, today: date) -> tuple[Exchange, pd.DataFrame]:
    """An exchange file, with its plants' years as a frame. One implausible figure refuses the whole file."""
    content = read_exchange(path)
    years = as_frame(content.plants, PlantYear)
    faults = implausible(years, rulebook)
    # On New Year's Eve, the year has already ended further east.
    last_ended = (today + timedelta(1)).year - 1
    faults |= {row: f"{each.year} has not ended" for row, each in enumerate(content.plants) if each.year > last_ended}
    if faults:
        row, fault = next(iter(faults.items()))
        others = f", and {len(faults) - 1:,} more rows are wrong" if len(faults) > 1 else ""
        raise DataError(f"{path}: is refused: plants.{row + 1}: {fault}{others}")
    return content, years


@public
def import_exchange(workspace: Workspace, file: str | Path, name: str | None = None) -> Received:
    """Add another utility's plants as peers, and pool the results of its solutions with ours.

    The file takes the place of its sender's earlier one. A file that is older than the one we have changes nothing.
    The next run brings the pages and the fleet's quartiles up to date.

    Parameters
    ----------
    workspace
        The workspace.
    file
        What ``export_exchange`` wrote at the other utility.
    name
        Our own name for the sender. By default it keeps the one that it has.

    Returns
    -------
    Received
        What the file holds, and whether it was taken.

    Raises
    ------
    DataError
        The file is damaged, has an implausible figure, or is our own.
    """
    content, years = checked_exchange(Path(file), workspace.rulebook, workspace.today())
    peers, written = newest_years(years), load_rules(Solution, "solutions", workspace.root)
    name = None if name is None else one_line(name, "name")
    with run_lock(workspace.database, "import"), workspace.database.writing() as connection:
        if (ours := exchange.own_sender(connection)) == content.sender:
            raise DataError(f"{file} is this workspace's own file, or that of a copy: its plants would count twice")
        if not exchange.taken_pseudonyms(connection, content.sender).isdisjoint(peers["pseudonym"]):
            raise DataError(f"{file} has plants that are ours or another sender's: they would count twice")
        senders = exchange.read_senders(connection)
        if any(name and name == each.name for key, each in senders.items() if key != content.sender):
            raise ConfigError(
                f"another sender is called '{name}'. If this file comes from the same utility, which has set up anew, "
                "remove that sender first: its plants would count twice."
            )
        had = senders.get(content.sender)
        if is_taken := had is None or had.edition <= content.edition:
            own_ids = {shared_id(ours, key): key for key in written | entries.read_solutions(connection) if ours}
            pooled, name = _pooled(content, own_ids), name or (had.name if had else None)
            _keep_applied(connection, content.sender, pooled.solutions)
            sender = Sender(content.sender, name, content.edition, content.simulated, datetime.now(UTC))
            exchange.write_sender(connection, sender, peers, pooled)
    counts = len(peers), len(content.solutions), len(content.savings)
    return Received(content.sender, content.edition, had.edition if had else None, is_taken, *counts, content.simulated)


def _pooled(content: Exchange, own_ids: Mapping[str, str]) -> Pooled:
    """Nobody here has checked a stranger's advice, so a plant that treats too little is not shown it."""
    solutions = {
        each.id: Solution(**each.model_dump(exclude={"id"}), source=PEER_SOURCE, risks_effluent=True)
        for each in content.solutions
    }
    savings: dict[str, list[Ranged]] = {}
    for each in content.savings:
        key = own_ids.get(each.solution, each.solution)
        savings.setdefault(key, []).append(Ranged(each.share, each.share_low, each.share_high))
    return Pooled(solutions, savings)


def _keep_applied(connection: Connection, sender: str, staying: Mapping[str, Solution]) -> None:
    """A sender's solution that one of our plants has applied stays on record, also when the sender withdraws it."""
    applied = {each.solution for own in items.read_applications(connection).values() for each in own}
    going = applied - staying.keys() - entries.read_solutions(connection).keys()
    for key, solution in exchange.read_pooled(connection, sender).solutions.items():
        if key in going:
            entries.add_solution(connection, key, solution, datetime.now(UTC))


@public
def list_senders(workspace: Workspace) -> pd.DataFrame:
    """The utilities whose files have been imported.

    Parameters
    ----------
    workspace
        The workspace.

    Returns
    -------
    pandas.DataFrame
        A row for each ``sender``: our ``name`` for it, the ``edition`` of its file, the newest ``year`` in that, and
        the numbers of its ``plants``, its own ``solutions`` and its measured ``savings``.
    """
    rows = []
    with workspace.database.reading() as connection:
        for key, each in exchange.read_senders(connection).items():
            peers, pooled = exchange.read_peers(connection, key), exchange.read_pooled(connection, key)
            assert peers is not None  # a file has at least one plant
            plants = len(peers), peers["year"].max()
            results = len(pooled.solutions), sum(map(len, pooled.savings.values()))
            rows.append((key, each.name, each.edition, *plants, *results, each.simulated, each.imported))
    return pd.DataFrame(rows, columns=list(_SENDER_COLUMNS)).astype(_SENDER_COLUMNS)


@public
def remove_sender(workspace: Workspace, sender: str) -> None:
    """Take out all that another utility has sent. The next run brings the pages and the fleet's quartiles up to date.

    Parameters
    ----------
    workspace
        The workspace.
    sender
        Its code, or our name for it.
    """
    with run_lock(workspace.database, "import"), workspace.database.writing() as connection:
        senders = exchange.read_senders(connection)
        codes = {each.name: key for key, each in senders.items() if each.name} | {key: key for key in senders}
        if sender not in codes:
            raise ConfigError(unknown("sender", sender, list(codes)))
        _keep_applied(connection, codes[sender], {})
        exchange.remove_sender(connection, codes[sender])
