"""Writing a run's reports: the pages, the dated summary and the mail."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import sqlalchemy as sa

from sk_dss import __version__
from sk_dss.daily.plant_task import key_of
from sk_dss.kpi import Rulebook
from sk_dss.records import as_rows
from sk_dss.reports.files import write_atomically, write_if_changed
from sk_dss.reports.frame import ASSETS, asset_path
from sk_dss.reports.pages import fleet_page, plant_page, summary
from sk_dss.reports.views import FleetView, PlantFacts
from sk_dss.store.database import reading_at
from sk_dss.store.lock import run_lock
from sk_dss.store.plants import Row
from sk_dss.workers.pool import Pool
from sk_dss.workspace import pages
from sk_dss.workspace import solutions as knowledge
from sk_dss.workspace.folder import Workspace

_STAMP = "sk-dss plant page "
_HEAD_BYTES = 256


@dataclass(frozen=True)
class _Press:
    """What all the plants' pages share."""

    folder: Path
    database_url: sa.URL
    rulebook: Rulebook
    solutions: Sequence[Row]
    currency: str
    everything: bool

    def path(self, plant: str) -> Path:
        return self.folder / f"{plant}.html"

    def write(self, plants: Sequence[PlantFacts]) -> None:
        """Write the pages that are out of date. Each carries a hash of all that it was made from."""
        rules = self.rulebook
        shared = key_of(__version__, self.solutions, self.currency, rules.kpis, rules.benchmarks, rules.blocks)
        with reading_at(self.database_url) as connection:
            for facts in plants:
                path, stamp = self.path(facts.id), _STAMP + key_of(shared, repr(facts))
                if self.everything or not _bears(path, stamp):
                    view = pages.plant_view(connection, facts, rules, self.solutions, self.currency)
                    write_atomically(path, plant_page(view, stamp=stamp).encode())


def publish(workspace: Workspace, pool: Pool, today: date) -> Path:
    """Bring ``reports/`` up to date, send the mail that is due, and return the path of the fleet's page."""
    path, fleet = _write_pages(workspace, pool, today)
    if workspace.settings.mail.host:
        from sk_dss.daily.mailing import send_due

        send_due(workspace, fleet)
    return path


def rewrite_pages(workspace: Workspace) -> Path:
    """Write every page again from the stored results, and return the path of the fleet's."""
    with run_lock(workspace.database, "report"):
        return _write_pages(workspace, Pool(), workspace.today(), everything=True)[0]


def _write_pages(workspace: Workspace, pool: Pool, today: date, everything: bool = False) -> tuple[Path, FleetView]:
    folder, settings = workspace.root / "reports", workspace.settings
    with workspace.database.reading() as connection:
        rulebook = workspace.rules_in_force(connection)
        standings = pages.reported_standings(connection, today)
        facts = pages.read_facts(workspace, connection, standings, today)
    fleet = pages.fleet_view(workspace, rulebook, standings, facts, today)
    solutions = as_rows(knowledge.solution_table(workspace))
    press = _Press(folder / "plants", workspace.database.url, rulebook, solutions, settings.currency, everything)
    _remove_strays(press.folder, {press.path(plant) for plant in facts})

    def batches() -> Iterator[list[PlantFacts]]:
        """A batch for each worker. While they are busy with those, this process writes the fleet's pages."""
        yield from (list(facts.values())[start :: pool.workers] for start in range(pool.workers))
        _write_fleet(folder, fleet, settings.reports.keep_days)

    list(pool.map(press.write, batches()))
    return folder / "index.html", fleet


def _write_fleet(folder: Path, fleet: FleetView, keep_days: int) -> None:
    for name in ASSETS:
        write_if_changed(folder / "assets" / name, asset_path(name).read_bytes())
    write_if_changed(folder / "index.html", fleet_page(fleet).encode())
    write_if_changed(folder / "summaries" / f"{fleet.day}.html", summary(fleet).encode())
    oldest = str(fleet.day - timedelta(keep_days - 1))
    for path in folder.glob("summaries/[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9].html"):
        if path.stem < oldest:
            path.unlink()


def _bears(path: Path, stamp: str) -> bool:
    try:
        with path.open("rb") as page:
            return stamp.encode() in page.read(_HEAD_BYTES)
    except FileNotFoundError:
        return False


def _remove_strays(folder: Path, wanted: set[Path]) -> None:
    """Delete the pages of plants that are gone, but no file that someone else put there."""
    for path in set(folder.glob("*")) - wanted:
        if path.is_file() and _bears(path, _STAMP):
            path.unlink()
