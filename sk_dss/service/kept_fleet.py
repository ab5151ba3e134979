"""The fleet's view, kept between requests. Reading 25,000 plants takes seconds, and most of them have not changed."""

import threading
from collections.abc import Mapping
from datetime import date
from functools import lru_cache

from sk_dss.reports.views import FleetView, PlantFacts
from sk_dss.store import exchange, marks
from sk_dss.workers.pool import Pool
from sk_dss.workspace import pages
from sk_dss.workspace.access import EVERYTHING, Access
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.past_days import as_it_stood
from sk_dss.workspace.solutions import read_solutions
from sk_dss.workspace.tables import visible

_PAST_DAYS = 4  # that are kept


class KeptFleet:
    """Reads a plant again only when its marks have changed, and all plants after a run or an edit."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._basis: object = None
        self._marks: Mapping[str, object] = {}
        self._view: FleetView | None = None
        self._past = lru_cache(_PAST_DAYS)(_past_facts)

    def today(self, workspace: Workspace, ranked: pages.Rankings, access: Access) -> FleetView:
        """The fleet as it is now."""
        whole = self._renewed(workspace, ranked)
        return whole if access.plants is None else _view(workspace, ranked, whole.plants, whole.day, access)

    def on(
        self, workspace: Workspace, latest: pages.Rankings, then: pages.Rankings, access: Access, day: date
    ) -> FleetView:
        """The fleet on a past ``day``, whose rankings were those of ``then``."""
        self._renewed(workspace, latest)
        return _view(workspace, then, self._past(workspace, then, tuple(visible(workspace, access)), day), day, access)

    def _renewed(self, workspace: Workspace, ranked: pages.Rankings) -> FleetView:
        today, solutions = workspace.today(), read_solutions(workspace)
        with self._lock:
            with workspace.database.reading() as connection:
                basis, now = (workspace, ranked, today, exchange.read_senders(connection)), marks.read_marks(connection)
                kept = self._view if basis == self._basis else None
                stale = [key for key in workspace.definitions if not kept or now.get(key) != self._marks.get(key)]
                if kept and not stale and kept.solutions == solutions:
                    return kept
                facts = dict(kept.plants) if kept else {}
                for batch in pages.facts_in_batches(workspace, connection, ranked, today, Pool().batches(stale)):
                    facts.update((plant.id, plant.in_brief()) for plant in batch)
            self._view = view = _view(workspace, ranked, facts, today, EVERYTHING)
            self._basis, self._marks = basis, now
            self._past.cache_clear()
            return view


def _view(
    workspace: Workspace, ranked: pages.Rankings, facts: Mapping[str, PlantFacts], day: date, access: Access
) -> FleetView:
    with workspace.database.reading() as connection:
        rulebook = workspace.rules_in_force(connection)
    return pages.fleet_view(workspace, rulebook, ranked, facts, day, access)


def _past_facts(
    workspace: Workspace, ranked: pages.Rankings, keys: tuple[str, ...], day: date
) -> dict[str, PlantFacts]:
    with workspace.database.reading() as connection:
        batches = pages.facts_in_batches(workspace, connection, ranked, day, Pool().batches(keys))
        whole = (plant for batch in batches for plant in pages.with_history(connection, batch))
        stood = (as_it_stood(workspace, connection, plant, day) for plant in whole)
        return {plant.id: plant.in_brief() for plant in stood}
