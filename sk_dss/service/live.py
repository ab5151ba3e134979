"""A workspace as a server sees it: following edits to its files, and remembering rankings until the next run."""

import logging
import os
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date, datetime
from functools import lru_cache
from pathlib import Path
from typing import TypeVar, cast

import pandas as pd

from sk_dss.chain.fleet import YEAR
from sk_dss.findings import ConfigError, Message, SkDssError
from sk_dss.reports.results import ranking_in_words
from sk_dss.reports.views import USUAL_SPAN, FleetView, PlantFacts, PlantView
from sk_dss.service.kept_fleet import KeptFleet
from sk_dss.store import items, rankings, runs
from sk_dss.workspace import league, pages
from sk_dss.workspace.access import EVERYTHING, Access
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.past_days import as_it_stood
from sk_dss.workspace.plant_view import plant_view
from sk_dss.workspace.selecting import rankings_on
from sk_dss.workspace.solutions import read_solutions

log = logging.getLogger(__name__)

T = TypeVar("T")

_RECHECK_S = 2.0
_REMEMBERED = 16
_PAST_RANKINGS = 4
_PLANTS_PER_S = 1000  # a larger fleet's files are looked at less often


class Live:
    """Answers for many threads at once. The frames that it returns are shared, and must not be changed."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._files = _checked(workspace), _files(workspace.root)
        self._looked, self._looking = time.monotonic(), threading.Lock()
        self._latest, self._past = lru_cache(1)(_rankings), lru_cache(_PAST_RANKINGS)(_rankings)
        self._tables, self._fleet = lru_cache(_REMEMBERED)(self._table), KeptFleet()
        self._answers = lru_cache(_REMEMBERED)(_answer)

    @property
    def workspace(self) -> Workspace:
        """The workspace as its files stood at most two seconds ago, or a second for each thousand plants."""
        self._look(self._recheck_s())
        return self._workspace

    def _recheck_s(self) -> float:
        return max(_RECHECK_S, len(self._files) // _PLANTS_PER_S)

    def _look(self, after_s: float) -> None:
        """While one thread looks at the files, the others go on with what was read before."""
        if time.monotonic() - self._looked >= after_s and self._looking.acquire(blocking=False):
            try:
                if (files := _files(self._workspace.root)) != self._files:
                    self._files, self._workspace = files, _reloaded(self._workspace)
                self._looked = time.monotonic()
            finally:
                self._looking.release()

    def read_ahead(self) -> None:
        """For a thread of its own: keep a large fleet's ranking and view ready, so that no reader waits for them."""
        while True:
            if len(self._files) > _PLANTS_PER_S:
                self._look(after_s=0)
                with suppress(SkDssError):  # a reader who meets the same is told
                    self.ranking(EVERYTHING, YEAR, None, None)
                    fleet = self.fleet(EVERYTHING)
                    fleet.actions, fleet.attention_by_kind  # noqa: B018 (the view keeps them)
            time.sleep(max(self._recheck_s() / 2, 1))

    @contextmanager
    def editing(self) -> Iterator[Workspace]:
        """A workspace whose files one thread at a time may change. Every reader sees the change at once."""
        with self._looking:
            root = self._workspace.root
            try:
                yield Workspace(root, self._workspace.database_url)
            except (OSError, ConfigError) as error:
                if isinstance(error, ConfigError) and not self.is_about_a_file(error):
                    raise
                log.error("%s", error)
                raise SkDssError(Message("settings_not_writable")) from None
            self._files, self._workspace = _files(root), _reloaded(self._workspace)

    def is_about_a_file(self, error: Exception) -> bool:
        """Whether an error says what is wrong in one of the workspace's files. No reader may be shown its text."""
        return isinstance(error, ConfigError) and f"{self._workspace.root}{os.sep}" in str(error)

    def last_run(self) -> datetime | None:
        """When a run last ended with results."""
        with self.workspace.database.reading() as connection:
            return runs.last_ending(connection, runs.COMPLETED)

    def rankings(self, on: date | None = None, *, anew: bool = False) -> pages.Rankings:
        """The latest rankings, or those ``on`` a past day: as they were reported, or ``anew`` from today's records."""
        workspace = self.workspace
        kept = self._latest if on is None else self._past
        return kept(workspace, workspace.today(), on, anew, _version(workspace, on))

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
        workspace = self.workspace
        version = workspace, workspace.today(), _version(workspace, on)
        return self._tables(Access(plants=access.plants), window, on, reported, version)

    def _table(
        self, access: Access, window: int, on: date | None, reported: date | None, version: object
    ) -> pd.DataFrame:
        """``version`` is there for the cache."""
        if reported:
            return access.ranking(league.reported_standings(self.workspace, window, reported))
        ranked = self.rankings(on, anew=on is not None)
        if access.plants is None:
            return ranking_in_words(ranked.fleet.rankings[window])
        return access.ranking(ranked.standings[window])

    def fleet(self, access: Access, on: date | None = None) -> FleetView:
        """The fleet today, or ``on`` a past day, with its plants in brief."""
        if on is None:
            return self._fleet.today(self.workspace, self.rankings(), access)
        return self._fleet.on(self.workspace, self.rankings(), self.rankings(on), access, on)

    def facts(self, access: Access, plant: str) -> PlantFacts:
        """What is stored of a plant today, without its days."""
        workspace, ranked = self.workspace, self.rankings()
        with workspace.database.reading() as connection:
            return access.facts(pages.read_facts(workspace, connection, ranked, workspace.today(), [plant])[plant])

    def plant(self, access: Access, plant: str, on: date | None = None, span: int = USUAL_SPAN) -> PlantView:
        """A plant today, or ``on`` a past day, with a ``span`` of days."""
        workspace, ranked = self.workspace, self.rankings(on)
        solutions = access.solutions(read_solutions(workspace))
        with workspace.database.reading() as connection:
            facts = pages.read_facts(workspace, connection, ranked, on or workspace.today(), [plant])[plant]
            facts = access.facts(as_it_stood(workspace, connection, facts, on) if on else facts)
            rulebook = workspace.rules_in_force(connection)
            return plant_view(connection, facts, rulebook, solutions, workspace.settings.currency, on, span)


def _checked(workspace: Workspace) -> Workspace:
    """The workspace with its files read, so that no reader meets what is wrong with them."""
    workspace.rulebook, workspace.plants  # noqa: B018 (reading them checks them)
    read_solutions(workspace)
    return workspace


def _reloaded(old: Workspace) -> Workspace:
    try:
        new = Workspace(old.root, old.database_url)
        new.database = old.database
        return _checked(new)
    except ConfigError as error:
        log.error("The server keeps its earlier settings: %s", error)
        return old


def _version(workspace: Workspace, on: date | None) -> object:
    """Changes when the rankings may have. Those of a past day may be worked out from records that an entry changed."""
    with workspace.database.reading() as connection:
        return rankings.last_reporting_run(connection), runs.last_ending(connection, None if on else runs.COMPLETED)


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
