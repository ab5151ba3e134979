"""The report of a year or a month for the board: gathering it, and issuing it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from hashlib import sha256
from itertools import count
from pathlib import Path

from sk_dss import kpi
from sk_dss.accounts import calendar
from sk_dss.accounts.budgets import fleet_budget
from sk_dss.accounts.directive import NUTRIENT_COLUMNS
from sk_dss.accounts.ledger import STORED_COLUMNS
from sk_dss.accounts.regression import NEEDED_COLUMNS
from sk_dss.chain.actions import Worth
from sk_dss.chain.board import Scope, board, plant_period
from sk_dss.chain.standings import needed_columns
from sk_dss.config.base import LANGUAGES, unknown
from sk_dss.config.plant import Plant
from sk_dss.findings import ConfigError, Message, SkDssError
from sk_dss.kpi.ranged import Ranged
from sk_dss.reports.board import BoardView, Proved, gap_sentences
from sk_dss.reports.board_page import board_page
from sk_dss.reports.files import write_atomically
from sk_dss.reports.language import in_language
from sk_dss.store import few_or_all, items, plants
from sk_dss.workspace.accounts import parts_of, period_named, read_accounts
from sk_dss.workspace.arguments import public
from sk_dss.workspace.directive import duties_of, together
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.solutions import read_solutions

_MOST_YEARS_NAMED = 12
_ISSUED = re.compile(r"[0-9]{4}(-[0-9]{2})?(\.[\w.-]+)?\.(html|xlsx)", re.ASCII)


class NoRecordsError(SkDssError):
    """None of the plants has a record in the period."""


@dataclass(frozen=True)
class IssuedReport:
    """A report's ``page`` and ``workbook``. It ``is_new`` unless it was issued before, and kept as it was.

    ``gaps`` says in English what a new report's totals lack.
    """

    page: Path
    workbook: Path
    is_new: bool
    is_draft: bool = False
    gaps: Sequence[str] = ()


@public
def period_report(
    workspace: Workspace,
    period: str | int = "last-year",
    only: Sequence[str] = (),
    language: str | None = None,
    reissue: bool = False,
) -> IssuedReport:
    """Write the board's report of a year or a month into ``reports/periods/``, as a page to print and a workbook.

    A report that has been issued is never changed. A period that has not ended gets a draft, which the next replaces.

    Parameters
    ----------
    workspace
        The workspace.
    period
        A year, such as 2026, or a month, such as "2026-11"; or "last-year" or "last-month". Years start as the
        setting ``year_starts`` says.
    only
        The ids of some plants. By default, all.
    language
        "en", "de", "fr" or "es". By default the workspace's, or the plant's if there is ``only`` one.
    reissue
        Write a further edition from today's records, beside the earlier ones.

    Returns
    -------
    IssuedReport
        The latest edition.
    """
    from sk_dss.reports.board_workbook import board_workbook

    wanted, chosen = period_named(workspace, period), workspace.chosen(only)
    usual = workspace.plant(chosen[0]).language if only and len(chosen) == 1 else workspace.settings.language
    if language not in (None, *LANGUAGES):
        raise ConfigError(unknown("language", str(language), list(LANGUAGES)))
    stem = ".".join(
        filter(None, [wanted.label, _mark_of(chosen) if only else "", language if language != usual else ""])
    )

    def files(suffix: str) -> tuple[Path, Path]:
        return folder_of(workspace) / f"{stem}{suffix}.html", folder_of(workspace) / f"{stem}{suffix}.xlsx"

    def of_edition(edition: int) -> tuple[Path, Path]:
        return files("" if edition == 1 else f".edition-{edition}")

    is_draft = wanted.last >= workspace.today()
    edition = next(each for each in count(1) if not of_edition(each)[0].exists())
    if edition > 1 and not reissue and not is_draft:
        return IssuedReport(*of_edition(edition - 1), is_new=False)
    page, workbook = files(".draft") if is_draft else of_edition(edition)
    view = read_board(workspace, wanted, chosen, is_whole_fleet=not only)
    with in_language(language or usual):
        contents = board_workbook(view), board_page(view, edition=None if is_draft else edition).encode()
    for path, content in zip((workbook, page), contents, strict=True):  # the page is the sign that both are there
        write_atomically(path, content)
    return IssuedReport(page, workbook, is_new=True, is_draft=is_draft, gaps=gap_sentences(view))


def folder_of(workspace: Workspace) -> Path:
    """Where the issued reports are kept."""
    return workspace.root / "reports" / "periods"


def issued_files(workspace: Workspace) -> list[str]:
    """The names of the issued pages and workbooks, the latest period first."""
    names = (path.name for path in folder_of(workspace).glob("*"))
    return sorted((name for name in names if _ISSUED.fullmatch(name) and ".draft." not in name), reverse=True)


def _mark_of(chosen: Sequence[str]) -> str:
    """Some plants, as part of a file's name."""
    if len(chosen) == 1 and re.fullmatch(r"[a-z0-9_-]+", chosen[0]):
        return f"plant-{chosen[0]}"
    return f"plants-{sha256(repr(sorted(chosen)).encode()).hexdigest()[:8]}"


