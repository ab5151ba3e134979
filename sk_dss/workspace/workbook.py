"""Gathering the stored results into a workbook for Excel."""

from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path

import pandas as pd

from sk_dss.chain.actions import by_value
from sk_dss.chain.fleet import MONTH, YEAR, as_frame
from sk_dss.findings import ConfigError
from sk_dss.progress import Progress
from sk_dss.reports.files import write_atomically
from sk_dss.reports.language import _, in_language, term
from sk_dss.reports.views import PlantFacts
from sk_dss.reports.workbook import as_workbook, for_readers, is_our_workbook, where_to_act
from sk_dss.store import listing, shown
from sk_dss.workspace import pages
from sk_dss.workspace.access import EVERYTHING, Access
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.past_days import as_it_stood
from sk_dss.workspace.selecting import EVERYTHING_TODAY, Selection, rankings_on
from sk_dss.workspace.solutions import read_solutions
from sk_dss.workspace.tables import plant_rows, visible

_MOST_ROWS = 1_048_575  # of a sheet in Excel, beneath the header


def results_workbook(
    workspace: Workspace,
    access: Access = EVERYTHING,
    days_from: date | None = None,
    selection: Selection = EVERYTHING_TODAY,
    progress: Progress = iter,
) -> bytes:
    """The actions, rankings, plants, months, diagnoses, alerts and findings as an Excel file; if asked, the days too.

    It is in the current language, and keeps to the ``selection``. For a past day it has the months that had ended.
    """
    on, ranked = selection.on, rankings_on(workspace, selection.on)
    standings = selection.of(ranked, access)
    picked = {row.plant for row in standings[YEAR]}
    chosen = [plant for plant in visible(workspace, access) if plant in picked or not selection.filter.strip()]
    last_month_end = (on + timedelta(1)).replace(day=1) - timedelta(1) if on else date.max
    with workspace.database.reading() as connection:
        known = pages.read_facts(workspace, connection, ranked, on or workspace.today(), chosen)
        facts = list(known.values())
        if on:
            facts = [as_it_stood(workspace, connection, each, on) for each in facts]
        months = shown.read_table(
            connection, "monthly", chosen, (date.min, last_month_end), shown.column_names("monthly")
        )
        kpis = workspace.rules_in_force(connection).kpis
    scenarios, alerts, findings = _diagnoses(facts)
    solutions = read_solutions(workspace)
    actions = by_value(action for plant in facts for action in plant.actions(solutions))
    year, month = (as_frame(standings[window]) for window in (YEAR, MONTH))
    sheets = {
        _("Where to act"): where_to_act(selection.of_actions(actions, known), workspace.settings.currency),
        _("Ranking"): year,
        _("Ranking, 30 days"): month,
        _("Plants"): plant_rows(workspace, access, facts),
        _("Months"): months.assign(month=pd.to_datetime(months["month"], format="%Y-%m")),
        _("Scenarios"): scenarios,
        _("Alerts"): alerts,
        _("Findings"): findings,
    }
    filters = {_("Filter"): selection.filter, _("Filter of the actions"): selection.action_filter}
    if on or any(map(str.strip, filters.values())):
        selected = [{_("Day"): on or workspace.today()} | {name: text for name, text in filters.items() if text}]
        sheets[_("Selection")] = pd.DataFrame(selected)
    if days_from:
        sheets[_("Days")] = _days(workspace, chosen, days_from)
    return as_workbook({title: for_readers(table, kpis) for title, table in sheets.items()}, progress)


def _days(workspace: Workspace, chosen: Sequence[str], first: date) -> pd.DataFrame:
    with workspace.database.reading() as connection:
        count = sum(map(len, shown.stored_periods(connection, "daily", chosen, (first, date.max)).values()))
        if count > _MOST_ROWS:
            raise ConfigError(f"{count:,} days are more than a sheet's {_MOST_ROWS:,}: choose fewer plants or days")
        return shown.read_table(connection, "daily", chosen, (first, date.max))


def _diagnoses(facts: Sequence[PlantFacts]) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The scenarios, alerts and findings in the columns of their tables, with words that can be translated."""
    scenarios, alerts, findings = [], [], []
    for plant in facts:
        scenarios += [vars(each) | {"plant": plant.id, "name": term(each.name)} for each in plant.scenarios]
        alerts += [vars(each) | {"plant": plant.id, "message": each.note} for each in plant.alerts]
        findings += [
            vars(each) | {"plant": plant.id, "message": each, "first_day": each.start, "last_day": each.end}
            for each in plant.findings
        ]
    return _as_stored("scenario", scenarios), _as_stored("alert", alerts), _as_stored("finding", findings)


def _as_stored(table: str, rows: Sequence[dict[str, object]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(listing.column_types(table)))


def write_workbook(
    workspace: Workspace,
    path: Path | None = None,
    only: Sequence[str] = (),
    days_from: date | None = None,
    progress: Progress = iter,
) -> Path:
    """Write the workbook, for all plants or as a reader of ``only`` some may see it, and return its path."""
    path = path or workspace.root / "reports" / "results.xlsx"
    if path.suffix.lower() != ".xlsx":
        raise ConfigError(f"{path}: a workbook's name must end in .xlsx")
    if path.exists() and path.stat().st_size and not is_our_workbook(path):
        raise ConfigError(f"{path} exists and is not a workbook of results; choose another name")
    access = Access(plants=frozenset(workspace.plant(plant).id for plant in only) or None)
    language = workspace.plant(only[0]).language if len(only) == 1 else workspace.settings.language
    with in_language(language):
        write_atomically(path, results_workbook(workspace, access, days_from, progress=progress))
    return path
