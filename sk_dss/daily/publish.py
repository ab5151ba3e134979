"""Writing a run's reports: the pages, the dated summary and the mail."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from pathlib import Path

from sk_dss import __version__
from sk_dss.chain.solutions import TriedSolution
from sk_dss.daily.plant_task import key_of
from sk_dss.kpi import Rulebook
from sk_dss.reports.files import write_atomically, write_if_changed
from sk_dss.reports.language import in_language
from sk_dss.reports.lists import LISTS, MOST_IN_PAGE, PAGE_ROWS
from sk_dss.reports.pages import FLEET_PAGES, plant_page, summary
from sk_dss.reports.rendering import ASSETS, asset_path
from sk_dss.reports.views import FleetView, PlantFacts
from sk_dss.store import URL
from sk_dss.store.database import reading_at
from sk_dss.store.lock import run_lock
from sk_dss.workers.pool import Pool
from sk_dss.workspace import pages
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.plant_view import plant_view
from sk_dss.workspace.solutions import read_solutions

_STAMP = "sk-dss plant page "
_HEAD_BYTES = 256


@dataclass(frozen=True)
class _PlantPageWriter:
    """Writes plants' pages into a ``folder``: those that are out of date, or ``everything``.

    A page is in its plant's language, or in the workspace's ``language`` if the plant's definition cannot be read.
    """

    folder: Path
    database_url: URL
    rulebook: Rulebook
    solutions: Sequence[TriedSolution]
    currency: str
    language: str
    everything: bool

    def path(self, plant: str) -> Path:
        return self.folder / f"{plant}.html"

    def write(self, plants: Sequence[PlantFacts]) -> None:
        """Each page carries a hash of all that it was made from."""
        rules = self.rulebook
        shared = key_of(__version__, repr(self.solutions), self.currency, rules.kpis, rules.benchmarks, rules.blocks)
        views = []
        with reading_at(self.database_url) as connection:
            for facts in pages.with_history(connection, plants):
                language = facts.definition.language if facts.definition else self.language
                stamp = _STAMP + key_of(shared, language, facts)
                if self.everything or not _has_stamp(self.path(facts.id), stamp):
                    views.append((plant_view(connection, facts, rules, self.solutions, self.currency), language, stamp))
        for view, language, stamp in views:
            with in_language(language):
                write_atomically(self.path(view.facts.id), plant_page(view, stamp=stamp).encode())


def publish(workspace: Workspace, pool: Pool, today: date, ranked: pages.Rankings | None = None) -> Path:
    """Bring ``reports/`` up to date, send the mail that is due, and return the path of the fleet's page.

    A run hands over the rankings that it has just reported, so that they need not be read again.
    """
    path, fleet = _write_pages(workspace, pool, today, ranked)
    if workspace.settings.mail.host:
        from sk_dss.daily.mailing import send_due

        send_due(workspace, fleet)
    return path


def rewrite_pages(workspace: Workspace) -> Path:
    """Write every page again from the stored results, and return the path of the fleet's."""
    with run_lock(workspace.database, "report"):
        return _write_pages(workspace, Pool(), workspace.today(), None, everything=True)[0]


def refresh_plant_page(workspace: Workspace, plant: str) -> None:
    """Bring one plant's written page up to date, if it has one. The pages about the fleet wait for the next run."""
    today = workspace.today()
    with workspace.database.reading() as connection:
        writer = _page_writer(workspace, workspace.rules_in_force(connection))
        if not writer.path(plant).exists():
            return
        facts = pages.read_facts(workspace, connection, pages.reported_rankings(connection, today), today, [plant])
    writer.write([facts[plant]])


def _page_writer(workspace: Workspace, rulebook: Rulebook, everything: bool = False) -> _PlantPageWriter:
    folder, settings, solutions = workspace.root / "reports" / "plants", workspace.settings, read_solutions(workspace)
    url = workspace.database.url
    return _PlantPageWriter(folder, url, rulebook, solutions, settings.currency, settings.language, everything)


def _write_pages(
    workspace: Workspace, pool: Pool, today: date, ranked: pages.Rankings | None, everything: bool = False
) -> tuple[Path, FleetView]:
    folder, settings = workspace.root / "reports", workspace.settings
    with workspace.database.reading() as connection:
        rulebook = workspace.rules_in_force(connection)
        rankings = (
            pages.beside_earlier(connection, ranked, today) if ranked else pages.reported_rankings(connection, today)
        )
    writer = _page_writer(workspace, rulebook, everything)
    _remove_strays(writer.folder, {writer.path(plant).name for plant in workspace.definitions})
    in_brief: dict[str, PlantFacts] = {}

    def batches() -> Iterator[list[PlantFacts]]:
        keys = workspace.progress(list(pool.batches(list(workspace.definitions))))
        with workspace.database.reading() as connection:
            for batch in pages.facts_in_batches(workspace, connection, rankings, today, keys):
                in_brief.update((plant.id, plant.in_brief()) for plant in batch)
                yield batch

    @cache
    def fleet() -> FleetView:
        return pages.fleet_view(workspace, rulebook, rankings, in_brief, today)

    with in_language(settings.language):
        list(
            pool.map(
                writer.write, batches(), meanwhile=lambda: _write_fleet(folder, fleet(), settings.reports.keep_days)
            )
        )
    return folder / "index.html", fleet()


def _write_fleet(folder: Path, fleet: FleetView, keep_days: int) -> None:
    for name in ASSETS:
        write_if_changed(folder / "assets" / name, asset_path(name).read_bytes())
    for name, of_fleet in LISTS.items():
        if (long_list := of_fleet(fleet, None)).is_cut:
            write_if_changed(folder / "lists" / f"{name}.js", long_list.script())
        else:
            (folder / "lists" / f"{name}.js").unlink(missing_ok=True)
    for name, page in FLEET_PAGES.items():
        write_if_changed(folder / name, page(fleet, None).encode())
    most = PAGE_ROWS if len(fleet.plants) > MOST_IN_PAGE else None
    write_if_changed(folder / "summaries" / f"{fleet.day}.html", summary(fleet, most=most).encode())
    oldest = str(fleet.day - timedelta(keep_days - 1))
    for path in folder.glob("summaries/[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9].html"):
        if path.stem < oldest:
            path.unlink()


def _has_stamp(path: Path, stamp: str) -> bool:
    try:
        with path.open("rb") as page:
            return stamp.encode() in page.read(_HEAD_BYTES)
    except FileNotFoundError:
        return False


def _remove_strays(folder: Path, wanted: set[str]) -> None:
    """Delete the pages of plants that are gone, but no file that someone else put there."""
    for path in folder.glob("*"):
        if path.name not in wanted and path.is_file() and _has_stamp(path, _STAMP):
            path.unlink()