def latest_periods(workspace: Workspace, chosen: Sequence[str]) -> tuple[list[str], str | None]:
    """The years and the last months in which some plants have records, the latest first; and the one to show first."""
    with workspace.database.reading() as connection:
        stored = plants.read_plants(connection, few_or_all(chosen))
    defined = (key for key in chosen if key in workspace.plants)  # a report leaves out a plant whose file is wrong
    summaries = [summary for key in defined if key in stored and (summary := stored[key].summary)]
    if not summaries:
        return [], None
    starts, last = workspace.settings.year_starts, max(each.last_energy_day or date.min for each in summaries)
    last = last if last > date.min else max(each.last_day for each in summaries)
    spans = {(each.first_day, each.last_day) for each in summaries}
    years = sorted({year.label for span in spans for year in calendar.years(*span, starts)}, reverse=True)
    first = max(min(span[0] for span in spans), last - timedelta(90))
    # In a year's first month there is little to say of it.
    shown = calendar.year_of(max(last - timedelta(31), first), starts).label
    return [*years, *(month.label for month in reversed(calendar.months(first, last)))], shown


def read_board(workspace: Workspace, period: calendar.Period, chosen: Sequence[str], is_whole_fleet: bool) -> BoardView:
    """What the report of a period says of some plants. The fleet's own budget counts only for the whole fleet."""
    today, settings = workspace.today(), workspace.settings
    scope = Scope(period.within(date.min, today - timedelta(1)), calendar.year_of(period.first, settings.year_starts))
    titles = {solution.id: solution.title for solution in read_solutions(workspace)}
    found, duties, proved = [], [], []
    with workspace.database.reading() as connection:
        rulebook = workspace.rulebook.limited_to([kpi.RANKED_KPI])
        applications = items.read_applications(connection, few_or_all(chosen))
        for account in workspace.progress(read_accounts(workspace, connection, chosen)):
            plant, summary = account.plant, account.summary
            if not (own := account.own_part(scope.period)):
                continue
            periods = list(filter(None, map(account.own_part, scope.periods)))
            names = (*STORED_COLUMNS, *needed_columns(summary), *NEEDED_COLUMNS, *NUTRIENT_COLUMNS)
            book = account.ledger(connection, periods, names)
            parts = parts_of(workspace, account, book, periods)
            found.append(plant_period(plant, book, account.bills, parts, summary.scheme(rulebook, plant)))
            if settings.reports.directive and plant.is_in_eu and plant.is_active(scope.period.last):
                duties.append(duties_of(workspace, account, book, max(min(own.last, summary.last_day), own.first)))
            for each in applications[plant.id]:
                if each.saving.claimed and each.applied <= own.last and (kwh := Ranged.of(each.saving, "kwh_per_year")):
                    worth = Worth.of(kwh, plant.rates_on(own.last))
                    proved.append(Proved(plant.name, titles.get(each.solution, each.solution), each.applied, worth))
    if not found:
        years = [label for label in latest_periods(workspace, chosen)[0] if label.isdigit()][:_MOST_YEARS_NAMED]
        raise NoRecordsError(Message("period_without_records", {"period": period.label, "years": ", ".join(years)}))
    present = {each.plant.id for each in found}
    others = (workspace.plants.get(key) or Plant(id=key, name=key) for key in chosen if key not in present)
    absent = [
        each for each in others if each.is_active(period.first) and (each.commissioned or date.min) <= period.last
    ]
    year = int(scope.year.label)
    own_budgets = [each.budget.get(year) for each in (*(each.plant for each in found), *absent)]
    if len(own_budgets) == 1 and own_budgets[0] and not (is_whole_fleet and year in settings.budget):
        budget = own_budgets[0]
    else:
        budget = fleet_budget(settings.budget.get(year) if is_whole_fleet else None, own_budgets)
    return BoardView(
        board=board(scope, found, budget, len(absent)),
        duties=together(workspace, duties) if duties else None,
        proved=sorted(proved, key=lambda each: -each.worth.kwh.value),
        absent=[each.name for each in absent],
        factors={each.plant.id: workspace.gas_factors(each.plant) for each in found},
        currency=settings.currency,
        day=today,
        is_over=period.last < today,
    )
