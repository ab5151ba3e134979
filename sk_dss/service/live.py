"""A workspace as a server sees it: following edits to its files, and remembering rankings until the next run."""

import logging
import os
import threading
import time
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache
from pathlib import Path
from typing import TypeVar, cast

import pandas as pd

from sk_dss.findings import ConfigError
from sk_dss.reports.results import ranking_in_words
from sk_dss.reports.views import USUAL_SPAN, FleetView, PlantFacts, PlantView
from sk_dss.store import items, rankings, runs
from sk_dss.workspace import league, pages
from sk_dss.workspace.access import Access
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.selecting import rankings_on
from sk_dss.workspace.solutions import read_solutions

log = logging.getLogger(__name__)

T = TypeVar("T")

_RECHECK_S = 2.0
_REMEMBERED = 16


class Live:
    """Answers for many threads at once. The frames that it returns are shared, and must not be changed."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._files = _checked(workspace), _files(workspace.root)
        self._looked, self._looking = time.monotonic(), threading.Lock()
        self._rankings = lru_cache(_REMEMBERED)(_rankings)
        self._answers = lru_cache(_REMEMBERED)(_answer)

    @property
    def workspace(self) -> Workspace:
        """The workspace as its files stood at most two seconds ago."""
        with self._looking:
            if time.monotonic() - self._looked >= _RECHECK_S:
                if (files := _files(self._workspace.root)) != self._files:
                    self._files, self._workspace = files, _reloaded(self._workspace)
                self._looked = time.monotonic()
            return self._workspace

    def last_run(self) -> datetime | None:
        """When a run last ended with results."""
        with self.workspace.database.reading() as connection:
            return runs.last_ending(connection, runs.COMPLETED)

    def rankings(self, on: date | None = None, *, anew: bool = False) -> pages.Rankings:
        """The latest rankings, or those ``on`` a past day: as they were reported, or ``anew`` from today's records."""
        workspace = self.workspace
        with workspace.database.reading() as connection:
            version = rankings.last_reporting_run(connection), runs.last_ending(connection)
        return self._rankings(workspace, workspace.today(), on, anew, version)

    def remembered(
        self, read: Callable[..., T], plants: Sequence[str], depends_on: object = None, **arguments: Hashable
    ) -> T:
        """What ``read(workspace, **arguments)`` gives, in a workspace that is limited to some ``plants``.

        It is worked out anew after a run or an edit, each day, and when ``depends_on`` changes.
        """
        workspace = self.workspace
        with workspace.database.reading() as connection:
            version = workspace.today(), runs.last_ending(connection), items.read_applications(connection), depends_on
        return cast(T, self._answers(read, workspace, tuple(plants), repr(version), **arguments))

    def ranking(self, access: Access, window: int, on: date | None, reported: date | None) -> pd.DataFrame:
        """A ranking as a reader may see it: the latest, that up to ``on``, or the one ``reported`` on a day."""
        if reported:
            return access.ranking(league.reported_standings(self.workspace, window, reported))
        ranked = self.rankings(on, anew=on is not None)
        if access.plants is None:
            return ranking_in_words(ranked.fleet.rankings[window])
        return access.ranking(ranked.standings[window])

    def fleet(self, access: Access, on: date | None = None) -> FleetView:
        """The fleet today, or ``on`` a past day."""
        workspace, ranked = self.workspace, self.rankings(on)
        day = on or workspace.today()
        with workspace.database.reading() as connection:
            rulebook = workspace.rules_in_force(connection)
            facts = pages.read_facts(workspace, connection, ranked, day)
            if on:
                own = (plant for key, plant in facts.items() if access.sees(key))
                facts = {plant.id: pages.as_it_stood(workspace, connection, plant, on) for plant in own}
        return pages.fleet_view(workspace, rulebook, ranked, facts, day, access)

    def facts(self, access: Access, plant: str) -> PlantFacts:
        """What is stored of a plant today, without its days."""
        workspace, ranked = self.workspace, self.rankings()
        with workspace.database.reading() as connection:
            return access.facts(pages.read_facts(workspace, connection, ranked, workspace.today(), plant)[plant])

    def plant(self, access: Access, plant: str, on: date | None = None, span: int = USUAL_SPAN) -> PlantView:
        """A plant today, or ``on`` a past day, with a ``span`` of days."""
        workspace, ranked = self.workspace, self.rankings(on)
        solutions = access.solutions(read_solutions(workspace))
        with workspace.database.reading() as connection:
            facts = pages.read_facts(workspace, connection, ranked, on or workspace.today(), plant)[plant]
            facts = access.facts(pages.as_it_stood(workspace, connection, facts, on) if on else facts)
            rulebook = workspace.rules_in_force(connection)
            return pages.plant_view(connection, facts, rulebook, solutions, workspace.settings.currency, on, span)


def _checked(workspace: Workspace) -> Workspace:
    """The workspace with its files read, so that no reader meets what is wrong with them."""
    workspace.rulebook, workspace.plants, read_solutions(workspace)
    return workspace


def _reloaded(old: Workspace) -> Workspace:
    try:
        new = Workspace(old.root, old.database_url)
        new.database = old.database
        return _checked(new)
    except ConfigError as error:
        log.error("The server keeps its earlier settings: %s", error)
        return old


def _rankings(workspace: Workspace, today: date, on: date | None, anew: bool, version: object) -> pages.Rankings:
    """``today`` and ``version`` are there for the cache: the second changes with each run."""
    return pages.Rankings.of(league.rank_stored(workspace, as_of=on)) if anew else rankings_on(workspace, on)


def _answer(
    read: Callable[..., object], workspace: Workspace, plants: tuple[str, ...], version: str, **arguments: Hashable
) -> object:
    """``version`` is there for the cache."""
    return read(workspace.limited_to(plants), **arguments)


def _files(root: Path) -> set[tuple[str, int]]:
    """The workspace's TOML files, with the times of their last change."""
    found = set()
    for folder in filter(Path.is_dir, (root, root / "plants", root / "kpi_rules")):
        with os.scandir(folder) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):  # an editor may be replacing it
                    if entry.name.endswith(".toml"):
                        found.add((entry.path, entry.stat().st_mtime_ns))
    return found
